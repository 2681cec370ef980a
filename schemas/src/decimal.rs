//! Exact decimal numbers: how they are read from text and written to JSON and Avro.

use std::borrow::Cow;
use std::fmt;
use std::ops::Deref;
use std::str::FromStr;

use rust_decimal::Decimal as Exact;
use serde::{Deserialize, Deserializer, Serialize, Serializer, de, ser};
use serde_json::value::RawValue;

use crate::spelling::quoted;

/// The scale of every decimal in our Avro schemas.
pub const AVRO_SCALE: u32 = 9;

const POWERS: [u64; 16] = {
    let mut powers = [1; 16];
    let mut n = 1;
    while n < powers.len() {
        powers[n] = 10 * powers[n - 1];
        n += 1;
    }
    powers
};

/// An exact number. Arithmetic is that of the `rust_decimal` value inside.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Decimal(pub Exact);

impl Decimal {
    pub const ZERO: Self = Self(Exact::ZERO);
    pub const ONE: Self = Self(Exact::ONE);

    /// Reads a number with a decimal point and perhaps an exponent, as JSON writes them.
    pub fn from_literal(text: &str) -> Option<Self> {
        Exact::from_str(text)
            .or_else(|_| Exact::from_scientific(text))
            .ok()
            .map(Self)
    }

    /// Reads Avro's two's-complement bytes at the given scale.
    pub fn from_avro(bytes: &[u8], scale: u32) -> Option<Self> {
        let mut units = units_of(bytes)?;
        let mut scale = scale;
        // Nearly every number fits 64 bits, where division is several times cheaper.
        while scale > 0 && i64::try_from(units).is_err() && units % 10 == 0 {
            (units, scale) = (units / 10, scale - 1);
        }
        match i64::try_from(units) {
            Ok(0) => Some(Self::ZERO),
            Ok(mut units) => {
                for (zeros, power) in [
                    (16, 10i64.pow(16)),
                    (8, 100_000_000),
                    (4, 10_000),
                    (2, 100),
                    (1, 10),
                ] {
                    if scale >= zeros && units % power == 0 {
                        (units, scale) = (units / power, scale - zeros);
                    }
                }
                Exact::try_new(units, scale).ok().map(Self)
            }
            Err(_) => Exact::try_from_i128_with_scale(units, scale).ok().map(Self),
        }
    }

    fn to_json<S: Serializer>(self, to: S) -> Result<S::Ok, S::Error> {
        let units = self.0.mantissa();
        let scale = self.0.scale() as usize;
        // A float of at most 15 digits prints as exactly those digits.
        if let (true, Some(&power)) = (units.abs() < 1_000_000_000_000_000, POWERS.get(scale)) {
            let units = units as i64;
            let power = power as i64;
            return match units % power {
                0 => to.serialize_i64(units / power),
                _ => to.serialize_f64(units as f64 / power as f64),
            };
        }
        RawValue::from_string(self.to_string())
            .map_err(ser::Error::custom)?
            .serialize(to)
    }

    fn to_avro<S: Serializer>(self, to: S) -> Result<S::Ok, S::Error> {
        let rounded = match self.0.scale() {
            0..=AVRO_SCALE => self.0,
            _ => self.0.round_dp(AVRO_SCALE),
        };
        let units =
            rounded.mantissa() * i128::from(POWERS[(AVRO_SCALE - rounded.scale()) as usize]);
        let spare_bits = (units ^ (units >> 127)).leading_zeros() - 1;
        to.serialize_bytes(&units.to_be_bytes()[spare_bits as usize / 8..])
    }
}

/// The whole number in two's-complement bytes, if it fits.
pub(crate) fn units_of(bytes: &[u8]) -> Option<i128> {
    let sign = *bytes.first()? as i8 >> 7;
    let (padding, digits) = bytes.split_at(bytes.len().saturating_sub(16));
    let units = digits
        .iter()
        .fold(i128::from(sign), |n, byte| n << 8 | i128::from(*byte));
    (padding.iter().all(|byte| *byte as i8 == sign) && (units < 0) == (sign < 0)).then_some(units)
}

/// Reads a number as people type it: `2.5`, `2,5`, `1,250.00`, `1.250,00`, `1 250`.
/// `1,250` is refused, since its two readings are a thousand times apart.
impl FromStr for Decimal {
    type Err = String;

    #[inline]
    fn from_str(typed: &str) -> Result<Self, String> {
        Self::from_digits(typed.as_bytes()).map_or_else(|| Self::from_typed(typed), Ok)
    }
}

impl Decimal {
    /// The usual number: a few digits, perhaps with a point among them.
    #[inline]
    fn from_digits(text: &[u8]) -> Option<Self> {
        let mut units = 0;
        let mut point = None;
        for (at, byte) in Some(text)
            .filter(|text| (1..=18).contains(&text.len()))?
            .iter()
            .enumerate()
        {
            match byte {
                b'0'..=b'9' => units = units * 10 + i64::from(byte - b'0'),
                b'.' if point.is_none() && at > 0 => point = Some(at),
                _ => return None,
            }
        }
        Some(Self(Exact::new(
            units,
            point.map_or(0, |at| text.len() - at - 1) as u32,
        )))
    }

    fn from_typed(typed: &str) -> Result<Self, String> {
        let text = typed.trim();
        let not_a_number = || format!("{} is not a number", quoted(typed));
        if text.contains('_') {
            return Err(not_a_number());
        }
        if let Some(number) = Self::from_literal(text) {
            return Ok(number);
        }
        let point = text
            .rfind([',', '.'])
            .filter(|&at| !text[..at].contains(&text[at..=at]));
        let (whole, fraction) = point.map_or((text, ""), |at| (&text[..at], &text[at + 1..]));
        let groups: Vec<_> = whole
            .split([',', '.', ' ', '\u{a0}', '\u{202f}', '\''])
            .collect();
        let lead = groups[0].trim_start_matches(['-', '+']);
        let could_lead = (1..=3).contains(&lead.len()) && !lead.starts_with('0');
        if groups.len() > 1 && !(could_lead && groups[1..].iter().all(|group| group.len() == 3)) {
            return Err(not_a_number());
        }
        let number = Self::from_literal(&format!("{}.{fraction}0", groups.concat()))
            .filter(|_| text.contains(|c: char| c.is_ascii_digit()) && !text.contains(['e', 'E']))
            .ok_or_else(not_a_number)?;
        if groups.len() == 1 && could_lead && fraction.len() == 3 {
            let typed = quoted(typed);
            return Err(format!(
                "{typed} is ambiguous: write {whole}{fraction} or {whole}.{fraction}"
            ));
        }
        Ok(Self(number.0.normalize()))
    }
}

impl Deref for Decimal {
    type Target = Exact;

    fn deref(&self) -> &Exact {
        &self.0
    }
}

impl<T: Into<Exact>> From<T> for Decimal {
    fn from(number: T) -> Self {
        Self(number.into())
    }
}

impl fmt::Display for Decimal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.normalize().fmt(f)
    }
}

impl Serialize for Decimal {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        if to.is_human_readable() {
            self.to_json(to)
        } else {
            self.to_avro(to)
        }
    }
}

impl<'de> Deserialize<'de> for Decimal {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        if from.is_human_readable() {
            from.deserialize_any(AnyNumber)
        } else {
            from.deserialize_bytes(AnyNumber)
        }
    }
}

struct AnyNumber;

impl de::Visitor<'_> for AnyNumber {
    type Value = Decimal;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a number")
    }

    fn visit_i64<E: de::Error>(self, number: i64) -> Result<Decimal, E> {
        Ok(number.into())
    }

    fn visit_u64<E: de::Error>(self, number: u64) -> Result<Decimal, E> {
        Ok(number.into())
    }

    fn visit_f64<E: de::Error>(self, number: f64) -> Result<Decimal, E> {
        self.visit_str(&number.to_string())
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<Decimal, E> {
        text.parse().map_err(E::custom)
    }

    fn visit_bytes<E: de::Error>(self, bytes: &[u8]) -> Result<Decimal, E> {
        Decimal::from_avro(bytes, AVRO_SCALE)
            .ok_or_else(|| E::custom("the decimal is empty or has over 28 digits"))
    }
}

impl schemars::JsonSchema for Decimal {
    fn schema_name() -> Cow<'static, str> {
        "Decimal".into()
    }

    fn inline_schema() -> bool {
        true
    }

    fn json_schema(_: &mut schemars::SchemaGenerator) -> schemars::Schema {
        schemars::json_schema!({"type": "number"})
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_numbers_as_people_type_them() {
        let cases = [
            ("2.5", "2.5"),
            (" 2,5 ", "2.5"),
            ("0,250", "0.25"),
            ("1.250", "1.25"),
            ("1,250.50", "1250.5"),
            ("1.250,50", "1250.5"),
            ("1 250", "1250"),
            ("1,250,000", "1250000"),
            ("1250,125", "1250.125"),
            ("1e-3", "0.001"),
            ("-2,5", "-2.5"),
            ("1'250.5", "1250.5"),
        ];
        for (typed, meant) in cases {
            assert_eq!(
                typed.parse::<Decimal>().unwrap().to_string(),
                meant,
                "{typed}"
            );
        }
    }

    #[test]
    fn refuses_what_is_ambiguous_or_no_number() {
        assert!(
            "1,250"
                .parse::<Decimal>()
                .unwrap_err()
                .contains("write 1250 or 1.250")
        );
        for typed in [
            "", ",", "1,2,3", "1.2.3", "12 5", "2 kg", "NaN", "1_0", "1,5e3", "1e99",
        ] {
            assert!(
                typed
                    .parse::<Decimal>()
                    .unwrap_err()
                    .contains("not a number"),
                "{typed}"
            );
        }
    }

    #[test]
    fn writes_every_digit_as_a_json_number() {
        for digits in [
            "0",
            "50",
            "12.5",
            "33.02",
            "-0.001",
            "361.89928086144",
            "0.123456789012345",
            "33.020000000000003",
            "12345678901234567890.5",
        ] {
            assert_eq!(
                serde_json::to_string(&digits.parse::<Decimal>().unwrap()).unwrap(),
                digits
            );
        }
    }
}
