//! Stores what this worker's output and dead-letter partitions hold, a batch at a time with its offsets.

use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use metrics::{counter, describe_counter, describe_gauge, gauge};
use waybill_memory::{Advance, Block, Error, Recorded};

use super::Context;
use super::batch::{self, Batch};
use super::read_back::Reader;
use crate::kafka::Partition;
use crate::kafka::edges::ByPartition;
use crate::telemetry::{NotReady, Throttle};

/// After a failure, a change of partitions, or with none to record.
pub const AGAIN_AFTER: Duration = Duration::from_millis(100);
/// How often the brokers are asked whether the partitions hold what is not in memory.
const LOOK_EVERY: Duration = Duration::from_millis(75);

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
        let mut moving = self.next.clone();
        moving.retain(|one, _| !self.reader.is_stuck(one));
        let (mut batch, has_gap) = Batch::from_memory(&context.waiting, moving)?;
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
            batch::wait_for_one(&context.waiting, started);
        }
        Ok(())
    }

    fn read_back(&mut self, has_gap: bool) -> Result<Batch> {
        if has_gap {
            self.reader.need(&self.next)?;
        }
        let published = self.context.headroom.published();
        let batch = self.reader.batch(&self.next, &self.stable_ends)?;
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

fn count(recorded: &Recorded) {
    static THROTTLE: Throttle = Throttle::new(5, Duration::from_secs(10));
    counter!("waybill_recorded_total").increment(recorded.stored as u64);
    counter!("waybill_recorder_erased_total").increment(recorded.erased as u64);
    counter!("waybill_effects_refused_total").increment(recorded.refused.len() as u64);
    for cause in recorded.refused.iter().filter(|_| THROTTLE.allows()) {
        tracing::warn!(%cause, "the store refused an effect");
    }
}
