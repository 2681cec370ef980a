//! Single values of every Avro type: how each is read, and how it is spelt as text.

use std::fmt;
use std::sync::Arc;

use jiff::Timestamp;

use super::cursor::Cursor;
use crate::fault::Fault;
use crate::{Date, Decimal, Text};

/// A type that holds no other. A `size` makes it a `fixed`.
#[derive(Debug, Clone)]
pub(crate) enum Leaf {
    Null,
    Boolean,
    Int,
    Long,
    Float,
    Double,
    String,
    Enum(Arc<[Text]>),
    Bytes(Option<usize>),
    Uuid(Option<usize>),
    Decimal {
        size: Option<usize>,
        scale: i32,
    },
    BigDecimal,
    /// Debezium's record of a scale and the units, for a column with no scale of its own.
    VariableScaleDecimal,
    Date,
    Timestamp {
        nanos: i32,
    },
}

#[derive(Clone, Copy)]
pub(super) enum Scalar<'a> {
    Null,
    Boolean(bool),
    Whole(i64),
    Float(f32),
    Double(f64),
    Text(&'a str),
    Bytes(&'a [u8]),
    Uuid([u8; 16]),
    /// Two's-complement units, and the number of decimal places.
    Decimal(&'a [u8], i32),
    Days(i64),
    /// Ticks since 1970, and the nanoseconds in each.
    Ticks(i64, i32),
}

impl<'a> Cursor<'a> {
    #[inline(always)]
    pub(super) fn scalar<'s>(&mut self, leaf: &'s Leaf) -> Result<Scalar<'s>, Fault>
    where
        'a: 's,
    {
        Ok(match *leaf {
            Leaf::Null => Scalar::Null,
            Leaf::Boolean => match self.array()? {
                [byte @ ..2] => Scalar::Boolean(byte == 1),
                _ => return Err(Fault::malformed("a boolean is neither 0 nor 1")),
            },
            Leaf::Int | Leaf::Long => Scalar::Whole(self.long()?),
            Leaf::Float => Scalar::Float(f32::from_le_bytes(self.array()?)),
            Leaf::Double => Scalar::Double(f64::from_le_bytes(self.array()?)),
            Leaf::String => Scalar::Text(self.text()?),
            Leaf::Enum(ref symbols) => Scalar::Text(self.choice(symbols)?),
            Leaf::Bytes(size) => Scalar::Bytes(self.sized(size)?),
            Leaf::Uuid(size) => Scalar::Uuid(
                self.sized(size)?
                    .try_into()
                    .map_err(|_| Fault::malformed("a UUID is not 16 bytes"))?,
            ),
            Leaf::Decimal { size, scale } => Scalar::Decimal(self.sized(size)?, scale),
            Leaf::BigDecimal => self.big_decimal()?,
            Leaf::VariableScaleDecimal => {
                let scale = scale_of(self.long()?)?;
                Scalar::Decimal(self.bytes()?, scale)
            }
            Leaf::Date => Scalar::Days(self.long()?),
            Leaf::Timestamp { nanos } => Scalar::Ticks(self.long()?, nanos),
        })
    }

    #[inline]
    fn sized(&mut self, size: Option<usize>) -> Result<&'a [u8], Fault> {
        match size {
            Some(size) => self.take(size),
            None => self.bytes(),
        }
    }

    fn big_decimal(&mut self) -> Result<Scalar<'a>, Fault> {
        let mut inner = Cursor::new(self.bytes()?, self.schema);
        let units = inner.bytes()?;
        let scale = inner.long()?;
        inner.finish()?;
        Ok(Scalar::Decimal(units, scale_of(scale)?))
    }
}

fn scale_of(places: i64) -> Result<i32, Fault> {
    places
        .try_into()
        .map_err(|_| Fault::malformed("a decimal's scale is out of range"))
}

impl Scalar<'_> {
    /// The value as a person would type it. A float is the shortest decimal that reads back as itself.
    pub fn spelling(self) -> Result<Text, Fault> {
        let out_of_range = || Fault::invalid("the date is out of range");
        Ok(match self {
            Self::Null => Text::default(),
            Self::Boolean(truth) => spell(truth),
            Self::Whole(number) => spell(number),
            Self::Float(number) if !number.is_finite() => spell(number),
            Self::Double(number) if !number.is_finite() => spell(number),
            Self::Float(number) => compact_str::ToCompactString::to_compact_string(&number),
            Self::Double(number) => compact_str::ToCompactString::to_compact_string(&number),
            Self::Text(text) => text.into(),
            Self::Bytes(bytes) => Text::from_utf8_lossy(bytes),
            Self::Uuid(bytes) => spell(Uuid(bytes)),
            Self::Decimal(units, scale) => spell_decimal(units, scale)?,
            Self::Days(days) => spell(
                days.try_into()
                    .ok()
                    .and_then(Date::of_days)
                    .ok_or_else(out_of_range)?,
            ),
            Self::Ticks(ticks, nanos) => {
                let since =
                    jiff::SignedDuration::from_nanos_i128(i128::from(ticks) * i128::from(nanos));
                spell(Timestamp::from_duration(since).map_err(|_| out_of_range())?)
            }
        })
    }
}

fn spell(value: impl fmt::Display) -> Text {
    compact_str::format_compact!("{value}")
}

fn spell_decimal(units: &[u8], scale: i32) -> Result<Text, Fault> {
    if let Some(number) = scale
        .try_into()
        .ok()
        .and_then(|scale| Decimal::from_avro(units, scale))
    {
        return Ok(spell(number));
    }
    let units = crate::decimal::units_of(units)
        .ok_or_else(|| Fault::invalid("the decimal is empty or has over 38 digits"))?;
    Ok(compact_str::format_compact!(
        "{units}e{}",
        -i64::from(scale)
    ))
}

pub(crate) struct Uuid(pub [u8; 16]);

impl fmt::Display for Uuid {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        apache_avro::Uuid::from_bytes(self.0).fmt(f)
    }
}
