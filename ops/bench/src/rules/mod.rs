//! Rules: both engines against CLIPS, and how soon a new shared fact reaches the workers.

mod decision;
mod join;
mod race;
mod reach;

pub use race::race;
pub use reach::reach;

use crate::process::cpu_micros;

struct Heat {
    seconds: f64,
    firings: u64,
}

/// With the seconds of CPU time that it took.
fn timed<T>(work: impl FnOnce() -> T) -> (f64, T) {
    let before = cpu_micros(std::process::id());
    let result = work();
    ((cpu_micros(std::process::id()) - before) / 1e6, result)
}
