//! Reads how much alcohol a description says that a drink has.

use crate::words::{has_pair, tokens};

/// Drink of up to this percentage by volume is sold as free of alcohol.
const TRACE: f32 = 0.5;
const SOBER: [[&str; 2]; 7] = [
    ["alcohol", "free"],
    ["alc", "free"],
    ["non", "alcoholic"],
    ["non", "alc"],
    ["no", "alcohol"],
    ["zero", "alcohol"],
    ["without", "alcohol"],
];
const SOBER_WORDS: [&str; 5] = [
    "dealcoholised",
    "dealcoholized",
    "alcoholised",
    "alcoholized",
    "nonalcoholic",
];
const BY_VOLUME: [&str; 3] = ["abv", "vol", "alc"];
/// What else a drink may have none of.
const NUTRIENTS: [&str; 7] = [
    "sugar", "added", "fat", "carbs", "gluten", "zucker", "sucre",
];
/// What else a bottle of spirits may be so many percent of.
const NOT_ALCOHOL: [&str; 10] = [
    "agave", "barley", "cacao", "cocoa", "corn", "discount", "malt", "off", "rye", "wheat",
];

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Strength {
    Unstated,
    /// "Alcohol-free", "0.0%".
    Free,
    /// By volume, and said to be so: "40% vol".
    Percent(f32),
}

impl Strength {
    /// `english` is the description itself, or its translation, which keeps no decimal points.
    pub fn read(description: &str, english: &str) -> Self {
        let mut strength = Self::Unstated;
        for number in numbers(description) {
            let unit = number.after.trim_start();
            let is_percent = unit.starts_with('%');
            let next = tokens(unit).next().map(|token| token.text);
            let previous = tokens(number.before).last().map(|token| token.text);
            let is_by_volume =
                is_percent && (is_among(next, &BY_VOLUME) || is_among(previous, &BY_VOLUME));
            let is_bare_zero = number.value == 0.0 && number.has_decimals;
            if number.value > TRACE && is_by_volume {
                return Self::Percent(number.value);
            }
            if number.value <= TRACE && (is_percent || is_bare_zero) && !is_among(next, &NUTRIENTS)
            {
                strength = Self::Free;
            }
        }
        if is_called_free(english) {
            Self::Free
        } else {
            strength
        }
    }
}

/// Whether a description of spirits gives a strength over `percent`, as `80%`, `80°` or `160 proof`.
pub fn is_over(percent: f32, description: &str) -> bool {
    let by_volume = |number: Number| {
        let unit = number.after.trim_start();
        let next = tokens(unit).next().map(|token| token.text);
        if is_among(next, &["proof"]) {
            return Some(number.value / 2.0);
        }
        (unit.starts_with(['%', '°']) && !is_among(next, &NOT_ALCOHOL)).then_some(number.value)
    };
    // No drink is pure alcohol, so `100%` is said of something else.
    let mut strengths = numbers(description).filter_map(by_volume);
    strengths.any(|strength| percent < strength && strength < 100.0)
}

fn is_among(word: Option<&str>, words: &[&str]) -> bool {
    word.is_some_and(|word| words.iter().any(|listed| listed.eq_ignore_ascii_case(word)))
}

fn is_called_free(english: &str) -> bool {
    has_pair(english, &SOBER)
        || tokens(english).any(|token| is_among(Some(token.text), &SOBER_WORDS))
}

struct Number<'a> {
    value: f32,
    has_decimals: bool,
    /// The few characters before it, and all that follow.
    before: &'a str,
    after: &'a str,
}

/// The numbers in a text, with a decimal point or comma.
fn numbers(text: &str) -> impl Iterator<Item = Number<'_>> {
    const CONTEXT: usize = 8;
    let mut at = 0;
    let runs = std::iter::from_fn(move || {
        let start = at + text[at..].find(|letter: char| letter.is_ascii_digit())?;
        let length = text[start..].find(|letter| !matches!(letter, '0'..='9' | '.' | ','));
        at = length.map_or(text.len(), |length| start + length);
        Some(start..at)
    });
    runs.filter_map(|run| {
        let digits = compact_str::CompactString::from_iter(
            text[run.clone()]
                .trim_end_matches(['.', ','])
                .chars()
                .map(|letter| if letter == ',' { '.' } else { letter }),
        );
        Some(Number {
            value: digits.parse().ok()?,
            has_decimals: digits.contains('.'),
            before: &text[text.floor_char_boundary(run.start.saturating_sub(CONTEXT))..run.start],
            after: &text[run.end..],
        })
    })
}
