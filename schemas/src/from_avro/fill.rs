//! Fills a consignment in place from a datum, by following a plan.

pub(crate) use super::cursor::Cursor;
pub(crate) use super::plan::Step;
use super::scalar::{Leaf, Scalar};
use crate::fault::{Fault, append};
use crate::from_json::field::{Field, truth, whole_number};
use crate::from_json::reader::Reader;
use crate::{Contents, Date, Decimal, LengthUnit, MassUnit, Metadata, RequestedSignature, Text};

pub(crate) trait Fill: Default {
    /// Reads a value that is no union over a default. False if there was none to read.
    fn fill_plain(&mut self, step: &Step, from: &mut Cursor<'_>) -> Result<bool, Fault>;

    #[inline]
    fn fill(&mut self, step: &Step, from: &mut Cursor<'_>) -> Result<bool, Fault> {
        let step = match step {
            Step::Union(branches) => from.choice(branches)?,
            _ => step,
        };
        match step {
            Step::Absent => Ok(false),
            _ => self.fill_plain(step, from),
        }
    }
}

/// Fills a field. A blank is its default, and a fault where it has none: a unit is never guessed.
#[inline]
pub(crate) fn field<T: Fill + Field>(
    slot: &mut T,
    step: &Step,
    from: &mut Cursor<'_>,
) -> Result<(), Fault> {
    match slot.fill(step, from)? || !T::REQUIRED {
        true => Ok(()),
        false => Err(Fault::invalid("missing or blank")),
    }
}

/// Reads a record, calling `fill` with the position of each of our fields that the writer has.
#[inline]
pub(crate) fn record(
    step: &Step,
    from: &mut Cursor<'_>,
    mut fill: impl FnMut(usize, &Step, &mut Cursor<'_>) -> Result<(), Fault>,
) -> Result<bool, Fault> {
    let Step::Record(fields) = step else {
        return Err(refusal(step));
    };
    from.count_values(fields.len())?;
    for field in fields.iter() {
        let read = match field.step {
            Step::Skip(node) => from.skip(node, 1),
            ref step => fill(field.target, step, from),
        };
        read.map_err(|fault| fault.at(&*field.name))?;
    }
    Ok(true)
}

#[cold]
pub(crate) fn refusal(step: &Step) -> Fault {
    Fault::invalid(match step {
        Step::Refuse(why) => why,
        _ => "consignment.avsc does not describe this field",
    })
}

/// Reads a single value, `directly` where its type allows, or else from its spelling as JSON would.
#[inline(always)]
fn scalar<T>(
    slot: &mut T,
    step: &Step,
    from: &mut Cursor<'_>,
    directly: impl FnOnce(Scalar<'_>) -> Option<T>,
    parse: fn(&str) -> Result<T, String>,
) -> Result<bool, Fault> {
    let Step::Leaf(leaf) = step else {
        return Err(refusal(step));
    };
    let scalar = from.scalar(leaf)?;
    *slot = match (directly(scalar), scalar) {
        (Some(value), _) => value,
        (None, Scalar::Text(text)) if text.trim_ascii().is_empty() => return Ok(false),
        (None, Scalar::Text(text)) => parse(text).map_err(Fault::invalid)?,
        (None, _) => parse(&scalar.spelling()?).map_err(Fault::invalid)?,
    };
    Ok(true)
}

macro_rules! scalars {
    ($($kind:ty, $parse:expr, $directly:expr;)+) => {$(
        impl Fill for $kind {
            fn fill_plain(&mut self, step: &Step, from: &mut Cursor<'_>) -> Result<bool, Fault> {
                scalar(self, step, from, $directly, $parse)
            }
        }
    )+};
}

scalars! {
    Decimal, str::parse, |scalar| match scalar {
        Scalar::Decimal(units, scale) => Decimal::from_avro(units, scale.try_into().ok()?),
        Scalar::Whole(number) => Some(number.into()),
        _ => None,
    };
    Date, str::parse, |scalar| match scalar {
        Scalar::Days(days) | Scalar::Whole(days) => Date::of_days(days.try_into().ok()?),
        _ => None,
    };
    u32, whole_number, |scalar| match scalar {
        Scalar::Whole(number) => number.try_into().ok(),
        _ => None,
    };
    bool, truth, |scalar| match scalar {
        Scalar::Boolean(truth) => Some(truth),
        _ => None,
    };
    Contents, str::parse, |_| None;
    RequestedSignature, str::parse, |_| None;
    MassUnit, str::parse, |_| None;
    LengthUnit, str::parse, |_| None;
}

impl Fill for Text {
    #[inline]
    fn fill_plain(&mut self, step: &Step, from: &mut Cursor<'_>) -> Result<bool, Fault> {
        *self = match step {
            Step::Leaf(Leaf::String | Leaf::Bytes(None)) => from.text()?.into(),
            _ => converted(step, from)?,
        };
        Ok(true)
    }
}

fn converted(step: &Step, from: &mut Cursor<'_>) -> Result<Text, Fault> {
    match step {
        Step::Leaf(leaf) => from.scalar(leaf)?.spelling(),
        _ => Err(refusal(step)),
    }
}

impl<T: Fill> Fill for Option<T> {
    #[inline]
    fn fill_plain(&mut self, step: &Step, from: &mut Cursor<'_>) -> Result<bool, Fault> {
        if !self.get_or_insert_default().fill_plain(step, from)? {
            *self = None;
        }
        Ok(true)
    }
}

impl<T: Fill> Fill for Vec<T> {
    fn fill_plain(&mut self, step: &Step, from: &mut Cursor<'_>) -> Result<bool, Fault> {
        let Step::Array(item) = step else {
            return Err(refusal(step));
        };
        from.entries(|from| append(self)?.fill(item, from).map(drop))?;
        Ok(true)
    }
}

impl Fill for Metadata {
    fn fill_plain(&mut self, step: &Step, from: &mut Cursor<'_>) -> Result<bool, Fault> {
        match *step {
            Step::Pairs => from.entries(|from| {
                *append(&mut self.0)? = (from.text()?.into(), from.text()?.into());
                Ok(())
            })?,
            Step::PairsFromJson(node) => {
                let mut json = Vec::new();
                from.write_json(node, &mut json)?;
                Reader::new(&String::from_utf8_lossy(&json)).whole(self)?;
            }
            _ => return Err(refusal(step)),
        }
        Ok(true)
    }
}
