//! The store's side of a count: each key's latest sightings.

mod publish;
mod tally;
mod upgrade;

use serde::Serialize;
use waybill_schemas::Text;
use waybill_shared_facts::count::{CAP, Sighting};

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
        let due = self.count_at(key, sighting)?;
        self.publish_tallies(due.as_slice())
    }

    /// Each sighting comes with its count's name. Gives the keys whose facts are now out of date.
    pub(crate) fn count_all<'s>(
        &mut self,
        sightings: impl Iterator<Item = &'s (Text, Sighting)>,
        refused: &mut Vec<Error>,
    ) -> Result<Vec<Bytes>> {
        let mut keyed = Vec::new();
        for (count, sighting) in sightings {
            match self.tally_key(count, &sighting.key) {
                Ok(key) => keyed.push((key, sighting)),
                Err(error) => refused.push(error),
            }
        }
        keyed.sort_by(|a, b| a.0.cmp(&b.0));
        self.prefetch(
            Space::Counts,
            keyed.iter().map(|(key, _)| key.clone()).collect(),
        )?;
        let mut due = Vec::new();
        for (key, sighting) in keyed {
            due.extend(self.count_at(key, sighting)?);
        }
        due.dedup();
        Ok(due)
    }

    fn tally_key(&mut self, count: &str, counted: &str) -> Result<Bytes> {
        check_name("count", count)?;
        check_name("count's key", counted)?;
        let place = self.place_of(count);
        let place = place.ok_or_else(|| Error::Invalid("the store has too many counts".into()))?;
        Ok(tally::key(place, counted))
    }

    fn count_at(&mut self, key: Bytes, sighting: &Sighting) -> Result<Option<Bytes>> {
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

    /// Takes back those of the sightings that are still the latest of their values.
    pub(crate) fn uncount(&mut self, sightings: &[(Text, Sighting)]) -> Result<usize> {
        let mut removed = 0;
        for (count, sighting) in sightings {
            // One that was refused was never counted.
            let Ok(key) = self.tally_key(count, &sighting.key) else {
                continue;
            };
            let own = (sighting.value.clone(), Millis(sighting.at));
            let due = self.edit_tally(key, |tally| {
                removed += tally.seen.extract_if(.., |seen| *seen == own).count();
            })?;
            self.publish_tallies(due.as_slice())?;
        }
        Ok(removed)
    }

    /// Those of `keys` whose time is still up go, with their facts.
    pub(crate) fn expire_tallies(&mut self, keys: Vec<Bytes>) -> Result<()> {
        let mut due = Vec::new();
        for key in keys {
            due.extend(self.edit_tally(key, |_| {})?);
        }
        self.publish_tallies(&due)
    }

    fn stored_tally(&mut self, key: &[u8]) -> Result<Option<Tally>> {
        self.read(Space::Counts, key)?
            .map(Tally::decode)
            .transpose()
    }

    /// Gives the key back if it has a fact, or needs one.
    fn edit_tally(&mut self, key: Bytes, edit: impl FnOnce(&mut Tally)) -> Result<Option<Bytes>> {
        let stored = self.stored_tally(&key)?;
        let was_published = stored.as_ref().is_some_and(Tally::is_published);
        let live = stored.filter(|tally| tally.expires_at.0 > self.now.as_millisecond());
        let mut tally = live.unwrap_or_default();
        edit(&mut tally);
        let due = (was_published || tally.is_published()).then(|| key.clone());
        let kept = Some(&tally).filter(|tally| !tally.seen.is_empty());
        self.write(Space::Counts, key, kept.map(Tally::encode));
        Ok(due)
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
