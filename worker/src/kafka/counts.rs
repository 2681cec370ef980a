//! The worker's own metrics. Records are counted when they commit, so an abort counts nothing twice.

use metrics::{
    Counter, Gauge, Histogram, counter, describe_counter, describe_gauge, describe_histogram,
    gauge, histogram,
};
use waybill_memory::Millis;
use waybill_schemas::{Reason, Status};

pub struct Counts {
    /// Each counter with what the open transaction will add to it: statuses, reasons, tombstones, then skips.
    pending: Vec<(Counter, u64)>,
    /// The open transaction's record timestamps, with how many in a row share each.
    times: Vec<(Millis, usize)>,
    records: usize,
    end_to_end: Histogram,
    committed: Counter,
    aborted: Counter,
    pub input_lost: Counter,
    pub storm: Gauge,
    pub assigned: Counter,
    pub revoked: Counter,
    pub lost: Counter,
    pub partitions: Gauge,
    pub paused: Gauge,
}

impl Counts {
    pub fn new() -> Self {
        describe_counter!("waybill_consignments_total", "Enriched events committed.");
        describe_counter!("waybill_dead_letters_total", "Dead letters committed.");
        describe_counter!("waybill_tombstones_total", "Tombstones passed on.");
        describe_counter!(
            "waybill_skipped_total",
            "Records that the mapping's filter left out."
        );
        describe_counter!("waybill_transactions_total", "Transactions ended.");
        describe_counter!(
            "waybill_rebalances_total",
            "Changes to this worker's partitions."
        );
        describe_histogram!(
            "waybill_end_to_end_seconds",
            "Time from a record's timestamp to the commit of its result."
        );
        describe_gauge!("waybill_partitions", "Partitions that this worker owns.");
        describe_gauge!(
            "waybill_paused",
            "1 while consumption is paused because work cannot finish."
        );
        describe_counter!(
            "waybill_input_lost_total",
            "Offsets that were removed from the input before the group had read them."
        );
        describe_gauge!(
            "waybill_dead_letter_storm",
            "1 while a partition is slowed because every record on it fails."
        );
        let statuses = Status::ALL
            .iter()
            .map(|status| counter!("waybill_consignments_total", "status" => status.as_str()));
        let reasons = Reason::ALL
            .iter()
            .map(|reason| counter!("waybill_dead_letters_total", "reason" => reason.as_str()));
        let transactions = |outcome| counter!("waybill_transactions_total", "outcome" => outcome);
        let rebalances = |kind| counter!("waybill_rebalances_total", "kind" => kind);
        Self {
            pending: statuses
                .chain(reasons)
                .chain([
                    counter!("waybill_tombstones_total"),
                    counter!("waybill_skipped_total"),
                ])
                .map(|counter| (counter, 0))
                .collect(),
            times: Vec::new(),
            records: 0,
            end_to_end: histogram!("waybill_end_to_end_seconds"),
            committed: transactions("committed"),
            aborted: transactions("aborted"),
            input_lost: counter!("waybill_input_lost_total"),
            storm: gauge!("waybill_dead_letter_storm"),
            assigned: rebalances("assigned"),
            revoked: rebalances("revoked"),
            lost: rebalances("lost"),
            partitions: gauge!("waybill_partitions"),
            paused: gauge!("waybill_paused"),
        }
    }

    pub fn event(&mut self, status: Status, time: Millis) {
        self.add(status as usize, time);
    }

    pub fn dead_letter(&mut self, reason: Reason, time: Millis) {
        self.add(Status::ALL.len() + reason as usize, time);
    }

    pub fn tombstone(&mut self, time: Millis) {
        self.add(Status::ALL.len() + Reason::ALL.len(), time);
    }

    pub fn skipped(&mut self, time: Millis) {
        self.add(Status::ALL.len() + Reason::ALL.len() + 1, time);
    }

    fn add(&mut self, counter: usize, time: Millis) {
        self.pending[counter].1 += 1;
        self.records += 1;
        match self.times.last_mut() {
            Some((last, count)) if *last == time => *count += 1,
            _ => self.times.push((time, 1)),
        }
    }

    /// Records in the open transaction.
    pub fn records(&self) -> usize {
        self.records
    }

    pub fn commit(&mut self) {
        let now = jiff::Timestamp::now().as_millisecond();
        for (time, count) in &self.times {
            self.end_to_end
                .record_many(now.saturating_sub(time.0).max(0) as f64 / 1000., *count);
        }
        self.pending
            .iter()
            .for_each(|(counter, count)| counter.increment(*count));
        self.committed.increment(1);
        self.clear();
    }

    pub fn abort(&mut self) {
        self.aborted.increment(1);
        self.clear();
    }

    fn clear(&mut self) {
        self.pending.iter_mut().for_each(|(_, count)| *count = 0);
        self.times.clear();
        self.records = 0;
    }
}
