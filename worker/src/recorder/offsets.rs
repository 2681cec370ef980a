//! Asks the brokers where topics begin and end, and how far the group has come.

use std::sync::Mutex;
use std::time::{Duration, Instant};

use anyhow::{Context as _, Result};
use rdkafka::Offset;
use rdkafka::consumer::{BaseConsumer, Consumer};
use rdkafka::message::{BorrowedMessage, Message};

use crate::kafka::edges::{ByPartition, known_edges, list, real};
use crate::kafka::{Connection, Diagnostics, Partition, TopicOptions, create};

const TIMEOUT: Duration = Duration::from_secs(3);
const LAYOUT_KEPT: Duration = Duration::from_secs(5);

/// The partitions that there are.
#[derive(Clone, PartialEq)]
pub struct Layout {
    pub inputs: usize,
    /// Of the output and dead-letter topics.
    pub results: Vec<Partition>,
}

pub struct Offsets {
    /// It never joins the group. Reading uncommitted, it also sees what open transactions have written.
    client: BaseConsumer<Diagnostics>,
    topics: TopicOptions,
    layout: Mutex<Option<(Instant, Layout)>>,
}

impl Layout {
    /// Every result partition belongs to one input partition, whichever topic has more.
    pub fn results_of(&self, input_partitions: &[i32]) -> Vec<Partition> {
        let inputs = self.inputs.max(1) as i32;
        let results = self.results.iter();
        let own = results.filter(|result| input_partitions.contains(&(result.number % inputs)));
        own.cloned().collect()
    }
}

impl Offsets {
    pub fn new(connection: &Connection, topics: &TopicOptions) -> Result<Self> {
        let mut config = connection.consumer(&topics.group);
        config
            .set("isolation.level", "read_uncommitted")
            .remove("group.instance.id");
        Ok(Self {
            client: create(&config, Diagnostics::default())?,
            topics: topics.clone(),
            layout: Mutex::new(None),
        })
    }

    pub fn serve_callbacks(&self) {
        while self.client.poll(Duration::ZERO).is_some() {}
    }

    /// None for a topic that does not exist.
    pub fn partitions(&self, topic: &str) -> Result<Vec<Partition>> {
        let metadata = self.client.fetch_metadata(Some(topic), TIMEOUT)?;
        let found = metadata
            .topics()
            .iter()
            .flat_map(|topic| topic.partitions());
        let mut partitions: Vec<_> = found.map(|one| Partition::new(topic, one.id())).collect();
        partitions.sort();
        Ok(partitions)
    }

    /// As it was at most a few seconds ago.
    pub fn layout(&self) -> Result<Layout> {
        let kept = self.layout.lock().unwrap().clone();
        match kept.filter(|(asked, _)| asked.elapsed() < LAYOUT_KEPT) {
            Some((_, layout)) => Ok(layout),
            None => self.fresh_layout(),
        }
    }

    pub fn fresh_layout(&self) -> Result<Layout> {
        let mut results = self.partitions(&self.topics.output)?;
        results.extend(self.partitions(&self.topics.dead_letter)?);
        let layout = Layout {
            inputs: self.partitions(&self.topics.input)?.len(),
            results,
        };
        *self.layout.lock().unwrap() = Some((Instant::now(), layout.clone()));
        Ok(layout)
    }

    pub fn starts(&self, partitions: &[Partition]) -> Result<ByPartition> {
        edges(&self.client, partitions, Offset::Beginning)
    }

    pub fn ends(&self, partitions: &[Partition]) -> Result<ByPartition> {
        edges(&self.client, partitions, Offset::End)
    }

    pub fn committed(&self, partitions: &[Partition]) -> Result<ByPartition> {
        let asked = list(
            partitions
                .iter()
                .map(|partition| (partition, Offset::Invalid)),
        )?;
        Ok(real(&self.client.committed_offsets(asked, TIMEOUT)?))
    }
}

pub fn edges(
    client: &BaseConsumer<Diagnostics>,
    partitions: &[Partition],
    edge: Offset,
) -> Result<ByPartition> {
    let found = known_edges(client, partitions, edge, TIMEOUT)?;
    let is_whole = found.len() == partitions.len();
    is_whole
        .then_some(found)
        .context("a partition does not say where it ends")
}

pub fn partition_of(message: &BorrowedMessage) -> Partition {
    Partition::new(message.topic(), message.partition())
}

impl super::Context {
    /// Named after the output, not the group, so that renaming the group records nothing twice.
    pub(super) fn cursor_name(&self, partition: &Partition) -> String {
        format!(
            "{}/{}/{}",
            self.topics.output, partition.topic, partition.number
        )
    }

    /// How far the store has come, on those partitions that it has begun.
    pub(super) fn cursors(
        &self,
        partitions: &[Partition],
    ) -> Result<ByPartition, waybill_memory::Error> {
        let names: Vec<_> = partitions.iter().map(|one| self.cursor_name(one)).collect();
        let cursors = self.memory.cursors(names.iter().map(String::as_str))?;
        let begun = partitions.iter().zip(cursors);
        Ok(begun
            .filter_map(|(partition, cursor)| Some((partition.clone(), cursor?)))
            .collect())
    }
}

/// How many offsets of a partition lie between where a reader has come to, or else its start, and its end.
pub fn behind(
    partition: &Partition,
    reached: &ByPartition,
    starts: &ByPartition,
    ends: &ByPartition,
) -> i64 {
    let at = reached.get(partition).max(starts.get(partition));
    (ends.get(partition).unwrap_or(&0) - at.unwrap_or(&0)).max(0)
}
