//! Brings the counts of format 1, which were JSON under their full names, into format 2.

use std::collections::BTreeMap;

use serde::Deserialize;
use waybill_schemas::Text;

use super::Tally;
use crate::encoding::{from_json, parts};
use crate::store::{Bytes, Range, Space};
use crate::{Error, Memory, Millis, Result, Transaction};

const A_COMMIT: usize = 5_000;

#[derive(Deserialize)]
struct OldTally {
    expires_at: Millis,
    /// By value: when it was last seen, and on which consignment.
    seen: BTreeMap<Text, (Millis, Text)>,
}

impl Memory {
    pub(crate) fn upgrade_counts(&self) -> Result<()> {
        let is_old = |(key, value): &(Bytes, Bytes)| key.ends_with(&[0]) && value.ends_with(b"}}");
        let rows = self.walk(Space::Counts, Range::all())?;
        let mut keys = rows
            .filter(|row| row.as_ref().map_or(true, is_old))
            .map(|row| Ok(row?.0));
        loop {
            let keys = keys.by_ref().take(A_COMMIT).collect::<Result<Vec<_>>>()?;
            if keys.is_empty() {
                return Ok(());
            }
            self.transaction_in_any_format(|tx| {
                tx.prefetch(Space::Counts, keys.clone())?;
                keys.iter().try_for_each(|key| tx.upgrade_count(key))
            })?;
        }
    }
}

impl Transaction<'_> {
    fn upgrade_count(&mut self, key: &[u8]) -> Result<()> {
        let Some(stored) = self.read(Space::Counts, key)? else {
            return Ok(());
        };
        let old: OldTally = from_json(stored)?;
        let seen = old.seen.into_iter().map(|(value, (at, _))| (value, at));
        let tally = Tally {
            expires_at: old.expires_at,
            seen: seen.collect(),
        };
        let mut parts = parts(key);
        let name = parts.next().zip(parts.next());
        let (count, counted) = name.ok_or_else(|| Error::Damaged("a count's key".into()))?;
        let new_key = self.tally_key(count, counted)?;
        self.write(Space::Counts, key.into(), None);
        self.write(Space::Counts, new_key, Some(tally.encode()));
        Ok(())
    }
}
