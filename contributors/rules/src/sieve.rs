//! Finds which of many sets of tests one fact passes, without trying them all.
//!
//! A set with an equality, or an `in` over constants, is filed under the values that pass it. A
//! fact then meets only the sets that are filed under its own values, and those with no such test.

use foldhash::{HashMap, HashSet};
use smallvec::SmallVec;

use crate::expr::{Bindings, Comparison, Expr, Op, Read, Value};

pub(crate) struct Sieve<T> {
    /// The tests that filing has not settled, and whose they are.
    entries: Vec<(SmallVec<[Test; 2]>, T)>,
    filed: Vec<(Expr, HashMap<Value, Vec<usize>>)>,
    unfiled: Vec<usize>,
}

/// The commonest kind is held flat, since following a tree's pointers costs more than the comparison.
enum Test {
    Against(Read, Comparison, Value),
    Other(Expr),
}

impl Test {
    fn of(test: Expr) -> Self {
        match &test {
            Expr::Call(Op::Compare(comparison), sides)
                if let [Expr::Read(read), Expr::Const(value)] = &sides[..] =>
            {
                Self::Against(read.clone(), *comparison, value.clone())
            }
            _ => Self::Other(test),
        }
    }

    #[inline]
    fn holds(&self, fact: &impl Bindings) -> bool {
        match self {
            Self::Against(read, comparison, value) => fact
                .read(read)
                .compare(value)
                .is_some_and(|order| comparison.passes(order)),
            Self::Other(test) => test.holds(fact),
        }
    }
}

impl<T> Sieve<T> {
    pub fn new(mut entries: Vec<(Vec<Expr>, T)>) -> Self {
        let variety = variety(entries.iter().flat_map(|(tests, _)| tests));
        let mut filed = HashMap::<Expr, HashMap<Value, Vec<usize>>>::default();
        let mut unfiled = Vec::new();
        for (entry, (tests, _)) in entries.iter_mut().enumerate() {
            // The field on which the rules differ most tells them apart best.
            let lookups = tests.iter().enumerate().filter_map(|(at, test)| {
                let (subject, values) = test.as_lookup()?;
                Some((variety[subject] / values.len().max(1), at))
            });
            let best = lookups.max().map(|(_, at)| tests.remove(at));
            let Some((subject, values)) = best.as_ref().and_then(Expr::as_lookup) else {
                unfiled.push(entry);
                continue;
            };
            let by_value = filed.entry(subject.clone()).or_default();
            for value in values.iter().filter(|value| !value.is_null()) {
                by_value.entry(value.clone()).or_default().push(entry);
            }
        }
        let mut filed = Vec::from_iter(filed);
        filed.sort_by_cached_key(|(_, by_value)| by_value.values().flatten().min().copied());
        let flat =
            |(tests, owner): (Vec<Expr>, T)| (tests.into_iter().map(Test::of).collect(), owner);
        Self {
            entries: entries.into_iter().map(flat).collect(),
            filed,
            unfiled,
        }
    }

    pub fn sift(&self, fact: &impl Bindings, mut passed: impl FnMut(&T)) {
        let filed = self
            .filed
            .iter()
            .filter_map(|(subject, by_value)| by_value.get(&*subject.evaluate(fact)));
        for &entry in filed.flatten().chain(&self.unfiled) {
            let (tests, owner) = &self.entries[entry];
            if tests.iter().all(|test| test.holds(fact)) {
                passed(owner);
            }
        }
    }
}

/// How many different values each subject is compared with.
fn variety<'a>(tests: impl Iterator<Item = &'a Expr>) -> HashMap<Expr, usize> {
    let mut values = HashMap::<&Expr, HashSet<&Value>>::default();
    for (subject, passing) in tests.filter_map(Expr::as_lookup) {
        values.entry(subject).or_default().extend(passing);
    }
    values
        .into_iter()
        .map(|(subject, values)| (subject.clone(), values.len()))
        .collect()
}
