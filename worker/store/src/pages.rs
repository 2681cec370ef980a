//! How the audit log is stored: a commit's events are compressed together in pages, named by time.
//!
//! An index leads from each subject to the pages that mention it, with two exceptions. A page that
//! is crowded with facts, as an import's are, is indexed only by their types: an entry for each would
//! cost more than the facts themselves. And a consignment's first trail, which is nearly always its
//! only one, is found through the consignment's row.

use std::cell::RefCell;
use std::collections::{BTreeSet, HashSet};

use jiff::Timestamp;
use memchr::memmem;
use waybill_shared_facts::count;
use zstd::bulk::Compressor;
use zstd::zstd_safe::{CParameter, Strategy};

use crate::encoding::{decompress, from_json, key, last_part, part, time_of_id, to_json};
use crate::store::Bytes;
use crate::version::Micros;
use crate::{Change, Envelope, Error, Event, Result, Subject};

/// Trails repeat each other so much that a page of this size takes a sixth less than one of an eighth of it.
pub(crate) const PAGE_BYTES: usize = 2 << 20;
const CROWD: usize = 500;
/// Ends each event. No JSON holds it. In format 1 a comma does, and a page is one run of events.
const END: u8 = 0x1E;
/// Begins a frame that zstd skips. In it a page of trails lists its index entries, so that
/// dropping the page needs no reading of it.
const SKIPPABLE: [u8; 4] = [0x50, 0x2A, 0x4D, 0x18];

pub(crate) struct Page {
    pub packed: Bytes,
    /// The keys of its index entries, but for the page's name at their ends.
    pub index: BTreeSet<Bytes>,
}

pub(crate) fn prefix(subject: Subject) -> Bytes {
    match subject {
        Subject::Fact { kind, id } => key(&["f", kind, id]),
        Subject::Consignment(id) => key(&["c", &part(id)]),
        Subject::Changes => key(&["changes"]),
        Subject::Firings => key(&["firings"]),
        Subject::Trails => key(&["trails"]),
        Subject::Messages => key(&["messages"]),
        Subject::Acts => key(&["acts"]),
    }
}

/// No fact has an empty id, so this stands for the crowded pages of a type.
pub(crate) fn crowd_of(subject: Subject) -> Option<Subject> {
    match subject {
        Subject::Fact { kind, .. } => Some(Subject::Fact { kind, id: "" }),
        _ => None,
    }
}

/// A page's name begins with its time.
pub(crate) fn first_page_at(time: Micros) -> Bytes {
    format!("{:014x}", time.0.max(0)).into_bytes()
}

pub(crate) fn time_of(page: &[u8]) -> Result<Timestamp> {
    let time = time_of_id(last_part(page));
    time.ok_or_else(|| Error::Damaged("the name of an audit page".into()))
}

/// Lays a commit's events out in pages.
pub(crate) fn of(events: &[Event]) -> Vec<Page> {
    // A count's fact mixes many consignments, and each one's trail already holds its sighting.
    let is_count = |change: &Change| change.fact.kind.starts_with(count::PREFIX);
    let events = events.iter();
    let mut events = events.filter(|event| !event.change().is_some_and(is_count));
    // One history is read from many of these, so they are smaller than pages of trails.
    std::iter::from_fn(|| Page::fill(&mut events, PAGE_BYTES / 8)).collect()
}

impl Page {
    /// Takes events until it has `bytes` of them. `None` if there are none.
    pub fn fill<'e>(events: &mut impl Iterator<Item = &'e Event>, bytes: usize) -> Option<Self> {
        let mut text = Vec::new();
        let mut taken = Vec::new();
        while text.len() < bytes
            && let Some(event) = events.next()
        {
            push_value(&mut text, event);
            text.push(END);
            taken.push(event);
        }
        (!taken.is_empty()).then(|| Self {
            packed: pack(&text),
            index: index_for(&taken),
        })
    }

    /// `indexed` are the consignments that cannot be found through their rows.
    pub fn of_trails(packed: &[u8], indexed: &[&str]) -> Self {
        let list = to_json(&indexed);
        let length = (list.len() as u32).to_le_bytes();
        Self {
            packed: [&SKIPPABLE, &length, &list[..], packed].concat(),
            index: index_for_trails(indexed.iter().copied()),
        }
    }
}

fn index_for(events: &[&Event]) -> BTreeSet<Bytes> {
    let is_crowded = events.iter().filter_map(|event| event.change()).count() >= CROWD;
    let subjects = events.iter().flat_map(|event| event.subjects());
    let subjects =
        subjects.map(|subject| crowd_of(subject).filter(|_| is_crowded).unwrap_or(subject));
    let distinct: HashSet<_> = subjects.collect();
    distinct.into_iter().map(prefix).collect()
}

fn index_for_trails<'i>(ids: impl Iterator<Item = &'i str>) -> BTreeSet<Bytes> {
    let subjects = ids.map(Subject::Consignment).chain([Subject::Trails]);
    subjects.map(prefix).collect()
}

/// The [`Page::index`] of a page that was stored.
pub(crate) fn index_of(packed: &[u8]) -> Result<BTreeSet<Bytes>> {
    let listed = packed.strip_prefix(&SKIPPABLE).and_then(|rest| {
        let (length, rest) = rest.split_first_chunk()?;
        rest.get(..u32::from_le_bytes(*length) as usize)
    });
    Ok(match listed {
        Some(list) => index_for_trails(from_json::<Vec<String>>(list)?.iter().map(String::as_str)),
        None => index_for(&Vec::from_iter(&events_in(&decompress(packed)?)?)),
    })
}

/// Writes an [`Event::Trail`]. Its outcome is known to be JSON, which serde would read through again.
pub(crate) fn push_trail(text: &mut Bytes, id: &str, envelope: Option<&Envelope>, outcome: &[u8]) {
    text.extend_from_slice(br#"{"trail":{"outcome":"#);
    text.extend_from_slice(outcome);
    text.extend_from_slice(br#","consignment":"#);
    push_value(text, &id);
    text.extend_from_slice(br#","envelope":"#);
    push_value(text, &envelope);
    text.extend_from_slice(&[b'}', b'}', END]);
}

fn push_value(text: &mut Bytes, value: &impl serde::Serialize) {
    serde_json::to_writer(text, value).expect("events have string keys and hold valid JSON");
}

/// Each event with its ending.
pub(crate) fn pieces(mut text: &[u8]) -> impl Iterator<Item = &[u8]> {
    std::iter::from_fn(move || {
        let length = memchr::memchr(END, text).map_or(text.len(), |end| end + 1);
        text.split_off(..length).filter(|piece| !piece.is_empty())
    })
}

pub(crate) fn events_in(text: &[u8]) -> Result<Vec<Event>> {
    parse(pieces(text))
}

pub(crate) fn events_about(text: &[u8], subject: Subject) -> Result<Vec<Event>> {
    let mention = match subject {
        Subject::Fact { id, .. } | Subject::Consignment(id) => to_json(&id),
        _ => Vec::new(),
    };
    let mention = memmem::Finder::new(&mention);
    let mut events = parse(pieces(text).filter(|piece| mention.find(piece).is_some()))?;
    events.retain(|event| event.subjects().any(|own| own == subject));
    Ok(events)
}

fn parse<'t>(pieces: impl Iterator<Item = &'t [u8]>) -> Result<Vec<Event>> {
    let mut events = Vec::new();
    for piece in pieces {
        let list = [b"[", &piece[..piece.len() - 1], b"]"].concat();
        events.extend(from_json::<Vec<Event>>(&list)?);
    }
    Ok(events)
}

pub(crate) fn pack(text: &[u8]) -> Bytes {
    thread_local! {
        static COMPRESSOR: RefCell<Compressor<'static>> = RefCell::new(compressor());
    }
    let packed = COMPRESSOR.with_borrow_mut(|compressor| compressor.compress(text));
    let mut packed = packed.expect("compressing into memory does not fail");
    packed.shrink_to_fit();
    packed
}

/// On events this is as quick as zstd's level 1, and as thorough as its level 3.
fn compressor() -> Compressor<'static> {
    let mut compressor = Compressor::default();
    for parameter in [
        CParameter::Strategy(Strategy::ZSTD_dfast),
        CParameter::WindowLog(PAGE_BYTES.ilog2()),
        CParameter::HashLog(16),
        CParameter::ChainLog(15),
        CParameter::MinMatch(7),
    ] {
        let set = compressor.set_parameter(parameter);
        set.expect("each is within zstd's limits");
    }
    compressor
}
