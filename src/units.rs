//! Data sizes as Trino reads and prints them, and counts and times as people read them.

use crate::say;
use crate::speech::{Language, Reader, word};

const UNITS: [&str; 6] = ["B", "kB", "MB", "GB", "TB", "PB"];

/// `752B`, `1kB` or `4.58MB`; `?` for an unknown size.
pub fn format_bytes(bytes: f64) -> String {
    if !bytes.is_finite() {
        return "?".to_owned();
    }
    let mut value = bytes.round();
    let mut unit = 0;
    while value >= 1024.0 && unit + 1 < UNITS.len() {
        value /= 1024.0;
        unit += 1;
    }
    let decimals = if value.fract() == 0.0 { 0 } else { 2 };
    // Java rounds a half up, where Rust's formatting rounds it to even.
    format!("{:.decimals$}{}", (value * 100.0).round() / 100.0, UNITS[unit])
}

/// Reads a size such as `1.5 GB`. The error is Trino's message.
pub fn parse_bytes(text: &str) -> Result<u64, String> {
    let invalid = || format!("size is not a valid data size string: {text}");
    let (number, unit) = text.split_at(text.find(char::is_alphabetic).ok_or_else(invalid)?);
    let (number, unit) = (number.trim(), unit.trim_end());
    let is_digits = |part: &str| !part.is_empty() && part.bytes().all(|b| b.is_ascii_digit());
    if !number.split('.').all(is_digits) || !unit.chars().all(char::is_alphabetic) {
        return Err(invalid());
    }
    let number: f64 = number.parse().map_err(|_| invalid())?;
    let power = UNITS.iter().position(|known| *known == unit);
    let power =
        power.ok_or_else(|| format!("Unknown unit: {unit}. Units: {}", UNITS.join(", ")))?;
    let bytes = (number * 1024f64.powi(power as i32)).round();
    if bytes > i64::MAX as f64 {
        return Err(format!("size is too large to be represented in bytes: {text}"));
    }
    Ok(bytes as u64)
}

/// A count with its thousands marked: `1,500,000`; `?` for an unknown one.
pub fn format_count(count: f64) -> String {
    if !count.is_finite() {
        return "?".to_owned();
    }
    let mut text = format!("{:.0}", count.round() + 0.0);
    let sign = usize::from(text.starts_with('-'));
    // In Russian a comma would begin the fraction.
    let mark = if Reader::current().language == Language::Ru { '\u{a0}' } else { ',' };
    for at in (sign + 1..text.len()).rev().skip(2).step_by(3) {
        text.insert(at, mark);
    }
    text
}

/// `1 row` or `1,500 rows`.
pub fn count_rows(rows: f64) -> String {
    if rows.round() == 1.0 { say!("1 row") } else { say!("{} rows", format_count(rows)) }
}

/// A time to two or three figures: `35ms`, `4.2s`, `17min`.
pub fn format_seconds(seconds: f64) -> String {
    let units = [(" days", 86_400.0), ("h", 3600.0), ("min", 60.0), ("s", 1.0)];
    let large = units
        .map(|(unit, size)| (word(unit), size))
        .into_iter()
        .find(|(_, size)| seconds >= if *size > 1.0 { 2.0 * size } else { 1.0 });
    match large.map(|(unit, size)| (unit, seconds / size)) {
        Some((unit, amount @ ..10.0)) => format!("{amount:.1}{unit}"),
        Some((unit, amount)) => format!("{}{unit}", format_count(amount)),
        None if seconds.is_nan() => "?".to_owned(),
        None if seconds > 0.0 && seconds < 0.001 => say!("<{}ms", 1),
        None => say!("{}ms", (seconds * 1000.0 - 1e-9).ceil().abs()),
    }
}

/// `1 worker` or `4 workers`.
pub fn count_workers(workers: usize) -> String {
    if workers == 1 { say!("1 worker") } else { say!("{} workers", workers) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sizes_print_as_in_trino() {
        let printed = [752.0, 1024.0, 1152.0, 4_800_000.0, 2_100_045.0, f64::NAN].map(format_bytes);
        assert_eq!(printed, ["752B", "1kB", "1.13kB", "4.58MB", "2.00MB", "?"]);
    }

    #[test]
    fn counts_have_their_thousands_marked() {
        let printed = [-0.2, 999.4, 999.5, 1_500_000.0, -123_456.0, f64::NAN].map(format_count);
        assert_eq!(printed, ["0", "999", "1,000", "1,500,000", "-123,456", "?"]);
    }

    #[test]
    fn a_size_needs_a_unit_in_the_right_case() {
        assert_eq!(parse_bytes("1.5 GB"), Ok(3 << 29));
        for text in ["100", "100mb", "10KB", "-1MB", "1.MB", "1e3B", "MB", "99999999PB"] {
            assert!(parse_bytes(text).is_err(), "{text}");
        }
    }
}
