//! The work in flight, in a lane for each partition that we own.
//!
//! A lane hands back only its finished prefix, in order of receipt. Dropping a lane drops its
//! tickets, so a result that comes after its partition has left, or been rewound, has nowhere to land.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;

use rdkafka::message::{BorrowedMessage, Message};
use rdkafka::{Offset, TopicPartitionList};
use waybill_memory::Millis;

use super::lane::{Lane, Load, Partition};
use super::publisher::Published;
use super::{Fault, Worker, native};
use crate::engine::{Batch, Pool, Record};

/// Room in the lanes for each enriching thread, of which at least four are counted. The bytes
/// are those of the records and of their events to come. Half as many records keep the threads
/// busy if none waits for a provider.
const ROOM: Load = Load {
    records: 512,
    bytes: 6 << 20,
};
const SPARE_BATCHES: usize = 16;
/// Publishing can wait for the producer's queue. After this many records the loop fills their room,
/// so that the threads have work meanwhile.
const PUBLISHED_A_TURN: usize = 128;

pub struct Lanes {
    pool: Arc<Pool>,
    retry_topic: String,
    storm_after: u64,
    lanes: BTreeMap<Partition, Lane>,
    /// Records from one partition that have not gone to the pool yet.
    open: Option<Batch>,
    spare: Vec<Batch>,
    load: Load,
    room: Load,
    has_pause_due: bool,
    /// Where the next turn of publishing starts, so that a busy lane keeps no other waiting.
    next_lane: usize,
}

impl Lanes {
    pub fn new(pool: Arc<Pool>, worker: &Worker) -> Self {
        let shares = pool.threads().max(4);
        let records = match pool.has_providers() {
            true => ROOM.records,
            false => ROOM.records / 2,
        };
        Self {
            room: Load {
                records: shares * records,
                bytes: shares * ROOM.bytes,
            },
            pool,
            retry_topic: worker.topics.retry(),
            storm_after: worker.options.storm_after,
            lanes: BTreeMap::new(),
            open: None,
            spare: Vec::new(),
            load: Load::default(),
            has_pause_due: false,
            next_lane: 0,
        }
    }

    pub fn assign(&mut self, partitions: &TopicPartitionList) {
        for partition in partitions.elements().iter().map(Partition::of) {
            self.lanes
                .entry(partition.clone())
                .or_insert_with(|| Lane::new(partition, self.storm_after));
        }
    }

    pub fn revoke(&mut self, partitions: &TopicPartitionList) {
        self.submit();
        for partition in partitions.elements().iter().map(Partition::of) {
            if let Some(lane) = self.lanes.remove(&partition) {
                self.load -= lane.load;
            }
        }
    }

    pub fn is_full(&self) -> bool {
        self.load.fills(self.room)
    }

    pub fn is_half_empty(&self) -> bool {
        self.load.records <= self.room.records / 2 && self.load.bytes <= self.room.bytes / 2
    }

    pub fn is_empty(&self) -> bool {
        self.load.records == 0 && self.open.is_none()
    }

    pub fn has_storm(&self) -> bool {
        self.lanes.values().any(|lane| lane.storm.is_tripped())
    }

    /// Whether a partition that a storm slows has had its share, and must be paused before the next poll.
    pub fn has_pause_due(&self) -> bool {
        self.has_pause_due
    }

    pub fn accept(&mut self, message: &BorrowedMessage<'_>) {
        let topic = message.topic();
        let partition = message.partition();
        let has_place = |batch: &Batch| match &batch.partition {
            Some((name, number)) => *number == partition && name == topic && !batch.is_full(),
            None => false,
        };
        if !self.open.as_ref().is_none_or(has_place) {
            self.submit();
        }
        let batch = self.open.get_or_insert_with(|| {
            let mut batch = self.spare.pop().unwrap_or_default();
            batch.partition = Some((topic.into(), partition));
            batch.is_retry = topic == self.retry_topic;
            batch
        });
        let millis = message
            .timestamp()
            .to_millis()
            .unwrap_or_else(|| jiff::Timestamp::now().as_millisecond());
        batch.push(
            message.offset(),
            Millis(millis),
            message.key(),
            message.payload(),
        );
        native::headers(message).for_each(|(name, value)| batch.push_header(name, value));
    }

    /// Sends the open batch to the pool.
    pub fn submit(&mut self) {
        if let Some(batch) = self.open.take()
            && let Some((topic, number)) = &batch.partition
            && let Some(lane) = self.lanes.get_mut(&Partition::new(topic, *number))
        {
            self.load += Load::of(&batch);
            lane.push(batch, |batch| self.pool.submit(batch));
            self.has_pause_due |= lane.storm.pauses();
        }
    }

    /// Offers each lane's finished records to `publish`, until it declines one or the turn is over.
    /// Says whether any was taken, or some lane has yet to be asked.
    pub fn drain(
        &mut self,
        mut publish: impl FnMut(&Batch, &Record) -> Result<Published, Fault>,
    ) -> Result<bool, Fault> {
        let first = std::mem::take(&mut self.next_lane);
        let mut published = 0;
        let mut any = first > 0;
        for (at, lane) in self.lanes.values_mut().enumerate().skip(first) {
            let before = lane.to_commit;
            while let Some(mut batch) = lane.publish_head(&mut publish)? {
                published += batch.records.len();
                self.load -= Load::of(&batch);
                if self.spare.len() < SPARE_BATCHES {
                    batch.clear();
                    self.spare.push(batch);
                }
                if published >= PUBLISHED_A_TURN && !self.load.fills(self.room) {
                    self.next_lane = at + 1;
                    return Ok(true);
                }
            }
            any |= lane.to_commit != before;
        }
        Ok(any)
    }

    /// The partitions that the consumer must pause (true) or resume. They are taken to be so from now on.
    pub fn pause_changes(&mut self, pause_all: bool) -> Vec<(&Partition, bool)> {
        self.has_pause_due = false;
        let changes = self.lanes.iter_mut().filter_map(|(partition, lane)| {
            let pause = pause_all || lane.storm.pauses();
            let before = lane.is_paused.replace(pause);
            (before != Some(pause)).then_some((partition, pause))
        });
        changes.collect()
    }

    pub fn note_lost(&mut self, partition: &Partition, offsets: Range<i64>) {
        if let Some(lane) = self.lanes.get_mut(partition) {
            // A pause and a resume make the consumer meet one loss twice.
            let known = lane.lost.last().map(|lost| lost.end).max(lane.resume_at);
            let fresh = offsets.start.max(known.unwrap_or(0))..offsets.end;
            lane.lost.extend((!fresh.is_empty()).then_some(fresh));
        }
    }

    /// Moves idle lanes up to the consumer's position, which passes transaction markers and aborted
    /// records. Says whether any moved.
    pub fn catch_up(&mut self, positions: &TopicPartitionList) -> bool {
        self.submit();
        let mut moved = false;
        for entry in positions.elements() {
            if let Some(lane) = self.lanes.get_mut(&Partition::of(&entry)) {
                moved |= lane.catch_up(entry.offset().to_raw().filter(|offset| *offset >= 0));
            }
        }
        moved
    }

    pub fn to_commit(&self) -> TopicPartitionList {
        self.list(|lane| lane.to_commit.map(Offset::Offset))
    }

    /// Returns how many lost offsets the commit has passed.
    pub fn committed(&mut self) -> u64 {
        self.lanes.values_mut().map(Lane::committed).sum()
    }

    /// Drops all that is uncommitted, and says where to read it again.
    pub fn rewind(&mut self) -> TopicPartitionList {
        self.submit();
        for lane in self.lanes.values_mut() {
            self.load -= lane.drop_work();
        }
        self.list(|lane| lane.resume_at.map(Offset::Offset))
    }

    pub fn owned(&self) -> TopicPartitionList {
        self.list(|_| Some(Offset::Invalid))
    }

    fn list(&self, offset: impl Fn(&Lane) -> Option<Offset>) -> TopicPartitionList {
        let mut list = TopicPartitionList::new();
        for (partition, lane) in &self.lanes {
            if let Some(offset) = offset(lane) {
                list.add_partition_offset(&partition.topic, partition.number, offset)
                    .expect("offsets from the broker are not negative");
            }
        }
        list
    }
}
