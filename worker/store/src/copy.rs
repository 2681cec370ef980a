//! Moving a store whole to another, of any kind.
//!
//! The header is written last, so a copy that was cut short is no store at all, and no worker
//! takes it for one.

use std::sync::Arc;

use serde::Serialize;

use crate::location::UNFINISHED;
use crate::memory::HEADER;
use crate::store::{Batch, Bytes, Range, Space, Store, get_one, is_about_pairing, walk};
use crate::{Error, Location, Memory, Result};

const COMMIT_ROWS: usize = 10_000;
const COMMIT_BYTES: usize = 8 << 20;

/// How much a copy moved.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Copied {
    pub rows: u64,
    pub bytes: u64,
}

impl Memory {
    /// Copies everything, the store's id included, into a store that is new or has never been
    /// used. With `audit`, that is a hybrid. Then reads both through, and fails if they differ,
    /// as they will if anything wrote to this one meanwhile.
    pub fn copy_to(&self, target: &Location, audit: Option<&Location>) -> Result<Copied> {
        let header = get_one(&*self.store, Space::Meta, HEADER)?;
        // Fails now, rather than halfway, if the audit log is out of reach.
        self.store.scan(Space::Audit, &Range::all(), 1)?;
        let target = target.create(audit)?;
        self.make_room(&target)?;

        let mut copied = Copied::default();
        for space in spaces() {
            let rows = contents(&self.store, space).map(|row| {
                let (key, value) = row?;
                copied.rows += 1;
                copied.bytes += (key.len() + value.len()) as u64;
                Ok((key, Some(value)))
            });
            write(&*target, space, rows)?;
        }
        for space in spaces() {
            if !are_equal(&self.store, &target, space)? {
                return Err(self.changed());
            }
        }
        if get_one(&*self.store, Space::Meta, HEADER)? != header {
            return Err(self.changed());
        }
        let finish = [(HEADER.into(), header), (UNFINISHED.into(), None)];
        write(&*target, Space::Meta, finish.map(Ok))?;
        Ok(copied)
    }

    fn make_room(&self, target: &Arc<dyn Store>) -> Result<()> {
        if get_one(&**target, Space::Meta, UNFINISHED)?.is_none() {
            let id = self.id();
            let is_this = Memory::open_shared(Arc::clone(target)).is_ok_and(|it| it.id() == id);
            let first_row = spaces().find_map(|space| contents(target, space).next());
            if is_this || first_row.transpose()?.is_some() {
                return Err(Error::Invalid(format!(
                    "{target} is in use as a store; copy into a new one"
                )));
            }
        }
        let begin = [(HEADER.into(), None), (UNFINISHED.into(), Some(Vec::new()))];
        write(&**target, Space::Meta, begin.map(Ok))?;
        spaces().try_for_each(|space| {
            let deletes = contents(target, space).map(|row| Ok((row?.0, None)));
            write(&**target, space, deletes)
        })
    }

    fn changed(&self) -> Error {
        Error::Invalid(format!(
            "{self} changed while it was copied; stop all that writes to it, and run this again"
        ))
    }
}

/// A hybrid's outbox is read as part of its audit log.
fn spaces() -> impl Iterator<Item = Space> {
    let all = Space::ALL.into_iter();
    all.filter(|&space| space != Space::Outbox)
}

fn contents(
    store: &Arc<dyn Store>,
    space: Space,
) -> impl Iterator<Item = Result<(Bytes, Bytes)>> + use<> {
    let stays = move |key: &[u8]| {
        space == Space::Meta && (key == HEADER || key == UNFINISHED || is_about_pairing(key))
    };
    let rows = walk(Arc::clone(store), space, Range::all());
    rows.filter(move |row| !row.as_ref().is_ok_and(|(key, _)| stays(key)))
}

fn write(
    store: &dyn Store,
    space: Space,
    rows: impl IntoIterator<Item = Result<(Bytes, Option<Bytes>)>>,
) -> Result<()> {
    let mut rows = rows.into_iter().peekable();
    while rows.peek().is_some() {
        let mut batch = Batch::new();
        let writes = &mut batch.entry(space).or_default().write;
        let mut bytes = 0;
        for row in rows.by_ref().take(COMMIT_ROWS) {
            let (key, value) = row?;
            bytes += key.len() + value.as_ref().map_or(0, Vec::len);
            writes.insert(key, value);
            if bytes >= COMMIT_BYTES {
                break;
            }
        }
        store.commit(&batch)?;
    }
    Ok(())
}

fn are_equal(source: &Arc<dyn Store>, target: &Arc<dyn Store>, space: Space) -> Result<bool> {
    let mut copies = contents(target, space);
    for original in contents(source, space) {
        if Some(original?) != copies.next().transpose()? {
            return Ok(false);
        }
    }
    Ok(copies.next().transpose()?.is_none())
}
