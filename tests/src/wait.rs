//! Waiting for conditions, and for a turn on the CPU.

use std::sync::{Mutex, MutexGuard, PoisonError};
use std::thread::sleep;
use std::time::{Duration, Instant};

/// How long anything may take before a test gives up. Generous, since the machine may be loaded.
pub const PATIENCE: Duration = Duration::from_secs(150);

const BETWEEN_LOOKS: Duration = Duration::from_millis(50);

/// Looks until `look` finds something.
#[track_caller]
pub fn wait_for<T>(what: &str, mut look: impl FnMut() -> Option<T>) -> T {
    let start = Instant::now();
    loop {
        if let Some(found) = look() {
            return found;
        }
        assert!(start.elapsed() < PATIENCE, "gave up waiting for {what}");
        sleep(BETWEEN_LOOKS);
    }
}

#[track_caller]
pub fn wait_until(what: &str, mut holds: impl FnMut() -> bool) {
    wait_for(what, || holds().then_some(()));
}

/// Waits for `left` to reach zero, for however long it keeps falling.
#[track_caller]
pub fn wait_while_advancing(what: &str, mut left: impl FnMut() -> i64) {
    let mut least = left();
    while least > 0 {
        least = wait_for(&format!("{what}, with {least} to go"), || {
            sleep(BETWEEN_LOOKS);
            Some(left()).filter(|&now| now < least)
        });
    }
}

/// Held by a test that keeps the cores busy, so that only one such runs at a time.
pub fn heavy() -> MutexGuard<'static, ()> {
    static TURN: Mutex<()> = Mutex::new(());
    TURN.lock().unwrap_or_else(PoisonError::into_inner)
}

pub fn block_on<T>(future: impl Future<Output = T>) -> T {
    let mut runtime = tokio::runtime::Builder::new_current_thread();
    runtime.enable_all().build().unwrap().block_on(future)
}
