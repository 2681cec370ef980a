//! The types by which a contributor declares what it reads, and through which it reads.

use crate::{All, Each, Fact, FactId, FactRef, FactSpec, Known, Read, View};

pub trait Reads<'a>: Sized {
    /// How many facts it declares.
    const WIDTH: usize;

    fn declare(required: bool, into: &mut Vec<Read>);

    /// `None` if a required fact is not on the board. `facts` starts with those declared.
    fn read(view: View<'a>, facts: &[FactId]) -> Option<Self>;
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
