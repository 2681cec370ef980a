//! All or nothing: writes are held back, and land only if every key that was read is unchanged.

use std::collections::BTreeSet;
use std::collections::btree_map::Entry;

use compact_str::{CompactString, format_compact};
use jiff::Timestamp;
use waybill_schemas::Text;

use super::{HEAD, HEADER, Head, Header, Memory};
use crate::encoding::to_json;
use crate::pages::{self, Page};
use crate::store::{Batch, Bytes, Edits, Range, Space, get_one, walk};
use crate::version::Micros;
use crate::{Change, Error, Event, Result};

/// Rows that would need more names than this are written in full, or refused.
const MOST_NAMES: usize = 1000;

/// It sees its own writes. Dropping it discards them.
pub struct Transaction<'m> {
    pub(crate) memory: &'m Memory,
    pub(crate) header: Header,
    pub(crate) now: Timestamp,
    pub(crate) events: Vec<Event>,
    batch: Batch,
    /// Inside a nested transaction, what each write replaced.
    undo: Option<Vec<Replaced>>,
    nonce: u32,
    ids_given: u32,
    pages_written: i64,
}

type Replaced = (Space, Bytes, Option<Option<Bytes>>);

impl Memory {
    /// For a caller that handles [`Error::Conflict`] itself. Most want [`Memory::transaction`].
    pub fn begin(&self) -> Result<Transaction<'_>> {
        let transaction = self.begin_in_any_format()?;
        if !transaction.header.is_out_of_date() {
            return Ok(transaction);
        }
        self.upgrade()?;
        self.begin_in_any_format()
    }

    pub(crate) fn begin_in_any_format(&self) -> Result<Transaction<'_>> {
        let header = get_one(&*self.store, Space::Meta, HEADER)?;
        let mut transaction = Transaction {
            memory: self,
            header: self.own_header(header.as_deref())?,
            now: self.store.now()?,
            events: Vec::new(),
            batch: Batch::new(),
            undo: None,
            nonce: fastrand::u32(..),
            ids_given: 0,
            pages_written: 0,
        };
        transaction
            .edits(Space::Meta)
            .expect
            .insert(HEADER.into(), header);
        Ok(transaction)
    }
}

impl Transaction<'_> {
    /// The store's clock when the transaction began.
    pub fn now(&self) -> Timestamp {
        self.now
    }

    /// If `work` fails, what it did is undone and the outer transaction can go on.
    pub fn nested<T, E>(&mut self, work: impl FnOnce(&mut Self) -> Result<T, E>) -> Result<T, E> {
        let outer = self.undo.replace(Vec::new());
        let events = self.events.len();
        let names = self.header.names.len();
        let result = work(self);
        let inner = std::mem::replace(&mut self.undo, outer).unwrap_or_default();
        if result.is_err() {
            self.events.truncate(events);
            self.header.names.truncate(names);
            for (space, key, replaced) in inner.into_iter().rev() {
                match replaced {
                    Some(value) => self.edits(space).write.insert(key, value),
                    None => self.edits(space).write.remove(&key),
                };
            }
        } else if let Some(outer) = &mut self.undo {
            outer.extend(inner);
        }
        result
    }

    /// Makes the commit depend on no fact having changed since `version`, for a decision that
    /// rests on what is absent.
    pub fn expect_version(&mut self, version: u64) -> Result<()> {
        match Head::read(self.read(Space::Meta, HEAD)?)?.version == version {
            true => Ok(()),
            false => Err(Error::Conflict),
        }
    }

    /// The changes to facts so far, in order.
    pub fn changes(&self) -> impl Iterator<Item = &Change> {
        self.events.iter().filter_map(Event::change)
    }

    /// Returns the store's new version if a fact changed.
    pub fn commit(mut self) -> Result<Option<u64>> {
        let store = &*self.memory.store;
        if !self.events.is_empty() {
            // Later than every commit that this one has read from, which keeps a fact's history in order.
            self.now = store.now()?;
            for page in pages::of(&self.events) {
                self.write_page(page);
            }
        }
        if self.changes().next().is_none() {
            let only_checks = self.batch.values().all(|edits| edits.write.is_empty());
            let read_nothing = self
                .batch
                .values()
                .map(|edits| edits.expect.len())
                .sum::<usize>()
                == 1;
            let landed = (only_checks && read_nothing) || store.commit(&self.batch)?;
            return landed.then_some(None).ok_or(Error::Conflict);
        }
        self.commit_to_log().map(Some)
    }

    /// Losing only the race for the next version is no conflict: the same work takes the one after.
    fn commit_to_log(mut self) -> Result<u64> {
        let store = &*self.memory.store;
        let changes = Head::pack(self.changes());
        let pinned = self.edits(Space::Meta).expect.contains_key(HEAD);
        loop {
            let seen = self.read(Space::Meta, HEAD)?.map(<[u8]>::to_vec);
            let version = Head::read(seen.as_deref())?.advance(&mut self, &changes);
            if store.commit(&self.batch)? {
                return Ok(version);
            }
            if pinned || Head::fetch(store)?.0 == seen {
                return Err(Error::Conflict);
            }
            self.edits(Space::Meta).expect.remove(HEAD);
            self.edits(Space::Meta).write.remove(HEAD);
            self.edits(Space::Changes)
                .write
                .remove(&Head::log_key(version));
        }
    }

    /// Fetches in one round trip what is about to be read.
    pub(crate) fn prefetch(&mut self, space: Space, mut keys: Vec<Bytes>) -> Result<()> {
        let store = &*self.memory.store;
        let edits = self.edits(space);
        keys.retain(|key| !edits.expect.contains_key(key) && !edits.write.contains_key(key));
        if !keys.is_empty() {
            keys.sort_unstable();
            let values = store.get(space, &keys)?;
            let mut fetched = keys.into_iter().zip(values).collect();
            edits.expect.append(&mut fetched);
        }
        Ok(())
    }

    pub(crate) fn read(&mut self, space: Space, key: &[u8]) -> Result<Option<&[u8]>> {
        let store = &*self.memory.store;
        let edits = self.edits(space);
        if let Some(written) = edits.write.get(key) {
            return Ok(written.as_deref());
        }
        let expected = match edits.expect.entry(key.to_vec()) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(unknown) => unknown.insert(get_one(store, space, key)?),
        };
        Ok(expected.as_deref())
    }

    /// The keys that have been read and were there, with the values that they had.
    pub(crate) fn found(&self, space: Space) -> impl Iterator<Item = (&Bytes, &Bytes)> {
        let read = self
            .batch
            .get(&space)
            .into_iter()
            .flat_map(|edits| &edits.expect);
        read.filter_map(|(key, value)| Some((key, value.as_ref()?)))
    }

    /// The keys in a short range, this transaction's own among them. The commit does not depend on them.
    pub(crate) fn keys_in(&mut self, space: Space, range: Range) -> Result<Vec<Bytes>> {
        let stored = walk(&*self.memory.store, space, range.clone());
        let mut keys = stored
            .map(|row| Ok(row?.0))
            .collect::<Result<BTreeSet<_>>>()?;
        for (key, value) in self.edits(space).write.range(range.start..range.end) {
            match value {
                Some(_) => keys.insert(key.clone()),
                None => keys.remove(key),
            };
        }
        Ok(keys.into_iter().collect())
    }

    pub(crate) fn write(&mut self, space: Space, key: Bytes, value: Option<Bytes>) {
        let writes = &mut self.batch.entry(space).or_default().write;
        match &mut self.undo {
            Some(undo) => undo.push((space, key.clone(), writes.insert(key, value))),
            None => drop(writes.insert(key, value)),
        }
    }

    /// Moves an entry of an index. Either end may be nowhere.
    pub(crate) fn reindex(&mut self, index: Space, from: Option<Bytes>, to: Option<Bytes>) {
        if from != to {
            from.into_iter()
                .for_each(|key| self.write(index, key, None));
            to.into_iter()
                .for_each(|key| self.write(index, key, Some(Vec::new())));
        }
    }

    /// Adds a page to the audit log, and gives the time that its name begins with.
    pub(crate) fn write_page(&mut self, page: Page) -> Micros {
        let time = self.next_page_time();
        self.pages_written += 1;
        let name = format!("{:014x}{:08x}", time.0, self.nonce).into_bytes();
        for prefix in page.index {
            self.write(
                Space::AuditIndex,
                [prefix, name.clone()].concat(),
                Some(Vec::new()),
            );
        }
        self.write(Space::Audit, name, Some(page.packed));
        time
    }

    /// Each page has a microsecond of its own, so that its time is enough to find it by.
    pub(crate) fn next_page_time(&self) -> Micros {
        Micros(self.now.as_microsecond() + self.pages_written)
    }

    /// The place of `name` among the header's names. `None` if there is no room for it.
    pub(crate) fn place_of(&mut self, name: &str) -> Option<u64> {
        let names = &mut self.header.names;
        let place = names.iter().position(|known| known == name);
        let place = place.unwrap_or(names.len());
        if place == MOST_NAMES {
            return None;
        } else if place == names.len() {
            names.push(name.into());
            self.write(Space::Meta, HEADER.into(), Some(to_json(&self.header)));
        }
        Some(place as u64)
    }

    /// A row that was written since this transaction began may give a name that its header lacks.
    /// The commit will fail then, and the work be run again.
    pub(crate) fn name_at(&self, place: u64) -> Result<Text> {
        match self.header.names.get(place as usize) {
            Some(name) => Ok(name.clone()),
            None => self.memory.header()?.name_at(place),
        }
    }

    /// Unique, and in order of time.
    pub(crate) fn fresh_id(&mut self) -> CompactString {
        self.ids_given += 1;
        let micros = self.now.as_microsecond();
        format_compact!("{micros:014x}{:08x}{:06x}", self.nonce, self.ids_given)
    }

    fn edits(&mut self, space: Space) -> &mut Edits {
        self.batch.entry(space).or_default()
    }
}
