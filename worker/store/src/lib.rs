//! Shared facts, a priority queue and an audit log on SQLite and Redis.
//!
//! [`Memory`] is what callers use. It is written once, on top of [`Store`]: ordered keys and
//! one atomic compare-and-set, which is all that a back end has to supply.
//!
//! ```
//! use waybill_memory::{Fields, Memory, NewFact, Sqlite};
//!
//! # let folder = tempfile::tempdir().unwrap();
//! let memory = Memory::init(Sqlite::create(folder.path().join("memory.db"))?)?;
//! let fields = Fields::from_iter([("account", "acme"), ("reason", "chargebacks")]);
//! memory.transaction(|tx| tx.add(NewFact::new("blocked_account", fields.clone())))?;
//! assert_eq!(memory.search(None, "chargeback")?.count(), 1);
//! # Ok::<(), waybill_memory::Error>(())
//! ```

mod audit;
mod block;
mod case;
pub mod conformance;
mod copy;
mod counts;
mod declare;
mod encoding;
mod entry;
mod envelope;
mod erase;
mod erasures;
mod error;
mod facts;
mod feed;
mod follower;
mod holds;
mod hours;
mod import;
mod location;
mod markers;
mod memory;
mod outcome;
mod pages;
mod people;
mod product;
mod queue;
mod record;
mod search;
mod standing;
pub mod store;
mod sweep;
mod tidy;
mod version;
mod witness;

pub use block::Block;
pub use case::{Case, Overtaken, REVIEW};
pub use copy::Copied;
pub use counts::Count;
pub use entry::{Act, Action, Change, Ending, Entry, Event, Firing, MessageAction, Subject, Trail};
pub use envelope::{Delivery, Envelope, Opaque};
pub use erase::Erased;
pub use error::{Error, Result};
pub use facts::NewFact;
pub use feed::{Feed, Update};
pub use follower::{Follower, Lag, Stale};
pub use holds::{Answer, Hold, HoldEntry, Resolution, Resubmission, Waiting};
pub use hours::Hours;
pub use import::Imported;
pub use location::Location;
pub use memory::{Info, Memory, Transaction};
pub use outcome::{Outcome, Output, Tombstone, TrailStep, Unreadable};
pub use product::Product;
pub use queue::{Depth, Message, NewMessage};
pub use record::{Advance, Recorded};
pub use standing::{Name, Standing};
pub use store::{Hybrid, Postgres, Redis, Sqlite, Store};
pub use version::{Millis, Version};
pub use waybill_shared_facts::{FieldType, Fields, Shape, SharedFact, Value, ValueRef, fact_id};
pub use witness::Witness;
