//! The marks that erasures leave, so that what was sent before one is never recorded after it.

use std::collections::HashMap;

use crate::encoding::{digest, from_json, key};
use crate::store::Space;
use crate::{Millis, Outcome, Output, Result, Transaction};

/// Begins the marker of each erasure, which holds its time. Alone, it is the marker of the latest.
pub(crate) const ERASED: &str = "erased/";

/// When each was erased, by its marker, of those that a batch may hold.
#[derive(Default)]
pub(crate) struct Erasures(HashMap<String, Millis>);

/// It holds a digest, so that the id itself is gone.
fn marker_of(id: &str, account: Option<&str>) -> String {
    let parts: Vec<_> = [id].into_iter().chain(account).collect();
    format!("{ERASED}{}", digest(&key(&parts)))
}

fn markers_of(outcome: &Outcome) -> [String; 2] {
    let account = outcome.account.as_deref().unwrap_or_default();
    [None, Some(account)].map(|account| marker_of(&outcome.id, account))
}

fn sent_at(outcome: &Outcome) -> Millis {
    outcome.envelope.version.time.min(outcome.delivery.at)
}

impl Erasures {
    /// Whether it is the outcome of an input that was sent before its consignment was erased.
    pub fn cover(&self, output: &Output) -> bool {
        let Output::Outcome(outcome) = output else {
            return false;
        };
        let is_later = |marker| self.0.get(marker).is_some_and(|at| sent_at(outcome) <= *at);
        !self.0.is_empty() && markers_of(outcome).iter().any(is_later)
    }
}

impl Transaction<'_> {
    pub(crate) fn mark_erased(&mut self, id: &str, account: Option<&str>) -> Result<()> {
        let now = self.now.as_millisecond();
        self.set_note(&marker_of(id, account), &now);
        // Every recording reads this one, and it always changes, so none that began earlier can land.
        let latest = self.note::<i64>(ERASED)?;
        self.set_note(ERASED, &latest.map_or(now, |latest| now.max(latest + 1)));
        Ok(())
    }

    /// After an erasure, a backlog asks for two markers an event.
    pub(crate) fn erasures<'o>(
        &mut self,
        outcomes: impl Iterator<Item = &'o Outcome>,
    ) -> Result<Erasures> {
        let mut erasures = Erasures::default();
        let Some(latest) = self.note(ERASED)? else {
            return Ok(erasures);
        };
        let earlier = outcomes.filter(|outcome| sent_at(outcome) <= latest);
        let markers: Vec<_> = earlier.flat_map(markers_of).collect();
        // The commit depends on the latest erasure's marker, so it need not on each of these.
        let keys: Vec<_> = markers
            .iter()
            .map(|marker| marker.as_bytes().into())
            .collect();
        let found = self.memory.store.get(Space::Markers, &keys)?;
        for (marker, time) in markers.into_iter().zip(found) {
            if let Some(time) = time {
                erasures.0.insert(marker, from_json(&time)?);
            }
        }
        Ok(erasures)
    }
}
