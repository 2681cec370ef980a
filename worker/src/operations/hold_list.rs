//! The open holds in pages, with counts, and the overview of the queue.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;
use std::time::Duration;

use clap::{Args, ValueEnum};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use waybill_memory::Hold;
use waybill_schemas::{Issue, Text};

use super::failure::Result;
use super::hold_cache::{HoldCache, Line, reasons_of};
use super::written;

pub const USUAL_PAGE: usize = 50;
const LARGEST_PAGE: usize = 500;
const COUNTS_SHOWN: usize = 30;
/// Each band of the queue's age, with the minutes at which it ends.
const AGES: [(&str, i64); 5] = [
    ("under 15 minutes", 15),
    ("15 to 60 minutes", 60),
    ("1 to 4 hours", 240),
    ("4 to 24 hours", 1_440),
    ("over a day", i64::MAX),
];

#[derive(Clone, Default, Args, Serialize, Deserialize, JsonSchema)]
pub struct HoldQuery {
    /// Words of the id, account, recipient, place or goods
    #[arg(long, value_name = "WORDS")]
    pub search: Option<String>,
    /// Only those held for the issue with this code
    #[arg(long, value_name = "CODE")]
    pub reason: Option<String>,
    /// Only this account's
    #[arg(long, value_name = "NAME")]
    pub account: Option<String>,
    /// Which come first [default: priority]
    #[arg(long, value_enum, value_name = "priority|oldest|newest")]
    pub order: Option<Order>,
    /// How many to pass over
    #[arg(long, value_name = "N")]
    pub offset: Option<u32>,
    /// The most to list, up to 500 [default: 50]
    #[arg(long, value_name = "N")]
    pub limit: Option<u32>,
}

#[derive(Clone, Copy, PartialEq, ValueEnum, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Order {
    Priority,
    Oldest,
    Newest,
}

#[derive(Serialize, JsonSchema)]
pub struct HoldPage {
    pub holds: Vec<Listed>,
    /// How many match, on all pages.
    pub total: usize,
    /// The `offset` of the next page, if there is one.
    pub next: Option<u32>,
    /// The commonest among those that match all but the `reason`.
    pub reasons: Vec<Count>,
    /// The commonest among those that match all but the `account`.
    pub accounts: Vec<Count>,
}

#[derive(Serialize, JsonSchema)]
pub struct Listed {
    /// The hold's. It changes when the content or the reasons do.
    pub id: Text,
    pub consignment_id: Text,
    pub account: Option<Text>,
    pub priority: i64,
    pub opened_at: String,
    pub reasons: Vec<Text>,
    pub issues: Vec<Issue>,
    /// Who has it open.
    pub viewer: Option<Text>,
    /// As the shipper sent it.
    pub consignment: Value,
}

#[derive(Serialize, JsonSchema)]
pub struct Count {
    pub name: Text,
    pub holds: usize,
}

#[derive(Serialize, JsonSchema)]
pub struct Overview {
    pub holds: usize,
    pub oldest: Option<String>,
    pub reasons: Vec<Count>,
    pub ages: Vec<Count>,
    /// For each of the last 24 hours, the consignments sent then, by the status of their first event.
    pub hours: BTreeMap<String, BTreeMap<Text, u64>>,
}

impl Overview {
    /// Over all of its hours.
    pub fn statuses(&self) -> BTreeMap<&str, u64> {
        let mut totals = BTreeMap::new();
        for (status, count) in self.hours.values().flatten() {
            *totals.entry(status.as_str()).or_default() += count;
        }
        totals
    }
}

impl Listed {
    pub fn of(hold: &Hold, viewers: &HashMap<String, Text>) -> Self {
        Self {
            id: hold.id.clone(),
            consignment_id: hold.case.id.clone(),
            account: hold.case.account.clone(),
            priority: hold.priority,
            opened_at: written(hold.opened_at),
            reasons: reasons_of(hold),
            issues: hold.case.issues.clone(),
            viewer: viewers.get(hold.id.as_str()).cloned(),
            consignment: serde_json::from_str(hold.case.consignment.get()).unwrap_or_default(),
        }
    }
}

/// The commonest first.
pub(super) fn commonest<'a>(names: impl Iterator<Item = &'a Text>, most: usize) -> Vec<Count> {
    let mut counts: HashMap<&Text, usize> = HashMap::new();
    names.for_each(|name| *counts.entry(name).or_default() += 1);
    let mut counts = Vec::from_iter(counts);
    counts.sort_unstable_by_key(|&(name, holds)| (Reverse(holds), name));
    let first = counts.into_iter().take(most);
    first
        .map(|(name, holds)| Count {
            name: name.clone(),
            holds,
        })
        .collect()
}

pub fn list(cache: &Arc<HoldCache>, query: &HoldQuery) -> Result<HoldPage> {
    let lines = cache.lines()?;
    let search = query.search.as_deref().unwrap_or_default().to_lowercase();
    let words: Vec<_> = search.split_whitespace().collect();
    let is_found = |line: &&Line| words.iter().all(|word| line.words.contains(word));
    let found: Vec<&Line> = lines.iter().map(Arc::as_ref).filter(is_found).collect();

    let reason = query.reason.as_deref().filter(|code| !code.is_empty());
    let account = query.account.as_deref().filter(|name| !name.is_empty());
    let has_reason =
        |line: &&Line| reason.is_none_or(|code| line.reasons.iter().any(|own| own == code));
    let has_account = |line: &&Line| account.is_none_or(|name| line.account == name);
    let of_account = found.iter().copied().filter(has_account);
    let of_reason = found.iter().copied().filter(has_reason);
    let mut matching: Vec<_> = of_account.clone().filter(has_reason).collect();
    match query.order {
        None | Some(Order::Priority) => {}
        Some(Order::Oldest) => matching.sort_by_cached_key(|line| line.opened_at),
        Some(Order::Newest) => matching.sort_by_cached_key(|line| Reverse(line.opened_at)),
    }

    let offset = query.offset.unwrap_or(0) as usize;
    let limit = query
        .limit
        .map_or(USUAL_PAGE, |limit| limit as usize)
        .clamp(1, LARGEST_PAGE);
    let page = matching.iter().skip(offset).take(limit);
    let ids: Vec<_> = page.map(|line| line.id.as_str()).collect();
    // From the store, so that nothing decided or erased since the last refresh is shown.
    let holds = cache.memory.holds(&ids)?;
    let viewers = cache.memory.viewers()?;
    Ok(HoldPage {
        holds: holds
            .iter()
            .flatten()
            .map(|hold| Listed::of(hold, &viewers))
            .collect(),
        total: matching.len(),
        next: (offset + limit < matching.len()).then_some((offset + limit) as u32),
        reasons: commonest(of_account.flat_map(|line| &line.reasons), COUNTS_SHOWN),
        accounts: commonest(of_reason.map(|line| &line.account), COUNTS_SHOWN),
    })
}

pub fn overview(cache: &Arc<HoldCache>) -> Result<Overview> {
    let lines = cache.lines()?;
    let now = cache.memory.begin()?.time_in(Duration::ZERO);
    let mut ages = Vec::from(AGES.map(|(name, _)| Count {
        name: name.into(),
        holds: 0,
    }));
    for line in lines.iter() {
        let minutes = (now.0 - line.opened_at.0) / 60_000;
        ages[AGES.partition_point(|&(_, end)| end <= minutes)].holds += 1;
    }
    let hours = cache.memory.hours()?.into_iter();
    Ok(Overview {
        holds: lines.len(),
        oldest: lines.iter().map(|line| line.opened_at).min().map(written),
        reasons: commonest(lines.iter().flat_map(|line| &line.reasons), COUNTS_SHOWN),
        ages,
        hours: hours
            .map(|(hour, statuses)| (written(hour), statuses))
            .collect(),
    })
}
