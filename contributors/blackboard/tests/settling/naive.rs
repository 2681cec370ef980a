//! The oracle: no dirty bits and no restarts. It finishes each cycle before it starts on the next.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use crate::scripted::{Scripted, Seen};

pub struct Naive {
    /// By priority, then name.
    contributors: Vec<Scripted>,
    claims: Vec<Option<Seen>>,
}

impl Naive {
    /// None if some cycle is still changing after `rounds`.
    pub fn settle(contributors: &[Scripted], rounds: usize) -> Option<Self> {
        let mut contributors = contributors.to_vec();
        contributors.sort_by_key(|one| (Reverse(one.priority), one.name.clone()));
        let mut naive = Self {
            claims: vec![None; contributors.len()],
            contributors,
        };
        let feeds = naive.feeds();
        let everyone = || 0..feeds.len();
        let mut left: Vec<_> = everyone().collect();
        while let Some(&next) = left.iter().find(|&&one| {
            left.iter()
                .all(|&other| !feeds[other][one] || feeds[one][other])
        }) {
            let cycle: Vec<_> = everyone()
                .filter(|&other| feeds[next][other] && feeds[other][next])
                .collect();
            (0..rounds).find(|_| !naive.round(&cycle))?;
            left.retain(|one| !cycle.contains(one));
        }
        Some(naive)
    }

    /// A board with these claims, by contributor's name.
    pub fn holding(contributors: &[Scripted], claims: &BTreeMap<String, Seen>) -> Self {
        let mut contributors = contributors.to_vec();
        contributors.sort_by_key(|one| (Reverse(one.priority), one.name.clone()));
        Self {
            claims: contributors
                .iter()
                .map(|one| claims.get(&one.name).copied())
                .collect(),
            contributors,
        }
    }

    pub fn is_fixpoint(&mut self) -> bool {
        !self.round(&(0..self.claims.len()).collect::<Vec<_>>())
    }

    pub fn facts(&self) -> BTreeMap<String, Seen> {
        self.contributors
            .iter()
            .filter_map(|one| Some((one.writes.clone(), self.best(&one.writes, None)?)))
            .collect()
    }

    /// Asks each of `members` once, and says whether any changed its claim.
    fn round(&mut self, members: &[usize]) -> bool {
        let before = self.claims.clone();
        for &member in members {
            let seen: Vec<_> = self.contributors[member]
                .facts_read()
                .map(|fact| self.best(fact, Some(member)))
                .collect();
            self.claims[member] = self.contributors[member].answer(&seen);
        }
        self.claims != before
    }

    fn best(&self, fact: &str, reader: Option<usize>) -> Option<Seen> {
        let writers = (0..self.claims.len())
            .filter(|&one| Some(one) != reader && self.contributors[one].writes == fact);
        writers
            .filter_map(|one| self.claims[one])
            .min_by_key(|(_, confidence)| Reverse(*confidence))
    }

    /// Whether one contributor's claim can reach another, however indirectly.
    fn feeds(&self) -> Vec<Vec<bool>> {
        let all = &self.contributors;
        let directly = |one: &Scripted, other: &Scripted| {
            one.name == other.name || other.facts_read().any(|fact| fact == one.writes)
        };
        let mut feeds: Vec<Vec<_>> = all
            .iter()
            .map(|one| all.iter().map(|other| directly(one, other)).collect())
            .collect();
        for via in 0..all.len() {
            for (from, to) in
                (0..all.len()).flat_map(|from| (0..all.len()).map(move |to| (from, to)))
            {
                feeds[from][to] |= feeds[from][via] && feeds[via][to];
            }
        }
        feeds
    }
}
