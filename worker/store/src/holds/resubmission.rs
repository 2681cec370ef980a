//! Consignments that are due to go through their workers again, in a queue for each group.

use serde::{Deserialize, Serialize};
use serde_json::value::{RawValue, to_raw_value};
use waybill_schemas::{Source, Text};

use crate::encoding::{digest, from_json};
use crate::queue::{Origin, RESUBMISSIONS};
use crate::{
    Envelope, Error, Memory, Message, Name, NewMessage, Outcome, Overtaken, Result, Transaction,
    Version,
};

/// What to send to the retry topic. Close `id` once it has been sent.
#[derive(Clone, Debug)]
pub struct Resubmission {
    pub id: Text,
    /// `None` for a tombstone.
    pub consignment: Option<Box<RawValue>>,
    pub supersedes: Option<Source>,
    pub envelope: Envelope,
}

/// A resubmission's body.
#[derive(Default, Serialize, Deserialize)]
pub(super) struct Intent {
    /// `None` for a tombstone, and where only the audit log has it.
    pub consignment: Option<Box<RawValue>>,
    pub supersedes: Option<Source>,
    #[serde(default)]
    pub account: Text,
    #[serde(default)]
    pub is_tombstone: bool,
    /// What its reviewer is to be told if it is overtaken.
    pub verdict: Option<Overtaken>,
}

/// A group's name may hold anything, and a queue's may not.
fn queue_of(group: &str) -> String {
    format!("{RESUBMISSIONS}{}", digest(group.as_bytes()))
}

impl Transaction<'_> {
    pub(super) fn post_intent(
        &mut self,
        name: &Name,
        intent: &Intent,
        envelope: Envelope,
    ) -> Result<Text> {
        let message = NewMessage {
            queue: queue_of(&name.group),
            priority: 0,
            body: to_raw_value(intent).expect("an intent is plain data"),
            consignment: Some(name.id.to_string()),
        };
        let posted = self.post_as(message, Some(Origin { id: None, envelope }))?;
        Ok(posted.id.into())
    }
}

impl Memory {
    /// The ids of what the workers of `group` have yet to resubmit, oldest first.
    pub fn due(&self, group: &str, limit: usize) -> Result<Vec<Text>> {
        self.ready_ids(&queue_of(group))?.take(limit).collect()
    }

    /// Those of `ids` that have not been overtaken or closed since.
    ///
    /// One that needs the audit log is left out where that is on another host. If the log no longer
    /// has it, it is closed.
    pub fn resubmissions(&self, ids: &[Text]) -> Result<Vec<Resubmission>> {
        let mut reading = self.begin()?;
        reading.prefetch_messages(ids.iter().map(Text::as_str))?;
        let mut due = Vec::new();
        for id in ids {
            let Some(message) = reading.message(id)? else {
                continue;
            };
            match self.resubmission(message) {
                Ok(Some(resubmission)) => due.push(resubmission),
                Ok(None) => self.close_resubmissions(std::slice::from_ref(id))?,
                Err(Error::NoAuditStore) => {}
                Err(error) => return Err(error),
            }
        }
        Ok(due)
    }

    pub fn close_resubmissions(&self, ids: &[Text]) -> Result<()> {
        self.transaction(|tx| {
            tx.prefetch_messages(ids.iter().map(Text::as_str))?;
            for id in ids {
                if let Some(message) = tx.message(id)? {
                    tx.close_message(&message, None);
                }
            }
            Ok(())
        })
    }

    fn resubmission(&self, message: Message) -> Result<Option<Resubmission>> {
        let intent: Intent = from_json(message.body.get().as_bytes())?;
        let envelope = message.envelope.unwrap_or_default();
        if intent.consignment.is_some() || intent.is_tombstone {
            return Ok(Some(Resubmission {
                id: message.id.into(),
                consignment: intent.consignment,
                supersedes: intent.supersedes,
                envelope,
            }));
        }
        let name = Name {
            id: message.consignment.unwrap_or_default().into(),
            account: intent.account,
            group: envelope.group,
        };
        self.last_event_of(&name, Some(&envelope.version), |event| Resubmission {
            id: message.id.into(),
            consignment: event.consignment.clone(),
            supersedes: event.source.clone(),
            envelope: event.envelope.clone(),
        })
    }

    /// The JSON of the newest version's latest event, if the audit log still has it.
    pub fn last_event(&self, name: &Name) -> Result<Option<String>> {
        self.last_event_of(name, None, |event| event.json.clone())
    }

    /// Reads the latest event of one version, or else of the newest, from the audit log.
    pub(super) fn last_event_of<T>(
        &self,
        name: &Name,
        version: Option<&Version>,
        read: impl FnOnce(&Outcome) -> T,
    ) -> Result<Option<T>> {
        let trails = self.trails(&name.id)?;
        let events = trails
            .iter()
            .filter_map(|(at, trail)| Outcome::recall(trail, *at, &name.group))
            .filter(|event| event.consignment.is_some() && event.name() == *name)
            .filter(|event| version.is_none_or(|own| event.envelope.version.compare(own).is_eq()));
        let last = events.max_by(|a, b| a.envelope.version.compare(&b.envelope.version));
        Ok(last.as_ref().map(read))
    }
}
