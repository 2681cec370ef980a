//! What a type of shared fact declares: its fields, its key and its time to live.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::time::Duration;

use compact_str::{CompactString, ToCompactString};
use serde::{Deserialize, Serialize};
use waybill_schemas::{Date, Decimal};

use crate::{Fields, Value, ValueRef, digest};

/// Reviewers' answers are kept for orders with no account too, under an empty one.
const ANSWERS: [&str; 4] = [
    "confirmed_sku",
    "confirmed_description",
    "confirmed_dangerous_goods",
    "cleared_party",
];

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Shape {
    pub name: String,
    /// The fields that identify a fact. With none, all of them do.
    pub key: Vec<String>,
    /// With none, any field is allowed.
    pub fields: BTreeMap<String, FieldType>,
    pub ttl: Option<Duration>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum FieldType {
    String,
    Int,
    Decimal,
    Bool,
    /// Held as RFC 3339 text in UTC. A bare date is its first instant.
    Time,
    Any,
}

/// Why some fields are not a fact of the declared type. It never quotes a value.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Misfit {
    #[error("{kind} has no field {field:?}; did you mean {nearest:?}?")]
    UnknownField {
        kind: String,
        field: String,
        nearest: String,
    },
    #[error("the field {field:?} of {kind} must be {expected}")]
    WrongType {
        kind: String,
        field: String,
        expected: &'static str,
    },
    #[error("{kind} needs a value for {field:?}, which is part of its key")]
    MissingKey { kind: String, field: String },
}

impl Shape {
    /// Checks `fields`, and converts what a spreadsheet leaves open: `"12"` for an int, `12` for a string.
    pub fn conform(&self, fields: &mut Fields) -> Result<(), Misfit> {
        for (name, value) in fields.iter_mut().filter(|_| !self.fields.is_empty()) {
            let declared = self.fields.get(name).ok_or_else(|| self.unknown(name))?;
            *value = declared.convert(value).ok_or_else(|| Misfit::WrongType {
                kind: self.name.clone(),
                field: name.into(),
                expected: declared.expected(),
            })?;
        }
        let is_blank = |name: &&String| match fields.get(name) {
            ValueRef::Text("") => !(*name == "account" && ANSWERS.contains(&&*self.name)),
            value => matches!(value, ValueRef::Null),
        };
        match self.key.iter().find(is_blank) {
            Some(field) => Err(Misfit::MissingKey {
                kind: self.name.clone(),
                field: field.clone(),
            }),
            None => Ok(()),
        }
    }

    /// Converts what it can and refuses nothing: a blocked account with a stray field is still blocked.
    pub fn convert(&self, fields: &mut Fields) {
        for (name, value) in fields.iter_mut() {
            if let Some(converted) = self
                .fields
                .get(name)
                .and_then(|declared| declared.convert(value))
            {
                *value = converted;
            }
        }
    }

    /// The key's values joined by `/`, or `None` if the type has no key.
    pub fn id_of(&self, fields: &Fields) -> Option<CompactString> {
        let mut id = CompactString::default();
        for name in &self.key {
            for c in fields.get(name).to_compact_string().chars() {
                if c == '/' || c == '%' || c.is_ascii_control() {
                    let _ = write!(id, "%{:02X}", u32::from(c));
                } else {
                    id.push(c);
                }
            }
            id.push('/');
        }
        id.pop().map(|_| id)
    }

    fn unknown(&self, field: &str) -> Misfit {
        let distance = |name: &&String| strsim::damerau_levenshtein(name, field);
        let nearest = self.fields.keys().min_by_key(distance);
        Misfit::UnknownField {
            kind: self.name.clone(),
            field: field.into(),
            nearest: nearest.cloned().unwrap_or_default(),
        }
    }
}

impl FieldType {
    fn convert(self, value: &Value) -> Option<Value> {
        match (self, value) {
            (Self::Any, _)
            | (_, Value::Null)
            | (Self::String, Value::Text(_))
            | (Self::Decimal, Value::Number(_))
            | (Self::Bool, Value::Bool(_)) => Some(value.clone()),
            (Self::String, Value::Number(number)) => Some(Value::Text(number.to_compact_string())),
            (Self::Int, Value::Number(number)) => {
                let whole = i64::try_from(*number).ok();
                whole.filter(|_| number.is_integer()).map(Value::from)
            }
            (Self::Int | Self::Decimal, Value::Text(text)) => {
                self.convert(&Value::Number(text.parse::<Decimal>().ok()?.0))
            }
            (Self::Bool, Value::Text(text)) => match text.to_lowercase().as_str() {
                "true" | "yes" | "y" | "1" => Some(true.into()),
                "false" | "no" | "n" | "0" => Some(false.into()),
                _ => None,
            },
            (Self::Time, Value::Text(text)) => {
                let day = || text.parse::<Date>().ok().filter(|_| !text.contains(':'));
                let midnight = || format!("{}T00:00:00Z", day()?).parse().ok();
                let time: jiff::Timestamp = text.parse().ok().or_else(midnight)?;
                Some(Value::Text(time.to_compact_string()))
            }
            _ => None,
        }
    }

    fn expected(self) -> &'static str {
        match self {
            Self::String | Self::Any => "a string",
            Self::Int => "a whole number",
            Self::Decimal => "a number such as 1234.5",
            Self::Bool => "true or false",
            Self::Time => "a time such as 2027-01-02T09:30:00Z",
        }
    }
}

/// The id that conforming `fields` are added under: their key or, with none declared, their digest.
pub fn fact_id(shape: Option<&Shape>, fields: &Fields) -> CompactString {
    let declared = shape.and_then(|shape| shape.id_of(fields));
    declared.unwrap_or_else(|| digest(&serde_json::to_vec(fields).expect("fields hold valid JSON")))
}
