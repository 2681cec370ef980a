//! `waybill dlq`: inspect dead letters, and send them back.

use std::io::{IsTerminal, Write};
use std::process::ExitCode;

use anyhow::Result;
use clap::{Args, Subcommand};
use waybill_schemas::spelling::printable;

use crate::dead_letters::{DeadLetterOptions, DeadLetters, Filter, Letter};
use crate::engine::explain::Story;
use crate::operations::dead_letters::{Selection, select, summarise};
use crate::operations::redrive::{Redrive, redrive};
use crate::settings::ConfigFile;

/// Inspect dead letters, and send them back through the retry topic
#[derive(Args)]
#[command(after_help = "\
Examples:
  waybill dlq list --since 2h
  waybill dlq show 0:17
  waybill dlq redrive --reason unsettled --dry-run")]
pub struct Dlq {
    #[command(subcommand)]
    action: Action,
}

#[derive(Subcommand)]
enum Action {
    /// Count dead letters by reason, with the commonest messages
    #[command(after_help = "\
Examples:
  waybill dlq list --brokers localhost:9092
  waybill dlq list --since 2h --json")]
    List {
        /// Print a line of JSON for each reason
        #[arg(long)]
        json: bool,

        #[command(flatten)]
        letters: Letters,
    },
    /// Explain dead letters: the cause, and the board pass by pass
    #[command(after_help = "\
Examples:
  waybill dlq show --reason unsettled --limit 3
  waybill dlq show 0:17 --raw | waybill explain --max-passes 20")]
    Show {
        #[command(flatten)]
        show: Show,

        #[command(flatten)]
        letters: Letters,
    },
    /// Send dead letters back to the worker, each once, however often this is run or killed
    #[command(after_help = "\
Examples:
  waybill dlq redrive --reason unsettled --dry-run
  waybill dlq redrive --since 2027-01-02T08:00Z --max-attempts 2")]
    Redrive {
        #[command(flatten)]
        options: RedriveOptions,

        #[command(flatten)]
        letters: Letters,
    },
}

#[derive(Args)]
struct Letters {
    #[command(flatten)]
    filter: Filter,

    #[command(flatten)]
    dead_letters: DeadLetterOptions,
}

#[derive(Args)]
struct RedriveOptions {
    /// Say what would be sent, and change nothing
    #[arg(long)]
    dry_run: bool,

    /// Send no more than this many
    #[arg(long, value_name = "N")]
    limit: Option<u64>,

    /// Send letters that another consumer group wrote, too
    #[arg(long)]
    any_group: bool,
}

#[derive(Args)]
struct Show {
    /// Include letters that were sent back
    #[arg(long)]
    all: bool,

    /// Show no more than this many
    #[arg(long, value_name = "N")]
    limit: Option<usize>,

    /// Print a line of JSON for each letter, which `explain` can read
    #[arg(long, conflicts_with = "raw")]
    json: bool,

    /// Print the original values as they are, with a line break between them
    #[arg(long)]
    raw: bool,
}

impl Dlq {
    pub fn execute(self, file: &ConfigFile) -> Result<ExitCode> {
        match self.action {
            Action::List { json, letters } => list(
                &DeadLetters::open(letters.dead_letters, file)?,
                &letters.filter,
                json,
            )?,
            Action::Show { show, letters } => show.execute(
                &DeadLetters::open(letters.dead_letters, file)?,
                &letters.filter,
            )?,
            Action::Redrive { options, letters } => {
                return send_back(
                    &mut DeadLetters::open(letters.dead_letters, file)?,
                    &letters.filter,
                    &options,
                );
            }
        }
        Ok(ExitCode::SUCCESS)
    }
}

fn list(dead_letters: &DeadLetters, filter: &Filter, as_json: bool) -> Result<()> {
    let summary = summarise(dead_letters, filter)?;
    let mut out = super::results();
    match as_json {
        _ if summary.is_empty() => report_none(dead_letters),
        true => summary
            .to_json()
            .try_for_each(|group| writeln!(out, "{group}"))?,
        false => write!(out, "{summary}")?,
    }
    Ok(out.flush()?)
}

fn report_none(dead_letters: &DeadLetters) {
    eprintln!(
        "No such dead letters on {}.",
        dead_letters.topics.dead_letter
    );
}

impl Show {
    fn execute(&self, dead_letters: &DeadLetters, filter: &Filter) -> Result<()> {
        let selection = Selection {
            includes_sent_back: self.all,
            limit: self.limit,
        };
        let mut out: Box<dyn Write> = match self.raw {
            true => Box::new(super::output::exact_results()),
            false => Box::new(super::results()),
        };
        let shown = select(dead_letters, filter, &selection, |before, letter| {
            Ok(self.write(&mut out, dead_letters, letter, before == 0)?)
        })?;
        if shown == 0 {
            report_none(dead_letters);
        }
        Ok(out.flush()?)
    }

    fn write(
        &self,
        out: &mut impl Write,
        dead_letters: &DeadLetters,
        letter: &Letter,
        is_first: bool,
    ) -> std::io::Result<()> {
        if !is_first && !self.json {
            writeln!(out)?;
        }
        match (self.raw, self.json) {
            // A terminal would obey the control characters in a record.
            (true, _) if std::io::stdout().is_terminal() => writeln!(
                out,
                "{}",
                crate::engine::explain::printable_lines(&String::from_utf8_lossy(&letter.value))
            ),
            (true, _) => out.write_all(&letter.value),
            (_, true) => writeln!(out, "{}", letter.to_json(&dead_letters.readable(letter))),
            _ => {
                let json = letter.to_json(&dead_letters.readable(letter));
                let state = if letter.is_sent_back {
                    "sent back"
                } else {
                    "waiting"
                };
                let [failed_at, key] = ["failed_at", "key"]
                    .map(|name| printable(json[name].as_str().unwrap_or("none")));
                writeln!(
                    out,
                    "== {} ({state}): attempt {} failed at {failed_at}",
                    letter.place,
                    letter.attempts()
                )?;
                writeln!(
                    out,
                    "   from {}, key {key}, {} bytes",
                    printable(&letter.source()),
                    letter.value.len()
                )?;
                write!(out, "{}", Story::of(&json, None))
            }
        }
    }
}

/// Exits with 1 if a letter had to be left because of its size.
fn send_back(
    dead_letters: &mut DeadLetters,
    filter: &Filter,
    options: &RedriveOptions,
) -> Result<ExitCode> {
    let how = Redrive {
        is_dry_run: options.dry_run,
        limit: options.limit,
        takes_any_group: options.any_group,
    };
    let outcome = redrive(dead_letters, filter, &how)?;
    let mut out = super::results();
    let retry = dead_letters.topics.retry();
    let verb = if options.dry_run {
        "Would send"
    } else {
        "Sent"
    };
    let noun = if outcome.total() == 1 {
        "letter"
    } else {
        "letters"
    };
    writeln!(out, "{verb} {} dead {noun} to {retry}.", outcome.total())?;
    for (reason, count) in &outcome.sent {
        writeln!(out, "{count:7} {}", printable(reason))?;
    }
    if outcome.sent_before > 0 {
        writeln!(out, "Sent back earlier: {}.", outcome.sent_before)?;
    }
    for (group, count) in &outcome.other_groups {
        writeln!(
            out,
            "Left for the group {group:?}, which wrote them: {count}. Name it with --group, or add --any-group."
        )?;
    }
    for place in &outcome.too_large {
        writeln!(
            out,
            "Left {place}, which is too large for {retry}. Raise that topic's max.message.bytes and run this again."
        )?;
    }
    out.flush()?;
    Ok(ExitCode::from(u8::from(!outcome.too_large.is_empty())))
}
