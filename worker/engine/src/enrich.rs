//! Enriches on the caller's own thread, which keeps its board and buffers from one call to the next.

use std::cell::Cell;
use std::panic::AssertUnwindSafe;

use futures_util::FutureExt;
use futures_util::future::join_all;
use waybill_memory::Millis;
use waybill_schemas::{Reason, Rejection};

use crate::batch::{Batch, State};
use crate::engine::Engine;
use crate::enricher::{Enricher, Parked};
use crate::outcome::Outcome;
use crate::providers::{Replied, Wait, Woken};
use crate::runtime;

thread_local! {
    static ENRICHER: Cell<Option<Box<Enricher>>> = const { Cell::new(None) };
}

impl Engine {
    /// Blocks while a provider is asked, so an async program calls [`Self::enrich_async`] instead.
    pub fn enrich(&self, record: &[u8]) -> Outcome {
        let mut batch = batch_of(record);
        while let Some(parked) = self.try_batch(&mut batch) {
            runtime::get().block_on(self.wait_for(parked, &mut batch));
        }
        only_outcome(batch)
    }

    /// It must run on Tokio.
    pub async fn enrich_async(&self, record: &[u8]) -> Outcome {
        let mut batch = batch_of(record);
        self.enrich_batch(&mut batch).await;
        only_outcome(batch)
    }

    /// Finishes every record, unless it sets [`Batch::outage`]. Their calls to providers overlap.
    /// It must run on Tokio.
    pub async fn enrich_batch(&self, batch: &mut Batch) {
        while let Some(parked) = self.try_batch(batch) {
            self.wait_for(parked, batch).await;
        }
    }

    /// `None` once every record is finished, or the batch is given up.
    pub(crate) fn try_batch(&self, batch: &mut Batch) -> Option<Parked> {
        if batch.outage.is_some() {
            return None;
        }
        let mut enricher = ENRICHER
            .take()
            .unwrap_or_else(|| Enricher::new(self).into());
        let parked = enricher.try_batch(self, batch);
        ENRICHER.set(Some(enricher));
        (!parked.is_empty()).then_some(parked)
    }

    /// Gives each parked record what it waited for.
    pub(crate) async fn wait_for(&self, parked: Parked, batch: &mut Batch) {
        let waits = parked
            .into_iter()
            .map(|(at, wait)| async move { (at, survive_panic(wait).await) });
        tokio::select! {
            woken = join_all(waits) => woken.into_iter().for_each(|(at, woken)| batch.wake(at, woken)),
            cause = self.outage(), if batch.partition.is_none() => batch.outage = Some(cause),
        }
    }

    /// Ends, with the cause, once there is an outage that a person should not be kept waiting for.
    async fn outage(&self) -> String {
        let Some(shared) = &self.shared else {
            return self.pause.cause().await;
        };
        tokio::select! {
            cause = self.pause.cause() => cause,
            cause = shared.lasting_outage() => cause,
        }
    }
}

async fn survive_panic(wait: Wait) -> Woken {
    let woken = AssertUnwindSafe(wait).catch_unwind().await;
    woken.unwrap_or_else(|_| {
        let cause = "a provider panicked; the log says where";
        Err(Rejection::new(Reason::ContributorFailed, cause))
    })
}

fn batch_of(record: &[u8]) -> Batch {
    let mut batch = Batch::default();
    batch.push(1, Millis::now(), None, Some(record));
    batch
}

fn only_outcome(mut batch: Batch) -> Outcome {
    let record = batch.records.remove(0);
    match record.state {
        State::Enriched(status, _) => Outcome::Enriched {
            status,
            event: batch.events,
        },
        State::Dead(letter) if record.replies.iter().any(Replied::is_outage) => {
            Outcome::Unavailable(letter.rejection.message.to_string())
        }
        State::Dead(letter) => Outcome::Dead(letter),
        State::Skipped => Outcome::Skipped,
        State::Waiting | State::Tombstone => Outcome::Unavailable(batch.outage.unwrap_or_default()),
    }
}
