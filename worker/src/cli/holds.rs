//! The parts of `waybill queue` that list holds, their products and consignments, and confirm a product.

use std::path::PathBuf;

use anyhow::Result;
use clap::{ArgGroup, Args};
use waybill_goods::Nomenclature;
use waybill_memory::Memory;
use waybill_schemas::Text;

use super::lines::print;
use super::table::{print_one, print_rows};
use crate::operations::actor::Actor;
use crate::operations::consignments::{self, Which};
use crate::operations::hold_cache::HoldCache;
use crate::operations::hold_list::{self, Count, HoldQuery};
use crate::operations::products::{self, Confirmation};

/// Confirm a product's commodity code, for every order that waits for it and for later ones
#[derive(Args)]
#[command(group = ArgGroup::new("product").required(true), after_help = "\
Examples:
  waybill queue confirm 6109.10 --account acme --sku TEE-1")]
pub struct Confirm {
    /// The commodity code
    code: Text,
    /// Whose product it is
    #[arg(long, value_name = "NAME")]
    account: Option<Text>,
    /// The product's SKU
    #[arg(long, group = "product")]
    sku: Option<Text>,
    /// Its description, if it has no SKU
    #[arg(long, group = "product", value_name = "TEXT")]
    description: Option<Text>,
    /// Who decided
    #[arg(long, value_name = "NAME")]
    reviewer: Option<Text>,
    /// The folder of imported reference data
    #[arg(long, env = "WAYBILL_DATA_DIR", value_name = "DIR")]
    data_dir: Option<PathBuf>,
}

impl Confirm {
    pub fn execute(self, memory: &Memory) -> Result<()> {
        let nomenclature = Nomenclature::open(self.data_dir.as_deref())?;
        let actor = Actor::at_command_line(self.reviewer.as_deref());
        let confirmation = Confirmation {
            account: self.account,
            sku: self.sku,
            description: self.description,
            hs_code: self.code,
        };
        print(products::confirm(
            memory,
            &nomenclature,
            &actor,
            confirmation,
        )?)
    }
}

fn text(field: &Option<Text>) -> String {
    field.as_deref().unwrap_or_default().into()
}

pub fn list(memory: Memory, query: &HoldQuery) -> Result<()> {
    let page = hold_list::list(&HoldCache::new(memory), query)?;
    let head = [
        "HOLD",
        "CONSIGNMENT",
        "ACCOUNT",
        "PRIORITY",
        "SINCE",
        "REASONS",
    ];
    print_rows(head, &page.holds, |hold| {
        [
            hold.id.to_string(),
            hold.consignment_id.to_string(),
            text(&hold.account),
            hold.priority.to_string(),
            hold.opened_at.clone(),
            hold.reasons.join(", "),
        ]
    })?;
    if let Some(next) = page.next {
        eprintln!("There are {}. For more, add --offset {next}.", page.total);
    }
    Ok(())
}

pub fn list_products(memory: Memory) -> Result<()> {
    let waiting = products::waiting(&HoldCache::new(memory))?;
    let head = ["HOLDS", "ACCOUNT", "SKU", "DESCRIPTION"];
    print_rows(head, &waiting, |product| {
        [
            product.holds.to_string(),
            text(&product.account),
            text(&product.sku),
            text(&product.description),
        ]
    })
}

pub fn find(memory: &Memory, which: &Which) -> Result<()> {
    let head = [
        "CONSIGNMENT",
        "ACCOUNT",
        "GROUP",
        "STATUS",
        "HOLD",
        "NEW EVENT",
    ];
    print_rows(head, &consignments::standing(memory, which)?, |one| {
        let status = if one.is_rejected {
            "rejected"
        } else {
            &one.status
        };
        let new_event = match (one.is_due, one.has_worker) {
            (false, _) => "",
            (true, true) => "on the way",
            (true, false) => "waits for a worker",
        };
        let hold = text(&one.hold);
        [&*one.id, &one.account, &one.group, status, &hold, new_event].map(String::from)
    })
}

pub fn overview(memory: Memory) -> Result<()> {
    let overview = hold_list::overview(&HoldCache::new(memory))?;
    let row = |count: &Count| [count.name.to_string(), count.holds.to_string()];
    let heading = |name: &str, unit: &str| [[""; 2], [name, unit]].map(|row| row.map(String::from));
    let mut rows = vec![["OPEN HOLDS".into(), overview.holds.to_string()]];
    rows.extend(heading("REASON", "HOLDS"));
    rows.extend(overview.reasons.iter().map(row));
    rows.extend(heading("AGE", "HOLDS"));
    rows.extend(overview.ages.iter().map(row));
    rows.extend(heading("FIRST STATUS", "LAST 24 HOURS"));
    let statuses = overview.statuses().into_iter();
    rows.extend(statuses.map(|(status, count)| [status.into(), count.to_string()]));
    print_one(&overview, rows)
}
