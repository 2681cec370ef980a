//! Reads a range of a topic as batches, without joining a group or committing anything.

use std::ops::ControlFlow::{Break, Continue};

use anyhow::{Result, ensure};
use clap::Args;
use jiff::Timestamp;
use rdkafka::Offset;
use rdkafka::message::Message;
use waybill_schemas::header;

use super::native::{headers, last_header};
use super::scan::{Scan, moment, time_of};
use crate::engine::{Batch, Millis, Patience, Registry};

#[derive(Args)]
#[command(next_help_heading = "A range of a topic")]
pub struct TopicRange {
    /// Read this topic, up to where it ends now, in place of a file
    #[arg(long, conflicts_with = "file")]
    pub topic: Option<String>,

    /// Only records from this time on: 2027-01-02T08:00Z, 2027-01-02 (UTC), or how long ago, as 90m
    #[arg(long, requires = "topic", value_name = "TIME", value_parser = moment)]
    since: Option<Timestamp>,

    /// Only records before this time
    #[arg(long, requires = "topic", value_name = "TIME", value_parser = moment)]
    until: Option<Timestamp>,

    /// Only this partition
    #[arg(long, requires = "topic", value_name = "N")]
    partition: Option<i32>,

    /// The first offset to read in that partition
    #[arg(long, requires = "partition", value_name = "OFFSET")]
    from_offset: Option<i64>,

    /// The first offset not to read
    #[arg(long, requires = "partition", value_name = "OFFSET")]
    to_offset: Option<i64>,
}

impl TopicRange {
    /// Given a registry, Avro is handed over as JSON. `take` says whether to go on.
    pub fn read(
        &self,
        scan: Scan<'_>,
        topic: &str,
        registry: Option<&Registry>,
        mut take: impl FnMut(Batch) -> bool,
    ) -> Result<()> {
        let since = self.since.map(|time| Offset::Offset(time.as_millisecond()));
        let mut starts = scan.offsets(topic, since.unwrap_or(Offset::Beginning))?;
        ensure!(
            self.partition.is_none_or(|only| starts.contains_key(&only)),
            "{topic:?} has only {} partitions",
            starts.len()
        );
        // A partition with nothing that late has a negative offset.
        starts.retain(|partition, start| {
            *start >= 0 && self.partition.is_none_or(|only| only == *partition)
        });
        starts
            .values_mut()
            .for_each(|start| *start = self.from_offset.unwrap_or(0).max(*start));
        let times = self.since.unwrap_or(Timestamp::MIN)..self.until.unwrap_or(Timestamp::MAX);
        let mut batch = Batch::default();
        let _ = scan.topic(topic, Some(starts), |message| {
            if self.to_offset.is_some_and(|end| message.offset() >= end) {
                return Ok(Break(()));
            }
            let time = time_of(message);
            let Some(value) = message.payload().filter(|_| times.contains(&time)) else {
                return Ok(Continue(()));
            };
            let framing = last_header(message, header::SCHEMA_ID);
            let json =
                registry.and_then(|registry| registry.json(value, framing, Patience::Endless).ok());
            batch.push(
                message.offset(),
                Millis(time.as_millisecond()),
                None,
                Some(json.as_deref().unwrap_or(value)),
            );
            headers(message).for_each(|(name, value)| batch.push_header(name, value));
            Ok(if batch.is_full() && !take(std::mem::take(&mut batch)) {
                Break(())
            } else {
                Continue(())
            })
        })?;
        take(batch);
        Ok(())
    }
}
