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
    let probe = Probe { path, seen: &seen };
    let attempt =
        (path.len() < DEEPEST).then(|| read(&mut <dyn erased_serde::Deserializer>::erase(probe)));
    let refusal = attempt
        .and_then(Result::err)
        .map_or(String::new(), |error| error.to_string());
    let Seen { asked, optional } = seen.take();
    let mut inside = |step| {
        path.push(step);
        (describe_at(read, path), path.pop()).0
    };
    let kind = match asked {
        None => Type::Any,
        Some(Asked::Leaf(kind)) => kind,
        Some(Asked::Text(accepting)) => refusing(&refusal).unwrap_or(accepting),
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

/// The type that refuses text in these words.
fn refusing(refusal: &str) -> Option<Type> {
    match refusal.split_once("use one of ") {
        Some((_, words)) => Some(Type::Word(words.split(", ").map(Into::into).collect())),
        None if refusal.contains("not a number") => Some(Type::Decimal),
        None => refusal.contains("not a date").then_some(Type::Time),
    }
}

#[derive(Default)]
struct Seen {
    asked: Option<Asked>,
    optional: bool,
}

enum Asked {
    Leaf(Type),
    Text(Type),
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
        self.seen.borrow_mut().asked = Some(Asked::Text(accepting));
        visitor.visit_str("?")
    }

    /// Once a leaf has taken its text, what holds it gets no more.
    fn unless_done(self) -> Result<Self, Error> {
        match self.seen.borrow().asked {
            Some(_) => Err(Error::custom("described")),
            None => Ok(self),
        }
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
        seed.deserialize(self.unless_done()?.next()).map(Some)
    }
}

impl<'de> de::MapAccess<'de> for Probe<'_> {
    type Error = Error;

    fn next_key_seed<S: DeserializeSeed<'de>>(
        &mut self,
        seed: S,
    ) -> Result<Option<S::Value>, Error> {
        seed.deserialize(BorrowedStrDeserializer::new(self.unless_done()?.path[0]))
            .map(Some)
    }

    fn next_value_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<S::Value, Error> {
        seed.deserialize(self.next())
    }
}
