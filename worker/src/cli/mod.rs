//! The command line: one file for each command.

mod audit;
mod catalogue;
mod check;
mod data;
mod data_doors;
mod demo;
mod demo_console;
mod diff;
mod dlq;
mod ending;
mod enrich;
mod explain;
mod generate;
mod holds;
mod lines;
mod memory;
mod memory_copy;
mod output;
mod party_lists;
mod queue;
#[cfg(test)]
mod reference;
mod resolve;
mod rules;
mod run;
mod serve;
mod table;
mod users;

use std::io::{self, ErrorKind, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use clap::{CommandFactory, FromArgMatches, Parser, Subcommand};

use crate::engine::explain::printable_lines;
use crate::settings::{self, ConfigFile, secret};
use crate::telemetry::{LogOptions, print_error};
use output::results;

/// For a wrong call or setting, and for whatever else stops a command.
const FAILED: u8 = 2;

const EXAMPLES: &str = "\
Examples:
  waybill demo
  waybill generate 5 | waybill enrich
  waybill generate 1 | waybill explain
  waybill run --brokers localhost:9092 --create-topics

Settings come from flags, then WAYBILL_* variables, then the --config file.";

/// Enriches parcel consignments from Kafka on a blackboard, exactly once
#[derive(Parser)]
#[command(name = "waybill", version, after_help = EXAMPLES, max_term_width = 120)]
struct Cli {
    #[command(subcommand)]
    command: Command,

    /// A TOML file of settings
    #[arg(long, global = true, env = "WAYBILL_CONFIG", value_name = "FILE")]
    config: Option<PathBuf>,

    #[command(flatten)]
    log: LogOptions,
}

#[derive(Subcommand)]
enum Command {
    Demo(demo::Demo),
    Run(run::Run),
    Serve(Box<serve::Serve>),
    Enrich(enrich::Enrich),
    Generate(generate::Generate),
    Explain(explain::Explain),
    Dlq(dlq::Dlq),
    Check(check::Check),
    Diff(diff::Diff),
    Memory(memory::MemoryCommand),
    Queue(queue::Queue),
    Users(users::Users),
    Audit(audit::Audit),
    Rules(rules::Rules),
    Catalogue(catalogue::Catalogue),
    Data(data::Data),
    /// Print a shell's completion script
    #[command(after_help = "\
Examples:
  waybill completions bash > ~/.local/share/bash-completion/completions/waybill
  waybill completions zsh > ~/.zfunc/_waybill
  waybill completions fish > ~/.config/fish/completions/waybill.fish")]
    Completions {
        /// The shell to complete for
        shell: clap_complete::Shell,
    },
}

impl Command {
    fn execute(self, file: &ConfigFile) -> Result<ExitCode> {
        match self {
            Self::Enrich(command) => return command.execute(file),
            Self::Dlq(command) => return command.execute(file),
            Self::Demo(command) => command.execute()?,
            Self::Run(command) => command.execute(file)?,
            Self::Serve(command) => command.execute(file)?,
            Self::Generate(command) => command.execute(file)?,
            Self::Explain(command) => command.execute(file)?,
            Self::Check(command) => command.execute(file)?,
            Self::Diff(command) => command.execute(file)?,
            Self::Memory(command) => command.execute(file)?,
            Self::Queue(command) => command.execute(file)?,
            Self::Users(command) => command.execute(file)?,
            Self::Audit(command) => command.execute(file)?,
            Self::Rules(command) => command.execute(file)?,
            Self::Catalogue(command) => command.execute(file)?,
            Self::Data(command) => command.execute()?,
            Self::Completions { shell } => {
                // The generator panics if it cannot write, as to a closed pipe.
                let mut script = Vec::new();
                clap_complete::generate(shell, &mut Cli::command(), "waybill", &mut script);
                io::stdout().write_all(&script)?;
            }
        }
        Ok(ExitCode::SUCCESS)
    }
}

/// Runs the `waybill` command line, with every contributor that is linked into the program.
///
/// Threads may still be at work when it returns, so pass its code to [`exit_now`](crate::exit_now).
pub fn main() -> ExitCode {
    let arguments: Vec<_> = std::env::args_os().collect();
    let file = match settings::config_path(&arguments)
        .map_or_else(|| checked(ConfigFile::default()), |path| load_config(&path))
    {
        Ok(file) => file,
        Err(error) => {
            print_error(&error);
            return FAILED.into();
        }
    };
    let parsed = settings::layered(Cli::command(), &file)
        .try_get_matches_from(arguments)
        .and_then(|matches| Cli::from_arg_matches(&matches));
    let Cli { command, log, .. } = match parsed {
        Ok(cli) => cli,
        Err(mistake) if mistake.use_stderr() => {
            eprintln!(
                "{}",
                printable_lines(&secret::conceal(&mistake.to_string()))
            );
            return FAILED.into();
        }
        Err(help) => {
            drop(help.print());
            return ExitCode::SUCCESS;
        }
    };
    log.install();
    ending::run(move || {
        command.execute(&file).unwrap_or_else(|error| {
            // A reader such as `head` has all that it wants.
            if error
                .downcast_ref::<io::Error>()
                .is_some_and(|error| error.kind() == ErrorKind::BrokenPipe)
            {
                return ExitCode::SUCCESS;
            }
            log.report(&error);
            FAILED.into()
        })
    })
}

fn load_config(path: &std::path::Path) -> Result<ConfigFile> {
    checked(ConfigFile::load(path)?)
}

fn checked(file: ConfigFile) -> Result<ConfigFile> {
    settings::check_names(&Cli::command(), &file).map(|()| file)
}
