//! The entries of the audit log: what happened to each fact and consignment, and which rules fired.

use std::sync::Arc;

use jiff::Timestamp;
use serde::{Deserialize, Deserializer, Serialize, Serializer, ser};
use serde_json::value::RawValue;
use waybill_schemas::Text;
use waybill_shared_facts::SharedFact;

use crate::Envelope;

#[derive(Clone, Debug)]
pub struct Entry {
    pub at: Timestamp,
    pub event: Event,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Event {
    Fact(Change),
    Firing(Firing),
    Trail(Trail),
    Act(Act),
    Message {
        action: MessageAction,
        /// Why a hold ended, or a verdict was dropped.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        reason: Option<Ending>,
        queue: String,
        id: String,
        consignment: Option<String>,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum MessageAction {
    Posted,
    Acknowledged,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Firing {
    pub rule: String,
    /// The id that [`Memory::rule_set`] gives the text for.
    pub rule_set: String,
    /// The facts that a standing rule matched, as they stood. For a rule on a board, see the trail.
    pub facts: Vec<Arc<SharedFact>>,
    /// For a rule that fired on a board.
    pub consignment: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Change {
    pub action: Action,
    /// As it now is or, once gone, as it last was.
    pub fact: Arc<SharedFact>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Action {
    Added,
    Updated,
    Removed,
    Expired,
}

impl Action {
    pub fn is_removal(self) -> bool {
        matches!(self, Self::Removed | Self::Expired)
    }
}

/// Something that a person did. It holds nothing of a shipper's but the consignment's id.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Act {
    pub who: Text,
    pub action: Text,
    /// A user, a type of fact or a dead letter's place.
    pub about: Option<Text>,
    pub consignment: Option<String>,
}

/// Why a hold, or a resubmission that was due, came to an end.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Ending {
    Verdict,
    NewerVersion,
    Tombstone,
    /// It was enriched again after a product was confirmed, and nothing was left to hold.
    ProductConfirmed,
    Erasure,
    /// Of a resubmission: the shipper sent other content before the verdict was published.
    Overtaken,
}

/// How one consignment was decided.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Trail {
    pub consignment: String,
    /// Of an event.
    #[serde(default)]
    pub envelope: Option<Envelope>,
    /// The enriched event or the dead letter, in JSON.
    #[serde(serialize_with = "as_json", deserialize_with = "json_as_text")]
    pub outcome: String,
}

fn as_json<S: Serializer>(json: &str, to: S) -> Result<S::Ok, S::Error> {
    serde_json::from_str::<&RawValue>(json)
        .map_err(ser::Error::custom)?
        .serialize(to)
}

fn json_as_text<'de, D: Deserializer<'de>>(from: D) -> Result<String, D::Error> {
    Box::<RawValue>::deserialize(from).map(|json| json.get().into())
}

/// What to look up in the audit log.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Subject<'a> {
    Fact {
        kind: &'a str,
        id: &'a str,
    },
    /// Its trails, and the facts, firings and messages that came from it.
    Consignment(&'a str),
    /// Every change to a fact.
    Changes,
    Firings,
    Trails,
    Messages,
    /// What people did.
    Acts,
}

impl Event {
    pub fn change(&self) -> Option<&Change> {
        match self {
            Self::Fact(change) => Some(change),
            _ => None,
        }
    }

    pub(crate) fn subjects(&self) -> impl Iterator<Item = Subject<'_>> {
        let (class, consignment, matched) = match self {
            Self::Fact(change) => (
                Subject::Changes,
                change.fact.consignment.as_deref(),
                &[][..],
            ),
            Self::Firing(firing) => (
                Subject::Firings,
                firing.consignment.as_deref(),
                &firing.facts[..],
            ),
            Self::Trail(trail) => (Subject::Trails, Some(&*trail.consignment), &[][..]),
            Self::Act(act) => (Subject::Acts, act.consignment.as_deref(), &[][..]),
            Self::Message { consignment, .. } => {
                (Subject::Messages, consignment.as_deref(), &[][..])
            }
        };
        let fact = self.change().map(|Change { fact, .. }| Subject::Fact {
            kind: &fact.kind,
            id: &fact.id,
        });
        let owners = matched
            .iter()
            .filter_map(|fact| fact.consignment.as_deref());
        let consignments = owners.chain(consignment).map(Subject::Consignment);
        consignments.chain(fact).chain([class])
    }
}
