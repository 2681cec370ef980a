//! Records that travel between threads together, with their bytes in a few shared buffers.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::Arc;

use waybill_memory::Millis;
use waybill_schemas::avro::Reader;
use waybill_schemas::{Source, Status, Text, header};

use crate::outcome::DeadLetter;
use crate::providers::{Replied, Woken};

/// Small enough that a batch and its events stay in a core's cache.
const FULL_RECORDS: usize = 128;
const FULL_BYTES: usize = 128 << 10;
const FULL_EVENT_BYTES: usize = 2 << 20;
const LARGE_EVENT_BYTES: usize = 128 << 10;
/// The board of a record whose event is so large takes several megabytes.
const HEAVY_EVENT_BYTES: usize = 1 << 20;

type Span = Range<usize>;

#[derive(Clone, Default)]
pub struct Batch {
    /// The topic and partition that the records came from, if they came from Kafka.
    pub partition: Option<(Text, i32)>,
    /// Whether that is the retry topic, the only one on which our own headers are believed.
    pub is_retry: bool,
    /// The schema of the Avro container file that they came from, if they did.
    pub writer: Option<Arc<Reader>>,
    /// Whether each record is the rows of one order of a spreadsheet.
    pub is_sheet: bool,
    pub records: Vec<Record>,
    /// Why records were left waiting: the store is down, or the engine is paused. Records from
    /// Kafka are never left, since they wait for as long as that takes.
    pub outage: Option<String>,
    bytes: Vec<u8>,
    /// The expected size of their events.
    expected_bytes: usize,
    is_heavy: bool,
    headers: Vec<(Span, Option<Span>)>,
    pub(crate) events: Vec<u8>,
}

#[derive(Clone)]
pub struct Record {
    /// On its partition; for a file, its line.
    pub offset: i64,
    pub time: Millis,
    pub state: State,
    /// What the store needs of its event, where a worker has a store and the event is a usual one.
    pub summary: Option<Arc<waybill_memory::Outcome>>,
    key: Option<Span>,
    value: Option<Span>,
    headers: Span,
    /// Its board will take much more room than a usual one.
    pub(crate) is_large: bool,
    pub(crate) replies: Vec<Replied>,
}

#[derive(Clone)]
pub enum State {
    Waiting,
    /// The event is [`Batch::event`].
    Enriched(Status, Span),
    Dead(Box<DeadLetter>),
    Skipped,
    Tombstone,
}

/// Where and when a record was first read, and how often it has been a dead letter since.
pub struct Provenance {
    pub source: Source,
    pub time: Millis,
    pub attempts: u32,
}

impl Batch {
    pub fn push(&mut self, offset: i64, time: Millis, key: Option<&[u8]>, value: Option<&[u8]>) {
        let expected = value.map_or(0, event_bytes);
        self.expected_bytes += expected;
        self.is_heavy |= expected > HEAVY_EVENT_BYTES;
        let state = if value.is_some() {
            State::Waiting
        } else {
            State::Tombstone
        };
        let key = key.map(|key| self.store(key));
        let value = value.map(|value| self.store(value));
        let headers = self.headers.len()..self.headers.len();
        self.records.push(Record {
            offset,
            time,
            state,
            summary: None,
            key,
            value,
            headers,
            is_large: expected > LARGE_EVENT_BYTES,
            replies: Vec::new(),
        });
    }

    /// Adds a header to the record pushed last.
    pub fn push_header(&mut self, name: &[u8], value: Option<&[u8]>) {
        let header = (self.store(name), value.map(|value| self.store(value)));
        self.headers.push(header);
        self.records
            .last_mut()
            .expect("a record was pushed")
            .headers
            .end += 1;
    }

    fn store(&mut self, bytes: &[u8]) -> Span {
        self.bytes.extend_from_slice(bytes);
        self.bytes.len() - bytes.len()..self.bytes.len()
    }

    pub fn is_full(&self) -> bool {
        self.records.len() >= FULL_RECORDS
            || self.bytes.len() >= FULL_BYTES
            || self.expected_bytes >= FULL_EVENT_BYTES
    }

    /// About how many bytes the records and their events will take. Enriching does not change the figure.
    pub fn footprint(&self) -> usize {
        self.bytes.len() + self.expected_bytes
    }

    /// Whether one of its records will need a large board.
    pub(crate) fn is_heavy(&self) -> bool {
        self.is_heavy
    }

    /// Empties the batch for reuse, keeping no more memory than a usual one needs.
    pub fn clear(&mut self) {
        self.outage = None;
        self.records.clear();
        self.headers.clear();
        self.expected_bytes = 0;
        self.is_heavy = false;
        for (buffer, usual) in [
            (&mut self.bytes, 2 * FULL_BYTES),
            (&mut self.events, 8 * FULL_BYTES),
        ] {
            buffer.clear();
            buffer.shrink_to(usual);
        }
    }

    pub fn key(&self, record: &Record) -> Option<&[u8]> {
        record.key.clone().map(|span| &self.bytes[span])
    }

    pub fn value(&self, record: &Record) -> Option<&[u8]> {
        record.value.clone().map(|span| &self.bytes[span])
    }

    /// A file's record as JSON, to show it by. Empty if it cannot be read.
    pub fn json(&self, record: &Record) -> Cow<'_, [u8]> {
        let value = self.value(record).unwrap_or_default();
        self.writer.as_ref().map_or(value.into(), |writer| {
            writer.json(value).unwrap_or_default().into()
        })
    }

    pub fn event(&self, span: &Span) -> &[u8] {
        &self.events[span.clone()]
    }

    pub fn headers(
        &self,
        record: &Record,
    ) -> impl DoubleEndedIterator<Item = (&[u8], Option<&[u8]>)> + Clone {
        let bytes = |span: &Span| &self.bytes[span.clone()];
        self.headers[record.headers.clone()]
            .iter()
            .map(move |(name, value)| (bytes(name), value.as_ref().map(bytes)))
    }

    /// The last header of this name.
    pub fn header(&self, record: &Record, name: &str) -> Option<&[u8]> {
        self.headers(record)
            .rfind(|(found, _)| *found == name.as_bytes())?
            .1
    }

    /// One of our own headers, on a record that we sent back through the retry topic.
    pub fn own_header<T: std::str::FromStr>(&self, record: &Record, name: &str) -> Option<T> {
        str::from_utf8(self.is_retry.then(|| self.header(record, name))??)
            .ok()?
            .parse()
            .ok()
    }

    /// None for a record from a file.
    pub fn provenance(&self, record: &Record) -> Option<Provenance> {
        let (topic, partition) = self.partition.as_ref()?;
        let first = || {
            let topic = self.own_header(record, header::TOPIC)?;
            Some(Source {
                topic,
                partition: self.own_header(record, header::PARTITION)?,
                offset: self.own_header(record, header::OFFSET)?,
            })
        };
        Some(Provenance {
            source: first().unwrap_or_else(|| Source {
                topic: topic.clone(),
                partition: *partition,
                offset: record.offset,
            }),
            time: self
                .own_header(record, header::TIMESTAMP)
                .map_or(record.time, Millis),
            attempts: self.own_header(record, header::ATTEMPTS).unwrap_or(0),
        })
    }

    pub(crate) fn wake(&mut self, at: usize, woken: Woken) {
        let record = &mut self.records[at];
        match woken {
            Ok(replies) => record.replies.extend(replies),
            Err(rejection) => record.state = State::Dead(rejection.into()),
        }
    }
}

/// The most that a record's event is likely to take, without decoding the record.
///
/// An event grows with the number of items and parcels, however little each says. JSON opens each
/// with a brace, and Avro spends a zero byte on each of its dozen fields that is null.
fn event_bytes(record: &[u8]) -> usize {
    let count = |byte| memchr::memchr_iter(byte, record).count();
    4 * record.len() + 600 * count(b'{') + 50 * count(0)
}
