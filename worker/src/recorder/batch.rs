//! What is recorded in one transaction of the store, and how it is gathered from memory.

use std::sync::Mutex;
use std::time::{Duration, Instant};

use anyhow::Result;
use waybill_memory::Block;

use super::published::{Published, Waiting};
use crate::kafka::edges::ByPartition;

/// A batch ends at the first of these. Each costs the store one sync.
pub const BATCH_RECORDS: usize = 7_500;
pub const BATCH_BYTES: usize = 16 << 20;
pub const BATCH_TIME: Duration = Duration::from_millis(80);
/// Added for each record that waits. Large batches cost less, since their keys share the store's pages.
const TIME_BY_RECORD: Duration = Duration::from_micros(30);

#[derive(Default)]
pub struct Batch {
    pub blocks: Vec<Block>,
    /// Where the cursors go.
    pub reached: ByPartition,
    /// How many of its records no worker wrote.
    pub strangers: u64,
}

impl Batch {
    /// As much as follows on from `next`, and whether a gap ended it.
    pub fn from_memory(waiting: &Mutex<Waiting>, next: ByPartition) -> Result<(Self, bool)> {
        let mut batch = Self {
            reached: next,
            ..Self::default()
        };
        while !batch.is_full() {
            let mut reached = batch.reached.clone();
            let mut waiting = waiting.lock().unwrap();
            let Some(next) = waiting.take_if(|next| next.follows(&mut reached)) else {
                return Ok((batch, !waiting.is_empty()));
            };
            drop(waiting);
            let Published { block, places, .. } = next;
            let is_new = |place: usize| {
                let (partition, offset) = &places[place];
                batch
                    .reached
                    .get(partition)
                    .is_some_and(|next| offset >= next)
            };
            let mut block = match (0..places.len()).filter(|place| is_new(*place)).count() {
                0 => Block::default(),
                new if new == places.len() => block,
                _ => block.keeping(is_new)?,
            };
            if reached != batch.reached {
                block.pack();
                batch.blocks.push(block);
            }
            batch.reached = reached;
        }
        Ok((batch, false))
    }

    pub fn is_full(&self) -> bool {
        let records: usize = self.blocks.iter().map(Block::len).sum();
        records >= BATCH_RECORDS
            || self.blocks.iter().map(Block::bytes).sum::<usize>() >= BATCH_BYTES
    }
}

/// Until enough is in memory, or the time for a batch that began `since` is up.
pub fn wait_for_one(waiting: &Mutex<Waiting>, since: Instant) {
    loop {
        let records = waiting.lock().unwrap().records();
        let time = BATCH_TIME + TIME_BY_RECORD * records as u32;
        let left = time.saturating_sub(since.elapsed());
        if left.is_zero() || records >= BATCH_RECORDS {
            return;
        }
        std::thread::sleep(left.min(BATCH_TIME / 4));
    }
}
