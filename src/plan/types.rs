//! Trino's types, and the Arrow type that holds each.

use std::fmt;
use std::ops::Deref;
use std::sync::Arc;

use arrow::datatypes::{DataType, Field, Fields, IntervalUnit, TimeUnit};
use itertools::Itertools;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Type {
    /// The type of a bare NULL.
    Unknown,
    Boolean,
    TinyInt,
    SmallInt,
    Integer,
    BigInt,
    Real,
    Double,
    Decimal {
        precision: u8,
        scale: u8,
    },
    /// With the greatest length in characters, if there is one.
    Varchar(Option<u32>),
    Date,
    /// With the number of fractional digits, at most 6.
    Timestamp(u8),
    /// An instant, always shown in UTC.
    TimestampTz(u8),
    IntervalDay,
    IntervalYear,
    Array(Arc<Type>),
    Row(RowType),
}

/// The types of a row's fields, which it derefs to, and the names of those that have one.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct RowType {
    types: Arc<[Type]>,
    names: Arc<[Option<String>]>,
}

impl RowType {
    pub fn named(fields: impl IntoIterator<Item = (Option<String>, Type)>) -> Self {
        let (names, types): (Vec<_>, Vec<_>) = fields.into_iter().unzip();
        Self { types: types.into(), names: names.into() }
    }

    pub fn fields(&self) -> impl Iterator<Item = (Option<&str>, &Type)> {
        self.names.iter().map(Option::as_deref).zip(self.types.iter())
    }
}

impl Deref for RowType {
    type Target = [Type];

    fn deref(&self) -> &[Type] {
        &self.types
    }
}

impl FromIterator<Type> for RowType {
    fn from_iter<I: IntoIterator<Item = Type>>(types: I) -> Self {
        Self::named(types.into_iter().map(|ty| (None, ty)))
    }
}

impl<T: AsRef<[Type]> + IntoIterator> From<T> for RowType {
    fn from(types: T) -> Self {
        types.as_ref().iter().cloned().collect()
    }
}

impl Type {
    pub const VARCHAR: Self = Self::Varchar(None);

    pub fn arrow(&self) -> DataType {
        match self {
            // Arrow's own null type has no validity bitmap, so every kernel would need a case for it.
            Self::Unknown | Self::Boolean => DataType::Boolean,
            Self::TinyInt => DataType::Int8,
            Self::SmallInt => DataType::Int16,
            Self::Integer => DataType::Int32,
            Self::BigInt => DataType::Int64,
            Self::Real => DataType::Float32,
            Self::Double => DataType::Float64,
            Self::Decimal { precision, scale } => DataType::Decimal128(*precision, *scale as i8),
            Self::Varchar(_) => DataType::Utf8View,
            Self::Date => DataType::Date32,
            Self::Timestamp(_) | Self::TimestampTz(_) => {
                DataType::Timestamp(TimeUnit::Microsecond, None)
            }
            Self::IntervalDay => DataType::Duration(TimeUnit::Millisecond),
            Self::IntervalYear => DataType::Interval(IntervalUnit::YearMonth),
            Self::Array(element) => DataType::new_list(element.arrow(), true),
            Self::Row(fields) => DataType::Struct(Self::arrow_fields(fields)),
        }
    }

    /// The fields of the Arrow struct that holds a row of these types.
    pub fn arrow_fields(types: &[Self]) -> Fields {
        let field = |(index, ty): (usize, &Self)| Field::new(index.to_string(), ty.arrow(), true);
        types.iter().enumerate().map(field).collect()
    }

    pub fn is_integer(&self) -> bool {
        matches!(self, Self::TinyInt | Self::SmallInt | Self::Integer | Self::BigInt)
    }

    pub fn is_floating(&self) -> bool {
        matches!(self, Self::Real | Self::Double)
    }

    pub fn is_numeric(&self) -> bool {
        self.is_integer() || self.is_floating() || matches!(self, Self::Decimal { .. })
    }

    pub fn is_nested(&self) -> bool {
        matches!(self, Self::Array(_) | Self::Row(_))
    }

    pub fn is_varchar(&self) -> bool {
        matches!(self, Self::Varchar(_))
    }

    /// The bytes that a value takes in Trino, where that is fixed.
    pub fn fixed_width(&self) -> Option<u64> {
        match self {
            Self::Varchar(_) | Self::Array(_) | Self::Row(_) => None,
            Self::Decimal { precision: ..=18, .. } => Some(8),
            other => Some(other.arrow().primitive_width().unwrap_or(1) as u64),
        }
    }
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Unknown => f.write_str("unknown"),
            Self::Boolean => f.write_str("boolean"),
            Self::TinyInt => f.write_str("tinyint"),
            Self::SmallInt => f.write_str("smallint"),
            Self::Integer => f.write_str("integer"),
            Self::BigInt => f.write_str("bigint"),
            Self::Real => f.write_str("real"),
            Self::Double => f.write_str("double"),
            Self::Decimal { precision, scale } => write!(f, "decimal({precision},{scale})"),
            Self::Varchar(None) => f.write_str("varchar"),
            Self::Varchar(Some(length)) => write!(f, "varchar({length})"),
            Self::Date => f.write_str("date"),
            Self::Timestamp(digits) => write!(f, "timestamp({digits})"),
            Self::TimestampTz(digits) => write!(f, "timestamp({digits}) with time zone"),
            Self::IntervalDay => f.write_str("interval day to second"),
            Self::IntervalYear => f.write_str("interval year to month"),
            Self::Array(element) => write!(f, "array({element})"),
            Self::Row(row) => {
                let fields = row.fields().map(|(name, ty)| match name {
                    Some(name) => format!("\"{}\" {ty}", name.replace('"', "\"\"")),
                    None => ty.to_string(),
                });
                write!(f, "row({})", fields.format(", "))
            }
        }
    }
}

/// A column of a table or of a result.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Column {
    pub name: String,
    pub ty: Type,
}
