//! Reads a finished board as an enriched event.

use serde::{Serialize, Serializer};
use waybill_blackboard::{Board, Value, View};
use waybill_builtin::facts::{End, Fields};
use waybill_schemas::{CommodityCode, Customs, Enriched, Issue, Json, Origin, Status, Text};

use crate::job::Job;
use crate::plan::Plan;
use crate::trail::{Pieces, Trail};

/// `unsettled` is the issue that marks a board which the user chose to publish unfinished.
/// `released` stands in for the board's issues, after a reviewer's release.
pub fn of<'a>(
    board: &'a Board,
    plan: &'a Plan,
    job: &'a Job<'_>,
    pieces: &'a Pieces,
    unsettled: Option<&'a Issue>,
    released: Option<&'a [Issue]>,
) -> Enriched<'a, Fields<'a>, Facts<'a>, Trail<'a>> {
    let view = board.view();
    let slots = &plan.slots;
    let consignment = view.known(slots.consignment).expect("it was given").value;
    let address = |end| view.each(slots.address).get(end).map(|known| known.value);
    let location = |end| view.each(slots.location).get(end).map(|known| known.value);
    let mut issues = Vec::from_iter(unsettled);
    match released {
        Some(released) => issues.extend(released),
        None => issues.extend(view.all(slots.issue).iter()),
    }
    let customs = customs(view, plan, consignment.items.len());
    let statuses = issues.iter().map(|issue| issue.status);
    Enriched {
        id: &consignment.id,
        status: statuses.max().unwrap_or(Status::Complete),
        settled: unsettled.is_none(),
        supersedes: job.supersedes.as_ref(),
        issues,
        ship_date: *view.known(slots.ship_date).expect("it was given"),
        address: address(End::To),
        location: location(End::To),
        origin: Origin {
            address: address(End::From),
            location: location(End::From),
        },
        customs,
        decisions: Fields { view, slots },
        facts: Facts::of(view, plan),
        effects: if unsettled.is_none() {
            view.all(slots.effect).iter().collect()
        } else {
            Vec::new()
        },
        passes: board.passes(),
        trail: Trail {
            board,
            kept: &plan.kept_in_trail,
            pieces,
        },
        source: job.source.as_ref(),
        versions: &plan.versions,
        consignment: Some(consignment),
    }
}

fn customs<'a>(view: View<'a>, plan: &Plan, items: usize) -> Option<Customs<'a>> {
    let border = view.known(plan.slots.border)?.value;
    let codes = view.each(plan.slots.commodity_code);
    let declared = if border.item_data_required {
        0..items
    } else {
        0..0
    };
    let items = declared
        .map(|item| {
            codes
                .get(item)
                .map_or(CommodityCode::UNKNOWN, |known| known.value)
        })
        .collect();
    Some(Customs::new(
        border,
        view.known(plan.slots.declaration).map(|known| known.value),
        items,
    ))
}

/// The values of users' own facts, by name.
pub struct Facts<'a>(Vec<(Text, Json<Extra<'a>>)>);

enum Extra<'a> {
    One(Value<'a>),
    Union(Vec<Value<'a>>),
}

impl<'a> Facts<'a> {
    fn of(view: View<'a>, plan: &Plan) -> Self {
        if plan.extra_facts.is_empty() {
            return Self(Vec::new());
        }
        let extra = view
            .known_keys()
            .filter(|(fact, _)| plan.extra_facts.binary_search(fact).is_ok());
        let named = extra.filter_map(|(fact, key)| {
            let spec = plan.wiring.fact(fact);
            let name = (spec.label)(key).map_or_else(
                || Text::new(&spec.name),
                |key| format!("{}[{key}]", spec.name).into(),
            );
            let mut values = view.standing(fact, key).map(|(value, _)| value);
            Some((
                name,
                Json(if spec.is_set {
                    Extra::Union(values.collect())
                } else {
                    Extra::One(values.next()?)
                }),
            ))
        });
        Self(named.collect())
    }
}

impl Serialize for Facts<'_> {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        to.collect_map(self.0.iter().map(|(name, value)| (name, value)))
    }
}

impl Serialize for Extra<'_> {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        match self {
            Self::One(value) => value.serialize(to),
            Self::Union(sets) => to.collect_seq(sets.iter().flat_map(Value::members)),
        }
    }
}
