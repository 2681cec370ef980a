//! A piece of an event that was encoded earlier, and is only copied now.

use serde::{Serialize, Serializer};

/// By this name, our encoders know bytes that they are to copy.
pub(crate) const READY: &str = "$waybill::Ready";

/// One value as [`json::write`](crate::json::write) or [`avro::encode`](crate::avro::encode) wrote
/// it. It is right only in the format that it came from.
pub struct Ready<'a>(pub &'a [u8]);

struct Bytes<'a>(&'a [u8]);

impl Serialize for Ready<'_> {
    #[inline]
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        to.serialize_newtype_struct(READY, &Bytes(self.0))
    }
}

impl Serialize for Bytes<'_> {
    #[inline]
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        to.serialize_bytes(self.0)
    }
}
