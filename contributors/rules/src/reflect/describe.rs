//! Learns a Rust type's fields and their types, by watching what its `Deserialize` asks for.
//!
//! Each attempt leads the type down one path, notes what it asks for there, and gives up. Numbers,
//! dates and words all ask for text, so they are offered some that none accepts, and are known by
//! how they refuse it.

use std::cell::RefCell;

use serde::de::value::{BorrowedStrDeserializer, Error};
use serde::de::{self, DeserializeSeed, Deserializer, Error as _, Visitor};

use crate::expr::{Field, Type};

/// A type that contains itself is described this far.
const DEEPEST: usize = 8;

/// Deserialises a value and drops it.
pub(crate) type Reader = fn(&mut dyn erased_serde::Deserializer<'_>) -> erased_serde::Result<()>;

pub(crate) fn describe(read: Reader) -> Type {
    describe_at(read, &mut Vec::new()).0
}

/// The type at `path`, and whether it is optional. A step into a list or a map has no name.
fn describe_at(read: Reader, path: &mut Vec<&'static str>) -> (Type, bool) {
    let seen = RefCell::new(Seen::default());
    if path.len() < DEEPEST {
        let probe = Probe { path, seen: &seen };
        let _always_stopped = read(&mut <dyn erased_serde::Deserializer>::erase(probe));
    }
    let Seen { asked, optional } = seen.take();
    let mut inside = |step| {
        path.push(step);
        (describe_at(read, path), path.pop()).0
    };
    let kind = match asked {
        None => Type::Any,
        Some(Asked::Leaf(kind)) => kind,
        Some(Asked::List) => Type::list(inside("").0),
        Some(Asked::Map) => Type::Map(inside("").0.into()),
        Some(Asked::Struct(names)) => {
            let fields = names.iter().map(|&name| {
                let ((kind, optional), name) = (inside(name), name.into());
                Field {
                    name,
                    kind,
                    optional,
                }
            });
            Type::Record(fields.collect())
        }
    };
    (kind, optional)
}

#[derive(Default)]
struct Seen {
    asked: Option<Asked>,
    optional: bool,
}

enum Asked {
    Leaf(Type),
    List,
    Map,
    Struct(&'static [&'static str]),
}

#[derive(Clone, Copy)]
struct Probe<'a> {
    path: &'a [&'static str],
    seen: &'a RefCell<Seen>,
}

impl Probe<'_> {
    fn stop<T>(self, asked: Asked) -> Result<T, Error> {
        self.seen.borrow_mut().asked = Some(asked);
        Err(Error::custom("described"))
    }

    /// `accepting` is the type if any text will do.
    fn offer_text<'de, V: Visitor<'de>>(
        self,
        visitor: V,
        accepting: Type,
    ) -> Result<V::Value, Error> {
        let refusal = visitor
            .visit_str::<Error>("?")
            .err()
            .map(|error| error.to_string());
        self.stop(Asked::Leaf(match refusal.as_deref() {
            Some(why) if why.contains("not a number") => Type::Decimal,
            Some(why) if why.contains("not a date") => Type::Time,
            Some(why) if let Some((_, words)) = why.split_once("use one of ") => {
                Type::Word(words.split(", ").map(Into::into).collect())
            }
            _ => accepting,
        }))
    }

    fn next(self) -> Self {
        Self {
            path: &self.path[1..],
            ..self
        }
    }
}

macro_rules! leaves {
    ($($kind:ident: $($method:ident)+;)+) => {$($(
        fn $method<V: Visitor<'de>>(self, _: V) -> Result<V::Value, Error> {
            self.stop(Asked::Leaf(Type::$kind))
        }
    )+)+};
}

impl<'de> Deserializer<'de> for Probe<'_> {
    type Error = Error;

    leaves! {
        Bool: deserialize_bool;
        Int: deserialize_i8 deserialize_i16 deserialize_i32 deserialize_i64;
        Int: deserialize_u8 deserialize_u16 deserialize_u32 deserialize_u64;
        Decimal: deserialize_f32 deserialize_f64;
        Text: deserialize_char;
    }

    serde::forward_to_deserialize_any!(bytes byte_buf unit unit_struct tuple tuple_struct identifier ignored_any);

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        self.offer_text(visitor, Type::Any)
    }

    fn deserialize_str<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        self.offer_text(visitor, Type::Text)
    }

    fn deserialize_string<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        self.deserialize_str(visitor)
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        self.seen.borrow_mut().optional = self.path.is_empty();
        visitor.visit_some(self)
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(
        self,
        _: &str,
        visitor: V,
    ) -> Result<V::Value, Error> {
        visitor.visit_newtype_struct(self)
    }

    fn deserialize_enum<V: Visitor<'de>>(
        self,
        _: &str,
        variants: &'static [&'static str],
        _: V,
    ) -> Result<V::Value, Error> {
        self.stop(Asked::Leaf(Type::Word(
            variants.iter().map(|&word| word.into()).collect(),
        )))
    }

    fn deserialize_seq<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        match self.path {
            [] => self.stop(Asked::List),
            _ => visitor.visit_seq(self),
        }
    }

    fn deserialize_map<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        match self.path {
            [] => self.stop(Asked::Map),
            _ => visitor.visit_map(self),
        }
    }

    fn deserialize_struct<V: Visitor<'de>>(
        self,
        _: &str,
        fields: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Error> {
        match self.path {
            [] => self.stop(Asked::Struct(fields)),
            _ => visitor.visit_map(self),
        }
    }
}

impl<'de> de::SeqAccess<'de> for Probe<'_> {
    type Error = Error;

    fn next_element_seed<S: DeserializeSeed<'de>>(
        &mut self,
        seed: S,
    ) -> Result<Option<S::Value>, Error> {
        seed.deserialize(self.next()).map(Some)
    }
}

impl<'de> de::MapAccess<'de> for Probe<'_> {
    type Error = Error;

    fn next_key_seed<S: DeserializeSeed<'de>>(
        &mut self,
        seed: S,
    ) -> Result<Option<S::Value>, Error> {
        seed.deserialize(BorrowedStrDeserializer::new(self.path[0]))
            .map(Some)
    }

    fn next_value_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<S::Value, Error> {
        seed.deserialize(self.next())
    }
}
