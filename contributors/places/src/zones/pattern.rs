//! Codes, prefixes and ranges as stretches of one ordering of a country's postcodes.

use compact_str::{CompactString, format_compact};
use waybill_schemas::spelling::quoted;

use crate::countries::{self, Conventions, Country};
use crate::places;
use crate::postcode::{self, Code, Postcode};

/// How many digits of a ZIP code name a sorting centre.
const ZIP_PREFIX: usize = 3;

/// From one code to another, both included. A position is sixteen characters, padded.
#[derive(Clone, Copy, Debug)]
pub(super) struct Span {
    pub(super) first: u128,
    pub(super) last: u128,
}

impl Span {
    pub(super) const EVERYWHERE: Self = Self {
        first: 0,
        last: u128::MAX,
    };

    /// Every code that starts with `key`.
    fn of(key: &str) -> Self {
        let padded = |with| {
            let mut bytes = [with; 16];
            bytes
                .iter_mut()
                .zip(key.bytes())
                .for_each(|(slot, byte)| *slot = byte);
            u128::from_be_bytes(bytes)
        };
        Self {
            first: padded(0),
            last: padded(u8::MAX),
        }
    }
}

/// The codes that a normalised postcode, or part of one, stands for.
pub(super) fn position(country: Country, postcode: Option<&str>) -> Span {
    let key = countries::conventions(country)
        .zip(postcode)
        .and_then(|(country, postcode)| match country.is_british() {
            true => british_key(postcode),
            false => postcode::compact(postcode),
        });
    key.map_or(Span::EVERYWHERE, |key| Span::of(&key))
}

/// Pads the area to two letters and the district to two digits, so that `PA7` neither starts `PA75` nor sorts after `PA20`.
fn british_key(written: &str) -> Option<CompactString> {
    let (outward, inward) = written.split_once(' ').unwrap_or((written, ""));
    let district = outward.trim_start_matches(|c: char| c.is_ascii_alphabetic());
    let letter = district.trim_start_matches(|c: char| c.is_ascii_digit());
    let area = &outward[..outward.len() - district.len()];
    let digits = &district[..district.len() - letter.len()];
    if !(1..=2).contains(&area.len()) || digits.len() > 2 || letter.len() > 1 {
        return None;
    }
    let mut key = CompactString::from(area);
    let zero = if digits.len() == 1 { "0" } else { "" };
    let no_letter = if letter.is_empty() && !inward.is_empty() {
        "!"
    } else {
        ""
    };
    key.extend([
        &"!"[area.len() - 1..],
        zero,
        digits,
        letter,
        no_letter,
        inward,
    ]);
    key.make_ascii_uppercase();
    Some(key)
}

/// How to read one list's entries for one country.
#[derive(Clone, Copy)]
pub(super) struct Entries {
    pub(super) country: &'static Conventions,
    /// Leading zeros have survived in this list, so no spreadsheet has taken its codes for numbers.
    pub(super) zeros_kept: bool,
    /// The column is headed as one of prefixes.
    pub(super) prefixes: bool,
}

impl Entries {
    /// Reads `IV27`, `HS`, `995*`, `AB31-38`, `99501-99950` or `*`.
    pub(super) fn read(self, cell: &str) -> Result<Span, String> {
        let cell = cell
            .replace(['–', '—'], "-")
            .replace(" to ", "-")
            .replace("..", "-");
        if cell == "*" || cell.eq_ignore_ascii_case("all") {
            return Ok(Span::EVERYWHERE);
        }
        let hyphens: Vec<_> = cell.match_indices('-').map(|(at, _)| at).collect();
        match hyphens
            .get(hyphens.len() / 2)
            .filter(|&&at| hyphens.len() > 1 || !self.owns_hyphen(&cell, at))
        {
            // A range in one cell is text to a spreadsheet.
            Some(&at) => Self {
                zeros_kept: true,
                ..self
            }
            .range(&cell[..at], &cell[at + 1..]),
            None => self.range(&cell, &cell),
        }
    }

    /// Tells `31-042`, `31-0*` and `D-27498` from the range `31-34`.
    fn owns_hyphen(self, cell: &str, at: usize) -> bool {
        let before = &cell[..at];
        let after = &cell[at + 1..];
        let in_shape = self
            .country
            .shapes
            .iter()
            .any(|shape| shape.find('-') == Some(at));
        let lettered = before.bytes().all(|byte| byte.is_ascii_alphabetic())
            && after.starts_with(|c: char| c.is_ascii_digit());
        lettered || in_shape && (before.len() != after.len() || after.ends_with('*'))
    }

    pub(super) fn range(self, first: &str, last: &str) -> Result<Span, String> {
        let first = first.trim();
        let last = last.trim();
        let area = first
            .split(|c: char| c.is_ascii_digit())
            .next()
            .unwrap_or_default();
        let abridged = self.country.is_british() && last.starts_with(|c: char| c.is_ascii_digit());
        let last = format_compact!("{}{last}", if abridged { area } else { "" });
        let span = Span {
            first: Span::of(&self.key(first)?).first,
            last: Span::of(&self.key(&last)?).last,
        };
        match span.first <= span.last {
            true => Ok(span),
            false => Err(format!(
                "the range from {} to {} runs backwards",
                quoted(first),
                quoted(&last)
            )),
        }
    }

    fn key(self, text: &str) -> Result<CompactString, String> {
        let country = self.country;
        let refused = || {
            format!(
                "{} is not a postcode in {}, nor the start of one",
                quoted(text),
                country.code.as_str()
            )
        };
        let numeric = country
            .shapes
            .iter()
            .all(|shape| postcode::slots(shape).all(|slot| slot == b'#'));
        let bare = text.trim_end_matches(|c| c == '*' || numeric && matches!(c, 'x' | 'X'));
        let starred = bare.len() < text.len();
        let bare = bare.strip_suffix(".0").unwrap_or(bare);
        let read = Postcode::read(bare, country).map(|postcode| postcode.written);
        if country.is_british() {
            let area =
                Some(bare).filter(|area| area.bytes().all(|byte| byte.is_ascii_alphabetic()));
            return read
                .as_deref()
                .or(area)
                .and_then(british_key)
                .ok_or_else(refused);
        }
        let compact = postcode::compact(read.as_deref().unwrap_or(bare))
            .filter(|compact| !compact.is_empty())
            .ok_or_else(refused)?;
        match compact {
            _ if read.is_some() || country.shapes.is_empty() => Ok(compact),
            _ if !postcode::begins_one(&compact, country) => Err(refused()),
            _ if starred || !numeric || compact.starts_with('0') => Ok(compact),
            _ => self.short_number(compact),
        }
    }

    /// A spreadsheet drops leading zeros, so `2139` may be a code or the start of one.
    fn short_number(self, digits: CompactString) -> Result<CompactString, String> {
        let ambiguous = |other: &str| {
            Err(format!(
                "{digits} is ambiguous: write {other} if its leading zeros were lost, or {digits}* for all codes that start so"
            ))
        };
        if self.country.usps && digits.len() < ZIP_PREFIX && !self.zeros_kept {
            return ambiguous(&format!("{digits:0>ZIP_PREFIX$}*"));
        }
        let length = self
            .country
            .shapes
            .iter()
            .map(|shape| postcode::length(shape))
            .min()
            .unwrap_or(0);
        let padded = format_compact!("{digits:0>length$}");
        let listed = |start: &str| {
            let lists = [self.country].into_iter().chain(self.country.shared());
            lists.into_iter().any(|country| {
                !places::built_in(country.code)
                    .rows
                    .starting(Code::new(start))
                    .is_empty()
            })
        };
        // Carriers' prefixes have three digits at most.
        match (digits.len(), length.saturating_sub(digits.len())) {
            _ if self.prefixes => Ok(digits),
            (4.., 1) if !self.zeros_kept && listed("0") => Ok(padded),
            (4.., 1) if listed(&padded) => ambiguous(&padded),
            (3, 1 | 2) if !self.zeros_kept && listed(&padded) => ambiguous(&padded),
            _ => Ok(digits),
        }
    }
}
