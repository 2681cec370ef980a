//! `waybill users`: who may sign in to the console.

use std::io::{IsTerminal, stdin};

use anyhow::{Result, ensure};
use clap::{Args, Subcommand};
use console::Term;

use super::lines::print;
use super::table::print_rows;
use crate::operations::actor::{Actor, Role};
use crate::operations::sessions;
use crate::operations::users::{self, NewUser};
use crate::settings::{ConfigFile, StoreOptions};

/// Add, list and remove the people who may sign in to the console
#[derive(Args)]
#[command(after_help = "Examples:\n  waybill users add sam --role admin --store sqlite:waybill.db")]
pub struct Users {
    #[command(subcommand)]
    action: Action,

    #[command(flatten)]
    store: StoreOptions,
}

#[derive(Subcommand)]
enum Action {
    /// Add a user, or give one a new role and password. The password is asked for, or read from standard input
    #[command(after_help = "Examples:\n  waybill users add sam --role reviewer")]
    Add {
        /// What they sign in with
        name: String,
        /// What they may do
        #[arg(long, value_enum, ignore_case = true)]
        role: Role,
    },
    /// List the users
    #[command(after_help = "Examples:\n  waybill users list")]
    List,
    /// Remove a user, and sign them out
    #[command(after_help = "Examples:\n  waybill users remove sam")]
    Remove {
        /// Their name
        name: String,
    },
    /// List who is signed in
    #[command(after_help = "Examples:\n  waybill users sessions")]
    Sessions,
    /// End every session of one person
    #[command(after_help = "Examples:\n  waybill users sign-out sam")]
    SignOut {
        /// Their name, as the console shows it
        name: String,
    },
}

impl Users {
    pub fn execute(self, file: &ConfigFile) -> Result<()> {
        let memory = self.store.open(file)?;
        let actor = Actor::at_command_line(None);
        match self.action {
            Action::Add { name, role } => {
                let password = Some(read_password()?);
                print(users::save(
                    &memory,
                    &actor,
                    NewUser {
                        name,
                        role,
                        password,
                    },
                )?)
            }
            Action::List => print_rows(["NAME", "ROLE"], &users::list(&memory, &actor)?, |user| {
                [user.name.to_string(), user.role.to_string()]
            }),
            Action::Sessions => {
                let sessions = sessions::list(&memory, &actor)?;
                print_rows(["NAME", "ROLE", "UNTIL"], &sessions, |one| {
                    let Actor { name, role } = &one.actor;
                    [name.to_string(), role.to_string(), one.expires_at.clone()]
                })
            }
            Action::Remove { name } => Ok(users::remove(&memory, &actor, &name)?),
            Action::SignOut { name } => {
                let ended = sessions::revoke(&memory, &actor, &name)?;
                print(serde_json::json!({"sessions_ended": ended}))
            }
        }
    }
}

fn read_password() -> Result<String> {
    if !stdin().is_terminal() {
        return Ok(stdin().lines().next().transpose()?.unwrap_or_default());
    }
    let ask = |prompt| {
        eprint!("{prompt}");
        Term::stderr().read_secure_line()
    };
    let password = ask("Password: ")?;
    ensure!(password == ask("Again: ")?, "the two passwords differ");
    Ok(password)
}
