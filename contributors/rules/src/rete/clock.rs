//! Tests of the time: when each will next change its answer, so that only then is it made again.

use std::collections::BTreeSet;

use foldhash::HashMap;

use super::facts::Row;
use super::tokens::Id;
use crate::expr::{Expr, Function, Op};

/// For a test whose moment cannot be worked out.
const POLL_MILLIS: i64 = 1_000;

/// For each fact, the next moment at which a join with it may change.
#[derive(Default)]
pub(super) struct Alarms {
    by_time: BTreeSet<(i64, Id)>,
    by_fact: HashMap<Id, i64>,
}

impl Alarms {
    pub fn watch(&mut self, fact: Id, tests: &[Expr], row: Row) {
        if let Some(time) = earliest(tests, row)
            && self.by_fact.get(&fact).is_none_or(|set| time < *set)
        {
            self.cancel(fact);
            self.by_fact.insert(fact, time);
            self.by_time.insert((time, fact));
        }
    }

    pub fn cancel(&mut self, fact: Id) {
        if let Some(time) = self.by_fact.remove(&fact) {
            self.by_time.remove(&(time, fact));
        }
    }

    pub fn take_due(&mut self, now: i64) -> Option<Id> {
        let &(_, fact) = self.by_time.first().filter(|(time, _)| *time <= now)?;
        self.cancel(fact);
        Some(fact)
    }
}

fn earliest(tests: &[Expr], row: Row) -> Option<i64> {
    tests.iter().filter_map(|test| next_change(test, row)).min()
}

fn next_change(test: &Expr, row: Row) -> Option<i64> {
    match test {
        _ if !test.reads_now() => None,
        Expr::Call(Op::And | Op::Or | Op::Apply(Function::Not), parts) => earliest(parts, row),
        Expr::Call(Op::Compare(_), sides) if sides.iter().all(is_linear) => crossing(sides, row),
        _ => row.now.checked_add(POLL_MILLIS),
    }
}

/// Whether it moves steadily with the clock, if at all.
fn is_linear(expr: &Expr) -> bool {
    match expr {
        Expr::Call(Op::Apply(Function::Add | Function::Subtract | Function::Negate), parts) => {
            parts.iter().all(is_linear)
        }
        _ => *expr == Expr::Now || !expr.reads_now(),
    }
}

/// The next of the moment at which the sides are equal, and the one after.
fn crossing(sides: &[Expr], row: Row) -> Option<i64> {
    let gap = |now| {
        let row = Row { now, ..row };
        let gap = Function::Subtract.apply(&sides[0].evaluate(&row), &sides[1].evaluate(&row));
        Some(gap?.as_number()?.0)
    };
    let (gap, slope) = (gap(row.now)?, gap(row.now + 1)?.checked_sub(gap(row.now)?)?);
    let wait = i64::try_from((-gap).checked_div(slope)?.floor()).ok()?;
    row.now.checked_add(wait.max(1)).filter(|_| wait >= 0)
}
