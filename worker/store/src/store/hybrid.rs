//! Facts and queues in one store, and the audit log in another.
//!
//! No commit can span two stores. So a commit's audit writes go into an outbox in the primary,
//! atomically with the rest, and are drained from there: before any read of the audit log, as
//! upkeep, and by a writer that finds upkeep behind, so that a slow disk holds writers back instead
//! of filling the primary.
//!
//! A host that cannot reach the audit store still fills the outbox.

use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use jiff::Timestamp;

use super::{Batch, Bytes, Range, Space, Store, get_one};
use crate::encoding::{key, ordinal};
use crate::{Error, Result};

/// In both stores' `Meta`, with the same value.
const PAIRING: &[u8] = b"pairing";
/// In the audit store's `Meta`. It changes with each drain, which fences off a drainer that stalled.
const DRAIN: &[u8] = b"drain";
/// For a parcel in the outbox. Upkeep comes every second.
const LONGEST_WAIT: Duration = Duration::from_secs(2);
const DIVERTED: [Space; 2] = [Space::Audit, Space::AuditIndex];

pub struct Hybrid {
    primary: Arc<dyn Store>,
    audit: Option<Arc<dyn Store>>,
}

impl Hybrid {
    /// Ties the two stores together, unless they are already.
    pub fn create(primary: Arc<dyn Store>, audit: Arc<dyn Store>) -> Result<Self> {
        if !Self::is_paired(&*primary)? {
            if !primary.scan(Space::Audit, &Range::all(), 1)?.is_empty() {
                return Err(Error::Invalid(format!(
                    "{primary} already keeps its own audit log; leave out --audit-store"
                )));
            }
            // An audit store outlives a primary that was lost, and is taken up by its successor.
            let known = get_one(&*audit, Space::Meta, PAIRING)?;
            let pairing = known.unwrap_or_else(nonce);
            for store in [&audit, &primary] {
                let mut batch = Batch::new();
                let meta = batch.entry(Space::Meta).or_default();
                meta.write.insert(PAIRING.into(), Some(pairing.clone()));
                store.commit(&batch)?;
            }
        }
        Self::open(primary, Some(audit))
    }

    /// With no `audit`, everything works but reading and erasing the audit log.
    pub fn open(primary: Arc<dyn Store>, audit: Option<Arc<dyn Store>>) -> Result<Self> {
        let hybrid = Self { primary, audit };
        if hybrid.audit.is_some() {
            hybrid.audit()?;
        }
        Ok(hybrid)
    }

    pub(crate) fn is_paired(store: &dyn Store) -> Result<bool> {
        Ok(get_one(store, Space::Meta, PAIRING)?.is_some())
    }

    fn audit(&self) -> Result<&dyn Store> {
        let primary = &*self.primary;
        let audit = self.audit.as_deref().ok_or(Error::NoAuditStore)?;
        let pairing = get_one(primary, Space::Meta, PAIRING)?;
        if pairing.is_none() || pairing != get_one(audit, Space::Meta, PAIRING)? {
            return Err(Error::Invalid(format!(
                "{audit} is not the audit store of {primary}; use the two that `waybill memory init` was given"
            )));
        }
        Ok(audit)
    }

    /// Moves what was committed before this call. A parcel can be applied twice, to the same effect.
    fn drain(&self) -> Result<&dyn Store> {
        let audit = self.audit()?;
        let newest = self
            .primary
            .scan(Space::Outbox, &Range::all().reversed(), 1)?;
        let Some((newest, _)) = newest.into_iter().next() else {
            return Ok(audit);
        };
        let range = Range::all().before(Range::prefix(newest).end);
        loop {
            let fence = get_one(audit, Space::Meta, DRAIN)?;
            let parcels = self.primary.scan(Space::Outbox, &range, 32)?;
            if parcels.is_empty() {
                return Ok(audit);
            }
            let mut arrive = Batch::new();
            let mut leave = Batch::new();
            for (key, parcel) in parcels {
                unpack(&parcel, &mut arrive)
                    .ok_or_else(|| Error::Damaged("the audit outbox".into()))?;
                leave
                    .entry(Space::Outbox)
                    .or_default()
                    .write
                    .insert(key, None);
            }
            let meta = arrive.entry(Space::Meta).or_default();
            meta.expect.insert(DRAIN.into(), fence);
            meta.write.insert(DRAIN.into(), Some(nonce()));
            if audit.commit(&arrive)? {
                self.primary.commit(&leave)?;
            }
        }
    }

    fn home(&self, space: Space) -> Result<&dyn Store> {
        if DIVERTED.contains(&space) {
            self.drain()
        } else {
            Ok(&*self.primary)
        }
    }
}

/// Whether a key of `Meta` belongs to this pair of stores, and not to what they hold.
pub(crate) fn is_about_pairing(key: &[u8]) -> bool {
    key == PAIRING || key == DRAIN
}

/// A parcel's name begins with its time.
fn parcels_at(time: Timestamp) -> Bytes {
    key(&[&ordinal(time.as_microsecond())])
}

fn nonce() -> Bytes {
    ordinal(fastrand::i64(..)).as_bytes().into()
}

/// Each write is its space's position, whether it is a put, then its key and value behind their lengths.
fn pack(batch: &Batch) -> Bytes {
    let mut parcel = Vec::new();
    for (position, space) in (0..).zip(DIVERTED) {
        for (key, value) in batch.get(&space).into_iter().flat_map(|edits| &edits.write) {
            parcel.extend([position, u8::from(value.is_some())]);
            for bytes in [key, value.as_deref().unwrap_or_default()] {
                parcel.extend((bytes.len() as u32).to_le_bytes());
                parcel.extend(bytes);
            }
        }
    }
    parcel
}

fn unpack(mut parcel: &[u8], batch: &mut Batch) -> Option<()> {
    while let Some((&[position, is_put], rest)) = parcel.split_first_chunk() {
        parcel = rest;
        let mut next = || {
            let (length, rest) = parcel.split_first_chunk()?;
            let (bytes, rest) = rest.split_at_checked(u32::from_le_bytes(*length) as usize)?;
            parcel = rest;
            Some(bytes.to_vec())
        };
        let key = next()?;
        let value = next()?;
        let edits = batch
            .entry(*DIVERTED.get(usize::from(position))?)
            .or_default();
        edits.write.insert(key, (is_put == 1).then_some(value));
    }
    Some(())
}

impl Store for Hybrid {
    fn get(&self, space: Space, keys: &[Bytes]) -> Result<Vec<Option<Bytes>>> {
        self.home(space)?.get(space, keys)
    }

    fn scan(&self, space: Space, range: &Range, limit: usize) -> Result<Vec<(Bytes, Bytes)>> {
        self.home(space)?.scan(space, range, limit)
    }

    fn commit(&self, batch: &Batch) -> Result<bool> {
        let parcel = pack(batch);
        if parcel.is_empty() {
            return self.primary.commit(batch);
        }
        let now = self.now()?;
        let overdue = Range::all().before(parcels_at(now - LONGEST_WAIT));
        if self.audit.is_some() && !self.primary.scan(Space::Outbox, &overdue, 1)?.is_empty() {
            self.drain()?;
        }
        let kept = batch.iter().filter(|(space, _)| !DIVERTED.contains(space));
        let mut kept: Batch = kept.map(|(space, edits)| (*space, edits.clone())).collect();
        let name = [parcels_at(now), nonce()].concat();
        kept.entry(Space::Outbox)
            .or_default()
            .write
            .insert(name, Some(parcel));
        self.primary.commit(&kept)
    }

    fn now(&self) -> Result<Timestamp> {
        self.primary.now()
    }

    fn check_durability(&self) -> Result<()> {
        self.primary.check_durability()
    }

    fn scrub(&self) -> Result<()> {
        self.drain()?.scrub()?;
        self.primary.scrub()
    }

    /// Rows are in RAM here. For a dead letter that comes back later, the audit log is asked.
    fn longest_row_life(&self) -> Duration {
        Duration::from_secs(86_400)
    }

    fn maintain(&self) -> Result<()> {
        self.drain().map(drop)
    }
}

impl fmt::Display for Hybrid {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.primary.fmt(f)
    }
}
