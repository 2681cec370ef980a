//! The trail: every contribution in the order in which it was made.

use serde::Serialize;

use crate::entry::Entry;
use crate::{Board, Confidence, FactId, KeyLabel, Outcome, Value};

#[derive(Clone, Serialize)]
pub struct Contribution<'a> {
    pub pass: u32,
    pub contributor: &'a str,
    /// For a failure, the first fact that the contributor writes.
    pub fact: &'a str,
    pub key: Option<KeyLabel>,
    pub confidence: Confidence,
    pub outcome: Outcome,
    /// What was claimed, if it no longer stands.
    pub value: Option<Value<'a>>,
    #[serde(skip)]
    pub likeness: Likeness,
}

/// Under one wiring, it is equal for contributions that differ in nothing but their values.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Likeness {
    pass: u32,
    contributor: u32,
    fact: u32,
    key: u32,
    confidence: u8,
    outcome: u8,
}

impl Board {
    pub fn trail(&self) -> impl ExactSizeIterator<Item = Contribution<'_>> {
        self.trail_keeping(&[])
    }

    /// The trail, in which claims to these facts keep their values even while they stand.
    pub fn trail_keeping<'a>(
        &'a self,
        facts: &'a [FactId],
    ) -> impl ExactSizeIterator<Item = Contribution<'a>> {
        let entries = self.memory.trail.iter();
        entries.map(move |entry| self.contribution(entry, facts))
    }

    /// The part of the trail whose contributors are `wanted`, by their indexes in the wiring.
    pub fn trail_of(
        &self,
        wanted: impl Fn(usize) -> bool,
    ) -> impl Iterator<Item = Contribution<'_>> {
        let entries = self.memory.trail.iter();
        let entries = entries.filter(move |entry| wanted(entry.contributor));
        entries.map(|entry| self.contribution(entry, &[]))
    }

    #[inline(always)]
    fn contribution(&self, entry: &Entry, facts: &[FactId]) -> Contribution<'_> {
        let memory = &self.memory;
        let claim = entry.claim.map(|id| &memory.claims[id]);
        let first_written = || memory.layout.members[entry.contributor].writes.first();
        let fact = claim.map(|claim| &claim.fact).or_else(first_written);
        let confidence = claim.map_or(0.into(), |claim| claim.confidence);
        let is_kept = |id: usize| facts.contains(&memory.claims[id].fact) || !memory.stands(id);
        let kept = entry.claim.filter(|&id| entry.is_new && is_kept(id));
        Contribution {
            pass: entry.pass,
            contributor: memory.layout.name(entry.contributor),
            fact: fact.map_or("", |&fact| &memory.layout.fact(fact).name),
            key: claim.and_then(|claim| (memory.layout.fact(claim.fact).label)(claim.key)),
            confidence,
            outcome: entry.outcome,
            value: kept.map(|id| memory.value_of(&memory.claims[id])),
            likeness: Likeness {
                pass: entry.pass,
                contributor: entry.contributor as u32,
                fact: claim.map_or(0, |claim| claim.fact.index() as u32),
                key: claim.map_or(0, |claim| claim.key as u32),
                confidence: confidence.percent(),
                outcome: entry.outcome as u8,
            },
        }
    }

    /// The trail as the pass, the contributor's index in the wiring and the outcome, for counting.
    pub fn outcomes(&self) -> impl Iterator<Item = (u32, usize, Outcome)> {
        self.memory
            .trail
            .iter()
            .map(|entry| (entry.pass, entry.contributor, entry.outcome))
    }

    /// The facts that the latest pass changed, by name.
    pub fn changing(&self) -> Vec<&str> {
        let latest = self
            .memory
            .trail
            .iter()
            .rev()
            .take_while(|entry| entry.pass == self.memory.pass);
        let mut names: Vec<_> = latest
            .filter_map(|entry| {
                Some(
                    &*self
                        .memory
                        .layout
                        .fact(self.memory.claims[entry.claim?].fact)
                        .name,
                )
            })
            .collect();
        names.sort_unstable();
        names.dedup();
        names
    }
}
