//! Keeps what this worker has just published, with its offsets, until the recorder takes it.
//!
//! Nothing here needs to be complete. What is dropped leaves a gap, and a gap is read back.

use std::collections::VecDeque;
use std::ops::Range;
use std::sync::Arc;

use rdkafka::message::{BorrowedMessage, Message};
use waybill_memory::Block;

use super::Context;
use super::offsets::partition_of;
use super::read::Unrecorded;
use crate::kafka::edges::ByPartition;
use crate::kafka::{Listener, Partition, Summary};

/// Room for twice the bound's worth of usual events. It holds for one transaction, and for all that wait.
const MOST_BYTES: usize = 48 << 20;

/// Some of our own records, in the order of their delivery.
#[derive(Default)]
pub struct Published {
    pub block: Block,
    /// Where each of the block's outputs lies.
    pub places: Vec<(Partition, i64)>,
    /// Offsets that hold nothing to record but those outputs.
    pub runs: Vec<(Partition, Range<i64>)>,
}

/// What is committed and waits for the recorder.
#[derive(Default)]
pub struct Waiting {
    /// Those that the recorder records. What goes to any other is read back by its owner.
    pub partitions: Arc<[Partition]>,
    /// Where a partition's last transaction of ours ended, and so the first place that its marker can have.
    pub markers: ByPartition,
    /// Each with its bytes.
    queue: VecDeque<(Published, usize)>,
}

/// Collects one producer's open transaction.
pub struct Collector {
    context: Arc<Context>,
    /// As they were at the transaction's first record.
    partitions: Option<Arc<[Partition]>>,
    full: Vec<Published>,
    full_bytes: usize,
    open: Published,
    /// The offset after the last record on each partition, in this transaction.
    ends: ByPartition,
    /// As [`Waiting::markers`], for this producer alone.
    markers: ByPartition,
}

impl Published {
    /// Whether it leaves no gap after `reached`, which it then moves on. Other partitions are passed over.
    pub fn follows(&self, reached: &mut ByPartition) -> bool {
        self.runs.iter().all(|(partition, offsets)| {
            let Some(next) = reached.get_mut(partition) else {
                return true;
            };
            let follows = offsets.start <= *next;
            *next = offsets.end.max(*next);
            follows
        })
    }

    fn add_run(&mut self, partition: &Partition, offsets: Range<i64>) {
        match self.runs.last_mut() {
            Some((own, last)) if own == partition && last.end == offsets.start => {
                last.end = offsets.end;
            }
            _ => self.runs.push((partition.clone(), offsets)),
        }
    }

    fn append(&mut self, next: &mut Self) {
        self.block.append(&mut next.block);
        self.places.append(&mut next.places);
        self.runs.append(&mut next.runs);
    }

    fn take_packed(&mut self) -> Self {
        Self {
            block: self.block.take_packed(),
            places: std::mem::take(&mut self.places),
            runs: std::mem::take(&mut self.runs),
        }
    }
}

impl Waiting {
    pub fn is_empty(&self) -> bool {
        self.queue.is_empty()
    }

    pub fn records(&self) -> usize {
        self.queue.iter().map(|(one, _)| one.places.len()).sum()
    }

    pub fn take_if(&mut self, is_next: impl FnOnce(&Published) -> bool) -> Option<Published> {
        let (first, _) = self.queue.front()?;
        is_next(first)
            .then(|| self.queue.pop_front())?
            .map(|(first, _)| first)
    }

    /// Small transactions share a block, since trails compress well only together.
    fn add(&mut self, full: Vec<Published>, rest: &mut Published) {
        for full in full {
            self.push(full);
        }
        if !rest.runs.is_empty() {
            let has_room = |(last, _): &(Published, usize)| !last.block.is_full();
            if !self.queue.back().is_some_and(has_room) {
                self.push(Published::default());
            }
            let (last, bytes) = self.queue.back_mut().expect("there is one");
            *bytes += rest.block.bytes();
            last.append(rest);
        }
        let mut total: usize = self.queue.iter().map(|(_, bytes)| bytes).sum();
        while total > MOST_BYTES {
            total -= self.queue.pop_front().map_or(total, |(_, bytes)| bytes);
        }
    }

    /// Only the last block waits as text. Otherwise the bound's worth of small transactions would not fit.
    fn push(&mut self, next: Published) {
        if let Some((last, bytes)) = self.queue.back_mut() {
            last.block.pack();
            *bytes = last.block.bytes();
        }
        let bytes = next.block.bytes();
        self.queue.push_back((next, bytes));
    }
}

impl Collector {
    pub fn new(context: Arc<Context>) -> Self {
        Self {
            context,
            partitions: None,
            full: Vec::new(),
            full_bytes: 0,
            open: Published::default(),
            ends: ByPartition::new(),
            markers: ByPartition::new(),
        }
    }

    /// A transaction's marker comes before its producer's next record. So one offset between them is the marker.
    fn offsets_of(&mut self, partition: &Partition, offset: i64) -> Range<i64> {
        let marker = self.markers.remove(partition);
        self.ends.insert(partition.clone(), offset + 1);
        marker
            .filter(|marker| marker + 1 == offset)
            .unwrap_or(offset)..offset + 1
    }
}

impl Listener for Collector {
    fn delivered(&mut self, message: &BorrowedMessage, summary: Summary) {
        let partition = partition_of(message);
        let own = || self.context.waiting.lock().unwrap().partitions.clone();
        let is_own = self.partitions.get_or_insert_with(own).contains(&partition);
        // A broker that is sent a batch again may not say where it put the first.
        if !is_own || message.offset() < 0 || self.full_bytes > MOST_BYTES {
            return;
        }
        let summary = summary.map(Arc::unwrap_or_clone);
        match self.context.read(message, summary, &mut self.open.block) {
            Ok(()) => self.open.places.push((partition.clone(), message.offset())),
            Err(Unrecorded::Unneeded) => {}
            Err(_) => return,
        }
        let offsets = self.offsets_of(&partition, message.offset());
        self.open.add_run(&partition, offsets);
        if self.open.block.is_full() {
            let full = self.open.take_packed();
            self.full_bytes += full.block.bytes();
            self.full.push(full);
        }
    }

    fn committed(&mut self, was_transaction: bool) {
        let mut waiting = self.context.waiting.lock().unwrap();
        waiting.add(std::mem::take(&mut self.full), &mut self.open);
        if was_transaction {
            waiting.markers.extend(self.ends.clone());
            self.markers.append(&mut self.ends);
        }
        self.partitions = None;
        self.full_bytes = 0;
    }

    fn aborted(&mut self) {
        *self = Self::new(self.context.clone());
    }
}

#[cfg(test)]
mod tests {
    use waybill_memory::{Outcome, Output};

    use super::*;

    #[test]
    fn small_transactions_all_wait_though_their_text_would_not_fit() {
        const EVENTS: usize = 100;
        let text = "a".repeat(MOST_BYTES / EVENTS * 2);
        let event = format!(r#"{{"id":"c","status":"complete","more":"{text}"}}"#);
        let outcome = Outcome::parse(event.as_bytes()).unwrap();
        let partition = Partition {
            topic: "events".into(),
            number: 0,
        };
        let mut waiting = Waiting::default();
        for offset in 0..EVENTS as i64 {
            let mut one = Published::default();
            one.block.push(Output::Outcome(outcome.clone()));
            one.places.push((partition.clone(), offset));
            one.add_run(&partition, offset..offset + 1);
            waiting.add(Vec::new(), &mut one);
        }
        assert_eq!(waiting.records(), EVENTS);
    }
}
