//! When two values of a SQL type are the same key.
//!
//! The tables, the hash and the sort compare bits. Whatever else a type means by "equal" is settled
//! here first, by its SQL type: two types may be held in one kind of Arrow array and yet differ.

use std::sync::Arc;

use arrow::array::{ArrayRef, AsArray, ListArray, StructArray};
use arrow::datatypes::{Float32Type, Float64Type};

use crate::plan::{Type, in_utc};

pub enum Equality<'a> {
    /// Values are equal exactly where their bits are.
    Bits,
    /// Zero has two forms, and NaN many.
    Real,
    Double,
    /// The zone that a time or timestamp is shown in does not count.
    Instant,
    Elements(&'a Type),
    Fields(&'a [Type]),
}

impl<'a> Equality<'a> {
    pub fn of(ty: &'a Type) -> Self {
        match ty {
            Type::Unknown
            | Type::Boolean
            | Type::TinyInt
            | Type::SmallInt
            | Type::Integer
            | Type::BigInt
            | Type::Decimal { .. }
            | Type::Varchar(_)
            | Type::Date
            | Type::Timestamp(_)
            | Type::Char(_)
            | Type::Varbinary
            | Type::Json
            | Type::Uuid
            | Type::Time(_)
            | Type::Function(_)
            | Type::Opaque(_)
            | Type::IntervalDay
            | Type::IntervalYear => Self::Bits,
            Type::Real => Self::Real,
            Type::Double => Self::Double,
            Type::TimestampTz(_) | Type::TimeTz(_) => Self::Instant,
            Type::Array(element) | Type::Map(element) => Self::Elements(element),
            Type::Row(fields) => Self::Fields(fields),
        }
    }
}

/// The column with one zero, one NaN and one zone, so that values that SQL does not tell apart have the same
/// bits, and NaN sorts last.
pub fn canonical(column: &ArrayRef, ty: &Type) -> ArrayRef {
    match Equality::of(ty) {
        Equality::Bits => column.clone(),
        Equality::Instant => in_utc(column),
        Equality::Real => {
            let one_form = |x: f32| if x.is_nan() { f32::NAN } else { x + 0.0 };
            Arc::new(column.as_primitive::<Float32Type>().unary::<_, Float32Type>(one_form))
        }
        Equality::Double => {
            let one_form = |x: f64| if x.is_nan() { f64::NAN } else { x + 0.0 };
            Arc::new(column.as_primitive::<Float64Type>().unary::<_, Float64Type>(one_form))
        }
        Equality::Elements(element) => {
            let (field, offsets, values, nulls) = column.as_list::<i32>().clone().into_parts();
            Arc::new(ListArray::new(field, offsets, canonical(&values, element), nulls))
        }
        Equality::Fields(types) => {
            let (fields, columns, nulls) = column.as_struct().clone().into_parts();
            Arc::new(StructArray::new(fields, canonical_columns(&columns, types), nulls))
        }
    }
}

pub fn canonical_columns(columns: &[ArrayRef], types: &[Type]) -> Vec<ArrayRef> {
    columns.iter().zip(types).map(|(column, ty)| canonical(column, ty)).collect()
}
