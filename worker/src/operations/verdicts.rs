//! Deciding holds in someone's name, and taking a verdict back.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use waybill_goods::Nomenclature;
use waybill_memory::{Act, Memory, Resolution};
use waybill_schemas::Text;
use waybill_shared_facts::review::{Decision, Verdict};

use super::actor::{Actor, Role};
use super::changes::Changes;
use super::consignments::{self, Which};
use super::failure::{Failure, Result};
use super::products::digits_of;

pub const MOST_AT_ONCE: usize = 500;

pub struct Reviewer<'a> {
    pub memory: &'a Memory,
    pub nomenclature: &'a Nomenclature,
    pub actor: &'a Actor,
    /// Whom the new event names.
    pub name: Option<Text>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Ruling {
    pub decision: Decision,
    #[serde(default)]
    pub changes: Changes,
    pub note: Option<Text>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Rulings {
    /// The ids of up to 500 holds.
    pub holds: Vec<Text>,
    pub decision: Decision,
    pub note: Option<Text>,
}

#[derive(Default)]
pub struct Decided {
    pub verdicts: Vec<Verdict>,
    pub refused: Vec<Refused>,
}

#[derive(Serialize, JsonSchema)]
pub struct Refused {
    pub hold: Text,
    pub message: String,
}

impl Reviewer<'_> {
    /// Codes may be written as people type them, and must be in the nomenclature.
    pub fn decide(&self, id: &str, ruling: Ruling) -> Result<Verdict> {
        self.actor.require(Role::Reviewer)?;
        let mut changes = ruling.changes;
        for code in changes.codes.values_mut() {
            *code = digits_of(code, self.nomenclature)?;
        }
        let answers = changes.answers(self.memory, id)?;
        let action = match ruling.decision {
            Decision::Release => "released",
            Decision::Reject => "rejected",
            Decision::Classify => "corrected",
        };
        let cleared = changes.false_matches.iter();
        let cleared: Vec<_> = cleared
            .map(|one| format!("cleared for {}:{}", one.list, one.id))
            .collect();
        let about = Some(cleared.join(", ")).filter(|about| !about.is_empty());
        let act = self.actor.act(action, about.as_deref());
        let resolution = Resolution {
            decision: ruling.decision,
            codes: changes.codes,
            corrections: changes.corrections,
            reviewer: self.name.clone(),
            note: ruling.note.filter(|note| !note.trim().is_empty()),
        };
        let memory = self.memory;
        Ok(memory.resolve_and_answer(id, &resolution, &answers, &act)?)
    }

    /// Each is decided on its own.
    pub fn decide_many(&self, rulings: Rulings) -> Result<Decided> {
        self.actor.require(Role::Reviewer)?;
        if rulings.holds.len() > MOST_AT_ONCE {
            return Err(Failure::TooLarge(format!(
                "decide up to {MOST_AT_ONCE} holds at once"
            )));
        }
        let mut decided = Decided::default();
        for hold in rulings.holds {
            let ruling = Ruling {
                decision: rulings.decision,
                changes: Changes::default(),
                note: rulings.note.clone(),
            };
            match self.decide(&hold, ruling) {
                Ok(verdict) => decided.verdicts.push(verdict),
                Err(failure @ Failure::Broken(_)) => return Err(failure),
                Err(failure) => decided.refused.push(Refused {
                    hold,
                    message: failure.to_string(),
                }),
            }
        }
        Ok(decided)
    }
}

pub fn reverse(memory: &Memory, actor: &Actor, which: &Which) -> Result<Verdict> {
    actor.require(Role::Reviewer)?;
    let verdict = memory.reverse(&consignments::find(memory, which)?)?;
    let act = Act {
        consignment: Some(verdict.id.to_string()),
        ..actor.act("reversed", None)
    };
    Actor::record(memory, act)?;
    Ok(verdict)
}
