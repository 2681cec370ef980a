//! Prints rows as a table for a person at a terminal, and as JSON Lines for anything else.

use std::io::{IsTerminal, Write, stdout};

use anyhow::Result;
use serde::Serialize;
use tabwriter::TabWriter;
use waybill_schemas::spelling::printable;

use super::lines::{print, print_all};

pub fn print_rows<Row: Serialize, const N: usize>(
    head: [&str; N],
    rows: &[Row],
    cells: impl Fn(&Row) -> [String; N],
) -> Result<()> {
    if !stdout().is_terminal() {
        return print_all(rows.iter().map(Ok), serde_json::to_string);
    }
    if rows.is_empty() {
        eprintln!("There are none.");
        return Ok(());
    }
    let head = head.map(String::from);
    print_table([head].into_iter().chain(rows.iter().map(cells)))
}

/// For a value that is one line of JSON, but many rows.
pub fn print_one<const N: usize>(value: &impl Serialize, rows: Vec<[String; N]>) -> Result<()> {
    match stdout().is_terminal() {
        true => print_table(rows),
        false => print(value),
    }
}

fn print_table<const N: usize>(rows: impl IntoIterator<Item = [String; N]>) -> Result<()> {
    let mut out = super::results();
    let mut table = TabWriter::new(&mut out);
    for row in rows {
        writeln!(table, "{}", row.map(|cell| printable(&cell)).join("\t"))?;
    }
    table.flush()?;
    drop(table);
    Ok(out.flush()?)
}
