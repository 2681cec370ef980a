//! An enriched event or a dead letter, read only as far as the store needs.

mod held;
mod summary;

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use jiff::Timestamp;
use serde::Deserialize;
use serde_json::value::RawValue;
use waybill_schemas::{Action, Date, Source, Text, json};
use waybill_shared_facts::Fields;
use waybill_shared_facts::count::Sighting;

use crate::{
    Delivery, Envelope, Error, Firing, Millis, Name, NewFact, REVIEW, Result, Trail, Version,
};
pub(crate) use held::Held;

const DAY_MS: i64 = 86_400_000;
const STATUSES: [&str; 4] = ["complete", "partial", "needs_review", "dead_letter"];

/// One record of the output or the dead-letter topic.
#[derive(Clone)]
#[expect(clippy::large_enum_variant, reason = "nearly all are outcomes")]
pub enum Output {
    Outcome(Outcome),
    Tombstone(Tombstone),
}

#[derive(Clone)]
pub struct Tombstone {
    /// Its key.
    pub id: Text,
    pub envelope: Envelope,
    pub delivery: Delivery,
}

/// The parts of an enriched event or a dead letter that the store acts on.
#[derive(Clone, Default)]
pub struct Outcome {
    pub(crate) id: Text,
    pub(crate) account: Option<Text>,
    pub(crate) status: Text,
    /// Each with the name of its count.
    pub(crate) sightings: Vec<(Text, Sighting)>,
    /// But for those.
    pub(crate) effects: Vec<Effect>,
    pub(crate) firings: Vec<Firing>,
    pub(crate) held: Option<Box<Held>>,
    pub(crate) tells_of_rejection: bool,
    /// It was resubmitted under a verdict.
    pub(crate) brings_verdict: bool,
    pub(crate) source: Option<Source>,
    pub(crate) supersedes: Option<Source>,
    /// `None` for a dead letter, and where `lacks_input`.
    pub(crate) consignment: Option<Box<RawValue>>,
    /// It is the [summary](Self::summarise) of an event that is not held, which seldom needs its input.
    pub(crate) lacks_input: bool,
    /// Empty in a summary, and in a block, which has the text of all its outcomes.
    pub(crate) json: String,
    ship_date: Option<Date>,
    rule_set: Option<Text>,
    /// Where that is in `json`.
    trail: Range<usize>,
    pub envelope: Envelope,
    pub delivery: Delivery,
}

/// An outcome's JSON.
#[derive(Deserialize)]
struct Written<'a> {
    id: Text,
    status: Text,
    #[serde(borrow, default)]
    issues: Option<&'a RawValue>,
    #[serde(borrow, default)]
    customs: Option<&'a RawValue>,
    risk: Option<Score>,
    #[serde(default)]
    effects: Vec<Effect>,
    source: Option<Source>,
    supersedes: Option<Source>,
    ship_date: Option<Date>,
    versions: Option<Versions>,
    #[serde(borrow, default)]
    trail: Option<&'a RawValue>,
    consignment: Option<Box<RawValue>>,
    /// Of a dead letter: its input, as text.
    #[serde(borrow, default)]
    value: Option<Cow<'a, str>>,
}

/// Why an event cannot be recorded. It quotes nothing of the event, so it can be logged.
#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct Unreadable(&'static str);

#[derive(Deserialize)]
struct Score {
    score: i64,
}

#[derive(Deserialize)]
struct Versions {
    rules: Option<Text>,
}

/// As much of an entry in a trail as says whether a rule fired.
#[derive(Deserialize)]
pub struct TrailStep {
    pub contributor: Text,
    pub fact: Text,
    pub key: Option<Text>,
    pub outcome: Text,
}

/// Its body stays as text, so that no digit of a number is lost.
#[derive(Clone, Deserialize)]
pub(crate) struct Effect {
    pub action: Action,
    pub target: Text,
    pub priority: Option<i64>,
    pub body: Box<RawValue>,
}

/// As the worker reads it: a number counts as its digits, and a blank as none.
pub(crate) fn account_in(consignment: &str) -> Option<Text> {
    #[derive(Deserialize)]
    struct Owner<'a> {
        #[serde(borrow)]
        account: Option<&'a RawValue>,
    }
    let account = serde_json::from_str::<Owner>(consignment).ok()?.account?;
    let account = Text::from(json::spelling(account.get()).ok()?);
    Some(account).filter(|account| !account.trim_ascii_start().is_empty())
}

impl Outcome {
    /// Its version is its `source`, until [`envelope`](Self::envelope) is given a better one.
    pub fn parse(json: &[u8]) -> Result<Self, Unreadable> {
        let json = simdutf8::basic::from_utf8(json).map_err(|_| Unreadable("it is not JSON"))?;
        let written: Written = serde_json::from_str(json).map_err(|error| {
            Unreadable(match error.is_data() {
                true => "it has an effect or a field of a form that this release does not know",
                false => "it is not JSON",
            })
        })?;
        if !STATUSES.contains(&&*written.status) {
            return Err(Unreadable(
                "it has a status that this release does not know",
            ));
        }
        let input = written.consignment.as_deref().map(RawValue::get);
        let first_read = written.supersedes.as_ref().or(written.source.as_ref());
        let version = Version {
            source: first_read.cloned().unwrap_or_default(),
            ..Version::default()
        };
        let trail = written.trail.map_or(&json[..0], RawValue::get);
        let trail_start = trail.as_ptr().addr() - json.as_ptr().addr();
        let mut outcome = Self {
            id: written.id,
            account: input.or(written.value.as_deref()).and_then(account_in),
            status: written.status,
            brings_verdict: written.supersedes.is_some() && json.contains(r#""reviewer_verdict":"#),
            source: written.source,
            supersedes: written.supersedes,
            consignment: written.consignment,
            json: json.into(),
            ship_date: written.ship_date,
            rule_set: written.versions.and_then(|versions| versions.rules),
            trail: trail_start..trail_start + trail.len(),
            envelope: Envelope::new("", version),
            ..Self::default()
        };
        for effect in written.effects {
            match (effect.action == Action::Count).then(|| effect.body()) {
                Some(Ok(sighting)) => outcome.sightings.push((effect.target, sighting)),
                _ => outcome.effects.push(effect),
            }
        }
        let risk = written.risk.map(|risk| risk.score);
        outcome
            .read_hold(written.issues, written.customs, risk)
            .map_err(|_| Unreadable("it has issues of a form that this release does not know"))?;
        Ok(outcome)
    }

    pub(crate) fn is_event(&self) -> bool {
        self.lacks_input || self.consignment.is_some()
    }

    /// An event as the audit log has it. One that names no group is taken to be of `group`.
    pub(crate) fn recall(trail: &Trail, recorded: Timestamp, group: &str) -> Option<Self> {
        let mut outcome = Self::parse(trail.outcome.as_bytes()).ok()?;
        outcome.envelope = trail.envelope.clone().unwrap_or_else(|| {
            let version = outcome.version_if_published_at(Millis(recorded.as_millisecond()));
            Envelope {
                key: Some(trail.consignment.as_bytes().into()),
                ..Envelope::new(group, version)
            }
        });
        Some(outcome)
    }

    /// For an event that does not say when its input was sent. A consignment with no ship date of
    /// its own was sent on the day that it was priced for, and must be priced for that day again.
    pub fn version_if_published_at(&self, published: Millis) -> Version {
        let input = self
            .consignment
            .as_ref()
            .map(|input| json::decode(input.get().as_bytes()));
        let is_undated = input
            .is_some_and(|input| input.is_ok_and(|input| input.consignment.ship_date.is_none()));
        let midnight = self
            .ship_date
            .filter(|_| is_undated)
            .map(|day| i64::from(day.days()) * DAY_MS);
        Version {
            time: midnight.map_or(published, |midnight| {
                Millis(published.0.clamp(midnight, midnight + DAY_MS - 1))
            }),
            ..self.envelope.version.clone()
        }
    }

    /// Takes from the trail the rules whose claims were still made when the board settled.
    pub fn note_firings(&mut self, is_rule: impl Fn(&str) -> bool) {
        let Some(rule_set) = self.rule_set.clone() else {
            return;
        };
        let trail = &self.json[self.trail.clone()];
        let steps: Vec<TrailStep> = serde_json::from_str(trail).unwrap_or_default();
        let steps = steps.into_iter();
        self.take_firings(&rule_set, steps.filter(|step| is_rule(&step.contributor)));
    }

    fn take_firings(&mut self, rule_set: &str, steps: impl Iterator<Item = TrailStep>) {
        let mut last: BTreeMap<_, _> = steps
            .map(|step| ((step.contributor, step.fact, step.key), step.outcome))
            .collect();
        last.retain(|_, outcome| !matches!(&**outcome, "withdrawn" | "failed"));
        if let Some(held) = &mut self.held {
            held.case.held_by_rule |= last.keys().any(|(_, fact, _)| fact == "issue");
        }
        let rules: BTreeSet<_> = last.into_keys().map(|(rule, ..)| rule).collect();
        let firing = |rule: Text| Firing {
            rule: rule.into(),
            rule_set: rule_set.into(),
            facts: Vec::new(),
            consignment: Some(self.id.to_string()),
        };
        self.firings = rules.into_iter().map(firing).collect();
    }

    pub(crate) fn name(&self) -> Name {
        Name {
            id: self.id.clone(),
            account: self.account.clone().unwrap_or_default(),
            group: self.envelope.group.clone(),
        }
    }
}

impl Effect {
    pub(crate) fn is_review(&self) -> bool {
        self.action == Action::Post && self.target == REVIEW
    }

    pub(crate) fn body<T: for<'de> Deserialize<'de>>(&self) -> Result<T> {
        let unusable = |_| {
            Error::Invalid(format!(
                "the body of an effect on {} has the wrong form",
                self.target
            ))
        };
        serde_json::from_str(self.body.get()).map_err(unusable)
    }

    pub(crate) fn fact(&self, consignment: &str) -> Result<NewFact> {
        let mut fact = NewFact::new(&self.target, self.body::<Fields>()?);
        fact.consignment = Some(consignment.into());
        Ok(fact)
    }
}
