//! Writes the inside of a list or an object. A comma follows each member, and the last becomes the bracket.

use serde::ser::{self, Error as _, Serialize};
use serde_json::Error;

use super::{Writer, Written, write_name};

pub(crate) struct Members<'a> {
    out: &'a mut Vec<u8>,
    /// It is no object, but holds one text that is JSON already.
    is_raw: bool,
}

impl<'a> Members<'a> {
    #[inline(always)]
    pub(super) fn open(bracket: u8, out: &'a mut Vec<u8>) -> Self {
        out.push(bracket);
        Self { out, is_raw: false }
    }

    pub(super) fn raw(out: &'a mut Vec<u8>) -> Self {
        Self { out, is_raw: true }
    }

    #[inline(always)]
    fn add<T: Serialize + ?Sized>(&mut self, value: &T) -> Written {
        value.serialize(Writer::new(self.out))?;
        self.out.push(b',');
        Ok(())
    }

    #[inline(always)]
    fn close<const N: usize>(self, brackets: &[u8; N]) -> Written {
        self.out.pop_if(|last| *last == b',');
        self.out.extend_from_slice(brackets);
        Ok(())
    }
}

macro_rules! lists {
    ($($kind:ident::$method:ident closes $brackets:literal;)+) => {$(
        impl ser::$kind for Members<'_> {
            type Ok = ();
            type Error = Error;

            #[inline]
            fn $method<T: Serialize + ?Sized>(&mut self, value: &T) -> Written {
                self.add(value)
            }

            #[inline]
            fn end(self) -> Written {
                self.close($brackets)
            }
        }
    )+};
}

lists! {
    SerializeSeq::serialize_element closes b"]";
    SerializeTuple::serialize_element closes b"]";
    SerializeTupleStruct::serialize_field closes b"]";
    SerializeTupleVariant::serialize_field closes b"]}";
}

impl ser::SerializeMap for Members<'_> {
    type Ok = ();
    type Error = Error;

    fn serialize_key<T: Serialize + ?Sized>(&mut self, key: &T) -> Written {
        let start = self.out.len();
        key.serialize(Writer::new(self.out))?;
        match self.out[start] {
            b'"' => {}
            b'[' | b'{' | b'n' => return Err(Error::custom("key must be a string")),
            _ => {
                self.out.insert(start, b'"');
                self.out.push(b'"');
            }
        }
        self.out.push(b':');
        Ok(())
    }

    fn serialize_value<T: Serialize + ?Sized>(&mut self, value: &T) -> Written {
        self.add(value)
    }

    fn end(self) -> Written {
        self.close(b"}")
    }
}

impl ser::SerializeStruct for Members<'_> {
    type Ok = ();
    type Error = Error;

    #[inline(always)]
    fn serialize_field<T: Serialize + ?Sized>(&mut self, name: &'static str, value: &T) -> Written {
        if self.is_raw {
            return value.serialize(Writer {
                out: self.out,
                copies: true,
            });
        }
        write_name(name, self.out)?;
        self.add(value)
    }

    #[inline(always)]
    fn end(self) -> Written {
        match self.is_raw {
            true => Ok(()),
            false => self.close(b"}"),
        }
    }
}

impl ser::SerializeStructVariant for Members<'_> {
    type Ok = ();
    type Error = Error;

    fn serialize_field<T: Serialize + ?Sized>(&mut self, name: &'static str, value: &T) -> Written {
        ser::SerializeStruct::serialize_field(self, name, value)
    }

    fn end(self) -> Written {
        self.close(b"}}")
    }
}
