//! The value of one field of a shared fact.

use std::fmt;

use compact_str::CompactString;
use rust_decimal::Decimal;
use serde::{Deserialize, Deserializer, Serialize, Serializer, de, ser};
use serde_json::value::RawValue;

/// Numbers are exact, and `1` equals `1.0`.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub enum Value {
    #[default]
    Null,
    Bool(bool),
    Number(Decimal),
    Text(CompactString),
    /// A list or an object, as compact JSON.
    Json(Box<str>),
}

/// A borrowed [`Value`], so that a probe need not allocate.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum ValueRef<'a> {
    Null,
    Bool(bool),
    Number(Decimal),
    Text(&'a str),
    Json(&'a str),
}

impl Value {
    pub fn as_ref(&self) -> ValueRef<'_> {
        match self {
            Self::Null => ValueRef::Null,
            Self::Bool(flag) => ValueRef::Bool(*flag),
            Self::Number(number) => ValueRef::Number(*number),
            Self::Text(text) => ValueRef::Text(text),
            Self::Json(json) => ValueRef::Json(json),
        }
    }

    fn from_json(json: &str) -> Result<Self, String> {
        let reason = |error: serde_json::Error| error.to_string();
        match json.as_bytes().first() {
            Some(b'n') => Ok(Self::Null),
            Some(b't') => Ok(Self::Bool(true)),
            Some(b'f') => Ok(Self::Bool(false)),
            Some(b'"') => serde_json::from_str(json).map(Self::Text).map_err(reason),
            Some(b'[' | b'{') => serde_json::from_str::<serde_json::Value>(json)
                .map(|_| Self::Json(without_spaces(json).into()))
                .map_err(reason),
            _ => exact_number(json)
                .map(Self::Number)
                .ok_or_else(|| "a number has more than 28 digits; write it as a string".into()),
        }
    }
}

fn exact_number(text: &str) -> Option<Decimal> {
    if text.contains(['e', 'E']) {
        Decimal::from_scientific(text).ok()
    } else {
        Decimal::from_str_exact(text).ok()
    }
}

/// Printing a parsed tree instead would round its numbers.
fn without_spaces(json: &str) -> String {
    let mut quoted = false;
    let mut escaped = false;
    let keep = |&c: &char| {
        quoted ^= c == '"' && !escaped;
        escaped = c == '\\' && !escaped;
        quoted || !c.is_ascii_whitespace()
    };
    json.chars().filter(keep).collect()
}

impl<'a> ValueRef<'a> {
    pub fn as_text(self) -> Option<&'a str> {
        match self {
            Self::Text(text) => Some(text),
            _ => None,
        }
    }
}

impl fmt::Display for ValueRef<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Null => f.write_str("null"),
            Self::Bool(flag) => flag.fmt(f),
            Self::Number(number) => number.normalize().fmt(f),
            Self::Text(text) | Self::Json(text) => f.write_str(text),
        }
    }
}

impl From<&str> for Value {
    fn from(text: &str) -> Self {
        Self::Text(text.into())
    }
}

impl From<i64> for Value {
    fn from(number: i64) -> Self {
        Self::Number(number.into())
    }
}

impl From<Decimal> for Value {
    fn from(number: Decimal) -> Self {
        Self::Number(number)
    }
}

impl From<bool> for Value {
    fn from(flag: bool) -> Self {
        Self::Bool(flag)
    }
}

impl Serialize for Value {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let json = match self {
            Self::Null => return serializer.serialize_unit(),
            Self::Bool(flag) => return serializer.serialize_bool(*flag),
            Self::Text(text) => return serializer.serialize_str(text),
            Self::Number(n) if n.scale() == 0 => return serializer.serialize_i128(n.mantissa()),
            Self::Number(number) => number.to_string(),
            Self::Json(json) => json.to_string(),
        };
        let raw = RawValue::from_string(json).map_err(ser::Error::custom)?;
        raw.serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Value {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let raw = Box::<RawValue>::deserialize(deserializer)?;
        Self::from_json(raw.get()).map_err(de::Error::custom)
    }
}
