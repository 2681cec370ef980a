//! Everything that the files say of each service.

use std::collections::BTreeMap;

use waybill_schemas::sheet::SheetError;
use waybill_schemas::spelling::{did_you_mean, quoted};
use waybill_schemas::{Date, Text};

use crate::by_account::ByAccount;
use crate::by_zone::ByZone;
use crate::card::Card;
use crate::charges::{Charge, Condition};
use crate::findings::{Finding, Findings, Line};
use crate::zones::Zones;

#[derive(Debug, thiserror::Error)]
pub enum CardError {
    #[error(transparent)]
    Unreadable(#[from] SheetError),
    #[error(transparent)]
    Contradiction(#[from] Finding),
}

/// The user's contracts.
#[derive(Default)]
pub struct Cards {
    pub(crate) services: BTreeMap<Text, Service>,
    /// The services that zones or charges name and no card does, each with its first line and a message.
    idle: BTreeMap<Text, (Line, String)>,
}

pub struct Service {
    line: Line,
    pub(crate) zones: Zones,
    pub(crate) cards: ByAccount<ByZone<Card>>,
    pub(crate) discounts: Vec<Charge>,
    pub(crate) surcharges: Vec<Charge>,
}

impl Cards {
    /// In order of name.
    pub fn services(&self) -> impl Iterator<Item = (&Text, &Service)> {
        self.services.iter()
    }

    /// The services that only zones or charges name.
    pub fn unpriced(&self) -> impl Iterator<Item = (&Text, &Line)> {
        self.idle.iter().map(|(name, (line, _))| (name, line))
    }

    /// What is doubtful, though it stops nothing from being priced.
    pub fn findings(&self, today: Date) -> Vec<Finding> {
        let mut findings = Findings::new(today);
        for (line, message) in self.idle.values() {
            findings.add(line, message.clone());
        }
        for (name, service) in &self.services {
            service.check(name, &mut findings);
        }
        findings.finish()
    }

    pub(crate) fn service_at(&mut self, name: Text, line: &Line) -> &mut Service {
        self.services.entry(name).or_insert_with(|| Service {
            line: line.clone(),
            zones: Zones::default(),
            cards: ByAccount::default(),
            discounts: Vec::new(),
            surcharges: Vec::new(),
        })
    }

    /// The services that a row of zones or charges is for.
    pub(crate) fn named(&mut self, name: &str, line: &Line) -> Vec<&mut Service> {
        if name != "*" && !self.services.contains_key(name) {
            let advice = did_you_mean(name, self.services.keys().map(Text::as_str));
            let message = format!("no card prices the service {}{advice}", quoted(name));
            self.idle
                .entry(name.into())
                .or_insert((line.clone(), message));
        }
        let chosen = self
            .services
            .iter_mut()
            .filter(|(own, _)| name == "*" || *own == name);
        chosen.map(|(_, service)| service).collect()
    }
}

impl Service {
    /// Where it is first named.
    pub fn line(&self) -> &Line {
        &self.line
    }

    pub fn has_card_for(&self, account: Option<&str>) -> bool {
        self.cards.of(account).any(|cards| !cards.is_empty())
    }

    /// The formats that its cards price.
    pub fn formats(&self) -> impl Iterator<Item = (&Text, &Line)> {
        self.every_card().flat_map(Card::formats)
    }

    /// The flags and zones that its surcharges and discounts wait for.
    pub fn conditions(&self) -> impl Iterator<Item = (&Text, &Line)> {
        let charges = self.surcharges.iter().chain(&self.discounts);
        charges.flat_map(|charge| {
            let conditions = charge.unless.iter().chain([&charge.when]);
            conditions
                .filter_map(Condition::name)
                .map(|name| (name, &charge.line))
        })
    }

    pub(crate) fn every_card(&self) -> impl Iterator<Item = &Card> {
        self.cards.all().flat_map(ByZone::values)
    }

    pub(crate) fn settle(&mut self) -> Result<(), Finding> {
        let mut cards = self.cards.all_mut().flat_map(ByZone::values_mut);
        cards.try_for_each(Card::settle)?;
        self.zones.settle()?;
        let mut charges = self.surcharges.iter_mut().chain(&mut self.discounts);
        charges.try_for_each(Charge::settle)
    }

    fn check(&self, name: &str, findings: &mut Findings) {
        let is_priced = |zone| {
            let has_it = |cards: &ByZone<_>| cards.get(Some(zone)).or(cards.get(None)).is_some();
            self.cards.all().any(has_it)
        };
        self.zones.check(name, is_priced, findings);
        for card in self.every_card() {
            card.check(name, findings);
        }
        for charge in self.surcharges.iter().chain(&self.discounts) {
            charge.check(name, findings);
        }
    }
}
