//! The types by which a contributor declares what it reads, and through which it reads.

use std::ops::Deref;

use crate::{Confidence, Fact, FactId, FactRef, FactSpec, Key, Read, View};

pub trait Reads<'a>: Sized {
    /// How many facts it declares.
    const WIDTH: usize;

    fn declare(required: bool, into: &mut Vec<Read>);

    /// `None` if a required fact is not on the board. `facts` starts with those declared.
    fn read(view: View<'a>, facts: &[FactId]) -> Option<Self>;
}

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

fn declare<F: Fact>(required: bool, into: &mut Vec<Read>) {
    into.push(Read {
        fact: FactRef::Spec(FactSpec::of::<F>()),
        required,
    });
}

impl<'a, F: Fact<Key = ()>> Reads<'a> for Known<'a, F> {
    const WIDTH: usize = 1;

    fn declare(required: bool, into: &mut Vec<Read>) {
        declare::<F>(required, into);
    }

    #[inline]
    fn read(view: View<'a>, facts: &[FactId]) -> Option<Self> {
        view.known(facts[0].typed())
    }
}

impl<'a, F: Fact> Reads<'a> for Each<'a, F> {
    const WIDTH: usize = 1;

    fn declare(required: bool, into: &mut Vec<Read>) {
        declare::<F>(required, into);
    }

    #[inline]
    fn read(view: View<'a>, facts: &[FactId]) -> Option<Self> {
        view.has(facts[0]).then(|| view.each(facts[0].typed()))
    }
}

impl<'a, F: Fact> Reads<'a> for All<'a, F> {
    const WIDTH: usize = 1;

    fn declare(required: bool, into: &mut Vec<Read>) {
        declare::<F>(required, into);
    }

    #[inline]
    fn read(view: View<'a>, facts: &[FactId]) -> Option<Self> {
        view.has(facts[0]).then(|| view.all(facts[0].typed()))
    }
}

impl<'a, R: Reads<'a>> Reads<'a> for Option<R> {
    const WIDTH: usize = R::WIDTH;

    fn declare(_: bool, into: &mut Vec<Read>) {
        R::declare(false, into);
    }

    #[inline]
    fn read(view: View<'a>, facts: &[FactId]) -> Option<Self> {
        Some(R::read(view, facts))
    }
}

macro_rules! tuples {
    () => {};
    ($first:ident $($rest:ident)*) => {
        impl<'a, $first: Reads<'a>, $($rest: Reads<'a>),*> Reads<'a> for ($first, $($rest,)*) {
            const WIDTH: usize = $first::WIDTH $(+ $rest::WIDTH)*;

            fn declare(required: bool, into: &mut Vec<Read>) {
                $first::declare(required, into);
                $($rest::declare(required, into);)*
            }

            #[inline]
            fn read(view: View<'a>, mut facts: &[FactId]) -> Option<Self> {
                let mut next = |width| facts.split_off(..width).unwrap_or_default();
                Some(($first::read(view, next($first::WIDTH))?, $($rest::read(view, next($rest::WIDTH))?,)*))
            }
        }
        tuples!($($rest)*);
    };
}
tuples!(A B C D E F G H I J K L);
