//! Valid consignments for tests: the manual's example, and seeded random ones.

use proptest::collection::vec;
use proptest::option::of;
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::{Config, RngSeed};
use serde_json::{Value, json};
use waybill_schemas::*;

pub fn seeded(cases: u32) -> Config {
    Config {
        cases,
        rng_seed: RngSeed::Fixed(7),
        failure_persistence: None,
        ..Config::default()
    }
}

pub fn example() -> Value {
    json!({"id": "c-1001", "account": "acme", "ship_date": "2027-01-02", "services": ["dhl_express"],
        "from": {"country": "GB", "postcode": "M1 1AE", "business": true},
        "to": {"name": "A. Sample", "lines": ["135 north main street", "apt 2"], "city": "spring city",
               "region": "Pennsylvania", "postcode": "19475", "country": "USA", "business": false},
        "parcels": [{"count": 1, "weight": {"value": 3.2, "unit": "kg"},
                     "size": {"length": 41, "width": 31, "height": 21, "unit": "cm"}}],
        "contents": "gift", "currency": "GBP",
        "items": [{"description": "men's cotton t-shirt", "quantity": 2, "unit_value": 12.5, "sku": "T-1", "origin": "PT"}],
        "signature": "adult", "signals": {"account_age_days": 400, "ip_country": "US"}, "metadata": {"order": "77"}})
}

pub fn meant(json: &Value) -> Consignment {
    json::decode(json.to_string().as_bytes())
        .unwrap()
        .consignment
}

fn text() -> impl Strategy<Value = Text> {
    vec(any::<char>(), 0..40).prop_map(|rest| std::iter::once('a').chain(rest).collect())
}

fn number() -> impl Strategy<Value = Decimal> {
    (1..100_000_000i64, 0..=9u32)
        .prop_map(|(units, scale)| rust_decimal::Decimal::new(units, scale).normalize().into())
}

fn mass() -> impl Strategy<Value = Mass> {
    (number(), select(MassUnit::ALL)).prop_map(|(value, unit)| Mass { value, unit })
}

prop_compose! {
    fn size()(length in number(), width in number(), height in number(), unit in select(LengthUnit::ALL)) -> Size {
        Size { length, width, height, unit }
    }
}

prop_compose! {
    fn party()(texts in vec(of(text()), 8), lines in vec(text(), 0..4), country in text(), business in of(any::<bool>())) -> Party {
        let [name, company, city, region, postcode, phone, email, tax_id] = texts.try_into().unwrap();
        Party { name, company, lines, city, region, postcode, country, phone, email, business, tax_id }
    }
}

prop_compose! {
    fn parcel()(count in of(1..10_000u32), weight in mass(), size in of(size()), stackable in of(any::<bool>())) -> Parcel {
        Parcel { count, weight, size, stackable }
    }
}

prop_compose! {
    fn item()(texts in vec(of(text()), 5), quantity in of(number()), value in of(number()), each in any::<bool>(), weight in of(mass()), size in of(size()), (upright, own_packaging) in (of(any::<bool>()), of(any::<bool>()))) -> Item {
        let [description, sku, hs_code, origin, dangerous_goods] = texts.try_into().unwrap();
        Item { description, quantity, unit_value: value.filter(|_| each), total_value: value.filter(|_| !each), sku, hs_code, origin, weight, size, upright, own_packaging, dangerous_goods }
    }
}

prop_compose! {
    fn signals()(account_age_days in of(number()), ip_country in of(text()), card_country in of(text()), card_checks_passed in of(any::<bool>())) -> Signals {
        Signals { account_age_days, ip_country, card_country, card_checks_passed }
    }
}

prop_compose! {
    pub fn consignment()(
        (id, account, currency) in (text(), of(text()), of(text())),
        days in of(-5_000..50_000),
        (services, dangerous_goods) in (vec(text(), 0..3), vec(text(), 0..2)),
        (from, to, billing) in (party(), party(), of(party())),
        parcels in prop_oneof![9 => vec(parcel(), 1..4), 1 => vec(parcel(), 60..70)],
        (contents, signature) in (select(Contents::ALL), select(RequestedSignature::ALL)),
        items in vec(item(), 0..4),
        (signals, goods_weight) in (of(signals()), of(mass())),
        metadata in vec((text(), text()), 0..2),
    ) -> Consignment {
        let ship_date = days.and_then(Date::of_days);
let metadata = Metadata(metadata);
        Consignment { id, account, ship_date, services, from, to, billing, parcels, contents, currency, items, signature, signals, metadata, goods_weight, dangerous_goods }
    }
}
