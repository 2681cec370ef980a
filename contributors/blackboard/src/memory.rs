//! The board's memory. It is cleared and reused, so that settling allocates nothing of its own, and
//! clearing it costs only what the last use touched.

use std::ops::Range;
use std::sync::Arc;

use smallvec::SmallVec;

use crate::bits::Bits;
use crate::entry::Entry;
use crate::layout::{Layout, WiredFact};
use crate::screen::WiredScreen;
use crate::values::Values;
use crate::{Call, Confidence, FactId, Reply, Value};

/// The author of what the board was given.
pub(crate) const GIVEN: usize = usize::MAX;

pub(crate) struct Memory {
    pub layout: Arc<Layout>,
    pub columns: Vec<Column>,
    /// Every claim ever made, so that the trail can show those that were superseded.
    pub claims: Vec<Held>,
    /// By contributor, the claims that it holds now.
    pub held: Vec<Vec<usize>>,
    /// Contributors that are to run.
    pub awake: Bits,
    /// Contributors that no screen holds back.
    pub admitted: Bits,
    /// The first member of each cycle that is to start afresh.
    pub stale: Bits,
    pub trail: Vec<Entry>,
    pub replies: Vec<(Call, Reply)>,
    pub revision: u64,
    pub turns: u64,
    pub pass: u32,
    /// Whose turn it is, or was last.
    pub running: usize,
}

pub(crate) struct Column {
    pub values: Box<dyn Values>,
    /// By key, the claims held to it, best first.
    pub cells: Vec<SmallVec<[usize; 2]>>,
}

pub(crate) struct Held {
    pub fact: FactId,
    pub key: usize,
    pub contributor: usize,
    pub confidence: Confidence,
    pub values: Range<usize>,
    /// The last turn in which its contributor made it.
    pub turn: u64,
    /// Neither replaced nor withdrawn.
    pub live: bool,
}

impl Memory {
    pub fn new(layout: Arc<Layout>) -> Self {
        let contributors = layout.members.len();
        let column = |fact: &WiredFact| Column {
            values: (fact.spec.new_values)(),
            cells: Vec::new(),
        };
        let mut memory = Self {
            columns: layout.facts.iter().map(column).collect(),
            claims: Vec::new(),
            held: vec![Vec::new(); contributors],
            awake: Bits::new(contributors),
            admitted: Bits::new(contributors),
            stale: Bits::new(contributors),
            trail: Vec::new(),
            replies: Vec::new(),
            revision: 0,
            turns: 0,
            pass: 0,
            running: 0,
            layout,
        };
        memory.clear();
        memory
    }

    pub fn clear(&mut self) {
        for claim in self.claims.drain(..) {
            let column = &mut self.columns[claim.fact.index()];
            column.values.truncate(0);
            column.cells.clear();
            if let Some(held) = self.held.get_mut(claim.contributor) {
                held.clear();
            }
        }
        self.awake.clear();
        self.awake.add_all(&self.layout.first_to_run);
        self.admitted.clear();
        self.admitted.add_all(&self.layout.unscreened);
        self.stale.clear();
        self.trail.clear();
        self.replies.clear();
        self.revision = 0;
        self.pass = 0;
    }

    #[inline]
    pub fn push<V: 'static>(
        &mut self,
        fact: FactId,
        more: impl IntoIterator<Item = V>,
    ) -> Range<usize> {
        let values = self.columns[fact.index()].values.typed_mut();
        let start = values.len();
        values.extend(more);
        start..values.len()
    }

    #[inline]
    pub fn cell(&self, fact: FactId, key: usize) -> &[usize] {
        self.columns[fact.index()]
            .cells
            .get(key)
            .map_or(&[], |cell| cell)
    }

    pub fn cell_mut(&mut self, fact: FactId, key: usize) -> &mut SmallVec<[usize; 2]> {
        let cells = &mut self.columns[fact.index()].cells;
        if cells.len() <= key {
            cells.resize_with(key + 1, SmallVec::new);
        }
        &mut cells[key]
    }

    /// Whether readers see this claim.
    pub fn stands(&self, id: usize) -> bool {
        let claim = &self.claims[id];
        claim.live
            && (self.layout.fact(claim.fact).is_set || self.cell(claim.fact, claim.key)[0] == id)
    }

    pub fn value_of(&self, claim: &Held) -> Value<'_> {
        let values = &*self.columns[claim.fact.index()].values;
        Value {
            values,
            range: claim.values.clone(),
            is_set: self.layout.fact(claim.fact).is_set,
        }
    }

    /// Shows the screens on a fact a claim that has come to stand.
    #[inline]
    pub fn screen(&mut self, claim: usize) {
        let claim = &self.claims[claim];
        let values = &*self.columns[claim.fact.index()].values;
        for WiredScreen { screen, members } in &self.layout.facts[claim.fact.index()].screens {
            let claimed = Value {
                values,
                range: claim.values.clone(),
                is_set: true,
            };
            for value in claimed.each() {
                let admit = &mut |at: usize| self.admitted.insert(members[at]);
                screen.admit(claim.key, &value, admit);
            }
        }
    }
}
