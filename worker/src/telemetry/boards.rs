//! Per-pass metrics, read from each board's trail. Contributors hold no telemetry of their own.

use std::collections::BTreeSet;

use metrics::{Counter, Histogram, counter, describe_counter, describe_histogram, histogram};
use waybill_blackboard::{Board, Declaration, Outcome, Wiring};

/// Later passes share the last label.
const PASSES: [&str; 6] = ["1", "2", "3", "4", "5", "6+"];
const OUTCOMES: usize = Outcome::ALL.len();

/// One thread's counts. They reach the shared counters once a batch.
pub struct BoardTally {
    /// By contributor, where its label's counts start.
    starts: Vec<usize>,
    counts: Vec<u32>,
    counters: Vec<Counter>,
    passes: Histogram,
    durations: [Histogram; PASSES.len()],
}

impl BoardTally {
    /// None where no metrics are kept.
    pub fn new(wiring: &Wiring) -> Option<Self> {
        super::prometheus::is_installed().then(|| Self::register(wiring))
    }

    fn register(wiring: &Wiring) -> Self {
        describe_counter!("waybill_contributions_total", "Contributions to boards.");
        describe_histogram!(
            "waybill_passes",
            "Passes that a board took, counting the quiet one."
        );
        describe_histogram!(
            "waybill_pass_duration_seconds",
            "Time that one pass over a board took."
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
        let start =
            |one| labels.partition_point(|other| *other < label(one)) * PASSES.len() * OUTCOMES;
        Self {
            starts: wiring.contributors().map(start).collect(),
            counts: vec![0; counters.len()],
            counters,
            passes: histogram!("waybill_passes"),
            durations: PASSES
                .map(|pass| histogram!("waybill_pass_duration_seconds", "pass" => pass)),
        }
    }

    pub fn count(&mut self, board: &Board) {
        let place = |pass: usize| pass.min(PASSES.len()) - 1;
        for (pass, contributor, outcome) in board.outcomes() {
            self.counts
                [self.starts[contributor] + place(pass as usize) * OUTCOMES + outcome as usize] +=
                1;
        }
        self.passes.record(board.passes());
        (1..)
            .zip(board.pass_times())
            .for_each(|(pass, time)| self.durations[place(pass)].record(*time));
    }

    pub fn publish(&mut self) {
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

fn label(contributor: &Declaration) -> &str {
    contributor.family.unwrap_or(&contributor.name)
}
