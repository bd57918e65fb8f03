//! Functions of an integer's bits, in two's complement.

use arrow::array::ArrayRef;

use crate::error::Result;
use crate::functions::call::KernelCall;
use crate::functions::registry::Registry;
use crate::functions::shape::BIGINT;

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
}

fn combine(call: &KernelCall, f: fn(i64, i64) -> i64) -> Result<ArrayRef> {
    call.column(call.read(0).zip(&call.read(1), f))
}
