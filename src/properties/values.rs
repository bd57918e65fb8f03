//! Reading a property's value from its text. An error says what is wrong with the text.

use std::fmt::Display;
use std::ops::RangeInclusive;
use std::str::FromStr;

use strum::VariantNames;

use crate::units::parse_bytes;

const TIME_UNITS: [&str; 7] = ["ns", "us", "ms", "s", "m", "h", "d"];

pub fn boolean(text: &str) -> Result<bool, String> {
    text.to_lowercase().parse().map_err(|_| format!("'{text}' is neither true nor false"))
}

pub fn choice<T: FromStr + VariantNames>(text: &str) -> Result<T, String> {
    text.parse().map_err(|_| not_one_of(T::VARIANTS, text))
}

pub fn not_one_of(choices: &[&str], text: &str) -> String {
    format!("Invalid value [{text}]. Valid values: [{}]", choices.join(", "))
}

pub fn within<T: FromStr + PartialOrd + Display>(
    range: RangeInclusive<T>,
) -> impl Fn(&str) -> Result<T, String> {
    move |text| {
        let number = text.parse().ok().filter(|number| range.contains(number));
        number.ok_or_else(|| {
            format!("expected a number from {} to {}, found '{text}'", range.start(), range.end())
        })
    }
}

pub fn fraction(text: &str) -> Result<f64, String> {
    within(0.0..=1.0)(text)
}

pub fn power_of_two(text: &str) -> Result<usize, String> {
    let number = within(1..=i32::MAX as usize)(text)?;
    number.is_power_of_two().then_some(number).ok_or(format!("must be a power of 2: {number}"))
}

pub fn positive_size(text: &str) -> Result<u64, String> {
    Some(parse_bytes(text)?).filter(|bytes| *bytes > 0).ok_or("must be more than 0B".to_owned())
}

pub fn optional_count(text: &str) -> Result<Option<usize>, String> {
    (!text.is_empty()).then(|| within(1..=i32::MAX as usize)(text)).transpose()
}

/// Checks a length of time, such as `1.5h`.
pub fn duration(text: &str) -> Result<(), String> {
    let number = TIME_UNITS.iter().find_map(|unit| text.trim().strip_suffix(unit));
    let is_digits = |part: &str| !part.is_empty() && part.bytes().all(|b| b.is_ascii_digit());
    if number.is_some_and(|number| number.trim_end().splitn(2, '.').all(is_digits)) {
        return Ok(());
    }
    Err(format!("expected a time such as '30s', found '{text}'. Units: {}", TIME_UNITS.join(", ")))
}
