//! What the store keeps of every consignment: one small row, from which its hold can be found.

mod machine;
mod packed;

use serde::{Deserialize, Serialize};
use waybill_schemas::Text;

use crate::encoding::{digest, key, part, parts};
use crate::store::{Bytes, Range, Space, walk};
use crate::version::Micros;
use crate::{Memory, Millis, Result, Transaction, Version};
pub(crate) use machine::{Cause, Finding, Published, State, Step};

/// One consignment, through all its versions. Two accounts may use one id, and two groups one store.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Name {
    pub id: Text,
    /// Empty where the shipper gave none.
    pub account: Text,
    pub group: Text,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Row {
    #[serde(flatten)]
    pub state: State,
    /// Of the newest version's latest event.
    pub status: Text,
    /// The ids of the messages for `state.held` and `state.due`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub hold: Option<Text>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub resubmission: Option<Text>,
    /// The audit page with its first trail, which the audit log's index does not lead to.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub first_page: Option<Micros>,
}

/// How a consignment stands.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Standing {
    pub name: Name,
    pub version: Version,
    /// That of its latest event, or `deleted`.
    pub status: Text,
    pub published_at: Millis,
    /// The id of its open hold.
    pub hold: Option<Text>,
    /// It is to be enriched again, and that event has not been recorded yet.
    pub is_due: bool,
    pub is_rejected: bool,
}

impl Name {
    /// A part that is too long for a key reads as the digest that stands for it.
    pub(crate) fn of_key(key: &[u8]) -> Self {
        let mut parts = parts(key).map(Text::from);
        let mut next = || parts.next().unwrap_or_default();
        Self {
            id: next(),
            account: next(),
            group: next(),
        }
    }

    pub(crate) fn key(&self) -> Bytes {
        key(&[&part(&self.id), &part(&self.account), &part(&self.group)])
    }

    /// The rows of every account and group that has this id.
    pub(crate) fn namesakes(id: &str) -> Range {
        Range::prefix(key(&[&part(id)]))
    }
}

/// Begins the ids of the holds of the consignment with this key.
pub(crate) fn slot(key: &[u8]) -> Text {
    digest(key)
}

impl Row {
    /// Nobody waits for it, so it can go when it is old.
    pub fn is_at_rest(&self) -> bool {
        self.state.held.is_none() && self.state.due.is_none()
    }
}

impl Transaction<'_> {
    pub(crate) fn row(&mut self, key: &[u8]) -> Result<Option<Row>> {
        let stored = self.read(Space::Consignments, key)?.map(<[u8]>::to_vec);
        stored
            .map(|stored| Row::decode(&stored, |place| self.name_at(place)))
            .transpose()
    }

    /// With the messages that they lead to.
    pub(crate) fn prefetch_rows(&mut self, keys: Vec<Bytes>) -> Result<()> {
        self.prefetch(Space::Consignments, keys)?;
        let mut messages = Vec::new();
        for (_, stored) in self.found(Space::Consignments) {
            let row = Row::decode(stored, |place| self.name_at(place))?;
            messages.extend(row.hold.into_iter().chain(row.resubmission));
        }
        self.prefetch_messages(messages.iter().map(Text::as_str))
    }

    pub(crate) fn save_row(&mut self, key: Bytes, row: &Row) {
        let encoded = row.encode(|name| self.place_of(name));
        self.write(Space::Consignments, key, Some(encoded));
    }
}

impl Memory {
    /// Each consignment that has this id, whatever its account and group.
    pub fn standing(&self, id: &str) -> Result<Vec<Standing>> {
        let standing = |(key, row): (Bytes, Row)| Standing {
            name: Name {
                id: id.into(),
                ..Name::of_key(&key)
            },
            version: row.state.version,
            status: row.status,
            published_at: row.state.at,
            hold: row.hold,
            is_due: row.state.due.is_some(),
            is_rejected: row.state.rejected,
        };
        Ok(self.rows(id)?.into_iter().map(standing).collect())
    }

    pub(crate) fn rows(&self, id: &str) -> Result<Vec<(Bytes, Row)>> {
        let stored = walk(&*self.store, Space::Consignments, Name::namesakes(id));
        let stored = stored.collect::<Result<Vec<_>>>()?;
        // Afterwards, so that it has every name that the rows give.
        let header = self.header()?;
        let decode = |(key, row): (Bytes, Bytes)| {
            Ok((key, Row::decode(&row, |place| header.name_at(place))?))
        };
        stored.into_iter().map(decode).collect()
    }
}
