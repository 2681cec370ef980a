//! Waits on a producer's queue without making librdkafka spin.
//!
//! During a flush, its broker thread polls without rest for as long as a partition has both a request
//! in flight and more to send. Full batches leave with no flush, so those are only waited for.

use std::thread::sleep;
use std::time::{Duration, Instant};

use rdkafka::producer::{Producer, ThreadedProducer};

use super::{Diagnostics, native};

const NAP: Duration = Duration::from_micros(500);
/// A queue that has not shortened for this long holds no full batch.
const STILL: Duration = Duration::from_millis(10);
/// Less, since every commit of many records waits this long in the end.
const STILL_BEFORE_COMMIT: Duration = Duration::from_millis(3);
/// Fewer records than this go in about one request.
const FEW_RECORDS: i32 = 256;

/// What has been learnt of the queue in the open transaction.
#[derive(Default)]
pub struct Queue {
    /// Over many partitions, it fills before any batch does.
    needs_flushing: bool,
}

impl Queue {
    /// Returns within some milliseconds, whether or not there is room by then.
    pub fn make_room(&mut self, producer: &ThreadedProducer<Diagnostics>) {
        self.needs_flushing = self.needs_flushing || !shortens(producer, STILL);
        if self.needs_flushing {
            let _ = native::flush(producer, Duration::from_millis(1));
        }
    }

    /// Before a flush.
    pub fn wait_for_full_batches(&self, producer: &ThreadedProducer<Diagnostics>) {
        let is_long = || producer.in_flight_count() > FEW_RECORDS;
        while !self.needs_flushing && is_long() && shortens(producer, STILL_BEFORE_COMMIT) {}
    }
}

fn shortens(producer: &ThreadedProducer<Diagnostics>, within: Duration) -> bool {
    let length = producer.in_flight_count();
    let started = Instant::now();
    while started.elapsed() < within {
        sleep(NAP);
        if producer.in_flight_count() < length {
            return true;
        }
    }
    false
}
