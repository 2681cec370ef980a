//! Enriches batches on every core. Callers keep their tickets in order, so the pool need not.

use std::sync::Arc;
use std::thread::{self, Thread};

use crossbeam_channel::{Receiver, Sender, select, unbounded};
use tokio::sync::oneshot;

use crate::batch::Batch;
use crate::engine::Engine;
use crate::enricher::Parked;
use crate::runtime;
use crate::telemetry::Pulse;

/// Only so many threads take heavy batches, since a board keeps the room of its largest record.
const HEAVY_THREADS: usize = 4;

/// Yields the batch once every record in it is finished. Dropping it abandons the batch.
pub type Ticket = oneshot::Receiver<Batch>;

struct Task {
    batch: Batch,
    done: oneshot::Sender<Batch>,
    /// Unparked when the batch is done.
    owner: Thread,
    /// The way back into the queue. Threads end once the pool and every task are gone.
    queue: Sender<Task>,
}

/// It takes all that it is given: the caller bounds the work in flight.
pub struct Pool {
    threads: usize,
    has_providers: bool,
    queue: Sender<Task>,
    heavy_queue: Sender<Task>,
}

impl Pool {
    pub fn new(engine: &Arc<Engine>) -> std::io::Result<Self> {
        Self::starting_with(engine, || {})
    }

    /// Each thread calls `prepare` before it takes any work.
    pub fn starting_with(engine: &Arc<Engine>, prepare: fn()) -> std::io::Result<Self> {
        let (queue, tasks) = unbounded();
        let (heavy_queue, heavy_tasks) = unbounded();
        let threads = engine.settings.threads();
        for n in 0..threads {
            let engine = engine.clone();
            let tasks = tasks.clone();
            // The other threads listen to the usual queue twice.
            let heavy_tasks = if n < HEAVY_THREADS {
                heavy_tasks.clone()
            } else {
                tasks.clone()
            };
            thread::Builder::new()
                .name(format!("enrich-{n}"))
                .spawn(move || {
                    prepare();
                    work(&engine, tasks, heavy_tasks);
                })?;
        }
        Ok(Self {
            threads,
            has_providers: !engine.plan.load().providers.is_empty(),
            queue,
            heavy_queue,
        })
    }

    pub fn threads(&self) -> usize {
        self.threads
    }

    /// Whether records wait for providers, so that more must be in flight than the threads can work on.
    pub fn has_providers(&self) -> bool {
        self.has_providers
    }

    pub fn submit(&self, batch: Batch) -> Ticket {
        let (done, ticket) = oneshot::channel();
        let queue = if batch.is_heavy() {
            &self.heavy_queue
        } else {
            &self.queue
        };
        Task {
            batch,
            done,
            owner: thread::current(),
            queue: queue.clone(),
        }
        .enqueue();
        ticket
    }
}

fn work(engine: &Arc<Engine>, tasks: Receiver<Task>, heavy_tasks: Receiver<Task>) {
    let pulse = Pulse::new("a contributor");
    // One queue can end while the other still has tasks.
    let next = || {
        select! {
            recv(tasks) -> task => task.or_else(|_| heavy_tasks.recv()).ok(),
            recv(heavy_tasks) -> task => task.or_else(|_| tasks.recv()).ok(),
        }
    };
    for mut task in std::iter::from_fn(next).filter(|task| !task.done.is_closed()) {
        pulse.beat();
        let parked = engine.try_batch(&mut task.batch);
        pulse.rest();
        if let Some(parked) = parked {
            runtime::get().spawn(task.resume_after(parked, engine.clone()));
        } else {
            drop(task.done.send(task.batch));
            task.owner.unpark();
        }
    }
}

impl Task {
    /// If no thread is left to take it, its ticket reports that.
    fn enqueue(self) {
        drop(self.queue.clone().send(self));
    }

    async fn resume_after(mut self, parked: Parked, engine: Arc<Engine>) {
        tokio::select! {
            () = engine.wait_for(parked, &mut self.batch) => self.enqueue(),
            () = self.done.closed() => {}
        }
    }
}
