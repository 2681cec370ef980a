//! Writes a value as an Avro datum by position alone. Tests hold our types to their schemas.
//!
//! A struct is a record, an `Option` a union of null and one other type, and a sequence an array.

use serde::ser::{self, Impossible, Serialize};

use crate::ready::READY;

#[derive(Debug, thiserror::Error)]
#[error("cannot be written as Avro: {0}")]
pub struct EncodeError(Box<str>);

impl ser::Error for EncodeError {
    fn custom<T: std::fmt::Display>(cause: T) -> Self {
        Self(cause.to_string().into())
    }
}

type Written = Result<(), EncodeError>;

/// Appends a [`Consignment`](crate::Consignment) or an [`Enriched`](crate::Enriched) event.
pub fn encode<T: Serialize>(value: &T, out: &mut Vec<u8>) -> Written {
    value.serialize(Encoder::new(out))
}

#[inline]
fn write_long(number: i64, out: &mut Vec<u8>) {
    let mut bits = ((number << 1) ^ (number >> 63)) as u64;
    while bits >= 0x80 {
        out.push(bits as u8 | 0x80);
        bits >>= 7;
    }
    out.push(bits as u8);
}

struct Encoder<'a> {
    out: &'a mut Vec<u8>,
    /// The bytes to come are Avro already.
    copies: bool,
}

impl<'a> Encoder<'a> {
    #[inline]
    fn new(out: &'a mut Vec<u8>) -> Self {
        Self { out, copies: false }
    }
}

/// An array or a map, whose count is filled in at its end.
struct Block<'a> {
    out: &'a mut Vec<u8>,
    start: usize,
    count: i64,
}

macro_rules! whole_numbers {
    ($($method:ident($kind:ty),)+) => {$(
        #[inline]
        fn $method(self, number: $kind) -> Written {
            self.serialize_i64(number.try_into().map_err(ser::Error::custom)?)
        }
    )+};
}

macro_rules! unsupported {
    ($($method:ident($($kind:ty),*) -> $output:ty;)+) => {$(
        fn $method(self, $(_: $kind),*) -> Result<$output, EncodeError> {
            Err(ser::Error::custom(concat!("no schema of ours needs ", stringify!($method))))
        }
    )+};
}

impl<'a> ser::Serializer for Encoder<'a> {
    type Ok = ();
    type Error = EncodeError;
    type SerializeSeq = Block<'a>;
    type SerializeMap = Block<'a>;
    type SerializeStruct = Self;
    type SerializeTuple = Impossible<(), EncodeError>;
    type SerializeTupleStruct = Self::SerializeTuple;
    type SerializeTupleVariant = Self::SerializeTuple;
    type SerializeStructVariant = Self::SerializeTuple;

    fn is_human_readable(&self) -> bool {
        false
    }

    whole_numbers! {
        serialize_i8(i8), serialize_i16(i16), serialize_i32(i32),
        serialize_u8(u8), serialize_u16(u16), serialize_u32(u32), serialize_u64(u64),
    }

    #[inline]
    fn serialize_i64(self, number: i64) -> Written {
        write_long(number, self.out);
        Ok(())
    }

    #[inline]
    fn serialize_bool(self, truth: bool) -> Written {
        self.out.push(truth.into());
        Ok(())
    }

    fn serialize_f32(self, number: f32) -> Written {
        self.out.extend_from_slice(&number.to_le_bytes());
        Ok(())
    }

    #[inline]
    fn serialize_f64(self, number: f64) -> Written {
        self.out.extend_from_slice(&number.to_le_bytes());
        Ok(())
    }

    #[inline]
    fn serialize_str(self, text: &str) -> Written {
        self.serialize_bytes(text.as_bytes())
    }

    #[inline]
    fn serialize_bytes(self, bytes: &[u8]) -> Written {
        if !self.copies {
            write_long(bytes.len() as i64, self.out);
        }
        self.out.extend_from_slice(bytes);
        Ok(())
    }

    #[inline]
    fn serialize_none(self) -> Written {
        self.serialize_i64(0)
    }

    #[inline]
    fn serialize_some<T: Serialize + ?Sized>(self, value: &T) -> Written {
        write_long(1, self.out);
        value.serialize(self)
    }

    #[inline]
    fn serialize_newtype_struct<T: Serialize + ?Sized>(
        mut self,
        name: &'static str,
        value: &T,
    ) -> Written {
        self.copies = name == READY;
        value.serialize(self)
    }

    fn serialize_unit_variant(self, _: &'static str, _: u32, word: &'static str) -> Written {
        self.serialize_str(word)
    }

    #[inline]
    fn serialize_seq(self, _: Option<usize>) -> Result<Block<'a>, EncodeError> {
        let start = self.out.len();
        self.out.push(0);
        Ok(Block {
            out: self.out,
            start,
            count: 0,
        })
    }

    #[inline]
    fn serialize_map(self, length: Option<usize>) -> Result<Block<'a>, EncodeError> {
        self.serialize_seq(length)
    }

    #[inline]
    fn serialize_struct(self, _: &'static str, _: usize) -> Result<Self, EncodeError> {
        Ok(self)
    }

    fn serialize_newtype_variant<T: Serialize + ?Sized>(
        self,
        name: &'static str,
        _: u32,
        _: &'static str,
        _: &T,
    ) -> Written {
        self.serialize_unit_struct(name)
    }

    unsupported! {
        serialize_char(char) -> ();
        serialize_unit() -> ();
        serialize_unit_struct(&'static str) -> ();
        serialize_tuple(usize) -> Self::SerializeTuple;
        serialize_tuple_struct(&'static str, usize) -> Self::SerializeTuple;
        serialize_tuple_variant(&'static str, u32, &'static str, usize) -> Self::SerializeTuple;
        serialize_struct_variant(&'static str, u32, &'static str, usize) -> Self::SerializeTuple;
    }
}

impl ser::SerializeStruct for Encoder<'_> {
    type Ok = ();
    type Error = EncodeError;

    #[inline]
    fn serialize_field<T: Serialize + ?Sized>(&mut self, _: &'static str, value: &T) -> Written {
        value.serialize(Encoder::new(self.out))
    }

    /// Only an empty `Option` or sequence is ever left out, and either is one zero.
    fn skip_field(&mut self, name: &'static str) -> Written {
        self.serialize_field(name, &0)
    }

    #[inline]
    fn end(self) -> Written {
        Ok(())
    }
}

impl ser::SerializeSeq for Block<'_> {
    type Ok = ();
    type Error = EncodeError;

    #[inline]
    fn serialize_element<T: Serialize + ?Sized>(&mut self, value: &T) -> Written {
        self.count += 1;
        value.serialize(Encoder::new(self.out))
    }

    #[inline]
    fn end(self) -> Written {
        match self.count {
            0 => return Ok(()),
            1..64 => self.out[self.start] = self.count as u8 * 2,
            _ => widen_count(self.out, self.start, self.count),
        }
        self.out.push(0);
        Ok(())
    }
}

impl ser::SerializeMap for Block<'_> {
    type Ok = ();
    type Error = EncodeError;

    fn serialize_key<T: Serialize + ?Sized>(&mut self, key: &T) -> Written {
        ser::SerializeSeq::serialize_element(self, key)
    }

    fn serialize_value<T: Serialize + ?Sized>(&mut self, value: &T) -> Written {
        value.serialize(Encoder::new(self.out))
    }

    fn end(self) -> Written {
        ser::SerializeSeq::end(self)
    }
}

#[cold]
fn widen_count(out: &mut Vec<u8>, at: usize, count: i64) {
    let mut bytes = Vec::new();
    write_long(count, &mut bytes);
    out.splice(at..=at, bytes);
}
