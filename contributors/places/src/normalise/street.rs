//! Reads the house number, street and unit from address lines.

use std::ops::Range;

use waybill_schemas::{Address, AddressKind, Text};

use super::receptacle;
use super::usps;
use super::words::{self, Kind, Word, part_length, span};
use crate::countries::Conventions;

/// What one line holds, as stretches of its words.
#[derive(Default)]
pub(super) struct Line {
    pub(super) number: Range<usize>,
    pub(super) street: Range<usize>,
    pub(super) unit: Range<usize>,
    /// The words before a box's or locker's number.
    pub(super) receptacle: Option<(AddressKind, Range<usize>)>,
}

/// The parts of the line that looks most like a street, where others name buildings and villages.
#[derive(Default)]
struct Street {
    likeness: u8,
    number: Text,
    name: Text,
}

/// Fills in the address's parts and kind. US lines take their postal form on the way.
pub(super) fn read_into(address: &mut Address, country: &Conventions) {
    let (mut best, mut unit, mut receptacle) = (Street::default(), Text::default(), None);
    let mut unit_to_move_up = None;
    let mut street_above = false;
    for (at, text) in address.lines.iter_mut().enumerate() {
        let words = words::split(text);
        let line = read(text, &words, country);
        let postal = country.usps.then(|| usps::rewrite(text, &words, &line));
        let part = |range: &Range<usize>| {
            postal.as_ref().map_or_else(
                || span(text, &words[range.clone()]),
                |postal| postal.span(range),
            )
        };
        unit.push_str(if unit.is_empty() || line.unit.is_empty() {
            ""
        } else {
            " "
        });
        unit.push_str(part(&line.unit));
        let likeness = line.likeness(&words);
        if likeness > best.likeness {
            best = Street {
                likeness,
                number: part(&line.number)
                    .trim_start_matches('#')
                    .trim_end_matches('.')
                    .into(),
                name: part(&line.street).into(),
            };
        }
        unit_to_move_up = unit_to_move_up
            .or((country.usps && street_above && line.unit.len() == words.len()).then_some(at));
        (street_above, receptacle) = (
            !line.number.is_empty(),
            receptacle.or(line.receptacle.map(|(kind, _)| kind)),
        );
        drop(words);
        if let Some(postal) = postal {
            *text = postal.text;
        }
    }
    if let Some(at) = unit_to_move_up {
        let unit = address.lines.remove(at);
        address.lines[at - 1].extend([" ", &unit]);
    }
    set_parts(address, best, unit, receptacle);
}

fn set_parts(
    address: &mut Address,
    mut street: Street,
    mut unit: Text,
    receptacle: Option<AddressKind>,
) {
    // In Australia and New Zealand, 3/45 is flat 3 at number 45.
    if let Some((flat, number)) = street
        .number
        .split_once('/')
        .filter(|_| matches!(address.country.as_str(), "AU" | "NZ"))
    {
        unit.extend([if unit.is_empty() { "" } else { " " }, flat.trim()]);
        street.number = number.trim().into();
    }
    // Beside a box, a line with no sign of a street is a name or a customer number.
    let is_street = street.likeness > u8::from(receptacle.is_some());
    let part = |text: Text| (is_street && !text.is_empty()).then_some(text);
    (address.house_number, address.street) = (part(street.number), part(street.name));
    address.unit = Some(unit).filter(|unit| !unit.is_empty());
    address.kind = receptacle.unwrap_or(if is_street {
        AddressKind::Street
    } else {
        AddressKind::Unknown
    });
}

impl Line {
    fn likeness(&self, words: &[Word]) -> u8 {
        let marked = words[self.street.clone()].iter().any(Word::marks_street);
        if self.street.is_empty() {
            0
        } else {
            1 + u8::from(marked) + 2 * u8::from(!self.number.is_empty())
        }
    }
}

fn read(text: &str, words: &[Word], country: &Conventions) -> Line {
    let receptacle = receptacle::find(text, words, country);
    let words = &words[..receptacle
        .as_ref()
        .map_or(words.len(), |(_, phrase)| phrase.start)];
    let (mut unit, rest) = take_unit(words);
    let (offset, words) = (rest.start, &words[rest]);
    let (first, last) = (|| number_first(words), || number_last(words));
    let found = if country.number_last {
        last().or_else(first)
    } else {
        first().or_else(last)
    };
    let (number, street) = found.unwrap_or_else(|| (0..0, unnumbered(words)));
    // What follows the number, as in `Calle Mayor 5, 3º B`, is the floor and door.
    if unit.is_empty()
        && number.end > street.end
        && words
            .get(number.end)
            .is_some_and(|word| word.has_digit && word.text.len() < 5)
    {
        unit = number.end..number.end + part_length(&words[number.end..]);
    }
    let shifted = |range: Range<usize>| range.start + offset..range.end + offset;
    Line {
        number: shifted(number),
        street: shifted(street),
        unit,
        receptacle,
    }
}

/// Parts a unit that opens or closes the line from the rest.
fn take_unit(words: &[Word]) -> (Range<usize>, Range<usize>) {
    let run_from = |start: usize| {
        std::iter::successors(Some(start), |&at| Some(at + unit_at(words, at)?))
            .last()
            .unwrap_or(start)
    };
    let opening = run_from(0);
    if opening > 0
        && (opening == words.len() || !words[0].text.starts_with('#') || words[opening].has_digit)
    {
        // `Flat 2 12 High Street` has a street number to come, and `Shop 3/45 High Street` has it already.
        let holds_number = opening < words.len()
            && words[opening - 1].text.contains('/')
            && !words[opening].has_digit;
        return (
            0..opening - usize::from(holds_number),
            opening - usize::from(holds_number)..words.len(),
        );
    }
    let numbered = words
        .iter()
        .position(|word| word.has_digit)
        .map_or(words.len(), |at| (at + 1).max(2));
    match (numbered..words.len()).find(|&at| unit_at(words, at).is_some()) {
        Some(at) => (at..run_from(at), 0..at),
        None => (0..0, 0..words.len()),
    }
}

/// How many words a unit that starts here has: `Apt 2`, `Flat B`, `#4`, `2nd Floor`.
fn unit_at(words: &[Word], at: usize) -> Option<usize> {
    let (word, next) = (words.get(at)?, words.get(at + 1));
    let names_one = |word: &Word| word.has_digit || word.text.len() == 1 && word.text != "-";
    let designator = word.is(Kind::Unit) || word.is(Kind::Floor) || word.text == "#";
    match next {
        Some(next) if designator && (next.text == "#" || next.is(Kind::Number)) => {
            words.get(at + 2).map(|_| 3)
        }
        Some(next) if designator && names_one(next) => Some(2),
        Some(next) if next.is(Kind::Floor) && !next.opens => {
            let numbered = word.is_ordinal() || word.has_digit && word.text.ends_with('.');
            (numbered || word.opens && !word.has_digit && !word.is(Kind::Suffix)).then_some(2)
        }
        _ => (word.text.starts_with('#') && word.text.len() > 1).then_some(1),
    }
}

/// The words of a house number that starts here: `12`, `12a`, `2 1/2`, `12 bis`, `4 - 6`.
fn number_at(words: &[Word], at: usize, letter_may_follow: bool) -> Option<Range<usize>> {
    let word = &words[at];
    let digits_first = word.has_digit
        && word
            .text
            .trim_start_matches('#')
            .starts_with(|c: char| c.is_ascii_digit());
    // Wisconsin and Illinois number houses on a grid: `N6W23001`.
    let on_grid = at == 0
        && word.text.len() > 4
        && matches!(
            word.text.as_bytes(),
            [b'N' | b'S' | b'E' | b'W', b'0'..=b'9', ..]
        );
    if !(digits_first || on_grid)
        || word.is_ordinal()
        || word.text.bytes().filter(u8::is_ascii_alphabetic).count() > 3
    {
        return None;
    }
    let length = match &words[at + 1..] {
        [dash, to, ..] if matches!(dash.text, "-" | "/" | "&") && to.has_digit => 3,
        [next, ..] if next.opens => 1,
        [next, ..] if next.is_any(&["1/2", "1/3", "1/4", "3/4", "½", "bis", "ter", "quater"]) => 2,
        [next, ..]
            if letter_may_follow
                && matches!(next.text.as_bytes(), [letter] if letter.is_ascii_alphabetic()) =>
        {
            2
        }
        _ => 1,
    };
    Some(at..at + length)
}

/// The house number and the street of `12 Park Row`, also after a building's name and a comma.
fn number_first(words: &[Word]) -> Option<(Range<usize>, Range<usize>)> {
    let opening = |at: usize| {
        at == 0 || words[at].opens || words[at - 1].opens && words[at - 1].is(Kind::Number)
    };
    (0..words.len()).filter(|&at| opening(at)).find_map(|at| {
        let number = number_at(words, at, false)?;
        let street = number.end..number.end + part_length(&words[number.end..]);
        words[street.clone()]
            .iter()
            .any(|word| !word.has_digit)
            .then_some((number, street))
    })
}

/// The same of `Lindenweg 2` and `Avenida del Sur, 18`, but not of `Via 4 Novembre` or `Highway 61`.
fn number_last(words: &[Word]) -> Option<(Range<usize>, Range<usize>)> {
    let first_name = words
        .iter()
        .position(|word| !word.has_digit && !word.is(Kind::Number))?;
    let numberless = words
        .iter()
        .position(|word| word.is(Kind::NoNumber))
        .unwrap_or(words.len());
    (first_name + 1..numberless).find_map(|at| {
        let number = number_at(words, at, true)?;
        let (before, after) = (&words[at - 1], &words[number.end..]);
        let ends = match after {
            [] => true,
            // The year in `Plein 1945 12` is part of the name.
            [last]
                if last.has_digit
                    && !last.opens
                    && words[at].text.len() == 4
                    && last.text.len() < 4
                    && words[at].text.starts_with("19") =>
            {
                false
            }
            [side] if side.text.len() <= 4 && !side.is(Kind::Suffix) => true,
            [next, ..] => next.opens || next.has_digit || next.text.starts_with(['-', '(']),
        };
        // A number straight after `Calle`, with more to come, is the street's own.
        let own = at == 1 && before.is(Kind::Street) && !after.is_empty()
            || (before.is(Kind::Route) || before.is(Kind::Box)) && !words[at].opens;
        let end = at
            - usize::from(at > 1 && (before.is(Kind::Number) || before.is_any(&["n.", "-", "#"])));
        (ends && !own).then(|| {
            (
                number,
                words[..end]
                    .iter()
                    .rposition(|word| word.opens)
                    .unwrap_or(0)..end,
            )
        })
    })
}

/// The part, between commas, that is marked as a street, or else the first.
fn unnumbered(words: &[Word]) -> Range<usize> {
    let marked = words.iter().position(Word::marks_street).unwrap_or(0);
    let start = words
        .iter()
        .take(marked + 1)
        .rposition(|word| word.opens)
        .unwrap_or(0);
    let part = &words[start..start + part_length(&words[start..])];
    let street = &part[..part
        .iter()
        .position(|word| word.is(Kind::NoNumber))
        .unwrap_or(part.len())];
    if street.iter().all(|word| word.has_digit) {
        0..0
    } else {
        start..start + street.len()
    }
}
