//! Great Britain's 1.7 million full postcodes, stored by postcode area so that a first look-up unpacks a hundredth of them.

use std::collections::BTreeMap;
use std::sync::OnceLock;

use crate::gazetteer::Spot;
use crate::gazetteer::stored::{read_spots, write_spots};
use crate::pack::BUILT_IN;
use crate::pack::columns::{Reader, Writer};
use crate::point::Point;
use crate::postcode::Code;

/// An area is one letter or two.
const AREA_SLOTS: usize = 27 * 27;
/// Takes Britain's latitudes into sixteen bits.
const SOUTH: i32 = 49_000;

static AREAS: [OnceLock<Vec<Unit>>; AREA_SLOTS] = [const { OnceLock::new() }; AREA_SLOTS];

/// Eight bytes, because a busy worker ends up holding all of them.
#[derive(Clone, Copy)]
struct Unit {
    /// The characters after the area in base 37, doubled, plus one if rural.
    key: u32,
    north: u16,
    east: i16,
}

/// Where a full postcode is.
pub(crate) fn find(code: Code) -> Option<Spot> {
    let (area, rest) = split(code);
    let (units, number) = (units(area), number(rest));
    let unit = units.get(units.partition_point(|unit| unit.key / 2 < number))?;
    let point = Point {
        lat: SOUTH + i32::from(unit.north),
        lon: unit.east.into(),
    };
    (unit.key / 2 == number).then_some(Spot {
        point,
        rural: Some(unit.key % 2 == 1),
    })
}

/// Whether we hold the full postcodes of this code's area. We do not for Northern Ireland.
pub(crate) fn covers(code: Code) -> bool {
    !units(split(code).0).is_empty()
}

/// A full postcode in an outward code, at random.
pub(crate) fn draw(outward: Code, rng: &mut fastrand::Rng) -> Option<Code> {
    let (area, district) = split(outward);
    let units = units(area);
    let first = number(district) * 37_u32.pow(3);
    let [from, to] = [first, first + 37_u32.pow(3)]
        .map(|edge| units.partition_point(|unit| unit.key / 2 < edge));
    let number = rng.choice(&units[from..to])?.key / 2;
    let mut text = outward.text();
    text.extend(
        [2, 1, 0]
            .into_iter()
            .filter_map(|place| char::from_digit(number / 37_u32.pow(place) % 37 - 1, 36)),
    );
    Some(Code::new(&text))
}

/// The pack's sections for a list of full postcodes.
pub(crate) fn sections(
    units: impl Iterator<Item = (Code, Spot)>,
) -> impl Iterator<Item = (String, Vec<u8>)> {
    let mut areas = BTreeMap::<Code, BTreeMap<u32, Spot>>::new();
    for (code, spot) in units {
        let (area, rest) = split(code);
        areas.entry(area).or_default().insert(number(rest), spot);
    }
    areas.into_iter().map(|(area, units)| {
        let mut writer = Writer::default();
        writer.numbers(units.keys().map(|&number| number.into()));
        write_spots(&mut writer, &units.into_values().collect::<Vec<_>>());
        (section_name(area), writer.finish())
    })
}

fn section_name(area: Code) -> String {
    format!("GB/{}", area.text())
}

fn split(code: Code) -> (Code, Code) {
    let letters = code
        .bytes()
        .take(2)
        .take_while(u8::is_ascii_uppercase)
        .count();
    (code.first(letters), code.skip(letters).first(5))
}

fn number(rest: Code) -> u32 {
    rest.bytes().fold(0, |number, byte| {
        number * 37 + char::from(byte).to_digit(36).map_or(0, |digit| digit + 1)
    })
}

fn units(area: Code) -> &'static [Unit] {
    let slot = area
        .bytes()
        .fold(0, |slot, letter| slot * 27 + usize::from(letter - b'A') + 1);
    AREAS[slot].get_or_init(|| unpack(area).unwrap_or_default())
}

fn unpack(area: Code) -> Option<Vec<Unit>> {
    let bytes = BUILT_IN.section(&section_name(area))?;
    let mut reader = Reader::new(&bytes);
    let (numbers, spots) = (reader.numbers()?, read_spots(&mut reader)?);
    let unit = |(number, spot): (i64, Spot)| Unit {
        key: number as u32 * 2 + u32::from(spot.rural == Some(true)),
        north: (spot.point.lat - SOUTH) as u16,
        east: spot.point.lon as i16,
    };
    Some(numbers.into_iter().zip(spots).map(unit).collect())
}
