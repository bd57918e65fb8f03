//! Mathematical functions.

use std::cmp::Ordering;

use arrow::array::ArrayRef;

use crate::error::Result;
use crate::functions::arithmetic::{self, fit};
use crate::functions::call::{KernelCall, assemble, invalid, out_of_range};
use crate::functions::decimal::{self, MAX_PRECISION, divide_rounding, ten_to};
use crate::functions::predicates::{Nan, order};
use crate::functions::registry::Registry;
use crate::functions::shape::Shape::{Decimal, Derived, Exactly, Shared, Whole};
use crate::functions::shape::{BIGINT, DOUBLE, INTEGER, REAL};
use crate::plan::{Arithmetic, Type};

pub fn register(registry: &mut Registry) {
    register_rounding(registry);
    registry
        .define(&["abs"], "Absolute value")
        .scalar(&[Whole], Whole, |call| {
            let values = call.read::<i64>(0);
            call.numbers(|row| fit(i128::from(values.at(row)).abs(), call.result))
        })
        .scalar(&[Decimal], Decimal, |call| call.map(i128::wrapping_abs))
        .scalar(&[REAL], REAL, |call| floats(call, f64::abs))
        .scalar(&[DOUBLE], DOUBLE, |call| floats(call, f64::abs))
        .never_fails_if(|args| !args[0].ty().is_integer());
    let digit = Exactly(Type::Decimal { precision: 1, scale: 0 });
    registry
        .define(&["sign"], "-1, 0 or 1, as the argument is negative, zero or positive")
        .scalar(&[Whole], Whole, |call| call.map(i64::signum))
        .scalar(&[Decimal], digit, |call| call.map(i128::signum))
        .scalar(&[REAL], REAL, float_sign)
        .scalar(&[DOUBLE], DOUBLE, float_sign)
        .never_fails();
    let modulus = |call: &KernelCall| arithmetic::apply(Arithmetic::Modulus, call);
    let remainder = Derived("decimal(rp,rs)", |args| {
        decimal::result_type(Arithmetic::Modulus, &args[0], &args[1])
    });
    registry
        .define(&["mod"], "Remainder of a division, with the sign of the dividend")
        .scalar(&[Whole, Whole], Whole, modulus)
        .scalar(&[Decimal, Decimal], remainder, modulus)
        .scalar(&[REAL, REAL], REAL, modulus)
        .scalar(&[DOUBLE, DOUBLE], DOUBLE, modulus)
        .never_fails_if(|args| !matches!(args[0].ty(), Type::Decimal { .. }));
    registry
        .define(&["power", "pow"], "The first argument raised to the second")
        .scalar(&[DOUBLE, DOUBLE], DOUBLE, |call| {
            call.column(call.read(0).zip(&call.read(1), power))
        })
        .never_fails();
    registry
        .define(&["sqrt"], "Square root")
        .scalar(&[DOUBLE], DOUBLE, |call| floats(call, f64::sqrt))
        .never_fails();
    registry
        .define(&["cbrt"], "Cube root")
        .scalar(&[DOUBLE], DOUBLE, |call| floats(call, f64::cbrt))
        .never_fails();
    registry
        .define(&["exp"], "Euler's number raised to the argument")
        .scalar(&[DOUBLE], DOUBLE, |call| floats(call, f64::exp))
        .never_fails();
    registry
        .define(&["ln"], "Natural logarithm")
        .scalar(&[DOUBLE], DOUBLE, |call| floats(call, f64::ln))
        .never_fails();
    registry
        .define(&["log2"], "Logarithm to base 2")
        .scalar(&[DOUBLE], DOUBLE, |call| floats(call, |x| x.ln() / 2f64.ln()))
        .never_fails();
    registry
        .define(&["log10"], "Logarithm to base 10")
        .scalar(&[DOUBLE], DOUBLE, |call| floats(call, f64::log10))
        .never_fails();
    registry
        .define(&["log"], "Logarithm of the second argument to the base of the first")
        .scalar(&[DOUBLE, DOUBLE], DOUBLE, |call| {
            call.column(call.read(0).zip(&call.read(1), |base: f64, x| x.ln() / base.ln()))
        })
        .never_fails();
    registry
        .define(&["pi"], "The constant pi")
        .scalar(&[], DOUBLE, |call| call.column(vec![std::f64::consts::PI]))
        .never_fails();
    registry
        .define(&["e"], "Euler's number")
        .scalar(&[], DOUBLE, |call| call.column(vec![std::f64::consts::E]))
        .never_fails();
    registry
        .define(&["is_infinite"], "Whether the argument is infinite")
        .scalar(&[DOUBLE], Exactly(Type::Boolean), |call| call.map(f64::is_infinite))
        .never_fails();
    registry
        .define(&["width_bucket"], "Which of several equal parts of a range holds a number")
        .scalar(&[DOUBLE, DOUBLE, DOUBLE, BIGINT], BIGINT, width_bucket);
    registry
        .define(&["nan"], "Not-a-number")
        .scalar(&[], DOUBLE, |call| call.column(vec![f64::NAN]))
        .never_fails();
    registry
        .define(&["infinity"], "Positive infinity")
        .scalar(&[], DOUBLE, |call| call.column(vec![f64::INFINITY]))
        .never_fails();
    registry
        .define(&["is_nan"], "Whether the argument is not-a-number")
        .scalar(&[DOUBLE], Exactly(Type::Boolean), |call| call.map(f64::is_nan))
        .never_fails();
    registry
        .define(&["is_finite"], "Whether the argument is neither infinite nor not-a-number")
        .scalar(&[DOUBLE], Exactly(Type::Boolean), |call| call.map(f64::is_finite))
        .never_fails();
    registry
        .define(&["random", "rand"], "A random number below 1, below a bound, or in a range")
        .scalar(&[], DOUBLE, |call| call.numbers(|_| Ok(fastrand::f64())))
        .scalar(&[Whole, Whole], Whole, random_integer)
        .optional(1)
        .nondeterministic()
        .never_fails_if(<[_]>::is_empty);
    registry
        .define(&["greatest"], "The largest argument; NULL if any is")
        .scalar(&[Shared], Shared, |call| extreme(call, Ordering::Greater))
        .variadic()
        .ordering()
        .never_fails()
        .nullable();
    registry
        .define(&["least"], "The smallest argument; NULL if any is")
        .scalar(&[Shared], Shared, |call| extreme(call, Ordering::Less))
        .variadic()
        .ordering()
        .never_fails()
        .nullable();
}

fn register_rounding(registry: &mut Registry) {
    let unchanged = |call: &KernelCall| Ok(call.args[0].array.clone());
    let rounded = Derived("decimal(rp,0)", |args| {
        let (precision, scale) = decimal::layout(&args[0]);
        Type::Decimal { precision: precision - scale + scale.min(1), scale: 0 }
    });
    let truncated = Derived("decimal(rp,0)", |args| {
        let (precision, scale) = decimal::layout(&args[0]);
        Type::Decimal { precision: (precision - scale).max(1), scale: 0 }
    });
    let one_more_digit = Derived("decimal(rp,s)", |args| {
        let (precision, scale) = decimal::layout(&args[0]);
        Type::Decimal { precision: MAX_PRECISION.min(precision + 1), scale }
    });
    registry
        .define(&["ceiling", "ceil"], "Rounds up to an integer")
        .scalar(&[Whole], Whole, unchanged)
        .scalar(&[Decimal], rounded.clone(), |call| {
            drop_fraction(call, |x, one| -(-x).div_euclid(one))
        })
        .scalar(&[REAL], REAL, |call| floats(call, f64::ceil))
        .scalar(&[DOUBLE], DOUBLE, |call| floats(call, f64::ceil))
        .never_fails();
    registry
        .define(&["floor"], "Rounds down to an integer")
        .scalar(&[Whole], Whole, unchanged)
        .scalar(&[Decimal], rounded.clone(), |call| drop_fraction(call, i128::div_euclid))
        .scalar(&[REAL], REAL, |call| floats(call, f64::floor))
        .scalar(&[DOUBLE], DOUBLE, |call| floats(call, f64::floor))
        .never_fails();
    registry
        .define(&["round"], "Rounds to a number of places, halves away from zero")
        .scalar(&[Whole, INTEGER], Whole, round_integer)
        .optional(1)
        .scalar(&[Decimal], rounded, |call| drop_fraction(call, divide_rounding))
        .scalar(&[Decimal, INTEGER], one_more_digit, |call| zero_places(call, divide_rounding))
        .scalar(&[REAL, INTEGER], REAL, round_float)
        .optional(1)
        .scalar(&[DOUBLE, INTEGER], DOUBLE, round_float)
        .optional(1)
        .never_fails_if(|args| args.len() == 1 || args[0].ty().is_floating());
    registry
        .define(&["truncate"], "Rounds toward zero")
        .scalar(&[Decimal], truncated, |call| drop_fraction(call, |x, one| x / one))
        .scalar(&[Decimal, INTEGER], Decimal, |call| zero_places(call, |x, unit| x / unit))
        .scalar(&[REAL], REAL, |call| floats(call, f64::trunc))
        .scalar(&[DOUBLE], DOUBLE, |call| floats(call, f64::trunc))
        .never_fails();
}

fn floats(call: &KernelCall, f: fn(f64) -> f64) -> Result<ArrayRef> {
    call.map(f)
}

fn float_sign(call: &KernelCall) -> Result<ArrayRef> {
    floats(call, |x| if x == 0.0 { x } else { x.signum() })
}

/// C's `pow` gives 1 in two cases where Java's gives NaN.
fn power(base: f64, exponent: f64) -> f64 {
    if base.abs() == 1.0 && !exponent.is_finite() { f64::NAN } else { base.powf(exponent) }
}

/// Divides digits by a power of ten, rounding in its own way.
type Division = fn(i128, i128) -> i128;

fn drop_fraction(call: &KernelCall, divide: Division) -> Result<ArrayRef> {
    let (values, (_, scale)) = (call.read::<i128>(0), decimal::layout(&call.types[0]));
    call.numbers(|row| Ok(divide(values.at(row), ten_to(scale))))
}

/// Rounds to the places that the second argument gives, keeping the scale.
fn zero_places(call: &KernelCall, divide: Division) -> Result<ArrayRef> {
    let (values, places) = (call.read::<i128>(0), call.read::<i64>(1));
    let (precision, scale) = decimal::layout(&call.types[0]);
    call.numbers(|row| match (i64::from(scale) - places.at(row)).max(0) {
        zeros if zeros > precision.into() => Ok(0),
        zeros => {
            let unit = ten_to(zeros as u8);
            decimal::checked(divide(values.at(row), unit).checked_mul(unit))
        }
    })
}

fn round_integer(call: &KernelCall) -> Result<ArrayRef> {
    let (values, places) = (call.read::<i64>(0), call.integer_or(1, 0));
    call.numbers(|row| {
        let value = values.at(row);
        let unit = 10i64.checked_pow(places(row).min(0).unsigned_abs() as u32);
        let unit = unit.ok_or_else(|| out_of_range(format!("numerical overflow: {value}")))?.into();
        fit(divide_rounding(value.into(), unit) * unit, call.result)
    })
}

fn round_float(call: &KernelCall) -> Result<ArrayRef> {
    let (values, places) = (call.read::<f64>(0), call.integer_or(1, 0));
    call.numbers(|row| {
        let (value, factor) = (values.at(row), 10f64.powf(places(row) as f64));
        let scaled = (value + 0.0) * factor;
        Ok(if scaled.is_finite() { scaled.round() / factor } else { value })
    })
}

/// Bucket 0 lies before the first bound, and the bucket after the last beyond the second.
fn width_bucket(call: &KernelCall) -> Result<ArrayRef> {
    let (numbers, counts) = ([0, 1, 2].map(|arg| call.read::<f64>(arg)), call.read::<i64>(3));
    call.numbers(|row| {
        let ([value, first, second], count) =
            (numbers.each_ref().map(|it| it.at(row)), counts.at(row));
        if count <= 0
            || value.is_nan()
            || !first.is_finite()
            || !second.is_finite()
            || first == second
        {
            return Err(invalid(
                "width_bucket needs a number, two finite bounds that differ, and a positive count",
            ));
        }
        let (low, high, after_last) = (first.min(second), first.max(second), i128::from(count) + 1);
        let bucket = match value {
            _ if value < low => 0,
            _ if value >= high => after_last,
            _ => (count as f64 * (value - low) / (high - low) + 1.0) as i128,
        };
        fit(if first > second { after_last - bucket } else { bucket }, call.result)
    })
}

fn random_integer(call: &KernelCall) -> Result<ArrayRef> {
    let first = call.read::<i64>(0);
    let second = call.args.get(1).map(|arg| arg.read::<i64>());
    call.numbers(|row| match (first.at(row), second.as_ref().map(|stop| stop.at(row))) {
        (bound @ 1.., None) => Ok(fastrand::i64(0..bound)),
        (_, None) => Err(invalid("bound must be positive")),
        (start, Some(stop)) if start < stop => Ok(fastrand::i64(start..stop)),
        _ => Err(invalid("start value must be less than stop value")),
    })
}

fn extreme(call: &KernelCall, wanted: Ordering) -> Result<ArrayRef> {
    let sources = (0..call.rows).map(|row| {
        let mut best = (0, call.args[0].value(row));
        for (position, arg) in call.args.iter().enumerate().skip(1) {
            let value = arg.value(row);
            if !best.1.is_null()
                && (value.is_null() || order(&value, &best.1, Nan::away_from(wanted))? == wanted)
            {
                best = (position, value);
            }
        }
        Ok((best.0, call.args[best.0].index(row)))
    });
    let sources = sources.collect::<Result<Vec<_>>>()?;
    let arrays: Vec<_> = call.args.iter().map(|arg| arg.array.as_ref()).collect();
    assemble(&arrays, &sources, call.control)
}
