//! Lengths, volumes and weights as whole numbers of very small units, so that arithmetic is exact and quick.
//!
//! Every step and threshold of a tariff is a whole number of thousandths of its unit. A float that is
//! within its own noise of one is put on it. Digits finer than the small units are dropped, so that
//! thirds never add up to more than their whole.

use rust_decimal::Decimal as Exact;
use waybill_schemas::{Decimal, LengthUnit, Mass, MassUnit};

/// In nanometres.
pub type Length = u64;
/// In cubic nanometres.
pub type Volume = u128;
/// In 10⁻¹² of the tariff's unit of weight, which holds an ounce in kilograms exactly.
pub type Weight = u128;

pub const METRE: Length = 1_000_000_000;
pub const ONE_WEIGHT: Weight = POWERS[12];

/// Even a 32-bit float is right to about one part in this many.
const FLOAT_PRECISION: u128 = POWERS[7];

const POWERS: [u128; 39] = {
    let mut powers = [1; 39];
    let mut n = 1;
    while n < powers.len() {
        powers[n] = powers[n - 1] * 10;
        n += 1;
    }
    powers
};

pub const fn nanometres(unit: LengthUnit) -> Length {
    match unit {
        LengthUnit::Millimetre => METRE / 1000,
        LengthUnit::Centimetre => METRE / 100,
        LengthUnit::Metre => METRE,
        LengthUnit::Inch => 25_400_000,
        LengthUnit::Foot => 12 * 25_400_000,
        LengthUnit::Yard => 36 * 25_400_000,
    }
}

/// `number` × `factor` × 10^`shift`, rounded down.
/// The factor is below 2³², so that its product with 96 bits of digits fits.
fn shifted(number: Decimal, factor: u32, shift: i32) -> u128 {
    let digits = number.mantissa().unsigned_abs() * u128::from(factor);
    let shift = shift - number.scale() as i32;
    let power = POWERS[shift.unsigned_abs() as usize];
    match shift {
        0.. => digits.saturating_mul(power),
        _ => digits / power,
    }
}

/// `amount`, which was `written` so, without a float's noise and never nothing. `one` is the tariff's unit.
fn without_noise(amount: u128, written: Decimal, one: u128) -> u128 {
    // A number of few digits is what somebody meant.
    if written.mantissa().unsigned_abs() < FLOAT_PRECISION {
        return amount.max(1);
    }
    let thousandth = one / 1000;
    let nearest = (amount + thousandth / 2) / thousandth * thousandth;
    let is_noise = amount.abs_diff(nearest) <= amount / FLOAT_PRECISION;
    if is_noise { nearest } else { amount }.max(1)
}

/// A side that is given in `unit`, for a tariff that measures in `to`.
pub fn length(side: Decimal, unit: LengthUnit, to: LengthUnit) -> Length {
    let amount = shifted(side, (nanometres(unit) / 100_000) as u32, 5);
    without_noise(amount, side, nanometres(to).into()) as Length
}

/// `to` is kilograms or pounds.
pub fn weight(mass: Mass, to: MassUnit) -> Weight {
    const POUND: u32 = 45_359_237;
    let (factor, shift, divisor) = match (mass.unit, to) {
        (MassUnit::Pound, MassUnit::Pound) => (1, 12, 1),
        (MassUnit::Ounce, MassUnit::Pound) => (625, 8, 1),
        (MassUnit::Kilogram, MassUnit::Pound) => (1, 20, POUND),
        (MassUnit::Gram, MassUnit::Pound) => (1, 17, POUND),
        (MassUnit::Pound, _) => (POUND, 4, 1),
        (MassUnit::Ounce, _) => (POUND, 4, 16),
        (MassUnit::Kilogram, _) => (1, 12, 1),
        (MassUnit::Gram, _) => (1, 9, 1),
    };
    let amount = match divisor {
        1 => shifted(mass.value, factor, shift),
        _ => shifted(mass.value, factor, shift) / u128::from(divisor),
    };
    without_noise(amount, mass.value, ONE_WEIGHT)
}

/// Dividing 128 bits is a library call, and nearly every weight fits in 64.
pub fn divide_up(number: u128, by: u128) -> u128 {
    match (u64::try_from(number), u64::try_from(by)) {
        (_, Ok(1)) => number,
        (Ok(number), Ok(by)) => number.div_ceil(by).into(),
        _ => number.div_ceil(by),
    }
}

/// So much weight for so much volume or floor.
#[derive(Debug, Clone, Copy)]
pub struct Rate {
    pub weight: Weight,
    pub per: u128,
}

impl Rate {
    pub fn of(self, amount: u128) -> Weight {
        let Self { weight, per } = self;
        match amount.checked_mul(weight) {
            Some(product) => divide_up(product, per),
            None => amount / per * weight + (amount % per * weight).div_ceil(per),
        }
    }
}

/// A weight to nine places, as events carry it.
pub fn shown_weight(weight: Weight) -> Decimal {
    billionths(divide_up(weight, 1000))
}

pub fn shown_length(length: Length, unit: LengthUnit) -> Decimal {
    billionths(divide_up(
        u128::from(length) * 10_000,
        (nanometres(unit) / 100_000).into(),
    ))
}

fn billionths(number: u128) -> Decimal {
    let Ok(mut digits) = u64::try_from(number) else {
        return Decimal(Exact::from_i128_with_scale(number as i128, 9));
    };
    let mut scale = 9;
    for (zeros, power) in [(6, 1_000_000), (2, 100), (1, 10)] {
        if digits.is_multiple_of(power) {
            (digits, scale) = (digits / power, scale - zeros);
        }
    }
    Decimal(Exact::from_parts(
        digits as u32,
        (digits >> 32) as u32,
        0,
        false,
        scale,
    ))
}
