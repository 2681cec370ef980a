//! Decides when to commit, when to pause, and how to recover from an abort or a rebalance.

use std::sync::Arc;
use std::time::{Duration, Instant};

use rdkafka::TopicPartitionList;
use rdkafka::consumer::Consumer as _;

use super::cadence::Cadence;
use super::lag::LagWatch;
use super::lane::Partition;
use super::lanes::Lanes;
use super::publisher::Publisher;
use super::session::Consumer;
use super::{Fault, Worker};
use crate::engine::Pool;
use crate::telemetry::{NotReady, Throttle};

/// Full lanes are left unpolled for this long. After that we pause, and poll again to stay in the group.
const PAUSE_AFTER: Duration = Duration::from_secs(1);
const CATCH_UP_EVERY: Duration = Duration::from_millis(500);
const SEEK_TIMEOUT: Duration = Duration::from_secs(5);

pub struct Flow {
    pub lanes: Lanes,
    publisher: Publisher,
    lag: LagWatch,
    cadence: Cadence,
    last_catch_up: Instant,
    /// When there was last room for a record.
    last_room: Instant,
    is_paused: bool,
    is_closed: bool,
    aborts_in_a_row: u32,
    joining: Option<NotReady>,
    /// A callback cannot return an error, so it leaves it here.
    fault: Option<Fault>,
}

impl Flow {
    pub fn new(
        worker: &Worker,
        pool: Arc<Pool>,
        publisher: Publisher,
        joining: NotReady,
    ) -> anyhow::Result<Self> {
        let now = Instant::now();
        Ok(Self {
            lanes: Lanes::new(pool, worker),
            publisher,
            lag: LagWatch::start(&worker.connection, &worker.topics)?,
            cadence: Cadence::new(worker.options.commit_interval),
            last_catch_up: now,
            last_room: now,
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
            self.cadence.last_published = Instant::now();
        }
        if self.last_catch_up.elapsed() > CATCH_UP_EVERY {
            self.last_catch_up = Instant::now();
            self.lag.check()?;
            if consumer
                .position()
                .is_ok_and(|positions| self.lanes.catch_up(&positions))
            {
                self.publisher.transactor.begin()?;
            }
        }
        let is_due = self.until_commit().is_some_and(|time| time.is_zero());
        self.publisher
            .counts
            .storm
            .set(u8::from(self.lanes.has_storm()));
        if is_due {
            self.commit(consumer)?;
        }
        self.review_pause();
        self.apply_pauses(consumer)?;
        Ok(published_any || is_due)
    }

    fn review_pause(&mut self) {
        if !self.lanes.is_full() {
            self.last_room = Instant::now();
        }
        if self.is_paused && self.lanes.is_half_empty() {
            tracing::info!("resumed");
            self.is_paused = false;
        } else if !self.is_paused && self.last_room.elapsed() > PAUSE_AFTER {
            tracing::info!("paused, since the work in flight is not finishing");
            self.is_paused = true;
        }
        self.publisher.counts.paused.set(u8::from(self.is_paused));
    }

    /// None while there is nothing to commit.
    pub fn until_commit(&self) -> Option<Duration> {
        self.publisher.transactor.opened()?;
        if self.publisher.transactor.is_full() {
            return Some(Duration::ZERO);
        }
        let records = self.publisher.counts.records();
        Some(self.cadence.until_commit(records, self.lanes.is_empty()))
    }

    pub fn commit(&mut self, consumer: &Consumer) -> Result<(), Fault> {
        if self.publisher.transactor.opened().is_none() {
            return Ok(());
        }
        let observer = &self.lag.observer;
        // Asked now, it is answered while the records and offsets are on their way.
        let ids = observer.ask_for_ids();
        let offsets = self.lanes.to_commit();
        observer.label(&offsets);
        self.publisher
            .transactor
            .commit_if(consumer, &offsets, || observer.confirm_ids(ids))?;
        let lost = self.lanes.committed();
        self.publisher.counts.input_lost.increment(lost);
        self.publisher.counts.commit();
        self.cadence.last_commit = Instant::now();
        self.aborts_in_a_row = 0;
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

    fn apply_pauses(&mut self, consumer: &Consumer) -> Result<(), Fault> {
        for (partition, pause) in self.lanes.pause_changes(self.is_paused) {
            let mut list = TopicPartitionList::new();
            list.add_partition(&partition.topic, partition.number);
            let outcome = match pause {
                true => consumer.pause(&list),
                false => consumer.resume(&list),
            };
            outcome.map_err(|error| Fault::Restart(error.to_string()))?;
        }
        Ok(())
    }

    /// The consumer found nothing at `offset`, and has gone to the partition's beginning.
    pub fn note_reset(&mut self, partition: &Partition, offset: i64) {
        if self.is_closed {
            return;
        }
        match self.lag.observer.beginning(partition) {
            Ok(beginning) => self.lanes.note_lost(partition, offset..beginning),
            Err(error) => self.restart(format!("asking where {partition} begins: {error}")),
        }
    }

    /// For partitions that are about to be assigned.
    pub fn choose_starts(&mut self, partitions: &TopicPartitionList) {
        if !self.is_closed
            && let Err(error) = self.lag.observer.choose_starts(partitions)
        {
            self.restart(format!("fetching the committed offsets: {error}"));
        }
    }

    fn restart(&mut self, cause: String) {
        self.fault.get_or_insert(Fault::Restart(cause));
    }

    pub fn assign(&mut self, consumer: &Consumer, partitions: &TopicPartitionList) {
        self.joining = None;
        self.lanes.assign(partitions);
        self.publisher.counts.assigned.increment(1);
        self.note_change("assigned", partitions);
        if let Err(fault) = self.apply_pauses(consumer) {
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
        if is_lost {
            self.publisher.counts.lost.increment(1);
            self.note_change("lost", partitions);
        } else {
            self.publisher.counts.revoked.increment(1);
            self.note_change("revoked", partitions);
        }
    }

    fn note_change(&mut self, change: &str, partitions: &TopicPartitionList) {
        let owned = self.lanes.owned();
        if !self.is_closed {
            tracing::info!(
                count = partitions.count(),
                owned = owned.count(),
                "partitions {change}"
            );
            self.publisher.counts.partitions.set(owned.count() as f64);
            self.publisher.incarnation = self.lag.observer.incarnation_of_input();
            // A worker that is closing keeps them, and records what it has published.
            if let Some(headroom) = &self.publisher.headroom {
                let inputs = owned.elements_for_topic(self.lag.observer.input());
                headroom.own(inputs.iter().map(|entry| entry.partition()).collect());
            }
        }
        self.lag.follow(owned);
    }

    /// Commits nothing more, and frees readers from any transaction still open.
    pub fn close(&mut self) {
        self.is_closed = true;
        self.joining = None;
        self.publisher.counts.paused.set(0);
        self.publisher.counts.storm.set(0);
        self.publisher.counts.partitions.set(0);
        if self.publisher.transactor.opened().is_some() {
            self.publisher.counts.abort();
            self.publisher.transactor.abandon();
        }
    }
}
