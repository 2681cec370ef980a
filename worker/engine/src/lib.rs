//! Turns the bytes of a consignment into an enriched event, with no broker and no command line.
//!
//! Build an [`Engine`] from [`Settings`], and call [`Engine::enrich`], as `examples/embed.rs` does.
//! An async program calls [`Engine::enrich_async`] or [`Engine::enrich_batch`]. A [`Pool`] spreads
//! batches over every core.

mod batch;
mod decode;
mod defaults;
mod engine;
mod enrich;
mod enricher;
mod error;
mod event;
pub mod explain;
mod input;
mod job;
pub mod mapping;
mod outcome;
mod pause;
mod plan;
mod pool;
mod providers;
mod registry;
pub mod reload;
mod replica;
pub mod runtime;
mod settings;
mod stages;
mod summary;
pub mod telemetry;
mod trail;
mod verdict;
pub mod web;

pub use batch::{Batch, Provenance, Record, State};
pub use decode::Codec;
pub use engine::Engine;
pub use error::Error;
pub use outcome::{DeadLetter, Outcome};
pub use plan::Plan;
pub use pool::{Pool, Ticket};
pub use providers::{HttpSettings, Patience};
pub use registry::{Registry, RegistrySettings};
pub use replica::{SharedFacts, declare};
pub use settings::{OnUnsettled, Settings};
pub use waybill_memory::Millis;
pub use web::Tls;
