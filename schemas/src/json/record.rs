//! Declares an input record, and notices fields whose names were mistyped.

use std::cell::RefCell;

use serde_json::Value;

use crate::spelling::is_near_miss;
use crate::{Issue, Text};

/// Declares a struct with serde's own strict codecs, and forgiving readers of JSON and Avro.
macro_rules! record {
    ($(#[$meta:meta])* pub struct $name:ident { $($(#[$doc:meta])* pub $field:ident: $kind:ty,)+ }) => {
        $(#[$meta])*
        #[derive(Debug, Clone, Default, PartialEq, serde::Serialize, serde::Deserialize)]
        pub struct $name { $($(#[$doc])* pub $field: $kind,)+ }

        const _: () = {
            use serde::de::{self, Error};
            use $crate::json::{field::{Field, Read}, record::note_stray};

            #[allow(non_camel_case_types)]
            enum Key { $($field,)+ Stray(Text) }

            impl<'de> de::Deserialize<'de> for Key {
                #[inline]
                fn deserialize<D: de::Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
                    from.deserialize_identifier(Keys)
                }
            }

            struct Keys;

            impl de::Visitor<'_> for Keys {
                type Value = Key;

                fn expecting(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                    f.write_str("a field name")
                }

                #[inline]
                fn visit_str<E>(self, name: &str) -> Result<Key, E> {
                    Ok(match name { $(stringify!($field) => Key::$field,)+ _ => Key::Stray(name.into()) })
                }
            }

            struct Fields;

            impl<'de> de::Visitor<'de> for Fields {
                type Value = Option<$name>;

                fn expecting(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                    f.write_str("an object")
                }

                fn visit_none<E>(self) -> Result<Self::Value, E> {
                    Ok(None)
                }

                fn visit_some<D: de::Deserializer<'de>>(self, from: D) -> Result<Self::Value, D::Error> {
                    from.deserialize_map(self)
                }

                fn visit_map<A: de::MapAccess<'de>>(self, mut map: A) -> Result<Self::Value, A::Error> {
                    $(let mut $field: Option<Option<$kind>> = None;)+
                    let mut strays = Vec::new();
                    while let Some(key) = map.next_key()? {
                        match key {
                            $(
                                Key::$field if $field.is_some() => return Err(Error::duplicate_field(stringify!($field))),
                                Key::$field => $field = Some(map.next_value::<Read<$kind>>()?.0),
                            )+
                            Key::Stray(name) => {
                                map.next_value::<de::IgnoredAny>()?;
                                strays.push(name);
                            }
                        }
                    }
                    for stray in &strays {
                        $(if $field.is_none() { note_stray(stray, stringify!($field)) })+
                    }
                    Ok(Some($name {
                        $($field: match $field.flatten().or_else(<$kind>::absent) {
                            Some(value) => value,
                            None => return Err(Error::missing_field(stringify!($field))),
                        },)+
                    }))
                }
            }

            impl Field for $name {
                fn read<'de, D: de::Deserializer<'de>>(from: D) -> Result<Option<Self>, D::Error> {
                    from.deserialize_option(Fields)
                }
            }

            use $crate::avro::fill::{self, Cursor, Fault, Fill, Step};

            #[allow(non_camel_case_types)]
            enum Position { $($field,)+ }

            impl Fill for $name {
                fn fill_plain(&mut self, step: &Step, from: &mut Cursor<'_>) -> Result<bool, Fault> {
                    fill::record(step, from, |position, step, from| match position {
                        $(_ if position == Position::$field as usize => fill::field(&mut self.$field, step, from),)+
                        _ => Err(fill::refusal(step)),
                    })
                }
            }
        };
    };
}
pub(crate) use record;

const MOST_NEAR_MISSES: usize = 16;

thread_local! {
    /// Serde gives a nested record no way to hand anything but itself to its caller.
    static NEAR_MISSES: RefCell<Vec<(Text, &'static str)>> = const { RefCell::new(Vec::new()) };
}

pub(crate) fn note_stray(typed: &Text, absent_field: &'static str) {
    if is_near_miss(typed, absent_field) {
        NEAR_MISSES.with_borrow_mut(|misses| {
            let miss = (typed.clone(), absent_field);
            if misses.len() < MOST_NEAR_MISSES && !misses.contains(&miss) {
                misses.push(miss);
            }
        });
    }
}

/// An issue for each field name that was mistyped in `json`, the text that this thread has just read.
pub(super) fn take_near_misses(json: &str) -> Vec<Issue> {
    let misses = NEAR_MISSES.take();
    if misses.is_empty() {
        return Vec::new();
    }
    let tree = serde_json::from_str(json).unwrap_or(Value::Null);
    let issue = |(typed, meant): (Text, &str)| {
        let path = path_to(&tree, &typed, meant).unwrap_or_else(|| typed.to_string());
        Issue::unknown_field(&path, &typed, meant)
    };
    misses.into_iter().map(issue).collect()
}

fn path_to(tree: &Value, typed: &str, meant: &str) -> Option<String> {
    match tree {
        Value::Object(fields) if fields.contains_key(typed) && !fields.contains_key(meant) => {
            Some(format!(".{typed}"))
        }
        Value::Object(fields) => fields
            .iter()
            .filter(|(name, _)| *name != "metadata")
            .find_map(|(name, inner)| Some(format!(".{name}{}", path_to(inner, typed, meant)?))),
        Value::Array(entries) => (0..)
            .zip(entries)
            .find_map(|(n, inner)| Some(format!("[{n}]{}", path_to(inner, typed, meant)?))),
        _ => None,
    }
}
