//! Literals, with the types that Trino gives them.

use sqlparser::ast::{self, DataType, DateTimeField, ExactNumberInfo, TimezoneInfo};

use super::refuse::foreign;
use super::types::{MAX_DECIMAL_DIGITS, bind_type, time_digits, timestamp_digits};
use crate::error::{Error, ErrorKind, Result};
use crate::functions::{parse_hex, parse_value};
use crate::plan::{Expr, Type, Value};
use crate::sql::{bare, start_of};

pub(super) fn literal(value: &ast::Value) -> Result<Expr> {
    match value {
        ast::Value::Null => Ok(Expr::null(Type::Unknown)),
        ast::Value::Boolean(value) => Ok(Expr::Literal(Value::Boolean(*value), Type::Boolean)),
        ast::Value::Number(digits, _) => number("", digits),
        ast::Value::SingleQuotedString(text) | ast::Value::UnicodeStringLiteral(text) => {
            let length = text.chars().count() as u32;
            Ok(Expr::Literal(Value::Text(text.as_str().into()), Type::Varchar(Some(length))))
        }
        ast::Value::HexStringLiteral(digits) => {
            match parse_hex(&digits.replace(char::is_whitespace, "")) {
                Some(bytes) => Ok(Expr::Literal(Value::Bytes(bytes.into()), Type::Varbinary)),
                None => Err(ErrorKind::SyntaxError
                    .because("A binary literal has two hexadecimal digits for each byte")),
            }
        }
        other => Err(foreign(format!("literals like {other}"))),
    }
}

pub(super) fn varchar(text: &str) -> Expr {
    Expr::Literal(Value::Text(text.into()), Type::VARCHAR)
}

/// The value of a whole number written as such, which in some clauses is a position.
pub(super) fn whole_number(expr: &ast::Expr) -> Option<i64> {
    let bound = match bare(expr) {
        ast::Expr::Value(value) => literal(&value.value),
        ast::Expr::UnaryOp { op: ast::UnaryOperator::Minus, expr } => number("-", digits_of(expr)?),
        _ => return None,
    };
    match bound {
        Ok(Expr::Literal(Value::Integer(value), _)) => Some(value),
        _ => None,
    }
}

/// Where the grammar takes digits and no expression, as after LIMIT.
pub(super) fn plain_count(count: &ast::Expr) -> Result<u64> {
    let value = digits_of(count).and_then(|_| whole_number(count)).map(i64::unsigned_abs);
    value.ok_or_else(|| {
        ErrorKind::SyntaxError.because("Expecting: a whole number").at(start_of(count))
    })
}

/// The digits of a number that is not in parentheses, so that a minus before it is part of it.
pub(super) fn digits_of(expr: &ast::Expr) -> Option<&str> {
    match expr {
        ast::Expr::Prefixed { value, .. } => digits_of(value),
        ast::Expr::Value(ast::ValueWithSpan { value: ast::Value::Number(digits, _), .. }) => {
            Some(digits)
        }
        _ => None,
    }
}

pub(super) fn number(sign: &str, written: &str) -> Result<Expr> {
    let invalid = || ErrorKind::SyntaxError.because(format!("Invalid numeric literal: {written}"));
    let digits = written.replace('_', "").to_ascii_lowercase();
    let (radix, digits) = match digits.split_at_checked(2) {
        Some(("0x", digits)) => (16, digits),
        Some(("0o", digits)) => (8, digits),
        Some(("0b", digits)) => (2, digits),
        _ => (10, digits.as_str()),
    };
    let signed = format!("{sign}{digits}");
    if radix == 10 && digits.contains('e') {
        return Ok(Expr::Literal(
            Value::Float(signed.parse().map_err(|_| invalid())?),
            Type::Double,
        ));
    }
    if digits.contains('.') {
        return decimal(&signed).ok_or_else(|| invalid_literal(&signed, "DECIMAL"));
    }
    let value = i64::from_str_radix(&signed, radix).map_err(|_| invalid())?;
    let ty = if i32::try_from(value).is_ok() { Type::Integer } else { Type::BigInt };
    Ok(Expr::Literal(Value::Integer(value), ty))
}

fn decimal(text: &str) -> Option<Expr> {
    let (whole, fraction) = text.split_once('.').unwrap_or((text, ""));
    let precision = (whole.trim_start_matches(['+', '-', '0']).len() + fraction.len()).max(1);
    if precision as u64 > MAX_DECIMAL_DIGITS || !is_digits_or_empty(fraction) {
        return None;
    }
    let ty = Type::Decimal { precision: precision as u8, scale: fraction.len() as u8 };
    Some(Expr::Literal(Value::Decimal(format!("{whole}{fraction}").parse().ok()?), ty))
}

fn is_digits_or_empty(text: &str) -> bool {
    text.bytes().all(|byte| byte.is_ascii_digit())
}

fn invalid_literal(text: &str, type_name: &str) -> Error {
    ErrorKind::InvalidLiteral.because(format!("'{text}' is not a valid {type_name} literal"))
}

pub(super) fn typed_literal(literal: &ast::TypedString) -> Result<Expr> {
    let ast::TypedString { data_type, value, uses_odbc_syntax: _ } = literal;
    let text = value.value.clone().into_string().ok_or_else(|| foreign(format!("{literal}")))?;
    let invalid = || invalid_literal(&text, &data_type.to_string());
    let ty = match data_type {
        DataType::Decimal(ExactNumberInfo::None) => return decimal(&text).ok_or_else(invalid),
        DataType::Timestamp(None, TimezoneInfo::None) => timestamp_type(&text)?,
        DataType::Time(None, TimezoneInfo::None) => {
            let ty = if text.contains(['+', '-']) { Type::TimeTz } else { Type::Time };
            ty(time_digits(fractional_digits(&text)).map_err(|_| invalid())?)
        }
        DataType::Char(None) => Type::Char(text.chars().count() as u32),
        other => bind_type(other)?,
    };
    match parse_value(&text, &ty) {
        Ok(value) => Ok(Expr::Literal(value, ty)),
        Err(error) if error.kind == ErrorKind::NotSupported => Err(error),
        Err(_) => Err(invalid()),
    }
}

/// A timestamp literal has as many fractional digits as were written, and a zone if one was.
fn timestamp_type(text: &str) -> Result<Type> {
    let time = text.trim().split_once(' ').map_or("", |(_, time)| time);
    let digits = timestamp_digits(fractional_digits(time))?;
    let has_zone = time.contains(|c: char| c.is_ascii_alphabetic() || c == '+' || c == '-');
    Ok(if has_zone { Type::TimestampTz(digits) } else { Type::Timestamp(digits) })
}

fn fractional_digits(time: &str) -> u64 {
    let fraction = time.split_once('.').map_or("", |(_, fraction)| fraction);
    fraction.bytes().take_while(u8::is_ascii_digit).count() as u64
}

/// The fields of each kind of interval: the separator written before one, and its length.
const MONTHS: [(DateTimeField, char, i64); 2] =
    [(DateTimeField::Year, ' ', 12), (DateTimeField::Month, '-', 1)];
const MILLISECONDS: [(DateTimeField, char, i64); 4] = [
    (DateTimeField::Day, ' ', 86_400_000),
    (DateTimeField::Hour, ' ', 3_600_000),
    (DateTimeField::Minute, ':', 60_000),
    (DateTimeField::Second, ':', 1_000),
];

pub(super) fn interval(interval: &ast::Interval) -> Result<Expr> {
    let (sign, value) = match &*interval.value {
        ast::Expr::UnaryOp { expr, .. } => (-1, &**expr),
        value => (1, value),
    };
    let (ast::Expr::Value(value), Some(first)) = (value, &interval.leading_field) else {
        return Err(ErrorKind::TypeNotFound.because(
            "An interval needs YEAR, MONTH, DAY, HOUR, MINUTE or SECOND after the quotes, as in \
             INTERVAL '7' DAY",
        ));
    };
    let text = value.value.clone().into_string().unwrap_or_default();
    let last = interval.last_field.as_ref().unwrap_or(first);
    let length = |fields: &[(DateTimeField, char, i64)]| {
        let index = |wanted| fields.iter().position(|(field, ..)| field == wanted);
        interval_length(&text, fields.get(index(first)?..=index(last)?)?)?.checked_mul(sign)
    };
    let months = length(&MONTHS).filter(|months| i32::try_from(*months).is_ok());
    let (length, ty) = (months.map(|months| (months, Type::IntervalYear)))
        .or_else(|| Some((length(&MILLISECONDS)?, Type::IntervalDay)))
        .ok_or_else(|| invalid_literal(&text, "INTERVAL"))?;
    Ok(Expr::Literal(Value::Integer(length), ty))
}

/// Reads the fields in order. Those after the first may be left out from the end.
fn interval_length(text: &str, fields: &[(DateTimeField, char, i64)]) -> Option<i64> {
    let sign = if text.starts_with('-') { -1 } else { 1 };
    let mut rest = text.strip_prefix(['-', '+']).unwrap_or(text);
    let mut total: i64 = 0;
    for (index, (field, separator, unit)) in fields.iter().enumerate() {
        if index > 0 {
            rest = rest.strip_prefix(*separator)?;
        }
        let (digits, tail) = rest.split_at(rest.bytes().take_while(u8::is_ascii_digit).count());
        total = total.checked_add(i64::from(digits.parse::<i32>().ok()?).checked_mul(*unit)?)?;
        rest = tail;
        if let Some(fraction) = rest.strip_prefix('.')
            && *field == DateTimeField::Second
            && is_digits_or_empty(fraction)
        {
            total += format!("{fraction:0<3.3}").parse::<i64>().ok()?;
            rest = "";
        }
        if rest.is_empty() {
            return Some(sign * total);
        }
    }
    None
}
