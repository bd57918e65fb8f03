//! Text to values, by the rules of Trino's casts.

use chrono::{NaiveDate, NaiveTime, Timelike};
use itertools::Itertools;

use super::arithmetic::integer_range;
use super::digits::Digits;
use super::{calendar, clock, decimal, json};
use crate::error::{ErrorKind, Result};
use crate::plan::{Type, Value, Zone};

/// The value of a typed literal such as `DATE '1995-01-01'`, by the rules of a cast from text.
pub fn parse_value(text: &str, ty: &Type) -> Result<Value> {
    let value = match ty {
        Type::Boolean => parse_boolean(text).map(Value::Boolean),
        Type::TinyInt | Type::SmallInt | Type::Integer | Type::BigInt => {
            let value = java_trim(text).parse().ok();
            value.filter(|value| integer_range(ty).contains(value)).map(Value::Integer)
        }
        Type::Real => parse_float::<f32>(text).map(|value| Value::Float(value.into())),
        Type::Double => parse_float(text).map(Value::Float),
        Type::Decimal { precision, scale } => Digits::parse(text)
            .and_then(|digits| digits.to_decimal(*scale))
            .filter(|digits| decimal::fits(*digits, *precision))
            .map(Value::Decimal),
        Type::Varchar(length) => {
            let length = length.map_or(usize::MAX, |length| length as usize);
            Some(Value::Text(text.chars().take(length).collect::<String>().into()))
        }
        Type::Date => {
            parse_date(text.trim(), 1).map(|date| Value::Integer(date.to_epoch_days().into()))
        }
        Type::Char(length) => {
            let kept: String = text.chars().take(*length as usize).collect();
            Some(Value::Text(kept.trim_end_matches(' ').into()))
        }
        Type::Varbinary => Some(Value::Bytes(text.as_bytes().into())),
        Type::Json => json::canonical(text).map(|json| Value::Text(json.into())),
        Type::Uuid => {
            let is_grouped = text.split('-').map(str::len).eq([8, 4, 4, 4, 12]);
            parse_hex(&text.replace('-', ""))
                .filter(|_| is_grouped)
                .map(|it| Value::Bytes(it.into()))
        }
        Type::Time(_) | Type::TimeTz(_) => parse_time(text.trim())
            .filter(|(_, zone)| !zone.is_region())
            .map(|(picos, zone)| clock::store(picos, zone, ty)),
        Type::Timestamp(_) => {
            parse_timestamp(text.trim()).map(|(local, _)| Value::Integer(round_nanos(local, ty)))
        }
        Type::TimestampTz(_) => parse_timestamp(text.trim()).and_then(|(local, zone)| {
            let local = round_nanos(local, ty);
            let instant = zone.instant(local);
            (zone.local(instant) == local).then(|| Value::zoned(instant, zone))
        }),
        Type::Opaque(_) => {
            let message = format!("Trino has the type {ty}, but joinlab has no values of it");
            return Err(ErrorKind::NotSupported.because(message));
        }
        Type::Unknown
        | Type::IntervalDay
        | Type::IntervalYear
        | Type::Array(_)
        | Type::Map(_)
        | Type::Row(_)
        | Type::Function(_) => None,
    };
    value.ok_or_else(|| {
        ErrorKind::InvalidCastArgument.because(match ty {
            Type::Date => format!("Value cannot be cast to date: {text}"),
            Type::Timestamp(_) => format!("Value cannot be cast to timestamp: {text}"),
            _ => format!("Cannot cast '{text}' to {}", ty.to_string().to_uppercase()),
        })
    })
}

pub fn parse_hex(digits: &str) -> Option<Vec<u8>> {
    let digits: Vec<_> = digits.chars().map(|digit| digit.to_digit(16)).collect::<Option<_>>()?;
    let bytes = digits.iter().tuples().map(|(high, low)| (high << 4 | low) as u8);
    digits.len().is_multiple_of(2).then(|| bytes.collect())
}

fn parse_boolean(text: &str) -> Option<bool> {
    let is_any = |words: [&str; 3]| words.iter().any(|word| word.eq_ignore_ascii_case(text));
    let truth = is_any(["true", "t", "1"]);
    (truth || is_any(["false", "f", "0"])).then_some(truth)
}

/// Java's `trim` removes control characters too.
fn java_trim(text: &str) -> &str {
    text.trim_matches(|c| c <= ' ')
}

/// Java allows spaces around the number and a suffix after it, and one spelling of each word.
fn parse_float<F: std::str::FromStr>(text: &str) -> Option<F> {
    let text = java_trim(text);
    if matches!(text.trim_start_matches(['+', '-']), "NaN" | "Infinity") {
        return text.parse().ok();
    }
    let number = text.strip_suffix(['d', 'D', 'f', 'F']).unwrap_or(text);
    number.ends_with(|c: char| c.is_ascii_digit() || c == '.').then(|| number.parse().ok())?
}

fn number(text: &str, lengths: std::ops::RangeInclusive<usize>) -> Option<u32> {
    let is_number = lengths.contains(&text.len()) && text.bytes().all(|b| b.is_ascii_digit());
    is_number.then(|| text.parse().ok())?
}

fn parse_date(text: &str, least_year_digits: usize) -> Option<NaiveDate> {
    let mut parts = text.strip_prefix(['+', '-']).unwrap_or(text).splitn(3, '-');
    let year = number(parts.next()?, least_year_digits..=9)? as i32;
    let year = if text.starts_with('-') { -year } else { year };
    NaiveDate::from_ymd_opt(year, number(parts.next()?, 1..=2)?, number(parts.next()?, 1..=2)?)
}

/// The wall-clock time in nanoseconds since 1970, and its zone.
fn parse_timestamp(text: &str) -> Option<(i128, Zone)> {
    let (date, rest) = text.split_once(' ').unwrap_or((text, ""));
    let (picos, zone) = match rest.starts_with(|c: char| c.is_ascii_digit()) {
        true => parse_time(rest)?,
        false => (0, parse_zone(rest)?),
    };
    let midnight = calendar::moment(parse_date(date, 4)?);
    Some((i128::from(midnight) * 1000 + i128::from(picos / 1000), zone))
}

/// The picoseconds since midnight, and the zone.
fn parse_time(text: &str) -> Option<(i64, Zone)> {
    let end = text.find(|c| !matches!(c, '0'..='9' | ':' | '.')).unwrap_or(text.len());
    let (time, zone) = text.split_at(end);
    let (clock, fraction) = time.split_once('.').unwrap_or((time, "0"));
    let time = match clock.split(':').collect::<Vec<_>>()[..] {
        [hour, minute] if clock == time => parse_clock([hour, minute, "0"])?,
        [hour, minute, second] => parse_clock([hour, minute, second])?,
        _ => return None,
    };
    let fraction = Some(fraction).filter(|digits| (1..=12).contains(&digits.len()))?;
    let picos = format!("{}{fraction:0<12}", time.num_seconds_from_midnight()).parse().ok()?;
    Some((picos, parse_zone(zone)?))
}

fn parse_zone(text: &str) -> Option<Zone> {
    if text.is_empty() { Some(Zone::UTC) } else { Zone::named(text.trim_start()) }
}

fn parse_clock(parts: [&str; 3]) -> Option<NaiveTime> {
    let [hour, minute, second] = parts.map(|part| number(part, 1..=2));
    NaiveTime::from_hms_opt(hour?, minute?, second?)
}

/// Rounds once, straight to the precision of `ty`.
fn round_nanos(nanos: i128, ty: &Type) -> i64 {
    let micros =
        if let Type::Timestamp(6) | Type::TimestampTz(6) = ty { nanos + 500 } else { nanos };
    calendar::store(micros.div_euclid(1000) as i64, ty)
}
