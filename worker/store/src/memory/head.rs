//! The change log's entries, and its head.
//!
//! Each commit that changes a fact appends one entry to the log and moves the head. An entry has a
//! random mark and names its predecessor's, so a store that was restored and has since caught up in
//! version is still told from the one that was being followed.

use serde::{Deserialize, Serialize};

use super::Transaction;
use crate::encoding::{compress, from_json, key, ordinal, to_json};
use crate::store::{Bytes, Space, Store, get_one};
use crate::{Change, Result};

pub(crate) const HEAD: &[u8] = b"head";

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Head {
    pub version: u64,
    pub mark: u64,
    pub previous_mark: u64,
    /// Milliseconds, on the store's clock.
    pub at: i64,
}

impl Head {
    pub(crate) fn read(bytes: Option<&[u8]>) -> Result<Self> {
        bytes.map_or(Ok(Self::default()), from_json)
    }

    pub(crate) fn fetch(store: &dyn Store) -> Result<(Option<Bytes>, Self)> {
        let bytes = get_one(store, Space::Meta, HEAD)?;
        Self::read(bytes.as_deref()).map(|head| (bytes, head))
    }

    pub(crate) fn log_key(version: u64) -> Bytes {
        key(&[&ordinal(version.cast_signed())])
    }

    pub(crate) fn pack<'a>(changes: impl Iterator<Item = &'a Change>) -> Bytes {
        compress(&to_json(&changes.collect::<Vec<_>>()))
    }

    /// Writes the next head, and its entry: that head on one line, then the packed changes.
    pub(crate) fn advance(self, tx: &mut Transaction, changes: &[u8]) -> u64 {
        let version = self.version + 1;
        let next = to_json(&Self {
            version,
            mark: fastrand::u64(..),
            previous_mark: self.mark,
            at: tx.now.as_millisecond(),
        });
        tx.write(
            Space::Changes,
            Self::log_key(version),
            Some([&next, &b"\n"[..], changes].concat()),
        );
        tx.write(Space::Meta, HEAD.into(), Some(next));
        version
    }

    pub(crate) fn split(entry: &[u8]) -> Result<(Self, &[u8])> {
        let mut halves = entry.splitn(2, |&byte| byte == b'\n');
        Ok((
            Self::read(halves.next())?,
            halves.next().unwrap_or_default(),
        ))
    }
}
