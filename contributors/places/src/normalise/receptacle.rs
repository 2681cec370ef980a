//! Recognises post office boxes and parcel lockers.

use std::ops::Range;

use waybill_schemas::AddressKind;

use super::words::{self, Kind, Word, span};
use crate::countries::Conventions;

/// The longest phrase for a box, as in `P. O. Box`.
const PHRASE_WORDS: usize = 3;

/// Which kind a line names, and by which of its words.
pub(super) fn find(
    text: &str,
    words: &[Word],
    country: &Conventions,
) -> Option<(AddressKind, Range<usize>)> {
    let numbers = (1..words.len()).filter(|&at| words[at].has_digit);
    let ends = numbers.map(|at| {
        at - usize::from(at > 1 && (words[at - 1].is(Kind::Number) || words[at - 1].text == "#"))
    });
    let mut phrases =
        ends.flat_map(|end| (end.saturating_sub(PHRASE_WORDS)..end).map(move |start| start..end));
    let numbered =
        phrases.find_map(|phrase| Some((before_number(text, words, &phrase, country)?, phrase)));
    numbered.or_else(|| opening(text, words))
}

/// A box word counts only straight before a number, which `Box Hill Road` has none of.
fn before_number(
    text: &str,
    words: &[Word],
    phrase: &Range<usize>,
    country: &Conventions,
) -> Option<AddressKind> {
    let (first, written) = (&words[phrase.start], span(text, &words[phrase.clone()]));
    let meaning = if phrase.len() == 1 {
        first.meaning
    } else {
        words::meaning(written)
    };
    match meaning.kind {
        // A box on a rural route stands at the house.
        Kind::Box if words[0].is_any(&["rr", "hc", "r.r.", "rural"]) => None,
        // `CP` is a postcode in Spanish, and a box in French.
        Kind::Box if first.is_any(&["cp", "c.p."]) => ["CA", "CH", "IT"]
            .iter()
            .any(|code| country.code.is(code))
            .then_some(AddressKind::PoBox),
        // `box 3` after a street is a flat in Belgium.
        Kind::Box => (written.len() > 3 || phrase.start == 0 || first.is_any(&["bp"]))
            .then_some(AddressKind::PoBox),
        Kind::Locker => {
            (first.opens || written.len() > "locker".len()).then_some(AddressKind::Locker)
        }
        _ => (phrase.start == 0 && country.code.is("FI") && first.is_any(&["pl"]))
            .then_some(AddressKind::PoBox),
    }
}

/// `Amazon Locker - Birch` and `PO Box A`, which have no digits.
fn opening(text: &str, words: &[Word]) -> Option<(AddressKind, Range<usize>)> {
    let starts_like_one = words
        .first()?
        .text
        .starts_with(['p', 'P', 'a', 'A', 'i', 'I']);
    (1..=words.len().min(PHRASE_WORDS))
        .filter(|_| starts_like_one)
        .find_map(|end| {
            let written = span(text, &words[..end]);
            match words::meaning(written).kind {
                Kind::Box if written.len() >= "POBox".len() => Some((AddressKind::PoBox, 0..end)),
                Kind::Locker => Some((AddressKind::Locker, 0..end)),
                _ => None,
            }
        })
}
