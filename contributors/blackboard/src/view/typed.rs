//! What stands of one fact, with its type.

use std::ops::Deref;

use super::View;
use crate::{Confidence, Fact, FactId, Key};

/// The value that stands for a fact.
pub struct Known<'a, F: Fact> {
    pub value: &'a F::Value,
    pub confidence: Confidence,
}

impl<F: Fact> Deref for Known<'_, F> {
    type Target = F::Value;

    fn deref(&self) -> &F::Value {
        self.value
    }
}

/// The value that stands for each key of a fact. As a requirement, it waits for at least one.
pub struct Each<'a, F: Fact> {
    pub(crate) view: View<'a>,
    pub(crate) fact: FactId,
    pub(crate) values: &'a [F::Value],
}

impl<'a, F: Fact> Each<'a, F> {
    #[inline]
    pub fn get(&self, key: F::Key) -> Option<Known<'a, F>> {
        let claim = self.view.claims(self.fact, key.index()).next()?;
        Some(Known {
            value: &self.values[claim.values.start],
            confidence: claim.confidence,
        })
    }

    pub fn iter(&self) -> impl Iterator<Item = (F::Key, Known<'a, F>)> + use<'a, F> {
        let each = Self { ..*self };
        (0..self.view.keys(self.fact))
            .map(F::Key::from_index)
            .filter_map(move |key| Some((key, each.get(key)?)))
    }
}

/// The union of the claims to a set. As a requirement, it waits for a claim, even an empty one.
pub struct All<'a, F: Fact> {
    pub(crate) view: View<'a>,
    pub(crate) fact: FactId,
    pub(crate) values: &'a [F::Value],
}

impl<'a, F: Fact> All<'a, F> {
    /// A member that several contributors add comes once.
    pub fn iter(&self) -> impl Iterator<Item = &'a F::Value> + use<'a, F> {
        let Self { view, fact, values } = *self;
        let sets = move || {
            view.claims(fact, 0)
                .map(move |claim| &values[claim.values.clone()])
        };
        sets().enumerate().flat_map(move |(n, set)| {
            set.iter()
                .filter(move |member| !sets().take(n).any(|earlier| earlier.contains(member)))
        })
    }
}
