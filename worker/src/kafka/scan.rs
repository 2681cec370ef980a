//! Reads a topic up to where it ends now, without joining a group or committing anything.

use std::collections::BTreeMap;
use std::ops::ControlFlow;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail};
use jiff::Timestamp;
use rdkafka::consumer::{BaseConsumer, Consumer};
use rdkafka::error::{KafkaError, KafkaResult};
use rdkafka::message::{BorrowedMessage, Message};
use rdkafka::{Offset, TopicPartitionList};

use super::edges::edges;
use super::{Cluster, Diagnostics, Partition, create, is_corruption};

/// Long enough for a partition to find a new leader.
const SILENCE: Duration = Duration::from_secs(60);

/// An offset for each of some partitions.
pub type Offsets = BTreeMap<i32, i64>;

/// `group` is named only because a reader must have one, and access rules may ask for it.
#[derive(Clone, Copy)]
pub struct Scan<'a> {
    pub cluster: &'a Cluster,
    pub group: &'a str,
}

impl Scan<'_> {
    /// Visits the committed records. `only` gives the partitions to read, and where to start in each.
    ///
    /// What arrives meanwhile is left out, or a redrive would chase its own poison for ever.
    pub fn topic(
        self,
        topic: &str,
        only: Option<Offsets>,
        mut visit: impl FnMut(&BorrowedMessage<'_>) -> Result<ControlFlow<()>>,
    ) -> Result<ControlFlow<()>> {
        let reader = self.reader()?;
        let mut ends = self.edges(&reader, topic, Offset::End)?;
        let starts = only.unwrap_or_else(|| ends.keys().map(|partition| (*partition, 0)).collect());
        ends.retain(|partition, end| starts.get(partition).is_some_and(|start| start < end));
        let start = |partition| {
            Some(starts[partition])
                .filter(|start| *start > 0)
                .map_or(Offset::Beginning, Offset::Offset)
        };
        reader.assign(&list(
            topic,
            ends.keys().map(|partition| (*partition, start(partition))),
        )?)?;
        let mut heard = Instant::now();
        while !ends.is_empty() {
            match reader.poll(Duration::from_secs(1)) {
                Some(Ok(message)) => {
                    if ends
                        .get(&message.partition())
                        .is_none_or(|end| message.offset() >= *end)
                    {
                        ends.remove(&message.partition());
                    } else if visit(&message)?.is_break() {
                        return Ok(ControlFlow::Break(()));
                    }
                    heard = Instant::now();
                }
                Some(Err(KafkaError::PartitionEOF(partition))) => drop(ends.remove(&partition)),
                Some(Err(error)) if is_corruption(&error) => {
                    bail!("a batch on {topic:?} is corrupt: {error}")
                }
                _ if heard.elapsed() < SILENCE => {}
                _ => {
                    let cause = reader.context().error.lock().unwrap().take();
                    bail!(
                        "cannot read {topic:?}: {}",
                        cause.map_or("the broker does not answer".into(), |(_, cause)| cause)
                    );
                }
            }
        }
        Ok(ControlFlow::Continue(()))
    }

    /// Each partition's beginning or end, or its first offset from a time in milliseconds on.
    pub fn offsets(self, topic: &str, place: Offset) -> Result<Offsets> {
        self.edges(&self.reader()?, topic, place)
    }

    fn reader(self) -> Result<BaseConsumer<Diagnostics>> {
        let mut config = self.cluster.connection.input_consumer(self.group);
        config
            .set("enable.partition.eof", "true")
            .set("auto.offset.reset", "earliest");
        create(&config, Diagnostics::default())
    }

    fn edges(
        self,
        reader: &BaseConsumer<Diagnostics>,
        topic: &str,
        edge: Offset,
    ) -> Result<Offsets> {
        let numbers = 0..self.cluster.require(topic)?;
        let partitions: Vec<_> = numbers
            .map(|number| Partition::new(topic, number))
            .collect();
        let ask = || -> KafkaResult<Offsets> {
            let found = edges(reader, &partitions, edge, self.cluster.connection.timeout)?;
            Ok(found
                .into_iter()
                .map(|(one, offset)| (one.number, offset))
                .collect())
        };
        // A topic that was made a moment ago, or is changing leader, has no answer yet.
        let started = Instant::now();
        loop {
            match ask() {
                Err(_) if started.elapsed() < self.cluster.connection.timeout => {
                    std::thread::sleep(Duration::from_millis(100))
                }
                outcome => {
                    return outcome
                        .with_context(|| format!("cannot read the offsets of {topic:?}"));
                }
            }
        }
    }
}

fn list(
    topic: &str,
    offsets: impl Iterator<Item = (i32, Offset)>,
) -> KafkaResult<TopicPartitionList> {
    TopicPartitionList::from_topic_map(
        &offsets
            .map(|(partition, offset)| ((topic.to_owned(), partition), offset))
            .collect(),
    )
}

/// A record's timestamp, or 1970 if it has none.
pub fn time_of(message: &impl Message) -> Timestamp {
    let millis = message.timestamp().to_millis().unwrap_or(0);
    Timestamp::from_millisecond(millis).unwrap_or_default()
}

/// Reads a time as a user gives it.
pub fn moment(text: &str) -> Result<Timestamp, &'static str> {
    let in_utc = || jiff::tz::Offset::UTC.to_timestamp(text.parse()?);
    let ago = || {
        let time = humantime::parse_duration(text).ok()?;
        let moment = Timestamp::now().checked_sub(time).unwrap_or_default();
        Some(moment.max(Timestamp::UNIX_EPOCH))
    };
    let moment = text.parse().or_else(|_| in_utc()).ok();
    moment
        .or_else(ago)
        .ok_or("write a time such as 2027-01-02T08:00Z, a date, or how long ago, such as 90m or 2d")
}
