//! The board's memory. It is cleared and reused, so that settling allocates nothing of its own, and
//! clearing it costs only what the last use touched.

use std::ops::Range;
use std::sync::Arc;
use std::time::Duration;

use smallvec::SmallVec;

use crate::bits::Bits;
use crate::trail::Entry;
use crate::values::Values;
use crate::{Call, Confidence, Fact, FactId, Reply, Slot, Value, View, Wiring};

/// The author of what the board was given.
pub(crate) const GIVEN: usize = usize::MAX;

pub struct Board {
    pub(crate) wiring: Arc<Wiring>,
    pub(crate) columns: Vec<Column>,
    /// Every claim ever made, so that the trail can show those that were superseded.
    pub(crate) claims: Vec<Held>,
    /// By contributor, the claims that it holds now.
    pub(crate) held: Vec<Vec<usize>>,
    /// Contributors that are to run.
    pub(crate) awake: Bits,
    /// Contributors that no screen holds back.
    pub(crate) admitted: Bits,
    /// The first member of each cycle that is to start afresh.
    pub(crate) stale: Bits,
    pub(crate) trail: Vec<Entry>,
    pub(crate) replies: Vec<(Call, Reply)>,
    pub(crate) revision: u64,
    pub(crate) turns: u64,
    pub(crate) pass: u32,
    /// These two are kept only when asked for, since reading the clock costs as much as a short turn.
    pub(crate) pass_times: Option<Vec<Duration>>,
    pub(crate) turn_times: Option<Vec<(usize, Duration)>>,
    /// Whose turn it is, or was last.
    pub(crate) running: usize,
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

impl Board {
    pub fn new(wiring: Arc<Wiring>) -> Self {
        let contributors = wiring.members.len();
        let column = |fact: &crate::wiring::WiredFact| Column {
            values: (fact.spec.new_values)(),
            cells: Vec::new(),
        };
        let mut board = Self {
            columns: wiring.facts.iter().map(column).collect(),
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
            pass_times: None,
            turn_times: None,
            running: 0,
            wiring,
        };
        board.clear();
        board
    }

    /// Makes the board as new.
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
        self.awake.add_all(&self.wiring.first_to_run);
        self.admitted.clear();
        self.admitted.add_all(&self.wiring.unscreened);
        self.stale.clear();
        self.trail.clear();
        self.replies.clear();
        self.pass_times.iter_mut().for_each(Vec::clear);
        self.turn_times = None;
        (self.revision, self.pass) = (0, 0);
    }

    /// Puts a fact on the board before it settles. The wiring must have declared it as given.
    pub fn give<F: Fact<Key = ()>>(&mut self, slot: Slot<F>, value: F::Value) {
        self.give_all(slot, [value]);
    }

    /// Puts members in a set before the board settles.
    pub fn give_all<F: Fact<Key = ()>>(
        &mut self,
        slot: Slot<F>,
        members: impl IntoIterator<Item = F::Value>,
    ) {
        let values = self.push(slot.id, members);
        let claim = Held {
            fact: slot.id,
            key: 0,
            contributor: GIVEN,
            confidence: Confidence::CERTAIN,
            values,
            turn: 0,
            live: true,
        };
        self.cell_mut(slot.id, 0);
        self.columns[slot.id.index()].cells[0].insert(0, self.claims.len());
        self.claims.push(claim);
        self.screen(self.claims.len() - 1);
    }

    /// Tells the board what a provider replied, before it settles.
    pub fn reply(&mut self, call: Call, reply: Reply) {
        self.replies.push((call, reply));
    }

    pub fn view(&self) -> View<'_> {
        View {
            board: self,
            reader: None,
        }
    }

    pub fn wiring(&self) -> &Arc<Wiring> {
        &self.wiring
    }

    /// Rises with every change that a contributor could notice.
    pub fn revision(&self) -> u64 {
        self.revision
    }

    /// Passes run, the quiet one included.
    pub fn passes(&self) -> u32 {
        self.pass
    }

    /// Has every pass timed from now on.
    pub fn time_passes(&mut self) {
        self.pass_times.get_or_insert_default();
    }

    /// How long each timed pass took.
    pub fn pass_times(&self) -> &[Duration] {
        self.pass_times.as_deref().unwrap_or_default()
    }

    /// Has every turn timed, until the board is cleared.
    pub fn time_turns(&mut self) {
        self.turn_times = Some(Vec::new());
    }

    /// Each timed turn: its contributor's index in the wiring, and how long it took.
    pub fn turn_times(&self) -> &[(usize, Duration)] {
        self.turn_times.as_deref().unwrap_or_default()
    }

    #[inline]
    pub(crate) fn push<V: 'static>(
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
    pub(crate) fn cell(&self, fact: FactId, key: usize) -> &[usize] {
        self.columns[fact.index()]
            .cells
            .get(key)
            .map_or(&[], |cell| cell)
    }

    pub(crate) fn cell_mut(&mut self, fact: FactId, key: usize) -> &mut SmallVec<[usize; 2]> {
        let cells = &mut self.columns[fact.index()].cells;
        if cells.len() <= key {
            cells.resize_with(key + 1, SmallVec::new);
        }
        &mut cells[key]
    }

    /// Whether readers see this claim.
    pub(crate) fn stands(&self, id: usize) -> bool {
        let claim = &self.claims[id];
        claim.live
            && (self.wiring.fact(claim.fact).is_set || self.cell(claim.fact, claim.key)[0] == id)
    }

    pub(crate) fn value_of(&self, claim: &Held) -> Value<'_> {
        let values = &*self.columns[claim.fact.index()].values;
        Value {
            values,
            range: claim.values.clone(),
            is_set: self.wiring.fact(claim.fact).is_set,
        }
    }
}
