//! Who is asking, and what their role lets them do.

use std::fmt;

use clap::ValueEnum;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use waybill_memory::{Act, Error, Memory};
use waybill_schemas::Text;

use super::failure::{Failure, Result};

#[derive(
    Debug,
    Clone,
    Copy,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Serialize,
    Deserialize,
    JsonSchema,
    ValueEnum,
)]
#[serde(rename_all = "snake_case")]
pub enum Role {
    /// Reads, and enriches without keeping anything
    Viewer,
    /// Also decides holds, and confirms products
    Reviewer,
    /// Also redrives dead letters, edits every list, and manages users
    Admin,
}

impl fmt::Display for Role {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Viewer => "viewer",
            Self::Reviewer => "reviewer",
            Self::Admin => "admin",
        })
    }
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct Actor {
    pub name: Text,
    pub role: Role,
}

impl Actor {
    /// Whoever can open the store can do anything to it, under any name.
    pub fn at_command_line(name: Option<&str>) -> Self {
        let name = name.map(|name| format!("{name} (command line)"));
        Self {
            name: name.as_deref().unwrap_or("command line").into(),
            role: Role::Admin,
        }
    }

    pub fn is(&self, role: Role) -> bool {
        self.role >= role
    }

    pub fn require(&self, role: Role) -> Result<()> {
        let refusal = || format!("this takes the role {role}, and yours is {}", self.role);
        match self.is(role) {
            true => Ok(()),
            false => Err(Failure::Forbidden(refusal())),
        }
    }

    pub fn act(&self, action: &str, about: Option<&str>) -> Act {
        Act {
            who: self.name.clone(),
            action: action.into(),
            about: about.map(Text::from),
            consignment: None,
        }
    }

    /// For what was done in a transaction of its own.
    pub fn record(memory: &Memory, act: Act) -> Result<(), Error> {
        memory.transaction(|tx| {
            tx.acted(act.clone());
            Ok(())
        })
    }
}
