//! Storing what boards decided, together with how far their topics have been read.

use std::borrow::Cow;

use compact_str::ToCompactString;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use waybill_replica::count::Sighting;
use waybill_replica::{Fields, Value};
use waybill_schemas::{Action, Date, Source, Text};

use crate::counts::tally_key;
use crate::review::{REVIEW, message_slot};
use crate::store::Space;
use crate::{Error, Memory, NewFact, NewMessage, Result, Trail, Transaction};

/// The parts of an enriched event or a dead letter that the store acts on.
#[derive(Deserialize)]
pub struct Outcome<'a> {
    #[serde(borrow)]
    pub(crate) id: Cow<'a, str>,
    pub(crate) status: Text,
    #[serde(borrow, default)]
    pub(crate) issues: Option<&'a RawValue>,
    pub(crate) risk: Option<Score>,
    #[serde(borrow, default)]
    pub(crate) effects: Vec<Effect<'a>>,
    pub(crate) source: Option<Source>,
    ship_date: Option<Date>,
    #[serde(borrow, default)]
    pub(crate) consignment: Option<&'a RawValue>,
    #[serde(skip)]
    pub(crate) account: Option<Text>,
    #[serde(skip)]
    names_its_day: bool,
    #[serde(skip)]
    json: Option<&'a RawValue>,
    #[serde(skip)]
    pub(crate) envelope: Envelope,
}

#[derive(Deserialize)]
pub(crate) struct Score {
    pub score: i64,
}

#[derive(Deserialize)]
struct Owner {
    account: Option<Value>,
    ship_date: Option<Value>,
}

/// Its body stays as text, so that no digit of a number is lost.
#[derive(Deserialize)]
pub(crate) struct Effect<'a> {
    action: Action,
    target: Text,
    pub priority: Option<i64>,
    #[serde(borrow)]
    pub body: &'a RawValue,
}

/// What it takes, besides the consignment, to send a record through its workers again.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Envelope {
    pub group: String,
    pub key: Option<Vec<u8>>,
    pub headers: Vec<(Vec<u8>, Option<Vec<u8>>)>,
    pub timestamp: Option<i64>,
}

/// A move of one cursor. `from` is `None` for one that has never been set.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Advance {
    pub cursor: String,
    pub from: Option<i64>,
    pub to: i64,
}

impl<'a> Outcome<'a> {
    /// `None` for anything but an enriched event or a dead letter that has an id.
    pub fn parse(json: &'a [u8]) -> Option<Self> {
        let json: &RawValue = serde_json::from_slice(json).ok()?;
        let mut outcome: Self = serde_json::from_str(json.get()).ok()?;
        outcome.json = Some(json);
        let owner = outcome
            .consignment
            .and_then(|input| serde_json::from_str::<Owner>(input.get()).ok());
        outcome.names_its_day = owner
            .as_ref()
            .is_some_and(|owner| owner.ship_date.is_some());
        outcome.account = owner
            .and_then(|owner| owner.account)
            .map(|account| account.as_ref().to_compact_string());
        Some(outcome)
    }

    /// Needed only where [`wants_review`](Self::wants_review). The envelope is the event's own, so
    /// its time is brought back to the day that the consignment was priced for.
    pub fn came_in(&mut self, mut envelope: Envelope) {
        const DAY_MS: i64 = 86_400_000;
        if let Some(day) = self.ship_date.filter(|_| !self.names_its_day) {
            let midnight = i64::from(day.days()) * DAY_MS;
            envelope.timestamp = envelope
                .timestamp
                .map(|time| time.clamp(midnight, midnight + DAY_MS - 1));
        }
        self.envelope = envelope;
    }

    pub fn wants_review(&self) -> bool {
        self.status == "needs_review" || self.effects.iter().any(Effect::is_review)
    }
}

impl Effect<'_> {
    pub(crate) fn is_review(&self) -> bool {
        self.action == Action::Post && self.target == REVIEW
    }

    fn body<T: for<'de> Deserialize<'de>>(&self) -> Result<T> {
        let unusable = |_| {
            Error::Invalid(format!(
                "the body of an effect on {} has the wrong form",
                self.target
            ))
        };
        serde_json::from_str(self.body.get()).map_err(unusable)
    }

    fn fact(&self, consignment: &str) -> Result<NewFact> {
        let mut fact = NewFact::new(&self.target, self.body::<Fields>()?);
        fact.consignment = Some(consignment.into());
        Ok(fact)
    }
}

impl Memory {
    pub fn cursor(&self, name: &str) -> Result<Option<i64>> {
        self.begin()?.cursor(name)
    }
}

impl Transaction<'_> {
    /// Stores each outcome's trail and effects, and moves the cursors.
    ///
    /// Fails with [`Error::Conflict`] unless every cursor stands at its `from`, so that a batch lands
    /// once, however often it is offered. Returns why any effect was refused; the rest are unharmed.
    pub fn record(&mut self, advances: &[Advance], outcomes: &[Outcome]) -> Result<Vec<Error>> {
        for Advance { cursor, from, to } in advances {
            if self.cursor(cursor)? != *from {
                return Err(Error::Conflict);
            }
            self.set_marker(&format!("cursor/{cursor}"), &to.to_string());
        }
        self.prefetch_for(outcomes)?;
        let mut refused = Vec::new();
        for outcome in outcomes {
            let consignment = outcome.id.to_string();
            if let Some(json) = outcome.json {
                self.decided(Trail {
                    consignment,
                    outcome: json.to_owned(),
                });
            }
            self.review(outcome)?;
            for effect in outcome.effects.iter().filter(|effect| !effect.is_review()) {
                match self.apply(effect, &outcome.id) {
                    Err(error) if error.is_refusal() => refused.push(error),
                    other => other?,
                }
            }
        }
        Ok(refused)
    }

    fn cursor(&mut self, name: &str) -> Result<Option<i64>> {
        let text = self.marker(&format!("cursor/{name}"))?;
        text.map(|text| text.parse().map_err(|_| Error::Damaged("a cursor".into())))
            .transpose()
    }

    fn apply(&mut self, effect: &Effect, consignment: &str) -> Result<()> {
        match effect.action {
            Action::Assert => self.add(effect.fact(consignment)?).map(drop),
            Action::Retract => {
                let fact = self.prepare(effect.fact(consignment)?)?;
                self.remove(&fact.kind, &fact.id).map(drop)
            }
            Action::Count => self.count(&effect.target, &effect.body()?, consignment),
            Action::Post => {
                let message = NewMessage {
                    queue: effect.target.to_string(),
                    priority: effect.priority.unwrap_or(0),
                    body: effect.body.to_owned(),
                    consignment: Some(consignment.into()),
                };
                self.post(message).map(drop)
            }
        }
    }

    /// A few round trips for the whole batch, in place of several for each consignment.
    fn prefetch_for(&mut self, outcomes: &[Outcome]) -> Result<()> {
        let (mut tallies, mut facts) = (Vec::new(), Vec::new());
        for effect in outcomes.iter().flat_map(|outcome| &outcome.effects) {
            match effect.action {
                Action::Count => tallies.extend(
                    effect
                        .body()
                        .map(|seen: Sighting| tally_key(&effect.target, &seen.key)),
                ),
                Action::Assert | Action::Retract => {
                    facts.extend(effect.fact("").and_then(|fact| self.prepare(fact)))
                }
                Action::Post => {}
            }
        }
        self.prefetch_tallies(tallies)?;
        self.prefetch_facts(facts.iter().map(|fact| (&*fact.kind, &*fact.id)))?;
        self.prefetch(
            Space::Messages,
            outcomes
                .iter()
                .map(|outcome| message_slot(outcome).as_bytes().into())
                .collect(),
        )
    }
}
