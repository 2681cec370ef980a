//! Forgetting by time: times to live, the change log, and the retention period.

use std::time::Duration;

use crate::encoding::{key, millis, ordinal, parts};
use crate::memory::Head;
use crate::pages::{self, first_page_at};
use crate::store::{Range, Space};
use crate::version::Micros;
use crate::{Error, Memory, Result, Transaction};

/// A follower that is further behind than this takes a new snapshot.
const LOG_KEPT: Duration = Duration::from_secs(600);
const A_COMMIT: usize = 2000;

impl Memory {
    /// Removes the facts whose time is up, which followers then hear of.
    pub fn expire(&self) -> Result<()> {
        while self.transaction(expire_some)? == A_COMMIT {}
        Ok(())
    }

    /// Deletes all that has expired or is past the retention period. It reads every count and every
    /// consignment's row. A program that uses a store on its own should call it now and then.
    pub fn tidy(&self) -> Result<()> {
        self.sweep_all(self.tidy_what_is_indexed()?)
    }

    /// As [`tidy`](Self::tidy), but it reads only a slice of the counts and rows. Workers call it every second.
    pub fn tidy_a_little(&self) -> Result<()> {
        self.sweep_some(self.tidy_what_is_indexed()?)
    }

    /// Gives the time before which the audit log has no page left.
    fn tidy_what_is_indexed(&self) -> Result<Micros> {
        self.publish_counts()?;
        self.expire()?;
        let horizon = self.retention_horizon()?;
        let log_horizon = self.store.now()?.as_millisecond() - millis(LOG_KEPT);
        self.trim_log(|head| head.at < log_horizon.max(horizon.0 / 1000))?;
        match self
            .store
            .maintain()
            .and_then(|()| self.drop_pages_before(horizon))
        {
            Err(Error::NoAuditStore) => Ok(Micros(0)),
            outcome => outcome.map(|()| horizon),
        }
    }

    pub(crate) fn trim_log(&self, is_old: impl Fn(&Head) -> bool) -> Result<()> {
        let mut old = Vec::new();
        for row in self.walk(Space::Changes, Range::all())? {
            let (key, entry) = row?;
            if !is_old(&Head::split(&entry)?.0) {
                break;
            }
            old.push(key);
        }
        old.chunks(A_COMMIT).try_for_each(|keys| {
            self.transaction(|tx| {
                keys.iter()
                    .for_each(|key| tx.write(Space::Changes, key.clone(), None));
                Ok(())
            })
        })
    }

    fn drop_pages_before(&self, horizon: Micros) -> Result<()> {
        let old = Range::all().before(first_page_at(horizon));
        while !self.store.scan(Space::Audit, &old, 1)?.is_empty() {
            self.edit_audit(|tx| {
                let pages = self.store.scan(Space::Audit, &old, 32)?;
                for (name, packed) in &pages {
                    for prefix in pages::index_of(packed)? {
                        tx.write(Space::AuditIndex, [&prefix[..], name].concat(), None);
                    }
                    tx.write(Space::Audit, name.clone(), None);
                }
                Ok(pages.len())
            })?;
        }
        Ok(())
    }
}

fn expire_some(tx: &mut Transaction) -> Result<usize> {
    let due = Range::all().before(key(&[&ordinal(tx.now.as_millisecond())]));
    let entries = tx.memory.store.scan(Space::Expiry, &due, A_COMMIT)?;
    let facts = entries.iter().filter_map(|(key, _)| {
        let mut parts = parts(key).skip(2);
        parts.next().zip(parts.next())
    });
    tx.prefetch_facts(facts.clone())?;
    for (kind, id) in facts {
        // Looking at a fact whose time is up removes it.
        tx.fact(kind, id)?;
    }
    Ok(entries.len())
}
