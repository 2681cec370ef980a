//! Brings a store in format 1 into format 2. It can be cut short and run again.
//!
//! Format 1 had no row for a consignment, no version in an envelope, and no memory of a rejection. It
//! stored a `release` fact with each release, which covered whatever was later sent under that id.
//! Its fingerprints changed with every field that the input gained, and its counts were JSON under
//! their full names, with an index by time.

use serde::Deserialize;
use waybill_schemas::{Consignment, Issue, Source, Text};
use waybill_shared_facts::review::{self, Decision, Verdict};

use super::Hold;
use super::resubmission::Intent;
use super::verdict::{decode, item_of_code};
use crate::encoding::{digest, from_json, part, parts, to_json};
use crate::outcome::account_in;
use crate::queue::is_resubmission_queue;
use crate::standing::{Cause, Row, State};
use crate::store::{Bytes, Range, Space};
use crate::{
    Ending, Error, Memory, Message, Millis, Name, NewFact, Outcome, Product, Result, SharedFact,
    Transaction, Version,
};

const A_COMMIT: usize = 500;

/// The part of a message that format 2 no longer has.
#[derive(Deserialize)]
struct Dated {
    envelope: Option<Timestamp>,
}

#[derive(Deserialize)]
struct Timestamp {
    timestamp: Option<i64>,
}

impl Memory {
    pub(crate) fn upgrade_from_format_1(&self) -> Result<()> {
        self.unindex_counts()?;
        self.upgrade_counts()?;
        // Holds first: a verdict that still waits beside one has been overtaken by it.
        self.for_each_old_message(|tx, message, time| tx.upgrade_hold(message, time))?;
        self.for_each_old_message(|tx, message, time| tx.upgrade_intent(message, time))?;
        let mut verdicts = self
            .facts(Some(review::VERDICT))?
            .collect::<Result<Vec<_>>>()?;
        // Each lives equally long, so this is the order in which they were passed.
        verdicts.sort_by_key(|fact| fact.expires_at);
        verdicts.chunks(A_COMMIT).try_for_each(|facts| {
            self.transaction_in_any_format(|tx| {
                facts.iter().try_for_each(|fact| tx.upgrade_verdict(fact))
            })
        })
    }

    fn unindex_counts(&self) -> Result<()> {
        let is_of_count = |key: &Bytes| parts(key).nth(1) == Some(Space::Counts.name());
        let keys = self
            .walk(Space::Expiry, Range::all())?
            .map(|row| Ok(row?.0));
        let mut keys = keys.filter(|key: &Result<Bytes>| key.as_ref().map_or(true, is_of_count));
        loop {
            let keys = keys
                .by_ref()
                .take(20 * A_COMMIT)
                .collect::<Result<Vec<_>>>()?;
            if keys.is_empty() {
                return Ok(());
            }
            self.transaction_in_any_format(|tx| {
                keys.iter()
                    .for_each(|key| tx.write(Space::Expiry, key.clone(), None));
                Ok::<_, Error>(())
            })?;
        }
    }

    fn for_each_old_message(
        &self,
        upgrade: impl Fn(&mut Transaction, Message, Millis) -> Result<()>,
    ) -> Result<()> {
        let mut slots = self
            .walk(Space::Messages, Range::all())?
            .map(|row| Ok(row?.0));
        loop {
            let slots = slots.by_ref().take(A_COMMIT).collect::<Result<Vec<_>>>()?;
            if slots.is_empty() {
                return Ok(());
            }
            self.transaction_in_any_format(|tx| {
                tx.prefetch(Space::Messages, slots.clone())?;
                for slot in &slots {
                    let Some(json) = tx.read(Space::Messages, slot)? else {
                        continue;
                    };
                    let message: Message = from_json(json)?;
                    let dated = from_json::<Dated>(json)?.envelope;
                    let envelope = message.envelope.as_ref();
                    if envelope.is_some_and(|envelope| envelope.version == Version::default()) {
                        let time = dated.and_then(|dated| dated.timestamp);
                        let time = Millis(time.unwrap_or(message.posted_at));
                        upgrade(tx, message, time)?;
                    }
                }
                Ok::<_, Error>(())
            })?;
        }
    }
}

fn version(source: Option<&Source>, time: Millis) -> Version {
    Version {
        time,
        source: source.cloned().unwrap_or_default(),
        incarnation: None,
    }
}

/// The item's place, and whether it has a code.
fn doubt_of_code(issue: &Issue) -> Option<(usize, bool)> {
    if issue.code != "description_vague" {
        return Some((item_of_code(issue)?, issue.code != "code_missing"));
    }
    let path = issue.path.as_deref()?.strip_prefix("items[")?;
    Some((path.strip_suffix("].description")?.parse().ok()?, false))
}

fn row_of(state: State) -> Row {
    Row {
        state,
        status: Text::const_new("needs_review"),
        ..Row::default()
    }
}

impl Transaction<'_> {
    /// It keeps its id, its place in the queue and its lease.
    fn upgrade_hold(&mut self, mut message: Message, time: Millis) -> Result<()> {
        let Some(mut hold) = Hold::of(message.clone())? else {
            return Ok(());
        };
        let name = hold.name();
        hold.envelope.version = version(hold.case.source.as_ref(), time);
        hold.case.held_by_rule = true;
        let doubts = hold.case.issues.iter().filter_map(doubt_of_code);
        let doubts = doubts.map(|(place, is_coded)| (place, is_coded, None));
        hold.case.products = Product::among(&hold.case.consignment, doubts);
        self.start_waiting(&hold.case, &hold.id);
        let mut row = row_of(State {
            version: hold.envelope.version.clone(),
            at: hold.opened_at,
            held: Some(digest(hold.case.consignment.get().as_bytes())),
            ..State::default()
        });
        row.hold = Some(hold.id);
        self.save_row(name.key(), &row);
        message.body = hold.case.body();
        message.envelope = Some(hold.envelope);
        self.save_message(Some(&message), &message);
        Ok(())
    }

    fn upgrade_intent(&mut self, mut message: Message, time: Millis) -> Result<()> {
        if !is_resubmission_queue(&message.queue) {
            return Ok(());
        }
        let intent: Intent = from_json(message.body.get().as_bytes())?;
        let (Some(envelope), Some(input)) = (&mut message.envelope, &intent.consignment) else {
            return Ok(());
        };
        envelope.version = version(intent.supersedes.as_ref(), time);
        let name = Name {
            id: message.consignment.clone().unwrap_or_default().into(),
            account: account_in(input.get()).unwrap_or_default(),
            group: envelope.group.clone(),
        };
        let mut row = row_of(State {
            version: envelope.version.clone(),
            at: time,
            due: Some(Cause::Verdict(digest(input.get().as_bytes()))),
            ..State::default()
        });
        row.resubmission = Some(message.id.as_str().into());
        if let Some(known) = self.row(&name.key())? {
            if known.hold.is_some() || known.state.version.compare(&row.state.version).is_gt() {
                self.close_message(&message, Some(Ending::Overtaken));
                return Ok(());
            }
            if let Some(older) = known
                .resubmission
                .map(|id| self.message(&id))
                .transpose()?
                .flatten()
            {
                self.close_message(&older, Some(Ending::Overtaken));
            }
        }
        self.save_row(name.key(), &row);
        self.save_message(Some(&message), &message);
        Ok(())
    }

    fn upgrade_verdict(&mut self, fact: &SharedFact) -> Result<()> {
        let is_done = fact.fields.iter().any(|(name, _)| name == "covers_rules");
        let Some(mut verdict) = Verdict::from_fields(&fact.fields).filter(|_| !is_done) else {
            return Ok(());
        };
        let account = verdict.account.clone().unwrap_or_default();
        let mut keys = self.keys_in(Space::Consignments, Name::namesakes(&verdict.id))?;
        keys.retain(|key| Name::of_key(key).account == part(&account));
        if verdict.decision != Decision::Classify {
            let is_rejected = verdict.decision == Decision::Reject;
            self.upgrade_rejection(&account, &verdict.id, &keys, is_rejected)?;
        }
        self.remove(review::VERDICT, &fact.id)?;
        let Some(seen) = self.content_of(&verdict, &keys)? else {
            return Ok(());
        };
        verdict.input = review::fingerprint(&seen);
        verdict.covers_rules = true;
        verdict.issues.sort();
        let new = SharedFact {
            id: verdict.input.clone(),
            fields: from_json(&to_json(&verdict))?,
            ..fact.clone()
        };
        let old = self.fact(review::VERDICT, &new.id)?;
        self.put(old, new).map(drop)
    }

    fn upgrade_rejection(
        &mut self,
        account: &str,
        id: &str,
        rows: &[Bytes],
        is_rejected: bool,
    ) -> Result<()> {
        for key in rows {
            if let Some(mut row) = self.row(key)? {
                row.state.rejected = is_rejected;
                self.save_row(key.clone(), &row);
            }
        }
        // A release that was added by hand names no consignment, and stays.
        let release = NewFact::new(review::RELEASE, review::account_and_id(account, id));
        if let Ok(release) = self.prepare(release)
            && let Some(stored) = self.fact(&release.kind, &release.id)?
            && stored.consignment.is_some()
        {
            self.remove(&release.kind, &release.id)?;
        }
        self.keep_rejection(account, id, is_rejected)
    }

    /// What the reviewer saw: the input of an event that shows the verdict, or that is about to.
    fn content_of(&mut self, verdict: &Verdict, rows: &[Bytes]) -> Result<Option<Consignment>> {
        for (_, trail) in self.memory.trails(&verdict.id)? {
            if trail.outcome.contains(&*verdict.input)
                && let Ok(event) = Outcome::parse(trail.outcome.as_bytes())
                && let Some(input) = event.consignment
            {
                return Ok(decode(&input).ok());
            }
        }
        for key in rows {
            if let Some(id) = self.row(key)?.and_then(|row| row.resubmission)
                && let Some(message) = self.message(&id)?
                && let Some(input) = from_json::<Intent>(message.body.get().as_bytes())?.consignment
            {
                return Ok(decode(&input).ok());
            }
        }
        Ok(None)
    }
}
