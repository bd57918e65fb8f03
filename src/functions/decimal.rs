//! Decimal arithmetic: the type of a result, and its digits. Halves round away from zero.

use arrow::array::ArrayRef;
use arrow::datatypes::i256;

use super::call::{KernelCall, out_of_range};
use super::digits::Digits;
use crate::error::{Error, ErrorKind, Result};
use crate::plan::{Arithmetic, Type};
use crate::simd;

pub const MAX_PRECISION: u8 = 38;
/// The digits after the point that a product or quotient never gives up.
const MIN_KEPT_SCALE: u8 = 6;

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
        Type::Unknown | Type::Boolean => (1, 0),
        _ => unreachable!("{ty} is not an exact number"),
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

/// The same number with another count of digits after the point, if that fits in 128 bits.
pub fn rescale(digits: i128, from: u8, to: u8) -> Option<i128> {
    match to.checked_sub(from) {
        Some(0) => Some(digits),
        Some(added) => digits.checked_mul(ten_to(added)),
        // A product can have 76 places. Dropping more than 38 leaves less than a half.
        None if from - to > MAX_PRECISION => Some(0),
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
pub fn from_double(value: f64, scale: u8) -> Option<i128> {
    Digits::of_float(value)?.to_decimal(scale)
}

/// What [`from_double`] gives for each value, where multiplying is enough to tell and the digits fit
/// the precision. Elsewhere it is [`UNSURE`].
pub fn from_plain_doubles(values: &[f64], precision: u8, scale: u8) -> Vec<i64> {
    /// A double of this size has no fraction, and its low bits count from it in whole numbers.
    const WHOLE: f64 = (3u64 << 51) as f64;
    let (factor, limit) = (ten_to(scale) as f64, ten_to(precision.min(13)) as f64);
    simd::map(values, move |value| {
        let (scaled, shifted) = (value * factor, value * factor + WHOLE);
        let nearest = shifted - WHOLE;
        // At this size the product is off by far less than its distance from a half.
        let is_sure = (nearest.abs() < limit) & ((scaled - nearest).abs() < 0.49);
        if is_sure { shifted.to_bits().wrapping_sub(WHOLE.to_bits()) as i64 } else { UNSURE }
    })
}

pub const UNSURE: i64 = i64::MIN;

/// The digits before and after the point that a result needs, which may be over 38 together.
fn ideal_digits(op: Arithmetic, left: &Type, right: &Type) -> (u8, u8) {
    let ((p1, s1), (p2, s2)) = (layout(left), layout(right));
    let (whole1, whole2) = (p1 - s1, p2 - s2);
    match op {
        Arithmetic::Add | Arithmetic::Subtract => (whole1.max(whole2) + 1, s1.max(s2)),
        Arithmetic::Multiply => (whole1 + whole2, s1 + s2),
        Arithmetic::Divide => (whole1 + s2, MIN_KEPT_SCALE.max(s1 + p2 + 1)),
        Arithmetic::Modulus => (whole1.min(whole2), s1.max(s2)),
    }
}

/// A result of over 38 digits gives up digits after the point, to keep those before it.
pub fn result_type(op: Arithmetic, left: &Type, right: &Type) -> Type {
    let (whole, scale) = ideal_digits(op, left, right);
    let room = match op {
        // A sum would rather lose the digit that it may carry into than one after the point.
        Arithmetic::Add | Arithmetic::Subtract => MAX_PRECISION + 1 - whole,
        Arithmetic::Multiply | Arithmetic::Divide => {
            MIN_KEPT_SCALE.max(MAX_PRECISION.saturating_sub(whole))
        }
        Arithmetic::Modulus => scale,
    };
    Type::Decimal { precision: MAX_PRECISION.min(whole + scale), scale: scale.min(room) }
}

/// As in Trino, a sum or product must fit in 128 bits before it is rounded to the result's scale.
pub fn apply(op: Arithmetic, call: &KernelCall) -> Result<ArrayRef> {
    let (left, right) = (call.read::<i128>(0), call.read::<i128>(1));
    let ((_, s1), (_, s2)) = (layout(&call.types[0]), layout(&call.types[1]));
    let (whole, scale) = ideal_digits(op, &call.types[0], &call.types[1]);
    let cannot_overflow = whole + scale <= MAX_PRECISION;
    let (_, result_scale) = layout(call.result);
    let rounded =
        |exact: Option<i128>| checked(exact.and_then(|x| rescale(x, scale, result_scale)));
    match op {
        Arithmetic::Multiply if cannot_overflow => {
            call.column(left.zip(&right, i128::wrapping_mul))
        }
        Arithmetic::Multiply => {
            call.numbers(|row| rounded(left.at(row).checked_mul(right.at(row))))
        }
        Arithmetic::Add | Arithmetic::Subtract => {
            let sign = if op == Arithmetic::Add { 1 } else { -1 };
            let (left_unit, right_unit) = (ten_to(scale - s1), sign * ten_to(scale - s2));
            if cannot_overflow {
                return call.column(left.zip(&right, |a, b| {
                    a.wrapping_mul(left_unit).wrapping_add(b.wrapping_mul(right_unit))
                }));
            }
            let sum = |a: i128, b: i128| {
                a.checked_mul(left_unit)?.checked_add(b.checked_mul(right_unit)?)
            };
            call.numbers(|row| rounded(sum(left.at(row), right.at(row))))
        }
        Arithmetic::Modulus => call.numbers(|row| {
            let scaled = |digits, places| i256::from_i128(digits) * i256::from_i128(ten_to(places));
            let divisor = scaled(right.at(row), scale - s2);
            let rest = scaled(left.at(row), scale - s1).checked_rem(divisor);
            checked(rest.ok_or_else(division_by_zero)?.to_i128())
        }),
        Arithmetic::Divide => call.numbers(|row| match right.at(row) {
            0 => Err(division_by_zero()),
            divisor => checked(quotient(left.at(row), divisor, result_scale + s2 - s1)),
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
        let (mut random, mut sure) = (fastrand::Rng::with_seed(7), 0);
        for _ in 0..20_000 {
            let digits = random.i64(..) >> random.u32(8..60);
            let value = digits as f64 / 10f64.powi(random.i32(0..8));
            let scale = random.u8(0..7);
            let precision = random.u8(scale.max(1)..20);
            let exact = from_double(value, scale).filter(|digits| fits(*digits, precision));
            let plain = from_plain_doubles(&[value], precision, scale)[0];
            assert!(plain == UNSURE || Some(plain.into()) == exact, "{value} at scale {scale}");
            sure += usize::from(plain != UNSURE);
        }
        assert!(sure > 3000);
        let odd = [f64::NAN, f64::INFINITY, -1e300, 1.005, 999.996];
        assert_eq!(from_plain_doubles(&odd, 5, 2), [UNSURE; 5]);
    }
}
