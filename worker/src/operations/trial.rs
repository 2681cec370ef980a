//! Enriches what a caller hands over, and keeps nothing.

use std::sync::Arc;

use serde_json::Value;

use super::failure::{Failure, Result};
use crate::engine::{Batch, Engine, Millis, runtime};
use crate::files::{Input, outcome_line};

pub const MOST_RECORDS: usize = 1_000;
/// Of records and their events together, as [`Batch::footprint`] reckons it.
const MOST_BYTES: usize = 64 << 20;

pub fn batch_of(record: &[u8]) -> Batch {
    let mut batch = Batch::default();
    batch.push(1, Millis::now(), None, Some(record));
    batch
}

/// A line for each record, as `enrich` prints it.
pub async fn lines(engine: &Engine, batch: &mut Batch) -> Result<Vec<Vec<u8>>> {
    engine.enrich_batch(batch).await;
    if let Some(cause) = batch.outage.take() {
        return Err(Failure::Broken(anyhow::anyhow!(cause)));
    }
    let lines = batch
        .records
        .iter()
        .filter_map(|record| outcome_line(engine, batch, record));
    Ok(lines.map(Vec::from).collect())
}

/// It blocks.
pub fn only_outcome(engine: &Engine, mut batch: Batch) -> Result<Value> {
    let line = runtime::get().block_on(lines(engine, &mut batch))?.concat();
    Ok(serde_json::from_slice(&line).unwrap_or_default())
}

/// Reads whatever `enrich` reads from a file. It blocks.
pub fn file(engine: &Arc<Engine>, bytes: Vec<u8>) -> Result<Vec<Vec<u8>>> {
    let mut batches = Vec::new();
    let mut records = 0;
    let mut footprint = 0;
    let mut fits = true;
    let input = Input::of_bytes("the upload", bytes).for_engines(std::slice::from_ref(engine));
    let read = input.read(|batch| {
        records += batch.records.len();
        footprint += batch.footprint();
        batches.push(batch);
        fits = records <= MOST_RECORDS && footprint <= MOST_BYTES;
        fits
    });
    read.map_err(|error| Failure::Invalid(format!("{error:#}")))?;
    if !fits {
        return Err(Failure::TooLarge(format!(
            "a batch is up to {MOST_RECORDS} consignments, and fewer if they have hundreds of items; send it in parts"
        )));
    }
    let mut all = Vec::with_capacity(records);
    for mut batch in batches {
        all.extend(runtime::get().block_on(lines(engine, &mut batch))?);
    }
    Ok(all)
}
