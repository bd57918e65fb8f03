//! The functions of dates that take a time of day too.

use arrow::array::ArrayRef;

use crate::error::Result;
use crate::functions::call::KernelCall;
use crate::functions::clock;
use crate::functions::registry::Registry;
use crate::functions::shape::BIGINT;
use crate::functions::shape::Shape::{Text, Time};

pub fn register(registry: &mut Registry) {
    registry.extend("hour").scalar(&[Time], BIGINT, |call| field(call, "hour", 24));
    registry.extend("minute").scalar(&[Time], BIGINT, |call| field(call, "minute", 60));
    registry.extend("second").scalar(&[Time], BIGINT, |call| field(call, "second", 60));
    registry.extend("millisecond").scalar(&[Time], BIGINT, |call| field(call, "millisecond", 1000));
    registry.extend("date_trunc").scalar(&[Text, Time], Time, |call| {
        call.values(&mut |row| {
            let (unit, (picos, zone)) = (unit(call, row)?, clock::of_argument(call, 1, row));
            Ok(clock::store(picos / unit * unit, zone, call.result))
        })
    });
    registry.extend("date_add").scalar(&[Text, BIGINT, Time], Time, |call| {
        let counts = call.read::<i64>(1);
        call.values(&mut |row| {
            let picos = i128::from(counts.at(row)) * i128::from(unit(call, row)?);
            Ok(clock::shifted(call, 2, row, picos))
        })
    });
    registry.extend("date_diff").scalar(&[Text, Time, Time], BIGINT, |call| {
        let (starts, ends) = (call.read::<i64>(1), call.read::<i64>(2));
        call.numbers(|row| Ok((ends.at(row) - starts.at(row)) / unit(call, row)?))
    });
}

fn unit(call: &KernelCall, row: usize) -> Result<i64> {
    clock::unit(call.text(0).at(row))
}

fn field(call: &KernelCall, unit: &str, period: i64) -> Result<ArrayRef> {
    let unit = clock::unit(unit)?;
    call.numbers(|row| Ok(clock::of_argument(call, 0, row).0 / unit % period))
}
