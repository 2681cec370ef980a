//! The store's side of a count: each key's latest sightings, and the fact that tells boards of them.

mod tally;
mod upgrade;

use serde::Serialize;
use waybill_schemas::Text;
use waybill_shared_facts::SharedFact;
use waybill_shared_facts::count::{self, CAP, PUBLISHED_FROM, Sighting};

use crate::encoding::{check_name, millis};
use crate::store::{Bytes, Range, Space};
use crate::{Error, Memory, Millis, Result, Transaction};
use tally::Tally;

/// How many distinct values one key has had in its latest window.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Count {
    pub count: String,
    pub key: String,
    pub distinct: usize,
}

pub(crate) fn tally_ends_at(stored: &[u8]) -> Result<Millis> {
    Ok(Tally::decode(stored)?.expires_at)
}

impl Transaction<'_> {
    pub fn count(&mut self, count: &str, sighting: &Sighting) -> Result<()> {
        let key = self.tally_key(count, &sighting.key)?;
        self.count_at(key, sighting)
    }

    /// Each sighting comes with its count's name. Gives why any were refused.
    pub(crate) fn count_all<'s>(
        &mut self,
        sightings: impl Iterator<Item = &'s (Text, Sighting)>,
    ) -> Result<Vec<Error>> {
        let mut refused = Vec::new();
        let mut keyed = Vec::new();
        for (count, sighting) in sightings {
            match self.tally_key(count, &sighting.key) {
                Ok(key) => keyed.push((key, sighting)),
                Err(error) => refused.push(error),
            }
        }
        keyed.sort_by(|a, b| a.0.cmp(&b.0));
        self.prefetch_tallies(keyed.iter().map(|(key, _)| key.clone()).collect())?;
        for (key, sighting) in keyed {
            match self.count_at(key, sighting) {
                Err(error) if error.is_refusal() => refused.push(error),
                other => other?,
            }
        }
        Ok(refused)
    }

    fn tally_key(&mut self, count: &str, counted: &str) -> Result<Bytes> {
        check_name("count", count)?;
        check_name("count's key", counted)?;
        let place = self.place_of(count);
        let place = place.ok_or_else(|| Error::Invalid("the store has too many counts".into()))?;
        Ok(tally::key(place, counted))
    }

    fn count_at(&mut self, key: Bytes, sighting: &Sighting) -> Result<()> {
        let now = self.now.as_millisecond();
        let window = sighting.window_ms.clamp(0, millis(self.header.retention));
        // A record from the far future must not push the real ones out.
        let oldest = Millis(sighting.at.min(now).saturating_sub(window));
        self.edit_tally(key, |tally| {
            let seen = &mut tally.seen;
            match seen.iter_mut().find(|(value, _)| *value == sighting.value) {
                Some((_, latest)) => latest.0 = latest.0.max(sighting.at),
                None => seen.push((sighting.value.clone(), Millis(sighting.at))),
            }
            seen.retain(|(_, at)| *at >= oldest);
            seen.sort_unstable_by(|a, b| (b.1, &b.0).cmp(&(a.1, &a.0)));
            seen.truncate(CAP);
            tally.expires_at = Millis(now + window);
        })
    }

    /// Also fetches the facts of those that are already there, or that come twice. `keys` are in order.
    pub(crate) fn prefetch_tallies(&mut self, keys: Vec<Bytes>) -> Result<()> {
        let repeated = keys.windows(2).filter(|pair| pair[0] == pair[1]);
        let mut known: Vec<_> = repeated.map(|pair| pair[0].clone()).collect();
        self.prefetch(Space::Counts, keys)?;
        known.extend(self.found(Space::Counts).map(|(key, _)| key.clone()));
        let facts = known.iter().map(|key| self.fact_of_tally(key));
        let facts = facts.collect::<Result<Vec<_>>>()?;
        self.prefetch_facts(facts.iter().map(|(kind, id)| (&**kind, &**id)))
    }

    /// Takes back those of the sightings that are still the latest of their values.
    pub(crate) fn uncount(&mut self, sightings: &[(Text, Sighting)]) -> Result<usize> {
        let mut removed = 0;
        for (count, sighting) in sightings {
            // One that was refused was never counted.
            let Ok(key) = self.tally_key(count, &sighting.key) else {
                continue;
            };
            let own = (sighting.value.clone(), Millis(sighting.at));
            self.edit_tally(key, |tally| {
                removed += tally.seen.extract_if(.., |seen| *seen == own).count();
            })?;
        }
        Ok(removed)
    }

    pub(crate) fn expire_tally(&mut self, key: Bytes) -> Result<()> {
        self.edit_tally(key, |_| {})
    }

    fn edit_tally(&mut self, key: Bytes, edit: impl FnOnce(&mut Tally)) -> Result<()> {
        let stored = self
            .read(Space::Counts, &key)?
            .map(Tally::decode)
            .transpose()?;
        let is_published = |tally: &Tally| tally.seen.len() >= PUBLISHED_FROM;
        let was_published = stored.as_ref().is_some_and(is_published);
        let live = stored.filter(|tally| tally.expires_at.0 > self.now.as_millisecond());
        let mut tally = live.unwrap_or_default();
        edit(&mut tally);

        if is_published(&tally) {
            let (kind, id) = self.fact_of_tally(&key)?;
            let seen = tally.seen.iter().map(|(value, at)| (value.as_str(), at.0));
            let old = self.fact(&kind, &id)?;
            self.put(old, SharedFact::new(&kind, &id, count::fields(seen)))?;
        } else if was_published {
            let (kind, id) = self.fact_of_tally(&key)?;
            self.remove(&kind, &id)?;
        }
        let kept = Some(&tally).filter(|tally| !tally.seen.is_empty());
        self.write(Space::Counts, key, kept.map(Tally::encode));
        Ok(())
    }

    /// Its type and id.
    fn fact_of_tally(&self, key: &[u8]) -> Result<(Text, Text)> {
        let (count, counted) = tally::parts_of(key)?;
        Ok((count::kind(&self.name_at(count)?), counted))
    }
}

impl Memory {
    pub fn counts(&self) -> Result<impl Iterator<Item = Result<Count>> + use<'_>> {
        let reading = self.begin()?;
        let read = move |row: Result<(Bytes, Bytes)>| {
            let (key, stored) = row?;
            let tally = Tally::decode(&stored)?;
            let (count, counted) = tally::parts_of(&key)?;
            let count = Count {
                count: reading.name_at(count)?.into(),
                key: counted.into(),
                distinct: tally.seen.len(),
            };
            Ok((tally.expires_at.0 > reading.now.as_millisecond()).then_some(count))
        };
        let rows = self.walk(Space::Counts, Range::all())?;
        Ok(rows.map(read).filter_map(Result::transpose))
    }
}
