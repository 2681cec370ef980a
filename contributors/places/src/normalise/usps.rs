//! The postal form of US addresses, after USPS Publication 28: capitals, no punctuation, standard short forms.

use std::ops::Range;

use smallvec::SmallVec;
use waybill_schemas::{Address, Text};

use super::street::Line;
use super::words::{self, Kind, Word, span};

/// Armed Forces Americas, Europe and Pacific.
const MILITARY_ZIPS: [&str; 7] = ["340", "09", "962", "963", "964", "965", "966"];
const PO_BOX: &str = "PO BOX";

pub(crate) fn is_military_zip(zip: &str) -> bool {
    zip.len() >= 5 && MILITARY_ZIPS.iter().any(|prefix| zip.starts_with(prefix))
}

pub(super) fn is_military_town(town: &str) -> bool {
    ["APO", "FPO", "DPO"]
        .iter()
        .any(|office| office.eq_ignore_ascii_case(town))
}

pub(super) fn is_military(address: &Address) -> bool {
    address.postcode.as_deref().is_some_and(is_military_zip)
        || address.city.as_deref().is_some_and(is_military_town)
        || matches!(address.region.as_deref(), Some("AA" | "AE" | "AP"))
}

/// A line in postal form, and where each of the original's words went.
#[derive(Default)]
pub(super) struct PostalLine {
    pub(super) text: Text,
    words: SmallVec<[Range<usize>; 12]>,
}

impl PostalLine {
    pub(super) fn span(&self, words: &Range<usize>) -> &str {
        if words.is_empty() {
            ""
        } else {
            &self.text[self.words[words.start].start..self.words[words.end - 1].end]
        }
    }
}

pub(super) fn rewrite(text: &str, words: &[Word], line: &Line) -> PostalLine {
    let is_post_box = |phrase: &Range<usize>| {
        let written = span(text, &words[phrase.clone()]);
        written.len() > "box".len() && words::meaning(written).usps == PO_BOX
    };
    let post_box = line
        .receptacle
        .clone()
        .map(|(_, phrase)| phrase)
        .filter(is_post_box)
        .unwrap_or(0..0);
    let shortened = if line.number.is_empty() {
        [None; 3]
    } else {
        shortened(&words[line.street.clone()])
    };
    let mut postal = PostalLine::default();
    for (at, word) in words.iter().enumerate() {
        let in_unit = line.unit.contains(&at);
        let short = in_unit && (word.is(Kind::Unit) || word.is(Kind::Floor))
            || line.street.contains(&at) && shortened.contains(&Some(at - line.street.start));
        let merged = post_box.contains(&at) && at > post_box.start;
        // A comma stays where it alone shows that one thing ends and another begins.
        let parted = word.opens && !in_unit && !(at == line.number.end && at == line.street.start);
        postal.text.push_str(if at == 0 || merged {
            ""
        } else if parted {
            ", "
        } else {
            " "
        });
        let start = postal.text.len();
        match word.meaning.usps {
            _ if post_box.contains(&at) => postal.text.push_str(if merged { "" } else { PO_BOX }),
            form if short && !form.is_empty() => postal.text.push_str(form),
            _ => push_capitals(&mut postal.text, word.text, word.has_digit),
        }
        postal.words.push(start..postal.text.len());
    }
    postal
}

/// Which words of a street are shortened. A word that is the street's only name never is: `NORTH ST`, `S ST NW`.
fn shortened(street: &[Word]) -> [Option<usize>; 3] {
    let mut end = street.len();
    let mut take_last = |wanted: fn(&Word) -> bool| {
        (end > 1 && wanted(&street[end - 1])).then(|| {
            end -= 1;
            end
        })
    };
    // `AVENUE N` is named N.
    let lettered = street.len() == 2 && street[0].is(Kind::Suffix);
    let after = if lettered {
        None
    } else {
        take_last(|word| word.is(Kind::Direction))
    };
    let suffix = take_last(|word| word.is(Kind::Suffix) || word.is(Kind::Route));
    let before = (end > 1 && street[0].is(Kind::Direction)).then_some(0);
    [before, suffix, after]
}

/// A full stop is kept only inside a number, as in `39.2 RD`.
pub(super) fn push_capitals(to: &mut Text, text: &str, keep_stops: bool) {
    let (text, start) = (text.trim_end_matches('.'), to.len());
    if text.is_ascii() && (keep_stops || !text.contains('.')) {
        to.push_str(text);
        to[start..].make_ascii_uppercase();
    } else {
        to.extend(
            text.chars()
                .filter(|&c| keep_stops || c != '.')
                .flat_map(char::to_uppercase),
        );
    }
}
