//! One value outside any column: a literal, a bound of a range, a cell about to be printed.

use std::cmp::Ordering;
use std::hash::{Hash, Hasher};
use std::sync::Arc;

use arrow::array::{
    Array, ArrayRef, AsArray, BinaryViewArray, BooleanArray, FixedSizeBinaryArray, ListArray,
    PrimitiveArray, StringViewArray, StructArray,
};
use arrow::buffer::{NullBuffer, OffsetBuffer};
use arrow::datatypes::{
    ArrowPrimitiveType, DataType, Date32Type, Decimal128Type, DurationMillisecondType, Field,
    Float32Type, Float64Type, Int8Type, Int16Type, Int32Type, Int64Type, IntervalYearMonthType,
    TimestampMicrosecondType,
};

use super::{Type, ZONED, Zone, ZonedType};

/// A value whose [`Type`] is kept beside it.
#[derive(Clone, Debug)]
pub enum Value {
    Null,
    Boolean(bool),
    /// Any integer; a date in days, a timestamp in microseconds, an interval in milliseconds or
    /// months, a time in picoseconds. A time or timestamp in UTC is one too.
    Integer(i64),
    /// A time or timestamp that is shown in another zone than UTC.
    Zoned(i64, Zone),
    /// A real or a double.
    Float(f64),
    /// A decimal's digits, without the point.
    Decimal(i128),
    Text(Arc<str>),
    /// A varbinary or a UUID.
    Bytes(Arc<[u8]>),
    /// An array's elements, a map's entries or a row's fields.
    List(Arc<[Value]>),
}

impl Value {
    pub fn zoned(instant: i64, zone: Zone) -> Self {
        if zone == Zone::UTC { Self::Integer(instant) } else { Self::Zoned(instant, zone) }
    }

    pub fn from_array(array: &dyn Array, row: usize) -> Self {
        fn at<T: ArrowPrimitiveType>(array: &dyn Array, row: usize) -> T::Native {
            array.as_primitive::<T>().value(row)
        }
        if array.is_null(row) {
            return Self::Null;
        }
        match array.data_type() {
            DataType::Boolean => Self::Boolean(array.as_boolean().value(row)),
            DataType::Int8 => Self::Integer(at::<Int8Type>(array, row).into()),
            DataType::Int16 => Self::Integer(at::<Int16Type>(array, row).into()),
            DataType::Int32 => Self::Integer(at::<Int32Type>(array, row).into()),
            DataType::Int64 => Self::Integer(at::<Int64Type>(array, row)),
            DataType::Float32 => Self::Float(at::<Float32Type>(array, row).into()),
            DataType::Float64 => Self::Float(at::<Float64Type>(array, row)),
            DataType::Decimal128(..) => Self::Decimal(at::<Decimal128Type>(array, row)),
            DataType::Utf8View => Self::Text(array.as_string_view().value(row).into()),
            DataType::Date32 => Self::Integer(at::<Date32Type>(array, row).into()),
            DataType::Timestamp(..) => Self::Integer(at::<TimestampMicrosecondType>(array, row)),
            DataType::Duration(_) => Self::Integer(at::<DurationMillisecondType>(array, row)),
            DataType::BinaryView => Self::Bytes(array.as_binary_view().value(row).into()),
            DataType::FixedSizeBinary(_) => {
                Self::Bytes(array.as_fixed_size_binary().value(row).into())
            }
            &ZONED => {
                let (instant, zone) = Zone::unpack(at::<ZonedType>(array, row));
                Self::zoned(instant, zone)
            }
            DataType::Interval(_) => Self::Integer(at::<IntervalYearMonthType>(array, row).into()),
            DataType::List(_) => {
                let elements = array.as_list::<i32>().value(row);
                Self::List((0..elements.len()).map(|i| Self::from_array(&elements, i)).collect())
            }
            DataType::Struct(_) => {
                let fields = array.as_struct().columns().iter();
                Self::List(fields.map(|field| Self::from_array(field, row)).collect())
            }
            other => unreachable!("no type is held as {other}"),
        }
    }

    pub fn to_array(values: &[Self], ty: &Type) -> ArrayRef {
        fn column<T: ArrowPrimitiveType>(
            values: &[Value],
            ty: &Type,
            native: fn(&Value) -> Option<T::Native>,
        ) -> ArrayRef {
            let array: PrimitiveArray<T> = values.iter().map(native).collect();
            Arc::new(array.with_data_type(ty.arrow()))
        }
        let narrow = |value: &Self| Some(value.as_integer()? as i32);
        let nulls = || Some(values.iter().map(|value| !value.is_null()).collect::<NullBuffer>());
        match ty {
            Type::Unknown | Type::Boolean | Type::Function(_) => {
                Arc::new(values.iter().map(Self::as_boolean).collect::<BooleanArray>())
            }
            Type::TinyInt => column::<Int8Type>(values, ty, |v| Some(v.as_integer()? as i8)),
            Type::SmallInt => column::<Int16Type>(values, ty, |v| Some(v.as_integer()? as i16)),
            Type::Integer => column::<Int32Type>(values, ty, narrow),
            Type::BigInt | Type::Time(_) => column::<Int64Type>(values, ty, Self::as_integer),
            Type::Real => column::<Float32Type>(values, ty, |v| Some(v.as_float()? as f32)),
            Type::Double => column::<Float64Type>(values, ty, Self::as_float),
            Type::Decimal { .. } => column::<Decimal128Type>(values, ty, Self::as_decimal),
            Type::Varchar(_) | Type::Char(_) | Type::Json => {
                Arc::new(values.iter().map(Self::as_text).collect::<StringViewArray>())
            }
            Type::Varbinary | Type::Opaque(_) => {
                Arc::new(values.iter().map(Self::as_bytes).collect::<BinaryViewArray>())
            }
            Type::Uuid => {
                let all = values.iter().map(Self::as_bytes);
                let array = FixedSizeBinaryArray::try_from_sparse_iter_with_size(all, 16);
                Arc::new(array.expect("a UUID has 16 bytes"))
            }
            Type::Date => column::<Date32Type>(values, ty, narrow),
            Type::Timestamp(_) => column::<TimestampMicrosecondType>(values, ty, Self::as_integer),
            Type::TimestampTz(_) | Type::TimeTz(_) => {
                column::<ZonedType>(values, ty, |v| Some(v.zone().pack(v.as_integer()?)))
            }
            Type::IntervalDay => column::<DurationMillisecondType>(values, ty, Self::as_integer),
            Type::IntervalYear => column::<IntervalYearMonthType>(values, ty, narrow),
            Type::Array(element) | Type::Map(element) => {
                let lists = || values.iter().map(|value| value.as_list().unwrap_or_default());
                let elements: Vec<_> = lists().flatten().cloned().collect();
                Arc::new(ListArray::new(
                    Arc::new(Field::new_list_field(element.arrow(), true)),
                    OffsetBuffer::from_lengths(lists().map(<[_]>::len)),
                    Self::to_array(&elements, element),
                    nulls(),
                ))
            }
            Type::Row(types) => {
                let columns = types.iter().enumerate().map(|(index, ty)| {
                    let field = |row: &Self| row.as_list().map_or(Self::Null, |r| r[index].clone());
                    Self::to_array(&values.iter().map(field).collect::<Vec<_>>(), ty)
                });
                Arc::new(StructArray::new(Type::arrow_fields(types), columns.collect(), nulls()))
            }
        }
    }

    pub fn as_boolean(&self) -> Option<bool> {
        if let Self::Boolean(value) = self { Some(*value) } else { None }
    }

    pub fn as_integer(&self) -> Option<i64> {
        if let Self::Integer(value) | Self::Zoned(value, _) = self { Some(*value) } else { None }
    }

    pub fn zone(&self) -> Zone {
        if let Self::Zoned(_, zone) = self { *zone } else { Zone::UTC }
    }

    pub fn as_bytes(&self) -> Option<&[u8]> {
        if let Self::Bytes(bytes) = self { Some(bytes) } else { None }
    }

    pub fn as_float(&self) -> Option<f64> {
        if let Self::Float(value) = self { Some(*value) } else { None }
    }

    pub fn as_decimal(&self) -> Option<i128> {
        if let Self::Decimal(digits) = self { Some(*digits) } else { None }
    }

    pub fn as_text(&self) -> Option<&str> {
        if let Self::Text(text) = self { Some(text) } else { None }
    }

    pub fn as_list(&self) -> Option<&[Self]> {
        if let Self::List(values) = self { Some(values) } else { None }
    }

    /// Where the value lies on the axis that statistics use. Text has no place there.
    pub fn position(&self, ty: &Type) -> Option<f64> {
        match (self, ty) {
            (Self::Boolean(value), _) => Some(f64::from(*value)),
            (Self::Integer(value) | Self::Zoned(value, _), _) => Some(*value as f64),
            (Self::Float(value), _) => Some(*value),
            (Self::Decimal(digits), Type::Decimal { scale, .. }) => {
                Some(*digits as f64 / 10f64.powi(i32::from(*scale)))
            }
            _ => None,
        }
    }

    pub fn is_null(&self) -> bool {
        matches!(self, Self::Null)
    }
}

/// A total order on values of one type, NULL first. It is not SQL's comparison: here NaN equals
/// itself, and the two zeros differ, as does one instant in two zones.
impl Ord for Value {
    fn cmp(&self, other: &Self) -> Ordering {
        match (self, other) {
            (Self::Boolean(a), Self::Boolean(b)) => a.cmp(b),
            (Self::Integer(a), Self::Integer(b)) => a.cmp(b),
            (Self::Integer(a) | Self::Zoned(a, _), Self::Integer(b) | Self::Zoned(b, _)) => {
                (a, self.zone()).cmp(&(b, other.zone()))
            }
            (Self::Bytes(a), Self::Bytes(b)) => a.cmp(b),
            (Self::Float(a), Self::Float(b)) => a.total_cmp(b),
            (Self::Decimal(a), Self::Decimal(b)) => a.cmp(b),
            (Self::Text(a), Self::Text(b)) => a.cmp(b),
            (Self::List(a), Self::List(b)) => a.cmp(b),
            _ => other.is_null().cmp(&self.is_null()),
        }
    }
}

impl PartialOrd for Value {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Value {
    fn eq(&self, other: &Self) -> bool {
        std::mem::discriminant(self) == std::mem::discriminant(other) && self.cmp(other).is_eq()
    }
}

impl Eq for Value {}

impl Hash for Value {
    fn hash<H: Hasher>(&self, state: &mut H) {
        match self {
            Self::Null => {}
            Self::Boolean(value) => value.hash(state),
            Self::Integer(value) | Self::Zoned(value, _) => value.hash(state),
            Self::Bytes(bytes) => bytes.hash(state),
            Self::Float(value) => value.to_bits().hash(state),
            Self::Decimal(digits) => digits.hash(state),
            Self::Text(text) => text.hash(state),
            Self::List(values) => values.hash(state),
        }
    }
}
