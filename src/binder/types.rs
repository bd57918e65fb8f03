//! Type names.

use std::sync::Arc;

use sqlparser::ast::{
    ArrayElemTypeDef, CharacterLength, DataType, ExactNumberInfo, IntervalFields, TimezoneInfo,
};

use super::refuse::unsupported;
use super::rows::spelt;
use crate::error::{ErrorKind, Result};
use crate::functions::MAX_CHAR;
use crate::plan::{RowType, Type};

const NAMES: &str = "boolean tinyint smallint integer bigint real double decimal varchar char \
    varbinary json uuid date time timestamp array map row";

/// Trino's other types, which can only be planned with.
const OPAQUE: &str =
    "color hyperloglog ipaddress number p4hyperloglog qdigest setdigest tdigest variant";

pub(super) const MAX_DECIMAL_DIGITS: u64 = 38;

/// Fails with TYPE_NOT_FOUND for a name that Trino lacks too.
pub fn bind_type(ty: &DataType) -> Result<Type> {
    Ok(match ty {
        DataType::Boolean => Type::Boolean,
        DataType::TinyInt(None) => Type::TinyInt,
        DataType::SmallInt(None) => Type::SmallInt,
        DataType::Int(None) | DataType::Integer(None) => Type::Integer,
        DataType::BigInt(None) => Type::BigInt,
        DataType::Real => Type::Real,
        DataType::Double(ExactNumberInfo::None) | DataType::DoublePrecision => Type::Double,
        DataType::Decimal(ExactNumberInfo::None) => decimal(MAX_DECIMAL_DIGITS, 0)?,
        DataType::Decimal(ExactNumberInfo::Precision(precision)) => decimal(*precision, 0)?,
        DataType::Decimal(ExactNumberInfo::PrecisionAndScale(precision, scale)) => {
            decimal(*precision, *scale)?
        }
        DataType::Varchar(None) => Type::VARCHAR,
        DataType::Varchar(Some(CharacterLength::IntegerLength { length, unit: None }))
            if *length <= i32::MAX as u64 =>
        {
            Type::Varchar((*length < i32::MAX as u64).then_some(*length as u32))
        }
        DataType::Char(None) => Type::Char(1),
        DataType::Char(Some(CharacterLength::IntegerLength { length, unit: None }))
            if *length <= MAX_CHAR.into() =>
        {
            Type::Char(*length as u32)
        }
        DataType::Varbinary(None) => Type::Varbinary,
        DataType::JSON => Type::Json,
        DataType::Uuid => Type::Uuid,
        DataType::Date => Type::Date,
        DataType::Time(digits, TimezoneInfo::None | TimezoneInfo::WithoutTimeZone) => {
            Type::Time(time_digits(digits.unwrap_or(3))?)
        }
        DataType::Time(digits, TimezoneInfo::WithTimeZone) => {
            Type::TimeTz(time_digits(digits.unwrap_or(3))?)
        }
        DataType::Timestamp(digits, TimezoneInfo::None | TimezoneInfo::WithoutTimeZone) => {
            Type::Timestamp(timestamp_digits(digits.unwrap_or(3))?)
        }
        DataType::Timestamp(digits, TimezoneInfo::WithTimeZone) => {
            Type::TimestampTz(timestamp_digits(digits.unwrap_or(3))?)
        }
        DataType::Interval { fields: Some(IntervalFields::DayToSecond), precision: None } => {
            Type::IntervalDay
        }
        DataType::Interval { fields: Some(IntervalFields::YearToMonth), precision: None } => {
            Type::IntervalYear
        }
        DataType::Array(
            ArrayElemTypeDef::Parenthesis(element)
            | ArrayElemTypeDef::AngleBracket(element)
            | ArrayElemTypeDef::Qualified(element, _),
        ) => Type::Array(Arc::new(bind_type(element)?)),
        DataType::Map(key, value, _) => Type::map(bind_type(key)?, bind_type(value)?),
        DataType::Struct(fields, _) => {
            let fields = fields.iter().map(|field| {
                let name = field
                    .field_name
                    .as_ref()
                    .map(|name| spelt(name, str::to_lowercase))
                    .transpose()?;
                Ok((name, bind_type(&field.field_type)?))
            });
            Type::Row(RowType::named(fields.collect::<Result<Vec<_>>>()?))
        }
        other => {
            let written = other.to_string().to_lowercase();
            let name = written.split(['(', ' ', '<']).next().unwrap_or_default();
            if OPAQUE.split(' ').any(|known| known == name) {
                return Ok(Type::Opaque(written.into()));
            }
            let error = ErrorKind::TypeNotFound.because(format!("Unknown type: {written}"));
            return Err(error.suggest(name, NAMES.split(' ')));
        }
    })
}

fn decimal(precision: u64, scale: i64) -> Result<Type> {
    let problem = if !(1..=MAX_DECIMAL_DIGITS).contains(&precision) {
        format!("DECIMAL precision must be in range [1, {MAX_DECIMAL_DIGITS}]: {precision}")
    } else if !(0..=precision as i64).contains(&scale) {
        format!("DECIMAL scale must be in range [0, precision ({precision})]: {scale}")
    } else {
        return Ok(Type::Decimal { precision: precision as u8, scale: scale as u8 });
    };
    Err(ErrorKind::InvalidFunctionArgument.because(problem))
}

pub(super) fn timestamp_digits(digits: u64) -> Result<u8> {
    if digits > 6 {
        return Err(unsupported("A timestamp with more than 6 fractional digits"));
    }
    Ok(digits as u8)
}

pub(super) fn time_digits(digits: u64) -> Result<u8> {
    if digits > 12 {
        let message = format!("TIME precision must be in range [0, 12]: {digits}");
        return Err(ErrorKind::NumericValueOutOfRange.because(message));
    }
    Ok(digits as u8)
}
