//! Codes, prefixes and ranges as stretches of one ordering of a country's postcodes.

use compact_str::{CompactString, format_compact};
use waybill_schemas::spelling::quoted;

use crate::countries::{self, Conventions, Country};
use crate::postcode::{self, Postcode};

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
        .and_then(|(country, postcode)| match is_british(country) {
            true => british_key(postcode),
            false => postcode::compact(postcode),
        });
    key.map_or(Span::EVERYWHERE, |key| Span::of(&key))
}

fn is_british(country: &Conventions) -> bool {
    country
        .shapes
        .first()
        .is_some_and(|shape| shape.ends_with(" #@@"))
}

/// Pads the area to two letters and the district to two digits, so that `PA7` neither starts `PA75` nor sorts after `PA20`.
fn british_key(written: &str) -> Option<CompactString> {
    let (outward, inward) = written.split_once(' ').unwrap_or((written, ""));
    let district = outward.trim_start_matches(|c: char| c.is_ascii_alphabetic());
    let letter = district.trim_start_matches(|c: char| c.is_ascii_digit());
    let (area, digits) = (
        &outward[..outward.len() - district.len()],
        &district[..district.len() - letter.len()],
    );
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

/// Reads `IV27`, `HS`, `995*`, `AB31-38`, `99501-99950` or `*`.
pub(super) fn read(cell: &str, country: &Conventions) -> Result<Span, String> {
    let cell = cell
        .replace(['–', '—'], "-")
        .replace(" to ", "-")
        .replace("..", "-");
    if cell == "*" || cell.eq_ignore_ascii_case("all") {
        return Ok(Span::EVERYWHERE);
    }
    // A hyphen may be the postcode's own, as in 31-042.
    let whole = Postcode::read(&cell, country)
        .is_some_and(|postcode| postcode.whole && postcode.written.contains('-'));
    let hyphens: Vec<_> = cell.match_indices('-').map(|(at, _)| at).collect();
    let own_hyphen =
        hyphens.len() == 1 && cell.ends_with('*') && !cell[..hyphens[0]].ends_with('*');
    match hyphens
        .get(hyphens.len() / 2)
        .filter(|_| !whole && !own_hyphen)
    {
        Some(&at) => range(&cell[..at], &cell[at + 1..], country),
        None => range(&cell, &cell, country),
    }
}

pub(super) fn range(first: &str, last: &str, country: &Conventions) -> Result<Span, String> {
    let (first, last) = (first.trim(), last.trim());
    let area = first
        .split(|c: char| c.is_ascii_digit())
        .next()
        .unwrap_or_default();
    let abridged = is_british(country) && last.starts_with(|c: char| c.is_ascii_digit());
    let last = format_compact!("{}{last}", if abridged { area } else { "" });
    let span = Span {
        first: Span::of(&key(first, country)?).first,
        last: Span::of(&key(&last, country)?).last,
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

fn key(text: &str, country: &Conventions) -> Result<CompactString, String> {
    let code = country.code.as_str();
    let refused = || {
        format!(
            "{} is not a postcode in {code}, nor the start of one",
            quoted(text)
        )
    };
    let numeric = country
        .shapes
        .iter()
        .all(|shape| postcode::slots(shape).all(|slot| slot == b'#'));
    let bare = text.trim_end_matches(|c| c == '*' || numeric && matches!(c, 'x' | 'X'));
    let (starred, bare) = (
        bare.len() < text.len(),
        bare.strip_suffix(".0").unwrap_or(bare),
    );
    let read = Postcode::read(bare, country).map(|postcode| postcode.written);
    if is_british(country) {
        let area = Some(bare).filter(|area| area.bytes().all(|byte| byte.is_ascii_alphabetic()));
        return read
            .as_deref()
            .or(area)
            .and_then(british_key)
            .ok_or_else(refused);
    }
    let compact = postcode::compact(read.as_deref().unwrap_or(bare))
        .filter(|compact| !compact.is_empty())
        .ok_or_else(refused)?;
    if read.is_some() || country.shapes.is_empty() {
        return Ok(compact);
    }
    if !postcode::begins_one(&compact, country) {
        return Err(refused());
    }
    if starred || !numeric || compact.starts_with('0') {
        return Ok(compact);
    }
    short_number(compact, country)
}

/// A spreadsheet drops leading zeros, so `2139` may be a code or the start of one. Our own list can often tell.
fn short_number(digits: CompactString, country: &Conventions) -> Result<CompactString, String> {
    let length = country
        .shapes
        .iter()
        .map(|shape| postcode::length(shape))
        .min()
        .unwrap_or(0);
    let padded = format_compact!("{digits:0>length$}");
    let gazetteer = crate::places::built_in(country.code);
    let exists = |code: &str| {
        !gazetteer
            .rows_starting(postcode::Code::new(code))
            .is_empty()
    };
    // The lists that we know of give prefixes of three digits at most, and whole codes otherwise.
    match length.saturating_sub(digits.len()) {
        1 if digits.len() > 3 && exists("0") => Ok(padded),
        1 | 2 if digits.len() >= 3 && exists(&padded) => Err(format!(
            "{digits} is ambiguous: write {padded} for that postcode, or {digits}* for all that start so"
        )),
        _ => Ok(digits),
    }
}
