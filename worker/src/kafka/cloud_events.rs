//! Where the input is a CloudEvent in binary mode, its result is one too, with an identity of its own.
//! Readers drop a CloudEvent whose source and id they have seen.

use super::native::Header;
use crate::engine::{Batch, Record, web};

/// These say which event the input is.
pub const ABOUT_THE_INPUT: [&str; 5] =
    ["ce_id", "ce_source", "ce_type", "ce_time", "ce_causationid"];

pub struct Identity<'a> {
    id: String,
    source: String,
    kind: &'static str,
    content_type: Option<&'static str>,
    /// The input's id.
    cause: Option<&'a [u8]>,
}

/// A URI reference that names the group.
pub fn source(group: &str) -> String {
    let root = "waybill:/".parse().expect("it is a URL");
    web::below(&root, &["waybill", group]).path().into()
}

impl<'a> Identity<'a> {
    /// None unless the record is a CloudEvent. `event` is None for a tombstone.
    pub fn of(
        batch: &'a Batch,
        record: &Record,
        source: &str,
        event: Option<&[u8]>,
    ) -> Option<Self> {
        batch.header(record, "ce_specversion")?;
        let (topic, partition) = batch.partition.as_ref()?;
        Some(Self {
            // The same each time that the record is read. Its time tells a topic that was made again from the old one.
            id: format!("{topic}:{partition}:{}:{}", record.offset, record.time.0),
            source: source.into(),
            kind: match event {
                Some(_) => "waybill.consignment.enriched",
                None => "waybill.consignment.deleted",
            },
            content_type: event.map(|bytes| match bytes {
                [b'{', ..] => "application/json",
                _ => "application/avro",
            }),
            cause: batch.header(record, "ce_id"),
        })
    }

    pub fn headers(&self) -> impl Iterator<Item = Header<'_>> + Clone {
        let all = [
            ("ce_id", Some(self.id.as_bytes())),
            ("ce_source", Some(self.source.as_bytes())),
            ("ce_type", Some(self.kind.as_bytes())),
            ("ce_causationid", self.cause),
            ("content-type", self.content_type.map(str::as_bytes)),
        ];
        all.into_iter()
            .filter(|(_, value)| value.is_some())
            .map(|(name, value)| (name.as_bytes(), value))
    }
}
