//! Lets the threads that move records run before those that enrich them.
//!
//! librdkafka compresses on one thread for each broker. On an equal share of busy cores it falls
//! behind, and then cores stand idle while it catches up. So does the thread that records to a store.

/// Enough to give those threads three times the share.
#[cfg(target_os = "linux")]
const NICENESS: i32 = 5;

/// Lowers the calling thread's priority. Only on Linux does each thread have its own.
pub fn give_way() {
    // Where a sandbox refuses this, the worker is only a little slower.
    #[cfg(target_os = "linux")]
    let _ = rustix::process::nice(NICENESS);
}
