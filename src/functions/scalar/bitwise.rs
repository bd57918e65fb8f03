//! Functions of an integer's bits, in two's complement.

use arrow::array::ArrayRef;

use crate::error::Result;
use crate::functions::call::{KernelCall, invalid};
use crate::functions::registry::Registry;
use crate::functions::shape::Shape::Whole;
use crate::functions::shape::{BIGINT, INTEGER};

pub fn register(registry: &mut Registry) {
    registry
        .define(&["bitwise_and"], "The bits that both numbers have")
        .scalar(&[BIGINT, BIGINT], BIGINT, |call| combine(call, |a, b| a & b))
        .never_fails();
    registry
        .define(&["bitwise_or"], "The bits that either number has")
        .scalar(&[BIGINT, BIGINT], BIGINT, |call| combine(call, |a, b| a | b))
        .never_fails();
    registry
        .define(&["bitwise_xor"], "The bits that only one of the numbers has")
        .scalar(&[BIGINT, BIGINT], BIGINT, |call| combine(call, |a, b| a ^ b))
        .never_fails();
    registry
        .define(&["bitwise_not"], "Inverts every bit")
        .scalar(&[BIGINT], BIGINT, |call| call.map(|bits: i64| !bits))
        .never_fails();
    registry.define(&["bitwise_left_shift"], "Moves the bits up").scalar(
        &[Whole, INTEGER],
        Whole,
        |call| shift(call, |bits, count, _| bits.unbounded_shl(count)),
    );
    registry.define(&["bitwise_right_shift"], "Moves the bits down, and fills with zeros").scalar(
        &[Whole, INTEGER],
        Whole,
        |call| {
            shift(call, |bits, count, unused| {
                ((bits as u64) << unused >> unused).unbounded_shr(count) as i64
            })
        },
    );
    registry
        .define(&["bitwise_right_shift_arithmetic"], "Moves the bits down, and keeps the sign")
        .scalar(&[Whole, INTEGER], Whole, |call| {
            shift(call, |bits, count, _| bits.unbounded_shr(count))
        });
    registry.define(&["bit_count"], "The bits that are set in a number of the given width").scalar(
        &[BIGINT, BIGINT],
        BIGINT,
        bit_count,
    );
}

fn combine(call: &KernelCall, f: fn(i64, i64) -> i64) -> Result<ArrayRef> {
    call.column(call.read(0).zip(&call.read(1), f))
}

/// `f` is also told how many of the 64 bits the type does not use.
fn shift(call: &KernelCall, f: fn(i64, u32, u32) -> i64) -> Result<ArrayRef> {
    let (numbers, counts) = (call.read::<i64>(0), call.read::<i64>(1));
    let unused = 64 - 8 * call.result.fixed_width().unwrap_or(8) as u32;
    call.numbers(|row| match u32::try_from(counts.at(row)) {
        Ok(count) => Ok(f(numbers.at(row), count, unused)),
        Err(_) => Err(invalid(format!("A shift cannot be negative: {}", counts.at(row)))),
    })
}

fn bit_count(call: &KernelCall) -> Result<ArrayRef> {
    let (numbers, widths) = (call.read::<i64>(0), call.read::<i64>(1));
    call.numbers(|row| match (numbers.at(row), widths.at(row)) {
        (number, width @ 2..=64) if number << (64 - width) >> (64 - width) == number => {
            Ok(i64::from((number << (64 - width)).count_ones()))
        }
        (number, width) => Err(invalid(format!("{number} cannot be held in {width} bits"))),
    })
}
