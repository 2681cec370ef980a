//! Sends each finished record to the output or the dead-letter topic.

use std::sync::Arc;
use std::time::Duration;

use serde_json::Value;
use tracing::{Level, Span};
use waybill_schemas::{Reason, Rejection, Status, Text, header};

use super::cloud_events::{self, ABOUT_THE_INPUT, Identity};
use super::counts::Counts;
use super::dead_letter::{self, Original};
use super::native::{Header, Outgoing, Topic};
use super::stamp::Stamp;
use super::{Fault, Headroom, Limits, Transactor, Worker};
use crate::engine::{Batch, Record, State};
use crate::telemetry::Throttle;

/// These describe the input's bytes, and would mislead a reader of the event's.
const ABOUT_THE_BYTES: [&str; 12] = [
    header::SCHEMA_ID,
    "content-type",
    "contentType",
    "content-length",
    "content-encoding",
    "ce_dataschema",
    "ce_datacontenttype",
    "__TypeId__",
    "__ContentTypeId__",
    "apicurio.value.globalId",
    "apicurio.value.contentId",
    "apicurio.value.encoding",
];

/// What became of a record.
#[derive(Clone, Copy, PartialEq)]
pub enum Published {
    Event,
    DeadLetter,
    /// A tombstone, or a record that the mapping left out.
    Other,
    /// The transaction is full, or the store is behind, so the record waits.
    NotYet,
}

pub struct Publisher {
    output: Topic,
    dead_letters: Topic,
    group: String,
    limits: Limits,
    cloud_source: String,
    /// Where there is a store.
    pub headroom: Option<Arc<Headroom>>,
    /// Of the input topic.
    pub incarnation: Option<Text>,
    pub transactor: Transactor,
    pub counts: Counts,
}

impl Publisher {
    pub fn new(worker: &Worker, transactor: Transactor, limits: Limits) -> anyhow::Result<Self> {
        Ok(Self {
            output: transactor.topic(&worker.topics.output)?,
            dead_letters: transactor.topic(&worker.topics.dead_letter)?,
            group: worker.topics.group.clone(),
            limits,
            cloud_source: cloud_events::source(&worker.topics.group),
            headroom: worker.headroom.clone(),
            incarnation: None,
            transactor,
            counts: Counts::new(),
        })
    }

    pub fn publish(&mut self, batch: &Batch, record: &Record) -> Result<Published, Fault> {
        if self.transactor.is_full() || self.headroom.as_ref().is_some_and(|room| !room.admit()) {
            return Ok(Published::NotYet);
        }
        match &record.state {
            State::Enriched(status, span) => {
                self.event(batch, record, Some((*status, batch.event(span))))
            }
            State::Tombstone => self.event(batch, record, None),
            State::Dead(letter) => {
                self.dead_letter(batch, record, &letter.rejection, letter.board.as_ref())
            }
            State::Skipped => {
                // Nothing is sent, but its offset is committed only by an open transaction.
                self.transactor.begin()?;
                self.counts.skipped(record.time);
                Ok(Published::Other)
            }
            State::Waiting => unreachable!("the pool returns only finished batches"),
        }
    }

    /// With no event, it passes on a tombstone.
    fn event(
        &mut self,
        batch: &Batch,
        record: &Record,
        event: Option<(Status, &[u8])>,
    ) -> Result<Published, Fault> {
        let key = batch.key(record);
        let value = event.map(|(_, value)| value);
        let identity = Identity::of(batch, record, &self.cloud_source, value);
        let carries_over = |(name, _): &Header<'_>| {
            let is = |known: &&str| name.eq_ignore_ascii_case(known.as_bytes());
            !ABOUT_THE_BYTES.iter().any(is) && !ABOUT_THE_INPUT.iter().any(is)
        };
        let stamp = self.stamp(batch, record);
        let group = (header::GROUP.as_bytes(), Some(self.group.as_bytes()));
        let headers = theirs(batch, record)
            .filter(carries_over)
            .chain(identity.iter().flat_map(Identity::headers))
            .chain(
                stamp
                    .iter()
                    .flat_map(|stamp| stamp.headers().chain([group])),
            );
        let size = dead_letter::size(key, value.unwrap_or_default(), headers.clone());
        if let Some(rejection) = self.output_refuses(key, size) {
            drop(headers);
            return self.dead_letter(batch, record, &rejection, None);
        }
        let outgoing = Outgoing {
            partition: None,
            key,
            value,
            headers,
        };
        self.transactor
            .send_summarised(&self.output, outgoing, &record.summary)?;
        let Some((status, _)) = event else {
            self.counts.tombstone(record.time);
            return Ok(Published::Other);
        };
        self.counts.event(status, record.time);
        if tracing::enabled!(Level::DEBUG) {
            span(batch, record).in_scope(|| tracing::debug!(%status, "enriched"));
        }
        Ok(Published::Event)
    }

    fn stamp<'a>(&self, batch: &'a Batch, record: &Record) -> Option<Stamp<'a>> {
        let has_store = self.headroom.is_some();
        has_store.then(|| Stamp::of(batch, record, self.incarnation.as_ref()))
    }

    /// Sending what the broker will refuse would abort the whole transaction.
    fn output_refuses(&self, key: Option<&[u8]>, size: usize) -> Option<Rejection> {
        let limit = self.limits.event_bytes;
        if size > limit {
            let message = format!(
                "the event takes {size} bytes, and the output topic's max.message.bytes or our queue.buffering.max.kbytes allows {limit}"
            );
            return Some(Rejection::new(Reason::Oversize, message));
        }
        let lacks_key = self.limits.event_needs_key && key.is_none();
        lacks_key.then(|| {
            Rejection::invalid(
                "the record has no key, and the output topic is compacted, so it needs one",
            )
        })
    }

    fn dead_letter(
        &mut self,
        batch: &Batch,
        record: &Record,
        rejection: &Rejection,
        board: Option<&Value>,
    ) -> Result<Published, Fault> {
        static THROTTLE: Throttle = Throttle::new(20, Duration::from_secs(1));
        let provenance = batch.provenance(record).expect("the batch came from Kafka");
        // Without this, a redrive would take a resubmitted consignment for the shipper's own bytes.
        let supersedes = batch
            .headers(record)
            .filter(|(name, _)| batch.is_retry && *name == header::SUPERSEDES.as_bytes());
        let stamp = self.stamp(batch, record);
        let ours = supersedes.chain(stamp.iter().flat_map(Stamp::headers));
        let original = Original {
            key: batch.key(record),
            value: batch.value(record).unwrap_or_default(),
            headers: theirs(batch, record).chain(ours).collect(),
        };
        dead_letter::lay_out(
            original,
            &self.group,
            &provenance,
            rejection,
            board,
            self.limits.dead_letter_bytes,
            |key, value, headers| {
                // With no key to keep them together, parts would scatter.
                let partition = key.is_none().then(|| {
                    provenance
                        .source
                        .partition
                        .rem_euclid(self.limits.dead_letter_partitions)
                });
                self.transactor.send(
                    &self.dead_letters,
                    Outgoing {
                        partition,
                        key,
                        value: Some(value),
                        headers: headers.iter().copied(),
                    },
                )
            },
        )?;
        self.counts.dead_letter(rejection.reason, record.time);
        if THROTTLE.allows() || tracing::enabled!(Level::DEBUG) {
            span(batch, record)
                .in_scope(|| tracing::warn!(reason = %rejection.reason, "dead letter"));
        }
        Ok(Published::DeadLetter)
    }
}

/// The record's headers, without ours.
fn theirs<'a>(batch: &'a Batch, record: &'a Record) -> impl Iterator<Item = Header<'a>> + Clone {
    batch
        .headers(record)
        .filter(|(name, _)| !name.starts_with(header::PREFIX.as_bytes()))
}

fn span(batch: &Batch, record: &Record) -> Span {
    let (topic, partition) = batch.partition.clone().unwrap_or_default();
    // Anything else in this header is the sender's text, which no log may hold.
    let is_w3c = |text: &&str| {
        text.split('-').map(str::len).eq([2, 32, 16, 2])
            && text
                .bytes()
                .all(|byte| byte == b'-' || byte.is_ascii_hexdigit())
    };
    let traceparent = batch
        .header(record, "traceparent")
        .and_then(|bytes| str::from_utf8(bytes).ok())
        .filter(is_w3c);
    tracing::warn_span!("record", %topic, partition, offset = record.offset, traceparent)
}
