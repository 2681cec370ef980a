//! Turns one record into an event or a dead letter, for every command alike.

mod batch;
mod decode;
mod desk;
mod event;
mod in_order;
mod options;
mod plan;
mod pool;

use std::sync::Arc;

use anyhow::Result;
use arc_swap::ArcSwap;

pub use batch::{Batch, DeadLetter, Provenance, Record, State};
pub use decode::Codec;
pub use desk::{Desk, Job, Verdict, Wait, Woken};
pub use in_order::enrich_in_order;
pub use options::{EngineOptions, OnUnsettled};
pub use plan::Plan;
pub use pool::{Pool, Ticket};

use crate::mapping::Mapping;
use crate::settings::ConfigFile;
use crate::shared::SharedFacts;

/// What all threads share.
pub struct Engine {
    /// A desk takes up a new plan between batches.
    pub plan: ArcSwap<Plan>,
    pub codec: Codec,
    pub mapping: Option<Mapping>,
    pub options: EngineOptions,
    /// Where there is a store.
    pub shared: Option<Arc<SharedFacts>>,
}

impl Engine {
    pub fn new(options: &EngineOptions, file: &ConfigFile, codec: Codec) -> Result<Arc<Self>> {
        let engine = Self::for_checking(options, file, codec)?;
        engine.plan.load().require_store()?;
        Ok(engine)
    }

    /// Rules can be checked where their store is not to be had.
    pub fn for_checking(
        options: &EngineOptions,
        file: &ConfigFile,
        codec: Codec,
    ) -> Result<Arc<Self>> {
        let plan = ArcSwap::from_pointee(Plan::new(options, file)?);
        let follow = || SharedFacts::start(options.store.open(file)?, &plan.load().needs);
        let shared = options.store.is_set().then(follow).transpose()?;
        Ok(Arc::new(Self {
            plan,
            shared,
            codec,
            mapping: options.mapping.as_deref().map(Mapping::load).transpose()?,
            options: options.clone(),
        }))
    }
}
