//! Writes JSON as serde_json would. A field's name is checked when the program is compiled, and a
//! [`Ready`](crate::Ready) piece is only copied.

mod members;

use serde::ser::{self, Serialize};
use serde_json::Error;

use crate::plain_text::is_plain;
use crate::ready::READY;
use members::Members;

/// The name under which a `serde_json::value::RawValue` hands over its text.
const RAW_VALUE: &str = "$serde_json::private::RawValue";

type Written = Result<(), Error>;

pub(crate) struct Writer<'a> {
    out: &'a mut Vec<u8>,
    /// The text or bytes to come are JSON already.
    copies: bool,
}

impl<'a> Writer<'a> {
    #[inline(always)]
    pub(crate) fn new(out: &'a mut Vec<u8>) -> Self {
        Self { out, copies: false }
    }

    #[inline(always)]
    fn put(self, json: &[u8]) -> Written {
        self.out.extend_from_slice(json);
        Ok(())
    }

    /// Opens the object of one field in which serde puts a variant that holds something.
    fn variant(self, name: &str) -> Result<Self, Error> {
        self.out.push(b'{');
        write_name(name, self.out)?;
        Ok(self)
    }
}

/// Never inlined: an event has a hundred strings, and their code would not stay in the cache.
#[inline(never)]
fn write_text(text: &str, out: &mut Vec<u8>) -> Written {
    if !is_plain(text.as_bytes()) {
        return serde_json::to_writer(out, text);
    }
    out.reserve(text.len() + 2);
    out.push(b'"');
    out.extend_from_slice(text.as_bytes());
    out.push(b'"');
    Ok(())
}

/// For a name that is a constant, the compiler reduces this to stores of constant bytes. A piece
/// that was put together first would be read back before its stores had landed, which stalls.
#[inline(always)]
fn write_name(name: &str, out: &mut Vec<u8>) -> Written {
    const QUOTES: [u8; 32] = [b'"'; 32];
    let length = name.len() + 3;
    if length > QUOTES.len() || !is_plain(name.as_bytes()) {
        write_text(name, out)?;
        out.push(b':');
        return Ok(());
    }
    let start = out.len();
    out.extend_from_slice(&QUOTES[..length]);
    let piece = &mut out[start..][..length];
    piece[1..length - 2].copy_from_slice(name.as_bytes());
    piece[length - 1] = b':';
    Ok(())
}

macro_rules! whole_numbers {
    ($($method:ident($kind:ty),)+) => {$(
        fn $method(self, number: $kind) -> Written {
            self.put(itoa::Buffer::new().format(number).as_bytes())
        }
    )+};
}

macro_rules! floats {
    ($($method:ident($kind:ty),)+) => {$(
        fn $method(self, number: $kind) -> Written {
            match number.is_finite() {
                true => self.put(zmij::Buffer::new().format_finite(number).as_bytes()),
                false => self.serialize_unit(),
            }
        }
    )+};
}

impl<'a> ser::Serializer for Writer<'a> {
    type Ok = ();
    type Error = Error;
    type SerializeSeq = Members<'a>;
    type SerializeTuple = Members<'a>;
    type SerializeTupleStruct = Members<'a>;
    type SerializeTupleVariant = Members<'a>;
    type SerializeMap = Members<'a>;
    type SerializeStruct = Members<'a>;
    type SerializeStructVariant = Members<'a>;

    whole_numbers! {
        serialize_i8(i8), serialize_i16(i16), serialize_i32(i32), serialize_i64(i64), serialize_i128(i128),
        serialize_u8(u8), serialize_u16(u16), serialize_u32(u32), serialize_u64(u64), serialize_u128(u128),
    }

    floats! { serialize_f32(f32), serialize_f64(f64), }

    #[inline]
    fn serialize_bool(self, truth: bool) -> Written {
        match truth {
            true => self.put(b"true"),
            false => self.put(b"false"),
        }
    }

    fn serialize_char(self, letter: char) -> Written {
        self.serialize_str(letter.encode_utf8(&mut [0; 4]))
    }

    #[inline]
    fn serialize_str(self, text: &str) -> Written {
        match self.copies {
            true => self.put(text.as_bytes()),
            false => write_text(text, self.out),
        }
    }

    #[inline]
    fn serialize_bytes(self, bytes: &[u8]) -> Written {
        match self.copies {
            true => self.put(bytes),
            false => self.collect_seq(bytes),
        }
    }

    #[inline]
    fn serialize_none(self) -> Written {
        self.serialize_unit()
    }

    #[inline]
    fn serialize_some<T: Serialize + ?Sized>(self, value: &T) -> Written {
        value.serialize(self)
    }

    #[inline]
    fn serialize_unit(self) -> Written {
        self.put(b"null")
    }

    fn serialize_unit_struct(self, _: &'static str) -> Written {
        self.serialize_unit()
    }

    fn serialize_unit_variant(self, _: &'static str, _: u32, word: &'static str) -> Written {
        self.serialize_str(word)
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

    fn serialize_newtype_variant<T: Serialize + ?Sized>(
        self,
        _: &'static str,
        _: u32,
        variant: &'static str,
        value: &T,
    ) -> Written {
        let writer = self.variant(variant)?;
        value.serialize(Writer::new(writer.out))?;
        writer.put(b"}")
    }

    #[inline]
    fn serialize_seq(self, _: Option<usize>) -> Result<Members<'a>, Error> {
        Ok(Members::open(b'[', self.out))
    }

    fn serialize_tuple(self, _: usize) -> Result<Members<'a>, Error> {
        self.serialize_seq(None)
    }

    fn serialize_tuple_struct(self, _: &'static str, _: usize) -> Result<Members<'a>, Error> {
        self.serialize_seq(None)
    }

    fn serialize_tuple_variant(
        self,
        _: &'static str,
        _: u32,
        variant: &'static str,
        _: usize,
    ) -> Result<Members<'a>, Error> {
        self.variant(variant)?.serialize_seq(None)
    }

    #[inline]
    fn serialize_map(self, _: Option<usize>) -> Result<Members<'a>, Error> {
        Ok(Members::open(b'{', self.out))
    }

    #[inline(always)]
    fn serialize_struct(self, name: &'static str, _: usize) -> Result<Members<'a>, Error> {
        match name {
            RAW_VALUE => Ok(Members::raw(self.out)),
            _ => self.serialize_map(None),
        }
    }

    fn serialize_struct_variant(
        self,
        _: &'static str,
        _: u32,
        variant: &'static str,
        _: usize,
    ) -> Result<Members<'a>, Error> {
        self.variant(variant)?.serialize_map(None)
    }
}
