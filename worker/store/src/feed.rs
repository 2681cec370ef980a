//! Following the facts: a snapshot, then every change in the order of its commit.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use waybill_shared_facts::SharedFact;

use crate::encoding::{decompress, from_json};
use crate::facts::is_live;
use crate::memory::{HEAD, HEADER, Head, Header};
use crate::store::{Range, Space};
use crate::{Change, Error, Memory, Result};

pub(crate) const POLL_INTERVAL: Duration = Duration::from_millis(20);

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Update {
    /// Every fact, in place of all that came before: at first, and after falling behind the log.
    Snapshot(Vec<Arc<SharedFact>>),
    /// Whole commits, in order. Empty if they were all about other types.
    Changes(Vec<Change>),
}

pub struct Feed {
    memory: Memory,
    kinds: Option<Vec<String>>,
    position: Option<Head>,
    latest_version: u64,
    needs_snapshot: bool,
    /// When the store was last seen to be the one followed, in microseconds on its clock.
    confirmed_at: i64,
}

impl Memory {
    /// Follows the given types of fact.
    pub fn feed<K: Into<String>>(&self, kinds: impl IntoIterator<Item = K>) -> Feed {
        let mut feed = self.feed_of_all();
        feed.follow(kinds);
        feed
    }

    pub fn feed_of_all(&self) -> Feed {
        Feed {
            memory: self.clone(),
            kinds: None,
            position: None,
            latest_version: 0,
            needs_snapshot: true,
            confirmed_at: i64::MAX,
        }
    }
}

impl Feed {
    /// The version that the updates so far add up to.
    pub fn version(&self) -> u64 {
        self.position.unwrap_or_default().version
    }

    /// How many commits the store had beyond [`version`](Self::version), when it was last asked.
    pub fn behind(&self) -> u64 {
        self.latest_version.saturating_sub(self.version())
    }

    /// The store's clock when it was last asked, in milliseconds.
    pub(crate) fn store_time(&self) -> i64 {
        self.confirmed_at / 1000
    }

    /// Does without the first snapshot, for a reader that wants only what changes from here on.
    pub fn skip_to_now(&mut self) -> Result<()> {
        self.position = Some(Head::fetch(&*self.memory.store)?.1);
        self.needs_snapshot = false;
        Ok(())
    }

    /// Follows other types from now on. The next update is a snapshot.
    pub fn follow<K: Into<String>>(&mut self, kinds: impl IntoIterator<Item = K>) {
        self.kinds = Some(kinds.into_iter().map(Into::into).collect());
        self.needs_snapshot = true;
    }

    /// Waits up to `timeout` for an update. After an error the feed can be asked again: it misses
    /// nothing, and refuses a store that was replaced or restored until that store is accepted.
    pub fn next(&mut self, timeout: Duration) -> Result<Option<Update>> {
        let started = Instant::now();
        loop {
            let update = self.poll()?;
            let left = timeout.saturating_sub(started.elapsed());
            if update.is_some() || left.is_zero() {
                return Ok(update);
            }
            std::thread::sleep(left.min(POLL_INTERVAL));
        }
    }

    fn poll(&mut self) -> Result<Option<Update>> {
        let store = Arc::clone(&self.memory.store);
        let now = store.now()?.as_microsecond();
        let meta = store.get(Space::Meta, &[HEADER.into(), HEAD.into()])?;
        let header = Header::read(&*store, meta[0].as_deref())?;
        let head = Head::read(meta[1].as_deref())?;
        let update = match self.advance(&header, head) {
            Err(Error::Swapped(_) | Error::Rewound(_))
                if header.accepted_at > self.confirmed_at =>
            {
                self.memory.adopt(header.id);
                self.position = None;
                self.advance(&header, head)
            }
            update => update,
        }?;
        (self.confirmed_at, self.latest_version) = (now, head.version);
        Ok(update)
    }

    fn advance(&mut self, header: &Header, head: Head) -> Result<Option<Update>> {
        if header.id != self.memory.id() {
            return Err(Error::Swapped(self.memory.to_string()));
        }
        let caught_up = self.position.map(|position| self.read_log(position, head));
        match caught_up.transpose()?.flatten() {
            Some((reached, changes)) if !self.needs_snapshot => {
                let moved = self.position.replace(reached) != Some(reached);
                Ok(moved.then_some(Update::Changes(changes)))
            }
            _ => self.snapshot().map(Some),
        }
    }

    /// Some of the changes from `position` towards `head`, or `None` if they have been trimmed.
    fn read_log(&self, mut position: Head, head: Head) -> Result<Option<(Head, Vec<Change>)>> {
        let rewound = || Err(Error::Rewound(self.memory.to_string()));
        let mut changes = Vec::new();
        if head.version <= position.version {
            return if head == position {
                Ok(Some((head, changes)))
            } else {
                rewound()
            };
        }
        let range = Range {
            start: Head::log_key(position.version + 1),
            ..Range::all().before(Head::log_key(head.version + 1))
        };
        let entries = self.memory.store.scan(Space::Changes, &range, 256)?;
        for (_, entry) in &entries {
            let (next, packed) = Head::split(entry)?;
            if next.version != position.version + 1 {
                return Ok(None);
            } else if next.previous_mark != position.mark {
                return rewound();
            }
            let commit: Vec<Change> = from_json(&decompress(packed)?)?;
            changes.extend(
                commit
                    .into_iter()
                    .filter(|change| self.follows(&change.fact.kind)),
            );
            position = next;
        }
        Ok((!entries.is_empty()).then_some((position, changes)))
    }

    fn snapshot(&mut self) -> Result<Update> {
        loop {
            if let Some((head, facts)) = self.try_snapshot()? {
                (self.position, self.needs_snapshot) = (Some(head), false);
                return Ok(Update::Snapshot(facts));
            }
        }
    }

    /// Writers go on during the scan. Replaying their commits over it gives one exact version.
    fn try_snapshot(&self) -> Result<Option<(Head, Vec<Arc<SharedFact>>)>> {
        let store = &*self.memory.store;
        let mut position = Head::fetch(store)?.1;
        let kinds = match &self.kinds {
            Some(kinds) => kinds.iter().map(|kind| Some(kind.as_str())).collect(),
            None => std::collections::BTreeSet::from([None]),
        };
        let mut facts = Vec::new();
        for kind in kinds {
            for fact in self.memory.stored_facts(kind)? {
                facts.push(Arc::new(fact?));
            }
        }
        let head = Head::fetch(store)?.1;
        let mut latest = BTreeMap::new();
        while position != head {
            let Some((reached, changes)) = self.read_log(position, head)? else {
                return Ok(None);
            };
            for Change { action, fact } in changes {
                latest.insert(
                    (fact.kind.clone(), fact.id.clone()),
                    (!action.is_removal()).then_some(fact),
                );
            }
            position = reached;
        }
        facts.retain(|fact| !latest.contains_key(&(fact.kind.clone(), fact.id.clone())));
        facts.extend(latest.into_values().flatten());
        let now = store.now()?;
        facts.retain(|fact| is_live(fact, now));
        self.memory.header()?;
        Ok(Some((head, facts)))
    }

    fn follows(&self, kind: &str) -> bool {
        self.kinds
            .as_ref()
            .is_none_or(|kinds| kinds.iter().any(|own| own == kind))
    }
}
