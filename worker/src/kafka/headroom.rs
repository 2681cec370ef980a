//! What the Kafka loop and the recorder tell each other: which partitions are this worker's, and how
//! much more it may publish before the store has caught up.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Mutex, OnceLock};
use std::thread::{self, Thread};

use super::Listener;

/// The surveyor is woken once for this many records, so that the room is seldom used up.
const WAKE_EVERY: u64 = 2048;

type NewListener = dyn Fn() -> Option<Box<dyn Listener>> + Send + Sync;

#[derive(Default)]
pub struct Headroom {
    input_partitions: Mutex<Vec<i32>>,
    published: AtomicU64,
    /// What `published` may rise to.
    allowed: AtomicU64,
    publisher: OnceLock<Thread>,
    surveyor: OnceLock<Thread>,
    new_listener: OnceLock<Box<NewListener>>,
}

impl Headroom {
    pub(super) fn own(&self, input_partitions: Vec<i32>) {
        *self.input_partitions.lock().unwrap() = input_partitions;
        self.wake_surveyor();
    }

    /// Takes the room for one record, if there is any.
    pub(super) fn admit(&self) -> bool {
        let published = self.published();
        if published >= self.allowed() {
            self.publisher.get_or_init(thread::current);
            return false;
        }
        self.published.store(published + 1, Relaxed);
        if published.is_multiple_of(WAKE_EVERY) {
            self.wake_surveyor();
        }
        true
    }

    /// For a new producer.
    pub(super) fn listener(&self) -> Option<Box<dyn Listener>> {
        self.new_listener.get()?()
    }

    pub fn listen_with(&self, new_listener: Box<NewListener>) {
        self.new_listener.get_or_init(|| new_listener);
    }

    pub fn input_partitions(&self) -> Vec<i32> {
        self.input_partitions.lock().unwrap().clone()
    }

    /// How many records the worker has published since it started.
    pub fn published(&self) -> u64 {
        self.published.load(Relaxed)
    }

    pub fn allowed(&self) -> u64 {
        self.allowed.load(Relaxed)
    }

    /// The thread that calls this is the surveyor.
    pub fn allow(&self, up_to: u64) {
        self.surveyor.get_or_init(thread::current);
        self.allowed.store(up_to, Relaxed);
        self.publisher.get().inspect(|thread| thread.unpark());
    }

    pub fn wake_surveyor(&self) {
        self.surveyor.get().inspect(|thread| thread.unpark());
    }
}
