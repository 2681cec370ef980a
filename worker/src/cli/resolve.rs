//! `waybill queue resolve` and `queue show`: a verdict, its preview, and the hold that it is about.

use std::collections::BTreeMap;
use std::io::{IsTerminal, Write, stdout};

use anyhow::{Context, Result, bail, ensure};
use clap::{ArgGroup, Args};
use serde_json::Value;
use waybill_goods::Nomenclature;
use waybill_memory::Memory;
use waybill_schemas::Text;
use waybill_schemas::spelling::printable;
use waybill_shared_facts::review::{Correction, Decision};

use super::lines::{print, print_all};
use crate::engine::Engine;
use crate::engine::explain::Story;
use crate::operations::actor::Actor;
use crate::operations::changes::Changes;
use crate::operations::products::Tariff;
use crate::operations::review::{self, Review};
use crate::operations::verdicts::{MOST_AT_ONCE, Reviewer, Ruling, Rulings};
use crate::settings::{ConfigFile, EngineOptions};

/// Pass a verdict on holds. The workers then enrich each consignment again
#[derive(Args)]
#[command(group = ArgGroup::new("verdict").required(true).multiple(true), after_help = "\
Examples:
  waybill queue resolve ID --release --reviewer sam --note 'address checked by phone'
  waybill queue resolve ID --code 0=6109.10 --code 2=420292
  waybill queue resolve ID --set 'items[0].origin=PT' --set to.postcode=19475 --dry-run
  waybill queue resolve ID --dangerous-goods 0=none --false-match to.name=ofac_sdn:2674
  waybill queue resolve ID ID ID --reject")]
pub struct Resolve {
    /// The holds' ids. Several can only be released or rejected
    #[arg(required = true, value_name = "ID")]
    ids: Vec<Text>,
    /// Let it go, despite every reason in the hold
    #[arg(long, group = "verdict", conflicts_with = "reject")]
    release: bool,
    /// Say that it must not go
    #[arg(long, group = "verdict")]
    reject: bool,
    /// Confirm the commodity code of an item, counted from 0, for this shipper's goods from now on
    #[arg(long = "code", group = "verdict", value_name = "ITEM=CODE")]
    codes: Vec<String>,
    /// Correct a field, by its path as an issue gives it. A blank value takes the field away
    #[arg(long = "set", group = "verdict", value_name = "PATH=VALUE")]
    corrections: Vec<String>,
    /// Say whether an item is dangerous, for this shipper's goods from now on: UN numbers, yes or none
    #[arg(long, group = "verdict", value_name = "ITEM=ANSWER")]
    dangerous_goods: Vec<String>,
    /// Say that a name is not the party on a list, until that entry changes
    #[arg(long = "false-match", group = "verdict", value_name = "PATH=LIST:ID")]
    false_matches: Vec<String>,
    /// Print the event that the changes would lead to, and keep nothing. It needs the workers' settings
    #[arg(long, conflicts_with_all = ["release", "reject"])]
    dry_run: bool,
    /// Who decided
    #[arg(long, value_name = "NAME")]
    reviewer: Option<Text>,
    /// Why
    #[arg(long, value_name = "TEXT")]
    note: Option<Text>,

    #[command(flatten)]
    engine: EngineOptions,
}

/// Show one hold: what is wrong, the flag that would mend it, and its event
#[derive(Args)]
#[command(after_help = "Examples:\n  waybill queue show ID")]
pub struct Show {
    /// The hold's id
    id: String,

    #[command(flatten)]
    engine: EngineOptions,
}

impl Resolve {
    pub fn execute(self, memory: &Memory, file: &ConfigFile) -> Result<()> {
        let engine = || anyhow::Ok(Engine::new(self.engine.settings(file)?)?);
        let id = &self.ids[0];
        let corrections = self.corrections.iter().map(|pair| correction(pair));
        let mut changes = Changes {
            codes: by_item(&self.codes, "--code", "0=6109.10")?,
            dangerous_goods: by_item(&self.dangerous_goods, "--dangerous-goods", "0=UN3481")?,
            corrections: corrections.collect::<Result<_>>()?,
            false_matches: Vec::new(),
        };
        if !self.false_matches.is_empty() {
            let review = review::show(memory, &*engine()?, id)?;
            for pair in &self.false_matches {
                let (path, entry) = pair
                    .split_once('=')
                    .context("--false-match takes PATH=LIST:ID, as in to.name=ofac_sdn:2674")?;
                changes.false_matches.push(review.false_match(path, entry)?);
            }
        }
        ensure!(
            self.ids.len() == 1 || changes.is_empty(),
            "changes are made to one hold at a time; give one id"
        );
        if self.dry_run {
            return tell(&review::preview(memory, &*engine()?, id, &changes)?);
        }

        let reviewer = Reviewer {
            memory,
            nomenclature: &Nomenclature::open(self.engine.data_dir.as_deref())?,
            actor: &Actor::at_command_line(self.reviewer.as_deref()),
            name: self.reviewer.clone(),
        };
        if self.ids.len() > 1 {
            return self.decide_many(&reviewer);
        }
        let ruling = Ruling {
            decision: self.decision(),
            changes,
            note: self.note.clone(),
        };
        print(reviewer.decide(id, ruling)?)
    }

    fn decision(&self) -> Decision {
        match (self.release, self.reject) {
            (true, _) => Decision::Release,
            (_, true) => Decision::Reject,
            _ => Decision::Classify,
        }
    }

    fn decide_many(&self, reviewer: &Reviewer) -> Result<()> {
        let mut refused = 0;
        for holds in self.ids.chunks(MOST_AT_ONCE) {
            let decided = reviewer.decide_many(Rulings {
                holds: holds.into(),
                decision: self.decision(),
                note: self.note.clone(),
            })?;
            print_all(decided.verdicts.into_iter().map(Ok), serde_json::to_string)?;
            for one in &decided.refused {
                eprintln!("{}: {}", printable(&one.hold), printable(&one.message));
            }
            refused += decided.refused.len();
        }
        let all = self.ids.len();
        ensure!(refused == 0, "{refused} of {all} holds were not decided");
        Ok(())
    }
}

impl Show {
    pub fn execute(self, memory: &Memory, file: &ConfigFile) -> Result<()> {
        let engine = Engine::new(self.engine.settings(file)?)?;
        let review = review::show(memory, &engine, &self.id)?;
        if !stdout().is_terminal() {
            return print(review);
        }
        let tariff = Tariff::new(Nomenclature::open(self.engine.data_dir.as_deref())?);
        let choices = choices(&review, &tariff);
        let mut out = super::results();
        write!(out, "{}", Story::of(&review.event, None).in_brief())?;
        if !choices.is_empty() {
            writeln!(out, "\nChoices for `waybill queue resolve`")?;
        }
        for (flags, meaning) in choices {
            writeln!(
                out,
                "  {}\n      {}",
                printable(&flags),
                printable(&meaning)
            )?;
        }
        Ok(out.flush()?)
    }
}

/// Flags, each with what it would mean.
fn choices(review: &Review, tariff: &Tariff) -> Vec<(String, String)> {
    // A list's id or a street can hold what a shell would obey.
    let flag = |name: &str, pair: String| {
        let pair = shlex::try_quote(&pair).unwrap_or_default();
        format!("{name} {pair}")
    };
    let mut choices = Vec::new();
    for issue in &review.hold.issues {
        let path = issue.path.as_deref().unwrap_or_default();
        if let Some(item) = review::item_of(issue).filter(|_| path.ends_with(".hs_code")) {
            for code in review.candidates(item, tariff) {
                let pair = format!("{item}={}", code.hs_code);
                choices.push((flag("--code", pair), code.text.into()));
            }
        }
        for found in review.matches(path) {
            let pair = format!("{path}={}:{}", found.list, found.id);
            let meaning = format!("{} is not {}", found.screened, found.name);
            choices.push((flag("--false-match", pair), meaning));
        }
    }
    if let Some(nearest) = &review.nearest_address {
        let set = |one: &Correction| flag("--set", format!("{}={}", one.path, one.value));
        let flags: Vec<_> = nearest.corrections.iter().map(set).collect();
        let meaning = format!("The nearest listed address is {}", nearest.line);
        choices.push((flags.join(" "), meaning));
    }
    choices
}

/// In words at a terminal, and otherwise as JSON.
fn tell(event: &Value) -> Result<()> {
    if !stdout().is_terminal() {
        return print(event);
    }
    let mut out = super::results();
    write!(out, "{}", Story::of(event, None).in_brief())?;
    Ok(out.flush()?)
}

fn by_item(pairs: &[String], flag: &str, example: &str) -> Result<BTreeMap<usize, Text>> {
    let mut answers = BTreeMap::new();
    for pair in pairs {
        let parts = pair
            .split_once('=')
            .and_then(|(item, answer)| Some((item.trim().parse().ok()?, answer)));
        let (item, answer) = parts.with_context(|| {
            format!("{flag} takes an item's place and a value, as in {example} for the first item")
        })?;
        if answers.insert(item, answer.into()).is_some() {
            bail!("item {item} is given {flag} twice");
        }
    }
    Ok(answers)
}

fn correction(pair: &str) -> Result<Correction> {
    let (path, value) = pair
        .split_once('=')
        .context("--set takes PATH=VALUE, as in 'items[0].origin=PT'")?;
    Ok(Correction {
        path: path.trim().into(),
        value: value.into(),
    })
}
