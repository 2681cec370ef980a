//! What comes with an event besides its value.

use serde::{Deserialize, Deserializer, Serialize, Serializer};
use waybill_schemas::Text;

use crate::{Millis, Version};

/// What it takes, besides the consignment, to send a record through its workers again.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Envelope {
    pub group: Text,
    #[serde(default)]
    pub version: Version,
    pub key: Option<Opaque>,
    /// The shipper's own.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub headers: Vec<(Opaque, Option<Opaque>)>,
}

/// How a record came to be on the output topic.
#[derive(Clone, Debug, Default)]
pub struct Delivery {
    /// When it was published.
    pub at: Millis,
    /// Its input came through the retry topic.
    pub was_retried: bool,
    /// The id of the resubmission that it comes from.
    pub answers: Option<Text>,
}

/// A key, or a header's name or value. It is stored as text where it is text, and else as numbers.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Opaque(pub Vec<u8>);

impl Envelope {
    pub fn new(group: &str, version: Version) -> Self {
        Self {
            group: group.into(),
            version,
            ..Self::default()
        }
    }
}

impl From<&[u8]> for Opaque {
    fn from(bytes: &[u8]) -> Self {
        Self(bytes.to_vec())
    }
}

impl Serialize for Opaque {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        match str::from_utf8(&self.0) {
            Ok(text) => to.serialize_str(text),
            Err(_) => self.0.serialize(to),
        }
    }
}

impl<'de> Deserialize<'de> for Opaque {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        #[derive(Deserialize)]
        #[serde(untagged)]
        enum Stored {
            Text(String),
            Numbers(Vec<u8>),
        }
        Ok(Self(match Stored::deserialize(from)? {
            Stored::Text(text) => text.into_bytes(),
            Stored::Numbers(bytes) => bytes,
        }))
    }
}
