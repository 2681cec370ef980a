//! Any consignment by its id: how it stands, and what has happened to it.

use clap::Args;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use waybill_memory::{Error, Event, Memory, Name, Subject};
use waybill_schemas::Text;
use waybill_schemas::spelling::quoted;

use super::failure::{Failure, Result};

#[derive(Args, Serialize, Deserialize, JsonSchema)]
pub struct Which {
    /// The consignment's id
    pub id: String,
    /// Whose it is, where two accounts use the id
    #[arg(long, value_name = "NAME")]
    pub account: Option<String>,
    /// The consumer group, where two have it in this store
    #[arg(long, value_name = "NAME")]
    pub group: Option<String>,
}

#[derive(Serialize, JsonSchema)]
pub struct Standing {
    pub id: Text,
    pub account: Text,
    pub group: Text,
    /// That of its latest event, or `deleted`.
    pub status: Text,
    /// The id of its open hold.
    pub hold: Option<Text>,
    /// It is to be enriched again, and the new event is not out yet.
    pub is_due: bool,
    pub is_rejected: bool,
    pub has_worker: bool,
}

#[derive(Serialize, JsonSchema)]
pub struct Happening {
    pub at: String,
    /// `published`, or what a person did.
    pub action: Text,
    pub who: Option<Text>,
    /// The event or the dead letter.
    pub outcome: Option<Value>,
}

impl Which {
    fn among(&self, memory: &Memory) -> Result<Vec<waybill_memory::Standing>> {
        let fits =
            |wanted: &Option<String>, own: &str| wanted.as_ref().is_none_or(|name| name == own);
        let mut found = memory.standing(&self.id)?;
        found.retain(|one| fits(&self.account, &one.name.account));
        found.retain(|one| fits(&self.group, &one.name.group));
        Ok(found)
    }
}

/// The one consignment that is meant.
pub fn find(memory: &Memory, which: &Which) -> Result<Name> {
    let found = which.among(memory)?.into_iter();
    let names: Vec<_> = found.map(|one| one.name).collect();
    match &names[..] {
        [] => Err(Error::NoSuchConsignment(which.id.clone()).into()),
        [name] => Ok(name.clone()),
        [.., one, other] if one.account == other.account => Err(Failure::Invalid(format!(
            "the groups {} and {} each have that consignment; name one with --group",
            quoted(&one.group),
            quoted(&other.group)
        ))),
        _ => Err(Failure::from(Error::Ambiguous {
            id: which.id.clone(),
            accounts: names.into_iter().map(|name| name.account.into()).collect(),
        })),
    }
}

/// One for each account and group that has the id.
pub fn standing(memory: &Memory, which: &Which) -> Result<Vec<Standing>> {
    let found = which.among(memory)?;
    let described = |one: waybill_memory::Standing| {
        Ok(Standing {
            has_worker: memory.has_worker(&one.name.group)?,
            id: one.name.id,
            account: one.name.account,
            group: one.name.group,
            status: one.status,
            hold: one.hold,
            is_due: one.is_due,
            is_rejected: one.is_rejected,
        })
    };
    found.into_iter().map(described).collect()
}

/// Of every consignment with this id, the latest first.
pub fn history(memory: &Memory, id: &str) -> Result<Vec<Happening>> {
    let mut happenings = Vec::new();
    for entry in memory.recent(Subject::Consignment(id))? {
        let entry = entry?;
        let at = format!("{:.0}", entry.at);
        happenings.push(match entry.event {
            Event::Trail(trail) => Happening {
                at,
                action: "published".into(),
                who: None,
                outcome: serde_json::from_str(&trail.outcome).ok(),
            },
            Event::Act(act) => Happening {
                at,
                action: act.action,
                who: Some(act.who),
                outcome: None,
            },
            _ => continue,
        });
    }
    Ok(happenings)
}

/// `None` where the audit log no longer has it, or is on another host.
pub fn last_event(memory: &Memory, name: &Name) -> Result<Option<Value>> {
    match memory.last_event(name) {
        Err(Error::NoAuditStore) => Ok(None),
        json => Ok(json?.and_then(|json| serde_json::from_str(&json).ok())),
    }
}
