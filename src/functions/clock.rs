//! Times of day, in picoseconds since midnight.

use super::calendar::MICROS_PER_DAY;
use super::call::{KernelCall, invalid};
use crate::error::Result;
use crate::plan::{PICOS_PER_DAY, PICOS_PER_MICRO, Type, Value, Zone};

pub const PICOS_PER_MILLI: i64 = 1000 * PICOS_PER_MICRO;

/// What the clock shows at a time or timestamp, and the clock's offset from UTC.
pub fn read(value: &Value, ty: &Type) -> (i64, Zone) {
    let held = value.as_integer().unwrap_or_default();
    let offset = value.zone().offset_at(if ty.is_time() { 0 } else { held });
    let picos = if ty.is_time() { held } else { held.rem_euclid(MICROS_PER_DAY) * PICOS_PER_MICRO };
    let zone = Zone::of_minutes(offset / 60_000_000).unwrap_or_default();
    ((picos + offset * PICOS_PER_MICRO).rem_euclid(PICOS_PER_DAY), zone)
}

/// The value of a time type for what a clock shows. It is rounded, and wraps round midnight.
pub fn store(picos: i64, zone: Zone, ty: &Type) -> Value {
    let (digits, zone) = match ty {
        Type::TimeTz(digits) => (*digits, zone),
        Type::Time(digits) => (*digits, Zone::UTC),
        _ => unreachable!("{ty} is not a time"),
    };
    let unit = 10i64.pow(12 - u32::from(digits));
    let rounded = (picos + unit / 2).div_euclid(unit) * unit;
    Value::zoned((rounded - zone.offset_at(0) * PICOS_PER_MICRO).rem_euclid(PICOS_PER_DAY), zone)
}

pub fn of_argument(call: &KernelCall, arg: usize, row: usize) -> (i64, Zone) {
    read(&call.args[arg].value(row), &call.types[arg])
}

/// The argument's time, this many picoseconds later.
pub fn shifted(call: &KernelCall, arg: usize, row: usize, picos: i128) -> Value {
    let (time, zone) = of_argument(call, arg, row);
    store(time + (picos % i128::from(PICOS_PER_DAY)) as i64, zone, call.result)
}

/// The length of a unit such as `hour`.
pub fn unit(name: &str) -> Result<i64> {
    let millis = match name.to_lowercase().as_str() {
        "millisecond" => 1,
        "second" => 1000,
        "minute" => 60_000,
        "hour" => 3_600_000,
        _ => return Err(invalid(format!("'{name}' is not a valid TIME field"))),
    };
    Ok(millis * PICOS_PER_MILLI)
}
