//! The products that holds wait for, and the codes that could be theirs.

use std::collections::HashMap;
use std::sync::Arc;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use waybill_goods::{Nomenclature, Suggester};
use waybill_memory::{Memory, Product};
use waybill_schemas::spelling::quoted;
use waybill_schemas::{Item, Text};

use super::actor::{Actor, Role};
use super::failure::{Failure, Result};
use super::hold_cache::HoldCache;
use super::hold_list::commonest;

const PRODUCTS_SHOWN: usize = 50;
pub const CODES_SHOWN: usize = 12;

pub struct Tariff {
    pub nomenclature: Nomenclature,
    suggester: Suggester,
}

#[derive(Serialize, JsonSchema)]
pub struct Code {
    pub hs_code: Text,
    pub text: Text,
}

#[derive(Serialize, JsonSchema)]
pub struct WaitingProduct {
    pub account: Option<Text>,
    pub sku: Option<Text>,
    pub description: Option<Text>,
    /// How many orders it holds up.
    pub holds: usize,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Confirmation {
    pub account: Option<Text>,
    pub sku: Option<Text>,
    /// What the product is known by where it has no SKU.
    pub description: Option<Text>,
    pub hs_code: Text,
}

#[derive(Serialize, JsonSchema)]
pub struct Confirmed {
    /// How many holds are being enriched again.
    pub resubmitted: usize,
}

impl Tariff {
    pub fn new(nomenclature: Nomenclature) -> Self {
        Self {
            suggester: Suggester::new(&nomenclature),
            nomenclature,
        }
    }

    /// By words, or by the first digits of a code.
    pub fn search(&self, query: &str) -> Vec<Code> {
        let lines = self
            .nomenclature
            .search(&self.suggester, query, CODES_SHOWN)
            .into_iter();
        lines.map(|line| self.code(line.code)).collect()
    }

    /// The likeliest first.
    pub fn candidates(&self, description: &str) -> Vec<Code> {
        let candidates = self.suggester.suggest(description, &[]).candidates;
        candidates
            .iter()
            .map(|one| self.code(&one.hs_code))
            .collect()
    }

    pub fn code(&self, digits: &str) -> Code {
        Code {
            hs_code: digits.into(),
            text: self
                .nomenclature
                .describe(digits)
                .unwrap_or_default()
                .into(),
        }
    }
}

pub fn digits_of(typed: &str, nomenclature: &Nomenclature) -> Result<Text> {
    let checked = nomenclature.check(typed);
    match checked.fault {
        Some(fault) => Err(Failure::Invalid(format!(
            "{} {fault} (checked against {})",
            quoted(typed),
            nomenclature.edition()
        ))),
        None => Ok(checked.digits.unwrap_or_default()),
    }
}

/// Those that hold up the most orders.
pub fn waiting(cache: &Arc<HoldCache>) -> Result<Vec<WaitingProduct>> {
    let lines = cache.lines()?;
    let counts = commonest(lines.iter().flat_map(|line| &line.products), PRODUCTS_SHOWN);
    let mut examples: HashMap<_, _> = counts.iter().map(|count| (&count.name, "")).collect();
    for line in lines.iter() {
        for product in &line.products {
            examples.entry(product).and_modify(|hold| *hold = &line.id);
        }
    }
    let ids: Vec<_> = counts.iter().map(|count| examples[&count.name]).collect();
    let holds = cache.memory.holds(&ids)?;
    let products = counts.iter().zip(holds).filter_map(|(count, hold)| {
        let case = hold?.case;
        let account = case.account.as_deref().unwrap_or_default();
        let is_it = |product: &Product| product.key(account).as_ref() == Some(&count.name);
        let product = case.products.into_iter().find(is_it)?;
        Some(WaitingProduct {
            account: case.account,
            sku: product.sku,
            description: product.description,
            holds: count.holds,
        })
    });
    Ok(products.collect())
}

/// Gives the product its code in every order that waits for it, and in later ones.
pub fn confirm(
    memory: &Memory,
    nomenclature: &Nomenclature,
    actor: &Actor,
    confirmation: Confirmation,
) -> Result<Confirmed> {
    actor.require(Role::Reviewer)?;
    let code = digits_of(&confirmation.hs_code, nomenclature)?;
    let item = Item {
        sku: confirmation.sku.filter(|sku| !sku.trim().is_empty()),
        description: confirmation
            .description
            .filter(|text| !text.trim().is_empty()),
        ..Item::default()
    };
    let account = confirmation.account.unwrap_or_default();
    let resubmitted = memory.confirm_product(&account, &Product::of(0, &item), &code)?;
    Actor::record(memory, actor.act("confirmed_product", Some(&code))).map_err(Failure::from)?;
    Ok(Confirmed { resubmitted })
}
