//! Works out the weight that each service would charge by.

mod cliff;
mod dangerous_goods;
mod shipment;
mod weigh;

use std::collections::BTreeMap;
use std::sync::Arc;

use compact_str::format_compact;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use smallvec::SmallVec;
use waybill_blackboard::{
    Adds, All, Claim, Contributor, Each, Known, Setup, SetupError, Stop, register,
};
use waybill_schemas::{self as wire, Date, Text};

pub(crate) use self::shipment::Shipment;
pub(crate) use self::weigh::Weighed;
use crate::Contracts;
use crate::dangerous::goes_abroad;
use crate::facts::{
    self, Address, Border, ChargeableWeight, Consignment, DangerousGoods, End, Issue, Packing,
    ShipDate,
};
use crate::tariffs::catalogue::{Catalogue, Services};
pub use crate::tariffs::tariff::Tariff;

const SERVICES: &str = include_str!("services.toml");
const SERVICES_AS_OF: &str = "2027-01-04";
const MEASURED: u8 = 95;
const LOWER_BOUND: u8 = 50;

#[derive(Debug, Deserialize, Serialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    /// The service for a consignment that names none, where there are no rate cards.
    pub default_service: String,
    /// Your own services, and changes to built-in ones, by name.
    pub services: Services,
    /// Contract terms, by account and then by service. They are laid over the service's rules.
    pub accounts: BTreeMap<String, Services>,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            default_service: "standard".into(),
            services: Services::new(),
            accounts: BTreeMap::new(),
        }
    }
}

pub struct WeighParcels {
    catalogue: Arc<Catalogue>,
    contracts: Option<Arc<Contracts>>,
    default_service: Text,
}

impl Contributor for WeighParcels {
    const NAME: &str = "weigh_parcels";
    const ABOUT: &str =
        "Works out the chargeable weight for each service, by its rules on the ship date.";
    type Settings = Settings;
    type Reads<'a> = (
        Known<'a, Consignment>,
        Known<'a, ShipDate>,
        Option<Each<'a, Address>>,
        Option<Known<'a, Border>>,
        Option<All<'a, DangerousGoods>>,
        Option<Known<'a, Packing>>,
    );
    type Writes = (SmallVec<[Claim<ChargeableWeight>; 1]>, Adds<Issue>);

    fn new(settings: Settings, setup: &mut Setup) -> Result<Option<Self>, SetupError> {
        let catalogue = Arc::new(Catalogue::new(
            &toml::from_str(SERVICES)?,
            &settings.services,
            &settings.accounts,
        )?);
        let last_day = Date(jiff::civil::Date::MAX);
        catalogue
            .find(&settings.default_service, None, last_day)
            .map_err(|why| format!("default_service: {why}"))?;
        setup
            .data_versions
            .insert("services".into(), SERVICES_AS_OF.into());
        let contracts = Contracts::shared(setup);
        if let Some(contracts) = &contracts {
            contracts.set_catalogue(catalogue.clone())?;
        }
        Ok(Some(Self {
            catalogue,
            contracts,
            default_service: settings.default_service.into(),
        }))
    }

    fn contribute(
        &self,
        (consignment, day, addresses, border, dangerous, packing): Self::Reads<'_>,
    ) -> Result<Self::Writes, Stop> {
        let services = self.services(consignment.value, *day);
        let parcels = facts::parcels(consignment.value, packing);
        let is_measured = parcels.iter().all(|parcel| parcel.size.is_some());
        let is_abroad = goes_abroad(addresses.as_ref(), border.as_deref());
        let destination = addresses.and_then(|addresses| addresses.get(End::To));
        let destination = destination.map(|address| address.kind).unwrap_or_default();
        let mut claims = SmallVec::new();
        let mut lacks_size = false;
        for (n, service) in services.iter().enumerate() {
            let found = self
                .catalogue
                .find(service, consignment.account.as_deref(), *day);
            let (name, tariff) =
                found.map_err(|why| Stop::Invalid(format!("services[{n}]: {why}")))?;
            if parcels.is_empty() {
                continue;
            }
            let mut weight = Shipment::new(tariff, &parcels)
                .map_err(Stop::Invalid)?
                .working(name, tariff.refuses_journey(border.as_deref(), destination));
            let goods = dangerous.iter().flat_map(|all| all.iter());
            dangerous_goods::rule_out(&mut weight, tariff, goods, is_abroad);
            if let Some(cliff) = weight
                .cliff
                .as_mut()
                .filter(|_| consignment.parcels.is_empty())
            {
                cliff.path.insert_str(0, "packing.");
            }
            let is_bound = !is_measured && tariff.needs_size();
            lacks_size |= is_bound;
            claims.push(Claim::at(
                n,
                weight,
                if is_bound { LOWER_BOUND } else { MEASURED },
            ));
        }
        let unmeasured = parcels
            .iter()
            .enumerate()
            .filter(|(_, parcel)| lacks_size && parcel.size.is_none());
        let issues = unmeasured.map(|(n, _)| size_missing(n, &consignment));
        Ok((claims, Adds::any(issues.collect())))
    }
}

impl WeighParcels {
    /// Those that were asked for, or else those that have a rate card, or else the default.
    fn services<'a>(
        &'a self,
        consignment: &'a wire::Consignment,
        day: Date,
    ) -> SmallVec<[&'a Text; 8]> {
        let mut services: SmallVec<_> = consignment.services.iter().collect();
        if let Some(contracts) = self.contracts.as_ref().filter(|_| services.is_empty()) {
            let account = consignment.account.as_deref().map(str::trim);
            let has_rules = |service: &&Text| self.catalogue.find(service, account, day).is_ok();
            services.extend(contracts.services(account).filter(has_rules));
        }
        if services.is_empty() {
            services.push(&self.default_service);
        }
        services
    }
}

fn size_missing(parcel: usize, consignment: &wire::Consignment) -> wire::Issue {
    let within = if consignment.parcels.is_empty() {
        "packing."
    } else {
        ""
    };
    let message = Text::const_new("with no size, the chargeable weight is only a lower bound");
    wire::Issue::partial(
        "size_missing",
        format_compact!("{within}parcels[{parcel}].size"),
        message,
    )
}

register!(WeighParcels);
