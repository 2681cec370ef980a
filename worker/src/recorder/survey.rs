//! Measures what is published and not yet recorded, and gives the worker room to publish accordingly.

use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use anyhow::Result;
use metrics::{describe_gauge, gauge};

use super::Context;
use super::offsets::behind;
use crate::kafka::edges::ByPartition;

/// The worker's own progress and the recorder's bring a survey on sooner.
pub const EVERY: Duration = Duration::from_millis(250);
const STARTS_KEPT: Duration = Duration::from_secs(2);
/// How many records may be unrecorded for each worker of the group.
const BOUND: i64 = 16_000;

#[derive(Default)]
pub struct Surveyor {
    starts: Option<(Instant, ByPartition)>,
    /// As they were when the store last answered.
    cursors: ByPartition,
}

pub fn describe_metrics() {
    describe_gauge!(
        "waybill_recorder_lag",
        "Offsets of this worker's output and dead-letter partitions that are not yet in the store"
    );
    gauge!("waybill_recorder_lag").set(0);
}

impl Surveyor {
    pub fn run(&mut self, context: &Context) -> Result<()> {
        let Context {
            offsets, headroom, ..
        } = context;
        offsets.serve_callbacks();
        let published = headroom.published();
        let layout = offsets.layout()?;
        // In this order, so that the lag is never taken for less than it is.
        let cursors = context.cursors(&layout.results);
        let ends = offsets.ends(&layout.results)?;
        let (asked, starts) = match self.starts.take() {
            Some((asked, starts)) if asked.elapsed() < STARTS_KEPT => (asked, starts),
            _ => (Instant::now(), offsets.starts(&layout.results)?),
        };
        let starts = &self.starts.insert((asked, starts)).1;
        let recorded = cursors.map(|cursors| {
            let moved =
                |(partition, cursor)| self.cursors.get(partition).map_or(0, |last| cursor - last);
            let recorded: i64 = cursors.iter().map(moved).sum();
            self.cursors = cursors;
            recorded.max(0)
        });
        let lag_of = |partitions: &[_]| -> i64 {
            let each = partitions
                .iter()
                .map(|one| behind(one, &self.cursors, starts, &ends));
            each.sum()
        };
        let own = headroom.input_partitions();
        let own_lag = lag_of(&layout.results_of(&own));
        context.own_lag.store(own_lag, Relaxed);
        gauge!("waybill_recorder_lag").set(own_lag as f64);
        if recorded.is_err() || context.failure.lock().unwrap().is_some() {
            headroom.allow(0);
            return Ok(recorded.map(drop)?);
        }

        // Its events may go to any worker's partitions, so it answers for its share of the group's lag.
        let share = |of: i64| of * own.len() as i64 / layout.inputs.max(1) as i64;
        let room = BOUND - share(lag_of(&layout.results));
        headroom.allow(match u64::try_from(room) {
            Ok(room) => published + room,
            // Far behind, as a new store is: go on at half the recorders' pace, so that they catch up.
            Err(_) => {
                published
                    .max(headroom.allowed())
                    .min(published + BOUND as u64)
                    + share(recorded?) as u64 / 2
            }
        });
        Ok(())
    }
}
