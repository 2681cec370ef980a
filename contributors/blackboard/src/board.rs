//! A board: one wiring, and the memory of what its contributors have claimed.

use std::sync::Arc;
use std::time::Duration;

use crate::memory::{GIVEN, Held, Memory};
use crate::{Call, Confidence, Fact, Reply, Slot, View, Wiring};

pub struct Board {
    pub(crate) wiring: Arc<Wiring>,
    pub(crate) memory: Memory,
    /// These two are kept only when asked for, since reading the clock costs as much as a short turn.
    pub(crate) pass_times: Option<Vec<Duration>>,
    pub(crate) turn_times: Option<Vec<(usize, Duration)>>,
}

impl Board {
    pub fn new(wiring: Arc<Wiring>) -> Self {
        Self {
            memory: Memory::new(wiring.layout.clone()),
            wiring,
            pass_times: None,
            turn_times: None,
        }
    }

    /// Makes the board as new.
    pub fn clear(&mut self) {
        self.memory.clear();
        self.pass_times.iter_mut().for_each(Vec::clear);
        self.turn_times = None;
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
        let values = self.memory.push(slot.id, members);
        let claim = Held {
            fact: slot.id,
            key: 0,
            contributor: GIVEN,
            confidence: Confidence::CERTAIN,
            values,
            turn: 0,
            live: true,
        };
        self.memory.cell_mut(slot.id, 0);
        self.memory.columns[slot.id.index()].cells[0].insert(0, self.memory.claims.len());
        self.memory.claims.push(claim);
        self.memory.screen(self.memory.claims.len() - 1);
    }

    /// Tells the board what a provider replied, before it settles.
    pub fn reply(&mut self, call: Call, reply: Reply) {
        self.memory.replies.push((call, reply));
    }

    pub fn view(&self) -> View<'_> {
        View {
            memory: &self.memory,
            reader: None,
        }
    }

    pub fn wiring(&self) -> &Arc<Wiring> {
        &self.wiring
    }

    /// Rises with every change that a contributor could notice.
    pub fn revision(&self) -> u64 {
        self.memory.revision
    }

    /// Passes run, the quiet one included.
    pub fn passes(&self) -> u32 {
        self.memory.pass
    }

    /// Has every pass timed from now on.
    pub fn time_passes(&mut self) {
        self.pass_times.get_or_insert_default();
    }

    /// How long each timed pass took. Boards that settled together have equal shares of a pass.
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
}
