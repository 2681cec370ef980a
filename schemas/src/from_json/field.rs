//! Reads each kind of input field from JSON as senders write it: numbers in quotes, postcodes
//! without, null or blank for nothing.

use jiter::Peek;

use super::reader::Reader;
use crate::fault::{Fault, append};
use crate::spelling::{self, quoted};
use crate::{Contents, Date, Decimal, LengthUnit, MassUnit, Metadata, RequestedSignature, Text};

pub(crate) trait Field: Default {
    /// Whether the default will not do for a missing field. A unit is never guessed.
    const REQUIRED: bool;

    /// Reads a value that is not null over the default. False if it was blank.
    fn read(&mut self, next: Peek, from: &mut Reader<'_>) -> Result<bool, Fault>;
}

macro_rules! scalars {
    ($($kind:ty, $required:literal, $parse:expr;)+) => {$(
        impl Field for $kind {
            const REQUIRED: bool = $required;

            #[inline]
            fn read(&mut self, next: Peek, from: &mut Reader<'_>) -> Result<bool, Fault> {
                let parse: fn(&str) -> Result<Self, String> = $parse;
                let text = from.scalar(next)?;
                if text.trim_ascii_start().is_empty() {
                    return Ok(false);
                }
                *self = parse(text).map_err(Fault::invalid)?;
                Ok(true)
            }
        }
    )+};
}

// Missing text is left for validation to refuse, since it does so for Avro too.
scalars! {
    Text, false, |text| Ok(text.into());
    Decimal, true, str::parse;
    Date, true, str::parse;
    MassUnit, true, str::parse;
    LengthUnit, true, str::parse;
    Contents, false, str::parse;
    RequestedSignature, false, str::parse;
    u32, true, whole_number;
    bool, true, truth;
}

pub(crate) fn whole_number(text: &str) -> Result<u32, String> {
    let number: Decimal = text.parse()?;
    let whole = number
        .is_integer()
        .then(|| number.0.try_into().ok())
        .flatten();
    whole.ok_or_else(|| format!("{} is not a count", quoted(text)))
}

pub(crate) fn truth(text: &str) -> Result<bool, String> {
    spelling::truth(text).ok_or_else(|| format!("{} is neither true nor false", quoted(text)))
}

impl<T: Field> Field for Option<T> {
    const REQUIRED: bool = false;

    #[inline]
    fn read(&mut self, next: Peek, from: &mut Reader<'_>) -> Result<bool, Fault> {
        if !self.get_or_insert_default().read(next, from)? {
            *self = None;
        }
        Ok(true)
    }
}

impl<T: Field> Field for Vec<T> {
    const REQUIRED: bool = false;

    fn read(&mut self, next: Peek, from: &mut Reader<'_>) -> Result<bool, Fault> {
        let mut entry = from.open_list(next)?;
        while let Some(next) = entry {
            let index = self.len();
            if !from.within(index, next, append(self)?)? && T::REQUIRED {
                return Err(Fault::invalid("an entry is null"));
            }
            entry = from.json.next_entry()?;
        }
        Ok(true)
    }
}

impl Field for Metadata {
    const REQUIRED: bool = false;

    fn read(&mut self, next: Peek, from: &mut Reader<'_>) -> Result<bool, Fault> {
        let mut has_key = from.open_object(next)?;
        while has_key {
            let name = from.json.key()?.into();
            let next = from.json.peek()?;
            *append(&mut self.0)? = (name, from.json.spelling(next)?.into());
            has_key = from.json.has_next_key()?;
        }
        Ok(true)
    }
}
