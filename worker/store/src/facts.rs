//! Adding, changing, removing and listing shared facts.

use std::sync::Arc;
use std::time::Duration;

use compact_str::{CompactString, format_compact};
use waybill_shared_facts::{Fields, SharedFact, fact_id, review};

use crate::encoding::{check_name, digest, from_json, key, millis, ordinal, to_json};
use crate::store::{Bytes, Range, Space};
use crate::{Action, Change, Error, Event, Memory, Result, Transaction};

const LARGEST_FACT: usize = 64 * 1024;
const LONGEST_ID: usize = 1024;

#[derive(Clone, Debug)]
pub struct NewFact {
    pub kind: CompactString,
    pub fields: Fields,
    /// In place of the type's own time to live.
    pub ttl: Option<Duration>,
    /// Whose erasure takes this fact with it. By default, the text in a field named `consignment`.
    pub consignment: Option<CompactString>,
}

impl NewFact {
    pub fn new(kind: &str, fields: Fields) -> Self {
        Self {
            kind: kind.into(),
            fields,
            ttl: None,
            consignment: None,
        }
    }
}

pub(crate) fn fact_key(kind: &str, id: &str) -> Bytes {
    key(&[kind, id])
}

fn expiry_key(at: i64, space: Space, record: &[u8]) -> Bytes {
    [&key(&[&ordinal(at), space.name()]), record].concat()
}

pub(crate) fn is_live(fact: &SharedFact, now: jiff::Timestamp) -> bool {
    fact.expires_at.is_none_or(|end| end > now.as_millisecond())
}

impl Transaction<'_> {
    /// Adds a fact, or replaces the one with the same key. Adding what is already there changes
    /// nothing but to restart its time to live.
    pub fn add(&mut self, fact: NewFact) -> Result<Arc<SharedFact>> {
        let fact = self.prepare(fact)?;
        self.place(fact)
    }

    /// As [`add`](Self::add) for each, with one round trip for all.
    pub fn add_all(&mut self, facts: impl IntoIterator<Item = NewFact>) -> Result<()> {
        let facts = facts.into_iter().map(|fact| self.prepare(fact));
        let facts = facts.collect::<Result<Vec<_>>>()?;
        self.prefetch_facts(facts.iter().map(|fact| (&*fact.kind, &*fact.id)))?;
        facts
            .into_iter()
            .try_for_each(|fact| self.place(fact).map(drop))
    }

    /// Saves a round trip for each of the facts, by type and id, that are about to be used.
    pub fn prefetch_facts<'a>(
        &mut self,
        facts: impl Iterator<Item = (&'a str, &'a str)>,
    ) -> Result<()> {
        self.prefetch(
            Space::Facts,
            facts.map(|(kind, id)| fact_key(kind, id)).collect(),
        )
    }

    pub fn fact(&mut self, kind: &str, id: &str) -> Result<Option<Arc<SharedFact>>> {
        let stored = self.read(Space::Facts, &fact_key(kind, id))?;
        let stored: Option<Arc<SharedFact>> = stored.map(from_json).transpose()?;
        match stored {
            Some(fact) if !is_live(&fact, self.now) => {
                self.discard(fact, Action::Expired);
                Ok(None)
            }
            live => Ok(live),
        }
    }

    /// Sets the given fields and keeps the others. A fact's key cannot change.
    pub fn update(&mut self, kind: &str, id: &str, changes: &Fields) -> Result<Arc<SharedFact>> {
        let old = self.fact(kind, id)?.ok_or_else(|| Error::NoSuchFact {
            kind: kind.into(),
            id: id.into(),
        })?;
        let mut new = SharedFact::clone(&old);
        let both = old.fields.iter().chain(changes.iter());
        new.fields = both.map(|(name, value)| (name, value.clone())).collect();
        if let Some(shape) = self.header.shapes.get(kind) {
            shape.conform(&mut new.fields)?;
            if shape.id_of(&new.fields).is_some_and(|key| key != id) {
                return Err(Error::Invalid(format!(
                    "that would change the key of a {kind} ({}); remove the fact and add another",
                    shape.key.join(", ")
                )));
            }
        }
        self.put(Some(old), new)
    }

    /// Returns the fact, if it was there.
    pub fn remove(&mut self, kind: &str, id: &str) -> Result<Option<Arc<SharedFact>>> {
        let fact = self.fact(kind, id)?;
        Ok(fact.inspect(|fact| self.discard(Arc::clone(fact), Action::Removed)))
    }

    /// Removes the fact that adding this one would replace or repeat.
    pub(crate) fn retract(&mut self, fact: NewFact) -> Result<()> {
        let fact = self.prepare(fact)?;
        self.remove(&fact.kind, &fact.id).map(drop)
    }

    pub(crate) fn has_room_for(&self, fact: &NewFact) -> bool {
        self.prepare(fact.clone())
            .and_then(|fact| encode(&fact))
            .is_ok()
    }

    pub(crate) fn prepare(&self, mut new: NewFact) -> Result<SharedFact> {
        check_name("type", &new.kind)?;
        let shape = self.header.shapes.get(new.kind.as_str());
        shape.map_or(Ok(()), |shape| shape.conform(&mut new.fields))?;
        let ttl = new.ttl.or(shape.and_then(|shape| shape.ttl));
        let named = || {
            new.fields
                .get("consignment")
                .as_text()
                .map(CompactString::from)
        };
        Ok(SharedFact {
            id: fact_id(shape, &new.fields),
            expires_at: ttl.map(|ttl| self.now.as_millisecond() + millis(ttl)),
            consignment: new.consignment.or_else(named),
            kind: new.kind,
            fields: new.fields,
        })
    }

    /// With no key, an id is the digest of a fact's first content. One that has since been updated
    /// keeps its id, and a newcomer with that first content goes beside it.
    fn place(&mut self, mut fact: SharedFact) -> Result<Arc<SharedFact>> {
        loop {
            let old = self.fact(&fact.kind, &fact.id)?;
            let keyed = || {
                self.header
                    .shapes
                    .get(fact.kind.as_str())
                    .is_some_and(|shape| !shape.key.is_empty())
            };
            if let Some(same) = old.as_ref().filter(|old| old.fields == fact.fields) {
                // A consignment that only repeats a fact must not take it along when it is erased.
                fact.consignment = same.consignment.clone();
                return self.put(old, fact);
            } else if old.is_none() || keyed() {
                return self.put(old, fact);
            }
            fact.id = digest(format_compact!("after {}", fact.id).as_bytes());
        }
    }

    pub(crate) fn put(
        &mut self,
        old: Option<Arc<SharedFact>>,
        new: SharedFact,
    ) -> Result<Arc<SharedFact>> {
        if let Some(old) = old.as_ref().filter(|old| ***old == new) {
            return Ok(Arc::clone(old));
        }
        let key = fact_key(&new.kind, &new.id);
        let json = encode(&new)?;
        let expiry = |fact: &SharedFact| Some(expiry_key(fact.expires_at?, Space::Facts, &key));
        self.reindex(Space::Expiry, old.as_deref().and_then(expiry), expiry(&new));
        self.write(Space::Facts, key, Some(json));
        let action = if old.is_some() {
            Action::Updated
        } else {
            Action::Added
        };
        let fact = Arc::new(new);
        self.events.push(Event::Fact(Change {
            action,
            fact: Arc::clone(&fact),
        }));
        Ok(fact)
    }

    fn discard(&mut self, fact: Arc<SharedFact>, action: Action) {
        let key = fact_key(&fact.kind, &fact.id);
        let expiry = fact.expires_at.map(|at| expiry_key(at, Space::Facts, &key));
        self.reindex(Space::Expiry, expiry, None);
        self.write(Space::Facts, key, None);
        self.events.push(Event::Fact(Change { action, fact }));
    }
}

pub(crate) fn encode(fact: &SharedFact) -> Result<Bytes> {
    let json = to_json(fact);
    // A verdict names each issue that it covers, so the limits of a consignment are its own.
    let is_too_large = json.len() > LARGEST_FACT && fact.kind != review::VERDICT;
    if is_too_large || fact.id.len() > LONGEST_ID {
        return Err(Error::Invalid(format!(
            "a fact may take up {LARGEST_FACT} bytes as JSON, and its key {LONGEST_ID}"
        )));
    }
    Ok(json)
}

impl Memory {
    /// The facts of one type or of all, in order of type and id.
    pub fn facts(
        &self,
        kind: Option<&str>,
    ) -> Result<impl Iterator<Item = Result<SharedFact>> + use<>> {
        let now = self.store.now()?;
        let facts = self.stored_facts(kind)?;
        Ok(facts.filter(move |fact| fact.as_ref().map_or(true, |fact| is_live(fact, now))))
    }

    /// Includes those that have expired and are not yet swept away.
    pub(crate) fn stored_facts(
        &self,
        kind: Option<&str>,
    ) -> Result<impl Iterator<Item = Result<SharedFact>> + use<>> {
        let rows = self.walk(Space::Facts, Range::prefix(key(kind.as_slice())))?;
        Ok(rows.map(|row| from_json(&row?.1)))
    }
}
