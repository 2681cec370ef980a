//! Holds: the promise that a person will look at a consignment, and how each one ends.
//!
//! A consignment is a group, an account and an id. A state machine decides what each of its events and
//! verdicts does, with no I/O. [`steps`] carries that out in the transaction that brought the news:
//! on the hold, which is a message in the review queue, and on the consignment's resubmission.

mod answers;
mod hold;
mod listing;
mod products;
mod resubmission;
mod steps;
mod upgrade;
mod verdict;

pub use answers::Answer;
pub use hold::Hold;
pub use listing::HoldEntry;
pub use products::Waiting;
pub use resubmission::Resubmission;
pub use verdict::Resolution;
