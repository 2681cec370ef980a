//! `waybill audit`: what happened, and when.

use std::io::Write;

use anyhow::{Context, Result};
use clap::{Args, Subcommand};
use waybill_memory::Subject;
use waybill_schemas::spelling::quoted;

use super::lines::{self, print_all};
use super::memory::Which;
use super::table::print_rows;
use crate::engine::explain::printable_lines;
use crate::operations::actor::Actor;
use crate::operations::users;
use crate::settings::{ConfigFile, StoreOptions};

/// Read the audit log: a fact's history, a consignment's, the rules fired and recent changes
#[derive(Args)]
#[command(after_help = "\
Examples:
  waybill audit changes --store sqlite:waybill.db
  waybill audit consignment c-1001 --store sqlite:waybill.db")]
pub struct Audit {
    #[command(subcommand)]
    view: View,

    #[command(flatten)]
    store: StoreOptions,
}

#[derive(Subcommand)]
enum View {
    /// Every change to one fact, oldest first
    #[command(after_help = "Examples:\n  waybill audit history blocked_account acme")]
    History(Which),
    /// A consignment's trails, and the facts and messages that came from it, oldest first
    #[command(after_help = "Examples:\n  waybill audit consignment c-1001")]
    Consignment {
        /// The consignment's id
        id: String,
    },
    /// Changes to facts, newest first
    #[command(
        alias = "recent",
        after_help = "Examples:\n  waybill audit changes --limit 100"
    )]
    Changes(Latest),
    /// Rules that fired, newest first
    #[command(after_help = "Examples:\n  waybill audit rules")]
    Rules(Latest),
    /// The text of a rule set, as it stood
    #[command(after_help = "Examples:\n  waybill audit rule-set 3f9a1c07be52")]
    RuleSet {
        /// An event's `versions.rules`, or a firing's `rule_set`
        id: String,
    },
    /// Events and dead letters, newest first
    #[command(after_help = "Examples:\n  waybill audit trails --limit 1")]
    Trails(Latest),
    /// Messages posted and acknowledged, newest first
    #[command(after_help = "Examples:\n  waybill audit messages")]
    Messages(Latest),
    /// Who signed in, decided a hold, or changed a list or a user, newest first
    #[command(after_help = "Examples:\n  waybill audit people")]
    People(Latest),
}

#[derive(Args)]
struct Latest {
    /// The most entries to print
    #[arg(long, value_name = "N", default_value_t = 50)]
    limit: usize,
}

impl Audit {
    pub fn execute(self, file: &ConfigFile) -> Result<()> {
        let memory = self.store.open(file)?;
        let recent = |subject, Latest { limit }| {
            print_all(memory.recent(subject)?.take(limit), lines::entry)
        };
        match self.view {
            View::History(which) => which.print_history(&memory),
            View::Consignment { id } => print_all(
                memory
                    .history(Subject::Consignment(&id))?
                    .into_iter()
                    .map(Ok),
                lines::entry,
            ),
            View::Changes(latest) => recent(Subject::Changes, latest),
            View::Rules(latest) => recent(Subject::Firings, latest),
            View::Trails(latest) => recent(Subject::Trails, latest),
            View::Messages(latest) => recent(Subject::Messages, latest),
            View::People(Latest { limit }) => {
                let deeds = users::activity(&memory, &Actor::at_command_line(None), limit)?;
                let head = ["WHEN", "WHO", "ACTION", "CONSIGNMENT", "ABOUT"];
                print_rows(head, &deeds, |deed| {
                    let consignment = deed.consignment.as_deref().unwrap_or_default();
                    let about = deed.about.as_deref().unwrap_or_default();
                    [&*deed.at, &deed.who, &deed.action, consignment, about].map(String::from)
                })
            }
            View::RuleSet { id } => {
                let text = memory
                    .rule_set(&id)?
                    .with_context(|| format!("the store has no rule set {}", quoted(&id)))?;
                let mut out = super::results();
                writeln!(out, "{}", printable_lines(&text))?;
                Ok(out.flush()?)
            }
        }
    }
}
