//! Decides when to commit, when to pause, and how to recover from an abort or a rebalance.

use std::sync::Arc;
use std::time::{Duration, Instant};

use rdkafka::TopicPartitionList;
use rdkafka::consumer::Consumer as _;

use super::Worker;
use super::lag::LagWatch;
use super::lanes::Lanes;
use super::publisher::Publisher;
use super::session::Consumer;
use super::transaction::Fault;
use crate::engine::Pool;
use crate::telemetry::{Hold, Throttle};

/// A commit costs the broker some milliseconds whatever it holds. So the interval is short under
/// light load, where latency counts, and grows by this much for each record a second.
const SHORTEST_INTERVAL: Duration = Duration::from_millis(5);
const INTERVAL_BY_RATE: Duration = Duration::from_micros(3);
/// When a burst has ended, its last records need not wait out the interval that its rate earned.
const LULL: Duration = Duration::from_millis(10);
/// Full lanes are left unpolled for this long. After that we pause, and poll again to stay in the group.
const PAUSE_AFTER: Duration = Duration::from_secs(1);
const CATCH_UP_EVERY: Duration = Duration::from_millis(500);
const SEEK_TIMEOUT: Duration = Duration::from_secs(5);

pub struct Flow {
    pub lanes: Lanes,
    publisher: Publisher,
    lag: LagWatch,
    longest_interval: Duration,
    last_commit: Instant,
    last_published: Instant,
    last_catch_up: Instant,
    /// When a record was last published, or there was last room for one.
    last_moved: Instant,
    is_paused: bool,
    is_closed: bool,
    aborts_in_a_row: u32,
    joining: Option<Hold>,
    /// A callback cannot return an error, so it leaves it here.
    fault: Option<Fault>,
}

impl Flow {
    pub fn new(
        worker: &Worker,
        pool: Arc<Pool>,
        publisher: Publisher,
        joining: Hold,
    ) -> anyhow::Result<Self> {
        let now = Instant::now();
        Ok(Self {
            lanes: Lanes::new(pool, worker.topics.retry()),
            publisher,
            lag: LagWatch::start(&worker.connection, &worker.topics)?,
            longest_interval: worker.options.commit_interval,
            last_commit: now,
            last_published: now,
            last_catch_up: now,
            last_moved: now,
            is_paused: false,
            is_closed: false,
            aborts_in_a_row: 0,
            joining: Some(joining),
            fault: None,
        })
    }

    pub fn may_poll(&self) -> bool {
        self.is_paused || !self.lanes.is_full()
    }

    /// Publishes what is finished and commits if it is time. Says whether it did either.
    pub fn advance(&mut self, consumer: &Consumer) -> Result<bool, Fault> {
        self.fault.take().map_or(Ok(()), Err)?;
        match self.try_advance(consumer) {
            Err(Fault::Abort(cause)) => self
                .abort_and_rewind(consumer, &cause, &TopicPartitionList::new())
                .map(|()| true),
            outcome => outcome,
        }
    }

    fn try_advance(&mut self, consumer: &Consumer) -> Result<bool, Fault> {
        let published_any = self
            .lanes
            .drain(|batch, record| self.publisher.publish(batch, record))?;
        if published_any {
            self.last_published = Instant::now();
        }
        if self.last_catch_up.elapsed() > CATCH_UP_EVERY {
            self.last_catch_up = Instant::now();
            if consumer
                .position()
                .is_ok_and(|positions| self.lanes.catch_up(&positions))
            {
                self.publisher.transactor.begin()?;
            }
        }
        let is_due = self.until_commit().is_some_and(|time| time.is_zero());
        if is_due {
            self.commit(consumer)?;
        }
        if !self.lanes.is_full() {
            self.last_moved = Instant::now();
        }
        let should_pause = if self.is_paused {
            !self.lanes.is_half_empty()
        } else {
            self.last_moved.elapsed() > PAUSE_AFTER
        };
        if should_pause != self.is_paused {
            self.is_paused = should_pause;
            self.publisher.counts.paused.set(u8::from(should_pause));
            tracing::info!(
                "{}",
                if should_pause {
                    "paused, since the work in flight is not finishing"
                } else {
                    "resumed"
                }
            );
            self.apply_pause(consumer, &self.lanes.owned())?;
        }
        Ok(published_any || is_due)
    }

    /// None while there is nothing to commit.
    pub fn until_commit(&self) -> Option<Duration> {
        self.publisher.transactor.opened()?;
        let since = self.last_commit.elapsed();
        let rate =
            self.publisher.counts.records() as f64 / since.max(SHORTEST_INTERVAL).as_secs_f64();
        let interval = SHORTEST_INTERVAL + INTERVAL_BY_RATE.mul_f64(rate);
        let left = interval.min(self.longest_interval).saturating_sub(since);
        Some(match self.lanes.is_empty() {
            true => left.min(LULL.saturating_sub(self.last_published.elapsed())),
            false => left,
        })
    }

    pub fn commit(&mut self, consumer: &Consumer) -> Result<(), Fault> {
        if self.publisher.transactor.opened().is_some() {
            self.publisher
                .transactor
                .commit(consumer, &self.lanes.to_commit())?;
            self.lanes.committed();
            self.publisher.counts.commit();
            (self.last_commit, self.aborts_in_a_row) = (Instant::now(), 0);
        }
        Ok(())
    }

    /// Every partition but those `leaving` is read again from its last commit.
    fn abort_and_rewind(
        &mut self,
        consumer: &Consumer,
        cause: &str,
        leaving: &TopicPartitionList,
    ) -> Result<(), Fault> {
        static THROTTLE: Throttle = Throttle::new(5, Duration::from_secs(10));
        if THROTTLE.allows() {
            tracing::warn!(
                cause,
                "aborting; the uncommitted records will be read again"
            );
        }
        if self.publisher.transactor.opened().is_some() {
            self.publisher.counts.abort();
        }
        self.publisher.transactor.abort()?;
        self.lanes.revoke(leaving);
        let positions = self.lanes.rewind();
        if positions.count() > 0 {
            let sought = consumer.seek_partitions(positions, SEEK_TIMEOUT);
            let outcome =
                sought.and_then(|list| list.elements().iter().try_for_each(|entry| entry.error()));
            outcome.map_err(|error| Fault::Restart(format!("rewinding: {error}")))?;
        }
        // An abort in a rebalance is routine. One that keeps coming should not spin.
        std::thread::sleep(Duration::from_millis(self.aborts_in_a_row.min(100).into()) * 10);
        self.aborts_in_a_row += 1;
        Ok(())
    }

    fn apply_pause(
        &self,
        consumer: &Consumer,
        partitions: &TopicPartitionList,
    ) -> Result<(), Fault> {
        let outcome = if self.is_paused {
            consumer.pause(partitions)
        } else {
            consumer.resume(partitions)
        };
        outcome.map_err(|error| Fault::Restart(error.to_string()))
    }

    pub fn assign(&mut self, consumer: &Consumer, partitions: &TopicPartitionList) {
        self.joining = None;
        self.lanes.assign(partitions);
        self.publisher.counts.assigned.increment(1);
        self.note_change("assigned", partitions);
        // A partition that left while paused comes back paused.
        if let Err(fault) = self.apply_pause(consumer, partitions) {
            self.fault.get_or_insert(fault);
        }
    }

    /// Ends the open transaction while the partitions are still ours. Unfinished work is left to their next owner.
    pub fn revoke(&mut self, consumer: &Consumer, partitions: &TopicPartitionList) {
        let is_lost = consumer.assignment_lost();
        if !self.is_closed && self.fault.is_none() {
            self.fault = match self.commit(consumer) {
                Err(Fault::Abort(cause)) => {
                    self.abort_and_rewind(consumer, &cause, partitions).err()
                }
                outcome => outcome.err(),
            };
        }
        self.lanes.revoke(partitions);
        let counts = &self.publisher.counts;
        if is_lost {
            &counts.lost
        } else {
            &counts.revoked
        }
        .increment(1);
        self.note_change(if is_lost { "lost" } else { "revoked" }, partitions);
    }

    fn note_change(&self, change: &str, partitions: &TopicPartitionList) {
        let owned = self.lanes.owned();
        if !self.is_closed {
            tracing::info!(
                count = partitions.count(),
                owned = owned.count(),
                "partitions {change}"
            );
            self.publisher.counts.partitions.set(owned.count() as f64);
        }
        self.lag.follow(owned);
    }

    /// Commits nothing more, and frees readers from any transaction still open.
    pub fn close(&mut self) {
        self.is_closed = true;
        self.joining = None;
        self.publisher.counts.paused.set(0);
        self.publisher.counts.partitions.set(0);
        if self.publisher.transactor.opened().is_some() {
            self.publisher.counts.abort();
            self.publisher.transactor.abandon();
        }
    }
}
