//! `waybill diff`: what a change of configuration would do, before it is made.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result};
use clap::Args;

use crate::engine::{Codec, Engine, enrich_in_order};
use crate::explain::Changes;
use crate::files::{Input, outcome_line};
use crate::settings::{ConfigFile, from_file};

/// Enrich one input under two configurations, and report the decisions that change. It writes nothing
#[derive(Args)]
#[command(after_help = "\
Examples:
  waybill diff orders.jsonl --before waybill.toml --after next.toml")]
pub struct Diff {
    /// Consignments, in any form that `enrich` reads [default: standard input]
    #[arg(value_name = "FILE|-")]
    file: Option<PathBuf>,

    /// The configuration as it is [default: the --config file, or else the defaults]
    #[arg(long, value_name = "FILE")]
    before: Option<PathBuf>,

    /// The configuration to try
    #[arg(long, value_name = "FILE")]
    after: PathBuf,

    /// How many examples to show of each change
    #[arg(long, value_name = "N", default_value_t = 3)]
    examples: usize,

    /// Print the report as JSON
    #[arg(long)]
    json: bool,
}

impl Diff {
    pub fn execute(self, file: &ConfigFile) -> Result<()> {
        let before = self
            .before
            .as_deref()
            .map_or_else(|| engine(file), engine_from)?;
        let after = engine_from(&self.after)?;
        let input = Input::open(self.file.as_ref())?.with_progress();
        let mut changes = Changes::new(self.examples);
        enrich_in_order(
            [&before, &after],
            |submit| input.read(submit),
            |[old, new]| {
                for (was, is) in old.records.iter().zip(&new.records) {
                    let skipped = || br#"{"status":"skipped"}"#.into();
                    changes.compare(
                        &outcome_line(&before, old, was).unwrap_or_else(skipped),
                        &outcome_line(&after, new, is).unwrap_or_else(skipped),
                    )?;
                }
                Ok(())
            },
        )?;
        let mut out = super::results();
        if self.json {
            writeln!(out, "{}", serde_json::to_string(&changes)?)
        } else {
            write!(out, "{changes}")
        }?;
        Ok(out.flush()?)
    }
}

fn engine_from(path: &Path) -> Result<Arc<Engine>> {
    engine(&super::load_config(path)?).with_context(|| path.display().to_string())
}

fn engine(file: &ConfigFile) -> Result<Arc<Engine>> {
    Engine::new(&from_file(file)?, file, Codec::Json)
}
