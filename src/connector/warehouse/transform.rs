//! Iceberg's partition transforms: from a column's value to that of its partition. Hive has only
//! the identity.

use std::sync::Arc;

use arrow::array::{
    Array, ArrayRef, AsArray, Int32Array, Int64Array, StringViewArray, new_null_array,
};
use arrow::compute::cast;
use arrow::datatypes::{DataType, Decimal128Type, Float32Type, Float64Type, Int64Type};
use chrono::{Datelike, NaiveDate};

use crate::error::Result;
use crate::plan::{Type, Value, Zone, ZonedType};

const MICROS_PER_HOUR: i64 = 3_600_000_000;

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub enum Transform {
    Identity,
    Year,
    Month,
    Day,
    Hour,
    /// One of this many buckets, by a hash.
    Bucket(u32),
    /// The first so many characters, or the multiple of this number below.
    Truncate(u32),
    /// Always NULL.
    Void,
}

impl Transform {
    pub fn takes(self, ty: &Type) -> bool {
        let has_time = matches!(ty, Type::Timestamp(_) | Type::TimestampTz(_));
        match self {
            Self::Identity | Self::Void => !ty.is_nested(),
            Self::Year | Self::Month | Self::Day => has_time || *ty == Type::Date,
            Self::Hour => has_time,
            Self::Bucket(_) => {
                !(ty.is_nested() || ty.is_floating() || ty.is_time() || *ty == Type::Boolean)
            }
            Self::Truncate(_) => ty.is_varchar() || ty.is_numeric() && !ty.is_floating(),
        }
    }

    /// What the field's name has after its column's.
    pub fn suffix(self) -> String {
        match self {
            Self::Identity => String::new(),
            Self::Truncate(_) => "_trunc".to_owned(),
            Self::Void => "_null".to_owned(),
            _ => format!("_{self}"),
        }
    }

    pub fn result(self, ty: &Type) -> Type {
        match self {
            Self::Identity | Self::Truncate(_) | Self::Void => ty.clone(),
            Self::Day => Type::Date,
            Self::Year | Self::Month | Self::Hour | Self::Bucket(_) => Type::Integer,
        }
    }

    /// Whether a greater value never has a lesser result, so that a range stays a range.
    pub fn keeps_order(self) -> bool {
        !matches!(self, Self::Bucket(_) | Self::Void)
    }

    pub fn of_value(self, value: &Value, ty: &Type) -> Option<Value> {
        let result = self.of_column(&Value::to_array(std::slice::from_ref(value), ty), ty).ok()?;
        Some(Value::from_array(&result, 0))
    }

    pub fn of_column(self, column: &ArrayRef, ty: &Type) -> Result<ArrayRef> {
        let mapped = |map: &dyn Fn(i64) -> i64| -> Result<ArrayRef> {
            let mapped: Int64Array = integers(column)?.unary(map);
            let result = self.result(ty).arrow();
            let width = if result == DataType::Int64 { DataType::Int64 } else { DataType::Int32 };
            Ok(cast(&cast(&mapped, &width)?, &result)?)
        };
        let days =
            |at: i64| if *ty == Type::Date { at } else { at.div_euclid(24 * MICROS_PER_HOUR) };
        let months = |at| {
            let date = NaiveDate::from_epoch_days(days(at) as i32).unwrap_or_default();
            i64::from(date.year() - 1970) * 12 + i64::from(date.month0())
        };
        match (self, column.data_type()) {
            (Self::Identity, _) => Ok(column.clone()),
            (Self::Void, held) => Ok(new_null_array(held, column.len())),
            (Self::Year, _) => mapped(&|at| months(at).div_euclid(12)),
            (Self::Month, _) => mapped(&months),
            (Self::Day, _) => mapped(&days),
            (Self::Hour, _) => mapped(&|at| at.div_euclid(MICROS_PER_HOUR)),
            (Self::Truncate(width), DataType::Utf8View) => {
                let texts = column.as_string_view().iter().map(|text| {
                    let end = text?.char_indices().nth(width as usize);
                    end.map_or(text, |(end, _)| Some(&text?[..end]))
                });
                Ok(Arc::new(texts.collect::<StringViewArray>()))
            }
            (Self::Truncate(width), held @ DataType::Decimal128(..)) => {
                let digits = column.as_primitive::<Decimal128Type>();
                let cut = digits.unary::<_, Decimal128Type>(|it| it - it.rem_euclid(width.into()));
                Ok(Arc::new(cut.with_data_type(held.clone())))
            }
            (Self::Truncate(width), _) => {
                mapped(&|it| it.wrapping_sub(it.rem_euclid(width.into())))
            }
            (Self::Bucket(count), _) => {
                let bucket = |bytes: &[u8]| {
                    ((mur3::murmurhash3_x86_32(bytes, 0) & i32::MAX as u32) % count) as i32
                };
                // Every integer is hashed as a bigint, so that a column can be widened later.
                let is_narrow = column.data_type().primitive_width() == Some(4);
                let column =
                    if is_narrow { &(Arc::new(integers(column)?) as ArrayRef) } else { column };
                let buckets = map_bytes(column, bucket)?;
                Ok(Arc::new(Int32Array::new(buckets.into(), column.nulls().cloned())))
            }
        }
    }
}

/// Any column that is held as integers, as bigints.
pub fn integers(column: &ArrayRef) -> Result<Int64Array> {
    if let Some(zoned) = column.as_primitive_opt::<ZonedType>() {
        return Ok(zoned.unary(|value| Zone::unpack(value).0));
    }
    Ok(cast(column, &DataType::Int64)?.as_primitive::<Int64Type>().clone())
}

/// Maps each value as Iceberg serializes it. What a NULL gives means nothing.
pub fn map_bytes<T>(column: &ArrayRef, map: impl Fn(&[u8]) -> T) -> Result<Vec<T>> {
    Ok(match column.data_type() {
        DataType::Utf8View => column.as_string_view().bytes_iter().map(map).collect(),
        DataType::BinaryView => column.as_binary_view().bytes_iter().map(map).collect(),
        DataType::FixedSizeBinary(_) => {
            column.as_fixed_size_binary().iter().map(|it| map(it.unwrap_or_default())).collect()
        }
        DataType::Float32 => {
            let values = column.as_primitive::<Float32Type>().values();
            values.iter().map(|value| map(&value.to_le_bytes())).collect()
        }
        DataType::Float64 => {
            let values = column.as_primitive::<Float64Type>().values();
            values.iter().map(|value| map(&value.to_le_bytes())).collect()
        }
        DataType::Decimal128(..) => {
            let shortest = |digits: &i128| {
                let sign_bits = (if *digits < 0 { !digits } else { *digits }).leading_zeros();
                map(&digits.to_be_bytes()[(sign_bits as usize - 1) / 8..])
            };
            column.as_primitive::<Decimal128Type>().values().iter().map(shortest).collect()
        }
        held => {
            let width = held.primitive_width().unwrap_or(1).min(8);
            integers(column)?.values().iter().map(|it| map(&it.to_le_bytes()[..width])).collect()
        }
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The hashes are the examples in Iceberg's specification.
    #[test]
    fn buckets_are_icebergs() {
        let decimal = Type::Decimal { precision: 4, scale: 2 };
        for (value, ty, hash) in [
            (Value::Integer(34), Type::Integer, 2_017_239_379),
            (Value::Decimal(1420), decimal, -500_754_589),
            (Value::Integer(17_486), Type::Date, -653_330_422),
            (Value::Text("iceberg".into()), Type::VARCHAR, 1_210_000_089),
        ] {
            let bucket = Transform::Bucket(1000).of_value(&value, &ty);
            assert_eq!(bucket, Some(Value::Integer(i64::from(hash & i32::MAX) % 1000)));
        }
    }
}
