//! Reading the audit log, newest first or as a history.

use std::collections::BTreeSet;

use jiff::Timestamp;

use crate::encoding::{decompress, last_part, millis};
use crate::pages::{self, first_page_at};
use crate::store::{Bytes, Range, Space, get_one};
use crate::version::Micros;
use crate::{Entry, Event, Firing, Memory, Result, Subject, Trail, Transaction};

type Names = Box<dyn Iterator<Item = Result<Bytes>>>;

impl Transaction<'_> {
    pub fn fired(&mut self, firing: Firing) {
        self.events.push(Event::Firing(firing));
    }
}

impl Memory {
    /// The entries about `subject` that are within the retention period, newest first.
    pub fn recent<'a>(
        &'a self,
        subject: Subject<'a>,
    ) -> Result<impl Iterator<Item = Result<Entry>> + 'a> {
        let oldest = first_page_at(self.retention_horizon()?);
        let pages = self.pages_about(subject)?;
        let pages =
            pages.take_while(move |page| page.as_ref().map_or(true, |page| *page >= oldest));
        Ok(pages.flat_map(move |page| {
            match page.and_then(|page| self.entries_in(&page, subject)) {
                Ok(entries) => entries.into_iter().rev().map(Ok).collect(),
                Err(error) => vec![Err(error)],
            }
        }))
    }

    /// Each time that a consignment with this id was decided, oldest first, with when it was recorded.
    pub fn trails(&self, id: &str) -> Result<Vec<(Timestamp, Trail)>> {
        let entries = self.history(Subject::Consignment(id))?.into_iter();
        let trails = entries.filter_map(|entry| match entry.event {
            Event::Trail(trail) => Some((entry.at, trail)),
            _ => None,
        });
        Ok(trails.collect())
    }

    /// As [`recent`](Self::recent), but oldest first.
    pub fn history(&self, subject: Subject) -> Result<Vec<Entry>> {
        let mut entries = self.recent(subject)?.collect::<Result<Vec<_>>>()?;
        entries.reverse();
        Ok(entries)
    }

    /// Audit entries before it are no longer shown, and are due to be deleted.
    pub(crate) fn retention_horizon(&self) -> Result<Micros> {
        let retention = millis(self.header()?.retention) * 1000;
        Ok(Micros(self.store.now()?.as_microsecond() - retention))
    }

    /// The pages that may mention `subject`, newest first.
    pub(crate) fn pages_about(&self, subject: Subject) -> Result<Names> {
        let indexed = |subject| {
            let range = Range::prefix(pages::prefix(subject)).reversed();
            let rows = self.walk(Space::AuditIndex, range);
            rows.map(|rows| rows.map(|row| Ok(Bytes::from(last_part(&row?.0)))))
        };
        let mut names: BTreeSet<_> = match (subject, pages::crowd_of(subject)) {
            (Subject::Consignment(id), _) => self.first_pages_of(id)?,
            (_, Some(crowd)) => indexed(crowd)?.collect::<Result<_>>()?,
            (_, None) => return Ok(Box::new(indexed(subject)?)),
        };
        for name in indexed(subject)? {
            names.insert(name?);
        }
        Ok(Box::new(names.into_iter().rev().map(Ok)))
    }

    /// Those that the rows of this id lead to, and the index does not.
    fn first_pages_of(&self, id: &str) -> Result<BTreeSet<Bytes>> {
        let mut names = BTreeSet::new();
        for (_, row) in self.rows(id)? {
            let Some(time) = row.first_page else { continue };
            for page in self.walk(Space::Audit, Range::prefix(first_page_at(time)))? {
                names.insert(page?.0);
            }
        }
        Ok(names)
    }

    fn entries_in(&self, page: &[u8], subject: Subject) -> Result<Vec<Entry>> {
        let Some(packed) = get_one(&*self.store, Space::Audit, page)? else {
            return Ok(Vec::new());
        };
        let at = pages::time_of(page)?;
        let events = pages::events_about(&decompress(&packed)?, subject)?.into_iter();
        Ok(events.map(|event| Entry { at, event }).collect())
    }

    /// The audit log may live in a second store, where no expectation can be checked. So its
    /// editors take turns on a marker, lest one write back what another has just erased.
    pub(crate) fn edit_audit(
        &self,
        edit: impl Fn(&mut Transaction) -> Result<usize>,
    ) -> Result<usize> {
        self.transaction(|tx| {
            tx.marker("audit/edit")?;
            let turn = tx.fresh_id();
            tx.set_marker("audit/edit", &turn);
            edit(tx)
        })
    }
}
