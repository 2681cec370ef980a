//! Schema Registry's two framings: a schema's id before the datum, or its GUID in a header.

use std::fmt;

use crate::from_avro::scalar::Uuid;
use crate::{Rejection, header};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum SchemaId {
    Number(u32),
    Guid([u8; 16]),
}

impl SchemaId {
    /// The schema and the datum of a record. As in Java's deserialiser, the header comes first.
    pub fn split<'a>(
        value: &'a [u8],
        header: Option<&[u8]>,
    ) -> Result<(Self, &'a [u8]), Rejection> {
        let refuse = Rejection::undecodable;
        match header.map(Self::read) {
            Some(Some((id, _))) => Ok((id, value)),
            Some(None) => Err(refuse(format!("the header {} holds no schema id", header::SCHEMA_ID))),
            None => Self::read(value).ok_or_else(|| {
                refuse(match value {
                    [] => "the value is empty",
                    [b'{', ..] => "the value is not Avro; it starts like JSON, which needs --format json",
                    _ => "the value is not Avro in Schema Registry framing: it starts with no schema id",
                }.into())
            }),
        }
    }

    /// What follows the id in a header.
    pub fn after(header: &[u8]) -> &[u8] {
        Self::read(header).map_or(&[], |(_, rest)| rest)
    }

    fn read(bytes: &[u8]) -> Option<(Self, &[u8])> {
        match bytes.split_first()? {
            (0, rest) => rest
                .split_first_chunk()
                .map(|(id, rest)| (Self::Number(u32::from_be_bytes(*id)), rest)),
            (1, rest) => rest
                .split_first_chunk()
                .map(|(guid, rest)| (Self::Guid(*guid), rest)),
            _ => None,
        }
    }

    /// Appends what goes before a datum.
    pub fn write(self, out: &mut Vec<u8>) {
        match self {
            Self::Number(id) => out.extend([0].into_iter().chain(id.to_be_bytes())),
            Self::Guid(guid) => out.extend([1].into_iter().chain(guid)),
        }
    }
}

impl fmt::Display for SchemaId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Number(id) => id.fmt(f),
            Self::Guid(guid) => Uuid(guid).fmt(f),
        }
    }
}

impl std::str::FromStr for SchemaId {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let guid = |_| {
            text.parse()
                .map(|guid: apache_avro::Uuid| Self::Guid(guid.into_bytes()))
        };
        text.parse()
            .map(Self::Number)
            .or_else(guid)
            .map_err(|error| error.to_string())
    }
}
