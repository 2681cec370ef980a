//! Reads one part of a value, by a serialiser that enters only the fields on the way to it.

use serde::ser::{self, Impossible, Serialize};
use waybill_schemas::{Decimal, Text};

use super::{Step, Value};

/// How `serde_json` passes text that is JSON already.
const RAW_JSON: &str = "$serde_json::private::RawValue";

type Error = std::fmt::Error;
type Picked = Result<(), Error>;

/// What has no counterpart in the language is missing.
pub(crate) fn pick(data: &(impl Serialize + ?Sized), path: &[Step]) -> Value {
    let mut found = Value::Null;
    pick_into(&mut found, data, path);
    found
}

/// Handing the value back up through every level would cost more than finding it.
#[inline(never)]
fn pick_into(found: &mut Value, data: &(impl Serialize + ?Sized), path: &[Step]) {
    if data.serialize(Picker { path, found }).is_err() {
        *found = Value::Null;
    }
}

/// The shortest decimal that reads back as `float`. A [`Decimal`] that went out as one comes back exact.
fn exact(float: f64) -> Option<Decimal> {
    let mut power = 1.0;
    for scale in 0..10 {
        let units = (float * power).round();
        if units.abs() < 1e15 && units / power == float {
            return Some(Decimal(rust_decimal::Decimal::new(units as i64, scale)));
        }
        power *= 10.0;
    }
    Decimal::from_literal(&float.to_string())
}

/// Leaves `found` alone if the path leads nowhere.
struct Picker<'a> {
    path: &'a [Step],
    found: &'a mut Value,
}

impl<'a> Picker<'a> {
    #[inline(always)]
    fn leaf(self, value: impl Into<Value>) -> Picked {
        if self.path.is_empty() {
            *self.found = value.into();
        }
        Ok(())
    }

    #[inline(always)]
    fn open(self, is_raw: bool) -> Result<Parts<'a>, Error> {
        Ok(Parts {
            wanted: match self.path {
                [Step::Field(name), ..] => name,
                _ => "",
            },
            picker: self,
            is_raw,
            count: 0,
            key: None,
            all: None,
        })
    }
}

macro_rules! numbers {
    ($($method:ident: $number:ty,)+) => {$(
        fn $method(self, number: $number) -> Picked {
            self.leaf(Value::Number(number.into()))
        }
    )+};
}

impl<'a> ser::Serializer for Picker<'a> {
    type Ok = ();
    type Error = Error;
    type SerializeSeq = Parts<'a>;
    type SerializeTuple = Parts<'a>;
    type SerializeTupleStruct = Impossible<(), Error>;
    type SerializeTupleVariant = Impossible<(), Error>;
    type SerializeMap = Parts<'a>;
    type SerializeStruct = Parts<'a>;
    type SerializeStructVariant = Impossible<(), Error>;

    numbers! {
        serialize_i8: i8, serialize_i16: i16, serialize_i32: i32, serialize_i64: i64,
        serialize_u8: u8, serialize_u16: u16, serialize_u32: u32, serialize_u64: u64,
    }

    fn serialize_bool(self, flag: bool) -> Picked {
        self.leaf(flag)
    }

    fn serialize_f32(self, float: f32) -> Picked {
        self.serialize_f64(float.to_string().parse().unwrap_or(f64::NAN))
    }

    fn serialize_f64(self, float: f64) -> Picked {
        self.leaf(exact(float).map_or(Value::Null, Value::Number))
    }

    fn serialize_char(self, c: char) -> Picked {
        self.leaf(&*c.encode_utf8(&mut [0; 4]))
    }

    fn serialize_str(self, text: &str) -> Picked {
        self.leaf(text)
    }

    fn serialize_bytes(self, _: &[u8]) -> Picked {
        Ok(())
    }

    fn serialize_none(self) -> Picked {
        Ok(())
    }

    fn serialize_some<T: Serialize + ?Sized>(self, value: &T) -> Picked {
        value.serialize(self)
    }

    fn serialize_unit(self) -> Picked {
        Ok(())
    }

    fn serialize_unit_struct(self, _: &str) -> Picked {
        Ok(())
    }

    fn serialize_unit_variant(self, _: &str, _: u32, variant: &str) -> Picked {
        self.leaf(variant)
    }

    fn serialize_newtype_struct<T: Serialize + ?Sized>(self, _: &str, value: &T) -> Picked {
        value.serialize(self)
    }

    fn serialize_newtype_variant<T: Serialize + ?Sized>(
        self,
        _: &str,
        _: u32,
        variant: &str,
        value: &T,
    ) -> Picked {
        let whole = Value::record([(variant.into(), Value::of(value))]);
        *self.found = whole.at(self.path).clone();
        Ok(())
    }

    #[inline(always)]
    fn serialize_seq(self, _: Option<usize>) -> Result<Parts<'a>, Error> {
        self.open(false)
    }

    fn serialize_tuple(self, _: usize) -> Result<Parts<'a>, Error> {
        self.open(false)
    }

    fn serialize_map(self, _: Option<usize>) -> Result<Parts<'a>, Error> {
        self.open(false)
    }

    #[inline(always)]
    fn serialize_struct(self, name: &str, _: usize) -> Result<Parts<'a>, Error> {
        self.open(name == RAW_JSON)
    }

    fn serialize_tuple_struct(
        self,
        _: &str,
        _: usize,
    ) -> Result<Self::SerializeTupleStruct, Error> {
        Err(std::fmt::Error)
    }

    fn serialize_tuple_variant(
        self,
        _: &str,
        _: u32,
        _: &str,
        _: usize,
    ) -> Result<Self::SerializeTupleVariant, Error> {
        Err(std::fmt::Error)
    }

    fn serialize_struct_variant(
        self,
        _: &str,
        _: u32,
        _: &str,
        _: usize,
    ) -> Result<Self::SerializeStructVariant, Error> {
        Err(std::fmt::Error)
    }
}

/// Gathers every part at the end of a path. Before that, it keeps only the one that leads on.
struct Parts<'a> {
    picker: Picker<'a>,
    /// The name in the path's first step.
    wanted: &'a str,
    is_raw: bool,
    count: usize,
    key: Option<Text>,
    all: Option<Vec<(Text, Value)>>,
}

impl Parts<'_> {
    #[inline(always)]
    fn add(&mut self, name: &str, part: &(impl Serialize + ?Sized)) -> Result<(), Error> {
        let found = &mut *self.picker.found;
        match self.picker.path {
            [] => self.all = Some(with_part(self.all.take(), name, part)),
            [Step::Field(_), rest @ ..] if self.wanted == name => pick_into(found, part, rest),
            [Step::Index(wanted), rest @ ..] if *wanted == self.count => {
                pick_into(found, part, rest)
            }
            _ => {}
        }
        self.count += 1;
        Ok(())
    }

    #[inline(always)]
    fn finish(self, whole: impl FnOnce(Vec<(Text, Value)>) -> Value) -> Picked {
        if self.picker.path.is_empty() {
            *self.picker.found = whole(self.all.unwrap_or_default());
        }
        Ok(())
    }
}

/// Out of line, and by value, so that passing over a field is only a comparison in registers.
#[inline(never)]
fn with_part(
    all: Option<Vec<(Text, Value)>>,
    name: &str,
    part: &(impl Serialize + ?Sized),
) -> Vec<(Text, Value)> {
    let mut all = all.unwrap_or_default();
    all.push((name.into(), Value::of(part)));
    all
}

/// The value that a piece of JSON spells.
#[cold]
fn parsed(raw: &(impl Serialize + ?Sized)) -> Value {
    let json = Value::of(raw).to_string();
    let number = Decimal::from_literal(&json).map(Value::Number);
    let whole = number.or_else(|| serde_json::from_str(&json).ok());
    whole.unwrap_or_default()
}

impl ser::SerializeSeq for Parts<'_> {
    type Ok = ();
    type Error = Error;

    fn serialize_element<T: Serialize + ?Sized>(&mut self, member: &T) -> Result<(), Error> {
        self.add("", member)
    }

    fn end(self) -> Picked {
        self.finish(|all| Value::List(all.into_iter().map(|(_, member)| member).collect()))
    }
}

impl ser::SerializeTuple for Parts<'_> {
    type Ok = ();
    type Error = Error;

    fn serialize_element<T: Serialize + ?Sized>(&mut self, member: &T) -> Result<(), Error> {
        self.add("", member)
    }

    fn end(self) -> Picked {
        ser::SerializeSeq::end(self)
    }
}

impl ser::SerializeMap for Parts<'_> {
    type Ok = ();
    type Error = Error;

    fn serialize_key<T: Serialize + ?Sized>(&mut self, key: &T) -> Result<(), Error> {
        self.key = Some(match Value::of(key) {
            Value::Text(text) => text,
            other => other.to_string().into(),
        });
        Ok(())
    }

    fn serialize_value<T: Serialize + ?Sized>(&mut self, value: &T) -> Result<(), Error> {
        let key = self.key.take().unwrap_or_default();
        self.add(&key, value)
    }

    fn end(self) -> Picked {
        self.finish(Value::record)
    }
}

impl ser::SerializeStruct for Parts<'_> {
    type Ok = ();
    type Error = Error;

    #[inline(always)]
    fn serialize_field<T: Serialize + ?Sized>(
        &mut self,
        name: &str,
        value: &T,
    ) -> Result<(), Error> {
        if !self.is_raw {
            return self.add(name, value);
        }
        *self.picker.found = parsed(value).at(self.picker.path).clone();
        Ok(())
    }

    #[inline(always)]
    fn end(self) -> Picked {
        match self.is_raw {
            true => Ok(()),
            false => self.finish(Value::record),
        }
    }
}
