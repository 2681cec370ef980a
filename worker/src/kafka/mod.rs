//! The worker: a member of a consumer group that commits events, dead letters and offsets together.
//!
//! One thread owns the consumer and the producer. It hands batches to the pool, publishes each
//! partition's finished prefix in order, and commits. Rebalance callbacks run on that thread too,
//! so nothing else ever touches a transaction.

mod cadence;
mod client;
mod cloud_events;
mod cluster;
mod counts;
mod dead_letter;
mod diagnostics;
pub mod edges;
mod fault;
mod flow;
mod headroom;
mod held;
mod lag;
mod lane;
mod lanes;
mod listener;
mod loader;
mod native;
mod oauth;
mod observer;
mod options;
mod priority;
mod publisher;
mod queue;
mod quota;
mod range;
mod repeats;
mod restarts;
mod rights;
mod scan;
mod session;
mod stamp;
mod storm;
mod transaction;

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::Instant;

use anyhow::Result;

#[cfg(test)]
pub use client::LOCKED;
pub use client::{Connection, fit_batches, make_room};
pub use cluster::{Cluster, Limits};
pub use dead_letter::{size as record_size, unpack};
pub use diagnostics::{Diagnostics, create, is_corruption};
pub use fault::Fault;
pub use headroom::Headroom;
pub use lane::Partition;
pub use listener::{Listener, Summary};
pub use loader::Loader;
pub use native::{Header, Outgoing, Topic, exit_now, headers};
pub use options::{ConnectionOptions, Guarantee, TopicOptions, WorkerOptions};
pub use range::TopicRange;
pub use repeats::refuse_repeats;
pub use rights::check_rights;
pub use scan::{Offsets, Scan, moment, time_of};
pub use transaction::Transactor;

use crate::engine::{Engine, Pool};
use crate::telemetry::{NotReady, Pulse};
use quota::Pace;
use restarts::Restarts;
use session::Session;

/// Asks the worker to finish what it holds and return.
#[derive(Clone, Default)]
pub struct Shutdown(Arc<AtomicBool>);

impl Shutdown {
    pub fn request(&self) {
        self.0.store(true, Relaxed);
    }

    pub fn is_requested(&self) -> bool {
        self.0.load(Relaxed)
    }
}

pub struct Worker {
    pub connection: Connection,
    pub topics: TopicOptions,
    pub options: WorkerOptions,
    pub shutdown: Shutdown,
    /// Where there is a store.
    pub headroom: Option<Arc<Headroom>>,
}

impl Worker {
    /// Runs until shut down. After a fatal error it starts afresh, with new clients and the broker's offsets.
    /// `not_ready` is held until the worker has joined its group.
    pub fn run(self, engine: &Arc<Engine>, limits: Limits, mut not_ready: NotReady) -> Result<()> {
        let random_name = || format!("{:016x}", fastrand::u64(..));
        let mut session = Session {
            worker: &self,
            instance: self.options.instance.clone().unwrap_or_else(random_name),
            pool: Arc::new(Pool::starting_with(engine, priority::give_way)?),
            pulse: Pulse::new("the Kafka loop"),
            limits,
            pace: Pace::Full,
        };
        let mut restarts = Restarts::default();
        loop {
            let started = Instant::now();
            let fault = match session.run(not_ready) {
                Ok(()) => return Ok(()),
                Err(Fault::Stop(error)) => return Err(error),
                Err(fault) => fault,
            };
            not_ready = NotReady::new("starting afresh");
            session.pulse.rest();
            session.limits = self.limits_after(&fault, session.limits);
            if matches!(fault, Fault::Throttled) {
                session.pace = Pace::THROTTLED;
            }
            let was_fenced = self.options.instance.is_some() && matches!(fault, Fault::Fenced(_));
            let cause = anyhow::Error::from(fault).to_string();
            if self.shutdown.is_requested() {
                tracing::warn!(
                    cause,
                    "stopping with work uncommitted; the next owner will redo it"
                );
                return Ok(());
            }
            let pause = restarts.allow(started.elapsed(), was_fenced, &cause)?;
            tracing::warn!(cause, "starting afresh from the committed offsets");
            std::thread::sleep(pause);
        }
    }

    /// A refused record would be refused on every replay, so we must learn why.
    fn limits_after(&self, fault: &Fault, limits: Limits) -> Limits {
        let revise = match fault {
            Fault::TooLarge => Limits::lowered,
            Fault::Invalid => Limits::rechecked,
            _ => return limits,
        };
        Cluster::reach(&self.connection)
            .map_or(limits, |cluster| revise(limits, &cluster, &self.topics))
    }
}
