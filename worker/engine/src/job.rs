//! One record, with all that is known of where it came from.

use waybill_memory::Millis;
use waybill_schemas::avro::Reader;
use waybill_schemas::{Source, header};

use crate::batch::{Batch, Record};
use crate::providers::{Patience, Replied};

pub struct Job<'a> {
    pub value: &'a [u8],
    /// Schema Registry's framing, where it came as a header.
    pub schema_header: Option<&'a [u8]>,
    /// The schema of the container file that the record came from.
    pub writer: Option<&'a Reader>,
    /// Where its headers are.
    pub record: Option<(&'a Batch, &'a Record)>,
    /// The record's own.
    pub time: Millis,
    pub source: Option<Source>,
    pub supersedes: Option<Source>,
    /// The store's version that holds the verdict, for a record that was resubmitted.
    pub store_version: u64,
    /// What providers have replied so far.
    pub replies: &'a [Replied],
}

impl<'a> Job<'a> {
    pub fn of(batch: &'a Batch, record: &'a Record) -> Self {
        let provenance = batch.provenance(record);
        let supersedes: Option<String> = batch.own_header(record, header::SUPERSEDES);
        Self {
            value: batch.value(record).unwrap_or_default(),
            schema_header: batch.header(record, header::SCHEMA_ID),
            record: Some((batch, record)),
            writer: batch.writer.as_deref(),
            time: provenance.as_ref().map_or(record.time, |first| first.time),
            source: provenance.map(|first| first.source),
            supersedes: supersedes.and_then(|json| serde_json::from_str(&json).ok()),
            store_version: batch.own_header(record, header::STORE_VERSION).unwrap_or(0),
            replies: &record.replies,
        }
    }

    pub fn patience(&self) -> Patience {
        if self.source.is_some() {
            Patience::Endless
        } else {
            Patience::Brief
        }
    }
}
