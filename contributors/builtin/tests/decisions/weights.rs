//! Holds the quick arithmetic of weights to a naive version in fractions of any size.

use std::sync::LazyLock;

use num_rational::BigRational as Ratio;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use waybill_blackboard::{Board, Halt, Wiring};
use waybill_builtin::contributors::weigh_parcels::{Settings, WeighParcels};
use waybill_builtin::facts;
use waybill_schemas::{
    ChargeableWeight, Consignment, Decimal, LengthUnit, Mass, MassUnit, Parcel, Size, limits,
};

const SERVICES: [&str; 13] = [
    "standard",
    "ups_us",
    "fedex_us",
    "usps",
    "dhl_express",
    "ups_eu",
    "parcelforce_international",
    "royal_mail",
    "canada_post_expedited",
    "canada_post_regular",
    "australia_post",
    "iata_air",
    "road_groupage",
];
/// Each day on which a rule changed, and the day before.
const DAYS: [&str; 10] = [
    "2025-01-12",
    "2025-01-13",
    "2025-08-17",
    "2025-08-18",
    "2026-01-11",
    "2026-01-12",
    "2026-01-25",
    "2026-01-26",
    "2026-07-11",
    "2026-07-12",
];

fn weigh(service: &str, day: &str, parcels: &[Parcel]) -> Result<ChargeableWeight, Halt> {
    static WIRING: LazyLock<std::sync::Arc<Wiring>> = LazyLock::new(|| {
        let weigher = <WeighParcels as waybill_blackboard::Contributor>::new(
            Settings::default(),
            &mut Default::default(),
        );
        let given = Wiring::builder()
            .given::<facts::Consignment>()
            .given::<facts::ShipDate>();
        given.with(weigher.unwrap().unwrap()).build().unwrap()
    });
    let mut board = Board::new(WIRING.clone());
    let consignment = Consignment {
        services: vec![service.into()],
        parcels: parcels.to_vec(),
        ..Consignment::default()
    };
    board.give(WIRING.slot::<facts::Consignment>().unwrap(), consignment);
    board.give(
        WIRING.slot::<facts::ShipDate>().unwrap(),
        day.parse().unwrap(),
    );
    board.settle(10)?;
    let weights = board
        .view()
        .each(WIRING.slot::<facts::ChargeableWeight>().unwrap());
    Ok(weights.get(0).unwrap().value.clone())
}

fn n(whole: u32) -> Ratio {
    Ratio::from_integer(whole.into())
}

fn exact(number: rust_decimal::Decimal) -> Ratio {
    Ratio::new(number.mantissa().into(), 10i128.pow(number.scale()).into())
}

/// A number of eight digits or more is on a thousandth if it is within a ten-millionth of it.
/// Digits past the twelfth place are noise in any case.
fn converted(number: Decimal, factor: Ratio) -> Ratio {
    let amount = exact(number.round_dp(12)) * factor;
    let nearest = (&amount * n(1000)).round() / n(1000);
    let noise = &amount / n(10_000_000);
    let is_near = &amount - &noise <= nearest && nearest <= &amount + &noise;
    if is_near && number.mantissa() >= 10_000_000 {
        nearest
    } else {
        amount
    }
}

/// One parcel's actual, volumetric and minimum weights, straight from the carriers' words.
fn naive_parcel(service: &str, day: &str, parcel: &Parcel) -> [Ratio; 3] {
    let size = parcel.size.unwrap();
    let is_us = matches!(service, "ups_us" | "fedex_us" | "usps");
    let (mass, length) = if is_us {
        (MassUnit::Pound, LengthUnit::Inch)
    } else {
        (MassUnit::Kilogram, LengthUnit::Centimetre)
    };
    let to_tariff = exact(parcel.weight.unit.in_kilograms()) / exact(mass.in_kilograms());
    let actual = converted(parcel.weight.value, to_tariff);
    let mut sides = [size.length, size.width, size.height].map(|side| {
        let to_tariff = exact(size.unit.in_centimetres()) / exact(length.in_centimetres());
        let side = converted(side, to_tariff);
        match service {
            "ups_us" | "fedex_us" if day >= "2025-08-18" => side.ceil(),
            "usps" if day >= "2026-07-12" => side.ceil(),
            "dhl_express" => side.ceil(),
            "ups_us" | "fedex_us" | "usps" | "ups_eu" | "iata_air" => side.round().max(n(1)),
            _ => side,
        }
    });
    let floor = &sides[0] * &sides[1];
    sides.sort();
    let [short, second, long] = sides;
    let volume = &long * &second * &short;
    let girth = &long + (&second + &short) * n(2);
    let is_large = |cubic_from| {
        long > n(96)
            || girth > n(130)
            || day >= cubic_from && (volume > n(17280) || actual > n(110))
    };
    let is_awkward = long > n(48)
        || second > n(30)
        || girth > n(105)
        || day >= "2026-01-12" && volume > n(10368);
    let minimum = match service {
        "ups_us" if is_large("2026-01-26") => 90,
        "fedex_us" if is_large("2026-01-12") => 90,
        "fedex_us" if is_awkward && day >= "2025-01-13" => 40,
        "ups_eu" if girth > n(300) => 40,
        _ => 0,
    };
    let volumetric = match service {
        "royal_mail" => n(0),
        "usps" if volume <= n(1728) => n(0),
        "usps" if day < "2026-07-12" => volume / n(166),
        _ if is_us => volume / n(139),
        "australia_post" => volume / n(4000),
        "canada_post_regular" | "iata_air" => volume / n(6000),
        "road_groupage" => (volume * n(333) / n(1_000_000))
            .max(floor * n(1850) / n(24_000) * n((parcel.stackable == Some(false)).into())),
        _ => volume / n(5000),
    };
    [actual, volumetric, n(minimum)]
}

fn naive(service: &str, day: &str, parcels: &[Parcel]) -> Ratio {
    let stepped = |weight: Ratio| match service {
        "ups_us" | "fedex_us" | "usps" => weight.ceil(),
        "dhl_express" if weight > n(30) => weight.ceil(),
        "standard" | "dhl_express" | "ups_eu" | "parcelforce_international" | "iata_air" => {
            (weight * n(2)).ceil() / n(2)
        }
        _ => weight,
    };
    let sum = |of: &dyn Fn([Ratio; 3]) -> Ratio| {
        parcels
            .iter()
            .map(|parcel| of(naive_parcel(service, day, parcel)) * n(parcel.count()))
            .sum::<Ratio>()
    };
    match service {
        "iata_air" | "road_groupage" => {
            stepped(sum(&|[actual, ..]| actual).max(sum(&|[_, volumetric, _]| volumetric)))
        }
        _ => sum(&|[actual, volumetric, minimum]| stepped(actual.max(volumetric).max(minimum))),
    }
}

/// Whole numbers, tenths and a hair to either side of them, so that boundaries are met often.
fn number(most: i128) -> impl Strategy<Value = Decimal> + Clone {
    let tenths = prop_oneof![(1..=most).prop_map(|whole| whole * 10), 1..=most * 10];
    (
        tenths,
        prop_oneof![6 => Just(0), 1 => Just(-1), 1 => Just(1)],
    )
        .prop_map(|(tenths, hair)| {
            Decimal(
                rust_decimal::Decimal::from_i128_with_scale(tenths * 10i128.pow(14) + hair, 15)
                    .normalize(),
            )
        })
}

fn parcel(
    value: impl Strategy<Value = Decimal>,
    sides: [impl Strategy<Value = Decimal>; 3],
) -> impl Strategy<Value = Parcel> {
    let units = (
        prop::sample::select(MassUnit::ALL),
        prop::sample::select(LengthUnit::ALL),
    );
    (value, sides, units, 1..4u32, any::<bool>()).prop_map(
        |(value, [length, width, height], (mass, unit), count, stackable)| Parcel {
            count: Some(count),
            weight: Mass { value, unit: mass },
            size: Some(Size {
                length,
                width,
                height,
                unit,
            }),
            stackable: Some(stackable),
        },
    )
}

fn usual_parcels() -> impl Strategy<Value = Vec<Parcel>> {
    let parcel = parcel(number(120), [number(40), number(110), number(20)]);
    prop::collection::vec(parcel, 1..3)
}

fn extreme() -> impl Strategy<Value = Decimal> + Clone {
    let any_digits = (1..1i128 << 96, 21..=28u32)
        .prop_map(|(digits, scale)| rust_decimal::Decimal::from_i128_with_scale(digits, scale));
    let ends = prop::sample::select(vec![
        rust_decimal::Decimal::new(1, 28),
        1.into(),
        999.into(),
        limits::MEASURE.into(),
    ]);
    prop_oneof![any_digits, ends].prop_map(Decimal)
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 1500, rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn agrees_with_the_naive_version(service in prop::sample::select(&SERVICES[..]), day in prop::sample::select(&DAYS[..]), parcels in usual_parcels()) {
        let quick = exact(weigh(service, day, &parcels).unwrap().chargeable.0);
        // An event rounds up at the ninth decimal place, which only a service with no step reaches.
        let excess = (quick - naive(service, day, &parcels)) * n(1_000_000_000);
        // Sides are measured to a nanometre, which along the longest here is under a gram.
        let is_stepless = service == "road_groupage" || service.contains("_post");
        let allowed = if is_stepless { 1_000_000 } else { 2 };
        prop_assert!(-n(allowed) < excess && excess < n(allowed), "{excess} billionths over");
    }

    #[test]
    fn a_cliff_saves_what_it_says(service in prop::sample::select(&SERVICES[..]), mut parcels in usual_parcels()) {
        let before = weigh(service, DAYS[9], &parcels).unwrap();
        if let Some(cliff) = before.cliff {
            let (place, field) = cliff.path["parcels[".len()..].split_once("].").unwrap();
            let Parcel { weight, size: Some(size), .. } = &mut parcels[place.parse::<usize>().unwrap()] else { unreachable!() };
            let fields = [("weight.value", &mut weight.value), ("size.length", &mut size.length), ("size.width", &mut size.width), ("size.height", &mut size.height)];
            fields.into_iter().find(|(name, _)| *name == field).unwrap().1.0 -= cliff.reduce_by.0;
            let after = weigh(service, DAYS[9], &parcels).unwrap();
            prop_assert!(before.chargeable.0 - after.chargeable.0 >= cliff.saves.0);
            prop_assert!(cliff.saves > Decimal::ZERO || cliff.format.is_some());
        }
    }

    #[test]
    fn extreme_input_is_weighed_or_refused(service in prop::sample::select(&SERVICES[..]), mut parcel in parcel(extreme(), [extreme(), extreme(), extreme()]), many in any::<bool>()) {
        parcel.count = Some(if many { limits::PARCEL_COUNT } else { 1 });
        match weigh(service, DAYS[9], &vec![parcel; if many { 20 } else { 1 }]) {
            Ok(weight) => prop_assert!(weight.chargeable >= weight.actual && weight.actual > Decimal::ZERO),
            Err(halt) => prop_assert!(matches!(&halt, Halt::Invalid { cause, .. } if cause.contains("over the limit")), "{halt}"),
        }
    }
}
