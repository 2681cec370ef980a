//! Takes what the store will need of an event while it is typed, so that nobody need parse it.

use std::sync::Arc;

use compact_str::ToCompactString;
use waybill_blackboard::Board;
use waybill_memory::{Outcome, TrailStep};
use waybill_schemas::{Enriched, Text};

use crate::plan::Plan;

/// `None` for an event that the store must read whole.
pub fn of<Fields, Facts, Trail>(
    event: &Enriched<Fields, Facts, Trail>,
    input: Option<&str>,
    board: &Board,
    plan: &Plan,
) -> Option<Arc<Outcome>> {
    let is_rule = |place| {
        plan.wiring
            .contributors()
            .nth(place)
            .is_some_and(|one| one.family.is_some())
    };
    let steps = board.trail_of(is_rule).map(|entry| TrailStep {
        contributor: entry.contributor.into(),
        fact: entry.fact.into(),
        key: entry.key.map(|key| key.to_compact_string()),
        outcome: Text::const_new(entry.outcome.as_str()),
    });
    let risk = board.view().known(plan.slots.risk);
    let risk = risk.map(|risk| risk.value.score.into());
    Outcome::summarise(event, input, risk, steps).map(Arc::new)
}
