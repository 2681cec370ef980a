//! Reads an Avro container file as batches of datums.

use std::io::BufRead;

use anyhow::{Context, Result};
use waybill_memory::Millis;
use waybill_schemas::avro::Container;

use crate::engine::Batch;

/// A record's place in the file stands for its line. The records before any damage are handed over.
pub fn read(file: impl BufRead, mut take: impl FnMut(Batch) -> bool) -> Result<()> {
    let mut container = Container::open(file)?;
    let mut number = 0;
    loop {
        let mut batch = Batch::default();
        let now = Millis::now();
        batch.writer = Some(container.reader().clone());
        let has_more = loop {
            match container.next_datum() {
                Ok(Some(datum)) => batch.push(number + 1, now, None, Some(datum)),
                end => break end.map(|_| false),
            }
            number += 1;
            if batch.is_full() {
                break Ok(true);
            }
        };
        let is_wanted = batch.records.is_empty() || take(batch);
        if !(has_more.with_context(|| format!("after record {number}"))? && is_wanted) {
            return Ok(());
        }
    }
}
