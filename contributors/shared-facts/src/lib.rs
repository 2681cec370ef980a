//! Shared facts, and the immutable copy of them that boards probe. No I/O.
//!
//! ```
//! use waybill_shared_facts::{Fields, Index, Replica, SharedFact, ValueRef};
//!
//! let by_account = Index::new("blocked_account", ["account"]);
//! let mut replica = Replica::new([by_account.clone()]);
//! let fields = Fields::from_iter([("account", "acme"), ("reason", "chargebacks")]);
//! replica.insert(SharedFact::new("blocked_account", "acme", fields).into());
//!
//! let found = replica.probe(&by_account, &[ValueRef::Text("acme")])?.next();
//! assert_eq!(found.unwrap().fields.get("reason"), ValueRef::Text("chargebacks"));
//! # Ok::<(), waybill_shared_facts::NotReplicated>(())
//! ```

mod board;
pub mod cleared_party;
mod correction;
pub mod count;
mod fact;
mod fields;
mod replica;
pub mod review;
mod shape;
mod table;
mod value;

pub use board::{Needs, Pinned, Shared};
pub use fact::{SharedFact, digest};
pub use fields::Fields;
pub use replica::{Index, NotReplicated, Replica};
pub use shape::{FieldType, Misfit, Shape, fact_id};
pub use value::{Value, ValueRef};
