//! Deletes old counts, consignments' rows and marks of erasure, by reading through them all in turn.
//!
//! There is one of each of the first two for nearly every event, so an index by time would cost the
//! recorder as much as they do themselves. Nothing rests on their going on time.

use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};

use crate::counts::tally_ends_at;
use crate::encoding::{from_json, millis, to_json};
use crate::erasures::ERASED;
use crate::standing::Row;
use crate::store::{Bytes, Range, Space};
use crate::version::Micros;
use crate::{Memory, Millis, Result, Transaction};

const SWEPT: [Space; 3] = [Space::Counts, Space::Consignments, Space::Markers];
const A_COMMIT: usize = 2000;
const A_TURN: Duration = Duration::from_millis(100);
const BETWEEN_ROUNDS: Duration = Duration::from_secs(3600);

/// How far the sweep of one space has come. It is kept in the store, so that workers share the work.
#[derive(Default, Serialize, Deserialize)]
struct Progress {
    resumes_at: Millis,
    from: Bytes,
}

fn progress_key(space: Space) -> Bytes {
    format!("sweep/{}", space.name()).into_bytes()
}

impl Memory {
    /// The audit log has no page from before `horizon`.
    pub(crate) fn sweep_all(&self, horizon: Micros) -> Result<()> {
        for space in SWEPT {
            let mut from = Some(Bytes::new());
            while let Some(start) = from {
                from = self.transaction(|tx| tx.sweep(space, &start, horizon))?;
            }
        }
        Ok(())
    }

    pub(crate) fn sweep_some(&self, horizon: Micros) -> Result<()> {
        for space in SWEPT {
            let started = Instant::now();
            while self.transaction(|tx| tx.sweep_if_due(space, horizon))?
                && started.elapsed() < A_TURN
            {}
        }
        Ok(())
    }

    /// A sweep's place is a key, which may name a consignment.
    pub(crate) fn restart_sweeps(&self) -> Result<()> {
        self.transaction(|tx| {
            tx.write(Space::Meta, progress_key(Space::Consignments), None);
            Ok(())
        })
    }
}

impl Transaction<'_> {
    /// Says whether there is more to do.
    fn sweep_if_due(&mut self, space: Space, horizon: Micros) -> Result<bool> {
        let now = self.now.as_millisecond();
        let stored = self.read(Space::Meta, &progress_key(space))?;
        let mut progress: Progress = stored.map(from_json).transpose()?.unwrap_or_default();
        if progress.resumes_at.0 > now {
            return Ok(false);
        }
        let next = self.sweep(space, &progress.from, horizon)?;
        let has_more = next.is_some();
        progress.from = next.unwrap_or_default();
        if !has_more {
            let rest = BETWEEN_ROUNDS.min(self.header.retention / 4);
            progress.resumes_at = Millis(now + millis(rest));
        }
        self.write(Space::Meta, progress_key(space), Some(to_json(&progress)));
        Ok(has_more)
    }

    /// Sweeps one page, and gives the start of the next.
    fn sweep(&mut self, space: Space, from: &[u8], horizon: Micros) -> Result<Option<Bytes>> {
        let mut range = match space {
            Space::Markers => Range::prefix(ERASED.into()),
            _ => Range::all(),
        };
        range.start = range.start.max(from.to_vec());
        let rows = self.memory.store.scan(space, &range, A_COMMIT)?;
        let mut old = Vec::new();
        for (key, value) in &rows {
            if self.is_old(space, value, horizon)? {
                old.push(key.clone());
            }
        }
        self.prefetch(space, old.clone())?;
        match space {
            Space::Counts => self.expire_tallies(old)?,
            _ => old
                .into_iter()
                .try_for_each(|key| self.delete_if_old(space, key, horizon))?,
        }
        let last = rows.last().filter(|_| rows.len() == A_COMMIT);
        Ok(last.map(|(key, _)| [key, &[0][..]].concat()))
    }

    fn is_old(&self, space: Space, value: &[u8], horizon: Micros) -> Result<bool> {
        let now = self.now.as_millisecond();
        let retention = self.header.retention;
        Ok(match space {
            Space::Counts => tally_ends_at(value)?.0 <= now,
            Space::Consignments => {
                let life = self.memory.store.longest_row_life().min(retention);
                let row = Row::decode(value, |place| self.name_at(place))?;
                let life = if row.state.rejected { retention } else { life };
                let leads_nowhere = row.first_page.is_none_or(|page| page < horizon);
                row.is_at_rest() && leads_nowhere && row.state.at.0 < now - millis(life)
            }
            _ => from_json::<i64>(value)? < now - millis(retention),
        })
    }

    /// It may have been written to since the scan.
    fn delete_if_old(&mut self, space: Space, key: Bytes, horizon: Micros) -> Result<()> {
        let value = self.read(space, &key)?.map(<[u8]>::to_vec);
        if value.map_or(Ok(false), |value| self.is_old(space, &value, horizon))? {
            self.write(space, key, None);
        }
        Ok(())
    }
}
