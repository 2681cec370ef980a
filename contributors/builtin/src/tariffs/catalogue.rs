//! Finds the tariff for a service, an account and a day.

use std::collections::{BTreeMap, BTreeSet};

use foldhash::HashMap;
use waybill_schemas::spelling::{did_you_mean, quoted};
use waybill_schemas::{Date, Text};

use super::tariff::Tariff;
use super::terms::Terms;

/// Each service's rules, by name.
pub type Services = BTreeMap<String, Terms>;

pub struct Catalogue {
    services: HashMap<Text, History>,
    accounts: HashMap<Text, HashMap<Text, History>>,
}

/// A service's tariffs with their first days, oldest first.
struct History(Vec<(Option<Date>, Tariff)>);

impl Catalogue {
    pub fn new(
        built_in: &Services,
        own: &Services,
        accounts: &BTreeMap<String, Services>,
    ) -> Result<Self, String> {
        let published = [built_in, own];
        let mut services = histories(&published[..1])?;
        services.extend(histories(&published).map_err(|why| format!("services.{why}"))?);
        let accounts = accounts.iter().map(|(account, contract)| {
            let agreed = histories(&[built_in, own, contract])
                .map_err(|why| format!("accounts.{account}.{why}"))?;
            Ok((account.into(), agreed))
        });
        Ok(Self {
            services,
            accounts: accounts.collect::<Result<_, String>>()?,
        })
    }

    /// Those of every account too, some more than once.
    pub fn names(&self) -> impl Iterator<Item = &Text> {
        self.tables().flat_map(HashMap::keys)
    }

    /// For every account and day.
    pub fn tariffs_of(&self, service: &str) -> impl Iterator<Item = &Tariff> {
        let histories: Vec<_> = self
            .tables()
            .filter_map(|table| table.get(service))
            .collect();
        histories
            .into_iter()
            .flat_map(|history| history.0.iter().map(|(_, tariff)| tariff))
    }

    /// Says that there is no such service, and what there is.
    pub fn unknown(&self, service: &str) -> String {
        unknown(service, self.names().map(Text::as_str).collect())
    }

    fn tables(&self) -> impl Iterator<Item = &HashMap<Text, History>> {
        [&self.services].into_iter().chain(self.accounts.values())
    }

    /// The service's own spelling, and its tariff.
    pub fn find(
        &self,
        service: &str,
        account: Option<&str>,
        day: Date,
    ) -> Result<(&Text, &Tariff), String> {
        let contract = account.and_then(|account| self.accounts.get(account.trim()));
        let named = |name: &str| {
            contract
                .and_then(|own| own.get_key_value(name))
                .or_else(|| self.services.get_key_value(name))
        };
        let Some((name, History(tariffs))) =
            named(service).or_else(|| named(&service.trim().to_lowercase()))
        else {
            let known = self
                .services
                .keys()
                .chain(contract.into_iter().flat_map(HashMap::keys));
            return Err(unknown(service, known.map(Text::as_str).collect()));
        };
        let begun = tariffs.iter().rfind(|(from, _)| *from <= Some(day));
        let (_, tariff) = begun.ok_or_else(|| format!("{name} has no rules as early as {day}"))?;
        Ok((name, tariff))
    }
}

fn unknown(service: &str, known: BTreeSet<&str>) -> String {
    let mut advice = did_you_mean(service, known.iter().copied());
    if advice.is_empty() {
        advice = format!(
            "; use one of {}, or add it to the settings",
            Vec::from_iter(known).join(", ")
        );
    }
    format!("{} is not a known service{advice}", quoted(service))
}

/// The history of each service in the last of `tables`, each of which amends those before it.
fn histories(tables: &[&Services]) -> Result<HashMap<Text, History>, String> {
    let names = tables.last().into_iter().flat_map(|table| table.keys());
    let histories = names.map(|name| {
        let history = layers(tables, name, 0).and_then(|layers| History::of(&layers));
        Ok((
            name.into(),
            history.map_err(|why| format!("{name}: {why}"))?,
        ))
    });
    histories.collect()
}

/// Everything that is said of a service, weakest first.
fn layers<'a>(tables: &[&'a Services], name: &str, depth: usize) -> Result<Vec<&'a Terms>, String> {
    let known = || {
        tables
            .iter()
            .flat_map(|table| table.keys())
            .map(String::as_str)
    };
    if name != name.to_lowercase() {
        return Err("write the name of a service in lower case".into());
    }
    if depth > 16 {
        return Err("like: these services are like each other in a circle".into());
    }
    let mut found = Vec::new();
    for terms in tables.iter().filter_map(|table| table.get(name)) {
        if let Some(like) = &terms.like {
            found = layers(tables, like, depth + 1)?;
        }
        found.extend(terms.layers()?);
    }
    match found.iter().any(|layer| layer.units.is_some()) {
        true => Ok(found),
        false if found.is_empty() => Err(format!("like: {}", unknown(name, known().collect()))),
        false => Err(format!(
            "a new service needs `units` (metric or imperial) or `like`{}",
            did_you_mean(name, known().filter(|other| *other != name))
        )),
    }
}

impl History {
    fn of(layers: &[&Terms]) -> Result<Self, String> {
        let days: BTreeSet<_> = layers.iter().map(|layer| layer.from).collect();
        let tariffs = days.into_iter().map(|day| {
            let mut terms = Terms::default();
            layers
                .iter()
                .filter(|layer| layer.from <= day)
                .try_for_each(|layer| terms.amend(layer))?;
            Ok((day, Tariff::new(&terms)?))
        });
        tariffs.collect::<Result<_, String>>().map(Self)
    }
}
