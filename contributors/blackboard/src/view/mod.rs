//! Reads the board, as an outsider or as a contributor that must not see its own claims.

mod typed;

use serde::{Serialize, Serializer};

pub use self::typed::{All, Each, Known};
use crate::memory::{Held, Memory};
use crate::{Confidence, Fact, FactId, Key, Slot, Value};

#[derive(Clone, Copy)]
pub struct View<'a> {
    pub(crate) memory: &'a Memory,
    pub(crate) reader: Option<usize>,
}

impl<'a> View<'a> {
    #[inline]
    pub fn known<F: Fact<Key = ()>>(self, slot: Slot<F>) -> Option<Known<'a, F>> {
        self.each(slot).get(())
    }

    #[inline]
    pub fn each<F: Fact>(self, slot: Slot<F>) -> Each<'a, F> {
        const { assert!(!F::SET, "a set is read with `All`") };
        Each {
            view: self,
            fact: slot.id,
            values: self.memory.columns[slot.id.index()].values.typed(),
        }
    }

    #[inline]
    pub fn all<F: Fact>(self, slot: Slot<F>) -> All<'a, F> {
        const { assert!(F::SET, "a contested fact is read with `Known` or `Each`") };
        All {
            view: self,
            fact: slot.id,
            values: self.memory.columns[slot.id.index()].values.typed(),
        }
    }

    /// All that stands of a fact, to be written out: a list for a set or a fact with keys, and else an option.
    pub fn whole<F: Fact>(self, slot: Slot<F>) -> impl Serialize {
        Whole { view: self, slot }
    }

    /// What stands for one key of a fact of any type: the winning claim, or every claim to a set.
    pub fn standing(
        self,
        fact: FactId,
        key: usize,
    ) -> impl Iterator<Item = (Value<'a>, Confidence)> {
        let most = if self.memory.layout.fact(fact).is_set {
            usize::MAX
        } else {
            1
        };
        self.claims(fact, key)
            .take(most)
            .map(move |claim| (self.memory.value_of(claim), claim.confidence))
    }

    /// Each fact and key that has a claim.
    pub fn known_keys(self) -> impl Iterator<Item = (FactId, usize)> {
        let claims = self.memory.claims.iter().enumerate();
        let best = claims
            .filter(move |(id, claim)| self.memory.cell(claim.fact, claim.key).first() == Some(id));
        best.map(|(_, claim)| (claim.fact, claim.key))
    }

    /// Whether any key of the fact has a claim.
    #[inline]
    pub fn has(self, fact: FactId) -> bool {
        (0..self.keys(fact)).any(|key| self.claims(fact, key).next().is_some())
    }

    /// One more than the highest key that was claimed.
    #[inline]
    pub fn keys(self, fact: FactId) -> usize {
        self.memory.columns[fact.index()].cells.len()
    }

    /// Best first.
    #[inline]
    pub(crate) fn claims(self, fact: FactId, key: usize) -> impl Iterator<Item = &'a Held> {
        let claims = self
            .memory
            .cell(fact, key)
            .iter()
            .map(move |&id| &self.memory.claims[id]);
        claims.filter(move |claim| Some(claim.contributor) != self.reader)
    }
}

struct Whole<'a, F> {
    view: View<'a>,
    slot: Slot<F>,
}

impl<F: Fact> Serialize for Whole<'_, F> {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        let view = self.view;
        let fact = self.slot.id;
        let values = view.memory.columns[fact.index()].values.typed();
        if F::SET {
            return to.collect_seq(All::<F> { view, fact, values }.iter());
        }
        let each = Each::<F> { view, fact, values };
        let mut values = each.iter().map(|(_, known)| known.value);
        match F::Key::label(0) {
            Some(_) => to.collect_seq(values),
            None => values.next().serialize(to),
        }
    }
}
