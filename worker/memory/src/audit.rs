//! The audit log: what happened to each fact and consignment, and which rules fired.
//!
//! A commit's events are compressed together in pages, which are named by time. An index leads
//! from each subject to the pages that mention it.

use std::collections::BTreeSet;
use std::sync::Arc;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use waybill_replica::{SharedFact, count};

use crate::encoding::{compress, decompress, from_json, key, last_part, part};
use crate::store::{Bytes, Range, Space, get_one};
use crate::{Change, Error, Memory, Result, Transaction};

const PAGE_BYTES: usize = 256 * 1024;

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
    Message {
        action: MessageAction,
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

/// How one consignment was decided.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Trail {
    pub consignment: String,
    /// The enriched event or the dead letter, as `waybill enrich` prints it.
    pub outcome: Box<RawValue>,
}

/// What to look up in the audit log.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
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
}

impl Subject<'_> {
    fn prefix(self) -> Bytes {
        match self {
            Self::Fact { kind, id } => key(&["f", kind, id]),
            Self::Consignment(id) => key(&["c", &part(id)]),
            Self::Changes => key(&["changes"]),
            Self::Firings => key(&["firings"]),
            Self::Trails => key(&["trails"]),
            Self::Messages => key(&["messages"]),
        }
    }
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

impl Transaction<'_> {
    pub fn fired(&mut self, firing: Firing) {
        self.events.push(Event::Firing(firing));
    }

    pub fn decided(&mut self, trail: Trail) {
        self.events.push(Event::Trail(trail));
    }

    /// Writes a page's events again without those that `keep` refuses. Returns how many went.
    pub(crate) fn prune_page(
        &mut self,
        page: &[u8],
        packed: &[u8],
        keep: impl Fn(&Event) -> bool,
    ) -> Result<usize> {
        let (kept, gone): (Vec<_>, Vec<_>) = unpack(packed)?.into_iter().partition(keep);
        for key in index_keys(&gone, page).difference(&index_keys(&kept, page)) {
            self.write(Space::AuditIndex, key.clone(), None);
        }
        let mut json = Vec::new();
        kept.iter().for_each(|event| push_json(&mut json, event));
        self.write(
            Space::Audit,
            page.into(),
            (!kept.is_empty()).then(|| compress(&json)),
        );
        Ok(gone.len())
    }
}

/// Adds the transaction's events to its writes.
pub(crate) fn append(tx: &mut Transaction) {
    let all = std::mem::take(&mut tx.events);
    // A count's fact mixes many consignments, and each one's trail already holds its sighting.
    let is_count = |change: &Change| change.fact.kind.starts_with(count::PREFIX);
    let events: Vec<_> = all
        .iter()
        .filter(|event| !event.change().is_some_and(is_count))
        .collect();
    let (mut json, mut first) = (Vec::new(), 0);
    for (at, event) in events.iter().enumerate() {
        push_json(&mut json, event);
        if json.len() >= PAGE_BYTES || at + 1 == events.len() {
            let page = Bytes::from(tx.fresh_id().as_bytes());
            for key in index_keys(events[first..=at].iter().copied(), &page) {
                tx.write(Space::AuditIndex, key, Some(Vec::new()));
            }
            tx.write(Space::Audit, page, Some(compress(&json)));
            json.clear();
            first = at + 1;
        }
    }
    tx.events = all;
}

fn push_json(json: &mut Bytes, event: &Event) {
    serde_json::to_writer(&mut *json, event).expect("events have string keys and hold valid JSON");
    json.push(b',');
}

fn unpack(packed: &[u8]) -> Result<Vec<Event>> {
    let json = decompress(packed)?;
    from_json(&[b"[", json.strip_suffix(b",").unwrap_or(&json), b"]"].concat())
}

fn index_keys<'a>(events: impl IntoIterator<Item = &'a Event>, page: &[u8]) -> BTreeSet<Bytes> {
    let subjects = events.into_iter().flat_map(Event::subjects);
    subjects
        .map(|subject| [&subject.prefix(), page].concat())
        .collect()
}

/// A page's name begins with its time.
pub(crate) fn first_page_at(micros: i64) -> Bytes {
    format!("{:014x}", micros.max(0)).into_bytes()
}

fn time_of(page: &[u8]) -> Result<Timestamp> {
    let micros = last_part(page)
        .get(..14)
        .and_then(|hex| i64::from_str_radix(hex, 16).ok());
    let time = micros.and_then(|micros| Timestamp::from_microsecond(micros).ok());
    time.ok_or_else(|| Error::Damaged("the name of an audit page".into()))
}

impl Memory {
    /// The entries about `subject` that are within the retention period, newest first.
    pub fn recent<'a>(
        &'a self,
        subject: Subject<'a>,
    ) -> Result<impl Iterator<Item = Result<Entry>> + 'a> {
        let oldest = first_page_at(self.retention_horizon()?);
        let pages = self.pages_about(subject)?;
        let pages =
            pages.take_while(move |page| page.as_ref().map_or(true, |page| *page >= oldest));
        Ok(pages.flat_map(move |page| {
            match page.and_then(|page| self.entries_in(&page, subject)) {
                Ok(entries) => entries.into_iter().rev().map(Ok).collect(),
                Err(error) => vec![Err(error)],
            }
        }))
    }

    /// As [`recent`](Self::recent), but oldest first.
    pub fn history(&self, subject: Subject) -> Result<Vec<Entry>> {
        let mut entries = self.recent(subject)?.collect::<Result<Vec<_>>>()?;
        entries.reverse();
        Ok(entries)
    }

    pub(crate) fn pages_about(
        &self,
        subject: Subject,
    ) -> Result<impl Iterator<Item = Result<Bytes>> + use<>> {
        let index = self.walk(
            Space::AuditIndex,
            Range::prefix(subject.prefix()).reversed(),
        )?;
        Ok(index.map(|row| Ok(last_part(&row?.0).into())))
    }

    fn entries_in(&self, page: &[u8], subject: Subject) -> Result<Vec<Entry>> {
        let at = time_of(page)?;
        let packed = get_one(&*self.store, Space::Audit, page)?;
        let mut events = packed.map_or(Ok(Vec::new()), |packed| unpack(&packed))?;
        events.retain(|event| event.subjects().any(|own| own == subject));
        Ok(events
            .into_iter()
            .map(|event| Entry { at, event })
            .collect())
    }
}
