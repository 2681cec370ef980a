//! How many consignments came in each recent hour, by the status of their first event.

use std::collections::BTreeMap;

use waybill_schemas::Text;

use crate::{Memory, Millis, Outcome, Result, Transaction};

const HOURS: &str = "hours/";
const HOUR_MS: i64 = 3_600_000;
const HOURS_KEPT: i64 = 24;

/// By the start of the hour, and then by status.
pub type Hours = BTreeMap<Millis, BTreeMap<Text, u64>>;

fn hour_of(time: Millis) -> Millis {
    Millis(time.0 - time.0.rem_euclid(HOUR_MS))
}

fn recent_hours(now: Millis) -> impl Iterator<Item = Millis> {
    (0..HOURS_KEPT).map(move |back| Millis(hour_of(now).0 - back * HOUR_MS))
}

impl Transaction<'_> {
    /// Each cursor has its own counts, so that recorders never contend for them.
    pub(crate) fn count_statuses<'o>(
        &mut self,
        cursor: &str,
        outcomes: impl Iterator<Item = &'o Outcome>,
    ) -> Result<()> {
        let marker = format!("{HOURS}{cursor}");
        let now = Millis(self.now.as_millisecond());
        let mut hours: Hours = self.note(&marker)?.unwrap_or_default();
        for outcome in outcomes.filter(|outcome| outcome.supersedes.is_none()) {
            let hour = hour_of(outcome.envelope.version.time.min(now));
            let statuses = hours.entry(hour).or_default();
            *statuses.entry(outcome.status.clone()).or_default() += 1;
        }
        hours.retain(|hour, _| recent_hours(now).any(|recent| recent == *hour));
        self.set_note(&marker, &hours);
        Ok(())
    }
}

impl Memory {
    /// Each of the last 24 hours, the empty ones too.
    pub fn hours(&self) -> Result<Hours> {
        let now = Millis(self.store.now()?.as_millisecond());
        let mut total: Hours = recent_hours(now).map(|hour| (hour, [].into())).collect();
        let counted = self.notes::<Hours>(HOURS)?.into_iter();
        for (hour, statuses) in counted.flat_map(|(_, hours)| hours) {
            let Some(sums) = total.get_mut(&hour) else {
                continue;
            };
            for (status, count) in statuses {
                *sums.entry(status).or_default() += count;
            }
        }
        Ok(total)
    }
}
