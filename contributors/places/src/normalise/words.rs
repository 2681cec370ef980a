//! Splits address lines into words, and knows the ones that have a meaning.

use std::sync::LazyLock;

use foldhash::HashMap;
use smallvec::SmallVec;

use crate::spelling::{Key, word_key};
use crate::table::{alternatives, rows};

/// `data/words.tsv` explains these.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Kind {
    Suffix,
    Direction,
    Unit,
    Floor,
    Box,
    Locker,
    Number,
    NoNumber,
    Route,
    Street,
    Other,
}

#[derive(Clone, Copy)]
pub(super) struct Meaning {
    pub(super) kind: Kind,
    /// Empty where USPS has no form of its own.
    pub(super) usps: &'static str,
}

const OTHER: Meaning = Meaning {
    kind: Kind::Other,
    usps: "",
};

static MEANINGS: LazyLock<HashMap<Key, Meaning>> = LazyLock::new(|| {
    use Kind::*;
    let names = [
        "suffix",
        "direction",
        "unit",
        "floor",
        "box",
        "locker",
        "number",
        "none",
        "route",
        "street",
    ];
    let kinds = [
        Suffix, Direction, Unit, Floor, Box, Locker, Number, NoNumber, Route, Street,
    ];
    let mut meanings = HashMap::default();
    for [kind, usps, spellings] in rows(include_str!("../../data/words.tsv")) {
        let kind = kinds[names
            .iter()
            .position(|name| *name == kind)
            .expect("words.tsv uses the kinds that it lists")];
        for spelling in alternatives(spellings) {
            meanings
                .entry(word_key(spelling))
                .or_insert(Meaning { kind, usps });
        }
    }
    meanings
});

pub(super) fn meaning(phrase: &str) -> Meaning {
    MEANINGS.get(&word_key(phrase)).copied().unwrap_or(OTHER)
}

#[derive(Clone, Copy)]
pub(super) struct Word<'a> {
    pub(super) text: &'a str,
    /// Where it starts in its line.
    pub(super) start: usize,
    /// It starts its line or follows a comma.
    pub(super) opens: bool,
    pub(super) has_digit: bool,
    pub(super) meaning: Meaning,
}

pub(super) type Words<'a> = SmallVec<[Word<'a>; 12]>;

impl Word<'_> {
    pub(super) fn end(&self) -> usize {
        self.start + self.text.len()
    }

    pub(super) fn is(&self, kind: Kind) -> bool {
        self.meaning.kind == kind
    }

    pub(super) fn marks_street(&self) -> bool {
        matches!(self.meaning.kind, Kind::Suffix | Kind::Street | Kind::Route)
    }

    pub(super) fn is_any(&self, spellings: &[&str]) -> bool {
        spellings
            .iter()
            .any(|spelling| spelling.eq_ignore_ascii_case(self.text))
    }

    /// `5th`, but not `5b`.
    pub(super) fn is_ordinal(&self) -> bool {
        let ending = || self.text.trim_start_matches(|c: char| c.is_ascii_digit());
        self.has_digit
            && ["st", "nd", "rd", "th", "er", "ème", "eme"]
                .iter()
                .any(|known| known.eq_ignore_ascii_case(ending()))
    }
}

/// A comma between two digits, as in `KM 9,8`, parts nothing. A line break counts as a comma.
pub(super) fn split(line: &str) -> Words<'_> {
    let (bytes, mut words) = (line.as_bytes(), Words::new());
    let (mut start, mut opens, mut has_digit) = (0, true, false);
    for at in 0..=bytes.len() {
        let byte = bytes.get(at).copied().unwrap_or(b'\n');
        let decimal = || {
            let fraction = bytes[at + 1..]
                .iter()
                .take_while(|byte| byte.is_ascii_digit())
                .take(4)
                .count();
            at > 0 && bytes[at - 1].is_ascii_digit() && (1..4).contains(&fraction)
        };
        if byte.is_ascii_digit() && !has_digit && runs_into_number(&line[start..at]) {
            let text = &line[start..at];
            words.push(Word {
                text,
                start,
                opens,
                has_digit,
                meaning: meaning(text),
            });
            (start, opens) = (at, false);
        }
        has_digit |= byte.is_ascii_digit();
        if matches!(byte, b' ' | b'\n' | b';') || byte == b',' && !decimal() {
            if start < at {
                let text = &line[start..at];
                let meaning = if has_digit { OTHER } else { meaning(text) };
                words.push(Word {
                    text,
                    start,
                    opens,
                    has_digit,
                    meaning,
                });
                opens = false;
            }
            (start, opens, has_digit) = (at + 1, opens || byte != b' ', false);
        }
    }
    words
}

/// `Hauptstr.5` and `nº57` lack a space; `B107` and `KM-12` do not.
fn runs_into_number(letters: &str) -> bool {
    let unspaced = letters.ends_with(|c: char| c.is_alphabetic() || matches!(c, '.' | '°'));
    unspaced && (letters.len() > 4 || letters.len() > 2 && meaning(letters).kind != Kind::Other)
}

/// The stretch of `line` that these neighbouring words make up.
pub(super) fn span<'a>(line: &'a str, words: &[Word]) -> &'a str {
    words
        .first()
        .zip(words.last())
        .map_or("", |(first, last)| &line[first.start..last.end()])
}

/// How many words there are before the next comma.
pub(super) fn part_length(words: &[Word]) -> usize {
    words
        .iter()
        .skip(1)
        .position(|word| word.opens)
        .map_or(words.len(), |at| at + 1)
}
