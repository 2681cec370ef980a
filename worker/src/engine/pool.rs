//! Enriches batches on every core. Callers keep their tickets in order, so the pool need not.

use std::sync::Arc;
use std::thread::{self, Thread};

use crossbeam_channel::{Receiver, Sender, unbounded};
use futures_util::future::join_all;
use tokio::sync::oneshot;

use super::{Batch, Desk, Engine, Wait};
use crate::runtime;
use crate::telemetry::Pulse;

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
    queue: Sender<Task>,
}

impl Pool {
    pub fn new(engine: &Arc<Engine>) -> std::io::Result<Self> {
        let (queue, tasks) = unbounded();
        let threads = engine.options.threads();
        for n in 0..threads {
            let (engine, tasks) = (engine.clone(), tasks.clone());
            thread::Builder::new()
                .name(format!("enrich-{n}"))
                .spawn(move || work(Desk::new(engine), &tasks))?;
        }
        Ok(Self { threads, queue })
    }

    pub fn threads(&self) -> usize {
        self.threads
    }

    pub fn submit(&self, batch: Batch) -> Ticket {
        let (done, ticket) = oneshot::channel();
        Task {
            batch,
            done,
            owner: thread::current(),
            queue: self.queue.clone(),
        }
        .enqueue();
        ticket
    }
}

fn work(mut desk: Desk, tasks: &Receiver<Task>) {
    let pulse = Pulse::new("a contributor");
    for mut task in tasks.iter().filter(|task| !task.done.is_closed()) {
        pulse.beat();
        let parked = task.batch.enrich(&mut desk);
        pulse.rest();
        if parked.is_empty() {
            drop(task.done.send(task.batch));
            task.owner.unpark();
        } else {
            runtime::get().spawn(task.resume_after(parked));
        }
    }
}

impl Task {
    /// If no thread is left to take it, its ticket reports that.
    fn enqueue(self) {
        drop(self.queue.clone().send(self));
    }

    async fn resume_after(mut self, parked: Vec<(usize, Wait)>) {
        let waits = parked
            .into_iter()
            .map(|(at, wait)| async move { (at, survive_panic(wait).await) });
        tokio::select! {
            woken = join_all(waits) => {
                woken.into_iter().for_each(|(at, woken)| self.batch.wake(at, woken));
                self.enqueue();
            }
            () = self.done.closed() => {}
        }
    }
}

async fn survive_panic(wait: Wait) -> super::Woken {
    use futures_util::FutureExt;
    use waybill_schemas::{Reason, Rejection};

    let outcome = std::panic::AssertUnwindSafe(wait).catch_unwind().await;
    outcome.unwrap_or_else(|_| {
        Err(Rejection::new(
            Reason::ContributorFailed,
            "a provider panicked; the log says where",
        ))
    })
}
