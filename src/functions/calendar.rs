//! Dates and timestamps as moments: microseconds since 1970, in the Gregorian calendar.

use arrow::array::AsArray;
use chrono::{DateTime, Datelike, Months, NaiveDate, NaiveDateTime};

use super::call::{KernelCall, Numbers, Operand, invalid};
use crate::error::{Error, Result};
use crate::plan::{Type, Zone, ZonedType};

pub const MICROS_PER_SECOND: i64 = 1_000_000;
pub const MICROS_PER_DAY: i64 = 86_400 * MICROS_PER_SECOND;

/// A date or timestamp argument.
pub struct Moments<'a> {
    values: Numbers<'a, i64>,
    micros_per_unit: i64,
    /// The argument, if it has zones.
    zoned: Option<&'a Operand>,
}

impl<'a> Moments<'a> {
    pub fn of(call: &KernelCall<'a>, arg: usize) -> Self {
        let micros_per_unit = if call.types[arg] == Type::Date { MICROS_PER_DAY } else { 1 };
        let zoned = matches!(call.types[arg], Type::TimestampTz(_)).then(|| &call.args[arg]);
        Self { values: call.read(arg), micros_per_unit, zoned }
    }

    pub fn at(&self, row: usize) -> i64 {
        self.values.at(row).saturating_mul(self.micros_per_unit)
    }

    pub fn zone(&self, row: usize) -> Zone {
        self.zoned.map_or(Zone::UTC, |arg| {
            Zone::unpack(arg.array.as_primitive::<ZonedType>().value(arg.index(row))).1
        })
    }

    /// What a clock in the moment's own zone shows.
    pub fn local(&self, row: usize) -> i64 {
        self.zone(row).local(self.at(row))
    }

    /// The moment at which that clock shows what `change` makes of its time. Days and months are
    /// counted in this way, so they are longer or shorter when the clocks change.
    pub fn moved(&self, row: usize, change: impl FnOnce(i64) -> Result<i64>) -> Result<i64> {
        let (zone, local) = (self.zone(row), change(self.local(row))?);
        // Of the two moments in an hour that is repeated, the one with the same offset is taken.
        let alike = local.saturating_sub(zone.offset_at(self.at(row)));
        Ok(if zone.local(alike) == local { alike } else { zone.instant(local) })
    }

    pub fn civil(&self, row: usize) -> Result<NaiveDateTime> {
        civil(self.local(row))
    }
}

/// What a column of `ty` holds for a moment: its day, or the moment rounded to the precision.
pub fn store(moment: i64, ty: &Type) -> i64 {
    match ty {
        Type::Timestamp(digits) | Type::TimestampTz(digits) => {
            let unit = 10i64.pow(6u32.saturating_sub((*digits).into()));
            floor(moment + unit / 2, unit)
        }
        Type::Date => moment.div_euclid(MICROS_PER_DAY),
        _ => unreachable!("{ty} is not a date or timestamp"),
    }
}

pub fn floor(moment: i64, unit: i64) -> i64 {
    moment - moment.rem_euclid(unit)
}

fn beyond_calendar() -> Error {
    invalid(format!("Year must be between {} and {}", NaiveDate::MIN.year(), NaiveDate::MAX.year()))
}

pub fn civil(moment: i64) -> Result<NaiveDateTime> {
    Ok(DateTime::from_timestamp_micros(moment).ok_or_else(beyond_calendar)?.naive_utc())
}

pub fn moment(civil: impl Into<NaiveDateTime>) -> i64 {
    civil.into().and_utc().timestamp_micros()
}

pub fn add_micros(moment: i64, micros: i64) -> Result<i64> {
    let sum = moment.saturating_add(micros);
    civil(sum).map(|_| sum)
}

/// A day that the new month lacks becomes its last.
pub fn add_months(start: i64, months: i64) -> Result<i64> {
    let start = civil(start)?;
    let count = Months::new(months.unsigned_abs().try_into().map_err(|_| beyond_calendar())?);
    let end = match months {
        0.. => start.checked_add_months(count),
        _ => start.checked_sub_months(count),
    };
    end.map(moment).ok_or_else(beyond_calendar)
}

/// The whole months from one moment to another.
pub fn months_between(start: i64, end: i64) -> Result<i64> {
    if end < start {
        return months_between(end, start).map(|months| -months);
    }
    let number = |date: NaiveDateTime| i64::from(date.year()) * 12 + i64::from(date.month());
    let months = number(civil(end)?) - number(civil(start)?);
    Ok(months - i64::from(add_months(start, months)? > end))
}

/// The year of a day since 1970, without branches, so that a loop over days is vectorized.
pub fn year_of_day(day: i32) -> i32 {
    const DAYS_IN_400_YEARS: u32 = 146_097;
    const DAYS_IN_4_YEARS: u32 = 1461;
    const MARCH_TO_JANUARY: u32 = 306;
    // Counted from March 1 of the year -400,000, leap days end their years and no day is negative.
    let days = (day as u32).wrapping_add(719_468 + 1000 * DAYS_IN_400_YEARS);
    let quarter_days = days.wrapping_mul(4).wrapping_add(3);
    let century = quarter_days / DAYS_IN_400_YEARS;
    let in_century = (quarter_days % DAYS_IN_400_YEARS) | 3;
    let day_of_year = in_century % DAYS_IN_4_YEARS / 4;
    let year = century * 100 + in_century / DAYS_IN_4_YEARS;
    (year + u32::from(day_of_year >= MARCH_TO_JANUARY)) as i32 - 400_000
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_fast_year_is_the_calendar_year() {
        let ends = [NaiveDate::MIN, NaiveDate::MAX].map(|date| date.to_epoch_days());
        for day in (-150_000..150_000).chain(ends) {
            assert_eq!(year_of_day(day), NaiveDate::from_epoch_days(day).unwrap().year());
        }
    }
}
