//! A field of the event whose shape no schema gives.

use serde::de::DeserializeOwned;
use serde::{Deserialize, Deserializer, Serialize, Serializer, de, ser};

use crate::to_json::Writer;

const USUAL_BYTES: usize = 256;

/// A value of any shape: itself in JSON, and a string of JSON in Avro.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Json<T>(pub T);

impl<T: Serialize> Serialize for Json<T> {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        if to.is_human_readable() {
            return self.0.serialize(to);
        }
        let mut json = Vec::with_capacity(USUAL_BYTES);
        self.0
            .serialize(Writer::new(&mut json))
            .map_err(ser::Error::custom)?;
        to.serialize_str(simdutf8::basic::from_utf8(&json).map_err(ser::Error::custom)?)
    }
}

impl<'de, T: DeserializeOwned> Deserialize<'de> for Json<T> {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        if from.is_human_readable() {
            return T::deserialize(from).map(Self);
        }
        serde_json::from_str(&String::deserialize(from)?)
            .map(Self)
            .map_err(de::Error::custom)
    }
}
