//! The output: an enriched event. It borrows from the board, so that writing one copies nothing.

use serde::ser::SerializeStruct;
use serde::{Deserialize, Serialize, Serializer};

use crate::{
    Address, Consignment, Customs, Date, Effect, Issue, Json, Location, Status, Text, json,
};

/// The fields that each show one fact, from `weights` on. The table of facts lists them.
pub trait Decisions {
    fn write<S: SerializeStruct>(&self, event: &mut S) -> Result<(), S::Error>;
}

/// `Facts` is a map of [`Json`] values by name, and `Trail` a sequence of [`TrailEntry`].
#[derive(Debug)]
pub struct Enriched<'a, Fields, Facts, Trail> {
    pub id: &'a str,
    pub status: Status,
    pub settled: bool,
    pub supersedes: Option<&'a Source>,
    pub issues: Vec<&'a Issue>,
    /// The day whose tariffs and borders were applied.
    pub ship_date: Date,
    pub address: Option<&'a Address>,
    pub location: Option<&'a Location>,
    pub origin: Origin<'a>,
    pub customs: Option<Customs<'a>>,
    pub decisions: Fields,
    pub facts: Facts,
    pub effects: Vec<&'a Effect>,
    pub passes: u32,
    pub trail: Trail,
    pub source: Option<&'a Source>,
    pub versions: &'a Versions,
    /// Last, so that [`Enriched::write_json`] can put the sender's own text in its place.
    pub consignment: Option<&'a Consignment>,
}

impl<D: Decisions, Facts: Serialize, Trail: Serialize> Serialize for Enriched<'_, D, Facts, Trail> {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        /// JSON and Avro ask only that the count is not zero.
        const AT_LEAST: usize = 16;
        let mut event = to.serialize_struct("Enriched", AT_LEAST)?;
        event.serialize_field("id", &self.id)?;
        event.serialize_field("status", &self.status)?;
        event.serialize_field("settled", &self.settled)?;
        event.serialize_field("supersedes", &self.supersedes)?;
        event.serialize_field("issues", &self.issues)?;
        event.serialize_field("ship_date", &self.ship_date)?;
        event.serialize_field("address", &self.address)?;
        event.serialize_field("location", &self.location)?;
        event.serialize_field("origin", &self.origin)?;
        event.serialize_field("customs", &self.customs)?;
        self.decisions.write(&mut event)?;
        event.serialize_field("facts", &self.facts)?;
        event.serialize_field("effects", &self.effects)?;
        event.serialize_field("passes", &self.passes)?;
        event.serialize_field("trail", &self.trail)?;
        event.serialize_field("source", &self.source)?;
        event.serialize_field("versions", &self.versions)?;
        if self.consignment.is_some() {
            event.serialize_field("consignment", &self.consignment)?;
        }
        event.end()
    }
}

impl<D: Decisions, Facts: Serialize, Trail: Serialize> Enriched<'_, D, Facts, Trail> {
    /// Appends the event on one line. Given the JSON that the consignment was read from, the event
    /// carries that, so fields that we do not know and every digit of a number come through.
    pub fn write_json(mut self, input: Option<&str>, out: &mut Vec<u8>) -> serde_json::Result<()> {
        let Some(input) = input else {
            return json::write(&self, out);
        };
        self.consignment = None;
        json::write(&self, out)?;
        out.pop();
        out.extend_from_slice(b",\"consignment\":");
        // JSON allows a line break only between tokens.
        match memchr::memchr2(b'\n', b'\r', input.as_bytes()) {
            None => out.extend_from_slice(input.as_bytes()),
            Some(_) => out.extend(
                input
                    .split(['\n', '\r'])
                    .flat_map(|line| line.trim_ascii().bytes()),
            ),
        }
        out.push(b'}');
        Ok(())
    }
}

#[derive(Debug, Serialize)]
pub struct Origin<'a> {
    pub address: Option<&'a Address>,
    pub location: Option<&'a Location>,
}

/// One contribution to the board.
#[derive(Debug, Serialize)]
pub struct TrailEntry<'a, Value: Serialize> {
    pub pass: u32,
    pub contributor: &'a str,
    pub fact: &'a str,
    /// Which end, item or service, for a fact that has one of each.
    pub key: Option<Text>,
    pub confidence: u8,
    pub outcome: &'a str,
    /// Only where the claim did not stand, since the event holds those that did.
    pub value: Option<Json<Value>>,
}

/// Where on Kafka a consignment was first read.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Source {
    pub topic: Text,
    pub partition: i32,
    pub offset: i64,
}

/// What decided an event.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Versions {
    pub worker: Text,
    /// A digest of every setting that can change a decision.
    pub configuration: Text,
    pub data: Text,
    /// A digest of the rule files, if there are any.
    pub rules: Option<Text>,
}
