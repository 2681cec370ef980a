//! The storm breaker: when every record fails, the cause is likelier ours than theirs, so the
//! worker slows down and gives people time to notice. It never stops, since it may be theirs.

use std::time::{Duration, Instant};

use metrics::{Gauge, describe_gauge, gauge};

/// 100 records a second.
const GAP: Duration = Duration::from_millis(10);
/// Time lost to a commit is made up, to this much.
const CATCH_UP: Duration = Duration::from_millis(200);

pub struct StormBreaker {
    threshold: u64,
    in_a_row: u64,
    /// While tripped, when the next dead letter may go.
    next: Option<Instant>,
    gauge: Gauge,
}

impl StormBreaker {
    pub fn new(threshold: u64) -> Self {
        describe_gauge!(
            "waybill_dead_letter_storm",
            "1 while the worker is slowed because every record fails."
        );
        let gauge = gauge!("waybill_dead_letter_storm");
        gauge.set(0);
        Self {
            threshold,
            in_a_row: 0,
            next: None,
            gauge,
        }
    }

    /// Whether a dead letter may go now. If so, it is counted.
    pub fn admits_dead_letter(&mut self) -> bool {
        let now = Instant::now();
        match self.next {
            Some(next) if now < next => return false,
            Some(next) => self.next = Some(now - (now - next).min(CATCH_UP) + GAP),
            None if self.in_a_row + 1 >= self.threshold => {
                tracing::error!(
                    in_a_row = self.threshold,
                    "dead-letter storm: slowing to 100 records a second until one succeeds"
                );
                self.gauge.set(1);
                self.next = Some(now + GAP);
            }
            None => self.in_a_row += 1,
        }
        true
    }

    pub fn succeeded(&mut self) {
        self.in_a_row = 0;
        if self.next.take().is_some() {
            tracing::info!("a record succeeded, so the dead-letter storm is over");
            self.gauge.set(0);
        }
    }
}
