//! Dead letters for a server: by cause, one at a time, tried again, and sent back in someone's name.

use std::ops::ControlFlow;
use std::sync::{Arc, Mutex};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use waybill_memory::Memory;
use waybill_schemas::Reason;

use super::actor::{Actor, Role};
use super::failure::{Failure, Result};
use super::recent::Recent;
use super::redrive::{Redrive, redrive};
use super::trial;
use crate::dead_letters::{DeadLetters, Filter, Letter, Summary};
use crate::engine::Engine;

const LETTERS_SHOWN: usize = 100;

/// It connects for each request, so that a server starts and enriches while Kafka is down.
pub struct Letters {
    connect: Box<dyn Fn() -> anyhow::Result<DeadLetters> + Send + Sync>,
    /// A second redrive would fence the first.
    redriving: Mutex<()>,
    listings: Arc<Recent<Waiting>>,
}

#[derive(Default, Deserialize, JsonSchema)]
pub struct Choice {
    /// Only those with this reason.
    pub reason: Option<String>,
    /// Only the one at this `PARTITION:OFFSET`.
    pub place: Option<String>,
}

#[derive(Serialize, JsonSchema)]
pub struct Waiting {
    /// As `dlq list --json` prints them.
    pub causes: Vec<Value>,
    /// The first 100 that have not been sent back, without their values and boards.
    pub letters: Vec<Value>,
}

#[derive(Serialize, JsonSchema)]
pub struct Redriven {
    pub sent: u64,
    /// Sent back earlier, written by another group, or too large for the retry topic.
    pub left: u64,
}

impl Choice {
    fn filter(&self) -> Result<Filter> {
        let reasons = self.reason.iter().map(|reason| reason.parse::<Reason>());
        let places = self.place.iter().map(|place| place.parse());
        let reasons = reasons
            .collect::<Result<_, _>>()
            .map_err(|why| Failure::Invalid(why.to_string()))?;
        let places = places
            .collect::<Result<_, &str>>()
            .map_err(|why| Failure::Invalid(why.into()))?;
        Ok(Filter::of(reasons, places))
    }
}

impl Letters {
    pub fn new(connect: impl Fn() -> anyhow::Result<DeadLetters> + Send + Sync + 'static) -> Self {
        Self {
            connect: Box::new(connect),
            redriving: Mutex::new(()),
            listings: Recent::new(),
        }
    }

    pub fn waiting(&self, choice: &Choice) -> Result<Waiting> {
        let filter = choice.filter()?;
        let topic = (self.connect)()?;
        let mut summary = Summary::default();
        let mut letters = Vec::new();
        topic.read(&filter, |letter| {
            summary.add(&letter);
            if !letter.is_sent_back && letters.len() < LETTERS_SHOWN {
                let mut json = letter.to_json(&topic.readable(&letter));
                json["value"].take();
                json["board"].take();
                letters.push(json);
            }
            Ok(ControlFlow::Continue(()))
        })?;
        Ok(Waiting {
            causes: summary.to_json().collect(),
            letters,
        })
    }

    /// Up to a minute old, since connecting to Kafka and reading the topic takes a good part of a second.
    pub fn lately_waiting(self: &Arc<Self>, reason: Option<Reason>) -> Result<Arc<Waiting>> {
        let choice = Choice {
            reason: reason.map(|reason| reason.as_str().into()),
            place: None,
        };
        let key = choice.reason.clone().unwrap_or_default();
        let letters = self.clone();
        self.listings.get(key, move || letters.waiting(&choice))
    }

    /// With its value, decoded.
    fn find(&self, place: &str) -> Result<(Letter, Vec<u8>)> {
        let choice = Choice {
            reason: None,
            place: Some(place.into()),
        };
        let filter = choice.filter()?;
        let topic = (self.connect)()?;
        let mut found = None;
        topic.read(&filter, |letter| {
            let value = topic.readable(&letter).into_owned();
            found = Some((letter, value));
            Ok(ControlFlow::Break(()))
        })?;
        found.ok_or_else(|| Failure::Missing("there is no dead letter at that place".into()))
    }

    pub fn show(&self, place: &str) -> Result<Value> {
        self.find(place)
            .map(|(letter, value)| letter.to_json(&value))
    }

    /// What would become of it under today's settings.
    pub fn try_again(&self, engine: &Engine, place: &str) -> Result<Value> {
        let (letter, value) = self.find(place)?;
        let mut batch = trial::batch_of(&value);
        for (name, value) in &letter.headers {
            batch.push_header(name, value.as_deref());
        }
        trial::only_outcome(engine, batch)
    }

    pub fn redrive(&self, memory: &Memory, actor: &Actor, choice: &Choice) -> Result<Redriven> {
        actor.require(Role::Admin)?;
        let filter = choice.filter()?;
        let about = choice.place.as_deref().or(choice.reason.as_deref());
        let about = about.ok_or_else(|| Failure::Invalid("name a reason or a place".into()))?;
        let turn = self.redriving.try_lock();
        let _turn = turn.map_err(|_| Failure::Stale("another redrive is running".into()))?;
        let outcome = redrive(&mut (self.connect)()?, &filter, &Redrive::default());
        self.listings.forget();
        let outcome = outcome?;
        Actor::record(memory, actor.act("redrove", Some(about)))?;
        let of_others: u64 = outcome.other_groups.values().sum();
        Ok(Redriven {
            sent: outcome.total(),
            left: outcome.sent_before + of_others + outcome.too_large.len() as u64,
        })
    }
}
