//! The worker's side of shared memory: the replica that boards read, and the recorder that writes.
//!
//! A board never writes to the store. Its effects travel in its event, and so commit or abort with
//! it. The recorder reads only what committed, and moves its cursors in the same transaction of
//! the store as it applies them in.

mod options;
mod recorder;
mod replica;
mod resubmit;
mod steward;

pub use options::StoreOptions;
pub use replica::{SharedFacts, declare};
pub use steward::Steward;
