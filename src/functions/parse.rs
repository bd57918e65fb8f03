//! Text to values, by the rules of Trino's casts.

use chrono::{NaiveDate, NaiveTime};

use super::arithmetic::integer_range;
use super::calendar;
use super::decimal;
use super::digits::Digits;
use crate::error::{ErrorKind, Result};
use crate::plan::{Type, Value};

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
        Type::Timestamp(_) | Type::TimestampTz(_) => match parse_timestamp(text.trim()) {
            Some((_, zone)) if matches!(ty, Type::TimestampTz(_)) && !is_utc(zone) => {
                let message = format!("Time zones other than UTC are not supported: {zone}");
                return Err(ErrorKind::NotSupported.because(message));
            }
            parsed => parsed.map(|(moment, _)| Value::Integer(round_nanos(moment, ty))),
        },
        Type::Unknown | Type::IntervalDay | Type::IntervalYear | Type::Array(_) | Type::Row(_) => {
            None
        }
    };
    value.ok_or_else(|| {
        ErrorKind::InvalidCastArgument.because(match ty {
            Type::Date => format!("Value cannot be cast to date: {text}"),
            Type::Timestamp(_) => format!("Value cannot be cast to timestamp: {text}"),
            _ => format!("Cannot cast '{text}' to {}", ty.to_string().to_uppercase()),
        })
    })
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

/// The wall-clock time in nanoseconds since 1970, and the zone as written.
fn parse_timestamp(text: &str) -> Option<(i128, &str)> {
    let (date, rest) = text.split_once(' ').unwrap_or((text, ""));
    let time_end = rest.find(|c| !matches!(c, '0'..='9' | ':' | '.')).unwrap_or(rest.len());
    let (time, zone) = (&rest[..time_end], rest[time_end..].trim_start());
    let (clock, fraction) = time.split_once('.').unwrap_or((time, "0"));
    let time = match clock.split(':').collect::<Vec<_>>()[..] {
        [""] if time.is_empty() => NaiveTime::MIN,
        [hour, minute] if clock == time => parse_clock([hour, minute, "0"])?,
        [hour, minute, second] => parse_clock([hour, minute, second])?,
        _ => return None,
    };
    let fraction =
        Some(fraction).filter(|f| (1..=12).contains(&f.len()) && !f.contains([':', '.']))?;
    let nanos = number(&format!("{fraction:0<9.9}"), 9..=9)?;
    let moment = calendar::moment(parse_date(date, 4)?.and_time(time));
    is_zone(zone).then_some((i128::from(moment) * 1000 + i128::from(nanos), zone))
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

fn is_utc(zone: &str) -> bool {
    ["", "UTC", "Z", "GMT", "+00:00", "-00:00"].iter().any(|name| name.eq_ignore_ascii_case(zone))
}

/// Whether it looks like an offset or the name of a region. There is no table of zones to ask.
fn is_zone(zone: &str) -> bool {
    let is_offset = |offset: &str| offset.split(':').all(|part| number(part, 1..=4).is_some());
    is_utc(zone)
        || zone.strip_prefix(['+', '-']).is_some_and(is_offset)
        || (zone.contains('/') && !zone.contains(' '))
}
