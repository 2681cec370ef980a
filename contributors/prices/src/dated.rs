//! A value that changes with the day, such as one band's price or the week's fuel.

use smallvec::SmallVec;
use waybill_schemas::Date;

use crate::findings::{Finding, Findings, Line};

/// Both days are included.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub(crate) struct Period {
    pub from: Option<Date>,
    pub until: Option<Date>,
}

pub(crate) struct Entry<T> {
    pub period: Period,
    pub value: T,
    pub line: Line,
}

/// In order of their first days, once settled. An entry with no last day gives way to a later one.
pub(crate) struct Dated<T>(SmallVec<[Entry<T>; 1]>);

impl<T> Default for Dated<T> {
    fn default() -> Self {
        Self(SmallVec::new())
    }
}

impl<T: PartialEq> Dated<T> {
    pub fn add(&mut self, period: Period, value: T, line: Line) {
        self.0.push(Entry {
            period,
            value,
            line,
        });
    }

    /// Fails if two entries both claim a day, and differ. `what` names the value.
    pub fn settle(&mut self, what: &str) -> Result<(), Finding> {
        self.0.sort_by_key(|entry| entry.period.from);
        let mut previous: Option<&Entry<T>> = None;
        let mut last_to_end: Option<&Entry<T>> = None;
        for entry in &self.0 {
            let Period { from, until } = entry.period;
            let starts_too = previous.filter(|other| other.period.from == from);
            let still_runs = last_to_end.filter(|other| other.period.until >= from);
            let mut rivals = starts_too.into_iter().chain(still_runs);
            if let Some(other) = rivals.find(|other| other.value != entry.value) {
                let message = format!(
                    "{} gives another {what} for the same days; keep one",
                    other.line
                );
                return Err(entry.line.finding(message));
            }
            previous = Some(entry);
            if until > last_to_end.and_then(|other| other.period.until) {
                last_to_end = Some(entry);
            }
        }
        Ok(())
    }

    #[inline]
    pub fn on(&self, day: Date) -> Option<&Entry<T>> {
        let has_begun = |entry: &Entry<T>| entry.period.from.is_none_or(|from| from <= day);
        let runs = |entry: &&Entry<T>| entry.period.until.is_none_or(|until| day <= until);
        // It is nearly always the latest.
        let latest = self.0.last()?;
        if has_begun(latest) && runs(&latest) {
            return Some(latest);
        }
        let begun = self.0.partition_point(has_begun);
        self.0[..begun].iter().rfind(runs)
    }

    pub fn entries(&self) -> &[Entry<T>] {
        &self.0
    }

    /// Notes days on which no entry runs: between two of them, or soon.
    pub fn check(&self, what: &str, findings: &mut Findings) {
        let mut covered: Option<(Date, &Line)> = None;
        for entry in &self.0 {
            if let Some(((last, _), from)) = covered.zip(entry.period.from)
                && from.days() > last.days() + 1
            {
                findings.add(
                    &entry.line,
                    format!("there is no {what} after {last} and before {from}"),
                );
            }
            let Some(until) = entry.period.until else {
                return;
            };
            if covered.is_none_or(|(last, _)| last < until) {
                covered = Some((until, &entry.line));
            }
        }
        if let Some((last, line)) = covered.filter(|(last, _)| findings.is_soon(*last)) {
            findings.add(line, format!("there is no {what} after {last}"));
        }
    }
}
