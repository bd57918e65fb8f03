//! The five operators and negation, on numbers, moments and intervals. Integers never wrap.

use std::ops::RangeInclusive;

use arrow::array::ArrayRef;

use super::calendar::{self, MICROS_PER_DAY, Moments};
use super::call::{KernelCall, invalid, out_of_range};
use super::clock::{self, PICOS_PER_MILLI};
use super::coercion::{as_decimal, common_type, is_moment};
use super::decimal::{self, division_by_zero};
use super::registry::Signature;
use crate::error::{Error, Result};
use crate::plan::{Arithmetic, Type};

/// The types that the operands are cast to and the type of the result, if the operator takes them.
pub fn resolve_arithmetic(op: Arithmetic, left: &Type, right: &Type) -> Option<Signature> {
    let (left, right, result) = match common_type(left, right) {
        Some(Type::Unknown) => (Type::BigInt, Type::BigInt, Type::BigInt),
        Some(Type::Decimal { .. }) => {
            (as_decimal(left)?, as_decimal(right)?, decimal::result_type(op, left, right))
        }
        Some(ty) if ty.is_numeric() => (ty.clone(), ty.clone(), ty),
        Some(ty) if (is_moment(&ty) || ty.is_time()) && op == Arithmetic::Subtract => {
            let ty = if ty == Type::Date { Type::Timestamp(0) } else { ty };
            match right {
                Type::Unknown => resolve_temporal(op, left, right)?,
                _ => (ty.clone(), ty, Type::IntervalDay),
            }
        }
        _ => resolve_temporal(op, left, right)?,
    };
    Some(Signature { name: "$arithmetic", args: vec![left, right], result })
}

fn is_interval(ty: &Type) -> bool {
    matches!(ty, Type::IntervalDay | Type::IntervalYear)
}

fn resolve_temporal(op: Arithmetic, left: &Type, right: &Type) -> Option<(Type, Type, Type)> {
    use Arithmetic::{Add, Divide, Multiply, Subtract};
    let is_factor = right.is_numeric() || *right == Type::Unknown;
    match op {
        Add | Subtract if is_moment(left) => {
            let interval = if *right == Type::Unknown { &Type::IntervalDay } else { right };
            let result = match (left, interval) {
                (Type::Timestamp(digits), Type::IntervalDay) => Type::Timestamp(3.max(*digits)),
                (Type::TimestampTz(digits), Type::IntervalDay) => Type::TimestampTz(3.max(*digits)),
                _ => left.clone(),
            };
            is_interval(interval).then(|| (left.clone(), interval.clone(), result))
        }
        Add | Subtract if left.is_time() => {
            let result = common_type(left, &Type::Time(3))?;
            matches!(right, Type::IntervalDay | Type::Unknown)
                .then(|| (left.clone(), Type::IntervalDay, result))
        }
        Multiply if is_interval(left) && is_factor => {
            let factor = if right.is_integer() { Type::BigInt } else { Type::Double };
            Some((left.clone(), factor, left.clone()))
        }
        Divide if is_interval(left) && is_factor => {
            Some((left.clone(), Type::Double, left.clone()))
        }
        Add if is_moment(right) || right.is_time() => {
            resolve_temporal(op, right, left).map(|(b, a, ty)| (a, b, ty))
        }
        Multiply if is_interval(right) && !is_interval(left) => {
            resolve_temporal(op, right, left).map(|(b, a, ty)| (a, b, ty))
        }
        Add | Subtract => {
            common_type(left, right).filter(is_interval).map(|ty| (ty.clone(), ty.clone(), ty))
        }
        _ => None,
    }
}

pub fn apply(op: Arithmetic, call: &KernelCall) -> Result<ArrayRef> {
    match call.result {
        Type::Real | Type::Double => floats(op, call),
        Type::Decimal { .. } => decimal::apply(op, call),
        Type::TinyInt | Type::SmallInt | Type::Integer | Type::BigInt => integers(op, call),
        // The moment may stand on either side of a `+`, and the factor on either side of a `*`.
        Type::Date | Type::Timestamp(_) | Type::TimestampTz(_) => {
            let interval = usize::from(is_moment(&call.types[0]));
            shift(op, call, 1 - interval, interval)
        }
        Type::Time(_) | Type::TimeTz(_) => {
            let interval = usize::from(call.types[0].is_time());
            let (amounts, sign) =
                (call.read::<i64>(interval), if op == Arithmetic::Add { 1 } else { -1 });
            call.values(&mut |row| {
                let picos = i128::from(amounts.at(row)) * i128::from(sign * PICOS_PER_MILLI);
                Ok(clock::shifted(call, 1 - interval, row, picos))
            })
        }
        Type::IntervalDay if call.types[0].is_time() => {
            let (end, start) = (call.read::<i64>(0), call.read::<i64>(1));
            let millis =
                |picos: i64| decimal::divide_rounding(picos.into(), PICOS_PER_MILLI.into());
            call.numbers(|row| Ok(millis(end.at(row) - start.at(row)) as i64))
        }
        Type::IntervalDay if is_moment(&call.types[0]) => elapsed(call),
        Type::IntervalDay | Type::IntervalYear => {
            match call.types.iter().position(Type::is_floating) {
                Some(factor) => scale_interval(op, call, 1 - factor, factor),
                None => integers(op, call),
            }
        }
        other => unreachable!("no arithmetic gives {other}"),
    }
}

pub fn negate(call: &KernelCall) -> Result<ArrayRef> {
    match call.result {
        Type::Real | Type::Double => call.map(|value: f64| -value),
        Type::Decimal { .. } => call.map(i128::wrapping_neg),
        ty => {
            let values = call.read::<i64>(0);
            call.numbers(|row| fit(-i128::from(values.at(row)), ty))
        }
    }
}

/// Reals are computed as doubles, which rounds to the same real for these operators.
fn floats(op: Arithmetic, call: &KernelCall) -> Result<ArrayRef> {
    let (left, right) = (call.read::<f64>(0), call.read::<f64>(1));
    call.column(match op {
        Arithmetic::Add => left.zip(&right, |a, b| a + b),
        Arithmetic::Subtract => left.zip(&right, |a, b| a - b),
        Arithmetic::Multiply => left.zip(&right, |a, b| a * b),
        Arithmetic::Divide => left.zip(&right, |a, b| a / b),
        Arithmetic::Modulus => left.zip(&right, |a, b| a % b),
    })
}

pub fn integer_range(ty: &Type) -> RangeInclusive<i64> {
    match ty {
        Type::TinyInt => i8::MIN.into()..=i8::MAX.into(),
        Type::SmallInt => i16::MIN.into()..=i16::MAX.into(),
        Type::Integer | Type::IntervalYear => i32::MIN.into()..=i32::MAX.into(),
        Type::BigInt | Type::IntervalDay => i64::MIN..=i64::MAX,
        _ => unreachable!("{ty} is not counted in whole units"),
    }
}

/// Fails unless the integer type can hold the value.
pub fn fit(value: i128, ty: &Type) -> Result<i64> {
    let fitted = i64::try_from(value).ok().filter(|value| integer_range(ty).contains(value));
    fitted.ok_or_else(|| out_of_range(format!("Out of range for {ty}: {value}")))
}

fn integers(op: Arithmetic, call: &KernelCall) -> Result<ArrayRef> {
    fn run(
        op: Arithmetic,
        call: &KernelCall,
        f: impl Fn(i64, i64) -> Option<i64>,
    ) -> Result<ArrayRef> {
        let (left, right) = (call.read::<i64>(0), call.read::<i64>(1));
        let range = integer_range(call.result);
        call.numbers(|row| {
            let (a, b) = (left.at(row), right.at(row));
            let exact = f(a, b).filter(|value| range.contains(value));
            exact.ok_or_else(|| integer_failure(op, a, b, call.result))
        })
    }
    match op {
        Arithmetic::Add => run(op, call, i64::checked_add),
        Arithmetic::Subtract => run(op, call, i64::checked_sub),
        Arithmetic::Multiply => run(op, call, i64::checked_mul),
        Arithmetic::Divide => run(op, call, i64::checked_div),
        Arithmetic::Modulus => run(op, call, |a, b| (b != 0).then(|| a.wrapping_rem(b))),
    }
}

#[cold]
fn integer_failure(op: Arithmetic, left: i64, right: i64, ty: &Type) -> Error {
    let operation = match op {
        _ if right == 0 => return division_by_zero(),
        Arithmetic::Add => "addition",
        Arithmetic::Subtract => "subtraction",
        Arithmetic::Multiply => "multiplication",
        Arithmetic::Divide | Arithmetic::Modulus => "division",
    };
    out_of_range(format!("{ty} {operation} overflow: {left} {op} {right}"))
}

/// A moment plus or minus an interval. `moment` and `interval` are positions among the arguments.
fn shift(op: Arithmetic, call: &KernelCall, moment: usize, interval: usize) -> Result<ArrayRef> {
    let (moments, amounts) = (Moments::of(call, moment), call.read::<i64>(interval));
    let sign = if op == Arithmetic::Add { 1 } else { -1 };
    call.numbers(|row| {
        let amount = amounts.at(row).saturating_mul(sign);
        let shifted = if call.types[interval] == Type::IntervalYear {
            moments.moved(row, |local| calendar::add_months(local, amount))?
        } else if *call.result == Type::Date && amount % (MICROS_PER_DAY / 1000) != 0 {
            return Err(invalid("Cannot add hour, minutes or seconds to a date"));
        } else {
            calendar::add_micros(moments.at(row), amount.saturating_mul(1000))?
        };
        Ok((calendar::store(shifted, call.result), moments.zone(row)))
    })
}

/// The difference of two moments. An interval holds milliseconds, so finer digits are rounded.
fn elapsed(call: &KernelCall) -> Result<ArrayRef> {
    let (end, start) = (Moments::of(call, 0), Moments::of(call, 1));
    call.numbers(|row| {
        let micros = i128::from(end.at(row)) - i128::from(start.at(row));
        Ok(decimal::divide_rounding(micros, 1000) as i64)
    })
}

fn scale_interval(
    op: Arithmetic,
    call: &KernelCall,
    interval: usize,
    factor: usize,
) -> Result<ArrayRef> {
    let (amounts, factors) = (call.read::<f64>(interval), call.read::<f64>(factor));
    call.numbers(|row| {
        let (amount, factor) = (amounts.at(row), factors.at(row));
        let scaled = match op {
            Arithmetic::Divide if factor.is_nan() || factor == 0.0 => {
                return Err(invalid(format!("Cannot divide by double {factor:?}")));
            }
            Arithmetic::Divide => amount / factor,
            _ if factor.is_nan() => return Err(invalid("Cannot multiply by double NaN")),
            _ => amount * factor,
        };
        fit(scaled as i128, call.result)
    })
}
