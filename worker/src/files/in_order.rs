//! Runs a finite stream of batches through the pool, and hands them back in order.

use std::sync::Arc;

use anyhow::{Context, Result, bail};

use crate::engine::{Batch, Engine, Pool};

const BATCHES_A_THREAD: usize = 4;
/// Enough to keep a provider's calls overlapping; about 30 MB of records and events.
const BATCHES_WITH_A_PROVIDER: usize = 48;

/// `read` submits batches for as long as it is told to go on. `take` gets each as every engine left it.
pub fn enrich_in_order<const N: usize>(
    engines: [&Arc<Engine>; N],
    read: impl FnOnce(&mut dyn FnMut(Batch) -> bool) -> Result<()> + Send + 'static,
    mut take: impl FnMut(&[Batch; N]) -> Result<()>,
) -> Result<()> {
    let pools = engines
        .into_iter()
        .map(Pool::new)
        .collect::<Result<Vec<_>, _>>()?;
    let room = pools.iter().map(batches_in_flight).max();
    let (send, in_flight) = crossbeam_channel::bounded::<Vec<_>>(room.unwrap_or(1));
    let mut submit = move |batch| {
        send.send(
            pools
                .iter()
                .zip(std::iter::repeat_n(batch, N))
                .map(|(pool, batch)| pool.submit(batch))
                .collect(),
        )
        .is_ok()
    };
    // Not scoped: if `take` fails, the reader may be waiting on a pipe that never closes.
    let reader = std::thread::spawn(move || read(&mut submit));
    for tickets in in_flight {
        let batches: Vec<_> = tickets
            .into_iter()
            .filter_map(|ticket| ticket.blocking_recv().ok())
            .collect();
        if let Some((cause, first)) = batches
            .iter()
            .find_map(|batch| batch.outage.as_ref().zip(batch.records.first()))
        {
            bail!("stopped before line {}: {cause}", first.offset);
        }
        take(
            &batches
                .try_into()
                .ok()
                .context("an enriching thread stopped")?,
        )?;
    }
    reader.join().ok().context("the reading thread stopped")?
}

fn batches_in_flight(pool: &Pool) -> usize {
    let for_threads = BATCHES_A_THREAD * pool.threads();
    match pool.has_providers() {
        true => for_threads.max(BATCHES_WITH_A_PROVIDER),
        false => for_threads,
    }
}
