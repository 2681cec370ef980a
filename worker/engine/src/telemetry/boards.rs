//! Per-pass metrics, read from each board's trail. Contributors hold no telemetry of their own.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use metrics::{Counter, Histogram, counter, describe_counter, describe_histogram, histogram};
use waybill_blackboard::{Board, Declaration, Outcome, Wiring};

/// Later passes share the last label.
const PASSES: [&str; 6] = ["1", "2", "3", "4", "5", "6+"];
const OUTCOMES: usize = Outcome::ALL.len();
/// On average, one board in this many has its turns timed.
const TIMED_ONE_IN: u32 = 128;

/// One thread's counts. They reach the shared counters once a batch.
pub struct BoardTally {
    /// By contributor, its label's place among the labels.
    labels: Vec<usize>,
    counts: Vec<u32>,
    counters: Vec<Counter>,
    passes: Repeats,
    durations: [Repeats; PASSES.len()],
    /// By label.
    turn_times: Vec<Histogram>,
    boards_until_timing: u32,
}

/// Gives a histogram each run of equal values at once. Boards that settled together have many.
struct Repeats {
    histogram: Histogram,
    value: f64,
    count: usize,
}

impl Repeats {
    fn new(histogram: Histogram) -> Self {
        Self {
            histogram,
            value: 0.,
            count: 0,
        }
    }

    fn record(&mut self, value: f64) {
        if value != self.value {
            self.publish();
            self.value = value;
        }
        self.count += 1;
    }

    fn publish(&mut self) {
        if self.count > 0 {
            let count = std::mem::take(&mut self.count);
            self.histogram.record_many(self.value, count);
        }
    }
}

impl BoardTally {
    pub fn new(wiring: &Wiring) -> Self {
        describe_counter!("waybill_contributions_total", "Contributions to boards.");
        describe_histogram!(
            "waybill_passes",
            "Passes that a board took, counting the quiet one."
        );
        describe_histogram!(
            "waybill_pass_duration_seconds",
            "A board's share of the time that a pass took over the boards that settled with it."
        );
        describe_histogram!(
            "waybill_contributor_seconds",
            "Time that a contributor spent on one board, for a sample of the boards."
        );
        let labels: Vec<_> = wiring
            .contributors()
            .map(label)
            .collect::<BTreeSet<_>>()
            .into_iter()
            .collect();
        let mut counters = Vec::new();
        for (contributor, pass) in labels
            .iter()
            .flat_map(|label| PASSES.map(|pass| (label, pass)))
        {
            counters.extend(Outcome::ALL.map(|outcome| {
                counter!("waybill_contributions_total", "pass" => pass, "contributor" => contributor.to_string(), "outcome" => outcome.as_str())
            }));
        }
        let place = |one| labels.partition_point(|other| *other < label(one));
        let turn_time = |label: &&str| histogram!("waybill_contributor_seconds", "contributor" => label.to_string());
        Self {
            labels: wiring.contributors().map(place).collect(),
            turn_times: labels.iter().map(turn_time).collect(),
            boards_until_timing: gap_between_timings(),
            counts: vec![0; counters.len()],
            counters,
            passes: Repeats::new(histogram!("waybill_passes")),
            durations: PASSES
                .map(|pass| histogram!("waybill_pass_duration_seconds", "pass" => pass))
                .map(Repeats::new),
        }
    }

    pub fn count(&mut self, board: &Board) {
        let place = |pass: usize| pass.min(PASSES.len()) - 1;
        for (pass, contributor, outcome) in board.outcomes() {
            let row = self.labels[contributor] * PASSES.len() + place(pass as usize);
            self.counts[row * OUTCOMES + outcome as usize] += 1;
        }
        self.passes.record(board.passes().into());
        for (pass, time) in (1..).zip(board.pass_times()) {
            self.durations[place(pass)].record(time.as_secs_f64());
        }
        if !board.turn_times().is_empty() {
            self.record_turn_times(board);
        }
    }

    pub fn ask_for_timings(&mut self, boards: &mut [Board]) {
        for board in boards {
            board.time_passes();
            self.boards_until_timing =
                self.boards_until_timing.checked_sub(1).unwrap_or_else(|| {
                    board.time_turns();
                    gap_between_timings()
                });
        }
    }

    fn record_turn_times(&self, board: &Board) {
        let mut by_label = BTreeMap::<usize, Duration>::new();
        for (contributor, time) in board.turn_times() {
            *by_label.entry(self.labels[*contributor]).or_default() += *time;
        }
        for (label, time) in by_label {
            self.turn_times[label].record(time);
        }
    }

    pub fn publish(&mut self) {
        self.passes.publish();
        self.durations.iter_mut().for_each(Repeats::publish);
        for (count, counter) in self
            .counts
            .iter_mut()
            .zip(&self.counters)
            .filter(|(count, _)| **count > 0)
        {
            counter.increment(std::mem::take(count).into());
        }
    }
}

/// A fixed gap could fall in step with a pattern in the input, or always pick the first, cold board.
fn gap_between_timings() -> u32 {
    fastrand::u32(..2 * TIMED_ONE_IN - 1)
}

fn label(contributor: &Declaration) -> &str {
    contributor.family.unwrap_or(&contributor.name)
}
