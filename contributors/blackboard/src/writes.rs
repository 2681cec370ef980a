//! The types by which a contributor declares what it writes, and in which it returns its claims.

use smallvec::SmallVec;

use crate::{Confidence, Fact, FactId, FactRef, FactSpec, Key, Turn};

pub trait Writes {
    /// How many facts it declares.
    const WIDTH: usize;

    fn declare(into: &mut Vec<FactRef>);

    /// `facts` starts with those declared.
    fn write(self, turn: &mut Turn<'_>, facts: &[FactId]);
}

/// A value for a contested fact.
pub struct Claim<F: Fact> {
    pub key: F::Key,
    pub value: F::Value,
    pub confidence: Confidence,
}

impl<F: Fact<Key = ()>> Claim<F> {
    pub fn new(value: F::Value, confidence: u8) -> Self {
        Self::at((), value, confidence)
    }
}

impl<F: Fact> Claim<F> {
    pub fn at(key: F::Key, value: F::Value, confidence: u8) -> Self {
        Self {
            key,
            value,
            confidence: confidence.into(),
        }
    }
}

impl<F: Fact> Writes for Claim<F> {
    const WIDTH: usize = 1;

    fn declare(into: &mut Vec<FactRef>) {
        const { assert!(!F::SET, "a set is written with `Adds`") };
        into.push(FactRef::Spec(FactSpec::of::<F>()));
    }

    #[inline]
    fn write(self, turn: &mut Turn<'_>, facts: &[FactId]) {
        turn.claim(facts[0], self.key.index(), self.confidence, self.value);
    }
}

/// Members for a set.
pub struct Adds<F: Fact>(Option<Vec<F::Value>>);

impl<F: Fact> Adds<F> {
    /// A claim even when empty: the contributor looked, and this is all that it found.
    pub fn all(members: Vec<F::Value>) -> Self {
        Self(Some(members))
    }

    /// No claim when empty, which keeps the trail short.
    pub fn any(members: Vec<F::Value>) -> Self {
        Self(Some(members).filter(|members| !members.is_empty()))
    }
}

impl<F: Fact> Writes for Adds<F> {
    const WIDTH: usize = 1;

    fn declare(into: &mut Vec<FactRef>) {
        const { assert!(F::SET, "a contested fact is written with `Claim`") };
        into.push(FactRef::Spec(FactSpec::of::<F>()));
    }

    #[inline]
    fn write(self, turn: &mut Turn<'_>, facts: &[FactId]) {
        if let Some(members) = self.0 {
            turn.add(facts[0], members);
        }
    }
}

macro_rules! collections {
    ($($collection:ty $(where $length:ident)?;)+) => {$(
        impl<W: Writes $(, const $length: usize)?> Writes for $collection {
            const WIDTH: usize = W::WIDTH;

            fn declare(into: &mut Vec<FactRef>) {
                W::declare(into);
            }

            #[inline]
            fn write(self, turn: &mut Turn<'_>, facts: &[FactId]) {
                self.into_iter().for_each(|writes| writes.write(turn, facts));
            }
        }
    )+};
}
collections! {
    Option<W>;
    Vec<W>;
    [W; N] where N;
    SmallVec<[W; N]> where N;
}

macro_rules! tuples {
    () => {};
    ($first:ident $($rest:ident)*) => {
        impl<$first: Writes, $($rest: Writes),*> Writes for ($first, $($rest,)*) {
            const WIDTH: usize = $first::WIDTH $(+ $rest::WIDTH)*;

            fn declare(into: &mut Vec<FactRef>) {
                $first::declare(into);
                $($rest::declare(into);)*
            }

            #[inline]
            #[allow(non_snake_case)]
            fn write(self, turn: &mut Turn<'_>, mut facts: &[FactId]) {
                let ($first, $($rest,)*) = self;
                let mut next = |width| facts.split_off(..width).unwrap_or_default();
                $first.write(turn, next($first::WIDTH));
                $($rest.write(turn, next($rest::WIDTH));)*
            }
        }
        tuples!($($rest)*);
    };
}
tuples!(A B C D E F);
