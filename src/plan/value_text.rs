//! Values as the Trino CLI prints them.

use std::fmt::LowerExp;

use chrono::{DateTime, NaiveDate};
use itertools::Itertools;

use super::{Type, Value};

pub const PICOS_PER_MICRO: i64 = 1_000_000;
pub const PICOS_PER_DAY: i64 = 86_400_000_000 * PICOS_PER_MICRO;

impl Value {
    /// The value as the Trino CLI prints it: `1.5E7`, `1995-03-01`, `[a, b]`, `NULL`.
    pub fn to_text(&self, ty: &Type) -> String {
        match (self, ty) {
            (Self::Null, _) => "NULL".to_owned(),
            (Self::Boolean(value), _) => value.to_string(),
            (Self::Integer(days), Type::Date) => NaiveDate::from_epoch_days(*days as i32)
                .map_or_else(|| days.to_string(), |date| date.to_string()),
            (Self::Integer(micros), Type::Timestamp(digits)) => timestamp(*micros, *digits),
            (Self::Integer(instant) | Self::Zoned(instant, _), Type::TimestampTz(digits)) => {
                format!("{} {}", timestamp(self.zone().local(*instant), *digits), self.zone())
            }
            (Self::Integer(picos), Type::Time(digits)) => time(*picos, *digits),
            (Self::Integer(picos) | Self::Zoned(picos, _), Type::TimeTz(digits)) => {
                let local = picos + self.zone().offset_at(0) * PICOS_PER_MICRO;
                time(local.rem_euclid(PICOS_PER_DAY), *digits) + &self.zone().offset_text(0)
            }
            (Self::Integer(millis), Type::IntervalDay) => day_interval(*millis),
            (Self::Integer(months), Type::IntervalYear) => {
                format!("{}{}-{}", sign(*months < 0), months.abs() / 12, months.abs() % 12)
            }
            (Self::Integer(value) | Self::Zoned(value, _), _) => value.to_string(),
            (Self::Float(value), Type::Real) => java_float(*value as f32),
            (Self::Float(value), _) => java_float(*value),
            (Self::Decimal(digits), Type::Decimal { scale, .. }) => decimal(*digits, *scale),
            (Self::Decimal(digits), _) => digits.to_string(),
            (Self::Text(text), Type::Char(length)) => {
                text.chars().pad_using(*length as usize, |_| ' ').collect()
            }
            (Self::Text(text), _) => text.to_string(),
            (Self::Bytes(bytes), Type::Uuid) => {
                [0..4, 4..6, 6..8, 8..10, 10..16].map(|group| hex(&bytes[group], "")).join("-")
            }
            (Self::Bytes(bytes), _) => hex(bytes, " "),
            (Self::List(entries), Type::Map(_)) => {
                let entries = entries.iter().filter_map(Self::as_list).map(|entry| {
                    entry.iter().zip(ty.parts()).map(|(part, ty)| part.to_text(ty)).join("=")
                });
                format!("{{{}}}", entries.format(", "))
            }
            (Self::List(fields), Type::Row(types)) => {
                let fields = fields.iter().zip(types.fields()).map(|(field, (name, ty))| {
                    name.map(|name| format!("{name}=")).unwrap_or_default() + &field.to_text(ty)
                });
                format!("{{{}}}", fields.format(", "))
            }
            (Self::List(elements), ty) => {
                let ty = if let Type::Array(element) = ty { element } else { ty };
                format!("[{}]", elements.iter().map(|element| element.to_text(ty)).format(", "))
            }
        }
    }
}

pub fn hex(bytes: &[u8], separator: &str) -> String {
    format!("{:02x}", bytes.iter().format(separator))
}

fn time(picos: i64, digits: u8) -> String {
    let (seconds, fraction) = (picos / 1_000_000_000_000, picos % 1_000_000_000_000);
    let (hours, minutes) = (seconds / 3600, seconds / 60 % 60);
    let mut text = format!("{hours:02}:{minutes:02}:{:02}.{fraction:012}", seconds % 60);
    text.truncate(8 + usize::from(digits.min(1) + digits));
    text
}

fn sign(negative: bool) -> &'static str {
    if negative { "-" } else { "" }
}

/// Java's spelling: the shortest digits, at least one after the point, and an exponent outside
/// 0.001 to 10,000,000.
fn java_float<F: Copy + Into<f64> + ToString + LowerExp>(value: F) -> String {
    let wide: f64 = value.into();
    let with_point = |digits: &str| match digits.contains('.') {
        true => digits.to_owned(),
        false => format!("{digits}.0"),
    };
    if wide.is_nan() {
        "NaN".to_owned()
    } else if wide.is_infinite() {
        format!("{}Infinity", sign(wide < 0.0))
    } else if wide == 0.0 || (1e-3..1e7).contains(&wide.abs()) {
        with_point(&value.to_string())
    } else {
        let scientific = format!("{value:e}");
        let (digits, exponent) = scientific.split_once('e').unwrap_or_default();
        format!("{}E{exponent}", with_point(digits))
    }
}

fn decimal(digits: i128, scale: u8) -> String {
    let scale = usize::from(scale);
    let mut text = format!("{}{:02$}", sign(digits < 0), digits.unsigned_abs(), scale + 1);
    if scale > 0 {
        text.insert(text.len() - scale, '.');
    }
    text
}

fn timestamp(micros: i64, digits: u8) -> String {
    let Some(instant) = DateTime::from_timestamp_micros(micros) else {
        return micros.to_string();
    };
    let mut text = instant.format("%Y-%m-%d %H:%M:%S%.6f").to_string();
    let unwanted = if digits == 0 { 7 } else { 6 - usize::from(digits.min(6)) };
    text.truncate(text.len() - unwanted);
    text
}

fn day_interval(millis: i64) -> String {
    let (seconds, fraction) = (millis.unsigned_abs() / 1000, millis.unsigned_abs() % 1000);
    let (days, hours, minutes) = (seconds / 86_400, seconds / 3600 % 24, seconds / 60 % 60);
    format!("{}{days} {hours:02}:{minutes:02}:{:02}.{fraction:03}", sign(millis < 0), seconds % 60)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn doubles_print_as_in_java() {
        let values = [25.0, 1.5e7, 9_999_999.0, 0.001, 1e-4, -0.0, f64::NEG_INFINITY];
        assert_eq!(
            values.map(|value| Value::Float(value).to_text(&Type::Double)),
            ["25.0", "1.5E7", "9999999.0", "0.001", "1.0E-4", "-0.0", "-Infinity"]
        );
    }

    #[test]
    fn nested_values_survive_a_column() {
        let decimal = Type::Decimal { precision: 5, scale: 3 };
        let ty = Type::Array(Type::Row([decimal, Type::Timestamp(3)].into()).into());
        let row = Value::List([Value::Decimal(-50), Value::Integer(-1000)].into());
        let values = [Value::Null, Value::List([row, Value::Null].into())];
        let column = Value::to_array(&values, &ty);

        assert_eq!(column.data_type(), &ty.arrow());
        assert_eq!([0, 1].map(|row| Value::from_array(&column, row)), values);
        assert_eq!(values[1].to_text(&ty), "[{-0.050, 1969-12-31 23:59:59.999}, NULL]");
    }
}
