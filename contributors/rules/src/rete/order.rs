//! The order in which a rule's patterns are joined.
//!
//! It is the order written, but a `without` that a hash can answer comes as soon as the facts that it
//! asks about. So no matches are built on something that is going to be blocked.

use super::facts::Ids;
use super::tokens::Id;
use crate::expr::Expr;
use crate::rule::Pattern;

/// For each pattern as written, its place in the network.
pub(super) struct Order(Vec<usize>);

impl Order {
    /// With the patterns in that order, and their variables numbered to suit.
    pub fn of(written: &[Pattern]) -> (Self, Vec<Pattern>) {
        let mut sequence = Vec::from_iter(0..written.len());
        // A pattern that moves up lands just behind the last one that it needs.
        sequence.sort_by_key(|&variable| last_needed(&written[variable], variable));
        let mut places = vec![0; written.len()];
        for (place, &variable) in sequence.iter().enumerate() {
            places[variable] = place;
        }
        let renumbered = |variable: usize| {
            let mut pattern = written[variable].clone();
            for test in &mut pattern.tests {
                test.for_each_read(&mut |read| read.variable = places[read.variable]);
            }
            pattern
        };
        let patterns = sequence.into_iter().map(renumbered).collect();
        (Self(places), patterns)
    }

    /// A match's facts as the rule's actions expect them.
    pub fn as_written(&self, joined: &[Id]) -> Ids {
        self.0.iter().map(|&place| joined[place]).collect()
    }
}

/// Itself, for a pattern that stays where it is.
fn last_needed(pattern: &Pattern, variable: usize) -> usize {
    let tests = || pattern.tests.iter();
    let is_lookup = |test: &Expr| !test.reads_only(variable) && test.as_join(variable).is_some();
    if !pattern.negated || !tests().any(is_lookup) {
        return variable;
    }
    let is_read = |earlier: &usize| tests().any(|test| test.reads(|read| read == *earlier));
    (0..variable).rfind(is_read).unwrap_or(variable)
}
