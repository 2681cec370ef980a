//! What a reviewer changes in a held consignment, and answers about its goods and names.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use waybill_memory::{Answer, Hold, Memory};
use waybill_schemas::spelling::quoted;
use waybill_schemas::{
    Consignment, DangerStatement, ListedParty, PartyMatch, Rejection, Text, json,
};
use waybill_shared_facts::review::{self, Correction, Verdict};

use super::failure::{Failure, Result};

#[derive(Clone, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Changes {
    /// Commodity codes by the item's place, counted from 0. Each is confirmed for its product.
    pub codes: BTreeMap<usize, Text>,
    pub corrections: Vec<Correction>,
    /// `none`, `yes` or UN numbers, by the item's place. Each is confirmed for its product.
    pub dangerous_goods: BTreeMap<usize, Text>,
    /// Each clears that name, in this account, for that entry, until the entry changes.
    pub false_matches: Vec<FalseMatch>,
}

/// One of the event's `screening.matches`.
#[derive(Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct FalseMatch {
    pub screened: Text,
    pub list: Text,
    pub id: Text,
    /// Its `entry.digest`.
    pub digest: Text,
}

impl FalseMatch {
    pub fn of(found: &PartyMatch) -> Self {
        Self {
            screened: found.screened.clone(),
            list: found.list.clone(),
            id: found.id.clone(),
            digest: found.entry.digest.clone(),
        }
    }

    pub fn covers(&self, found: &PartyMatch) -> bool {
        self.list == found.list
            && self.id == found.id
            && self.digest == found.entry.digest
            && review::plain(&self.screened) == review::plain(&found.screened)
    }

    fn answer(&self, account: &str) -> Answer {
        let found = PartyMatch {
            screened: self.screened.clone(),
            list: self.list.clone(),
            id: self.id.clone(),
            entry: ListedParty {
                digest: self.digest.clone(),
                ..ListedParty::default()
            },
            ..PartyMatch::default()
        };
        Answer::on_false_match(account, &found)
    }
}

pub fn check_danger_statement(typed: &str) -> Result<()> {
    match typed.parse().map_err(Failure::Invalid)? {
        DangerStatement::Unstated => Err(Failure::Invalid(format!(
            "{} is no answer: give UN numbers such as UN3481, or yes, or none",
            quoted(typed)
        ))),
        _ => Ok(()),
    }
}

fn invalid(why: Rejection) -> Failure {
    Failure::Invalid(why.message)
}

fn of_item(item: usize, field: &str, value: &Text) -> Correction {
    Correction {
        path: format!("items[{item}].{field}").into(),
        value: value.clone(),
    }
}

impl Changes {
    pub fn is_empty(&self) -> bool {
        self.codes.is_empty()
            && self.corrections.is_empty()
            && self.dangerous_goods.is_empty()
            && self.false_matches.is_empty()
    }

    /// The hold's consignment under the verdict that stands, and then these.
    pub(super) fn applied(&self, memory: &Memory, hold: &Hold) -> Result<Consignment> {
        let decoded = json::decode(hold.case.consignment.get().as_bytes());
        let sent = decoded.map_err(invalid)?.consignment;
        let stored = memory
            .begin()?
            .fact(review::VERDICT, &review::fingerprint(&sent))?;
        let earlier = stored.and_then(|fact| Verdict::from_fields(&fact.fields));
        let earlier = earlier
            .iter()
            .map(|verdict| (&verdict.corrections, &verdict.codes));
        let mut all = Vec::new();
        for (corrections, codes) in earlier.chain([(&self.corrections, &self.codes)]) {
            all.extend(corrections.iter().cloned());
            for (&item, code) in codes {
                all.push(of_item(item, "hs_code", code));
            }
        }
        for (&item, statement) in &self.dangerous_goods {
            check_danger_statement(statement)?;
            if item >= sent.items.len() {
                return Err(Failure::Invalid(format!("there is no items[{item}]")));
            }
            all.push(of_item(item, "dangerous_goods", statement));
        }
        review::correct(&sent, &all).map_err(invalid)
    }

    /// Those that reach beyond this hold. An item that nothing names gets its answer as a correction instead.
    pub(super) fn answers(&mut self, memory: &Memory, id: &str) -> Result<Vec<Answer>> {
        if self.dangerous_goods.is_empty() && self.false_matches.is_empty() {
            return Ok(Vec::new());
        }
        let consignment = self.applied(memory, &memory.hold(id)?)?;
        let account = consignment.account.as_deref().unwrap_or_default();
        let cleared = self.false_matches.iter();
        let mut answers: Vec<_> = cleared.map(|one| one.answer(account)).collect();
        for (&place, statement) in &self.dangerous_goods {
            let item = consignment.items.get(place);
            match item.and_then(|item| Answer::on_dangerous_goods(account, item, statement)) {
                Some(answer) => answers.push(answer),
                None => {
                    let correction = of_item(place, "dangerous_goods", statement);
                    self.corrections.push(correction);
                }
            }
        }
        Ok(answers)
    }
}
