//! The facts that tell boards of the counts.
//!
//! Commits that change facts take turns. So a recorder's commit, which is long, only notes whose
//! facts are out of date, and a short one after it brings them up to date.

use waybill_schemas::Text;
use waybill_shared_facts::{SharedFact, count};

use super::tally;
use crate::encoding::{from_json, to_json};
use crate::store::{Bytes, Range, Space};
use crate::{Memory, Result, Transaction};

/// Begins the key in `Meta` of each such note.
const DUE: &[u8] = b"counts_due/";
const NOTES_A_COMMIT: usize = 8;

impl Transaction<'_> {
    pub(crate) fn publish_tallies_later(&mut self, keys: &[Bytes]) {
        if !keys.is_empty() {
            let note = [DUE, self.fresh_id().as_bytes()].concat();
            self.write(Space::Meta, note, Some(to_json(&keys)));
        }
    }

    /// Makes the fact of each key agree with its tally.
    pub(crate) fn publish_tallies(&mut self, keys: &[Bytes]) -> Result<()> {
        let name = |key: &Bytes| -> Result<(Text, Text)> {
            let (count, counted) = tally::parts_of(key)?;
            Ok((count::kind(&self.name_at(count)?), counted))
        };
        let names = keys.iter().map(name).collect::<Result<Vec<_>>>()?;
        self.prefetch(Space::Counts, keys.to_vec())?;
        self.prefetch_facts(names.iter().map(|(kind, id)| (&**kind, &**id)))?;
        for (key, (kind, id)) in keys.iter().zip(&names) {
            let Some(tally) = self.stored_tally(key)?.filter(|tally| tally.is_published()) else {
                self.remove(kind, id)?;
                continue;
            };
            let seen = tally.seen.iter().map(|(value, at)| (value.as_str(), at.0));
            let old = self.fact(kind, id)?;
            match self.put(old, SharedFact::new(kind, id, count::fields(seen))) {
                // Values too long for a fact must not hold up the other counts.
                Err(error) if error.is_refusal() => {}
                other => drop(other?),
            }
        }
        Ok(())
    }
}

impl Memory {
    /// Tells boards of what [`record_blocks`](Transaction::record_blocks) has counted. Tidying does too.
    pub fn publish_counts(&self) -> Result<()> {
        let publish_some = |tx: &mut Transaction| {
            let notes = self
                .store
                .scan(Space::Meta, &Range::prefix(DUE.into()), NOTES_A_COMMIT)?;
            let mut keys: Vec<Bytes> = Vec::new();
            for (name, note) in &notes {
                keys.extend(from_json::<Vec<Bytes>>(note)?);
                tx.write(Space::Meta, name.clone(), None);
            }
            tx.publish_tallies(&keys).map(|()| notes.len())
        };
        while self.transaction(publish_some)? == NOTES_A_COMMIT {}
        Ok(())
    }
}
