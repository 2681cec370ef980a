//! Writes a board's trail. Most entries recur from one event to the next, so each is encoded once.

use std::cell::RefCell;
use std::collections::hash_map::Entry;

use compact_str::ToCompactString;
use foldhash::HashMap;
use serde::ser::{Error, SerializeSeq};
use serde::{Serialize, Serializer};
use waybill_blackboard::{Board, Contribution, FactId, Likeness, Value};
use waybill_builtin::facts::{Kinds, Worth};
use waybill_schemas::{Json, Ready, Risk, TrailEntry, avro, json};

/// A usual plan has a few thousand, since suggested codes come with every confidence.
const MOST_PIECES: usize = 8192;

/// Entries that have no value, as one plan's format has them.
#[derive(Default)]
pub struct Pieces(RefCell<HashMap<Likeness, Vec<u8>>>);

pub struct Trail<'a> {
    pub board: &'a Board,
    /// The facts that bear on decisions and have no field in the event. The trail keeps their values.
    pub kept: &'a [FactId],
    pub pieces: &'a Pieces,
}

impl Serialize for Trail<'_> {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        let is_json = to.is_human_readable();
        let mut pieces = self.pieces.0.borrow_mut();
        let mut entries = to.serialize_seq(None)?;
        for contribution in self.board.trail_keeping(self.kept) {
            if contribution.value.is_some() {
                entries.serialize_element(&entry(contribution))?;
                continue;
            }
            if pieces.len() >= MOST_PIECES {
                pieces.clear();
            }
            let piece = match pieces.entry(contribution.likeness) {
                Entry::Occupied(known) => known.into_mut(),
                Entry::Vacant(new) => new.insert(encoded::<S::Error>(contribution, is_json)?),
            };
            entries.serialize_element(&Ready(piece))?;
        }
        entries.end()
    }
}

#[cold]
fn encoded<E: Error>(contribution: Contribution<'_>, is_json: bool) -> Result<Vec<u8>, E> {
    let entry = entry(contribution);
    let mut piece = Vec::new();
    match is_json {
        true => json::write(&entry, &mut piece).map_err(E::custom)?,
        false => avro::encode(&entry, &mut piece).map_err(E::custom)?,
    }
    Ok(piece)
}

fn entry(contribution: Contribution<'_>) -> TrailEntry<'_, Claimed<'_>> {
    TrailEntry {
        pass: contribution.pass,
        contributor: contribution.contributor,
        fact: contribution.fact,
        key: contribution.key.map(|key| key.to_compact_string()),
        confidence: contribution.confidence.percent(),
        outcome: contribution.outcome.as_str(),
        value: contribution.value.map(Claimed).map(Json),
    }
}

/// Nearly every trail has values of three types, and knowing them saves a dynamic call for each field.
struct Claimed<'a>(Value<'a>);

impl Serialize for Claimed<'_> {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        if let Some(worth) = self.0.only::<Worth>() {
            worth.serialize(to)
        } else if let Some(kinds) = self.0.only::<Kinds>() {
            kinds.serialize(to)
        } else if let Some(risk) = self.0.only::<Risk>() {
            risk.serialize(to)
        } else {
            self.0.serialize(to)
        }
    }
}
