//! Reads each kind of input field from JSON as senders write it: numbers in quotes, postcodes
//! without, null or blank for nothing.

use std::borrow::Cow;
use std::fmt;
use std::marker::PhantomData;

use serde::de::{self, Deserialize, Deserializer, Error, Visitor};
use serde_json::value::RawValue;

use crate::spelling::quoted;
use crate::{
    Contents, Date, Decimal, LengthUnit, MassUnit, Metadata, RequestedSignature, Text, limits,
};

pub(crate) trait Field: Sized {
    /// `None` is null or blank.
    fn read<'de, D: Deserializer<'de>>(from: D) -> Result<Option<Self>, D::Error>;

    /// What a missing field means. `None` makes the field required.
    fn absent() -> Option<Self> {
        None
    }
}

/// Lets serde drive [`Field::read`].
pub(crate) struct Read<T>(pub Option<T>);

impl<'de, T: Field> Deserialize<'de> for Read<T> {
    #[inline]
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        T::read(from).map(Self)
    }
}

/// The text of a JSON string, or the literal spelling of any other value.
pub fn spelling(raw: &str) -> serde_json::Result<Cow<'_, str>> {
    match raw.strip_prefix('"') {
        Some(_) if raw.as_bytes().contains(&b'\\') => serde_json::from_str(raw).map(Cow::Owned),
        Some(text) => Ok(Cow::Borrowed(&text[..text.len() - 1])),
        None => Ok(Cow::Borrowed(raw)),
    }
}

/// Reads a single value through its spelling, so that no number passes through a float.
#[inline]
fn scalar<'de, T, D: Deserializer<'de>>(
    from: D,
    parse: impl FnOnce(&str) -> Result<T, String>,
) -> Result<Option<T>, D::Error> {
    let raw = <&RawValue>::deserialize(from)?.get();
    match raw.as_bytes()[0] {
        b'n' => return Ok(None),
        b'[' | b'{' => {
            return Err(Error::custom(
                "expected a single value, not a list or an object",
            ));
        }
        _ => {}
    }
    let text =
        spelling(raw).map_err(|_| Error::custom("the text holds half of a \\u surrogate pair"))?;
    match text.trim_ascii().is_empty() {
        true => Ok(None),
        false => parse(&text).map(Some).map_err(Error::custom),
    }
}

macro_rules! scalars {
    ($($kind:ty, $absent:expr, $parse:expr;)+) => {$(
        impl Field for $kind {
            fn read<'de, D: Deserializer<'de>>(from: D) -> Result<Option<Self>, D::Error> {
                scalar(from, $parse)
            }

            fn absent() -> Option<Self> {
                $absent
            }
        }
    )+};
}

// Blank text is left for validation to refuse, since it does so for Avro too.
scalars! {
    Text, Some(Text::default()), |text| Ok(text.into());
    Decimal, None, str::parse;
    Date, None, str::parse;
    MassUnit, None, str::parse;
    LengthUnit, None, str::parse;
    Contents, Some(Contents::default()), str::parse;
    RequestedSignature, Some(RequestedSignature::default()), str::parse;
    u32, None, whole_number;
    bool, None, truth;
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
    let is = |words: [&str; 3]| {
        words
            .iter()
            .any(|word| text.trim_ascii().eq_ignore_ascii_case(word))
    };
    match (is(["true", "yes", "1"]), is(["false", "no", "0"])) {
        (false, false) => Err(format!("{} is neither true nor false", quoted(text))),
        (yes, _) => Ok(yes),
    }
}

impl<T: Field> Field for Option<T> {
    #[inline]
    fn read<'de, D: Deserializer<'de>>(from: D) -> Result<Option<Self>, D::Error> {
        T::read(from).map(Some)
    }

    fn absent() -> Option<Self> {
        Some(None)
    }
}

impl<T: Field> Field for Vec<T> {
    fn read<'de, D: Deserializer<'de>>(from: D) -> Result<Option<Self>, D::Error> {
        from.deserialize_any(List(PhantomData)).map(Some)
    }

    fn absent() -> Option<Self> {
        Some(Vec::new())
    }
}

struct List<T>(PhantomData<T>);

impl<'de, T: Field> Visitor<'de> for List<T> {
    type Value = Vec<T>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a list")
    }

    fn visit_unit<E>(self) -> Result<Vec<T>, E> {
        Ok(Vec::new())
    }

    fn visit_seq<A: de::SeqAccess<'de>>(self, mut entries: A) -> Result<Vec<T>, A::Error> {
        let mut list = Vec::new();
        while let Some(Read(entry)) = entries.next_element()? {
            if list.len() == limits::ITEMS {
                return Err(Error::custom(format_args!(
                    "more than the limit of {} entries",
                    limits::ITEMS
                )));
            }
            list.push(
                entry
                    .or_else(T::absent)
                    .ok_or_else(|| Error::custom("an entry is null"))?,
            );
        }
        Ok(list)
    }
}

impl Field for Metadata {
    fn read<'de, D: Deserializer<'de>>(from: D) -> Result<Option<Self>, D::Error> {
        #[derive(serde::Deserialize)]
        #[serde(transparent)]
        struct Object(#[serde(deserialize_with = "Metadata::read::<Spelt, _>")] Metadata);

        Ok(Option::<Object>::deserialize(from)?.map(|object| object.0))
    }

    fn absent() -> Option<Self> {
        Some(Self::default())
    }
}

struct Spelt(Text);

impl<'de> Deserialize<'de> for Spelt {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        let raw = <&RawValue>::deserialize(from)?.get();
        Ok(Self(spelling(raw).map_or_else(|_| raw.into(), Text::from)))
    }
}

impl From<Spelt> for Text {
    fn from(spelt: Spelt) -> Self {
        spelt.0
    }
}
