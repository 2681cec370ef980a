//! What a back end supplies: ordered keys in a few spaces, and one atomic compare-and-set.

mod hybrid;
mod options;
mod postgres;
mod redis;
mod redis_link;
mod sqlite;

use std::collections::BTreeMap;
use std::fmt::Display;
use std::ops::Deref;
use std::time::Duration;

use jiff::Timestamp;

pub use self::redis::Redis;
use crate::Result;
pub use hybrid::Hybrid;
pub(crate) use hybrid::is_about_pairing;
pub use postgres::Postgres;
pub(crate) use redis_link::{NO_CLUSTER, NO_SENTINEL};
pub use sqlite::Sqlite;

pub type Bytes = Vec<u8>;

/// A back end. It displays as its address, without any password.
pub trait Store: Display + Send + Sync + 'static {
    /// The values of `keys`, in the same order and as of one moment.
    fn get(&self, space: Space, keys: &[Bytes]) -> Result<Vec<Option<Bytes>>>;

    /// Up to `limit` keys in `range` with their values, in byte order and as of one moment.
    fn scan(&self, space: Space, range: &Range, limit: usize) -> Result<Vec<(Bytes, Bytes)>>;

    /// If every expectation holds, applies every write and returns true once they would survive
    /// a crash. Otherwise writes nothing and returns false.
    fn commit(&self, batch: &Batch) -> Result<bool>;

    /// One clock for all of the store's clients: leases and times to live are measured on it.
    fn now(&self) -> Result<Timestamp> {
        Ok(Timestamp::now())
    }

    /// Fails if the store is set up so that it could lose a commit.
    fn check_durability(&self) -> Result<()> {
        Ok(())
    }

    /// Removes what was deleted from the store's own journals and free space, after an erasure.
    fn scrub(&self) -> Result<()> {
        Ok(())
    }

    /// For how long a consignment that nobody waits for keeps its row, if not for the retention period.
    fn longest_row_life(&self) -> Duration {
        Duration::MAX
    }

    /// Does any work that commits leave for later.
    fn maintain(&self) -> Result<()> {
        Ok(())
    }
}

/// A namespace of keys: a table, say.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Space {
    Meta,
    Markers,
    Facts,
    Changes,
    Expiry,
    Counts,
    Messages,
    Queues,
    Audit,
    AuditIndex,
    Outbox,
    Consignments,
    Waiting,
}

impl Space {
    pub const ALL: [Self; 13] = [
        Self::Meta,
        Self::Markers,
        Self::Facts,
        Self::Changes,
        Self::Expiry,
        Self::Counts,
        Self::Messages,
        Self::Queues,
        Self::Audit,
        Self::AuditIndex,
        Self::Outbox,
        Self::Consignments,
        Self::Waiting,
    ];

    pub fn name(self) -> &'static str {
        match self {
            Self::Meta => "meta",
            Self::Markers => "markers",
            Self::Facts => "facts",
            Self::Changes => "changes",
            Self::Expiry => "expiry",
            Self::Counts => "counts",
            Self::Messages => "messages",
            Self::Queues => "queues",
            Self::Audit => "audit",
            Self::AuditIndex => "audit_index",
            Self::Outbox => "outbox",
            Self::Consignments => "consignments",
            Self::Waiting => "waiting",
        }
    }

    /// An index has empty values, and is only ever scanned and written: no `get`, no expectation.
    pub fn is_index(self) -> bool {
        matches!(
            self,
            Self::Expiry | Self::Queues | Self::AuditIndex | Self::Waiting
        )
    }
}

/// From `start`, and up to but not including `end`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Range {
    pub start: Bytes,
    pub end: Bytes,
    /// Last key first.
    pub reverse: bool,
}

impl Range {
    /// Keys are UTF-8, in which no byte is 0xFF.
    pub fn prefix(prefix: Bytes) -> Self {
        Self {
            end: [&prefix[..], &[0xFF]].concat(),
            start: prefix,
            reverse: false,
        }
    }

    pub fn all() -> Self {
        Self::prefix(Vec::new())
    }

    pub fn before(self, end: Bytes) -> Self {
        Self { end, ..self }
    }

    pub fn reversed(self) -> Self {
        Self {
            reverse: true,
            ..self
        }
    }

    fn resume_after(&mut self, key: &[u8]) {
        if self.reverse {
            self.end = key.to_vec();
        } else {
            self.start = [key, &[0]].concat();
        }
    }
}

pub type Batch = BTreeMap<Space, Edits>;

/// In both maps, `None` is "no such key".
#[derive(Clone, Debug, Default)]
pub struct Edits {
    pub expect: BTreeMap<Bytes, Option<Bytes>>,
    pub write: BTreeMap<Bytes, Option<Bytes>>,
}

impl Edits {
    pub fn puts(&self) -> impl Iterator<Item = (&Bytes, &Bytes)> {
        let writes = self.write.iter();
        writes.filter_map(|(key, value)| Some((key, value.as_ref()?)))
    }

    /// Each key in order, with what is expected of it and what is written to it, if anything is.
    pub(crate) fn by_key(
        &self,
    ) -> impl Iterator<Item = (&Bytes, Option<&Option<Bytes>>, Option<&Option<Bytes>>)> {
        let mut expects = self.expect.iter().peekable();
        let mut writes = self.write.iter().peekable();
        std::iter::from_fn(move || {
            let next = [expects.peek(), writes.peek()].into_iter().flatten();
            let key = next.map(|(key, _)| *key).min()?;
            let expected = expects
                .next_if(|(own, _)| *own == key)
                .map(|(_, value)| value);
            let written = writes
                .next_if(|(own, _)| *own == key)
                .map(|(_, value)| value);
            Some((key, expected, written))
        })
    }

    pub fn deletes(&self) -> impl Iterator<Item = &Bytes> {
        let writes = self.write.iter();
        writes.filter_map(|(key, value)| value.is_none().then_some(key))
    }
}

pub(crate) fn get_one(store: &dyn Store, space: Space, key: &[u8]) -> Result<Option<Bytes>> {
    Ok(store.get(space, &[key.to_vec()])?.pop().flatten())
}

/// A whole range, fetched a page at a time. Pages are from different moments.
pub(crate) fn walk(
    store: impl Deref<Target = dyn Store>,
    space: Space,
    mut range: Range,
) -> impl Iterator<Item = Result<(Bytes, Bytes)>> {
    const PAGE_ROWS: usize = 2048;
    const PAGE_BYTES: usize = 8 << 20;
    let mut page = Vec::new().into_iter();
    let mut size = 8;
    let mut more = true;
    std::iter::from_fn(move || {
        if page.len() == 0 && std::mem::take(&mut more) {
            let rows = match store.scan(space, &range, size) {
                Ok(rows) => rows,
                Err(error) => return Some(Err(error)),
            };
            range.resume_after(&rows.last()?.0);
            more = rows.len() == size;
            let bytes: usize = rows.iter().map(|(_, value)| value.len()).sum();
            let fitting = (PAGE_BYTES * rows.len()).div_ceil(bytes.max(1));
            size = (size * 4).min(PAGE_ROWS).min(fitting);
            page = rows.into_iter();
        }
        page.next().map(Ok)
    })
}
