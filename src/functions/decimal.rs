//! Decimal arithmetic: the type of a result, and its digits. Halves round away from zero.

use arrow::array::ArrayRef;
use arrow::datatypes::i256;

use super::call::{Call, out_of_range};
use super::digits::Digits;
use crate::error::{Error, ErrorKind, Result};
use crate::plan::{Arithmetic, Type};

pub const MAX_PRECISION: u8 = 38;
const MIN_QUOTIENT_SCALE: u8 = 6;

const POWERS_OF_TEN: [i128; MAX_PRECISION as usize + 1] = {
    let mut powers = [1; _];
    let mut exponent = 1;
    while exponent < powers.len() {
        powers[exponent] = powers[exponent - 1] * 10;
        exponent += 1;
    }
    powers
};

pub fn ten_to(exponent: u8) -> i128 {
    POWERS_OF_TEN[usize::from(exponent)]
}

/// The precision and scale of a decimal, or of the decimal that an integer coerces to.
pub fn layout(ty: &Type) -> (u8, u8) {
    match ty {
        Type::Decimal { precision, scale } => (*precision, *scale),
        Type::TinyInt => (3, 0),
        Type::SmallInt => (5, 0),
        Type::Integer => (10, 0),
        Type::BigInt => (19, 0),
        _ => (1, 0),
    }
}

pub fn fits(digits: i128, precision: u8) -> bool {
    digits.unsigned_abs() < ten_to(precision) as u128
}

pub fn checked(digits: Option<i128>) -> Result<i128> {
    digits
        .filter(|digits| fits(*digits, MAX_PRECISION))
        .ok_or_else(|| out_of_range("Decimal overflow"))
}

#[cold]
pub fn division_by_zero() -> Error {
    ErrorKind::DivisionByZero.because("Division by zero")
}

/// `divisor` is positive.
pub fn divide_rounding(dividend: i128, divisor: i128) -> i128 {
    let half = divisor / 2;
    let (magnitude, divisor) = (dividend.unsigned_abs() + half as u128, divisor as u128);
    (magnitude / divisor) as i128 * dividend.signum()
}

pub fn rescale(digits: i128, from: u8, to: u8) -> Option<i128> {
    match to.checked_sub(from) {
        Some(added) => digits.checked_mul(ten_to(added)),
        None => Some(divide_rounding(digits, ten_to(from - to))),
    }
}

/// The largest integer below which a double holds every integer.
const EXACT_IN_DOUBLE: u128 = 1 << 53;

pub fn to_double(digits: i128, scale: u8) -> f64 {
    if digits.unsigned_abs() < EXACT_IN_DOUBLE && scale <= 18 {
        return digits as i64 as f64 / ten_to(scale) as i64 as f64;
    }
    format!("{digits}e-{scale}").parse().unwrap_or(f64::NAN)
}

/// Rounds the number that a double prints as, so 1.005 goes up although the double lies below it.
#[inline]
pub fn from_double(value: f64, scale: u8) -> Option<i128> {
    if scale <= 18 {
        let scaled = value * ten_to(scale) as i64 as f64;
        let nearest = (scaled + 0.5f64.copysign(scaled)) as i64;
        // At this size the product is off by far less than its distance from a half.
        if scaled.abs() < 1e13 && (scaled - nearest as f64).abs() < 0.49 {
            return Some(nearest.into());
        }
    }
    Digits::of_float(value)?.to_decimal(scale)
}

/// The precision that would hold every result, which may be over the greatest, and the scale.
fn ideal_layout(op: Arithmetic, left: &Type, right: &Type) -> (u8, u8) {
    let ((p1, s1), (p2, s2)) = (layout(left), layout(right));
    let scale = s1.max(s2);
    match op {
        Arithmetic::Add | Arithmetic::Subtract => ((p1 - s1).max(p2 - s2) + scale + 1, scale),
        Arithmetic::Multiply => (p1 + p2, s1 + s2),
        Arithmetic::Modulus => ((p1 - s1).min(p2 - s2) + scale, scale),
        Arithmetic::Divide => {
            let whole = p1 - s1 + s2;
            let scale = (s1 + p2 + 1).min(MAX_PRECISION.saturating_sub(whole));
            let scale = scale.max(MIN_QUOTIENT_SCALE);
            (whole + scale, scale)
        }
    }
}

/// None for a product with more places than a decimal can have.
pub fn result_type(op: Arithmetic, left: &Type, right: &Type) -> Option<Type> {
    let (precision, scale) = ideal_layout(op, left, right);
    let precision = precision.min(MAX_PRECISION);
    (scale <= precision).then_some(Type::Decimal { precision, scale })
}

pub fn apply(op: Arithmetic, call: &Call) -> Result<ArrayRef> {
    let (left, right) = (call.lane::<i128>(0), call.lane::<i128>(1));
    let ((_, s1), (_, s2)) = (layout(&call.types[0]), layout(&call.types[1]));
    let (precision, scale) = ideal_layout(op, &call.types[0], &call.types[1]);
    let cannot_overflow = precision <= MAX_PRECISION;
    let wide = |digits: i128, places: u8| i256::from_i128(digits) * i256::from_i128(ten_to(places));
    match op {
        Arithmetic::Multiply if cannot_overflow => {
            call.column(left.zip(&right, i128::wrapping_mul))
        }
        Arithmetic::Multiply => {
            call.numbers(|row| checked(left.at(row).checked_mul(right.at(row))))
        }
        Arithmetic::Add | Arithmetic::Subtract => {
            let sign = if op == Arithmetic::Add { 1 } else { -1 };
            if cannot_overflow {
                let (left_unit, right_unit) = (ten_to(scale - s1), sign * ten_to(scale - s2));
                return call.column(left.zip(&right, |a, b| {
                    a.wrapping_mul(left_unit).wrapping_add(b.wrapping_mul(right_unit))
                }));
            }
            call.numbers(|row| {
                let sum = wide(left.at(row), scale - s1) + wide(sign * right.at(row), scale - s2);
                checked(sum.to_i128())
            })
        }
        Arithmetic::Modulus => call.numbers(|row| {
            let rest = wide(left.at(row), scale - s1).checked_rem(wide(right.at(row), scale - s2));
            checked(rest.ok_or_else(division_by_zero)?.to_i128())
        }),
        Arithmetic::Divide => call.numbers(|row| match right.at(row) {
            0 => Err(division_by_zero()),
            divisor => checked(quotient(left.at(row), divisor, scale + s2 - s1)),
        }),
    }
}

/// `dividend × 10^places / divisor`.
fn quotient(dividend: i128, divisor: i128, places: u8) -> Option<i128> {
    let unit = POWERS_OF_TEN.get(usize::from(places));
    if let Some(scaled) = unit.and_then(|unit| dividend.checked_mul(*unit)) {
        return Some(divide_rounding(scaled, divisor.abs()) * divisor.signum());
    }
    let unit = i256::from_i128(10).checked_pow(places.into())?;
    let scaled = i256::from_i128(dividend.abs()).checked_mul(unit)?;
    let nudged = scaled.checked_add(i256::from_i128(divisor.abs() / 2))?;
    let magnitude = (nudged / i256::from_i128(divisor.abs())).to_i128()?;
    Some(magnitude * dividend.signum() * divisor.signum())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_fast_cast_from_double_rounds_as_the_printed_digits_do() {
        let mut random = fastrand::Rng::with_seed(7);
        for _ in 0..20_000 {
            let digits = random.i64(..) >> random.u32(8..60);
            let value = digits as f64 / 10f64.powi(random.i32(0..8));
            let scale = random.u8(0..7);
            let exact = Digits::of_float(value).and_then(|digits| digits.to_decimal(scale));
            assert_eq!(from_double(value, scale), exact, "{value} at scale {scale}");
        }
    }
}
