//! Dates and timestamps to and from text, by pattern.

use arrow::array::ArrayRef;
use chrono::{Datelike, NaiveDate, NaiveDateTime, Timelike, Weekday};

use super::date_pattern::{self, DateField, DatePart};
use crate::error::Result;
use crate::functions::calendar::{self, Moments};
use crate::functions::call::{KernelCall, invalid};
use crate::functions::registry::Registry;
use crate::functions::shape::Shape::{Derived, Exactly, Text, Timestamp};
use crate::functions::shape::{DATE, VARCHAR};
use crate::plan::{Type, Zone};

type Fields = Vec<(DateField, i64)>;

pub fn register(registry: &mut Registry) {
    registry.define(&["date_format"], "Prints a timestamp by a pattern such as '%Y-%m-%d'").scalar(
        &[Timestamp, Text],
        VARCHAR,
        |call| print(call, date_pattern::mysql),
    );
    registry
        .define(&["format_datetime"], "Prints a timestamp by a pattern such as 'yyyy-MM-dd'")
        .scalar(&[Timestamp, Text], VARCHAR, |call| print(call, date_pattern::joda));
    registry.define(&["date_parse"], "Reads a timestamp by a pattern such as '%Y-%m-%d'").scalar(
        &[Text, Text],
        Exactly(Type::Timestamp(3)),
        date_parse,
    );
    registry
        .define(&["parse_datetime"], "Reads a timestamp by a pattern such as 'yyyy-MM-dd HH:mm Z'")
        .scalar(&[Text, Text], Exactly(Type::TimestampTz(3)), |call| {
            let mut pattern = call.pattern(1..2, |row| date_pattern::joda(call.text(1).at(row)));
            call.numbers(|row| parse(pattern.at(row)?, call.text(0).at(row)))
        });
    registry
        .define(&["from_iso8601_timestamp"], "Reads a timestamp such as 2020-05-11T10:00:00+03:00")
        .scalar(&[Text], Exactly(Type::TimestampTz(3)), from_iso8601_timestamp);
    registry
        .define(&["from_iso8601_date"], "Reads a date such as 2020-05-11, 2020-W10 or 2020-123")
        .scalar(&[Text], DATE, from_iso8601_date);
    registry
        .define(&["to_iso8601"], "Prints a date or timestamp as in 2020-05-11T10:00:00")
        .scalar(&[DATE], Exactly(Type::Varchar(Some(16))), to_iso8601)
        .scalar(&[Timestamp], Derived("varchar(n)", iso8601_type), to_iso8601);
}

/// Trino leaves room for a year of six digits with its sign, and for an offset such as `+03:00`.
fn iso8601_type(args: &[Type]) -> Type {
    let length = |digits: u8| u32::from(22 + digits.min(1) + digits);
    Type::Varchar(match args[0] {
        Type::Timestamp(digits) => Some(length(digits)),
        Type::TimestampTz(digits) => Some(length(digits) + 6),
        _ => None,
    })
}

fn to_iso8601(call: &KernelCall) -> Result<ArrayRef> {
    call.strings(&mut |row, out| {
        let (value, ty) = (call.args[0].value(row), &call.types[0]);
        let text = value.to_text(ty);
        *out = text.split(' ').take(2).collect::<Vec<_>>().join("T");
        if let (Type::TimestampTz(_), Some(instant)) = (ty, value.as_integer()) {
            out.push_str(&value.zone().offset_text(instant).replace("+00:00", "Z"));
        }
        Ok(())
    })
}

fn print(call: &KernelCall, compile: fn(&str) -> Result<Vec<DatePart>>) -> Result<ArrayRef> {
    let moments = Moments::of(call, 0);
    let mut pattern = call.pattern(1..2, |row| {
        let items = compile(call.text(1).at(row))?;
        let has_zone = matches!(call.types[0], Type::TimestampTz(_));
        if !has_zone && items.iter().any(DatePart::is_zone) {
            return Err(invalid(
                "A timestamp without a time zone cannot be printed with 'Z' or 'z'",
            ));
        }
        Ok(items)
    });
    call.strings(&mut |row, out| {
        let to_millis = calendar::store(moments.at(row), &Type::Timestamp(3));
        date_pattern::print(pattern.at(row)?, to_millis, moments.zone(row), out)
    })
}

fn date_parse(call: &KernelCall) -> Result<ArrayRef> {
    let mut pattern = call.pattern(1..2, |row| date_pattern::mysql(call.text(1).at(row)));
    call.numbers(|row| parse(pattern.at(row)?, call.text(0).at(row)))
}

const ISO_DATES: [&str; 6] =
    ["yyyy-MM-dd", "yyyy-MM", "yyyy", "yyyy-DDD", "xxxx-'W'ww", "xxxx-'W'ww-e"];

fn from_iso8601_date(call: &KernelCall) -> Result<ArrayRef> {
    let forms = ISO_DATES.into_iter().map(date_pattern::joda).collect::<Result<Vec<_>>>()?;
    call.numbers(|row| Ok(calendar::store(parse_any(&forms, call.text(0).at(row))?.0, &Type::Date)))
}

fn from_iso8601_timestamp(call: &KernelCall) -> Result<ArrayRef> {
    let times = ["'T'HH:mm:ss", "'T'HH:mm:ss.S", "", "'T'HH:mm", "'T'HH"];
    let forms = itertools::iproduct!(ISO_DATES, times, ["", "ZZ"]);
    let forms = forms.filter(|(_, time, zone)| !time.is_empty() || zone.is_empty());
    let forms = forms.map(|(date, time, zone)| date_pattern::joda(&[date, time, zone].concat()));
    let forms = forms.collect::<Result<Vec<_>>>()?;
    call.numbers(|row| parse_any(&forms, call.text(0).at(row)))
}

fn parse_any(forms: &[Vec<DatePart>], text: &str) -> Result<(i64, Zone)> {
    parse(forms.iter().find(|form| read_fields(form, text).is_ok()).unwrap_or(&forms[0]), text)
}

/// The instant, and its zone. That is UTC unless the text has one.
fn parse(items: &[DatePart], text: &str) -> Result<(i64, Zone)> {
    let (fields, zone) = read_fields(items, text).map_err(|rest| match rest {
        "" => invalid(format!("Invalid format: \"{text}\" is too short")),
        _ => invalid(format!("Invalid format: \"{text}\" is malformed at \"{rest}\"")),
    })?;
    Ok((zone.instant(calendar::moment(assemble(fields, text)?)), zone))
}

/// The error is the text that could not be read.
fn read_fields<'a>(items: &[DatePart], mut text: &'a str) -> Result<(Fields, Zone), &'a str> {
    let (mut fields, mut zone) = (Vec::new(), Zone::UTC);
    for item in items {
        let rest;
        if item.is_zone() {
            let is_part = |c: char| c.is_ascii_alphanumeric() || "+-:/_".contains(c);
            rest = text.trim_start_matches(is_part);
            zone = Zone::named(&text[..text.len() - rest.len()]).ok_or(text)?;
        } else {
            let field;
            (field, rest) = read_item(item, text).ok_or(text)?;
            fields.extend(field);
        }
        text = rest;
    }
    if text.is_empty() { Ok((fields, zone)) } else { Err(text) }
}

fn read_item<'a>(item: &DatePart, text: &'a str) -> Option<(Option<(DateField, i64)>, &'a str)> {
    let digits =
        |most| text.split_at(text.bytes().take(most).take_while(u8::is_ascii_digit).count());
    let after = |word: &str| {
        let (start, rest) = text.split_at_checked(word.len())?;
        start.eq_ignore_ascii_case(word).then_some(rest)
    };
    let (field, value, rest) = match item {
        DatePart::Literal(literal) => return Some((None, after(literal)?)),
        DatePart::Offset { .. } | DatePart::ZoneId | DatePart::ZoneName(_) => return None,
        DatePart::Number(field, width) => {
            let (number, rest) = digits(2.max(*width));
            (*field, number.parse().ok()?, rest)
        }
        DatePart::LastTwoDigits(field) => {
            let (number, rest) = Some(digits(2)).filter(|(number, _)| number.len() == 2)?;
            (*field, 1970 + (number.parse::<i64>().ok()? + 30) % 100, rest)
        }
        DatePart::Fraction(_) => {
            let (number, rest) = Some(digits(9)).filter(|(number, _)| !number.is_empty())?;
            (DateField::Millisecond, format!("{number:0<3.3}").parse().ok()?, rest)
        }
        DatePart::Name { field, .. } => {
            field.names().iter().zip(1..).find_map(|(name, value)| {
                Some((*field, value, after(name).or(after(date_pattern::abbreviate(name)))?))
            })?
        }
    };
    Some((Some((field, value)), rest))
}

/// Sets the fields, coarsest first, on the start of 1970. As in Joda, a date without a year is
/// in 2000.
fn assemble(mut fields: Fields, text: &str) -> Result<NaiveDateTime> {
    fields.sort_by_key(|(field, _)| *field);
    match fields.first() {
        Some((DateField::Month | DateField::DayOfYear | DateField::Day, _)) => {
            fields.insert(0, (DateField::Year, 2000))
        }
        Some((DateField::Week, _)) => fields.insert(0, (DateField::WeekYear, 2000)),
        _ => {}
    }
    fields.into_iter().try_fold(NaiveDateTime::default(), |time, (field, value)| {
        set(time, field, value as u32).ok_or_else(|| {
            invalid(format!("Cannot parse \"{text}\": {value} is out of range for {field:?}"))
        })
    })
}

fn set(time: NaiveDateTime, field: DateField, value: u32) -> Option<NaiveDateTime> {
    let week = time.iso_week();
    let iso =
        |year, week, day| Some(NaiveDate::from_isoywd_opt(year, week, day)?.and_time(time.time()));
    let noon = time.hour() / 12 * 12;
    match field {
        DateField::Century => time.with_year(value as i32 * 100),
        DateField::Year => time.with_year(value as i32),
        DateField::WeekYear => iso(value as i32, 1, Weekday::Mon),
        DateField::Month => time.with_month(value),
        DateField::Week => iso(week.year(), value, Weekday::Mon),
        DateField::DayOfYear => time.with_ordinal(value),
        DateField::Day => time.with_day(value),
        DateField::Weekday => {
            iso(week.year(), week.week(), (value.checked_sub(1)? as u8).try_into().ok()?)
        }
        DateField::HalfDay => time.with_hour((value - 1) * 12),
        DateField::Hour => time.with_hour(value),
        DateField::ClockHour => time.with_hour(value % 24).filter(|_| (1..=24).contains(&value)),
        DateField::HourOfHalfDay => time.with_hour(noon + value).filter(|_| value < 12),
        DateField::ClockHourOfHalfDay => {
            time.with_hour(noon + value % 12).filter(|_| (1..=12).contains(&value))
        }
        DateField::Minute => time.with_minute(value),
        DateField::Second => time.with_second(value),
        DateField::Millisecond => time.with_nanosecond(value * 1_000_000),
    }
}
