//! Patterns for dates and times, in MySQL's notation (`%Y-%m-%d`) and Joda's (`yyyy-MM-dd`).

use std::fmt::Write;

use chrono::{Datelike, NaiveDateTime, Timelike};
use itertools::Itertools;

use crate::error::{ErrorKind, Result};
use crate::functions::calendar;
use crate::functions::call::invalid;
use crate::plan::Zone;

const MONTHS: [&str; 12] = [
    "January",
    "February",
    "March",
    "April",
    "May",
    "June",
    "July",
    "August",
    "September",
    "October",
    "November",
    "December",
];
const WEEKDAYS: [&str; 7] =
    ["Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday"];

/// From the coarsest to the finest, the order in which parsed fields take effect.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum DateField {
    Century,
    Year,
    WeekYear,
    Month,
    Week,
    DayOfYear,
    Day,
    Weekday,
    HalfDay,
    Hour,
    /// 1 to 24.
    ClockHour,
    /// 0 to 11.
    HourOfHalfDay,
    /// 1 to 12.
    ClockHourOfHalfDay,
    Minute,
    Second,
    Millisecond,
}

#[derive(Clone, Debug)]
pub enum DatePart {
    Literal(String),
    /// Printed with at least this many digits.
    Number(DateField, usize),
    LastTwoDigits(DateField),
    /// Whole, or in three letters.
    Name {
        field: DateField,
        short: bool,
    },
    /// Of a second, in this many digits; those past the third are zeros.
    Fraction(usize),
    /// The offset from UTC, as `+03:00` or `+0300`.
    Offset {
        colon: bool,
    },
    /// A zone's name, such as `Europe/Moscow`.
    ZoneId,
    /// The name of a zone's time. Only UTC's is known.
    ZoneName(&'static str),
}

impl DatePart {
    pub fn is_zone(&self) -> bool {
        matches!(self, Self::Offset { .. } | Self::ZoneId | Self::ZoneName(_))
    }
}

impl DateField {
    pub fn of(self, time: NaiveDateTime) -> i64 {
        let unsigned = match self {
            Self::Century => return (time.year() / 100).into(),
            Self::Year => return time.year().into(),
            Self::WeekYear => return time.iso_week().year().into(),
            Self::Month => time.month(),
            Self::Week => time.iso_week().week(),
            Self::DayOfYear => time.ordinal(),
            Self::Day => time.day(),
            Self::Weekday => time.weekday().number_from_monday(),
            Self::HalfDay => time.hour() / 12 + 1,
            Self::Hour => time.hour(),
            Self::ClockHour => (time.hour() + 23) % 24 + 1,
            Self::HourOfHalfDay => time.hour() % 12,
            Self::ClockHourOfHalfDay => time.hour12().1,
            Self::Minute => time.minute(),
            Self::Second => time.second(),
            Self::Millisecond => time.nanosecond() / 1_000_000,
        };
        unsigned.into()
    }

    /// The names of the values from 1.
    pub fn names(self) -> &'static [&'static str] {
        match self {
            Self::Month => &MONTHS,
            Self::Weekday => &WEEKDAYS,
            _ => &["AM", "PM"],
        }
    }
}

pub fn abbreviate(name: &str) -> &str {
    name.get(..3).unwrap_or(name)
}

pub fn print(items: &[DatePart], instant: i64, zone: Zone, out: &mut String) -> Result<()> {
    let time = calendar::civil(zone.local(instant))?;
    for item in items {
        // Writing to a string cannot fail.
        let _ = match item {
            DatePart::Literal(text) => out.write_str(text),
            DatePart::Offset { colon: true } => out.write_str(&zone.offset_text(instant)),
            DatePart::Offset { .. } => out.write_str(&zone.offset_text(instant).replace(':', "")),
            DatePart::ZoneName(name) if zone == Zone::UTC => out.write_str(name),
            DatePart::ZoneName(_) if zone.is_region() => {
                let message = "The pattern letter z is not supported for a region's zone; ZZZ is";
                return Err(ErrorKind::NotSupported.because(message));
            }
            DatePart::ZoneId | DatePart::ZoneName(_) => write!(out, "{zone}"),
            DatePart::Number(field, width) => match field.of(time) {
                value @ ..0 => write!(out, "-{:0>1$}", -value, width.min(&MAX_WIDTH)),
                value => write!(out, "{value:0>0$}", width.min(&MAX_WIDTH)),
            },
            DatePart::LastTwoDigits(field) => write!(out, "{:02}", field.of(time).abs() % 100),
            DatePart::Name { field, short } => {
                let name = field.names()[field.of(time) as usize - 1];
                out.write_str(if *short { abbreviate(name) } else { name })
            }
            DatePart::Fraction(digits) => {
                let millis = format!("{:03}", DateField::Millisecond.of(time));
                write!(out, "{millis:0<0$.0$}", digits.min(&MAX_WIDTH))
            }
        };
    }
    Ok(())
}

/// The most that Rust's formatting pads to.
const MAX_WIDTH: usize = u16::MAX as usize;

pub fn mysql(pattern: &str) -> Result<Vec<DatePart>> {
    use DatePart::{Fraction, LastTwoDigits, Literal, Name, Number};
    let mut items = Vec::new();
    let mut chars = pattern.chars();
    while let Some(c) = chars.next() {
        if c != '%' {
            items.push(Literal(c.into()));
            continue;
        }
        let Some(specifier) = chars.next() else { break };
        items.push(match specifier {
            'a' | 'W' => Name { field: DateField::Weekday, short: specifier == 'a' },
            'b' | 'M' => Name { field: DateField::Month, short: specifier == 'b' },
            'c' => Number(DateField::Month, 1),
            'm' => Number(DateField::Month, 2),
            'e' => Number(DateField::Day, 1),
            'd' => Number(DateField::Day, 2),
            'j' => Number(DateField::DayOfYear, 3),
            'k' => Number(DateField::Hour, 1),
            'H' => Number(DateField::Hour, 2),
            'l' => Number(DateField::ClockHourOfHalfDay, 1),
            'h' | 'I' => Number(DateField::ClockHourOfHalfDay, 2),
            'i' => Number(DateField::Minute, 2),
            's' | 'S' => Number(DateField::Second, 2),
            'f' => Fraction(6),
            'p' => Name { field: DateField::HalfDay, short: false },
            'v' => Number(DateField::Week, 2),
            'x' => Number(DateField::WeekYear, 4),
            'Y' => Number(DateField::Year, 4),
            'y' => LastTwoDigits(DateField::Year),
            'r' | 'T' => {
                items.extend(mysql(if specifier == 'r' { "%h:%i:%s %p" } else { "%H:%i:%s" })?);
                continue;
            }
            'D' | 'U' | 'u' | 'V' | 'w' | 'X' => {
                return Err(invalid(format!("%{specifier} not supported in date format string")));
            }
            other => Literal(other.into()),
        });
    }
    unless_empty(items)
}

fn unless_empty(items: Vec<DatePart>) -> Result<Vec<DatePart>> {
    if items.is_empty() { Err(invalid("Invalid pattern specification")) } else { Ok(items) }
}

pub fn joda(pattern: &str) -> Result<Vec<DatePart>> {
    let mut items = Vec::new();
    let mut chars = pattern.chars().peekable();
    let mut quoted = false;
    while let Some(c) = chars.next() {
        if c == '\'' && chars.next_if_eq(&'\'').is_none() {
            quoted = !quoted;
        } else if quoted || !c.is_ascii_alphabetic() {
            items.push(DatePart::Literal(c.into()));
        } else {
            let count = 1 + chars.peeking_take_while(|next| *next == c).count();
            let illegal = || invalid(format!("Illegal pattern component: {c}"));
            items.push(joda_item(c, count).ok_or_else(illegal)?);
        }
    }
    unless_empty(items)
}

fn joda_item(letter: char, count: usize) -> Option<DatePart> {
    let field = match (letter, count) {
        ('y' | 'Y', 2) => return Some(DatePart::LastTwoDigits(DateField::Year)),
        ('x', 2) => return Some(DatePart::LastTwoDigits(DateField::WeekYear)),
        ('M', 3..) => return Some(DatePart::Name { field: DateField::Month, short: count == 3 }),
        ('E', _) => return Some(DatePart::Name { field: DateField::Weekday, short: count <= 3 }),
        ('a', _) => return Some(DatePart::Name { field: DateField::HalfDay, short: false }),
        ('S', _) => return Some(DatePart::Fraction(count)),
        ('G', _) => return Some(DatePart::Literal("AD".to_owned())),
        ('z', 4..) => return Some(DatePart::ZoneName("Coordinated Universal Time")),
        ('z', _) => return Some(DatePart::ZoneName("UTC")),
        ('Z', ..=2) => return Some(DatePart::Offset { colon: count == 2 }),
        ('Z', _) => return Some(DatePart::ZoneId),
        ('C', _) => DateField::Century,
        ('y' | 'Y', _) => DateField::Year,
        ('x', _) => DateField::WeekYear,
        ('M', _) => DateField::Month,
        ('w', _) => DateField::Week,
        ('D', _) => DateField::DayOfYear,
        ('d', _) => DateField::Day,
        ('e', _) => DateField::Weekday,
        ('H', _) => DateField::Hour,
        ('k', _) => DateField::ClockHour,
        ('K', _) => DateField::HourOfHalfDay,
        ('h', _) => DateField::ClockHourOfHalfDay,
        ('m', _) => DateField::Minute,
        ('s', _) => DateField::Second,
        _ => return None,
    };
    Some(DatePart::Number(field, count))
}
