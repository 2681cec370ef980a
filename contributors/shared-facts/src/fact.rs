//! A fact that outlives any one consignment.

use compact_str::CompactString;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use crate::Fields;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct SharedFact {
    #[serde(rename = "type")]
    pub kind: CompactString,
    /// Unique within the type. It spells out the key, where the type declares one.
    pub id: CompactString,
    pub fields: Fields,
    /// Milliseconds since 1970, on the store's clock.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub expires_at: Option<i64>,
    /// The consignment that it came from. Erasing that consignment erases this fact.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub consignment: Option<CompactString>,
}

impl SharedFact {
    pub fn new(kind: &str, id: &str, fields: Fields) -> Self {
        Self {
            kind: kind.into(),
            id: id.into(),
            fields,
            expires_at: None,
            consignment: None,
        }
    }
}

/// An id made from content. 96 bits are too many to hit on purpose, and few enough to hold inline.
pub fn digest(bytes: &[u8]) -> CompactString {
    const DIGITS: &[u8; 16] = b"0123456789abcdef";
    let hash = Sha256::digest(bytes);
    let digits: [[u8; 2]; 12] = std::array::from_fn(|at| {
        [hash[at] >> 4, hash[at] & 0xf].map(|half| DIGITS[usize::from(half)])
    });
    CompactString::from_utf8(digits.as_flattened()).expect("digits are ASCII")
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_digest_is_the_start_of_sha_256() {
        assert_eq!(super::digest(b"abc"), "ba7816bf8f01cfea414140de");
    }
}
