//! The fields of dates, timestamps and intervals, and arithmetic in named units.

use arrow::array::ArrayRef;
use chrono::{Datelike, NaiveDateTime, Timelike};

use crate::error::Result;
use crate::functions::calendar::{self, MICROS_PER_DAY, MICROS_PER_SECOND, Moments};
use crate::functions::call::{Kernel, KernelCall, Pattern, invalid};
use crate::functions::cast::cast;
use crate::functions::registry::{Function, Registry};
use crate::functions::shape::Shape::{Exactly, Text, Timestamp};
use crate::functions::shape::{BIGINT, DATE, DOUBLE, INTERVAL_DAY, INTERVAL_YEAR};
use crate::plan::{Expr, Type, Zone};

pub fn register(registry: &mut Registry) {
    register_fields(registry);
    registry.define(&["current_date"], "Today's date in UTC").syntax(&[], DATE);
    registry
        .define(&["now", "current_timestamp"], "The instant at which the statement began")
        .syntax(&[], Exactly(Type::TimestampTz(3)));
    registry.define(&["date"], "The same as CAST(x AS date)").scalar(&[Text], DATE, cast).scalar(
        &[Timestamp],
        DATE,
        cast,
    );
    registry
        .define(&["last_day_of_month"], "The last day of the month")
        .scalar(&[DATE], DATE, last_day_of_month)
        .scalar(&[Timestamp], DATE, last_day_of_month)
        .never_fails_if(is_plain_timestamp);
    registry.define(&["from_unixtime"], "The instant some seconds after 1970 began").scalar(
        &[DOUBLE],
        Exactly(Type::TimestampTz(3)),
        from_unixtime,
    );
    registry.define(&["to_unixtime"], "The seconds since 1970 began").scalar(
        &[Timestamp],
        DOUBLE,
        |call| call.map(|micros: i64| micros as f64 / MICROS_PER_SECOND as f64),
    );
    registry.define(&["to_milliseconds"], "The length of an interval").scalar(
        &[INTERVAL_DAY],
        BIGINT,
        |call| call.map(|millis: i64| millis),
    );
    registry
        .define(&["date_add"], "Adds a number of units, such as 'day' or 'month'")
        .scalar(&[Text, BIGINT, DATE], DATE, date_add)
        .scalar(&[Text, BIGINT, Timestamp], Timestamp, date_add);
    registry
        .define(&["date_diff"], "The whole units from the first moment to the second")
        .scalar(&[Text, DATE, DATE], BIGINT, date_diff)
        .scalar(&[Text, Timestamp, Timestamp], BIGINT, date_diff);
    registry
        .define(&["date_trunc"], "The start of the unit that holds a moment")
        .scalar(&[Text, DATE], DATE, date_trunc)
        .scalar(&[Text, Timestamp], Timestamp, date_trunc);
}

fn register_fields(registry: &mut Registry) {
    registry
        .define(&["year"], "The year")
        .scalar(&[DATE], BIGINT, |call| call.map(|day| i64::from(calendar::year_of_day(day))))
        .scalar(&[Timestamp], BIGINT, |call| field(call, |t| t.year().into()))
        .scalar(&[INTERVAL_YEAR], BIGINT, |call| interval_field(call, 12, i64::MAX))
        .never_fails_if(has_no_zone);
    registry
        .define(&["quarter"], "The quarter, 1 to 4")
        .field(|call| field(call, |t| t.quarter().into()))
        .never_fails_if(has_no_zone);
    registry
        .define(&["month"], "The month, 1 to 12")
        .field(|call| field(call, |t| t.month().into()))
        .scalar(&[INTERVAL_YEAR], BIGINT, |call| interval_field(call, 1, 12))
        .never_fails_if(has_no_zone);
    registry
        .define(&["week", "week_of_year"], "The ISO week, 1 to 53")
        .field(|call| field(call, |t| t.iso_week().week().into()))
        .never_fails_if(has_no_zone);
    registry
        .define(&["year_of_week", "yow"], "The year of the ISO week")
        .field(|call| field(call, |t| t.iso_week().year().into()))
        .never_fails_if(is_plain_timestamp);
    registry
        .define(&["day", "day_of_month"], "The day of the month")
        .field(|call| field(call, |t| t.day().into()))
        .scalar(&[INTERVAL_DAY], BIGINT, |call| interval_field(call, 86_400_000, i64::MAX))
        .never_fails_if(has_no_zone);
    registry
        .define(&["day_of_week", "dow"], "The day of the week, 1 for Monday to 7")
        .field(|call| field(call, |t| t.weekday().number_from_monday().into()))
        .never_fails_if(has_no_zone);
    registry
        .define(&["day_of_year", "doy"], "The day of the year, from 1")
        .field(|call| field(call, |t| t.ordinal().into()))
        .never_fails_if(has_no_zone);
    registry
        .define(&["hour"], "The hour, 0 to 23")
        .scalar(&[Timestamp], BIGINT, |call| field(call, |t| t.hour().into()))
        .scalar(&[INTERVAL_DAY], BIGINT, |call| interval_field(call, 3_600_000, 24))
        .never_fails_if(has_no_zone);
    registry
        .define(&["minute"], "The minute, 0 to 59")
        .scalar(&[Timestamp], BIGINT, |call| field(call, |t| t.minute().into()))
        .scalar(&[INTERVAL_DAY], BIGINT, |call| interval_field(call, 60_000, 60))
        .never_fails_if(has_no_zone);
    registry
        .define(&["second"], "The second, 0 to 59")
        .scalar(&[Timestamp], BIGINT, |call| field(call, |t| t.second().into()))
        .scalar(&[INTERVAL_DAY], BIGINT, |call| interval_field(call, 1000, 60))
        .never_fails_if(has_no_zone);
    registry
        .define(&["millisecond"], "The millisecond, 0 to 999")
        .scalar(&[Timestamp], BIGINT, |call| field(call, |t| (t.nanosecond() / 1_000_000).into()))
        .scalar(&[INTERVAL_DAY], BIGINT, |call| interval_field(call, 1, 1000))
        .never_fails_if(has_no_zone);
}

fn has_no_zone(args: &[Expr]) -> bool {
    !matches!(args[0].ty(), Type::TimestampTz(_))
}

fn is_plain_timestamp(args: &[Expr]) -> bool {
    matches!(args[0].ty(), Type::Timestamp(_))
}

impl Function {
    /// The overloads for a field that both dates and timestamps have.
    fn field(&mut self, kernel: Kernel) -> &mut Self {
        self.scalar(&[DATE], BIGINT, kernel).scalar(&[Timestamp], BIGINT, kernel)
    }
}

fn field(call: &KernelCall, read: fn(NaiveDateTime) -> i64) -> Result<ArrayRef> {
    let moments = Moments::of(call, 0);
    call.numbers(|row| moments.civil(row).map(read))
}

fn interval_field(call: &KernelCall, unit: i64, period: i64) -> Result<ArrayRef> {
    call.map(|amount: i64| amount / unit % period)
}

fn last_day_of_month(call: &KernelCall) -> Result<ArrayRef> {
    let moments = Moments::of(call, 0);
    call.numbers(|row| {
        let date = moments.civil(row)?.date();
        Ok(i64::from(date.to_epoch_days()) + i64::from(date.num_days_in_month())
            - i64::from(date.day()))
    })
}

fn from_unixtime(call: &KernelCall) -> Result<ArrayRef> {
    let seconds = call.read::<f64>(0);
    call.numbers(|row| unix_instant(seconds.at(row)))
}

pub fn unix_instant(seconds: f64) -> Result<i64> {
    calendar::add_micros(0, ((seconds * 1000.0 + 0.5).floor() as i64).saturating_mul(1000))
}

const MICROS_PER_WEEK: i64 = 7 * MICROS_PER_DAY;

#[derive(Clone, Copy)]
enum Unit {
    Micros(i64),
    Months(i64),
}

/// The unit that the first argument names. The last argument's type limits the choice.
fn unit<'a>(call: &KernelCall<'a>) -> Pattern<'a, Unit, impl Fn(usize) -> Result<Unit>> {
    let (names, of_date) = (call.text(0), call.types.last() == Some(&Type::Date));
    call.pattern(0..1, move |row| {
        Ok(match (names.at(row).to_lowercase().as_str(), of_date) {
            ("millisecond", false) => Unit::Micros(1000),
            ("second", false) => Unit::Micros(MICROS_PER_SECOND),
            ("minute", false) => Unit::Micros(60 * MICROS_PER_SECOND),
            ("hour", false) => Unit::Micros(3600 * MICROS_PER_SECOND),
            ("day", _) => Unit::Micros(MICROS_PER_DAY),
            ("week", _) => Unit::Micros(MICROS_PER_WEEK),
            ("month", _) => Unit::Months(1),
            ("quarter", _) => Unit::Months(3),
            ("year", _) => Unit::Months(12),
            (name, _) => {
                let ty = if of_date { "DATE" } else { "TIMESTAMP" };
                return Err(invalid(format!("'{name}' is not a valid {ty} field")));
            }
        })
    })
}

fn date_add(call: &KernelCall) -> Result<ArrayRef> {
    let (mut unit, counts, moments) = (unit(call), call.read::<i64>(1), Moments::of(call, 2));
    call.numbers(|row| {
        let (unit, count) = (*unit.at(row)?, counts.at(row));
        let add = |start| match unit {
            Unit::Micros(micros) => calendar::add_micros(start, count.saturating_mul(micros)),
            Unit::Months(months) => calendar::add_months(start, count.saturating_mul(months)),
        };
        let end = match unit {
            Unit::Micros(..MICROS_PER_DAY) => add(moments.at(row))?,
            _ => moments.moved(row, add)?,
        };
        Ok((calendar::store(end, call.result), moments.zone(row)))
    })
}

/// Days and months are counted on the calendar of the first moment's zone.
fn date_diff(call: &KernelCall) -> Result<ArrayRef> {
    let (mut unit, starts, ends) = (unit(call), Moments::of(call, 1), Moments::of(call, 2));
    call.numbers(|row| {
        let unit = *unit.at(row)?;
        let zone =
            if let Unit::Micros(..MICROS_PER_DAY) = unit { Zone::UTC } else { starts.zone(row) };
        let [start, end] = [&starts, &ends].map(|it| calendar::floor(zone.local(it.at(row)), 1000));
        Ok(match unit {
            Unit::Micros(micros) => (end / 1000 - start / 1000) / (micros / 1000),
            Unit::Months(months) => calendar::months_between(start, end)? / months,
        })
    })
}

fn date_trunc(call: &KernelCall) -> Result<ArrayRef> {
    const FIRST_MONDAY: i64 = 4 * MICROS_PER_DAY;
    let (mut unit, moments) = (unit(call), Moments::of(call, 1));
    call.numbers(|row| {
        let unit = *unit.at(row)?;
        let start = moments.moved(row, |local| match unit {
            // Shorter units divide a day, so they too can be counted from that Monday.
            Unit::Micros(micros) => {
                calendar::add_micros(calendar::floor(local - FIRST_MONDAY, micros), FIRST_MONDAY)
            }
            Unit::Months(months) => {
                let date = calendar::civil(local)?.date();
                let first = calendar::moment(date) - i64::from(date.day0()) * MICROS_PER_DAY;
                calendar::add_months(first, -(i64::from(date.month0()) % months))
            }
        })?;
        Ok((calendar::store(start, call.result), moments.zone(row)))
    })
}
