//! The lists that people keep: confirmed codes, and the blocklists and other types that rules declare.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use waybill_goods::Nomenclature;
use waybill_memory::{Answer, Fields, Memory, NewFact, SharedFact};
use waybill_schemas::Text;
use waybill_schemas::spelling::quoted;
use waybill_shared_facts::cleared_party;
use waybill_shared_facts::review::{
    self, CONFIRMED_DANGEROUS_GOODS, CONFIRMED_DESCRIPTION, CONFIRMED_SKU,
};

use super::actor::{Actor, Role};
use super::changes::check_danger_statement;
use super::failure::{Failure, Result};
use super::products::{self, Confirmation};

pub const ENTRIES_SHOWN: usize = 200;

#[derive(Serialize, JsonSchema)]
pub struct List {
    pub name: String,
    /// Those of the key first.
    pub fields: Vec<String>,
    /// The least role that may edit it.
    pub editor: Role,
}

#[derive(Serialize, JsonSchema)]
pub struct Entry {
    pub id: Text,
    pub fields: Value,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct NewEntry {
    pub fields: BTreeMap<String, Value>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct DangerEntry {
    #[serde(default)]
    account: Text,
    product: Text,
    dangerous_goods: Text,
}

pub fn all(memory: &Memory) -> Result<Vec<List>> {
    let reviewers_own = review::shapes().map(|shape| shape.name);
    let shapes = memory.info()?.shapes.into_values();
    let lists = shapes.map(|shape| {
        let others = shape
            .fields
            .keys()
            .filter(|field| !shape.key.contains(field));
        List {
            fields: shape.key.iter().chain(others).cloned().collect(),
            editor: match reviewers_own.contains(&shape.name) || shape.name == cleared_party::KIND {
                true => Role::Reviewer,
                false => Role::Admin,
            },
            name: shape.name,
        }
    });
    Ok(lists.collect())
}

fn find(memory: &Memory, name: &str) -> Result<List> {
    let list = all(memory)?.into_iter().find(|list| list.name == name);
    list.ok_or_else(|| Failure::Missing(format!("there is no list {}", quoted(name))))
}

pub fn entries(memory: &Memory, name: &str, search: &str) -> Result<Vec<Entry>> {
    find(memory, name)?;
    let facts: Box<dyn Iterator<Item = waybill_memory::Result<SharedFact>>> = match search.trim() {
        "" => Box::new(memory.facts(Some(name))?),
        words => Box::new(memory.search(Some(name), words)?),
    };
    let entry = |fact: SharedFact| Entry {
        fields: serde_json::to_value(&fact.fields).unwrap_or_default(),
        id: fact.id,
    };
    facts
        .take(ENTRIES_SHOWN)
        .map(|fact| Ok(entry(fact?)))
        .collect()
}

/// It replaces the entry that has the same key.
pub fn add(
    memory: &Memory,
    nomenclature: &Nomenclature,
    actor: &Actor,
    name: &str,
    new: NewEntry,
) -> Result<()> {
    actor.require(find(memory, name)?.editor)?;
    let json = serde_json::to_string(&new.fields).expect("fields are JSON");
    let misfit = |error: serde_json::Error| Failure::Invalid(error.to_string());
    if [CONFIRMED_SKU, CONFIRMED_DESCRIPTION].contains(&name) {
        let confirmation: Confirmation = serde_json::from_str(&json).map_err(misfit)?;
        return products::confirm(memory, nomenclature, actor, confirmation).map(drop);
    }
    if name == CONFIRMED_DANGEROUS_GOODS {
        let entry: DangerEntry = serde_json::from_str(&json).map_err(misfit)?;
        check_danger_statement(&entry.dangerous_goods)?;
        let answer = Answer::on_product(&entry.account, &entry.product, &entry.dangerous_goods);
        memory.answer(&answer)?;
        return Ok(Actor::record(
            memory,
            actor.act("added_to_list", Some(name)),
        )?);
    }
    let fields: Fields = serde_json::from_str(&json).map_err(misfit)?;
    memory.transaction(|tx| {
        tx.add(NewFact::new(name, fields.clone()))?;
        tx.acted(actor.act("added_to_list", Some(name)));
        Ok(())
    })
}

pub fn remove(memory: &Memory, actor: &Actor, name: &str, id: &str) -> Result<()> {
    actor.require(find(memory, name)?.editor)?;
    memory.transaction(|tx| {
        let removed = tx.remove(name, id)?;
        removed.ok_or_else(|| Failure::Missing("that entry is not on the list".into()))?;
        tx.acted(actor.act("removed_from_list", Some(name)));
        Ok(())
    })
}
