//! Great Britain's 1.7 million full postcodes, stored by postcode area so that a first look-up unpacks a hundredth of them.

use std::collections::BTreeMap;
use std::sync::OnceLock;

use crate::gazetteer::Spot;
use crate::gazetteer::stored::{read_spots, write_spots};
use crate::pack::BUILT_IN;
use crate::pack::columns::{Reader, Writer};
use crate::point::Point;
use crate::postcode::Code;
use crate::slots::Slots;

/// An area is one letter or two.
const AREA_SLOTS: usize = 27 * 27;
/// Takes Britain's latitudes into sixteen bits.
const SOUTH: i32 = 49_000;
/// Digits and letters, counted from one so that a district's length shows.
const BASE: u32 = 37;
const INWARD_CODES: u32 = BASE.pow(3);

static AREAS: [OnceLock<Area>; AREA_SLOTS] = [const { OnceLock::new() }; AREA_SLOTS];
/// In order, which only the drawing of samples needs.
static SORTED: [OnceLock<Vec<Unit>>; AREA_SLOTS] = [const { OnceLock::new() }; AREA_SLOTS];

struct Area {
    units: Slots<Unit>,
    /// The middle of each district.
    districts: Vec<(u32, Spot)>,
}

/// Eight bytes, because a busy worker ends up holding all of them.
#[derive(Clone, Copy, Default, PartialEq)]
struct Unit {
    /// The characters after the area as a number, doubled, plus one if rural.
    key: u32,
    north: u16,
    east: i16,
}

impl Unit {
    fn number(&self) -> u32 {
        self.key / 2
    }

    fn district(&self) -> u32 {
        self.number() / INWARD_CODES
    }

    fn spot(&self) -> Spot {
        let point = Point {
            lat: SOUTH + i32::from(self.north),
            lon: self.east.into(),
        };
        Spot {
            point,
            rural: Some(self.key % 2 == 1),
        }
    }
}

/// Where a full postcode is.
pub(crate) fn find(code: Code) -> Option<Spot> {
    let (letters, number) = split(code);
    area(letters)
        .units
        .candidates(number.into())
        .find(|unit| unit.number() == number)
        .map(Unit::spot)
}

/// The middle of an outward code's postcodes.
pub(crate) fn middle(outward: Code) -> Option<Spot> {
    let (letters, number) = split(outward);
    area(letters)
        .districts
        .iter()
        .find(|(district, _)| *district == number)
        .map(|(_, middle)| *middle)
}

/// Whether we hold the full postcodes of this code's area. We do not for Northern Ireland.
pub(crate) fn covers(code: Code) -> bool {
    !area(split(code).0).districts.is_empty()
}

/// A full postcode in an outward code, at random.
pub(crate) fn draw(outward: Code, rng: &mut fastrand::Rng) -> Option<Code> {
    let (letters, district) = split(outward);
    let units = SORTED[slot(letters)].get_or_init(|| unpack(letters).unwrap_or_default());
    let [from, to] =
        [district, district + 1].map(|edge| units.partition_point(|unit| unit.district() < edge));
    let number = rng.choice(&units[from..to])?.number();
    let mut text = outward.text();
    text.extend(
        [2, 1, 0]
            .into_iter()
            .filter_map(|place| char::from_digit(number / BASE.pow(place) % BASE - 1, 36)),
    );
    Some(Code::new(&text))
}

/// The pack's sections for a list of full postcodes.
pub(crate) fn sections(
    units: impl Iterator<Item = (Code, Spot)>,
) -> impl Iterator<Item = (String, Vec<u8>)> {
    let mut areas = BTreeMap::<Code, BTreeMap<u32, Spot>>::new();
    for (code, spot) in units {
        let (letters, number) = split(code);
        areas.entry(letters).or_default().insert(number, spot);
    }
    areas.into_iter().map(|(letters, units)| {
        let mut writer = Writer::default();
        writer.numbers(units.keys().map(|&number| number.into()));
        write_spots(&mut writer, &units.into_values().collect::<Vec<_>>());
        (section_name(letters), writer.finish())
    })
}

fn section_name(letters: Code) -> String {
    format!("GB/{}", letters.text())
}

/// The area's letters, and the rest as a number.
fn split(code: Code) -> (Code, u32) {
    let letters = code
        .bytes()
        .take(2)
        .take_while(u8::is_ascii_uppercase)
        .count();
    let digit = |byte| char::from(byte).to_digit(36).map_or(0, |digit| digit + 1);
    (
        code.first(letters),
        code.skip(letters)
            .bytes()
            .take(5)
            .fold(0, |number, byte| number * BASE + digit(byte)),
    )
}

fn slot(letters: Code) -> usize {
    letters
        .bytes()
        .fold(0, |slot, letter| slot * 27 + usize::from(letter - b'A') + 1)
}

fn area(letters: Code) -> &'static Area {
    AREAS[slot(letters)].get_or_init(|| {
        let units = unpack(letters).unwrap_or_default();
        let middle =
            |units: &[Unit]| Some((units[0].district(), Spot::typical(units, Unit::spot)?.0));
        Area {
            districts: units
                .chunk_by(|a, b| a.district() == b.district())
                .filter_map(middle)
                .collect(),
            units: Slots::new(units.iter().map(|unit| (unit.number().into(), *unit))),
        }
    })
}

fn unpack(letters: Code) -> Option<Vec<Unit>> {
    let bytes = BUILT_IN.section(&section_name(letters))?;
    let mut reader = Reader::new(&bytes);
    let (numbers, spots) = (reader.numbers()?, read_spots(&mut reader)?);
    let unit = |(number, spot): (i64, Spot)| Unit {
        key: number as u32 * 2 + u32::from(spot.rural == Some(true)),
        north: (spot.point.lat - SOUTH) as u16,
        east: spot.point.lon as i16,
    };
    Some(numbers.into_iter().zip(spots).map(unit).collect())
}
