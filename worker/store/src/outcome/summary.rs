//! An outcome that is taken from the event itself, so that its JSON need not be parsed.

use serde::Deserialize;
use serde_json::value::RawValue;
use waybill_schemas::{Action, Enriched, Status, Text};
use waybill_shared_facts::count::Sighting;

use super::{Outcome, TrailStep};
use crate::Product;

impl Outcome {
    /// What [`parse`](Self::parse) would make of the event. `None` unless it is of the usual kind: sent
    /// by its shipper, with no effect but counts. `input` is the JSON that its consignment was read from.
    pub fn summarise<Decisions, Facts, Steps>(
        event: &Enriched<Decisions, Facts, Steps>,
        input: Option<&str>,
        risk: Option<i64>,
        steps_of_rules: impl Iterator<Item = TrailStep>,
    ) -> Option<Self> {
        let consignment = event.consignment.filter(|_| event.supersedes.is_none())?;
        let mut sightings = Vec::with_capacity(event.effects.len());
        for effect in &event.effects {
            let body = (effect.action == Action::Count).then_some(&effect.body.0)?;
            sightings.push((effect.target.clone(), Sighting::deserialize(body).ok()?));
        }
        let mut outcome = Self {
            id: event.id.into(),
            account: consignment.account.clone(),
            status: Text::const_new(event.status.as_str()),
            sightings,
            lacks_input: event.status != Status::NeedsReview,
            ..Self::default()
        };
        if !outcome.lacks_input {
            outcome.consignment = Some(RawValue::from_string(input?.into()).ok()?);
            outcome.source = event.source.cloned();
            let codes = event.customs.iter().flat_map(|customs| &customs.items);
            let items = codes.zip(&consignment.items).enumerate();
            let doubtful = items.filter(|(_, (code, _))| code.needs_review);
            let products = doubtful.map(|(place, (code, item))| Product {
                is_coded: code.hs_code.is_some(),
                hs_code: code.hs_code.clone(),
                ..Product::of(place, item)
            });
            let issues = event.issues.iter().copied().cloned();
            outcome.hold_for(issues.collect(), products.collect(), risk);
        }
        if let Some(rule_set) = &event.versions.rules {
            outcome.take_firings(rule_set, steps_of_rules);
        }
        Some(outcome)
    }

    /// Whether this summary can stand for that JSON. An event need not carry its input byte for byte.
    pub fn stands_for(&self, json: &[u8]) -> bool {
        let input = self.consignment.as_deref().map_or("", RawValue::get);
        let inside = json
            .strip_prefix(b"{")
            .and_then(|json| json.strip_suffix(b"}"));
        inside.is_some_and(|inside| inside.ends_with(input.as_bytes()))
    }
}
