//! Trino's types, and the Arrow type that holds each.

use std::fmt;
use std::ops::Deref;
use std::sync::Arc;

use arrow::datatypes::{DataType, Field, Fields, IntervalUnit, TimeUnit};
use itertools::Itertools;

use super::ZONED;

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
    /// Of this many characters. The spaces at its end are not kept, and are put back to print it.
    Char(u32),
    Varbinary,
    /// Text in one spelling, so that equal documents are equal strings.
    Json,
    Uuid,
    Date,
    /// Picoseconds since midnight, with the number of fractional digits.
    Time(u8),
    /// The time in UTC, and the offset in which to show it.
    TimeTz(u8),
    /// With the number of fractional digits, at most 6.
    Timestamp(u8),
    /// An instant, and the zone in which to show it.
    TimestampTz(u8),
    IntervalDay,
    IntervalYear,
    Array(Arc<Type>),
    /// With the type of an entry, a row of a key and a value. It is held as an array of those, in the
    /// order of the keys, so that equal maps are equal arrays.
    Map(Arc<Type>),
    Row(RowType),
    /// A lambda's parameters, and then its result.
    Function(Arc<[Type]>),
    /// A type of Trino's that can be planned with but has no value here, such as `tdigest`.
    Opaque(Arc<str>),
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

    pub fn map(key: Self, value: Self) -> Self {
        Self::Map(Self::Row([key, value].into()).into())
    }

    /// The types that it is made of: an array's element, a map's key and value, or a row's fields.
    pub fn parts(&self) -> &[Self] {
        match self {
            Self::Array(element) => std::slice::from_ref(element),
            Self::Map(entry) => entry.parts(),
            Self::Row(fields) => fields,
            Self::Function(types) => types,
            _ => &[],
        }
    }

    pub fn arrow(&self) -> DataType {
        match self {
            // Arrow's own null type has no validity bitmap, so every kernel would need a case for it.
            Self::Unknown | Self::Boolean | Self::Function(_) => DataType::Boolean,
            Self::TinyInt => DataType::Int8,
            Self::SmallInt => DataType::Int16,
            Self::Integer => DataType::Int32,
            Self::BigInt | Self::Time(_) => DataType::Int64,
            Self::Real => DataType::Float32,
            Self::Double => DataType::Float64,
            Self::Decimal { precision, scale } => DataType::Decimal128(*precision, *scale as i8),
            Self::Varchar(_) | Self::Char(_) | Self::Json => DataType::Utf8View,
            Self::Varbinary | Self::Opaque(_) => DataType::BinaryView,
            Self::Uuid => DataType::FixedSizeBinary(16),
            Self::Date => DataType::Date32,
            Self::Timestamp(_) => DataType::Timestamp(TimeUnit::Microsecond, None),
            Self::TimestampTz(_) | Self::TimeTz(_) => ZONED,
            Self::IntervalDay => DataType::Duration(TimeUnit::Millisecond),
            Self::IntervalYear => DataType::Interval(IntervalUnit::YearMonth),
            Self::Array(element) | Self::Map(element) => DataType::new_list(element.arrow(), true),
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
        matches!(self, Self::Array(_) | Self::Map(_) | Self::Row(_))
    }

    /// Whether its values have an order, for `<`, ORDER BY and `max`.
    pub fn is_orderable(&self) -> bool {
        !matches!(self, Self::Map(_) | Self::Json) && self.parts().iter().all(Self::is_orderable)
    }

    /// Whether it is held as strings.
    pub fn is_text(&self) -> bool {
        matches!(self, Self::Varchar(_) | Self::Char(_) | Self::Json)
    }

    pub fn is_time(&self) -> bool {
        matches!(self, Self::Time(_) | Self::TimeTz(_))
    }

    pub fn is_varchar(&self) -> bool {
        matches!(self, Self::Varchar(_))
    }

    /// The bytes that a value takes in Trino, where that is fixed.
    pub fn fixed_width(&self) -> Option<u64> {
        match self {
            Self::Decimal { precision: ..=18, .. }
            | Self::TimestampTz(..=3)
            | Self::TimeTz(..=9) => Some(8),
            Self::TimestampTz(_) | Self::TimeTz(_) => Some(12),
            Self::Uuid => Some(16),
            Self::Opaque(name) => (&**name == "ipaddress").then_some(16),
            Self::Unknown | Self::Boolean => Some(1),
            other => other.arrow().primitive_width().map(|width| width as u64),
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
            Self::Char(length) => write!(f, "char({length})"),
            Self::Varbinary => f.write_str("varbinary"),
            Self::Json => f.write_str("json"),
            Self::Uuid => f.write_str("uuid"),
            Self::Date => f.write_str("date"),
            Self::Time(digits) => write!(f, "time({digits})"),
            Self::TimeTz(digits) => write!(f, "time({digits}) with time zone"),
            Self::Timestamp(digits) => write!(f, "timestamp({digits})"),
            Self::TimestampTz(digits) => write!(f, "timestamp({digits}) with time zone"),
            Self::IntervalDay => f.write_str("interval day to second"),
            Self::IntervalYear => f.write_str("interval year to month"),
            Self::Array(element) => write!(f, "array({element})"),
            Self::Map(entry) => write!(f, "map({})", entry.parts().iter().format(", ")),
            Self::Function(types) => write!(f, "function({})", types.iter().format(",")),
            Self::Opaque(name) => f.write_str(name),
            Self::Row(row) => {
                let fields = row.fields().map(|(name, ty)| match name {
                    Some(name) => format!("{} {ty}", super::quoted_name([name])),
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
