//! Reads one record of the output or the dead-letter topic as what the store takes, whether it has
//! just been sent or is being read back.

use std::borrow::Cow;

use memchr::memmem;
use rdkafka::message::{BorrowedMessage, Message};
use waybill_memory::{
    Block, Delivery, Envelope, Millis, Opaque, Outcome, Output, Tombstone, Unreadable, Version,
};
use waybill_schemas::{Text, header};

use super::Context;
use crate::dead_letters::Letter;
use crate::engine::Patience;
use crate::kafka::headers;

/// Why a record gives the store nothing.
pub enum Unrecorded {
    /// A dead letter that is another group's or has no id to be found by, or a tombstone that names nothing.
    Unneeded,
    /// No worker wrote it.
    Strangers,
    /// An event of ours, which is never passed over.
    Unreadable(Unreadable),
}

/// Our own headers on a record, and the shipper's.
#[derive(Default)]
struct Headers<'m> {
    version: Option<Version>,
    group: Option<&'m str>,
    resubmission: Option<&'m str>,
    shippers: Vec<(Opaque, Option<Opaque>)>,
}

impl<'m> Headers<'m> {
    fn of(message: &'m BorrowedMessage) -> Self {
        let mut found = Self::default();
        for (name, value) in headers(message) {
            let text = || str::from_utf8(value.unwrap_or_default()).ok();
            match str::from_utf8(name) {
                Ok(header::VERSION) => found.version = text().and_then(|text| text.parse().ok()),
                Ok(header::GROUP) => found.group = text(),
                Ok(header::RESUBMISSION) => found.resubmission = text(),
                Ok(name) if name.starts_with(header::PREFIX) => {}
                _ => found.shippers.push((name.into(), value.map(Opaque::from))),
            }
        }
        found
    }
}

impl Context {
    /// `None` for a tombstone, and for a dead letter that is not needed.
    fn json_of<'m>(&self, message: &'m BorrowedMessage) -> Option<Cow<'m, [u8]>> {
        let value = message.payload()?;
        if message.topic() == self.topics.output {
            return Some(self.decoded(value, None));
        }
        let letter = Letter::of(message)?;
        if letter
            .header(header::GROUP)
            .is_some_and(|group| group != self.topics.group)
        {
            return None;
        }
        let mut json = letter.to_json(&self.decoded(value, letter.raw_header(header::SCHEMA_ID)));
        // With a mapping, the input's own `id` need not be the consignment's.
        if let Some(id) = json.pointer("/board/facts/consignment/value/id").cloned() {
            json["id"] = id;
        }
        json["id"]
            .is_string()
            .then(|| json.to_string().into_bytes().into())
    }

    /// Adds one output to `block`, or says why not. With its `summary`, an event is not parsed.
    pub(super) fn read(
        &self,
        message: &BorrowedMessage,
        summary: Option<Outcome>,
        block: &mut Block,
    ) -> Result<(), Unrecorded> {
        let json = self.json_of(message);
        let is_on_output = message.topic() == self.topics.output;
        let headers = Headers::of(message);
        let delivery = Delivery {
            at: Millis(message.timestamp().to_millis().unwrap_or_default()),
            was_retried: headers.resubmission.is_some(),
            answers: headers
                .resubmission
                .filter(|id| !id.is_empty())
                .map(Text::from),
        };
        let envelope = |version| Envelope {
            group: headers.group.unwrap_or(&self.topics.group).into(),
            version,
            key: message.key().map(Opaque::from),
            headers: headers.shippers,
        };
        let Some(json) = json.as_deref() else {
            let id = message.key().and_then(|key| str::from_utf8(key).ok());
            let (id, version) = id
                .zip(headers.version)
                .filter(|_| is_on_output)
                .ok_or(Unrecorded::Unneeded)?;
            block.push(Output::Tombstone(Tombstone {
                id: id.into(),
                envelope: envelope(version),
                delivery,
            }));
            return Ok(());
        };
        if let Some(mut outcome) = summary.filter(|summary| summary.stands_for(json))
            && let Some(version) = headers.version
        {
            outcome.envelope = envelope(version);
            outcome.delivery = delivery;
            block.push_summary(outcome, json);
            return Ok(());
        }
        if is_on_output && headers.version.is_none() && !names_a_worker(json) {
            return Err(Unrecorded::Strangers);
        }
        let mut outcome = Outcome::parse(json).map_err(|why| match is_on_output {
            true => Unrecorded::Unreadable(why),
            false => Unrecorded::Strangers,
        })?;
        let version = headers
            .version
            .unwrap_or_else(|| outcome.version_if_published_at(delivery.at));
        outcome.envelope = envelope(version);
        outcome.delivery = delivery;
        outcome.note_firings(|name| !self.not_rules.contains(name));
        block.push(Output::Outcome(outcome));
        Ok(())
    }

    fn decoded<'v>(&self, value: &'v [u8], schema: Option<&[u8]>) -> Cow<'v, [u8]> {
        let registry = self.registry.as_ref();
        let from_avro =
            registry.and_then(|registry| registry.json(value, schema, Patience::Endless).ok());
        from_avro.map_or(value.into(), Cow::Owned)
    }
}

/// A worker with no store stamps no header on its events, but each has `versions.worker`.
fn names_a_worker(json: &[u8]) -> bool {
    let versions = memmem::find(json, b"\"versions\"");
    versions.is_some_and(|at| memmem::find(&json[at..], b"\"worker\"").is_some())
}
