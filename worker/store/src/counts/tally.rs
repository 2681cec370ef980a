//! One key's latest sightings, as they are stored.
//!
//! Nearly every key is seen once, and it and its value are digests. Such a tally takes 15 bytes for
//! its key and about 23 for the rest. Any other is JSON.

use compact_str::format_compact;
use serde::{Deserialize, Serialize};
use waybill_schemas::Text;
use waybill_shared_facts::count::PUBLISHED_FROM;

use crate::encoding::{from_json, push_number, take_number, to_json};
use crate::store::Bytes;
use crate::{Error, Millis, Result};

const DIGEST_BYTES: usize = 12;
/// Keys are UTF-8, so a digest in one has seven bits a byte.
const DIGEST_IN_KEY: usize = (8 * DIGEST_BYTES).div_ceil(7);
const SHORT_FORM: u8 = 0;

#[derive(Debug, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Tally {
    pub expires_at: Millis,
    /// Each value, and when it was last seen.
    pub seen: Vec<(Text, Millis)>,
}

fn bits_of(digest: &str) -> Option<u128> {
    let digit = |byte| match byte {
        b'0'..=b'9' => Some(byte - b'0'),
        b'a'..=b'f' => Some(byte - b'a' + 10),
        _ => None,
    };
    let mut digits = (digest.len() == 2 * DIGEST_BYTES).then(|| digest.bytes())?;
    digits.try_fold(0, |bits, byte| Some(bits << 4 | u128::from(digit(byte)?)))
}

fn digest_of(bytes: &[u8], bits_a_byte: u32) -> Text {
    let bits = bytes
        .iter()
        .fold(0, |bits, byte| bits << bits_a_byte | u128::from(*byte));
    format_compact!("{bits:024x}")
}

/// Its first character holds the place of the count's name, and whether a digest follows.
pub(super) fn key(count: u64, counted: &str) -> Bytes {
    let digest = bits_of(counted);
    let first = char::from_u32(2 * count as u32 + u32::from(digest.is_some()));
    let mut key = Vec::with_capacity(2 + DIGEST_IN_KEY);
    key.extend(
        first
            .expect("names are few")
            .encode_utf8(&mut [0; 4])
            .bytes(),
    );
    match digest {
        Some(bits) => key.extend(
            (0..DIGEST_IN_KEY)
                .rev()
                .map(|at| (bits >> (7 * at)) as u8 & 0x7F),
        ),
        None => key.extend(counted.bytes()),
    }
    key
}

/// What [`key`] was given.
pub(super) fn parts_of(key: &[u8]) -> Result<(u64, Text)> {
    let mut text = str::from_utf8(key).unwrap_or_default().chars();
    let first = text.next().map(u64::from);
    let first = first.ok_or_else(|| Error::Damaged("a count's key".into()))?;
    let counted = match first % 2 {
        1 => digest_of(text.as_str().as_bytes(), 7),
        _ => text.as_str().into(),
    };
    Ok((first / 2, counted))
}

impl Tally {
    pub fn is_published(&self) -> bool {
        self.seen.len() >= PUBLISHED_FROM
    }

    pub fn encode(&self) -> Bytes {
        let [(value, at)] = &self.seen[..] else {
            return to_json(self);
        };
        let Some(bits) = bits_of(value) else {
            return to_json(self);
        };
        let mut packed = Vec::with_capacity(32);
        packed.push(SHORT_FORM);
        packed.extend_from_slice(&bits.to_be_bytes()[16 - DIGEST_BYTES..]);
        push_number(&mut packed, at.0);
        push_number(&mut packed, self.expires_at.0.wrapping_sub(at.0));
        packed
    }

    pub fn decode(stored: &[u8]) -> Result<Self> {
        let [SHORT_FORM, packed @ ..] = stored else {
            return from_json(stored);
        };
        let unpack = || {
            let (value, mut rest) = packed.split_first_chunk::<DIGEST_BYTES>()?;
            let at = take_number(&mut rest)?;
            Some(Self {
                expires_at: Millis(at.wrapping_add(take_number(&mut rest)?)),
                seen: vec![(digest_of(value, 8), Millis(at))],
            })
        };
        unpack().ok_or_else(|| Error::Damaged("a count".into()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::encoding::digest;

    #[test]
    fn keys_and_tallies_read_as_they_were_written() {
        let texts = [
            digest(b"a"),
            "0".repeat(24).into(),
            "F".repeat(24).into(),
            "k".into(),
        ];
        for (count, text) in [0, 1, 70, 999].into_iter().zip(texts) {
            assert_eq!(parts_of(&key(count, &text)).unwrap(), (count, text.clone()));
            let tally = Tally {
                expires_at: Millis(1_800_086_400_000),
                seen: vec![(text, Millis(1_800_000_000_000))],
            };
            assert_eq!(tally.encode().len() == 23, count < 2);
            assert_eq!(Tally::decode(&tally.encode()).unwrap(), tally);
        }
    }
}
