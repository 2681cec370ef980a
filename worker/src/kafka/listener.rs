//! Hears what a producer has written and where, so that nobody need read it back.

use std::sync::Arc;

use rdkafka::message::BorrowedMessage;
use waybill_memory::Outcome;

/// What travels through librdkafka with a record.
pub type Summary = Option<Arc<Outcome>>;

/// One producer's. The records of a partition come in order.
pub trait Listener: Send {
    /// The broker has the record. This runs on the producer's own thread.
    fn delivered(&mut self, message: &BorrowedMessage, summary: Summary);

    /// All that was delivered since the last call of this or of `aborted` counts.
    /// A transaction leaves a marker after it on each partition.
    fn committed(&mut self, was_transaction: bool);

    fn aborted(&mut self);
}
