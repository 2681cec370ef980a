//! A nomenclature as it is stored: `key<TAB>value` lines about it, a blank line, then `code<TAB>description` in order.

use std::borrow::Cow;
use std::ops::Range;

#[derive(Debug)]
pub struct Listing {
    text: Cow<'static, str>,
    /// Where each code's line starts.
    starts: Vec<usize>,
    /// The code of each of those lines, which a search can compare without reading the text.
    codes: Vec<Code>,
}

/// Digits, counted from one and packed from the top, so that codes sort as their text does.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Code(u64);

impl Code {
    const DIGIT_BITS: u32 = 4;

    /// Of the digits that the text starts with.
    fn of(text: &str) -> Self {
        let digits = text.bytes().take_while(u8::is_ascii_digit);
        let shifts = (0..u64::BITS).step_by(Self::DIGIT_BITS as usize).rev();
        let placed = |(digit, shift)| u64::from(digit - b'0' + 1) << shift;
        Self(digits.zip(shifts).map(placed).sum())
    }

    pub fn digits(self) -> usize {
        (u64::BITS - self.0.trailing_zeros()).div_ceil(Self::DIGIT_BITS) as usize
    }

    fn last_extension(self) -> Self {
        Self(self.0 | u64::MAX.unbounded_shr(self.digits() as u32 * Self::DIGIT_BITS))
    }
}

impl Listing {
    pub fn built_in() -> Self {
        Self::new(include_str!("../data/hs2022.tsv").into())
    }

    pub fn new(text: Cow<'static, str>) -> Self {
        let starts = text.match_indices('\n').map(|(at, _)| at + 1);
        let starts: Vec<_> = starts
            .filter(|&at| text.as_bytes().get(at).is_some_and(u8::is_ascii_digit))
            .collect();
        let codes = starts.iter().map(|&at| Code::of(&text[at..])).collect();
        Self {
            text,
            starts,
            codes,
        }
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    /// A fact about the whole, such as its `edition`.
    pub fn about(&self, key: &str) -> Option<&str> {
        let mut lines = self.text.lines().take_while(|line| !line.is_empty());
        lines.find_map(|line| line.strip_prefix(key)?.strip_prefix('\t'))
    }

    /// Every code with its description.
    pub fn lines(&self) -> impl Iterator<Item = (&str, &str)> {
        self.under("")
    }

    /// The lines whose codes start with these digits.
    pub fn under(&self, digits: &str) -> impl Iterator<Item = (&str, &str)> {
        let starts = self.starts[self.places_under(digits)].iter();
        starts.filter_map(|&at| self.text[at..].lines().next()?.split_once('\t'))
    }

    /// The codes of those lines.
    pub fn codes_under(&self, digits: &str) -> &[Code] {
        &self.codes[self.places_under(digits)]
    }

    fn places_under(&self, digits: &str) -> Range<usize> {
        let least = Code::of(digits);
        if least.digits() < digits.len() {
            return 0..0;
        }
        let first = self.codes.partition_point(|code| *code < least);
        let last = least.last_extension();
        let under = self.codes[first..].iter().take_while(|code| **code <= last);
        first..first + under.count()
    }
}
