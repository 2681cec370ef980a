//! Splits address lines into words, each with what it can mean.

use smallvec::SmallVec;

use super::vocabulary::{Meaning, Role};
use crate::countries::Conventions;

#[derive(Clone, Copy)]
pub(super) struct Word<'a> {
    pub(super) text: &'a str,
    /// Where it starts in the text.
    pub(super) start: usize,
    /// It starts a line or follows a comma.
    pub(super) opens: bool,
    pub(super) starts_line: bool,
    pub(super) has_digit: bool,
    pub(super) meaning: Meaning,
}

pub(super) type Words<'a> = SmallVec<[Word<'a>; 12]>;

impl Word<'_> {
    pub(super) fn end(&self) -> usize {
        self.start + self.text.len()
    }

    pub(super) fn is(&self, role: Role) -> bool {
        self.meaning.is(role)
    }

    pub(super) fn is_any<const N: usize>(&self, roles: [Role; N]) -> bool {
        self.meaning.is_any(roles)
    }

    /// It is seldom found but in a street's name.
    pub(super) fn marks_street(&self) -> bool {
        self.is_any([Role::Suffix, Role::Prefix, Role::Whole])
    }

    pub(super) fn is_dash(&self) -> bool {
        !self.text.as_bytes()[0].is_ascii_alphanumeric()
            && matches!(self.text, "-" | "–" | "—" | "--" | "|" | "·" | "•")
    }

    pub(super) fn is_letter(&self) -> bool {
        let mut letters = self.text.trim_end_matches('.').chars();
        letters.next().is_some_and(char::is_alphabetic) && letters.next().is_none()
    }

    pub(super) fn is_digits(&self) -> bool {
        self.has_digit && self.text.bytes().all(|byte| byte.is_ascii_digit())
    }

    pub(super) fn starts_with_digit(&self) -> bool {
        self.text.as_bytes()[0].is_ascii_digit()
    }

    /// What follows its first digits.
    pub(super) fn ending(&self) -> &str {
        self.text.trim_start_matches(|c: char| c.is_ascii_digit())
    }

    /// `5th` and `3º`, but not `5b`.
    pub(super) fn is_ordinal(&self) -> bool {
        const ENDINGS: [&str; 11] = [
            "st", "nd", "rd", "th", "er", "re", "ère", "ème", "eme", "de", "ste",
        ];
        if !self.starts_with_digit() || self.is_digits() {
            return false;
        }
        let ending = self.ending().trim_matches('.');
        ending.starts_with(['º', 'ª', '°'])
            || ENDINGS
                .iter()
                .any(|known| known.eq_ignore_ascii_case(ending))
    }

    /// It could name a flat with no word to say so: `4C`, `B`, `Rear`.
    pub(super) fn is_like_a_unit(&self) -> bool {
        let is_code = self.has_digit && self.text.len() <= 6 && self.text != "0";
        is_code || self.is_letter() || self.is(Role::Position)
    }
}

/// A comma between two digits, as in `KM 9,8`, parts nothing. A line break counts as a comma.
pub(super) fn split<'a>(text: &'a str, country: &Conventions) -> Words<'a> {
    let bytes = text.as_bytes();
    let mut words = Words::new();
    let mut start = 0;
    let mut opens = true;
    let mut starts_line = true;
    let mut has_digit = false;
    for at in 0..bytes.len() + 1 {
        let byte = bytes.get(at).copied().unwrap_or(b'\n');
        if byte.is_ascii_alphabetic() || byte >= 0x80 {
            continue;
        }
        // Where the word before ends, and where the next one starts.
        let (end, next) = match byte {
            b' ' | b'\n' | b';' => (at, at + 1),
            b',' if !is_decimal_comma(bytes, at) => (at, at + 1),
            _ if has_digit || start == at => {
                has_digit |= byte.is_ascii_digit();
                continue;
            }
            _ => match missing_space(text, start, at, country) {
                Some(gap) => gap,
                None => {
                    has_digit = byte.is_ascii_digit();
                    continue;
                }
            },
        };
        if start < end {
            let text = &text[start..end];
            let meaning = match has_digit {
                true => Meaning::default(),
                false => Meaning::of(text, country),
            };
            words.push(Word {
                text,
                start,
                opens,
                starts_line,
                has_digit,
                meaning,
            });
            opens = false;
            starts_line = false;
        }
        start = next;
        opens |= matches!(byte, b',' | b';' | b'\n');
        starts_line |= byte == b'\n';
        has_digit = byte.is_ascii_digit();
    }
    words
}

fn is_decimal_comma(bytes: &[u8], at: usize) -> bool {
    let digits = |byte: &&u8| byte.is_ascii_digit();
    let fraction = bytes[at + 1..].iter().take_while(digits).take(4).count();
    at > 0 && bytes[at - 1].is_ascii_digit() && (1..4).contains(&fraction)
}

/// `Hauptstr.5`, `Apt#4`, `C/Mayor` and `Santos/SP` lack a space. `B107` and `KM-12` do not.
fn missing_space(
    text: &str,
    start: usize,
    at: usize,
    country: &Conventions,
) -> Option<(usize, usize)> {
    const LONGEST_WORD: usize = 64;
    if at - start > LONGEST_WORD {
        return None;
    }
    let before = &text[start..at];
    let after = &text.as_bytes()[at + 1..];
    let announces =
        || Meaning::of(before, country).is_any([Role::Unit, Role::Floor, Role::Number, Role::Box]);
    let is_state = || match after {
        [first, second] | [first, second, b' ' | b',' | b'\n', ..] => {
            let is_any_case = text.as_bytes()[at] == b'/' || !before.contains(char::is_uppercase);
            [first, second].iter().all(|letter| {
                letter.is_ascii_uppercase() || is_any_case && letter.is_ascii_lowercase()
            })
        }
        _ => false,
    };
    let is_name = || {
        after.len() > 2
            && after[..3]
                .iter()
                .all(|&byte| byte.is_ascii_alphabetic() || byte >= 0x80)
    };
    match text.as_bytes()[at] {
        b'0'..=b'9' => {
            let unspaced =
                before.ends_with(|c: char| c.is_alphabetic() || matches!(c, '.' | '°' | ':'));
            // `RM1` and `NR3` are British postcodes.
            let shortest = if country.is_british() { 3 } else { 2 };
            let is_word = before.len() > 4 || before.len() >= shortest && announces();
            let is_long_number = after.len() >= 3 && after[..3].iter().all(u8::is_ascii_digit);
            let is_state =
                country.coded_region && (2..=3).contains(&before.len()) && is_long_number;
            (unspaced && (is_word || is_state)).then_some((at, at))
        }
        b'#' => Some((at, at)),
        b'-' if before.len() > 2
            && after.first().is_some_and(u8::is_ascii_digit)
            && announces() =>
        {
            Some((at, at + 1))
        }
        b'-' | b'/'
            if country.coded_region && country.number_last && before.len() > 2 && is_state() =>
        {
            Some((at, at + 1))
        }
        b'.' | b'/' if is_name() && Meaning::of(&text[start..=at], country).is(Role::Prefix) => {
            Some((at + 1, at + 1))
        }
        _ => None,
    }
}

/// The stretch of `text` that these neighbouring words make up.
pub(super) fn span<'a>(text: &'a str, words: &[Word]) -> &'a str {
    words
        .first()
        .zip(words.last())
        .map_or("", |(first, last)| &text[first.start..last.end()])
}

/// The lines as one text, which is the line itself where there is only one.
pub(super) fn joined(lines: &[waybill_schemas::Text]) -> std::borrow::Cow<'_, str> {
    match lines {
        [line] => line.as_str().into(),
        _ => lines.join("\n").into(),
    }
}
