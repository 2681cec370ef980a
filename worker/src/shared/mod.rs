//! The worker's side of shared memory: the replica that boards read, and the recorder that writes.

mod options;
mod replica;

pub use options::StoreOptions;
pub use replica::{SharedFacts, declare};
