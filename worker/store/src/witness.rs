//! What a worker notes elsewhere about its store, so that the next to start can tell it from another.

use serde::{Deserialize, Serialize};

use crate::memory::Head;
use crate::memory::{HEADER, Header};
use crate::store::{Range, Space, get_one};
use crate::{Error, Memory, Result};

/// A store as it once was.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Witness {
    id: u64,
    head: Head,
    /// In microseconds, on the store's clock.
    seen_at: i64,
}

impl Witness {
    pub fn is_of_same_state(&self, other: &Self) -> bool {
        self.id == other.id && self.head == other.head
    }
}

impl Memory {
    pub fn witness(&self) -> Result<Witness> {
        Ok(Witness {
            seen_at: self.store.now()?.as_microsecond(),
            id: self.header()?.id,
            head: Head::fetch(&*self.store)?.1,
        })
    }

    /// Fails if this is another store than `earlier`, or has lost changes since, until that is accepted.
    pub fn check_against(&self, earlier: &Witness) -> Result<()> {
        let stored = get_one(&*self.store, Space::Meta, HEADER)?;
        let header = Header::read(&*self.store, stored.as_deref())?;
        if header.accepted_at > earlier.seen_at {
            return Ok(());
        } else if header.id != earlier.id {
            return Err(Error::Swapped(self.to_string()));
        }
        let version = earlier.head.version;
        let logged = self
            .store
            .scan(Space::Changes, &Range::prefix(Head::log_key(version)), 1)?;
        let logged = logged
            .first()
            .map(|(_, entry)| Head::split(entry))
            .transpose()?;
        let has_forked = logged.is_some_and(|(head, _)| head != earlier.head);
        match has_forked || Head::fetch(&*self.store)?.1.version < version {
            true => Err(Error::Rewound(self.to_string())),
            false => Ok(()),
        }
    }
}
