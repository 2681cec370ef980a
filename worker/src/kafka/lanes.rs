//! The work in flight, in a lane for each partition that we own.
//!
//! A lane hands back only its finished prefix, in order of receipt. Dropping a lane drops its
//! tickets, so a result that comes after its partition has left, or been rewound, has nowhere to land.

use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;

use rdkafka::message::{BorrowedMessage, Message};
use rdkafka::{Offset, TopicPartitionList};
use tokio::sync::oneshot::error::TryRecvError;
use waybill_schemas::Text;

use super::native;
use super::transaction::Fault;
use crate::engine::{Batch, Pool, Record, Ticket};

/// Room in the lanes for each enriching thread, of which at least four are counted. With an event
/// about five times its input, four come to some 14 MB.
const ROOM: Load = Load {
    records: 512,
    bytes: 768 << 10,
};
const SPARE_BATCHES: usize = 16;

type Partition = (Text, i32);

pub struct Lanes {
    pool: Arc<Pool>,
    retry_topic: String,
    lanes: BTreeMap<Partition, Lane>,
    /// Records from one partition that have not gone to the pool yet.
    open: Option<Batch>,
    spare: Vec<Batch>,
    load: Load,
    room: Load,
}

#[derive(Default)]
struct Lane {
    waiting: VecDeque<(Ticket, Load)>,
    /// The finished batch at the head, and how many of its records are published.
    head: Option<(Batch, usize)>,
    /// Where to read from again after an abort: the last commit, or else the first record received.
    resume_at: Option<i64>,
    /// The next offset, where it has moved since the last commit.
    to_commit: Option<i64>,
}

#[derive(Default, Clone, Copy)]
struct Load {
    records: usize,
    bytes: usize,
}

impl Load {
    fn of(batch: &Batch) -> Self {
        Self {
            records: batch.records.len(),
            bytes: batch.input_bytes(),
        }
    }

    fn add(&mut self, more: Self) {
        *self = Self {
            records: self.records + more.records,
            bytes: self.bytes + more.bytes,
        };
    }

    fn remove(&mut self, less: Self) {
        *self = Self {
            records: self.records - less.records,
            bytes: self.bytes - less.bytes,
        };
    }
}

impl Lanes {
    pub fn new(pool: Arc<Pool>, retry_topic: String) -> Self {
        let shares = pool.threads().max(4);
        Self {
            room: Load {
                records: shares * ROOM.records,
                bytes: shares * ROOM.bytes,
            },
            pool,
            retry_topic,
            lanes: BTreeMap::new(),
            open: None,
            spare: Vec::new(),
            load: Load::default(),
        }
    }

    pub fn assign(&mut self, partitions: &TopicPartitionList) {
        for entry in partitions.elements() {
            self.lanes
                .entry((entry.topic().into(), entry.partition()))
                .or_default();
        }
    }

    pub fn revoke(&mut self, partitions: &TopicPartitionList) {
        self.submit();
        for entry in partitions.elements() {
            if let Some(mut lane) = self
                .lanes
                .remove(&(entry.topic().into(), entry.partition()))
            {
                lane.drop_work(&mut self.load);
            }
        }
    }

    pub fn is_full(&self) -> bool {
        self.load.records >= self.room.records || self.load.bytes >= self.room.bytes
    }

    pub fn is_half_empty(&self) -> bool {
        self.load.records <= self.room.records / 2 && self.load.bytes <= self.room.bytes / 2
    }

    pub fn is_empty(&self) -> bool {
        self.load.records == 0 && self.open.is_none()
    }

    pub fn accept(&mut self, message: &BorrowedMessage<'_>) {
        let (topic, partition) = (message.topic(), message.partition());
        let is_same = |batch: &Batch| {
            batch
                .partition
                .as_ref()
                .is_some_and(|open| open.1 == partition && open.0 == topic)
        };
        if self
            .open
            .as_ref()
            .is_some_and(|batch| batch.is_full() || !is_same(batch))
        {
            self.submit();
        }
        let batch = self.open.get_or_insert_with(|| {
            let mut batch = self.spare.pop().unwrap_or_default();
            (batch.partition, batch.is_retry) =
                (Some((topic.into(), partition)), topic == self.retry_topic);
            batch
        });
        let millis = message
            .timestamp()
            .to_millis()
            .unwrap_or_else(|| jiff::Timestamp::now().as_millisecond());
        batch.push(message.offset(), millis, message.key(), message.payload());
        native::headers(message).for_each(|(name, value)| batch.push_header(name, value));
    }

    /// Sends the open batch to the pool.
    pub fn submit(&mut self) {
        let Some(batch) = self.open.take() else {
            return;
        };
        let Some(lane) = batch
            .partition
            .as_ref()
            .and_then(|partition| self.lanes.get_mut(partition))
        else {
            return;
        };
        lane.resume_at.get_or_insert(batch.records[0].offset);
        let load = Load::of(&batch);
        self.load.add(load);
        lane.waiting.push_back((self.pool.submit(batch), load));
    }

    /// Offers each lane's finished records to `publish`, until it declines one. Says whether any was taken.
    pub fn drain(
        &mut self,
        mut publish: impl FnMut(&Batch, &Record) -> Result<bool, Fault>,
    ) -> Result<bool, Fault> {
        let mut any = false;
        for lane in self.lanes.values_mut() {
            while let Some((mut batch, mut done)) = lane.take_head()? {
                let before = done;
                let outcome = batch.records[before..].iter().try_for_each(|record| {
                    match publish(&batch, record) {
                        Ok(true) => {
                            (lane.to_commit, done) = (Some(record.offset + 1), done + 1);
                            Ok(())
                        }
                        declined => Err(declined),
                    }
                });
                any |= done > before;
                if let Err(declined) = outcome {
                    lane.head = Some((batch, done));
                    declined?;
                    break;
                }
                self.load.remove(Load::of(&batch));
                if self.spare.len() < SPARE_BATCHES {
                    batch.clear();
                    self.spare.push(batch);
                }
            }
        }
        Ok(any)
    }

    /// Moves idle lanes up to the consumer's position, which passes transaction markers and aborted
    /// records. Says whether any moved.
    pub fn catch_up(&mut self, positions: &TopicPartitionList) -> bool {
        self.submit();
        let mut moved = false;
        for entry in positions.elements() {
            let lane = self
                .lanes
                .get_mut(&(entry.topic().into(), entry.partition()));
            if let (Some(lane), Offset::Offset(position)) = (lane, entry.offset())
                && lane.waiting.is_empty()
                && lane.head.is_none()
                && Some(position) > lane.to_commit.or(lane.resume_at)
            {
                (lane.to_commit, moved) = (Some(position), true);
            }
        }
        moved
    }

    pub fn to_commit(&self) -> TopicPartitionList {
        self.list(|lane| lane.to_commit.map(Offset::Offset))
    }

    pub fn committed(&mut self) {
        self.lanes
            .values_mut()
            .for_each(|lane| lane.resume_at = lane.to_commit.take().or(lane.resume_at));
    }

    /// Drops all that is uncommitted, and says where to read it again.
    pub fn rewind(&mut self) -> TopicPartitionList {
        self.submit();
        self.lanes
            .values_mut()
            .for_each(|lane| lane.drop_work(&mut self.load));
        self.list(|lane| lane.resume_at.map(Offset::Offset))
    }

    pub fn owned(&self) -> TopicPartitionList {
        self.list(|_| Some(Offset::Invalid))
    }

    fn list(&self, offset: impl Fn(&Lane) -> Option<Offset>) -> TopicPartitionList {
        let mut list = TopicPartitionList::new();
        for ((topic, partition), offset) in self
            .lanes
            .iter()
            .filter_map(|(key, lane)| Some((key, offset(lane)?)))
        {
            list.add_partition_offset(topic, *partition, offset)
                .expect("offsets from the broker are not negative");
        }
        list
    }
}

impl Lane {
    fn take_head(&mut self) -> Result<Option<(Batch, usize)>, Fault> {
        if self.head.is_some() {
            return Ok(self.head.take());
        }
        match self
            .waiting
            .front_mut()
            .map(|(ticket, _)| ticket.try_recv())
        {
            None | Some(Err(TryRecvError::Empty)) => Ok(None),
            Some(Err(TryRecvError::Closed)) => {
                Err(Fault::Stop(anyhow::anyhow!("an enriching thread stopped")))
            }
            Some(Ok(batch)) => Ok(self.waiting.pop_front().map(|_| (batch, 0))),
        }
    }

    fn drop_work(&mut self, load: &mut Load) {
        let head = self.head.take().map(|(batch, _)| Load::of(&batch));
        self.waiting
            .drain(..)
            .map(|(_, load)| load)
            .chain(head)
            .for_each(|less| load.remove(less));
        self.to_commit = None;
    }
}
