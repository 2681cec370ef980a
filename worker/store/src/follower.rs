//! Keeps a replica up with its store, and refuses to hand it out when it cannot vouch for it.

use std::collections::BTreeSet;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, Weak};
use std::time::{Duration, Instant};

use compact_str::CompactString;
use waybill_shared_facts::{Needs, Pinned, Replica, SharedFact};

use crate::feed::POLL_INTERVAL;
use crate::{Error, Feed, Memory, Result, Update, Witness};

/// How long a replica is trusted after the store last confirmed it.
const FRESH_FOR: Duration = Duration::from_secs(2);
const AFTER_A_FAULT: Duration = Duration::from_millis(250);
const DURABILITY_CHECKED_EVERY: Duration = Duration::from_secs(5);

/// Follows on a thread of its own, until the last clone is dropped. It never writes to the store.
#[derive(Clone)]
pub struct Follower(Arc<Shared>);

/// Why there is no replica to screen against.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct Stale(String);

#[derive(Clone, Copy, Debug)]
pub struct Lag {
    /// Since the replica was last known to hold every commit.
    pub age: Duration,
    pub versions: u64,
    pub facts: usize,
}

struct Shared {
    copy: Mutex<Copier>,
    published: Mutex<Published>,
}

struct Published {
    replica: Pinned,
    confirmed: Instant,
    behind: u64,
    fault: Option<Stale>,
}

struct Copier {
    memory: Memory,
    feed: Feed,
    needs: Needs,
    replica: Replica,
    /// Facts leave the replica on time even if nobody sweeps the store.
    expiries: BTreeSet<(i64, CompactString, CompactString)>,
    /// `None` if durability is no concern.
    next_durability_check: Option<Instant>,
    /// What the store has yet to be found to agree with.
    earlier: Option<Witness>,
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Follower {
    /// Returns once the first snapshot is in.
    pub fn start(memory: &Memory, needs: &Needs) -> Result<Self> {
        let follower = Self(Arc::new(Shared {
            copy: Mutex::new(Copier {
                memory: memory.clone(),
                feed: memory.feed(needs.all_kinds()),
                needs: needs.clone(),
                replica: Replica::default(),
                expiries: BTreeSet::new(),
                next_durability_check: None,
                earlier: None,
            }),
            published: Mutex::new(Published {
                replica: Pinned::default(),
                confirmed: Instant::now(),
                behind: 0,
                fault: None,
            }),
        }));
        follower.0.refresh(&mut lock(&follower.0.copy))?;
        let shared = Arc::downgrade(&follower.0);
        let thread = std::thread::Builder::new().name("follower".into());
        thread
            .spawn(move || follow(&shared))
            .map_err(|error| Error::unavailable(memory, error))?;
        Ok(follower)
    }

    /// From now on, a store that could lose commits is a fault.
    pub fn require_durability(&self) -> Result<()> {
        let copier = &mut *lock(&self.0.copy);
        copier.next_durability_check = Some(Instant::now());
        self.0.refresh(copier)
    }

    /// Withholds the replica until the store is the one that was seen `earlier`, or has been accepted.
    pub fn require(&self, earlier: Witness) {
        let copier = &mut *lock(&self.0.copy);
        copier.earlier = Some(earlier);
        // A failure is published, and holds back `pin` until a later refresh succeeds.
        let _ = self.0.refresh(copier);
    }

    /// The current version, for a batch of boards to share.
    pub fn pin(&self) -> Result<Pinned, Stale> {
        let published = lock(&self.0.published);
        match &published.fault {
            Some(fault) => Err(fault.clone()),
            None if published.confirmed.elapsed() > FRESH_FOR => Err(Stale(
                "the copy of the shared facts has fallen behind the store".into(),
            )),
            None => Ok(published.replica.clone()),
        }
    }

    /// Adds to what the replica holds. Any version pinned after this returns has it all.
    pub fn want(&self, more: &Needs) {
        let copier = &mut *lock(&self.0.copy);
        let before = copier.needs.clone();
        copier.needs.indexes.extend(more.indexes.iter().cloned());
        copier.needs.kinds.extend(more.kinds.iter().cloned());
        copier.needs.shapes.extend(more.shapes.clone());
        if copier.needs != before {
            copier.feed.follow(copier.needs.all_kinds());
            // A failure is published, and holds back `pin` until a later refresh succeeds.
            let _ = self.0.refresh(copier);
        }
    }

    pub fn lag(&self) -> Lag {
        let published = lock(&self.0.published);
        Lag {
            age: published.confirmed.elapsed(),
            versions: published.behind,
            facts: published.replica.len(),
        }
    }
}

fn follow(shared: &Weak<Shared>) {
    while let Some(shared) = shared.upgrade() {
        let refreshed = shared.refresh(&mut lock(&shared.copy));
        drop(shared);
        std::thread::sleep(refreshed.map_or(AFTER_A_FAULT, |()| POLL_INTERVAL));
    }
}

impl Shared {
    /// Brings the replica level with the store, however many steps that takes.
    fn refresh(&self, copier: &mut Copier) -> Result<()> {
        loop {
            let asked = Instant::now();
            let step = copier.step();
            let mut published = lock(&self.published);
            let changed =
                step.inspect_err(|error| published.fault = Some(Stale(error.to_string())))?;
            let retired = changed.then(|| {
                std::mem::replace(
                    &mut published.replica,
                    Pinned(Arc::new(copier.replica.clone())),
                )
            });
            published.behind = copier.feed.behind();
            let level = published.behind == 0;
            if level {
                (published.confirmed, published.fault) = (asked, None);
            }
            // Freeing a million facts must not happen under the lock that boards take.
            drop(published);
            drop(retired);
            if level && asked.elapsed() < FRESH_FOR / 2 {
                return Ok(());
            }
        }
    }
}

impl Copier {
    /// Returns whether the replica changed.
    fn step(&mut self) -> Result<bool> {
        if let Some(due) = self
            .next_durability_check
            .as_mut()
            .filter(|due| **due <= Instant::now())
        {
            self.memory.check_durability()?;
            *due = Instant::now() + DURABILITY_CHECKED_EVERY;
        }
        if let Some(earlier) = &self.earlier {
            self.memory.check_against(earlier)?;
            self.earlier = None;
        }
        let update = self.feed.next(Duration::ZERO).inspect_err(|_| {
            // A server that comes back may have been set up differently.
            self.next_durability_check = self.next_durability_check.map(|_| Instant::now());
        })?;
        let updated = update.is_some();
        match update {
            Some(Update::Snapshot(facts)) => {
                self.replica = self.needs.replica();
                self.expiries.clear();
                facts.into_iter().for_each(|fact| self.insert(fact));
            }
            Some(Update::Changes(changes)) => {
                for change in changes {
                    self.remove(&change.fact.kind, &change.fact.id);
                    if !change.action.is_removal() {
                        self.insert(change.fact);
                    }
                }
            }
            None => {}
        }
        self.replica.version = self.feed.version();
        Ok(self.expire() || updated)
    }

    /// A fact that was added before its type was declared may hold text where a number is meant.
    fn insert(&mut self, mut fact: Arc<SharedFact>) {
        if let Some(shape) = self.needs.shapes.get(fact.kind.as_str()) {
            shape.convert(&mut Arc::make_mut(&mut fact).fields);
        }
        self.expiries.extend(expiry(&fact));
        self.replica.insert(fact);
    }

    fn remove(&mut self, kind: &str, id: &str) {
        if let Some(expiry) = self.replica.remove(kind, id).as_deref().and_then(expiry) {
            self.expiries.remove(&expiry);
        }
    }

    fn expire(&mut self) -> bool {
        let now = self.feed.store_time();
        let before = self.expiries.len();
        while let Some((_, kind, id)) = self
            .expiries
            .first()
            .filter(|first| first.0 <= now)
            .cloned()
        {
            self.remove(&kind, &id);
        }
        self.expiries.len() < before
    }
}

fn expiry(fact: &SharedFact) -> Option<(i64, CompactString, CompactString)> {
    Some((fact.expires_at?, fact.kind.clone(), fact.id.clone()))
}
