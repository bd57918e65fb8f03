//! Columns as plain slices. Kernels are written for the widest type of a family, and the narrower
//! ones are widened on the way in and narrowed on the way out.

use std::borrow::Cow;
use std::sync::Arc;

use arrow::array::{
    Array, ArrayRef, AsArray, BooleanArray, Date32Array, Decimal128Array, DurationMillisecondArray,
    Float32Array, Float64Array, Int8Array, Int16Array, Int32Array, Int64Array,
    IntervalYearMonthArray, PrimitiveArray, TimestampMicrosecondArray,
};
use arrow::buffer::{BooleanBuffer, NullBuffer};
use arrow::datatypes::{
    DataType, Date32Type, Decimal128Type, DurationMillisecondType, Float32Type, Float64Type,
    Int8Type, Int16Type, Int32Type, Int64Type, IntervalYearMonthType, TimestampMicrosecondType,
};

use crate::plan::{Type, ZONED, Zone, ZonedType};
use crate::simd::bits;

/// What a kernel can take out of a column. The places of nulls hold arbitrary values.
pub trait FromColumn: Copy + 'static {
    fn read(array: &dyn Array) -> Cow<'_, [Self]>;
}

/// What a kernel can make a column of. The values must be in the range of `ty`.
pub trait IntoColumn: Copy + Default {
    fn column(values: Vec<Self>, nulls: Option<NullBuffer>, ty: &Type) -> ArrayRef;
}

fn convert<A: Copy, B>(values: &[A], f: impl Fn(A) -> B) -> Vec<B> {
    values.iter().map(|value| f(*value)).collect()
}

impl FromColumn for i32 {
    fn read(array: &dyn Array) -> Cow<'_, [Self]> {
        Cow::Borrowed(match array.data_type() {
            DataType::Date32 => array.as_primitive::<Date32Type>().values(),
            DataType::Interval(_) => array.as_primitive::<IntervalYearMonthType>().values(),
            _ => array.as_primitive::<Int32Type>().values(),
        })
    }
}

impl FromColumn for i64 {
    fn read(array: &dyn Array) -> Cow<'_, [Self]> {
        match array.data_type() {
            DataType::Int64 => Cow::Borrowed(array.as_primitive::<Int64Type>().values()),
            DataType::Timestamp(..) => {
                Cow::Borrowed(array.as_primitive::<TimestampMicrosecondType>().values())
            }
            DataType::Duration(_) => {
                Cow::Borrowed(array.as_primitive::<DurationMillisecondType>().values())
            }
            &ZONED => {
                convert(array.as_primitive::<ZonedType>().values(), |it| Zone::unpack(it).0).into()
            }
            DataType::Boolean => array.as_boolean().values().iter().map(Self::from).collect(),
            DataType::Int8 => convert(array.as_primitive::<Int8Type>().values(), Self::from).into(),
            DataType::Int16 => {
                convert(array.as_primitive::<Int16Type>().values(), Self::from).into()
            }
            _ => convert(&i32::read(array), Self::from).into(),
        }
    }
}

impl FromColumn for f64 {
    fn read(array: &dyn Array) -> Cow<'_, [Self]> {
        match array.data_type() {
            DataType::Float64 => Cow::Borrowed(array.as_primitive::<Float64Type>().values()),
            DataType::Float32 => {
                convert(array.as_primitive::<Float32Type>().values(), Self::from).into()
            }
            _ => convert(&i64::read(array), |value| value as Self).into(),
        }
    }
}

impl FromColumn for i128 {
    fn read(array: &dyn Array) -> Cow<'_, [Self]> {
        match array.as_primitive_opt::<Decimal128Type>() {
            Some(decimals) => Cow::Borrowed(decimals.values()),
            None => convert(&i64::read(array), Self::from).into(),
        }
    }
}

impl IntoColumn for i64 {
    fn column(values: Vec<Self>, nulls: Option<NullBuffer>, ty: &Type) -> ArrayRef {
        let narrowed = || convert(&values, |value| value as i32).into();
        match ty {
            Type::Unknown | Type::Boolean => bool::column(convert(&values, |v| v != 0), nulls, ty),
            Type::TinyInt => Arc::new(Int8Array::new(convert(&values, |v| v as i8).into(), nulls)),
            Type::SmallInt => {
                Arc::new(Int16Array::new(convert(&values, |v| v as i16).into(), nulls))
            }
            Type::Integer => Arc::new(Int32Array::new(narrowed(), nulls)),
            Type::Date => Arc::new(Date32Array::new(narrowed(), nulls)),
            Type::IntervalYear => Arc::new(IntervalYearMonthArray::new(narrowed(), nulls)),
            Type::IntervalDay => Arc::new(DurationMillisecondArray::new(values.into(), nulls)),
            Type::Timestamp(_) => Arc::new(TimestampMicrosecondArray::new(values.into(), nulls)),
            Type::TimestampTz(_) | Type::TimeTz(_) => {
                IntoColumn::column(convert(&values, |value| (value, Zone::UTC)), nulls, ty)
            }
            Type::BigInt | Type::Time(_) => Arc::new(Int64Array::new(values.into(), nulls)),
            _ => unreachable!("{ty} is not held as an integer"),
        }
    }
}

/// A type without a zone drops it.
impl IntoColumn for (i64, Zone) {
    fn column(values: Vec<Self>, nulls: Option<NullBuffer>, ty: &Type) -> ArrayRef {
        if ty.arrow() != ZONED {
            return i64::column(convert(&values, |(value, _)| value), nulls, ty);
        }
        let packed = convert(&values, |(instant, zone)| zone.pack(instant));
        Arc::new(PrimitiveArray::<ZonedType>::new(packed.into(), nulls))
    }
}

impl IntoColumn for f64 {
    fn column(values: Vec<Self>, nulls: Option<NullBuffer>, ty: &Type) -> ArrayRef {
        match ty {
            Type::Real => Arc::new(Float32Array::new(convert(&values, |v| v as f32).into(), nulls)),
            Type::Double => Arc::new(Float64Array::new(values.into(), nulls)),
            _ => unreachable!("{ty} is not held as a float"),
        }
    }
}

impl IntoColumn for i128 {
    fn column(values: Vec<Self>, nulls: Option<NullBuffer>, ty: &Type) -> ArrayRef {
        Arc::new(Decimal128Array::new(values.into(), nulls).with_data_type(ty.arrow()))
    }
}

impl IntoColumn for bool {
    fn column(values: Vec<Self>, nulls: Option<NullBuffer>, _: &Type) -> ArrayRef {
        Arc::new(BooleanArray::new(pack(&values), nulls))
    }
}

/// A column in which `None` is NULL.
pub fn nullable<N: IntoColumn>(values: impl Iterator<Item = Option<N>>, ty: &Type) -> ArrayRef {
    let (values, valid): (Vec<N>, Vec<bool>) =
        values.map(|value| (value.unwrap_or_default(), value.is_some())).unzip();
    let nulls = NullBuffer::new(pack(&valid));
    N::column(values, (nulls.null_count() > 0).then_some(nulls), ty)
}

/// Turns bytes into bits. A kernel writes bytes first, since setting bit by bit is slow.
pub fn pack(flags: &[bool]) -> BooleanBuffer {
    bits(flags, |flag| flag)
}

pub fn filled(value: bool, rows: usize) -> BooleanBuffer {
    if value { BooleanBuffer::new_set(rows) } else { BooleanBuffer::new_unset(rows) }
}
