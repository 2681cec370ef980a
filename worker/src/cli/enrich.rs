//! `waybill enrich`: the worker's enrichment, from a file to standard output.

use std::io::{IsTerminal, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use clap::Args;

use crate::engine::{Codec, Engine, EngineOptions, State};
use crate::files::{Input, outcome_line};
use crate::settings::ConfigFile;

/// Enrich consignments from a file, with no broker: one JSON line out for each one in
#[derive(Args)]
#[command(after_help = "\
Examples:
  waybill enrich orders.jsonl > enriched.jsonl
  waybill generate 3 | waybill enrich --disable suggest_commodity_code

Exits with 0, with 1 if any line is a dead letter, or with 2 for a wrong call.")]
pub struct Enrich {
    /// JSON Lines, a JSON array or an Avro container file [default: standard input]
    #[arg(value_name = "FILE|-")]
    file: Option<PathBuf>,

    #[command(flatten)]
    engine: EngineOptions,
}

impl Enrich {
    pub fn execute(self, file: &ConfigFile) -> Result<ExitCode> {
        let mut input = Input::open(self.file.as_ref())?;
        // A bar would be drawn over results that go to the same terminal.
        if !std::io::stdout().is_terminal() {
            input = input.with_progress();
        }
        let engine = Engine::new(&self.engine, file, Codec::Json)?;
        let (mut out, mut dead_letters) = (super::results(), 0);
        input.enrich(&engine, |batch| {
            for record in &batch.records {
                let Some(line) = outcome_line(batch, record) else {
                    continue;
                };
                dead_letters += usize::from(matches!(record.state, State::Dead(_)));
                out.write_all(&line)?;
                out.write_all(b"\n")?;
            }
            Ok(out.flush()?)
        })?;
        Ok(u8::from(dead_letters > 0).into())
    }
}
