//! The life of one consignment, as a state machine with no I/O.
//!
//! 1. Only the newest version opens, replaces or closes a hold.
//! 2. A hold ends only for one of the reasons in [`Ending`].
//! 3. A verdict is about the content that was seen, and a rejection outlives edits and tombstones.
//! 4. The last event is the newest version's: if an older one comes out later, the newest is resubmitted.

use std::cmp::Ordering;

use serde::{Deserialize, Serialize};
use waybill_schemas::Text;
use waybill_shared_facts::review::Decision;

use crate::{Ending, Millis, Version};

/// A digest of a consignment as its shipper sent it.
pub(crate) type Content = Text;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct State {
    /// The newest that has come out.
    pub version: Version,
    /// When the latest event of any version came out.
    pub at: Millis,
    /// The newest version is a tombstone.
    #[serde(default, skip_serializing_if = "is_false")]
    pub deleted: bool,
    /// A reviewer has rejected a version, and none has released one since.
    #[serde(default, skip_serializing_if = "is_false")]
    pub rejected: bool,
    /// What the open hold is about.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub held: Option<Content>,
    /// The newest version is to be enriched again, and that event has not come out yet.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub due: Option<Cause>,
}

fn is_false(flag: &bool) -> bool {
    !flag
}

/// Why a version is resubmitted. Of two causes, the one that is listed later is kept.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Cause {
    /// An older version's event came out after it.
    Buried,
    /// Its event does not know of a rejection, or of a verdict's reversal.
    Outdated,
    ProductConfirmed,
    Verdict(Content),
}

/// An event or a tombstone on the output topic.
pub(crate) struct Published {
    pub version: Version,
    pub at: Millis,
    pub finding: Finding,
    /// It says that a reviewer rejected this version or an earlier one.
    pub tells_of_rejection: bool,
    /// It comes from the resubmission that is due.
    pub is_answer: bool,
    /// It was resubmitted under a verdict, which this store may never have had.
    pub brings_verdict: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Finding {
    /// Nobody need look: nothing holds it, or a reviewer has decided.
    Clear(Option<Content>),
    Held(Content),
    Deleted,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Step {
    Close(Ending),
    Open,
    /// The same content is held again. The event's reasons join the hold's.
    AddReasons,
    /// Likewise, but they take their place.
    ReplaceReasons,
    /// In place of any resubmission that is due.
    Resubmit,
    /// The resubmission that was due is needed no longer, or else was overtaken.
    Cancel(Option<Ending>),
}

impl State {
    /// `is_first` if nothing has been heard of the consignment before.
    pub fn publish(&mut self, event: &Published, is_first: bool) -> Vec<Step> {
        let is_buried = event.at < self.at;
        self.at = self.at.max(event.at);
        let age = match is_first {
            true => Ordering::Greater,
            false => event.version.compare(&self.version),
        };
        match age {
            Ordering::Less => vec![self.resubmit(Cause::Buried)],
            Ordering::Equal => self.take_again(event, is_buried),
            Ordering::Greater => self.take_newer(event, is_buried),
        }
    }

    /// Whether a clear event that came out `at` could be compared by its content, or be resubmitted.
    pub fn may_need_input(&self, at: Millis) -> bool {
        self.due.is_some() || self.rejected || at < self.at
    }

    /// A verdict on the open hold. `None` if there is none.
    pub fn decide(&mut self, decision: Decision) -> Option<Vec<Step>> {
        let content = self.held.take()?;
        self.rejected = match decision {
            Decision::Reject => true,
            Decision::Release => false,
            Decision::Classify => self.rejected,
        };
        self.due = Some(Cause::Verdict(content));
        Some(vec![Step::Resubmit, Step::Close(Ending::Verdict)])
    }

    /// The hold stays open until the new event shows that nothing else holds it.
    pub fn confirm_product(&mut self) -> Vec<Step> {
        match self.held {
            Some(_) => vec![self.resubmit(Cause::ProductConfirmed)],
            None => Vec::new(),
        }
    }

    /// The verdict on the newest version is taken back. `is_rejected` if an earlier rejection still stands.
    pub fn reverse(&mut self, is_rejected: bool) -> Vec<Step> {
        self.rejected = is_rejected;
        self.due = Some(Cause::Outdated);
        vec![Step::Resubmit]
    }

    fn take_newer(&mut self, event: &Published, is_buried: bool) -> Vec<Step> {
        self.version = event.version.clone();
        self.deleted = event.finding == Finding::Deleted;
        let mut steps = Vec::new();
        match (self.due.take(), &event.finding) {
            (None, _) => {}
            (Some(Cause::Verdict(seen)), Finding::Held(content)) if seen == *content => {
                // The verdict is about this very content, and came too late for its event.
                return vec![self.resubmit(Cause::Verdict(seen))];
            }
            (Some(Cause::Verdict(seen)), finding) if finding.content() != Some(&seen) => {
                steps.push(Step::Cancel(Some(Ending::Overtaken)));
            }
            (Some(_), _) => steps.push(Step::Cancel(None)),
        }
        match &event.finding {
            Finding::Held(content) => steps.extend(self.hold(content, Step::AddReasons)),
            Finding::Clear(_) => steps.extend(self.close(Ending::NewerVersion)),
            Finding::Deleted => steps.extend(self.close(Ending::Tombstone)),
        }
        if self.rejected && !self.deleted && !event.tells_of_rejection {
            steps.push(self.resubmit(Cause::Outdated));
        } else if is_buried {
            steps.push(self.resubmit(Cause::Buried));
        }
        steps
    }

    /// The newest version has been enriched again: on request, or by a replay.
    fn take_again(&mut self, event: &Published, is_buried: bool) -> Vec<Step> {
        let is_unburied = self.due == Some(Cause::Buried) && !is_buried;
        let answered = self.due.take_if(|_| event.is_answer || is_unburied);
        let mut steps = Vec::from_iter(answered.is_some().then_some(Step::Cancel(None)));
        let is_for_product = answered == Some(Cause::ProductConfirmed);
        let awaits_verdict = matches!(self.due, Some(Cause::Verdict(_)));
        match &event.finding {
            Finding::Held(_) if awaits_verdict => {}
            Finding::Held(content) if is_for_product => {
                steps.extend(self.hold(content, Step::ReplaceReasons));
            }
            Finding::Held(content) => steps.extend(self.hold(content, Step::AddReasons)),
            Finding::Clear(_) if is_for_product => {
                steps.extend(self.close(Ending::ProductConfirmed));
            }
            // As when a new store records the topics from their start.
            Finding::Clear(_)
                if event.brings_verdict && answered.is_none() && self.due.is_none() =>
            {
                steps.extend(self.close(Ending::Verdict));
            }
            Finding::Clear(_) | Finding::Deleted => {}
        }
        steps
    }

    fn hold(&mut self, content: &Content, if_same: Step) -> Vec<Step> {
        match self.held.replace(content.clone()) {
            None => vec![Step::Open],
            Some(held) if held == *content => vec![if_same],
            Some(_) => vec![Step::Close(Ending::NewerVersion), Step::Open],
        }
    }

    fn close(&mut self, ending: Ending) -> Option<Step> {
        self.held.take().map(|_| Step::Close(ending))
    }

    fn resubmit(&mut self, cause: Cause) -> Step {
        self.due = self.due.take().max(Some(cause));
        Step::Resubmit
    }
}

impl Finding {
    fn content(&self) -> Option<&Content> {
        match self {
            Self::Clear(content) => content.as_ref(),
            Self::Held(content) => Some(content),
            Self::Deleted => None,
        }
    }
}
