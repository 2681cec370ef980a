//! `waybill check`: finds at once what would stop the worker.

use std::io::Write;

use anyhow::Result;
use clap::Args;

use crate::engine::explain::mermaid;
use crate::kafka::{Connection, ConnectionOptions, TopicOptions};
use crate::operations::check::{Checked, Deployment, Passed, check_cluster, check_settings};
use crate::settings::{ConfigFile, EngineOptions, FormatOptions};

/// Check the settings, rules and wiring, and the cluster too if brokers are given
#[derive(Args)]
#[command(after_help = "\
Examples:
  waybill check --config waybill.toml
  waybill check --brokers localhost:9092
  waybill check --graph > wiring.mmd")]
pub struct Check {
    /// Print the contributors and facts as a Mermaid graph
    #[arg(long)]
    graph: bool,

    #[command(flatten)]
    connection: ConnectionOptions,

    #[command(flatten)]
    topics: TopicOptions,

    #[command(flatten)]
    format: FormatOptions,

    #[command(flatten)]
    engine: EngineOptions,
}

impl Check {
    pub fn execute(self, file: &ConfigFile) -> Result<()> {
        // Only `run` takes some of the settings, and their values must be checked as well.
        let run = crate::settings::from_file::<super::run::Run>(file)?;
        let connection = Connection::new(&self.connection, file)?;
        let codec = self.format.codec(&self.topics.input, &self.topics.output)?;
        let checked = check_settings(self.engine.settings(file)?, &connection)?;
        let mut out = super::results();
        if self.graph {
            write!(out, "{}", mermaid(&checked.engine.plan.load().wiring))?;
            return Ok(out.flush()?);
        }
        report(&checked, &mut out)?;
        if self.connection.brokers.is_none() {
            return Ok(());
        }
        let deployment = Deployment {
            engine: &checked.engine,
            codec: &codec,
            connection: &connection,
            topics: &self.topics,
            guarantee: run.worker.guarantee,
        };
        let TopicOptions {
            input,
            output,
            dead_letter,
            ..
        } = &self.topics;
        let brokers = &connection.brokers;
        check_cluster(&deployment, |passed| {
            let line = match passed {
                Passed::Topics => {
                    format!("{brokers} has the topics {input}, {output} and {dead_letter}")
                }
                Passed::Rights => "Kafka allows all that the worker will do".into(),
                Passed::Schemas => {
                    format!("the schemas of {input} and {output} are compatible with ours")
                }
            };
            writeln!(out, "ok: {line}")?;
            Ok(out.flush()?)
        })
    }
}

fn report(checked: &Checked, out: &mut impl Write) -> Result<()> {
    let configuration = &checked.configuration;
    let data = &checked.data;
    writeln!(
        out,
        "ok: settings (configuration {configuration}; data {data})"
    )?;
    let count = checked.contributors.len();
    let names = checked.contributors.join(", ");
    writeln!(out, "ok: {count} contributors, in this order: {names}")?;
    if let Some(rules) = &checked.rules {
        writeln!(
            out,
            "ok: rule set {}, with {} on the board and {} standing",
            rules.rule_set, rules.on_board, rules.standing
        )?;
    }
    if checked.card_warnings.as_ref().is_some_and(Vec::is_empty) {
        writeln!(out, "ok: rate cards")?;
    }
    for warning in checked.card_warnings.iter().flatten() {
        writeln!(out, "warning: {warning}")?;
    }
    out.flush()?;
    if let Some(need) = &checked.missing_store {
        tracing::warn!("{need}");
    }
    Ok(())
}
