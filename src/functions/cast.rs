//! CAST, between the types that [`super::can_cast`] allows.

use std::sync::Arc;

use arrow::array::{Array, ArrayRef, AsArray, ListArray, StructArray, new_null_array};
use arrow::buffer::OffsetBuffer;
use arrow::datatypes::Field;

use super::arithmetic::{fit, integer_range};
use super::calendar::{self, Moments};
use super::call::{KernelCall, Memo, Operand, gather, out_of_range};
use super::coercion::coerces;
use super::columns::FromColumn;
use super::digits::Digits;
use super::parse::parse_value;
use super::{clock, decimal, json, maps};
use crate::control::Control;
use crate::error::{Error, ErrorKind, Result};
use crate::plan::{Type, Value};
use crate::simd;

/// Casts the call's one argument to its result type.
pub fn cast(call: &KernelCall) -> Result<ArrayRef> {
    let (from, to) = (&call.types[0], call.result);
    match (from, to) {
        (Type::Unknown, _) => Ok(new_null_array(&to.arrow(), call.rows)),
        (Type::Opaque(_), _) | (_, Type::Opaque(_)) => call.values(&mut |_| Err(not_run(call))),
        (Type::Varchar(_) | Type::Char(_), Type::Char(length)) => {
            call.substrings(|_, text| Ok(Some(first(text, *length).trim_end_matches(' '))))
        }
        _ if coerces(from, to) && from.arrow() == to.arrow() => Ok(call.args[0].array.clone()),
        (Type::Json, _) => {
            call.values(&mut |row| json::read(call.text(0).at(row), to, &cast_value))
        }
        (_, Type::Json) => call.strings(&mut |row, out| {
            json::write(&call.args[0].value(row), from, out);
            Ok(())
        }),
        (Type::Char(_), Type::Varchar(_)) => {
            call.values(&mut |row| parse_value(&call.args[0].value(row).to_text(from), to))
        }
        (Type::Uuid | Type::Varbinary, Type::Uuid | Type::Varbinary) => {
            call.values(&mut |row| match call.args[0].value(row) {
                Value::Bytes(bytes) if bytes.len() != 16 => Err(ErrorKind::InvalidCastArgument
                    .because(format!("Invalid UUID binary length: {}", bytes.len()))),
                bytes => Ok(bytes),
            })
        }
        (Type::Varchar(_), Type::Varchar(Some(length))) => {
            call.substrings(|_, text| Ok(Some(first(text, *length))))
        }
        (Type::Varchar(_), _) => call.values(&mut |row| parse_value(call.text(0).at(row), to)),
        (_, Type::Varchar(length)) => call.strings(&mut |row, text| {
            *text = to_varchar(&call.args[0].value(row), from);
            if length.is_some_and(|length| text.len() > length as usize) {
                let message = format!("Value {text} cannot be represented as {to}");
                return Err(ErrorKind::InvalidCastArgument.because(message));
            }
            Ok(())
        }),
        (Type::Decimal { .. }, Type::Boolean) => call.map(|digits: i128| digits != 0),
        (_, Type::Boolean) => call.map(|value: f64| value != 0.0),
        (_, Type::Real | Type::Double) => to_float(call),
        (_, Type::Decimal { precision, scale }) => to_decimal(call, *precision, *scale),
        (_, Type::TinyInt | Type::SmallInt | Type::Integer | Type::BigInt) => to_integer(call),
        (_, Type::Time(_) | Type::TimeTz(_)) => call.values(&mut |row| {
            let (picos, zone) = clock::of_argument(call, 0, row);
            Ok(clock::store(picos, zone, to))
        }),
        // Trino takes the day on which the query runs.
        (Type::Time(_) | Type::TimeTz(_), _) => Err(not_run(call)),
        (_, Type::Date | Type::Timestamp(_)) => {
            let moments = Moments::of(call, 0);
            call.numbers(|row| Ok(calendar::store(moments.local(row), to)))
        }
        (_, Type::TimestampTz(_)) => {
            let moments = Moments::of(call, 0);
            call.numbers(|row| Ok((calendar::store(moments.at(row), to), moments.zone(row))))
        }
        // One element that fails makes the whole value NULL, so each row is cast alone.
        _ if to.is_nested() && call.lenient => call.values(&mut |row| {
            let one_row = call.args[0].array.slice(row, 1);
            Ok(Value::from_array(&cast_part(call, one_row, from, to)?, 0))
        }),
        (_, Type::Array(_) | Type::Row(_)) => cast_nested(call),
        // New keys may be in another order, or no longer differ.
        (_, Type::Map(_)) => {
            let entries = cast_nested(call)?;
            call.values(&mut |row| {
                let entries = Value::from_array(&entries, row);
                maps::of_entries(entries.as_list().unwrap_or_default().to_vec(), to)
                    .map_err(|error| ErrorKind::InvalidCastArgument.because(error.message))
            })
        }
        _ => Err(no_such_cast(call)),
    }
}

fn first(text: &str, characters: u32) -> &str {
    text.char_indices().nth(characters as usize).map_or(text, |(end, _)| &text[..end])
}

/// Casts one value that is not nested.
fn cast_value(value: &Value, from: &Type, to: &Type) -> Result<Value> {
    let (args, types) = (&[Operand::constant(value, from)], std::slice::from_ref(from));
    let (control, memo) = (&Control::default(), &Memo::new());
    let call = KernelCall {
        args,
        lambdas: &[],
        types,
        result: to,
        rows: 1,
        control,
        lenient: false,
        memo,
    };
    Ok(Value::from_array(&cast(&call)?, 0))
}

fn not_run(call: &KernelCall) -> Error {
    ErrorKind::NotSupported.because(format!(
        "Trino has a cast from {} to {}, but joinlab does not run it. EXPLAIN and EXPLAIN WHY work",
        call.types[0], call.result
    ))
}

fn no_such_cast(call: &KernelCall) -> Error {
    ErrorKind::TypeMismatch.because(format!("Cannot cast {} to {}", call.types[0], call.result))
}

/// What a cast to varchar makes of a value. Doubles differ from how they print in a result.
pub fn to_varchar(value: &Value, ty: &Type) -> String {
    match value {
        Value::Float(number) if *number == 0.0 => format!("{number}E0"),
        Value::Float(number) => Digits::of_float(number).map_or_else(
            || value.to_text(ty),
            |digits| {
                let digits =
                    if *ty == Type::Real { digits.round_to_significant(7) } else { digits };
                let (first, rest) = digits.scientific((digits.significant_count() - 1).max(1));
                let sign = if digits.negative { "-" } else { "" };
                format!("{sign}{first}.{rest}E{}", digits.exponent())
            },
        ),
        _ if *ty == Type::Date => value.to_text(ty).trim_start_matches('+').to_owned(),
        _ => value.to_text(ty),
    }
}

/// Why a number cannot be cast to another kind of number: it is NaN, or it is too large.
#[cold]
fn cannot_cast(call: &KernelCall, row: usize) -> Error {
    let (from, to) = (&call.types[0], call.result);
    let value = call.args[0].value(row);
    let text = value.to_text(from);
    if value.as_float().is_some_and(f64::is_nan) {
        ErrorKind::InvalidCastArgument.because(format!("Cannot cast {from} NaN to {to}"))
    } else {
        out_of_range(format!("Out of range for {to}: {text}"))
    }
}

fn to_float(call: &KernelCall) -> Result<ArrayRef> {
    match (&call.types[0], call.result) {
        (Type::Decimal { scale, .. }, _) => call.map(|digits| decimal::to_double(digits, *scale)),
        (Type::BigInt, Type::Real) => call.map(|value: i64| f64::from(value as f32)),
        _ => call.map(|value: f64| value),
    }
}

fn to_decimal(call: &KernelCall, precision: u8, scale: u8) -> Result<ArrayRef> {
    let fitted = |digits: Option<i128>, row| {
        digits.filter(|d| decimal::fits(*d, precision)).ok_or_else(|| cannot_cast(call, row))
    };
    match &call.types[0] {
        Type::Double => {
            let values = f64::read(&call.args[0].array);
            let plain = decimal::from_plain_doubles(&values, precision, scale);
            if !simd::any(&plain, |digits| digits == decimal::UNSURE) {
                return call.column(simd::map(&plain, i128::from));
            }
            call.numbers(|row| match plain[row] {
                decimal::UNSURE => fitted(decimal::from_double(values[row], scale), row),
                digits => Ok(digits.into()),
            })
        }
        Type::Real => {
            let values = call.read::<f64>(0);
            let digits = |row| Digits::of_float(values.at(row) as f32)?.to_decimal(scale);
            call.numbers(|row| fitted(digits(row), row))
        }
        from => {
            let (values, (_, from_scale)) = (call.read::<i128>(0), decimal::layout(from));
            call.numbers(|row| fitted(decimal::rescale(values.at(row), from_scale, scale), row))
        }
    }
}

fn to_integer(call: &KernelCall) -> Result<ArrayRef> {
    let (from, to) = (&call.types[0], call.result);
    match from {
        Type::Decimal { scale, .. } => {
            let values = call.read::<i128>(0);
            call.numbers(|row| {
                let whole = decimal::divide_rounding(values.at(row), decimal::ten_to(*scale));
                fit(whole, to).map_err(|_| cannot_cast(call, row))
            })
        }
        Type::Real | Type::Double => {
            let (values, range) = (call.read::<f64>(0), integer_range(to));
            let range = *range.start() as f64..*range.end() as f64 + 1.0;
            call.numbers(|row| match values.at(row).round() {
                whole if range.contains(&whole) => Ok(whole as i64),
                _ => Err(cannot_cast(call, row)),
            })
        }
        _ if coerces(from, to) => call.map(|value: i64| value),
        _ => {
            let values = call.read::<i64>(0);
            call.numbers(|row| fit(values.at(row).into(), to))
        }
    }
}

fn cast_part(call: &KernelCall, array: ArrayRef, from: &Type, to: &Type) -> Result<ArrayRef> {
    if from == to || array.is_empty() {
        return Ok(if from == to { array } else { new_null_array(&to.arrow(), 0) });
    }
    let (rows, args, types) = (array.len(), &[Operand::column(array)], std::slice::from_ref(from));
    cast(&KernelCall { args, types, result: to, rows, lenient: false, ..*call })
}

/// What lies under a null array or row is left out, since it must not fail the cast.
fn cast_nested(call: &KernelCall) -> Result<ArrayRef> {
    let array = &call.args[0].array;
    let nulls = array.nulls().cloned();
    match (&call.types[0], call.result) {
        (Type::Array(from), Type::Array(to)) | (Type::Map(from), Type::Map(to)) => {
            let lists = array.as_list::<i32>();
            let spans = || {
                lists.value_offsets().windows(2).enumerate().map(|(row, ends)| {
                    if lists.is_valid(row) { ends[0] as usize..ends[1] as usize } else { 0..0 }
                })
            };
            let elements = gather(lists.values(), spans().flatten().map(Some), call.control)?;
            Ok(Arc::new(ListArray::try_new(
                Arc::new(Field::new_list_field(to.arrow(), true)),
                OffsetBuffer::from_lengths(spans().map(|span| span.len())),
                cast_part(call, elements, from, to)?,
                nulls,
            )?))
        }
        (Type::Row(from), Type::Row(to)) => {
            let fields = itertools::izip!(array.as_struct().columns(), from.iter(), to.iter());
            let fields = fields.map(|(field, from, to)| {
                let rows = (0..call.rows).map(|row| array.is_valid(row).then_some(row));
                cast_part(call, gather(field, rows, call.control)?, from, to)
            });
            let fields = fields.collect::<Result<_>>()?;
            Ok(Arc::new(StructArray::try_new(Type::arrow_fields(to), fields, nulls)?))
        }
        _ => Err(no_such_cast(call)),
    }
}
