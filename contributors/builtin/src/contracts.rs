//! The user's rate cards, beside the services that they price. Weighing and pricing both need the two.

use std::sync::{Arc, OnceLock};

use waybill_blackboard::Setup;
use waybill_prices::{Cards, Condition, Finding, Service};
use waybill_schemas::spelling::{did_you_mean, is_near_miss, quoted};
use waybill_schemas::{Date, Text};

use crate::tariffs::catalogue::Catalogue;

/// The zones of the surcharge lists, as [`waybill_prices::word`] spells them.
#[derive(Default, Clone)]
pub(crate) struct ListedZones(pub Vec<Text>);

pub struct Contracts {
    pub(crate) cards: Cards,
    listed_zones: ListedZones,
    /// Set by whoever loads the services.
    catalogue: OnceLock<Arc<Catalogue>>,
}

impl Contracts {
    /// Those of this set-up, if it has cards.
    pub fn shared(setup: &mut Setup) -> Option<Arc<Self>> {
        setup.shared::<Option<Arc<Self>>>().clone()
    }

    pub(crate) fn share(cards: Cards, setup: &mut Setup) -> Arc<Self> {
        let contracts = Arc::new(Self {
            cards,
            listed_zones: setup.shared::<ListedZones>().clone(),
            catalogue: OnceLock::new(),
        });
        *setup.shared() = Some(contracts.clone());
        contracts
    }

    /// Fails on a name that is plainly a slip, since a charge under it would never be made.
    pub(crate) fn set_catalogue(&self, catalogue: Arc<Catalogue>) -> Result<(), Finding> {
        let catalogue = self.catalogue.get_or_init(|| catalogue);
        let is_known = |name| catalogue.tariffs_of(name).next().is_some();
        for (name, service) in self.cards.services() {
            if !is_known(name) {
                let unknown = catalogue.unknown(name);
                let message = format!(
                    "{unknown} (a card with no service column takes `service`, or else its file's name)"
                );
                return Err(service.line().finding(message));
            }
            let known = self.conditions_of(name);
            for (condition, line) in service.conditions() {
                refuse_slip(condition, &known).map_err(|message| line.finding(message))?;
            }
        }
        let priced: Vec<_> = self
            .cards
            .services()
            .map(|(name, _)| name.as_str())
            .collect();
        let mut unknown = self.cards.unpriced().filter(|(name, _)| !is_known(name));
        unknown.try_for_each(|(name, line)| {
            refuse_slip(name, &priced).map_err(|message| line.finding(message))
        })
    }

    pub(crate) fn catalogue(&self) -> Option<&Catalogue> {
        self.catalogue.get().map(Arc::as_ref)
    }

    /// The services that have a card for this account.
    pub(crate) fn services(&self, account: Option<&str>) -> impl Iterator<Item = &Text> {
        let services = self.cards.services();
        services.filter_map(move |(name, service)| service.has_card_for(account).then_some(name))
    }

    /// Whether any service that we know is this carrier's.
    pub(crate) fn runs_services(&self, carrier: &str) -> bool {
        self.catalogue()
            .is_some_and(|catalogue| catalogue.names().any(|name| is_run_by(name, carrier)))
    }

    /// What is doubtful in the files, each by its line.
    pub fn findings(&self, today: Date) -> Vec<Finding> {
        let mut findings = self.cards.findings(today);
        for (name, service) in self.cards.services() {
            findings.extend(self.idle_rows(name, service));
        }
        findings.sort();
        findings.dedup();
        findings
    }

    fn idle_rows(&self, name: &str, service: &Service) -> Vec<Finding> {
        let known = self.conditions_of(name);
        let named = service.conditions().chain(service.formats());
        let idle = named.filter(|(word, _)| !known.contains(&word.as_str()));
        let findings = idle.map(|(word, line)| {
            let advice = did_you_mean(word, known.iter().copied());
            let word = quoted(word);
            line.finding(format!("{word} is no flag or format of {name}, nor a zone of a surcharge list, so it never applies{advice}"))
        });
        findings.collect()
    }

    fn conditions_of(&self, service: &str) -> Vec<&str> {
        let tariffs = self
            .catalogue()
            .into_iter()
            .flat_map(|catalogue| catalogue.tariffs_of(service));
        let zones = self.listed_zones.0.iter().map(Text::as_str);
        let words = Condition::WORDS.map(|(word, _)| word);
        tariffs
            .flat_map(|tariff| tariff.possible_flags())
            .chain(zones)
            .chain(words)
            .collect()
    }
}

/// A service's name begins with its carrier's: `usps`, `usps_priority`.
pub(crate) fn is_run_by(service: &str, carrier: &str) -> bool {
    let parts = service.trim().split_at_checked(carrier.len());
    parts.is_some_and(|(start, rest)| {
        start.eq_ignore_ascii_case(carrier) && (rest.is_empty() || rest.starts_with('_'))
    })
}

fn refuse_slip(typed: &str, known: &[&str]) -> Result<(), String> {
    let meant = known.iter().find(|name| is_near_miss(typed, name));
    match meant.filter(|_| !known.contains(&typed)) {
        Some(meant) => Err(format!(
            "{} is not known; did you mean `{meant}`?",
            quoted(typed)
        )),
        None => Ok(()),
    }
}
