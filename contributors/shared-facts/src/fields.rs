//! The fields of a shared fact.

use std::cell::RefCell;
use std::fmt;
use std::sync::Arc;

use compact_str::CompactString;
use serde::de::{self, MapAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::{Value, ValueRef};

type Field = (CompactString, Value);

/// Named values, in order of name. As JSON, an object.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub struct Fields {
    names: Arc<Names>,
    values: Box<[Value]>,
}

#[derive(Default, PartialEq, Eq, Hash)]
struct Names(Box<[CompactString]>);

impl Fields {
    /// A field that is absent reads as null.
    pub fn get(&self, name: &str) -> ValueRef<'_> {
        let found = self.iter().find(|(known, _)| *known == name);
        found.map_or(ValueRef::Null, |(_, value)| value.as_ref())
    }

    pub fn set(&mut self, name: &str, value: impl Into<Value>) {
        match self.names.0.iter().position(|known| known == name) {
            Some(at) => self.values[at] = value.into(),
            None => {
                let others = self.iter().map(|(name, value)| (name, value.clone()));
                *self = others.chain([(name, value.into())]).collect();
            }
        }
    }

    pub fn iter(&self) -> impl Iterator<Item = (&str, &Value)> {
        self.names
            .0
            .iter()
            .map(CompactString::as_str)
            .zip(&self.values)
    }

    pub(crate) fn iter_mut(&mut self) -> impl Iterator<Item = (&str, &mut Value)> {
        self.names
            .0
            .iter()
            .map(CompactString::as_str)
            .zip(&mut self.values)
    }

    /// Facts come a type at a time, so a million of them can share one list of names.
    fn of_sorted(fields: Vec<Field>) -> Self {
        thread_local! {
            static LATEST: RefCell<Arc<Names>> = RefCell::default();
        }
        let names = LATEST.with_borrow_mut(|latest| {
            let names = fields.iter().map(|(name, _)| name);
            if !names.clone().eq(&latest.0) {
                *latest = Arc::new(Names(names.cloned().collect()));
            }
            Arc::clone(latest)
        });
        let mut values = Vec::with_capacity(fields.len());
        values.extend(fields.into_iter().map(|(_, value)| value));
        Self {
            names,
            values: values.into(),
        }
    }
}

/// Of two values with one name, the later stays.
impl<N: AsRef<str>, V: Into<Value>> FromIterator<(N, V)> for Fields {
    fn from_iter<I: IntoIterator<Item = (N, V)>>(pairs: I) -> Self {
        let pairs = pairs.into_iter();
        let mut fields: Vec<Field> = pairs
            .map(|(name, value)| (name.as_ref().into(), value.into()))
            .collect();
        fields.reverse();
        fields.sort_by(|a, b| a.0.cmp(&b.0));
        fields.dedup_by(|a, b| a.0 == b.0);
        Self::of_sorted(fields)
    }
}

impl fmt::Debug for Fields {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_map().entries(self.iter()).finish()
    }
}

impl Serialize for Fields {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.iter())
    }
}

impl<'de> Deserialize<'de> for Fields {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(FieldsVisitor)
    }
}

struct FieldsVisitor;

impl<'de> Visitor<'de> for FieldsVisitor {
    type Value = Fields;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(r#"a JSON object such as {"account": "acme"}"#)
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Fields, A::Error> {
        let mut fields: Vec<Field> = Vec::new();
        while let Some(field) = map.next_entry()? {
            fields.push(field);
        }
        fields.sort_by(|a, b| a.0.cmp(&b.0));
        match fields.windows(2).find(|pair| pair[0].0 == pair[1].0) {
            Some(pair) => Err(de::Error::custom(format_args!(
                "the field {:?} is given twice",
                pair[0].0
            ))),
            None => Ok(Fields::of_sorted(fields)),
        }
    }
}
