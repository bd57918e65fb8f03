//! Comparisons and the other predicates. As in Java, NaN is unordered and the two zeros are equal.

use std::cmp::Ordering;
use std::sync::Arc;

use arrow::array::{Array, ArrayRef, AsArray, BooleanArray, BooleanBufferBuilder, StringViewArray};
use arrow::buffer::{BooleanBuffer, NullBuffer};
use arrow::compute::kernels::boolean;
use arrow::datatypes::DataType;

use super::call::{KernelCall, Operand};
use super::columns::{FromColumn, filled};
use crate::error::{ErrorKind, Result};
use crate::plan::{Comparison, Value};
use crate::simd::bits;

pub fn apply(op: Comparison, call: &KernelCall) -> Result<ArrayRef> {
    Ok(Arc::new(compare(op, &call.args[0], &call.args[1])?))
}

pub fn is_null(call: &KernelCall) -> Result<ArrayRef> {
    Ok(Arc::new(boolean::is_null(&call.args[0].array)?))
}

pub fn not(call: &KernelCall) -> Result<ArrayRef> {
    Ok(Arc::new(boolean::not(call.args[0].array.as_boolean())?))
}

pub fn between(call: &KernelCall) -> Result<ArrayRef> {
    fn in_one_pass<N: FromColumn + PartialOrd>(call: &KernelCall) -> Result<ArrayRef> {
        let (low, high) = (call.read::<N>(1).at(0), call.read::<N>(2).at(0));
        let within = bits(&N::read(&call.args[0].array), move |x| (low <= x) & (x <= high));
        Ok(Arc::new(BooleanArray::new(within, call.nulls())))
    }
    let value = &call.args[0];
    if call.args[1..].iter().all(|bound| bound.constant && bound.array.is_valid(0)) {
        match value.array.data_type() {
            DataType::Int32 | DataType::Date32 => return in_one_pass::<i32>(call),
            DataType::Int64 => return in_one_pass::<i64>(call),
            DataType::Float64 => return in_one_pass::<f64>(call),
            _ => {}
        }
    }
    let value = Operand::column(value.clone().into_column(call.rows, call.control)?);
    let above = compare(Comparison::GreaterOrEqual, &value, &call.args[1])?;
    let below = compare(Comparison::LessOrEqual, &value, &call.args[2])?;
    Ok(Arc::new(boolean::and_kleene(&above, &below)?))
}

/// For each row but the first, whether it is distinct from the row before it.
pub fn differs_from_previous(array: &ArrayRef) -> Result<BooleanBuffer> {
    let rows = array.len() - 1;
    let [earlier, later] = [0, 1].map(|start| Operand::column(array.slice(start, rows)));
    Ok(!compare(Comparison::Identical, &earlier, &later)?.values())
}

/// For each row, whether it compares so with the one value in `constant`. A NULL does not.
pub fn rows_that_are(op: Comparison, rows: ArrayRef, constant: ArrayRef) -> Result<BooleanBuffer> {
    let constant = Operand { array: constant, constant: true };
    let (holds, nulls) = compare(op, &Operand::column(rows), &constant)?.into_parts();
    Ok(nulls.map_or_else(|| holds.clone(), |nulls| &holds & nulls.inner()))
}

/// NULL where an operand is, except for the comparison that treats NULL as a value.
pub fn compare(op: Comparison, left: &Operand, right: &Operand) -> Result<BooleanArray> {
    let rows = if left.constant { right.array.len() } else { left.array.len() };
    let held = left.array.data_type();
    if held.is_nested() || matches!(held, DataType::BinaryView | DataType::FixedSizeBinary(_)) {
        return (0..rows)
            .map(|row| compare_values(op, &left.value(row), &right.value(row)))
            .collect();
    }
    let (left_nulls, right_nulls) = (left.nulls(rows), right.nulls(rows));
    let nulls = NullBuffer::union(left_nulls.as_ref(), right_nulls.as_ref());
    let holds = match op {
        Comparison::Equal => test(BasicTest::Equal, left, right),
        Comparison::NotEqual => !&test(BasicTest::Equal, left, right),
        Comparison::Less => test(BasicTest::Less, left, right),
        Comparison::LessOrEqual => test(BasicTest::LessOrEqual, left, right),
        Comparison::Greater => test(BasicTest::Less, right, left),
        Comparison::GreaterOrEqual => test(BasicTest::LessOrEqual, right, left),
        Comparison::Identical => {
            let mut differs = !&test(BasicTest::Same, left, right);
            if let Some(nulls) = nulls {
                let valid = |nulls: Option<NullBuffer>| {
                    nulls.map_or_else(|| filled(true, rows), NullBuffer::into_inner)
                };
                differs = &(&differs & nulls.inner()) | &(&valid(left_nulls) ^ &valid(right_nulls));
            }
            return Ok(BooleanArray::new(!&differs, None));
        }
    };
    Ok(BooleanArray::new(holds, nulls))
}

/// The comparisons that the others are made of.
#[derive(Clone, Copy)]
enum BasicTest {
    Equal,
    /// Equal, or both NaN.
    Same,
    Less,
    LessOrEqual,
}

/// The answer is arbitrary where an operand is null.
fn test(test: BasicTest, left: &Operand, right: &Operand) -> BooleanBuffer {
    fn numbers<N: FromColumn + PartialOrd>(
        test: BasicTest,
        left: &Operand,
        right: &Operand,
    ) -> BooleanBuffer {
        let (left, right) = (left.read::<N>(), right.read::<N>());
        match test {
            BasicTest::Equal | BasicTest::Same => left.test(&right, |a, b| a == b),
            BasicTest::Less => left.test(&right, |a, b| a < b),
            BasicTest::LessOrEqual => left.test(&right, |a, b| a <= b),
        }
    }
    match (left.array.data_type(), test) {
        (DataType::Utf8View, BasicTest::Equal | BasicTest::Same) if right.constant => {
            equals_text(left.array.as_string_view(), right.array.as_string_view())
        }
        (DataType::Utf8View, BasicTest::Equal | BasicTest::Same) => {
            test_texts(left, right, Ordering::is_eq)
        }
        (DataType::Utf8View, BasicTest::Less) => test_texts(left, right, Ordering::is_lt),
        (DataType::Utf8View, BasicTest::LessOrEqual) => test_texts(left, right, Ordering::is_le),
        (DataType::Float32 | DataType::Float64, BasicTest::Same) => {
            left.read().test(&right.read(), |a: f64, b| a == b || (a.is_nan() && b.is_nan()))
        }
        (DataType::Float32 | DataType::Float64, _) => numbers::<f64>(test, left, right),
        (DataType::Int32 | DataType::Date32, _) => numbers::<i32>(test, left, right),
        (DataType::Decimal128(..), _) => numbers::<i128>(test, left, right),
        (
            DataType::Boolean
            | DataType::Int8
            | DataType::Int16
            | DataType::Int64
            | DataType::Timestamp(..)
            | DataType::Duration(_)
            | DataType::Interval(_),
            _,
        ) => numbers::<i64>(test, left, right),
        (other, _) => unreachable!("no flat type is held as {other}"),
    }
}

/// A view holds a string of up to this many bytes whole, and a longer one's first four.
pub const INLINE_BYTES: usize = 12;

fn test_texts(left: &Operand, right: &Operand, holds: impl Fn(Ordering) -> bool) -> BooleanBuffer {
    let (lefts, rights) = (left.array.as_string_view(), right.array.as_string_view());
    let prefix = |view: u128| ((view >> 32) as u32).swap_bytes();
    BooleanBuffer::collect_bool(if left.constant { rights.len() } else { lefts.len() }, |row| {
        let (i, j) = (left.index(row), right.index(row));
        let (a, b) = (lefts.views()[i], rights.views()[j]);
        holds(match (a as u32).max(b as u32) as usize {
            ..=INLINE_BYTES => {
                StringViewArray::inline_key_fast(a).cmp(&StringViewArray::inline_key_fast(b))
            }
            _ => prefix(a).cmp(&prefix(b)).then_with(|| lefts.value(i).cmp(rights.value(j))),
        })
    })
}

fn equals_text(texts: &StringViewArray, constant: &StringViewArray) -> BooleanBuffer {
    let (wanted, text, views) = (constant.views()[0], constant.value(0), texts.views());
    if text.len() <= INLINE_BYTES {
        return bits(views, move |view| view == wanted);
    }
    // A view starts with the length and four bytes. Copies of one that has matched need not be read.
    let alike = bits(views, move |view| view as u64 == wanted as u64);
    let Some(matched) = alike.set_indices().find(|row| texts.value(*row) == text) else {
        return filled(false, views.len());
    };
    let matched = views[matched];
    let mut equal = BooleanBufferBuilder::new(views.len());
    let copies = bits(views, move |view| view == matched);
    equal.append_buffer(&copies);
    (&alike ^ &copies).set_indices().for_each(|row| equal.set_bit(row, texts.value(row) == text));
    equal.finish()
}

fn compare_values(op: Comparison, left: &Value, right: &Value) -> Result<Option<bool>> {
    let ordered = |holds: fn(Ordering) -> bool| order(left, right, Nan::Last).map(holds).map(Some);
    match op {
        Comparison::Identical => Ok(Some(is_same(left, right))),
        _ if left.is_null() || right.is_null() => Ok(None),
        Comparison::Equal => Ok(is_equal(left, right)),
        Comparison::NotEqual => Ok(is_equal(left, right).map(|equal| !equal)),
        Comparison::Less => ordered(Ordering::is_lt),
        Comparison::LessOrEqual => ordered(Ordering::is_le),
        Comparison::Greater => ordered(Ordering::is_gt),
        Comparison::GreaterOrEqual => ordered(Ordering::is_ge),
    }
}

/// SQL's `=`. Arrays and rows that differ anywhere are unequal even if other elements are null.
pub fn is_equal(left: &Value, right: &Value) -> Option<bool> {
    match (left, right) {
        (Value::Null, _) | (_, Value::Null) => None,
        (Value::Float(a), Value::Float(b)) => Some(a == b),
        (Value::List(a), Value::List(b)) if a.len() == b.len() => {
            let mut equal = Some(true);
            for (a, b) in a.iter().zip(b.iter()) {
                match is_equal(a, b) {
                    Some(false) => return Some(false),
                    Some(true) => {}
                    None => equal = None,
                }
            }
            equal
        }
        (Value::Zoned(..), _) | (_, Value::Zoned(..)) => Some(identity(left) == identity(right)),
        _ => Some(left == right),
    }
}

/// IS NOT DISTINCT FROM, under which NULL equals NULL and NaN equals NaN.
fn is_same(left: &Value, right: &Value) -> bool {
    match (left, right) {
        (Value::Float(a), Value::Float(b)) => a == b || (a.is_nan() && b.is_nan()),
        (Value::List(a), Value::List(b)) => {
            a.len() == b.len() && a.iter().zip(b.iter()).all(|(a, b)| is_same(a, b))
        }
        _ => identity(left) == identity(right),
    }
}

/// A value that equals another's exactly when the two are not distinct: it has one zero, one NaN and
/// one zone.
pub fn identity(value: &Value) -> Value {
    match value {
        Value::Float(number) if number.is_nan() => Value::Float(f64::NAN),
        Value::Float(number) => Value::Float(number + 0.0),
        Value::List(values) => Value::List(values.iter().map(identity).collect()),
        Value::Zoned(instant, _) => Value::Integer(*instant),
        Value::Null
        | Value::Bytes(_)
        | Value::Boolean(_)
        | Value::Integer(_)
        | Value::Decimal(_)
        | Value::Text(_) => value.clone(),
    }
}

/// Whether the value, or any inside it, is NULL.
pub fn has_null(value: &Value) -> bool {
    value.is_null() || value.as_list().is_some_and(|values| values.iter().any(has_null))
}

/// Where NaN goes among the numbers.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Nan {
    First,
    Last,
}

impl Nan {
    /// The end that keeps NaN from being picked as the value that compares as `wanted`.
    pub fn away_from(wanted: Ordering) -> Self {
        if wanted.is_gt() { Self::First } else { Self::Last }
    }

    pub fn order(self, a: f64, b: f64) -> Ordering {
        match (a.is_nan() || b.is_nan(), self) {
            (false, _) => a.total_cmp(&b),
            (true, Self::First) => b.is_nan().cmp(&a.is_nan()),
            (true, Self::Last) => a.is_nan().cmp(&b.is_nan()),
        }
    }
}

/// Orders two values. Like Trino, it refuses if a null element would have to decide.
pub fn order(left: &Value, right: &Value, nan: Nan) -> Result<Ordering> {
    match (left, right) {
        (Value::Null, _) | (_, Value::Null) => Err(ErrorKind::NotSupported
            .because("Comparison not supported for arrays or rows with null elements")),
        (Value::Float(a), Value::Float(b)) => Ok(nan.order(*a, *b)),
        (Value::List(a), Value::List(b)) => {
            for (a, b) in a.iter().zip(b.iter()) {
                let ordering = order(a, b, nan)?;
                if ordering.is_ne() {
                    return Ok(ordering);
                }
            }
            Ok(a.len().cmp(&b.len()))
        }
        (Value::Zoned(..), _) | (_, Value::Zoned(..)) => Ok(identity(left).cmp(&identity(right))),
        _ => Ok(left.cmp(right)),
    }
}
