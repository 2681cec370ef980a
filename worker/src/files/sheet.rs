//! Reads the orders of a CSV file or a workbook as batches.

use std::io::{self, BufRead};

use anyhow::Result;
use indicatif::{ProgressBar, ProgressStyle};
use waybill_memory::Millis;
use waybill_schemas::Rejection;
use waybill_schemas::sheet::{Sheet, SheetError};

use crate::engine::mapping::{Columns, Order, Orders};
use crate::engine::{Batch, State};

const EXTENSIONS: [&str; 2] = ["csv", "tsv"];
const HEAD_BYTES: usize = 16 << 10;

/// Enough of a text's start to tell a table by, and no more of JSON than has arrived.
pub fn head(text: &mut impl BufRead) -> io::Result<Vec<u8>> {
    let mut head = Vec::new();
    loop {
        let chunk = text.fill_buf()?;
        let length = chunk.len();
        head.extend_from_slice(chunk);
        text.consume(length);
        if length == 0 || head.len() >= HEAD_BYTES || lines(&head).any(is_json) {
            return Ok(head);
        }
    }
}

fn lines(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    text.split(|byte| matches!(byte, b'\n' | b'\r')).take(100)
}

fn is_json(text: &[u8]) -> bool {
    matches!(text.trim_ascii_start(), [b'{' | b'[', ..])
}

/// Whether text that starts so is a table. JSON Lines with a bad first line are not.
pub fn is_table(name: &str, start: &[u8]) -> bool {
    let extension = name.rsplit('.').next().unwrap_or_default();
    if EXTENSIONS
        .iter()
        .any(|known| known.eq_ignore_ascii_case(extension))
    {
        return !is_json(start);
    }
    let has_cells = |line: &&[u8]| line.iter().any(|byte| b",;\t|".contains(byte));
    !lines(start).any(is_json) && lines(start).filter(has_cells).count() > 1
}

pub fn read(
    open: impl FnOnce(&[&[&str]]) -> Result<Sheet, SheetError>,
    columns: &Columns,
    progress: &ProgressBar,
    mut take: impl FnMut(Batch) -> bool,
) -> Result<()> {
    let required = columns.required();
    let sheet = open(&required.iter().map(Vec::as_slice).collect::<Vec<_>>())?;
    let orders = Orders::new(&sheet, columns)?;
    let style =
        ProgressStyle::with_template("{wide_bar} {human_pos} of {human_len} orders, {eta} left");
    progress.set_style(style.expect("the template is well formed"));
    progress.reset();
    progress.set_length(orders.count());
    let now = Millis::now();
    let mut batch = Batch::default();
    orders.read(|order| {
        push(order, now, &mut batch);
        progress.inc(1);
        !batch.is_full() || take(std::mem::take(&mut batch))
    })?;
    if !batch.records.is_empty() {
        take(batch);
    }
    Ok(())
}

fn push(order: Order, now: Millis, batch: &mut Batch) {
    batch.is_sheet = true;
    batch.push(order.line as i64, now, None, Some(order.json.as_bytes()));
    if let Some((fault, record)) = order.fault.zip(batch.records.last_mut()) {
        record.state = State::Dead(Rejection::invalid(fault).into());
    }
}
