//! `waybill explain`: why a consignment came out as it did.

use std::io::Write;
use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use serde_json::Value;

use crate::engine::{Codec, Engine, EngineOptions};
use crate::explain::Story;
use crate::files::{Input, outcome_line};
use crate::settings::ConfigFile;

/// Tell the pass-by-pass story of a consignment, an enriched event or a dead letter
#[derive(Args)]
#[command(after_help = "\
Examples:
  waybill explain order.json
  grep c-1001 enriched.jsonl | waybill explain")]
pub struct Explain {
    /// Consignments, events or dead letters, in any form that `enrich` reads or writes [default: standard input]
    #[arg(value_name = "FILE|-")]
    file: Option<PathBuf>,

    #[command(flatten)]
    engine: EngineOptions,
}

impl Explain {
    pub fn execute(self, file: &ConfigFile) -> Result<()> {
        let engine = Engine::new(&self.engine, file, Codec::Json)?;
        let wiring = engine.plan.load().wiring.clone();
        let mut out = super::results();
        Input::open(self.file.as_ref())?.enrich(&engine, |batch| {
            for record in &batch.records {
                // What was decided earlier is told as it stands, not decided again.
                let earlier = serde_json::from_slice(&batch.json(record))
                    .ok()
                    .filter(is_outcome);
                let outcome = match (earlier, outcome_line(batch, record)) {
                    (Some(outcome), _) => outcome,
                    (None, Some(line)) => serde_json::from_slice(&line)?,
                    (None, None) => continue,
                };
                writeln!(out, "{}", Story::of(&outcome, Some(&wiring)))?;
            }
            Ok(out.flush()?)
        })
    }
}

fn is_outcome(value: &Value) -> bool {
    value["status"] == "dead_letter" || value["trail"].is_array() && value["passes"].is_number()
}
