//! Columns as plain slices. Kernels are written for the widest type of a family, and the narrower
//! ones are widened on the way in and narrowed on the way out.

use std::borrow::Cow;
use std::sync::Arc;

use arrow::array::{
    Array, ArrayRef, AsArray, BooleanArray, Date32Array, Decimal128Array, DurationMillisecondArray,
    Float32Array, Float64Array, Int8Array, Int16Array, Int32Array, Int64Array,
    IntervalYearMonthArray, TimestampMicrosecondArray,
};
use arrow::buffer::{BooleanBuffer, Buffer, NullBuffer};
use arrow::datatypes::{
    DataType, Date32Type, Decimal128Type, DurationMillisecondType, Float32Type, Float64Type,
    Int8Type, Int16Type, Int32Type, Int64Type, IntervalYearMonthType, TimestampMicrosecondType,
};

use crate::plan::Type;

/// What a kernel can take out of a column. The places of nulls hold arbitrary values.
pub trait Input: Copy + 'static {
    fn read(array: &dyn Array) -> Cow<'_, [Self]>;
}

/// What a kernel can make a column of. The values must be in the range of `ty`.
pub trait Output: Copy + Default {
    fn column(values: Vec<Self>, nulls: Option<NullBuffer>, ty: &Type) -> ArrayRef;
}

fn convert<A: Copy, B>(values: &[A], f: impl Fn(A) -> B) -> Vec<B> {
    values.iter().map(|value| f(*value)).collect()
}

impl Input for i32 {
    fn read(array: &dyn Array) -> Cow<'_, [Self]> {
        Cow::Borrowed(match array.data_type() {
            DataType::Date32 => array.as_primitive::<Date32Type>().values(),
            DataType::Interval(_) => array.as_primitive::<IntervalYearMonthType>().values(),
            _ => array.as_primitive::<Int32Type>().values(),
        })
    }
}

impl Input for i64 {
    fn read(array: &dyn Array) -> Cow<'_, [Self]> {
        match array.data_type() {
            DataType::Int64 => Cow::Borrowed(array.as_primitive::<Int64Type>().values()),
            DataType::Timestamp(..) => {
                Cow::Borrowed(array.as_primitive::<TimestampMicrosecondType>().values())
            }
            DataType::Duration(_) => {
                Cow::Borrowed(array.as_primitive::<DurationMillisecondType>().values())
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

impl Input for f64 {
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

impl Input for i128 {
    fn read(array: &dyn Array) -> Cow<'_, [Self]> {
        match array.as_primitive_opt::<Decimal128Type>() {
            Some(decimals) => Cow::Borrowed(decimals.values()),
            None => convert(&i64::read(array), Self::from).into(),
        }
    }
}

impl Output for i64 {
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
            Type::Timestamp(_) | Type::TimestampTz(_) => {
                Arc::new(TimestampMicrosecondArray::new(values.into(), nulls))
            }
            _ => Arc::new(Int64Array::new(values.into(), nulls)),
        }
    }
}

impl Output for f64 {
    fn column(values: Vec<Self>, nulls: Option<NullBuffer>, ty: &Type) -> ArrayRef {
        match ty {
            Type::Real => Arc::new(Float32Array::new(convert(&values, |v| v as f32).into(), nulls)),
            _ => Arc::new(Float64Array::new(values.into(), nulls)),
        }
    }
}

impl Output for i128 {
    fn column(values: Vec<Self>, nulls: Option<NullBuffer>, ty: &Type) -> ArrayRef {
        Arc::new(Decimal128Array::new(values.into(), nulls).with_data_type(ty.arrow()))
    }
}

impl Output for bool {
    fn column(values: Vec<Self>, nulls: Option<NullBuffer>, _: &Type) -> ArrayRef {
        Arc::new(BooleanArray::new(pack(&values), nulls))
    }
}

/// A column in which `None` is NULL.
pub fn nullable<N: Output>(values: impl Iterator<Item = Option<N>>, ty: &Type) -> ArrayRef {
    let (values, valid): (Vec<N>, Vec<bool>) =
        values.map(|value| (value.unwrap_or_default(), value.is_some())).unzip();
    let nulls = NullBuffer::new(pack(&valid));
    N::column(values, (nulls.null_count() > 0).then_some(nulls), ty)
}

/// Turns bytes into bits. A loop that writes bytes is vectorized, and one that sets bits is not.
pub fn pack(flags: &[bool]) -> BooleanBuffer {
    // The product gathers the low bit of each of eight bytes in its top byte.
    let gather = |eight: [u8; 8]| {
        (u64::from_le_bytes(eight).wrapping_mul(0x0102_0408_1020_4080) >> 56) as u8
    };
    let (eights, rest) = bytemuck::cast_slice::<bool, u8>(flags).as_chunks::<8>();
    let mut last = [0; 8];
    last[..rest.len()].copy_from_slice(rest);
    let bits: Vec<u8> = eights.iter().copied().chain([last]).map(gather).collect();
    BooleanBuffer::new(Buffer::from_vec(bits), 0, flags.len())
}

pub fn filled(value: bool, rows: usize) -> BooleanBuffer {
    if value { BooleanBuffer::new_set(rows) } else { BooleanBuffer::new_unset(rows) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn packing_keeps_every_flag_at_every_length() {
        for length in 0..70 {
            let flags: Vec<bool> =
                (0..length).map(|index| index % 3 == 0 || index % 7 == 1).collect();
            assert_eq!(pack(&flags).iter().collect::<Vec<_>>(), flags);
        }
    }
}
