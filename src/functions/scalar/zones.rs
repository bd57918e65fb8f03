//! Giving a time or a timestamp a zone, and asking for it.

use arrow::array::ArrayRef;

use super::datetime::unix_instant;
use crate::error::{ErrorKind, Result};
use crate::functions::call::{KernelCall, invalid};
use crate::functions::clock;
use crate::functions::registry::Registry;
use crate::functions::shape::Shape::{Exactly, Text, Time, Timestamp};
use crate::functions::shape::{BIGINT, DOUBLE, INTERVAL_DAY, VARCHAR, WITH_ZONE};
use crate::plan::{Type, Value, Zone};

const MICROS_PER_MINUTE: i64 = 60_000_000;

pub fn register(registry: &mut Registry) {
    registry
        .define(&["at_timezone"], "The same instant in another zone; also x AT TIME ZONE zone")
        .scalar(&[Timestamp, Text], WITH_ZONE, |call| with_zone(call, |_, instant| instant))
        .scalar(&[Timestamp, INTERVAL_DAY], WITH_ZONE, |call| with_zone(call, |_, instant| instant))
        .scalar(&[Time, Text], WITH_ZONE, at_offset)
        .scalar(&[Time, INTERVAL_DAY], WITH_ZONE, at_offset);
    registry
        .define(&["with_timezone"], "The instant at which a zone's clocks show a timestamp")
        .scalar(&[Timestamp, Text], WITH_ZONE, |call| with_zone(call, Zone::instant))
        .checked_by(|args| match args {
            [ty @ Type::TimestampTz(_), ..] => Err(ErrorKind::FunctionNotFound
                .because(format!("with_timezone takes no {ty}; at_timezone does"))),
            _ => Ok(()),
        });
    registry
        .extend("from_unixtime")
        .scalar(&[DOUBLE, Text], Exactly(Type::TimestampTz(3)), from_unixtime)
        .scalar(&[DOUBLE, BIGINT, BIGINT], Exactly(Type::TimestampTz(3)), from_unixtime);
    registry.define(&["current_timezone"], "The session's zone, which is UTC").scalar(
        &[],
        VARCHAR,
        |call| call.values(&mut |_| Ok(Value::Text("UTC".into()))),
    );
    registry.define(&["timezone"], "The name of the zone").scalar(&[Timestamp], VARCHAR, |call| {
        call.values(&mut |row| Ok(Value::Text(call.args[0].value(row).zone().to_string().into())))
    });
    registry
        .define(&["timezone_hour"], "The hours of the offset from UTC")
        .scalar(&[Timestamp], BIGINT, |call| offset(call, |minutes| minutes / 60))
        .scalar(&[Time], BIGINT, |call| offset(call, |minutes| minutes / 60));
    registry
        .define(&["timezone_minute"], "The minutes of the offset from UTC")
        .scalar(&[Timestamp], BIGINT, |call| offset(call, |minutes| minutes % 60))
        .scalar(&[Time], BIGINT, |call| offset(call, |minutes| minutes % 60));
}

/// The zone that the arguments after the first give: by its name, an interval, or hours and minutes.
fn zone_of(call: &KernelCall, row: usize) -> Result<Zone> {
    let number = |arg: usize| call.args[arg].value(row).as_integer().unwrap_or_default();
    let minutes = match &call.types[1] {
        Type::Varchar(_) => {
            let name = call.text(1).at(row);
            return Zone::named(name)
                .ok_or_else(|| invalid(format!("'{name}' is not a valid time zone")));
        }
        Type::IntervalDay => Some(number(1) / 60_000).filter(|_| number(1) % 60_000 == 0),
        _ => Some(number(1).saturating_mul(60).saturating_add(number(2))),
    };
    let zone = minutes.and_then(Zone::of_minutes);
    zone.ok_or_else(|| invalid("A zone's offset must be whole minutes, from -14:00 to +14:00"))
}

fn with_zone(call: &KernelCall, instant: fn(Zone, i64) -> i64) -> Result<ArrayRef> {
    let (moments, mut zones) = (call.read::<i64>(0), call.pattern(1..2, |row| zone_of(call, row)));
    call.numbers(|row| zones.at(row).map(|zone| (instant(*zone, moments.at(row)), *zone)))
}

fn at_offset(call: &KernelCall) -> Result<ArrayRef> {
    let times = call.read::<i64>(0);
    call.numbers(|row| match zone_of(call, row)? {
        zone if zone.is_region() => Err(ErrorKind::NotSupported
            .because(format!("A time has no date, so its zone must be an offset, and not {zone}"))),
        zone => Ok((times.at(row), zone)),
    })
}

fn from_unixtime(call: &KernelCall) -> Result<ArrayRef> {
    let seconds = call.read::<f64>(0);
    let mut zones = call.pattern(1..call.args.len(), |row| zone_of(call, row));
    call.numbers(|row| Ok((unix_instant(seconds.at(row))?, *zones.at(row)?)))
}

fn offset(call: &KernelCall, part: fn(i64) -> i64) -> Result<ArrayRef> {
    call.numbers(|row| {
        Ok(part(clock::of_argument(call, 0, row).1.offset_at(0) / MICROS_PER_MINUTE))
    })
}
