//! When to commit. A commit costs the broker some milliseconds whatever it holds. So the interval
//! is short under light load, where latency counts, and grows with the rate.

use std::time::{Duration, Instant};

const SHORTEST_INTERVAL: Duration = Duration::from_millis(5);
/// Records a second up to which the interval is the shortest.
const LIGHT_LOAD: f64 = 3_000.;
/// Added for each record a second over that.
const INTERVAL_BY_RATE: Duration = Duration::from_micros(5);
/// When a burst has ended, its last records need not wait out the interval that its rate earned.
const LULL: Duration = Duration::from_millis(10);

pub struct Cadence {
    longest_interval: Duration,
    pub last_commit: Instant,
    pub last_published: Instant,
}

impl Cadence {
    pub fn new(longest_interval: Duration) -> Self {
        Self {
            longest_interval,
            last_commit: Instant::now(),
            last_published: Instant::now(),
        }
    }

    /// For a transaction that holds so many records.
    pub fn until_commit(&self, records: usize, is_idle: bool) -> Duration {
        let since = self.last_commit.elapsed();
        let rate = records as f64 / since.max(SHORTEST_INTERVAL).as_secs_f64();
        let excess = (rate - LIGHT_LOAD).max(0.);
        let interval = SHORTEST_INTERVAL + INTERVAL_BY_RATE.mul_f64(excess);
        let left = interval.min(self.longest_interval).saturating_sub(since);
        match is_idle {
            true => left.min(LULL.saturating_sub(self.last_published.elapsed())),
            false => left,
        }
    }
}
