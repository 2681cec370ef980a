//! Stores what this worker's output and dead-letter partitions hold, a batch at a time with its offsets.

use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use metrics::{counter, describe_counter, describe_gauge, gauge};
use waybill_memory::{Advance, Block, Error, Recorded};

use super::Context;
use super::published::Published;
use super::read_back::Reader;
use crate::kafka::Partition;
use crate::kafka::edges::ByPartition;
use crate::telemetry::{NotReady, Throttle};

/// After a failure, a change of partitions, or with none to record.
pub const AGAIN_AFTER: Duration = Duration::from_millis(100);
/// A batch ends at the first of these. Each costs the store one sync.
pub const BATCH_RECORDS: usize = 7_500;
pub const BATCH_BYTES: usize = 16 << 20;
pub const BATCH_TIME: Duration = Duration::from_millis(80);
/// Added for each record that waits. Large batches cost less, since their keys share the store's pages.
const TIME_BY_RECORD: Duration = Duration::from_micros(30);
/// How often the brokers are asked whether the partitions hold what is not in memory.
const LOOK_EVERY: Duration = Duration::from_millis(75);

#[derive(Default)]
pub struct Batch {
    pub blocks: Vec<Block>,
    /// Where the cursors go.
    pub reached: ByPartition,
    /// How many of its records no worker wrote.
    pub strangers: u64,
}

struct Recorder<'a> {
    context: &'a Context,
    reader: Reader<'a>,
    partitions: &'a [Partition],
    /// Where the store says that each partition has been read to.
    cursors: ByPartition,
    /// The same, or where a partition begins if it has no cursor yet.
    next: ByPartition,
    /// How far each was committed at the last look.
    stable_ends: ByPartition,
    looked_at: Instant,
}

pub fn describe_metrics() {
    describe_gauge!(
        "waybill_recorder_active",
        "1 while this worker is recording its partitions into the store"
    );
    gauge!("waybill_recorder_active").set(0);
    for (name, help) in [
        (
            "waybill_recorded_total",
            "Events and dead letters recorded in the store",
        ),
        (
            "waybill_recorder_lost_total",
            "Offsets that Kafka deleted before they were recorded",
        ),
        (
            "waybill_recorder_foreign_total",
            "Records on the output topic that no worker wrote",
        ),
        (
            "waybill_recorder_erased_total",
            "Events left unrecorded because their consignments had been erased",
        ),
        (
            "waybill_effects_refused_total",
            "Effects that the store refused, such as a fact of the wrong shape",
        ),
    ] {
        describe_counter!(name, help);
        counter!(name).increment(0);
    }
}

/// Records until the worker stops, or its partitions change.
pub fn run(context: &Context) -> Result<()> {
    let outcome = record_own_partitions(context);
    gauge!("waybill_recorder_active").set(0);
    let failure = outcome
        .as_ref()
        .err()
        .and_then(anyhow::Error::downcast_ref::<Error>);
    if let Some(failure) = failure.filter(|error| !matches!(error, Error::Conflict)) {
        let cause = format!("nothing can be recorded: {failure}");
        *context.failure.lock().unwrap() = Some(NotReady::new(cause));
        context.headroom.wake_surveyor();
        std::thread::sleep(5 * AGAIN_AFTER);
    }
    outcome
}

fn own_partitions(context: &Context) -> Result<Vec<Partition>> {
    let layout = context.offsets.layout()?;
    Ok(layout.results_of(&context.headroom.input_partitions()))
}

fn record_own_partitions(context: &Context) -> Result<()> {
    let partitions = own_partitions(context)?;
    context.waiting.lock().unwrap().partitions = partitions[..].into();
    if partitions.is_empty() {
        context.failure.lock().unwrap().take();
        gauge!("waybill_recorder_stuck").set(0);
        return Ok(());
    }
    let mut recorder = Recorder {
        context,
        cursors: context.cursors(&partitions)?,
        reader: Reader::new(context)?,
        partitions: &partitions,
        next: context.offsets.starts(&partitions)?,
        stable_ends: ByPartition::new(),
        looked_at: Instant::now(),
    };
    recorder.pass_gaps()?;
    recorder.run()
}

impl Recorder<'_> {
    /// Moves on any cursor whose offset its partition no longer has, and says what was lost.
    fn pass_gaps(&mut self) -> Result<()> {
        let ends = self.context.offsets.ends(self.partitions)?;
        for (partition, cursor) in self.cursors.clone() {
            let start = self.next[&partition];
            if (start..=ends[&partition]).contains(&cursor) {
                self.next.insert(partition, cursor);
                continue;
            }
            self.store(&[], ByPartition::from([(partition.clone(), start)]))?;
            if cursor < start {
                counter!("waybill_recorder_lost_total").increment((start - cursor) as u64);
                tracing::error!(%partition, from = cursor, to = start, "Kafka deleted these offsets before they were recorded; their holds, counts and trails are lost to the store");
            } else {
                tracing::error!(%partition, cursor, "the topic is shorter than what was recorded of it, so it was made again; recording it from its start");
            }
        }
        Ok(())
    }

    fn run(&mut self) -> Result<()> {
        gauge!("waybill_recorder_active").set(1);
        let mut last_ends = None;
        while own_partitions(self.context)? == self.partitions {
            if self.context.closing.is_requested() && last_ends.is_none() {
                last_ends = Some(self.context.offsets.ends(self.partitions)?);
            }
            let has_finished = last_ends
                .as_ref()
                .is_some_and(|ends| self.has_reached(ends));
            if has_finished || self.reader.is_freed()? {
                break;
            }
            self.record_a_batch()?;
        }
        Ok(())
    }

    fn has_reached(&self, ends: &ByPartition) -> bool {
        let mut moving = self
            .next
            .iter()
            .filter(|(one, _)| !self.reader.is_stuck(one));
        moving.all(|(one, next)| Some(next) >= ends.get(one))
    }

    fn record_a_batch(&mut self) -> Result<()> {
        let context = self.context;
        let started = Instant::now();
        let (mut batch, has_gap) = self.take_from_memory()?;
        let is_reading = self.reader.is_needed()?;
        if batch.blocks.is_empty() && (has_gap || is_reading) {
            batch = self.read_back(has_gap)?;
        }
        let has_more = has_gap || batch.is_full();
        if self.looked_at.elapsed() > LOOK_EVERY {
            self.look(&mut batch.reached)?;
        }
        batch.reached.retain(|one, offset| self.next[one] < *offset);
        let has_moved = !batch.reached.is_empty();
        if has_moved {
            self.store(&batch.blocks, batch.reached)?;
            counter!("waybill_recorder_foreign_total").increment(batch.strangers);
            context.headroom.wake_surveyor();
        }
        if has_moved || context.own_lag.load(Relaxed) == 0 {
            context.failure.lock().unwrap().take();
            self.reader.report();
        }
        drop(batch.blocks);
        if !has_more && !is_reading {
            self.wait_for_a_batch(started);
        }
        Ok(())
    }

    fn wait_for_a_batch(&self, since: Instant) {
        loop {
            let records = self.context.waiting.lock().unwrap().records();
            let time = BATCH_TIME + TIME_BY_RECORD * records as u32;
            let left = time.saturating_sub(since.elapsed());
            if left.is_zero() || records >= BATCH_RECORDS {
                return;
            }
            std::thread::sleep(left.min(BATCH_TIME / 4));
        }
    }

    /// As much as follows on from the cursors, and whether a gap ended it.
    fn take_from_memory(&self) -> Result<(Batch, bool)> {
        let mut batch = Batch {
            reached: self.next.clone(),
            ..Batch::default()
        };
        batch.reached.retain(|one, _| !self.reader.is_stuck(one));
        while !batch.is_full() {
            let mut reached = batch.reached.clone();
            let mut waiting = self.context.waiting.lock().unwrap();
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
                batch.blocks.push(block.take_packed());
            }
            batch.reached = reached;
        }
        Ok((batch, false))
    }

    fn read_back(&mut self, has_gap: bool) -> Result<Batch> {
        if has_gap {
            self.reader.need(&self.next)?;
        }
        let published = self.context.headroom.published();
        let batch = self.reader.batch(&self.next)?;
        // While this worker publishes nothing, no gap would show that others still write here.
        let has_read = batch.blocks.iter().any(|block| !block.is_empty());
        if has_read && published == self.context.headroom.published() {
            self.reader.need(&self.next)?;
        }
        Ok(batch)
    }

    /// Passes the marker that ends a partition, if it is ours. Calls for the reader if anything else
    /// that was committed at the last look has yet to turn up.
    fn look(&mut self, reached: &mut ByPartition) -> Result<()> {
        let markers = self.context.waiting.lock().unwrap().markers.clone();
        // In this order: a marker that has made its transaction stable is among what `ends` counts.
        let stable_ends = self.reader.stable_ends(self.partitions);
        let ends = self.context.offsets.ends(self.partitions);
        self.looked_at = Instant::now();
        let (Ok(stable_ends), Ok(ends)) = (stable_ends, ends) else {
            return Ok(());
        };
        let is_idle = self.context.waiting.lock().unwrap().is_empty();
        for (partition, &next) in &self.next {
            ensure!(
                next <= ends[partition],
                "{partition} is shorter than what was recorded of it"
            );
            let next = reached
                .get(partition)
                .map_or(next, |&reached| next.max(reached));
            let stable_end = stable_ends[partition];
            if markers.get(partition) == Some(&next) && stable_end <= next + 1 {
                if stable_end == next + 1 && ends[partition] == stable_end {
                    reached.insert(partition.clone(), stable_end);
                }
            } else if is_idle
                && Some(&next) < self.stable_ends.get(partition)
                && !self.reader.is_stuck(partition)
            {
                self.reader.need(&self.next)?;
            }
        }
        self.stable_ends = stable_ends;
        Ok(())
    }

    /// If this fails, the recorder ends, and the next reads the cursors afresh.
    fn store(&mut self, blocks: &[Block], reached: ByPartition) -> Result<()> {
        let advances = reached.iter().map(|(partition, &to)| Advance {
            cursor: self.context.cursor_name(partition),
            from: self.cursors.get(partition).copied(),
            to,
        });
        let advances: Vec<_> = advances.collect();
        let memory = &self.context.memory;
        let recorded = memory.transaction(|tx| tx.record_blocks(&advances, blocks))?;
        count(&recorded);
        if recorded.has_changed_counts() {
            memory.publish_counts()?;
        }
        self.next.extend(reached.clone());
        self.cursors.extend(reached);
        Ok(())
    }
}

impl Batch {
    fn is_full(&self) -> bool {
        let records: usize = self.blocks.iter().map(Block::len).sum();
        records >= BATCH_RECORDS
            || self.blocks.iter().map(Block::bytes).sum::<usize>() >= BATCH_BYTES
    }
}

fn count(recorded: &Recorded) {
    static THROTTLE: Throttle = Throttle::new(5, Duration::from_secs(10));
    counter!("waybill_recorded_total").increment(recorded.stored as u64);
    counter!("waybill_recorder_erased_total").increment(recorded.erased as u64);
    counter!("waybill_effects_refused_total").increment(recorded.refused.len() as u64);
    for cause in recorded.refused.iter().filter(|_| THROTTLE.allows()) {
        tracing::warn!(%cause, "the store refused an effect");
    }
}
