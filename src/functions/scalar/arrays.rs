//! Arrays: building them, and taking them apart.

use std::sync::Arc;

use arrow::array::{ArrayRef, AsArray, ListArray, new_empty_array};
use arrow::buffer::OffsetBuffer;
use arrow::datatypes::Field;

use super::strings::join;
use crate::error::{ErrorKind, Result};
use crate::functions::calendar::{self, MICROS_PER_DAY, Moments};
use crate::functions::call::{KernelCall, Operand, assemble, gather, invalid, reserve};
use crate::functions::cast::to_varchar;
use crate::functions::coercion::is_moment;
use crate::functions::registry::Registry;
use crate::functions::shape::Shape::{self, Derived, Shared, SharedArray, Text, Timestamp};
use crate::functions::shape::{BIGINT, DATE, INTERVAL_DAY, INTERVAL_YEAR, VARCHAR};
use crate::plan::{Type, Value};

/// `ARRAY[...]`.
pub const ARRAY: &str = "$array";
/// `array[index]`.
pub const SUBSCRIPT: &str = "$subscript";

const MAX_SEQUENCE: i128 = 10_000;
const MAX_REPEAT: i64 = 100_000;

pub fn register(registry: &mut Registry) {
    registry
        .define(&[ARRAY], "")
        .scalar(&[Shared], SharedArray, construct)
        .optional(1)
        .variadic()
        .accepting_nulls()
        .never_fails();
    registry
        .define(&[SUBSCRIPT], "")
        .scalar(&[SharedArray, BIGINT], Shared, |call| {
            element(call, |index, length| match index {
                ..0 => Err(invalid(format!("Array subscript is negative: {index}"))),
                _ if index > length => Err(invalid(format!(
                    "Array subscript must be less than or equal to array length: {index} > {length}"
                ))),
                _ => Ok(index - 1),
            })
        })
        .nullable();
    registry
        .define(&["element_at"], "The element at a position, or NULL; negative counts from the end")
        .scalar(&[SharedArray, BIGINT], Shared, |call| {
            element(call, |index, length| Ok(if index < 0 { length + index } else { index - 1 }))
        })
        .nullable();
    registry
        .define(&["cardinality"], "The number of elements")
        .scalar(&[SharedArray], BIGINT, cardinality)
        .never_fails();
    registry
        .define(&["array_first"], "The first element, or NULL")
        .scalar(&[SharedArray], Shared, |call| end_element(call, <[_]>::first))
        .nullable();
    registry
        .define(&["array_last"], "The last element, or NULL")
        .scalar(&[SharedArray], Shared, |call| end_element(call, <[_]>::last))
        .nullable();
    registry
        .define(&["slice"], "Some elements from a position on; negative counts from the end")
        .scalar(&[SharedArray, BIGINT, BIGINT], SharedArray, slice);
    registry.define(&["trim_array"], "All but the last few elements").scalar(
        &[SharedArray, BIGINT],
        SharedArray,
        trim,
    );
    registry
        .define(&["shuffle"], "The elements in a random order")
        .scalar(&[SharedArray], SharedArray, |call| {
            call.values(&mut |row| {
                let mut all = elements(&call.args[0], row).to_vec();
                fastrand::shuffle(&mut all);
                Ok(Value::List(all.into()))
            })
        })
        .nondeterministic();
    registry
        .define(&["zip"], "A row of the elements at each position")
        .spelt("array(a), array(b)", "array(row(a,b))", zip)
        .spelt("array(a), array(b), array(c)", "array(row(a,b,c))", zip)
        .spelt("array(a), array(b), array(c), array(d)", "array(row(a,b,c,d))", zip)
        .spelt("array(a), array(b), array(c), array(d), array(e)", "array(row(a,b,c,d,e))", zip);
    let flattened = Derived("array(e)", |args| match element_type(&args[0]) {
        Type::Unknown => args[0].clone(),
        inner => inner.clone(),
    });
    registry
        .define(&["flatten"], "Joins the arrays in an array")
        .scalar(&[SharedArray], flattened, flatten)
        .checked_by(|args| match args {
            [Type::Array(element)] if matches!(**element, Type::Array(_) | Type::Unknown) => Ok(()),
            _ => Err(ErrorKind::FunctionNotFound.because("flatten takes an array of arrays")),
        });
    registry
        .define(&["repeat"], "An array that has one element several times")
        .scalar(&[Shared, BIGINT], SharedArray, repeat)
        .accepting_nulls();
    registry
        .define(&["array_join"], "Joins the elements with a separator, skipping or replacing NULLs")
        .scalar(&[SharedArray, Text, Text], VARCHAR, array_join)
        .optional(1)
        .nullable();
    let timestamps = Derived("array(timestamp(p))", |args| Type::Array(args[0].clone().into()));
    registry
        .define(&["sequence"], "The values from a start to a stop, in steps")
        .scalar(&[BIGINT, BIGINT, BIGINT], Shape::array_of(Type::BigInt), sequence)
        .optional(1)
        .scalar(&[DATE, DATE, INTERVAL_DAY], Shape::array_of(Type::Date), sequence)
        .optional(1)
        .scalar(&[DATE, DATE, INTERVAL_YEAR], Shape::array_of(Type::Date), month_sequence)
        .scalar(&[Timestamp, Timestamp, INTERVAL_DAY], timestamps.clone(), sequence)
        .scalar(&[Timestamp, Timestamp, INTERVAL_YEAR], timestamps, month_sequence);
}

fn element_type(array: &Type) -> &Type {
    if let Type::Array(element) = array { element } else { array }
}

pub fn elements(array: &Operand, row: usize) -> Arc<[Value]> {
    if let Value::List(elements) = array.value(row) { elements } else { Arc::default() }
}

pub fn reserve_elements(call: &KernelCall, count: usize) -> Result<()> {
    // Elements are held as values, twice, before they become a column.
    reserve(call.control, (2 * count * size_of::<Value>()) as u64)
}

pub fn cardinality(call: &KernelCall) -> Result<ArrayRef> {
    let lists = call.args[0].array.as_list::<i32>();
    call.column(lists.offsets().lengths().map(|length| length as i64).collect())
}

fn construct(call: &KernelCall) -> Result<ArrayRef> {
    let element = element_type(call.result).arrow();
    let width = call.args.len();
    reserve_elements(call, width * call.rows)?;
    let values = if width == 0 {
        new_empty_array(&element)
    } else {
        let arrays: Vec<_> = call.args.iter().map(|arg| arg.array.as_ref()).collect();
        let places = |row| call.args.iter().map(move |arg| arg.index(row)).enumerate();
        assemble(&arrays, &(0..call.rows).flat_map(places).collect::<Vec<_>>(), call.control)?
    };
    let offsets = OffsetBuffer::from_repeated_length(width, call.rows);
    let field = Arc::new(Field::new_list_field(element, true));
    Ok(Arc::new(ListArray::try_new(field, offsets, values, None)?))
}

/// `locate` turns an index and a length into a place counted from 0, which may be outside.
fn element(call: &KernelCall, locate: fn(i64, i64) -> Result<i64>) -> Result<ArrayRef> {
    let (lists, indices) = (call.args[0].array.as_list::<i32>(), call.read::<i64>(1));
    let (places, _) = call.each_row(|row| {
        let list = call.args[0].index(row);
        let (start, length) = (lists.value_offsets()[list], i64::from(lists.value_length(list)));
        if indices.at(row) == 0 {
            return Err(invalid("SQL array indices start at 1"));
        }
        let place = locate(indices.at(row), length)?;
        Ok(Some((0..length).contains(&place).then(|| start as usize + place as usize)))
    })?;
    gather(lists.values(), places.into_iter(), call.control)
}

/// Joins arrays. An argument that is a single element counts as an array of one.
pub fn concat(call: &KernelCall) -> Result<ArrayRef> {
    call.values(&mut |row| {
        let mut joined = Vec::new();
        for (arg, ty) in call.args.iter().zip(call.types) {
            if ty == call.result {
                let length = arg.array.as_list::<i32>().value_length(arg.index(row));
                reserve_elements(call, joined.len() + length as usize)?;
                joined.extend_from_slice(&elements(arg, row));
            } else {
                joined.push(arg.value(row));
            }
        }
        Ok(Value::List(joined.into()))
    })
}

pub fn reverse(call: &KernelCall) -> Result<ArrayRef> {
    call.values(&mut |row| {
        Ok(Value::List(elements(&call.args[0], row).iter().rev().cloned().collect()))
    })
}

fn end_element(call: &KernelCall, pick: fn(&[Value]) -> Option<&Value>) -> Result<ArrayRef> {
    call.values(&mut |row| Ok(pick(&elements(&call.args[0], row)).cloned().unwrap_or(Value::Null)))
}

fn slice(call: &KernelCall) -> Result<ArrayRef> {
    let (starts, lengths) = (call.read::<i64>(1), call.read::<i64>(2));
    call.values(&mut |row| {
        let all = elements(&call.args[0], row);
        let skipped = match (starts.at(row), lengths.at(row)) {
            (_, ..0) => return Err(invalid("length must be greater than or equal to 0")),
            (0, _) => return Err(invalid("SQL array indices start at 1")),
            (start @ 1.., _) => start - 1,
            (start, _) => all.len() as i64 + start,
        };
        let rest = all.iter().skip(skipped.try_into().unwrap_or(usize::MAX));
        Ok(Value::List(
            rest.take(lengths.at(row).try_into().unwrap_or(usize::MAX)).cloned().collect(),
        ))
    })
}

fn trim(call: &KernelCall) -> Result<ArrayRef> {
    let counts = call.read::<i64>(1);
    call.values(&mut |row| {
        let (all, count) = (elements(&call.args[0], row), counts.at(row));
        let kept = usize::try_from(count).ok().and_then(|count| all.len().checked_sub(count));
        let misfit = || invalid(format!("size must be from 0 to {}: {count}", all.len()));
        Ok(Value::List(all[..kept.ok_or_else(misfit)?].into()))
    })
}

fn zip(call: &KernelCall) -> Result<ArrayRef> {
    call.values(&mut |row| {
        let arrays: Vec<_> = call.args.iter().map(|arg| elements(arg, row)).collect();
        let at = |place: usize| {
            Value::List(
                arrays.iter().map(|it| it.get(place).cloned().unwrap_or(Value::Null)).collect(),
            )
        };
        Ok(Value::List((0..arrays.iter().map(|it| it.len()).max().unwrap_or(0)).map(at).collect()))
    })
}

fn flatten(call: &KernelCall) -> Result<ArrayRef> {
    call.values(&mut |row| {
        let arrays = elements(&call.args[0], row);
        Ok(Value::List(arrays.iter().filter_map(Value::as_list).flatten().cloned().collect()))
    })
}

fn repeat(call: &KernelCall) -> Result<ArrayRef> {
    let counts = call.args[1].read::<i64>();
    let (lengths, nulls) =
        KernelCall { args: &call.args[1..], ..*call }.each_row(|row| match counts.at(row) {
            count @ 0..=MAX_REPEAT => Ok(Some(count as usize)),
            _ => Err(invalid(format!("count argument of repeat must be from 0 to {MAX_REPEAT}"))),
        })?;
    reserve_elements(call, lengths.iter().sum())?;
    let rows = lengths.iter().enumerate();
    let rows =
        rows.flat_map(|(row, count)| std::iter::repeat_n(Some(call.args[0].index(row)), *count));
    let values = gather(&call.args[0].array, rows, call.control)?;
    let field = Arc::new(Field::new_list_field(call.types[0].arrow(), true));
    Ok(Arc::new(ListArray::try_new(field, OffsetBuffer::from_lengths(lengths), values, nulls)?))
}

fn array_join(call: &KernelCall) -> Result<ArrayRef> {
    let ty = element_type(&call.types[0]);
    if ty.is_nested() {
        let message = format!("Cannot join elements of type {ty}");
        return Err(ErrorKind::FunctionNotFound.because(message));
    }
    call.strings(&mut |row, out| {
        let text = |element: &Value| (!element.is_null()).then(|| to_varchar(element, ty));
        let texts: Vec<_> = elements(&call.args[0], row).iter().map(text).collect();
        let parts = texts.iter().filter_map(|text| text.as_deref().or(call.optional_text(2, row)));
        join(call, parts, call.text(1).at(row), out)
    })
}

/// The number of entries in a sequence that covers `distance` in steps.
fn sequence_length(ascent: std::cmp::Ordering, distance: i128, step: i64) -> Result<i64> {
    if step == 0 {
        return Err(invalid("step must not be zero"));
    }
    if ascent == 0.cmp(&step) {
        return Err(invalid("sequence stop value must lie in the direction of the step"));
    }
    match distance / i128::from(step) + 1 {
        length @ ..=MAX_SEQUENCE => Ok(length as i64),
        _ => Err(invalid(format!(
            "result of sequence function must not have more than {MAX_SEQUENCE} entries"
        ))),
    }
}

fn sequence(call: &KernelCall) -> Result<ArrayRef> {
    const MILLIS_PER_DAY: i64 = MICROS_PER_DAY / 1000;
    let (starts, stops) = (call.read::<i64>(0), call.read::<i64>(1));
    let steps = call.args.get(2).map(Operand::read::<i64>);
    let ty = &call.types[0];
    call.values(&mut |row| {
        let zone = call.args[0].value(row).zone();
        let (start, stop) = (starts.at(row), stops.at(row));
        let step = match steps.as_ref().map(|steps| steps.at(row)) {
            None => {
                if stop >= start {
                    1
                } else {
                    -1
                }
            }
            Some(millis) if *ty == Type::Date && millis % MILLIS_PER_DAY != 0 => {
                return Err(invalid(
                    "sequence step must be a day interval if start and end values are dates",
                ));
            }
            Some(millis) if *ty == Type::Date => millis / MILLIS_PER_DAY,
            Some(millis) if is_moment(ty) => millis.saturating_mul(1000),
            Some(step) => step,
        };
        let length = sequence_length(stop.cmp(&start), i128::from(stop) - i128::from(start), step)?;
        let entry = |index: i64| Value::zoned(start.wrapping_add(index.wrapping_mul(step)), zone);
        Ok(Value::List((0..length).map(entry).collect()))
    })
}

fn month_sequence(call: &KernelCall) -> Result<ArrayRef> {
    let (starts, stops, steps) = (Moments::of(call, 0), Moments::of(call, 1), call.read::<i64>(2));
    call.values(&mut |row| {
        let (start, stop, step) = (starts.at(row), stops.at(row), steps.at(row));
        let months = calendar::months_between(start, stop)?;
        let entries = (0..sequence_length(stop.cmp(&start), months.into(), step)?).map(|index| {
            let moment = starts.moved(row, |local| calendar::add_months(local, index * step))?;
            Ok(Value::zoned(calendar::store(moment, &call.types[0]), starts.zone(row)))
        });
        entries.collect::<Result<_>>().map(Value::List)
    })
}
