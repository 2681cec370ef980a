//! Signals from where the payer, the card, the computer and the phone are.

use compact_str::format_compact;
use foldhash::HashMap;
use waybill_places::Places;
use waybill_schemas::{Consignment, FraudSignal, Location, Text};

use super::signal;

const EARTH_RADIUS_KM: f64 = 6_371.0;

/// The countries that use each international calling code.
pub struct CallingCodes(HashMap<u16, Vec<&'static str>>);

impl CallingCodes {
    pub fn built_in() -> Self {
        let rows = include_str!("calling_codes.txt")
            .lines()
            .filter_map(|line| {
                let (code, countries) = line.split_once(' ')?;
                Some((code.parse().ok()?, countries.split(' ').collect()))
            });
        Self(rows.collect())
    }

    /// `None` for a number in national form, which says nothing of its country.
    fn of(&self, phone: &str) -> Option<(u16, &[&'static str])> {
        let phone = phone.trim_start_matches([' ', '(']);
        let digits = phone
            .strip_prefix('+')
            .or_else(|| phone.strip_prefix("00"))?
            .bytes()
            .filter(u8::is_ascii_digit);
        let mut codes = digits.take(3).scan(0, |code, digit| {
            *code = *code * 10 + u16::from(digit - b'0');
            Some(*code)
        });
        codes.find_map(|code| Some((code, self.0.get(&code)?.as_slice())))
    }
}

fn country(name: &str) -> Option<Text> {
    waybill_places::country(name).map(|country| country.as_str().into())
}

/// A card, a computer or a phone is out of place only if it matches neither the delivery nor the billing.
pub fn mismatches(consignment: &Consignment, codes: &CallingCodes, signals: &mut Vec<FraudSignal>) {
    let Some(delivery) = country(&consignment.to.country) else {
        return;
    };
    let billing = consignment
        .billing
        .as_ref()
        .and_then(|billing| country(&billing.country));
    let is_expected = |country: &str| delivery == country || billing.as_deref() == Some(country);
    if let Some(billing) = billing.as_ref().filter(|billing| **billing != delivery) {
        signals.push(signal(
            "billing_far",
            format_compact!("billed in {billing}, delivered in {delivery}"),
        ));
    }
    let told = consignment.signals.iter().flat_map(|told| {
        [
            ("ip_country_mismatch", "IP", &told.ip_country),
            ("card_country_mismatch", "card", &told.card_country),
        ]
    });
    for (code, what, name) in told {
        if let Some(found) = name
            .as_deref()
            .and_then(country)
            .filter(|found| !is_expected(found))
        {
            signals.push(signal(
                code,
                format_compact!("{what} in {found}, delivery in {delivery}"),
            ));
        }
    }
    let dialled = consignment
        .to
        .phone
        .as_deref()
        .and_then(|phone| codes.of(phone));
    if let Some((code, _)) =
        dialled.filter(|(_, countries)| !countries.iter().any(|country| is_expected(country)))
    {
        signals.push(signal(
            "phone_country_mismatch",
            format_compact!("phone +{code}, delivery in {delivery}"),
        ));
    }
}

/// How far the billing address is from the delivery, where they are different places in one country.
pub fn billing_kilometres(
    consignment: &Consignment,
    delivery: &Location,
    places: &Places,
) -> Option<f64> {
    let billing = consignment.billing.as_ref()?;
    let to = &consignment.to;
    let is_the_same = billing.postcode.is_some() && billing.postcode == to.postcode;
    if is_the_same || country(&billing.country)? != country(&to.country)? {
        return None;
    }
    let billed = places
        .locate(&places.normalise(billing).ok()?.address)
        .location?;
    let [north, other_north, east] =
        [billed.lat, delivery.lat, billed.lon - delivery.lon].map(f64::to_radians);
    let cosine = north.sin() * other_north.sin() + north.cos() * other_north.cos() * east.cos();
    Some(EARTH_RADIUS_KM * cosine.min(1.0).acos())
}
