//! One partition's work in flight, and how far it has come.

use std::collections::VecDeque;
use std::fmt;
use std::ops::{AddAssign, Range, SubAssign};

use anyhow::anyhow;
use rdkafka::topic_partition_list::TopicPartitionListElem;
use tokio::sync::oneshot::error::TryRecvError;
use waybill_schemas::Text;

use super::Fault;
use super::publisher::Published;
use super::storm::StormBreaker;
use crate::engine::{Batch, Record, Ticket};

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Partition {
    pub topic: Text,
    pub number: i32,
}

impl Partition {
    pub fn new(topic: &str, number: i32) -> Self {
        Self {
            topic: topic.into(),
            number,
        }
    }

    pub fn of(entry: &TopicPartitionListElem<'_>) -> Self {
        Self::new(entry.topic(), entry.partition())
    }
}

impl fmt::Display for Partition {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.topic, self.number)
    }
}

/// The room that some records take up.
#[derive(Default, Clone, Copy)]
pub struct Load {
    pub records: usize,
    pub bytes: usize,
}

impl Load {
    pub fn of(batch: &Batch) -> Self {
        Self {
            records: batch.records.len(),
            bytes: batch.footprint(),
        }
    }

    pub fn fills(self, room: Self) -> bool {
        self.records >= room.records || self.bytes >= room.bytes
    }
}

impl AddAssign for Load {
    fn add_assign(&mut self, more: Self) {
        self.records += more.records;
        self.bytes += more.bytes;
    }
}

impl SubAssign for Load {
    fn sub_assign(&mut self, less: Self) {
        self.records -= less.records;
        self.bytes -= less.bytes;
    }
}

pub struct Lane {
    partition: Partition,
    waiting: VecDeque<Ticket>,
    /// The finished batch that comes before those.
    head: Option<Batch>,
    /// How many of the head's records are published.
    published: usize,
    pub load: Load,
    /// Where to read from again after an abort: the last commit, or else the first record received.
    pub resume_at: Option<i64>,
    /// The next offset, where it has moved since the last commit.
    pub to_commit: Option<i64>,
    /// Offsets that were removed unread, and that no commit has passed yet.
    pub lost: Vec<Range<i64>>,
    pub storm: StormBreaker,
    /// What the consumer was last told. A partition that left while paused comes back paused, so at first it is unknown.
    pub is_paused: Option<bool>,
}

impl Lane {
    pub fn new(partition: Partition, storm_after: u64) -> Self {
        Self {
            partition,
            waiting: VecDeque::new(),
            head: None,
            published: 0,
            load: Load::default(),
            resume_at: None,
            to_commit: None,
            lost: Vec::new(),
            storm: StormBreaker::new(storm_after),
            is_paused: None,
        }
    }

    pub fn push(&mut self, batch: Batch, submit: impl FnOnce(Batch) -> Ticket) {
        self.resume_at.get_or_insert(batch.records[0].offset);
        self.load += Load::of(&batch);
        self.storm.received(batch.records.len());
        self.waiting.push_back(submit(batch));
    }

    /// Offers the first batch's records to `publish`, if it is finished. Gives it back once all are taken.
    pub fn publish_head(
        &mut self,
        publish: &mut impl FnMut(&Batch, &Record) -> Result<Published, Fault>,
    ) -> Result<Option<Batch>, Fault> {
        if self.head.is_none() {
            self.head = self.take_finished()?;
            self.published = 0;
        }
        let Some(batch) = &self.head else {
            return Ok(None);
        };
        for record in &batch.records[self.published..] {
            match publish(batch, record)? {
                Published::NotYet => return Ok(None),
                Published::Event => self.storm.succeeded(&self.partition),
                Published::DeadLetter => self.storm.failed(&self.partition),
                Published::Other => {}
            }
            self.to_commit = Some(record.offset + 1);
            self.published += 1;
        }
        self.load -= Load::of(batch);
        Ok(self.head.take())
    }

    fn take_finished(&mut self) -> Result<Option<Batch>, Fault> {
        match self.waiting.front_mut().map(Ticket::try_recv) {
            None | Some(Err(TryRecvError::Empty)) => Ok(None),
            Some(Err(TryRecvError::Closed)) => Err(anyhow!("an enriching thread stopped").into()),
            Some(Ok(batch)) => {
                self.waiting.pop_front();
                Ok(Some(batch))
            }
        }
    }

    /// If idle, moves up to the consumer's position, and past what is lost. Says whether it moved.
    pub fn catch_up(&mut self, position: Option<i64>) -> bool {
        let position = position.max(self.lost.last().map(|offsets| offsets.end));
        let moves = self.load.records == 0 && position > self.to_commit.or(self.resume_at);
        if moves {
            self.to_commit = position;
        }
        moves
    }

    /// Returns how many lost offsets the commit has passed.
    pub fn committed(&mut self) -> u64 {
        self.resume_at = self.to_commit.take().or(self.resume_at);
        let is_passed = |offsets: &mut Range<i64>| Some(offsets.end) <= self.resume_at;
        let mut count = 0;
        for offsets in self.lost.extract_if(.., is_passed) {
            tracing::error!(
                partition = %self.partition,
                from = offsets.start,
                to = offsets.end - 1,
                "input was removed before it was read; see WaybillInputLost in the runbook"
            );
            count += offsets.end.abs_diff(offsets.start);
        }
        count
    }

    /// Returns the room that this frees.
    pub fn drop_work(&mut self) -> Load {
        self.waiting.clear();
        self.head = None;
        self.to_commit = None;
        // Reading again from before a loss finds it again.
        if let Some(first) = self.lost.first() {
            self.resume_at = Some(self.resume_at.map_or(first.start, |at| at.min(first.start)));
        }
        self.lost.clear();
        std::mem::take(&mut self.load)
    }
}
