//! The postal form of US addresses, after USPS Publication 28: capitals, no punctuation, standard short forms.

use std::ops::Range;

use smallvec::SmallVec;
use waybill_schemas::{Address, Text};

use super::street::{Label, Lines};
use super::vocabulary::Role;
use super::words::Word;
use crate::postcode::is_military_zip;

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

/// The lines in postal form, and where each of the original's words went.
#[derive(Default)]
pub(super) struct PostalLines {
    text: Text,
    words: SmallVec<[Range<usize>; 12]>,
}

impl PostalLines {
    pub(super) fn span(&self, words: Range<usize>) -> &str {
        if words.is_empty() {
            ""
        } else {
            &self.text[self.words[words.start].start..self.words[words.end - 1].end]
        }
    }

    pub(super) fn replace(self, lines: &mut Vec<Text>) {
        if let [line] = lines.as_mut_slice() {
            *line = self.text;
        } else {
            lines.clear();
            lines.extend(self.text.split('\n').map(Text::from));
        }
    }
}

pub(super) fn rewrite(lines: &Lines) -> PostalLines {
    let post_box = lines
        .receptacle
        .as_ref()
        .filter(|found| !found.usps.is_empty());
    let shortened = if lines.number.is_empty() {
        [None; 3]
    } else {
        shortened(&lines.words[lines.street.clone()])
    };
    let mut postal = PostalLines::default();
    for (at, word) in lines.words.iter().enumerate() {
        let post_box = post_box.filter(|found| found.phrase.contains(&at));
        if post_box.is_none_or(|found| at == found.phrase.start) {
            postal.text.push_str(separator(lines, at));
        }
        let start = postal.text.len();
        let short = lines.labels[at] == Label::Unit
            && word.is_any([Role::Unit, Role::Floor, Role::Position])
            || lines.street.contains(&at) && shortened.contains(&Some(at - lines.street.start));
        match post_box {
            Some(found) if at == found.phrase.start => postal.text.push_str(found.usps),
            Some(_) => {}
            None if short && !word.meaning.usps().is_empty() => {
                postal.text.push_str(word.meaning.usps())
            }
            None => push_capitals(&mut postal.text, word.text, word.has_digit),
        }
        postal.words.push(start..postal.text.len());
    }
    postal
}

/// What stands before a word. A comma stays where it alone shows that one thing ends and another begins.
fn separator(lines: &Lines, at: usize) -> &'static str {
    let word = &lines.words[at];
    let is_unit = |at: usize| lines.labels[at] == Label::Unit;
    // A line that holds only the unit joins the street's line above it.
    let joins_street = || {
        let mut line = (at..lines.words.len())
            .take_while(|&next| next == at || !lines.words[next].starts_line);
        at == lines.street.end && !lines.number.is_empty() && line.all(is_unit)
    };
    if at == 0 {
        ""
    } else if word.starts_line && !joins_street() {
        "\n"
    } else if word.opens && !is_unit(at) && !(at == lines.number.end && at == lines.street.start) {
        ", "
    } else {
        " "
    }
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
    let lettered = street.len() == 2 && street[0].is_any([Role::Suffix, Role::Feature]);
    let after = if lettered {
        None
    } else {
        take_last(|word| word.is(Role::Direction))
    };
    let suffix = take_last(|word| word.is_any([Role::Suffix, Role::Feature]));
    let before = (end > 1 && street[0].is(Role::Direction)).then_some(0);
    [before, suffix, after]
}

/// A full stop is kept only inside a number, as in `39.2 RD`.
pub(super) fn push_capitals(to: &mut Text, text: &str, keep_stops: bool) {
    let text = text.trim_end_matches('.');
    let start = to.len();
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
