//! Writes what the worker has published to the store, and sends back what a person has decided.
//!
//! A board never writes to the store. Its effects travel in its event, and so commit or abort with it.
//! The worker that owns an input partition records the output and dead-letter partitions of that number,
//! and moves their cursors in the same transaction of the store. So a crash, a rebalance or a zombie
//! repeats nothing, and the holds see events in the order in which readers do.
//!
//! What it has published itself it records from memory. It reads back whatever else a partition holds.

mod batch;
mod identity;
mod notes;
mod offsets;
mod published;
mod read;
mod read_back;
mod record;
mod resubmit;
mod survey;
mod upkeep;

use std::collections::HashSet;
use std::sync::atomic::AtomicI64;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use anyhow::Result;
use crossbeam_channel::{Receiver, bounded};
use waybill_blackboard::Registration;
use waybill_memory::{Error, Memory};

use crate::engine::{Engine, Registry};
use crate::kafka::{Connection, Headroom, Shutdown, TopicOptions, Worker, WorkerOptions};
use crate::telemetry::{NotReady, Throttle};
use identity::Identity;
use offsets::Offsets;
use published::{Collector, Waiting};
use resubmit::Resubmitter;
use survey::Surveyor;
use upkeep::Upkeep;

/// How long a worker that is stopping goes on recording.
const TIME_TO_FINISH: Duration = Duration::from_secs(5);

/// What the threads that serve the store have in common.
struct Context {
    memory: Memory,
    connection: Connection,
    topics: TopicOptions,
    options: WorkerOptions,
    registry: Option<Registry>,
    offsets: Offsets,
    headroom: Arc<Headroom>,
    waiting: Mutex<Waiting>,
    /// Offsets of this worker's partitions that are not yet in the store.
    own_lag: AtomicI64,
    /// While the store refuses what is recorded. The worker then publishes nothing.
    failure: Mutex<Option<NotReady>>,
    /// Requested once the worker has published its last event.
    closing: Shutdown,
    /// Any other name in a trail is a rule's, whichever rule set it was in.
    not_rules: HashSet<String>,
    instance: String,
}

/// Dropping it gives the recorder a moment to catch up.
pub struct Recording {
    closing: Shutdown,
    recorder_ended: Receiver<()>,
}

impl Recording {
    /// `None` with no store. It waits until the store is known to be the one that the group last
    /// used, or is accepted.
    pub fn start(
        engine: &Engine,
        worker: &Worker,
        registry: Option<Registry>,
    ) -> Result<Option<Self>> {
        let (Some(shared), Some(headroom)) = (&engine.shared, &worker.headroom) else {
            return Ok(None);
        };
        record::describe_metrics();
        read_back::describe_metrics();
        resubmit::describe_metrics();
        survey::describe_metrics();
        upkeep::describe_metrics();
        let random_name = || format!("{:016x}", fastrand::u64(..));
        let context = Arc::new(Context {
            memory: shared.memory.clone(),
            connection: worker.connection.clone(),
            topics: worker.topics.clone(),
            options: worker.options.clone(),
            registry,
            offsets: Offsets::new(&worker.connection, &worker.topics)?,
            headroom: headroom.clone(),
            waiting: Mutex::default(),
            own_lag: AtomicI64::new(0),
            failure: Mutex::new(None),
            closing: Shutdown::default(),
            not_rules: names_of_contributors(engine),
            instance: worker.options.instance.clone().unwrap_or_else(random_name),
        });
        let weak = Arc::downgrade(&context);
        headroom.listen_with(Box::new(move || {
            Some(Box::new(Collector::new(weak.upgrade()?)))
        }));
        let mut upkeep = Upkeep::new(Identity::confirm(&context, shared)?);
        let mut surveyor = Surveyor::default();
        let mut resubmitter = Resubmitter::new(&context)?;
        context.repeat("tidying", upkeep::EVERY, move |context| upkeep.run(context))?;
        context.repeat("surveying", survey::EVERY, move |context| {
            surveyor.run(context)
        })?;
        context.repeat("resubmitting", resubmit::EVERY, move |context| {
            resubmitter.run(context)
        })?;
        Ok(Some(Self {
            closing: context.closing.clone(),
            recorder_ended: context.repeat("recording", record::AGAIN_AFTER, record::run)?,
        }))
    }
}

impl Drop for Recording {
    fn drop(&mut self) {
        self.closing.request();
        let _ = self.recorder_ended.recv_timeout(TIME_TO_FINISH);
    }
}

fn names_of_contributors(engine: &Engine) -> HashSet<String> {
    let plan = engine.plan.load();
    let wired = plan
        .wiring
        .contributors()
        .filter(|one| one.family.is_none());
    let registered = Registration::all().into_iter().map(|one| one.name);
    let names = registered.chain(wired.map(|one| &*one.name));
    names.chain(["input"]).map(String::from).collect()
}

impl Context {
    /// Runs `work` on a thread that outlasts any failure, and once more when the worker closes.
    /// The channel closes when the thread ends.
    fn repeat(
        self: &Arc<Self>,
        job: &'static str,
        pause: Duration,
        mut work: impl FnMut(&Self) -> Result<()> + Send + 'static,
    ) -> Result<Receiver<()>> {
        let context = self.clone();
        let (alive, ended) = bounded(0);
        let throttle = Throttle::new(1, Duration::from_secs(30));
        std::thread::Builder::new()
            .name(job.into())
            .spawn(move || {
                let _alive = alive;
                loop {
                    let is_last = context.closing.is_requested();
                    match work(&context) {
                        Ok(()) if is_last => return,
                        Err(error) if !is_anothers_turn(&error) && throttle.allows() => {
                            let cause = format!("{error:#}");
                            tracing::warn!(cause, "{job} failed, and will be tried again");
                        }
                        _ => {}
                    }
                    std::thread::park_timeout(pause);
                }
            })?;
        Ok(ended)
    }
}

fn is_anothers_turn(error: &anyhow::Error) -> bool {
    matches!(
        error.downcast_ref(),
        Some(Error::Held { .. } | Error::Conflict)
    )
}
