//! The trail: every contribution in the order in which it was made.

use serde::Serialize;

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
        self.memory.trail.iter().map(move |entry| {
            let claim = entry.claim.map(|id| &self.memory.claims[id]);
            let fact = claim.map(|claim| claim.fact).or_else(|| {
                self.memory.layout.members[entry.contributor]
                    .writes
                    .first()
                    .copied()
            });
            let is_kept =
                |id: usize| facts.contains(&self.memory.claims[id].fact) || !self.memory.stands(id);
            let kept = entry.claim.filter(|&id| entry.is_new && is_kept(id));
            Contribution {
                pass: entry.pass,
                contributor: self.memory.layout.name(entry.contributor),
                fact: fact.map_or("", |fact| &self.memory.layout.fact(fact).name),
                key: claim.and_then(|claim| (self.memory.layout.fact(claim.fact).label)(claim.key)),
                confidence: claim.map_or(0.into(), |claim| claim.confidence),
                outcome: entry.outcome,
                value: kept.map(|id| self.memory.value_of(&self.memory.claims[id])),
            }
        })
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
