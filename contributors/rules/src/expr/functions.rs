//! The operators and functions: the types that each takes and gives, and what it computes.

use rust_decimal::{Decimal as Exact, RoundingStrategy};
use waybill_schemas::{LengthUnit, MassUnit, Text};

use super::{Step, Type, Value};

/// Each takes one argument or two.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Function {
    Not,
    Negate,
    Add,
    Subtract,
    Multiply,
    Divide,
    Remainder,
    In,
    Index,
    Has,
    Size,
    Contains,
    StartsWith,
    EndsWith,
    Lower,
    Upper,
    Trim,
    String,
    Int,
    Decimal,
    Timestamp,
    Abs,
    Round,
    Min,
    Max,
    Sum,
    Kilograms,
    Centimetres,
}

/// A name, what it computes, its parameters and its result. The first that fits is taken.
pub(super) type Signature = (&'static str, Function, &'static [Type], Type);

/// A parameter that is `Any` takes anything. Lists are checked apart, in [`Function::on_list`].
#[rustfmt::skip]
pub(super) const SIGNATURES: &[Signature] = {
    use Function as F;
    use Type::{Any, Bool, Decimal, Duration, Int, Text, Time};
    &[
        ("!", F::Not, &[Bool], Bool),
        ("-", F::Negate, &[Int], Int),
        ("-", F::Negate, &[Decimal], Decimal),
        ("-", F::Negate, &[Duration], Duration),
        ("+", F::Add, &[Int, Int], Int),
        ("+", F::Add, &[Decimal, Decimal], Decimal),
        ("+", F::Add, &[Text, Text], Text),
        ("+", F::Add, &[Time, Duration], Time),
        ("+", F::Add, &[Duration, Duration], Duration),
        ("-", F::Subtract, &[Int, Int], Int),
        ("-", F::Subtract, &[Decimal, Decimal], Decimal),
        ("-", F::Subtract, &[Time, Time], Duration),
        ("-", F::Subtract, &[Time, Duration], Time),
        ("-", F::Subtract, &[Duration, Duration], Duration),
        ("*", F::Multiply, &[Int, Int], Int),
        ("*", F::Multiply, &[Decimal, Decimal], Decimal),
        ("*", F::Multiply, &[Decimal, Duration], Duration),
        ("*", F::Multiply, &[Duration, Decimal], Duration),
        ("/", F::Divide, &[Decimal, Decimal], Decimal),
        ("/", F::Divide, &[Duration, Duration], Decimal),
        ("%", F::Remainder, &[Int, Int], Int),
        ("%", F::Remainder, &[Decimal, Decimal], Decimal),
        ("has", F::Has, &[Any], Bool),
        ("size", F::Size, &[Text], Int),
        ("contains", F::Contains, &[Text, Text], Bool),
        ("startsWith", F::StartsWith, &[Text, Text], Bool),
        ("endsWith", F::EndsWith, &[Text, Text], Bool),
        ("lower", F::Lower, &[Text], Text),
        ("upper", F::Upper, &[Text], Text),
        ("trim", F::Trim, &[Text], Text),
        ("string", F::String, &[Any], Text),
        ("int", F::Int, &[Decimal], Int),
        ("int", F::Int, &[Text], Int),
        ("decimal", F::Decimal, &[Decimal], Decimal),
        ("decimal", F::Decimal, &[Text], Decimal),
        ("timestamp", F::Timestamp, &[Text], Time),
        ("abs", F::Abs, &[Int], Int),
        ("abs", F::Abs, &[Decimal], Decimal),
        ("round", F::Round, &[Decimal], Int),
        ("round", F::Round, &[Decimal, Int], Decimal),
        ("min", F::Min, &[Int, Int], Int),
        ("min", F::Min, &[Decimal, Decimal], Decimal),
        ("max", F::Max, &[Int, Int], Int),
        ("max", F::Max, &[Decimal, Decimal], Decimal),
        ("kg", F::Kilograms, &[Decimal, Text], Decimal),
        ("cm", F::Centimetres, &[Decimal, Text], Decimal),
    ]
};

impl Function {
    /// The function of this name that takes lists, and its result.
    pub(super) fn on_list(name: &str, arguments: &[Type]) -> Option<(Self, Type)> {
        match (name, arguments) {
            ("size", [Type::List(_) | Type::Map(_)]) => Some((Self::Size, Type::Int)),
            ("sum", [list]) => {
                let member = list.member().filter(|member| Type::Decimal.accepts(member));
                Some((Self::Sum, member?))
            }
            ("+", [one @ Type::List(_), other]) => Some((Self::Add, one.join(other)?)),
            _ => None,
        }
    }

    /// `None` is a missing result: of a missing argument, a division by zero or an overflow.
    pub(crate) fn apply(self, a: &Value, b: &Value) -> Option<Value> {
        let number = |value: &Value| Some(value.as_number()?.0);
        Some(match self {
            Self::Not => matches!(a, Value::Bool(_)).then(|| !a.is_true())?.into(),
            Self::Negate => (-number(a)?).into(),
            Self::Add => add(a, b)?,
            Self::Subtract => match (a, b) {
                (Value::Time(a), Value::Time(b)) => a.checked_sub(*b)?.into(),
                _ => add(a, &(-number(b)?).into())?,
            },
            Self::Multiply => number(a)?.checked_mul(number(b)?)?.into(),
            Self::Divide => number(a)?.checked_div(number(b)?)?.into(),
            Self::Remainder => number(a)?.checked_rem(number(b)?)?.into(),
            Self::In => match b {
                Value::Record(_) => Self::Has.apply(&Self::Index.apply(b, a)?, b)?,
                _ => (!a.is_null()).then_some(b.as_list()?.contains(a))?.into(),
            },
            Self::Index => a.at(&[Step::to(b)?]).clone(),
            Self::Has => (!a.is_null()).into(),
            Self::Size => i64::try_from(size(a)?).ok()?.into(),
            Self::Contains => a.as_text()?.contains(b.as_text()?).into(),
            Self::StartsWith => a.as_text()?.starts_with(b.as_text()?).into(),
            Self::EndsWith => a.as_text()?.ends_with(b.as_text()?).into(),
            Self::Lower => Value::Text(Text::from_str_to_lowercase(a.as_text()?)),
            Self::Upper => Value::Text(Text::from_str_to_uppercase(a.as_text()?)),
            Self::Trim => a.as_text()?.trim().into(),
            Self::String => Value::Text((!a.is_null()).then(|| a.to_string())?.into()),
            Self::Int => number(&Self::Decimal.apply(a, b)?)?.trunc().into(),
            Self::Decimal => Value::Number(a.as_number().or_else(|| a.as_text()?.parse().ok())?),
            Self::Timestamp => Value::Time(a.as_time()?),
            Self::Abs => number(a)?.abs().into(),
            Self::Round => {
                let places = u32::try_from(b.as_int().unwrap_or(0)).ok()?;
                let half_up = RoundingStrategy::MidpointAwayFromZero;
                number(a)?.round_dp_with_strategy(places, half_up).into()
            }
            Self::Min => number(a)?.min(number(b)?).into(),
            Self::Max => number(a)?.max(number(b)?).into(),
            Self::Sum => {
                let mut known = a.as_list()?.iter().filter_map(number);
                known.try_fold(Exact::ZERO, Exact::checked_add)?.into()
            }
            Self::Kilograms => {
                let unit: MassUnit = b.as_text()?.parse().ok()?;
                number(a)?.checked_mul(unit.in_kilograms())?.into()
            }
            Self::Centimetres => {
                let unit: LengthUnit = b.as_text()?.parse().ok()?;
                number(a)?.checked_mul(unit.in_centimetres())?.into()
            }
        })
    }
}

/// Text and lists stop at a size, so that a rule that keeps doubling one cannot use up the memory.
fn add(a: &Value, b: &Value) -> Option<Value> {
    let fits = |length: usize| length <= crate::limits::JOINED_LENGTH;
    Some(match (a, b) {
        (Value::Number(a), Value::Number(b)) => a.checked_add(b.0)?.into(),
        (Value::Time(time), _) => Value::Time(time.checked_add(b.as_int()?)?),
        (Value::Text(a), Value::Text(b)) if fits(a.len() + b.len()) => Value::Text(a.clone() + b),
        (Value::List(a), Value::List(b)) if fits(a.len() + b.len()) => {
            Value::List(a.iter().chain(b.iter()).cloned().collect())
        }
        _ => return None,
    })
}

fn size(value: &Value) -> Option<usize> {
    match value {
        Value::Text(text) => Some(text.chars().count()),
        Value::List(members) => Some(members.len()),
        Value::Record(fields) => Some(fields.len()),
        _ => None,
    }
}

impl Step {
    pub(super) fn to(key: &Value) -> Option<Self> {
        match key {
            Value::Text(name) => Some(Self::Field(name.clone())),
            index => Some(Self::Index(index.as_int()?.try_into().ok()?)),
        }
    }
}
