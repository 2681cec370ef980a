//! Reads from the topics what is not in memory: what a crash or a rebalance left, or another worker wrote.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use anyhow::{Result, bail};
use metrics::{counter, describe_counter, describe_gauge, gauge};
use rdkafka::Offset;
use rdkafka::consumer::{BaseConsumer, Consumer};
use rdkafka::error::RDKafkaErrorCode;
use rdkafka::message::{BorrowedMessage, Message};
use waybill_memory::{Block, Unreadable};

use super::Context;
use super::batch::{BATCH_BYTES, BATCH_RECORDS, BATCH_TIME, Batch};
use super::offsets::{behind, edges, partition_of};
use super::read::Unrecorded;
use crate::kafka::edges::{ByPartition, list, real};
use crate::kafka::{Diagnostics, Partition, create, is_corruption};
use crate::telemetry::NotReady;

/// How often a partition that waits at an unreadable event is checked for having lost it.
const LOOK_AT_STUCK_EVERY: Duration = Duration::from_secs(2);
/// So many offsets behind, closing the gap in few commits matters more than the wait for each.
const FAR_BEHIND: i64 = 1_000;
/// The consumer fetches on for this long after it was last needed.
const LINGER: Duration = Duration::from_secs(1);

pub struct Reader<'a> {
    context: &'a Context,
    consumer: BaseConsumer<Diagnostics>,
    /// `None` while it has no assignment.
    needed_at: Option<Instant>,
    stuck: BTreeMap<Partition, Stuck>,
}

/// A partition that waits at an event which this release cannot read.
struct Stuck {
    offset: i64,
    looked_at: Instant,
    _not_ready: NotReady,
}

pub fn describe_metrics() {
    describe_gauge!(
        "waybill_recorder_stuck",
        "Partitions that wait at an event which this release cannot read"
    );
    describe_counter!(
        "waybill_recorder_read_back_total",
        "Records that were read back from Kafka to be recorded, since this worker did not have them in memory"
    );
    gauge!("waybill_recorder_stuck").set(0);
    counter!("waybill_recorder_read_back_total").increment(0);
}

impl<'a> Reader<'a> {
    pub fn new(context: &'a Context) -> Result<Self> {
        let mut config = context.connection.consumer(&context.topics.group);
        config
            .set("auto.offset.reset", "error")
            .remove("group.instance.id");
        Ok(Self {
            context,
            consumer: create(&config, Diagnostics::default())?,
            needed_at: None,
            stuck: BTreeMap::new(),
        })
    }

    /// Where a reader of what is committed would have to stop now.
    pub fn stable_ends(&self, partitions: &[Partition]) -> Result<ByPartition> {
        edges(&self.consumer, partitions, Offset::End)
    }

    pub fn is_stuck(&self, partition: &Partition) -> bool {
        self.stuck.contains_key(partition)
    }

    pub fn report(&self) {
        gauge!("waybill_recorder_stuck").set(self.stuck.len() as f64);
    }

    /// Starts at `next`, or goes on.
    pub fn need(&mut self, next: &ByPartition) -> Result<()> {
        if self.needed_at.replace(Instant::now()).is_none() {
            let from = next.iter().map(|(one, at)| (one, Offset::Offset(*at)));
            self.consumer.assign(&list(from)?)?;
        }
        Ok(())
    }

    /// Stops the consumer once it has lingered.
    pub fn is_needed(&mut self) -> Result<bool> {
        if self.needed_at.take_if(|at| at.elapsed() > LINGER).is_some() {
            self.consumer.unassign()?;
        }
        while self.needed_at.is_none() && self.consumer.poll(Duration::ZERO).is_some() {}
        Ok(self.needed_at.is_some())
    }

    /// What comes from `next` on. While it is far from the `known_ends`, it takes more than a batch's time.
    pub fn batch(&mut self, next: &ByPartition, known_ends: &ByPartition) -> Result<Batch> {
        let mut batch = Batch::default();
        let mut open = Block::default();
        let mut unreadable = BTreeMap::new();
        let mut records = 0;
        let mut bytes = 0;
        let started = Instant::now();
        let behind = |one| behind(one, next, next, known_ends);
        let gap: i64 = next
            .keys()
            .filter(|one| !self.is_stuck(one))
            .map(behind)
            .sum();
        while records < BATCH_RECORDS && bytes < BATCH_BYTES {
            let left = BATCH_TIME.checked_sub(started.elapsed());
            if left.is_none() && gap - (records as i64) < FAR_BEHIND {
                break;
            }
            let message = match self.poll(left.unwrap_or(BATCH_TIME))? {
                Some(message) => message,
                None if left.is_some() => continue,
                None => break,
            };
            let partition = partition_of(&message);
            let is_recorded = Some(&message.offset()) < next.get(&partition);
            if is_recorded || self.is_stuck(&partition) || unreadable.contains_key(&partition) {
                continue;
            }
            records += 1;
            match self.context.read(&message, None, &mut open) {
                Ok(()) | Err(Unrecorded::Unneeded) => {}
                Err(Unrecorded::Strangers) => batch.strangers += 1,
                Err(Unrecorded::Unreadable(why)) => {
                    unreadable.insert(partition, (message.offset(), why));
                }
            }
            if open.is_full() {
                let full = open.take_packed();
                bytes += full.bytes();
                batch.blocks.push(full);
            }
        }
        batch.blocks.push(open);
        counter!("waybill_recorder_read_back_total").increment(records as u64);
        for (partition, (offset, why)) in unreadable {
            self.wait_at(partition, offset, why)?;
        }
        // The consumer's position also passes the markers of transactions.
        batch.reached = real(&self.consumer.position()?);
        let stuck = self.stuck.iter();
        batch
            .reached
            .extend(stuck.map(|(one, stuck)| (one.clone(), stuck.offset)));
        Ok(batch)
    }

    fn poll(&self, patience: Duration) -> Result<Option<BorrowedMessage<'_>>> {
        match self.consumer.poll(patience).transpose() {
            Ok(message) => Ok(message),
            Err(error) if is_corruption(&error) => bail!("a batch of events is corrupt: {error}"),
            Err(error) if error.rdkafka_error_code() == Some(RDKafkaErrorCode::AutoOffsetReset) => {
                bail!("a topic no longer has the offset that was to be recorded next")
            }
            Err(error) => {
                tracing::debug!("{error}");
                Ok(None)
            }
        }
    }

    fn wait_at(&mut self, partition: Partition, offset: i64, why: Unreadable) -> Result<()> {
        let cause = format!(
            "the event at offset {offset} of {partition} cannot be recorded: {why}; upgrade this worker"
        );
        tracing::error!("{cause}");
        self.consumer
            .pause(&list([(&partition, Offset::Invalid)].into_iter())?)?;
        let stuck = Stuck {
            offset,
            looked_at: Instant::now(),
            _not_ready: NotReady::new(cause),
        };
        self.stuck.insert(partition, stuck);
        self.report();
        Ok(())
    }

    /// Whether an event that a partition waits at has been deleted, or recorded by a later release.
    pub fn is_freed(&mut self) -> Result<bool> {
        for (partition, stuck) in &mut self.stuck {
            if stuck.looked_at.elapsed() > LOOK_AT_STUCK_EVERY {
                stuck.looked_at = Instant::now();
                let this = std::slice::from_ref(partition);
                let start = self.context.offsets.starts(this)?.into_values();
                let cursor = self.context.cursors(this)?.into_values();
                if start.chain(cursor).any(|offset| offset > stuck.offset) {
                    return Ok(true);
                }
            }
        }
        Ok(false)
    }
}
