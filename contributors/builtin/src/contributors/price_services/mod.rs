//! Prices each service that was weighed, by the user's own rate cards, and ranks them.

mod savings;
mod settings;

use std::sync::Arc;

use compact_str::format_compact;
use rust_decimal::Decimal as Exact;
use smallvec::SmallVec;
use waybill_blackboard::{
    Adds, Claim, Contributor, Each, Known, Setup, SetupError, Stop, register,
};
use waybill_prices::{Cards, Circumstances, Journey, Load, Offer, Piece, Spot, Weight, word};
use waybill_schemas::{self as wire, Date, Decimal, NoPrice, SignatureLevel, Text};

use self::savings::WhatIf;
pub use self::settings::Settings;
use super::convert_value::Rates;
use super::score_delivery_risk::is_business;
use super::weigh_parcels::{Shipment, Tariff};
use crate::contracts::{Contracts, is_run_by};
use crate::facts::{
    self, Address, Border, ChargeableWeight, Consignment, End, Issue, Location, Packing, Quote,
    ShipDate, Signature,
};

const EXACT: u8 = 95;
const LOWER_BOUND: u8 = 50;

pub struct PriceServices {
    contracts: Arc<Contracts>,
    rates: Arc<Rates>,
}

impl Contributor for PriceServices {
    const NAME: &str = "price_services";
    const ABOUT: &str = "With rate cards, prices each service line by line, cheapest first.";
    type Settings = Settings;
    type Reads<'a> = (
        Known<'a, Consignment>,
        Known<'a, ShipDate>,
        Each<'a, Address>,
        Each<'a, ChargeableWeight>,
        Option<Known<'a, Border>>,
        Option<Each<'a, Location>>,
        Option<Known<'a, Signature>>,
        Option<Known<'a, Packing>>,
    );
    type Writes = (Vec<Claim<Quote>>, Adds<Issue>);

    fn new(settings: Settings, setup: &mut Setup) -> Result<Option<Self>, SetupError> {
        let files = settings.files(setup);
        if files.cards.is_empty() {
            let mut others = files
                .zones
                .iter()
                .chain(&files.surcharges)
                .chain(&files.discounts);
            return others.next().map_or(Ok(None), |_| {
                Err("cards: name at least one, or nothing is priced".into())
            });
        }
        Ok(Some(Self {
            contracts: Contracts::share(Cards::read(&files)?, setup),
            rates: Rates::shared(setup)?,
        }))
    }

    fn contribute(
        &self,
        (consignment, day, addresses, weights, border, locations, signature, packing): Self::Reads<
            '_,
        >,
    ) -> Result<Self::Writes, Stop> {
        let spot = |end, territory| spot(&*addresses.get(end)?, territory);
        let border = border.as_deref();
        let journey = Journey {
            account: consignment.account.as_deref().map(str::trim),
            day: *day,
            from: spot(End::From, border.map(|border| &border.from_territory))
                .ok_or(Stop::Decline)?,
            to: spot(End::To, border.map(|border| &border.to_territory)).ok_or(Stop::Decline)?,
        };
        let location = locations.and_then(|locations| locations.get(End::To));
        let delivery = Delivery {
            journey,
            location: location.as_deref(),
            is_residential: !is_business(&consignment.to),
            signature: signature.map_or(SignatureLevel::None, |signature| signature.level),
        };
        let weights: SmallVec<[_; 8]> = weights.iter().map(|(_, weight)| weight.value).collect();
        let mut quotes = Vec::from_iter(weights.iter().map(|weight| self.quote(weight, &delivery)));
        // A quote is large, so only their places are sorted.
        let mut order: SmallVec<[_; 8]> = (0..quotes.len()).collect();
        order.sort_by_key(|&at| rank(&quotes[at]));
        let first = *order.first().ok_or(Stop::Decline)?;
        let cheapest = &mut quotes[first];
        let issues = Vec::from_iter(cheapest.reason.map(no_price));
        self.add_savings(
            cheapest,
            weights[first],
            &delivery,
            consignment.value,
            packing,
        );
        let claims = order.iter().enumerate().map(|(place, &at)| {
            let quote = std::mem::take(&mut quotes[at]);
            let confidence = if quote.lower_bound {
                LOWER_BOUND
            } else {
                EXACT
            };
            Claim::at(place, quote, confidence)
        });
        Ok((claims.collect(), Adds::any(issues)))
    }
}

/// What is the same for every service.
struct Delivery<'a> {
    journey: Journey<'a>,
    location: Option<&'a wire::Location>,
    is_residential: bool,
    signature: SignatureLevel,
}

impl Delivery<'_> {
    fn circumstances<'a>(&self, zones: &'a [Text]) -> Circumstances<'a> {
        Circumstances {
            is_residential: self.is_residential,
            is_rural: self.location.and_then(|location| location.rural),
            is_remote: self.location.map(|location| location.remote),
            signature: self.signature,
            zones,
        }
    }
}

impl PriceServices {
    fn quote(&self, weight: &wire::ChargeableWeight, delivery: &Delivery) -> wire::Quote {
        let offer = self.offer(weight, delivery);
        let zones = self.listed_zones(&weight.service, delivery);
        let pieces = pieces(weight);
        let load = Load {
            pieces: &pieces,
            as_one: as_one(weight),
        };
        let price = match weight.eligible {
            Some(false) => Err(NoPrice::NotEligible),
            _ => offer.price(&load, &delivery.circumstances(&zones)),
        };
        let mut quote = wire::Quote {
            service: weight.service.clone(),
            zone: offer.zone.cloned(),
            reason: price.as_ref().err().copied(),
            ..wire::Quote::default()
        };
        if let Ok(price) = price {
            quote.usd = self.in_usd(price.total, price.currency, delivery.journey.day);
            quote.total = Some(price.total);
            quote.currency = Some(Text::const_new(price.currency));
            quote.lines = price.lines;
            quote.lower_bound = price.is_lower_bound || self.lacks_a_size(weight, delivery);
        }
        quote
    }

    fn lacks_a_size(&self, weight: &wire::ChargeableWeight, delivery: &Delivery) -> bool {
        let is_unmeasured = weight.parcels.iter().any(|parcel| parcel.size.is_none());
        is_unmeasured && self.tariff(weight, delivery).is_none_or(Tariff::needs_size)
    }

    fn tariff(&self, weight: &wire::ChargeableWeight, delivery: &Delivery) -> Option<&Tariff> {
        let Journey { account, day, .. } = delivery.journey;
        let found = self
            .contracts
            .catalogue()?
            .find(&weight.service, account, day);
        found.ok().map(|(_, tariff)| tariff)
    }

    fn offer(&self, weight: &wire::ChargeableWeight, delivery: &Delivery) -> Offer<'_> {
        self.contracts
            .cards
            .offer(&weight.service, &delivery.journey)
    }

    /// One carrier's list says nothing of another's service. A list under any other name holds for all.
    fn listed_zones(&self, service: &str, delivery: &Delivery) -> Vec<Text> {
        let zones = delivery
            .location
            .iter()
            .flat_map(|location| &location.zones);
        let applies = |zone: &&wire::Zone| {
            let carrier = word(&zone.carrier);
            is_run_by(service, &carrier) || !self.contracts.runs_services(&carrier)
        };
        zones.filter(applies).map(|zone| word(&zone.zone)).collect()
    }

    /// To six places, which still tell two totals in one currency apart.
    fn in_usd(&self, total: Decimal, currency: &str, day: Date) -> Option<Decimal> {
        let usd = total.saturating_mul(self.rates.in_usd(currency, day)?);
        Some(Decimal(if usd.scale() > 6 {
            usd.trunc_with_scale(6)
        } else {
            usd
        }))
    }

    fn add_savings(
        &self,
        quote: &mut wire::Quote,
        weight: &wire::ChargeableWeight,
        delivery: &Delivery,
        consignment: &wire::Consignment,
        packing: Option<Known<Packing>>,
    ) -> Option<()> {
        let total = quote
            .total
            .filter(|_| weight.parcels.len() <= savings::MOST_ENTRIES)?;
        let tariff = self.tariff(weight, delivery)?;
        let packed = packing
            .as_ref()
            .map(|packing| packing.value)
            .filter(|_| consignment.parcels.is_empty());
        let parcels = facts::parcels(consignment, packing);
        let zones = self.listed_zones(&weight.service, delivery);
        let what_if = WhatIf {
            shipment: Shipment::new(tariff, &parcels)
                .ok()
                .filter(|shipment| shipment.gives(weight))?,
            pieces: &pieces(weight),
            offer: self.offer(weight, delivery),
            circumstances: delivery.circumstances(&zones),
            total,
        };
        quote.cliff = what_if.cliff(packed.is_some());
        quote.smaller_box = what_if.smaller_box(packed?);
        Some(())
    }
}

fn spot(address: &wire::Address, territory: Option<&Text>) -> Option<Spot> {
    let country = waybill_places::country(&address.country)?;
    let territory = territory.filter(|name| name.len() == 2 && **name != address.country);
    let territory = territory.and_then(|code| waybill_places::country(code));
    Some(Spot::new(country, territory, address.postcode.as_deref()))
}

fn pieces(weight: &wire::ChargeableWeight) -> SmallVec<[Piece<'_>; 2]> {
    let pieces = weight.parcels.iter().map(|parcel| Piece {
        count: parcel.count,
        weight: Weight::chargeable(parcel.chargeable.unwrap_or(parcel.actual), weight.unit),
        format: parcel.format.as_deref(),
        flags: &parcel.flags,
    });
    pieces.collect()
}

fn as_one(weight: &wire::ChargeableWeight) -> Option<Weight> {
    let is_one = weight
        .parcels
        .iter()
        .all(|parcel| parcel.chargeable.is_none());
    is_one.then(|| Weight::chargeable(weight.chargeable, weight.unit))
}

/// A currency with no rate comes after those that have one, and no price last of all.
/// Among those with none, a service that would take the parcels has most to say.
fn rank(quote: &wire::Quote) -> impl Ord + use<'_> {
    let usd = quote.usd.unwrap_or(Decimal(Exact::MAX));
    let is_refused = quote.reason == Some(NoPrice::NotEligible);
    (
        quote.total.is_none(),
        is_refused,
        usd,
        &quote.currency,
        quote.total,
    )
}

fn no_price(reason: NoPrice) -> wire::Issue {
    let message = format_compact!("no service has a price: {}", reason.in_words());
    wire::Issue::partial("no_price", "services", message)
}

register!(PriceServices);
