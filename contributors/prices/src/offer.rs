//! Finds one service's zone, card and fees for one journey.

use smallvec::SmallVec;
use waybill_schemas::{Date, Text};

use crate::card::Card;
use crate::charges::{Charge, Fee};
use crate::service::Cards;
use crate::zones::Spot;

pub use waybill_schemas::NoPrice;

pub struct Journey<'a> {
    pub account: Option<&'a str>,
    pub day: Date,
    pub from: Spot,
    pub to: Spot,
}

pub struct Offer<'a> {
    pub zone: Option<&'a Text>,
    /// Or why there is none.
    pub(crate) card: Result<&'a Card, NoPrice>,
    pub(crate) day: Date,
    pub(crate) discounts: Fees<'a>,
    pub(crate) surcharges: Fees<'a>,
}

type Fees<'a> = SmallVec<[(&'a Charge, &'a Fee); 6]>;

impl Cards {
    pub fn offer(&self, service: &str, journey: &Journey) -> Offer<'_> {
        let Journey {
            account,
            day,
            from,
            to,
        } = journey;
        let mut offer = Offer {
            zone: None,
            card: Err(NoPrice::NoCard),
            day: *day,
            discounts: Fees::new(),
            surcharges: Fees::new(),
        };
        let Some(service) = self
            .services
            .get(service)
            .filter(|service| service.has_card_for(*account))
        else {
            return offer;
        };
        let found = service.zones.find(from, to, *day);
        let zone = found.ok();
        // A card for all zones is no answer where the zone is in doubt and others have their own.
        let is_in_doubt = found == Err(NoPrice::PostcodeNeeded);
        let cards = service.cards.of(*account).filter(|_| !is_in_doubt);
        let mut cards = cards
            .flat_map(|cards| [cards.get(zone), cards.get(None)])
            .flatten()
            .peekable();
        let lack = match (cards.peek(), found) {
            (Some(_), _) => NoPrice::OutOfDate,
            (None, Ok(_)) => NoPrice::ZoneNotPriced,
            (None, Err(lack)) => lack,
        };
        offer.card = cards.find(|card| card.is_in_force(*day)).ok_or(lack);
        offer.zone = zone.map(|zone| service.zones.name(zone));
        let with_fee = |charge| Some((charge, Charge::fee(charge, *account, zone, *day)?));
        offer
            .discounts
            .extend(service.discounts.iter().filter_map(with_fee));
        offer
            .surcharges
            .extend(service.surcharges.iter().filter_map(with_fee));
        offer
    }
}
