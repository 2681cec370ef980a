//! How keys and values are spelt in a store. A change here is a new format version.

use std::time::Duration;

use compact_str::{CompactString, format_compact};
use serde::{Deserialize, Serialize};
pub(crate) use waybill_shared_facts::digest;

use crate::{Error, Result};

const SEPARATOR: u8 = 0;
const LONGEST_NAME: usize = 128;

/// Each part is terminated, so a shorter key is the prefix of exactly the keys that extend it.
pub(crate) fn key(parts: &[&str]) -> Vec<u8> {
    let mut key = Vec::with_capacity(parts.iter().map(|part| part.len() + 1).sum());
    for part in parts {
        key.extend_from_slice(part.as_bytes());
        key.push(SEPARATOR);
    }
    key
}

pub(crate) fn parts(key: &[u8]) -> impl DoubleEndedIterator<Item = &str> {
    let text = std::str::from_utf8(key).unwrap_or_default();
    text.split_terminator(char::from(SEPARATOR))
}

pub(crate) fn last_part(key: &[u8]) -> &str {
    parts(key).next_back().unwrap_or_default()
}

/// Any text as a short part of a key. Plain ids stay as they are, which keeps neighbours together.
pub(crate) fn part(text: &str) -> CompactString {
    if text.len() > LONGEST_NAME || text.starts_with('#') || text.contains('\0') {
        format_compact!("#{}", digest(text.as_bytes()))
    } else {
        text.into()
    }
}

/// Sorts as the number does.
pub(crate) fn ordinal(number: i64) -> CompactString {
    format_compact!("{:016x}", number.cast_unsigned() ^ (1 << 63))
}

/// Seven bits a byte, with the sign last, so that a number near zero is short.
pub(crate) fn push_number(bytes: &mut Vec<u8>, number: i64) {
    let mut rest = (number << 1 ^ number >> 63).cast_unsigned();
    while rest >= 0x80 {
        bytes.push(rest as u8 | 0x80);
        rest >>= 7;
    }
    bytes.push(rest as u8);
}

pub(crate) fn take_number(bytes: &mut &[u8]) -> Option<i64> {
    let last = bytes.iter().position(|byte| *byte < 0x80)?;
    let own = bytes.split_off(..=last)?.iter().rev();
    let bits = own.fold(0, |bits: u64, byte| bits << 7 | u64::from(byte & 0x7F));
    Some((bits >> 1).cast_signed() ^ -(bits & 1).cast_signed())
}

/// A transaction's fresh ids begin with their time.
pub(crate) fn time_of_id(id: &str) -> Option<jiff::Timestamp> {
    let micros = i64::from_str_radix(id.get(..14)?, 16).ok()?;
    jiff::Timestamp::from_microsecond(micros).ok()
}

pub(crate) fn millis(duration: Duration) -> i64 {
    const CENTURY: u128 = 100 * 365 * 86_400_000;
    duration.as_millis().min(CENTURY) as i64
}

pub(crate) fn check_name(what: &str, name: &str) -> Result<()> {
    let allowed = |c: char| matches!(c, '_' | '-' | '.' | ':') || c.is_alphanumeric();
    if name.is_empty() || name.len() > LONGEST_NAME || !name.chars().all(allowed) {
        return Err(Error::Invalid(format!(
            "the name of a {what} is 1 to {LONGEST_NAME} letters, digits or any of _ - . :"
        )));
    }
    Ok(())
}

pub(crate) fn to_json(value: &impl Serialize) -> Vec<u8> {
    serde_json::to_vec(value).expect("records have string keys and hold valid JSON")
}

/// The error gives no excerpt, since records are personal data.
pub(crate) fn from_json<'a, T: Deserialize<'a>>(bytes: &'a [u8]) -> Result<T> {
    serde_json::from_slice(bytes)
        .map_err(|error| Error::Damaged(format!("bad JSON at byte {}", error.column())))
}

pub(crate) fn compress(bytes: &[u8]) -> Vec<u8> {
    zstd::bulk::compress(bytes, 1).expect("compressing into memory does not fail")
}

pub(crate) fn decompress(bytes: &[u8]) -> Result<Vec<u8>> {
    zstd::decode_all(bytes).map_err(|error| Error::Damaged(error.to_string()))
}
