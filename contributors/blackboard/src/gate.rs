//! The gate: what a claim displaces, and whom that wakes.
//!
//! Each contributor holds at most one claim to each key of a fact, and the board keeps them all.
//! The best by confidence, then priority, then name is the one that readers see. Since that is a
//! total order, the winner does not depend on who came first.

use std::cmp::Reverse;
use std::ops::Range;

use crate::entry::Entry;
use crate::layout::Layout;
use crate::memory::{Held, Memory};
use crate::{Confidence, FactId, Outcome, View};

/// One contributor's hold on the board.
pub struct Turn<'a> {
    memory: &'a mut Memory,
    layout: &'a Layout,
    contributor: usize,
}

impl<'a> Turn<'a> {
    pub(crate) fn begin(memory: &'a mut Memory, layout: &'a Layout, contributor: usize) -> Self {
        memory.turns += 1;
        memory.running = contributor;
        Self {
            memory,
            layout,
            contributor,
        }
    }

    /// The facts that the contributor declared as read, in that order.
    pub fn reads(&self) -> &'a [FactId] {
        &self.layout.members[self.contributor].reads
    }

    /// The facts that the contributor declared as written, in that order.
    pub fn writes(&self) -> &'a [FactId] {
        &self.layout.members[self.contributor].writes
    }

    /// The board without the contributor's own claims.
    pub fn view(&self) -> View<'_> {
        View {
            memory: self.memory,
            reader: Some(self.contributor),
        }
    }

    /// Claims one key of a contested fact whose values are of type `V`.
    #[inline]
    pub fn claim<V: 'static>(
        &mut self,
        fact: FactId,
        key: usize,
        confidence: Confidence,
        value: V,
    ) {
        let values = self.memory.push(fact, [value]);
        self.submit(fact, key, confidence, values);
    }

    /// Makes these the contributor's members of a set whose values are of type `V`.
    pub fn add<V: 'static>(&mut self, fact: FactId, members: impl IntoIterator<Item = V>) {
        let values = self.memory.push(fact, members);
        self.submit(fact, 0, Confidence::CERTAIN, values);
    }

    /// Claims a fact of any type with a value read from JSON. A set takes an array or one member.
    pub fn claim_json(
        &mut self,
        fact: FactId,
        key: usize,
        confidence: Confidence,
        value: serde_json::Value,
    ) -> serde_json::Result<()> {
        let is_set = self.layout.fact(fact).is_set;
        let values = &mut self.memory.columns[fact.index()].values;
        let start = values.len();
        match value {
            serde_json::Value::Array(members) if is_set => members
                .into_iter()
                .try_for_each(|member| values.push_json(member)),
            value => values.push_json(value),
        }
        .inspect_err(|_| values.truncate(start))?;
        let values = start..values.len();
        self.submit(
            fact,
            key,
            if is_set {
                Confidence::CERTAIN
            } else {
                confidence
            },
            values,
        );
        Ok(())
    }

    /// Withdraws the claims that were not made again in this turn.
    pub(crate) fn end(mut self) {
        let mut held = std::mem::take(&mut self.memory.held[self.contributor]);
        held.retain(|&id| {
            let claim = &self.memory.claims[id];
            if claim.live && claim.turn != self.memory.turns {
                self.replace(claim.fact, claim.key, Some(id), None);
            }
            self.memory.claims[id].live
        });
        self.memory.held[self.contributor] = held;
    }

    fn submit(&mut self, fact: FactId, key: usize, confidence: Confidence, values: Range<usize>) {
        let memory = &mut *self.memory;
        let contributor = self.contributor;
        let own = memory
            .cell(fact, key)
            .iter()
            .copied()
            .find(|&id| memory.claims[id].contributor == contributor);
        if let Some(id) = own {
            let claim = &mut memory.claims[id];
            let column = &mut memory.columns[fact.index()];
            if claim.confidence == confidence
                && column.values.same(claim.values.clone(), values.clone())
            {
                claim.turn = memory.turns;
                return column.values.truncate(values.start);
            }
        }
        let id = memory.claims.len();
        memory.claims.push(Held {
            fact,
            key,
            contributor,
            confidence,
            values,
            turn: memory.turns,
            live: true,
        });
        memory.held[contributor].push(id);
        self.replace(fact, key, own, Some(id));
    }

    /// Swaps the contributor's claim to one key for another, where either can be none.
    fn replace(&mut self, fact: FactId, key: usize, old: Option<usize>, new: Option<usize>) {
        let before = self.memory.cell(fact, key).first().copied();
        if let Some(old) = old {
            self.memory.claims[old].live = false;
            self.memory.cell_mut(fact, key).retain(|id| *id != old);
        }
        if let Some(new) = new {
            let at = self
                .memory
                .cell(fact, key)
                .partition_point(|&rival| self.strength(rival) > self.strength(new));
            self.memory.cell_mut(fact, key).insert(at, new);
        }
        let after = self.memory.cell(fact, key).first().copied();
        let is_set = self.layout.fact(fact).is_set;
        match (old, new) {
            (_, Some(new)) if !is_set && after != Some(new) => {
                self.record(new, Outcome::Rejected, true)
            }
            (None, Some(new)) => self.record(new, Outcome::Accepted, true),
            (Some(_), Some(new)) => self.record(new, Outcome::Revised, true),
            (Some(old), None) => self.record(old, Outcome::Withdrawn, false),
            (None, None) => {}
        }
        if let Some(promoted) = after.filter(|_| !is_set && after != before && after != new) {
            self.record(promoted, Outcome::Accepted, false);
        }
        if let Some(standing) = if is_set {
            new
        } else {
            after.filter(|_| after != before)
        } {
            self.memory.screen(standing);
        }
        self.wake(fact, is_set || !self.look_alike(before, after));
    }

    fn strength(&self, id: usize) -> impl Ord + use<> {
        let claim = &self.memory.claims[id];
        (
            claim.confidence,
            Reverse(
                self.layout
                    .members
                    .get(claim.contributor)
                    .map(|member| member.rank),
            ),
        )
    }

    fn look_alike(&self, one: Option<usize>, other: Option<usize>) -> bool {
        let Some((one, other)) = one.zip(other).filter(|_| one != other) else {
            return one == other;
        };
        let one = &self.memory.claims[one];
        let other = &self.memory.claims[other];
        let values = &self.memory.columns[one.fact.index()].values;
        one.confidence == other.confidence && values.same(one.values.clone(), other.values.clone())
    }

    fn record(&mut self, id: usize, outcome: Outcome, is_new: bool) {
        let entry = Entry {
            pass: self.memory.pass,
            contributor: self.memory.claims[id].contributor,
            claim: Some(id),
            outcome,
            is_new,
        };
        self.memory.trail.push(entry);
    }

    fn wake(&mut self, fact: FactId, visible: bool) {
        let memory = &mut *self.memory;
        let wired = &self.layout.facts[fact.index()];
        let mut revised = visible;
        if visible {
            memory.awake.add_all(&wired.readers);
        }
        // These never see their own claim, so a change to a losing one can matter to them.
        let is_one_of_them = wired.reading_writers.contains(self.contributor);
        if wired.reading_writer_count > usize::from(is_one_of_them) {
            let was_awake = memory.awake.contains(self.contributor);
            memory.awake.add_all(&wired.reading_writers);
            if !was_awake {
                memory.awake.remove(self.contributor);
            }
            revised = true;
        }
        // A cycle can hold itself up after its cause has gone, so news from outside restarts it.
        for cycle in wired
            .cycles
            .iter()
            .filter(|cycle| !cycle.contains(&self.contributor))
        {
            memory.stale.insert(cycle.start);
            memory.awake.insert(cycle.start);
            revised = true;
        }
        memory.revision += u64::from(revised);
    }
}
