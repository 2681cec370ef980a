//! Great Britain's 1.7 million full postcodes, stored by postcode area so that a first look-up unpacks a hundredth of them.

use std::collections::BTreeMap;
use std::sync::OnceLock;

use crate::gazetteer::Spot;
use crate::gazetteer::stored::{read_spots, write_spots};
use crate::pack::BUILT_IN;
use crate::pack::columns::{Reader, Writer};
use crate::packed::Packed;
use crate::postcode::Code;
use crate::slots::Slots;

/// An area is one letter or two.
const AREA_SLOTS: usize = 27 * 27;
/// Digits and letters, counted from one so that a district's length shows.
const BASE: u32 = 37;
const INWARD_CODES: u32 = BASE.pow(3);

static AREAS: [OnceLock<Area>; AREA_SLOTS] = [const { OnceLock::new() }; AREA_SLOTS];
/// In order, which only the drawing of samples needs.
static SORTED: [OnceLock<Vec<u32>>; AREA_SLOTS] = [const { OnceLock::new() }; AREA_SLOTS];

struct Area {
    groups: Slots<Group>,
    /// In the order of their codes.
    spots: Packed<3>,
    /// The middle of each district.
    districts: Vec<(u32, Spot)>,
}

/// The postcodes that differ only in their last character, so that each one's code costs about a byte.
#[derive(Clone, Copy, Default, PartialEq)]
struct Group {
    /// The characters between the area and the last, as a number.
    stem: u32,
    first_spot: u32,
    /// A bit for each last character that is in use.
    endings: u64,
}

/// Where a full postcode is.
pub(crate) fn find(code: Code) -> Option<Spot> {
    let (letters, number) = split(code);
    let area = area(letters);
    let stem = number / BASE;
    let ending = 1_u64 << (number % BASE);
    let group = area
        .groups
        .candidates(stem.into())
        .find(|group| group.stem == stem)?;
    let at = group.first_spot + (group.endings & (ending - 1)).count_ones();
    (group.endings & ending != 0).then(|| Spot::from_fields(area.spots.get(at as usize)))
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
    let units = SORTED[slot(letters)].get_or_init(|| unpack(letters).unwrap_or_default().0);
    let [from, to] = [district, district + 1]
        .map(|edge| units.partition_point(|unit| unit / INWARD_CODES < edge));
    let number = rng.choice(&units[from..to])?;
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
        let (numbers, spots) = unpack(letters).unwrap_or_default();
        let stems = runs(&numbers, BASE);
        let mut groups = Slots::with_room(stems.clone().count());
        for (stem, first, run) in stems {
            *groups.slot(stem.into(), |_| false) = Group {
                stem,
                first_spot: first as u32,
                endings: run.iter().map(|number| 1_u64 << (number % BASE)).sum(),
            };
        }
        let middle = |(district, first, run): (u32, usize, &[u32])| {
            let spot = |at| Spot::from_fields(spots.get(first + at));
            Some((district, Spot::typical(run.len(), spot)?.0))
        };
        let districts = runs(&numbers, INWARD_CODES).filter_map(middle).collect();
        Area {
            groups,
            spots,
            districts,
        }
    })
}

/// Each run of numbers that are the same once divided: that quotient, where the run starts, and the run.
fn runs(numbers: &[u32], divisor: u32) -> impl Iterator<Item = (u32, usize, &[u32])> + Clone {
    let runs = numbers.chunk_by(move |a, b| a / divisor == b / divisor);
    runs.scan(0, move |next, run| {
        let first = std::mem::replace(next, *next + run.len());
        Some((run[0] / divisor, first, run))
    })
}

/// An area's postcodes as numbers, in order, and where they are.
fn unpack(letters: Code) -> Option<(Vec<u32>, Packed<3>)> {
    let bytes = BUILT_IN.section(&section_name(letters))?;
    let mut reader = Reader::new(&bytes);
    let numbers = reader.numbers()?.map(|number| number as u32).collect();
    Some((
        numbers,
        read_spots(&mut reader)?.map(Spot::fields).collect(),
    ))
}
