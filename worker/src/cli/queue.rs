//! `waybill queue`: priority queues, and reviewers' verdicts.

use std::time::Duration;

use anyhow::{Context, Result};
use clap::{Args, Subcommand};
use waybill_memory::{NewMessage, Value};

use super::holds::{self, Confirm};
use super::lines::{self, print, print_all};
use super::memory::period;
use super::resolve::{Resolve, Show};
use crate::operations::actor::Actor;
use crate::operations::consignments::Which;
use crate::operations::hold_list::HoldQuery;
use crate::operations::verdicts;
use crate::settings::{ConfigFile, StoreOptions};

/// Post, read and acknowledge messages, and pass verdicts on consignments under review
#[derive(Args)]
#[command(after_help = "\
Examples:
  waybill queue read review --lease 10m --store sqlite:waybill.db
  waybill queue resolve ID --release --store sqlite:waybill.db")]
pub struct Queue {
    #[command(subcommand)]
    action: Action,

    #[command(flatten)]
    store: StoreOptions,
}

#[derive(Subcommand)]
enum Action {
    /// Post a message
    #[command(after_help = r#"Examples:
  waybill queue post alerts '{"text": "call acme"}' --priority 10"#)]
    Post {
        /// The queue
        name: String,
        /// The message's body
        json: String,
        /// The highest is read first
        #[arg(
            long,
            value_name = "N",
            default_value_t = 0,
            allow_negative_numbers = true
        )]
        priority: i64,
        /// The consignment whose erasure takes this message with it
        #[arg(long, value_name = "ID")]
        consignment: Option<String>,
    },
    /// Lease the first message and print it, if there is one
    #[command(after_help = "Examples:\n  waybill queue read review --lease 10m")]
    Read {
        /// The queue
        name: String,
        /// How long until it comes back, unless it is acknowledged
        #[arg(long, value_name = "TIME", default_value = "30s", value_parser = period)]
        lease: Duration,
    },
    /// Remove a message that has been dealt with. A consignment's hold needs `resolve` instead
    #[command(after_help = "Examples:\n  waybill queue ack ID")]
    Ack {
        /// The message's id
        id: String,
    },
    /// Print the messages not yet acknowledged: those waiting, first to last, then those leased
    #[command(after_help = "Examples:\n  waybill queue pending review")]
    Pending {
        /// The queue
        name: String,
    },
    /// List the holds: a table at a terminal, and otherwise a line of JSON for each
    #[command(after_help = "\
Examples:
  waybill queue holds
  waybill queue holds --reason code_suggested --account acme --order oldest")]
    Holds(HoldQuery),
    /// List the products whose commodity codes hold up the most orders
    #[command(after_help = "Examples:\n  waybill queue products")]
    Products,
    Show(Box<Show>),
    Resolve(Box<Resolve>),
    Confirm(Confirm),
    /// Take back the verdict on a consignment. The workers then enrich it again, and hold it if need be
    #[command(after_help = "Examples:\n  waybill queue reverse c-1001 --account acme")]
    Reverse {
        #[command(flatten)]
        which: Which,
        /// Who decided
        #[arg(long, value_name = "NAME")]
        reviewer: Option<String>,
    },
    /// Tell how a consignment stands: its status, its hold, and whether a new event is due
    #[command(after_help = "Examples:\n  waybill queue find c-1001")]
    Find(Which),
    /// Count the holds by reason and by age, and the last day's consignments by status
    #[command(after_help = "Examples:\n  waybill queue overview")]
    Overview,
}

impl Queue {
    pub fn execute(self, file: &ConfigFile) -> Result<()> {
        let memory = self.store.open(file)?;
        match self.action {
            Action::Post {
                name,
                json,
                priority,
                consignment,
            } => {
                // Through a value, which puts it on one line and keeps every digit.
                let body: Value = serde_json::from_str(&json)
                    .context(r#"a body is JSON, such as '{"text": "hello"}'"#)?;
                let body = serde_json::value::to_raw_value(&body)?;
                let message = NewMessage {
                    queue: name,
                    priority,
                    body,
                    consignment,
                };
                print_all(
                    [memory.transaction(|tx| tx.post(message.clone()))],
                    lines::message,
                )
            }
            Action::Read { name, lease } => {
                print_all(memory.read(&name, lease).transpose(), lines::message)
            }
            Action::Ack { id } => Ok(memory.transaction(|tx| tx.acknowledge(&id).map(drop))?),
            Action::Pending { name } => print_all(memory.pending(&name)?, lines::message),
            Action::Holds(query) => holds::list(memory, &query),
            Action::Products => holds::list_products(memory),
            Action::Show(show) => show.execute(&memory, file),
            Action::Resolve(resolve) => resolve.execute(&memory, file),
            Action::Confirm(confirm) => confirm.execute(&memory),
            Action::Reverse { which, reviewer } => {
                let actor = Actor::at_command_line(reviewer.as_deref());
                print(verdicts::reverse(&memory, &actor, &which)?)
            }
            Action::Find(which) => holds::find(&memory, &which),
            Action::Overview => holds::overview(memory),
        }
    }
}
