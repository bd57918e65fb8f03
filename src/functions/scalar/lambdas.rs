//! Functions of arrays and maps that take a lambda.
//!
//! The elements of all the rows are laid end to end, so the lambda runs once for a batch.

use std::ops::Range;
use std::sync::Arc;

use arrow::array::{Array, ArrayRef, AsArray, BooleanArray, ListArray, StructArray};
use arrow::buffer::OffsetBuffer;
use arrow::compute::filter;
use arrow::datatypes::Field;
use itertools::Itertools;

use super::arrays::{elements, reserve_elements};
use crate::error::Result;
use crate::functions::call::{KernelCall, gather, invalid};
use crate::functions::maps::{by_key, entry, look_up, of_entries, parts};
use crate::functions::registry::Registry;
use crate::plan::{Type, Value};

const TESTED: &str = "array(t), function(t,boolean)";

pub fn register(registry: &mut Registry) {
    registry.define(&["transform"], "What a lambda makes of each element").spelt(
        "array(t), function(t,u)",
        "array(u)",
        |call| {
            let all = Elements::of(call, 0)?;
            all.listed(call, all.apply(call)?)
        },
    );
    registry.define(&["filter"], "The elements that pass a test").spelt(TESTED, "array(t)", keep);
    registry
        .define(&["any_match"], "Whether any element passes a test")
        .spelt(TESTED, "boolean", |call| find_answer(call, true, true))
        .nullable();
    registry
        .define(&["all_match"], "Whether every element passes a test")
        .spelt(TESTED, "boolean", |call| find_answer(call, false, false))
        .nullable();
    registry
        .define(&["none_match"], "Whether no element passes a test")
        .spelt(TESTED, "boolean", |call| find_answer(call, true, false))
        .nullable();
    registry.extend("array_first").spelt(TESTED, "t", |call| {
        let all = Elements::of(call, 0)?;
        let passed = truths(&all.apply(call)?);
        let firsts = all.spans.iter().map(|span| span.clone().find(|at| passed.value(*at)));
        gather(&all.values, firsts, call.control)
    });
    registry.extend("array_sort").spelt("array(t), function(t,t,integer)", "array(t)", sort);
    registry
        .define(&["reduce"], "Folds the elements into a state, and makes a result of that")
        .spelt("array(t), s, function(s,t,s), function(s,r)", "r", reduce)
        .accepting_nulls()
        .nullable();
    registry.define(&["zip_with"], "What a lambda makes of the elements at each position").spelt(
        "array(t), array(u), function(t,u,r)",
        "array(r)",
        zip_with,
    );
    registry.define(&["map_filter"], "The entries that pass a test").spelt(
        "map(k,v), function(k,v,boolean)",
        "map(k,v)",
        keep,
    );
    registry
        .define(&["transform_keys"], "Gives each entry the key that a lambda makes of it")
        .spelt("map(k,v), function(k,v,r)", "map(r,v)", |call| {
            let unordered = replace_part(call, 0)?;
            call.values(&mut |row| {
                let entries = Value::from_array(&unordered, row);
                of_entries(entries.as_list().unwrap_or_default().to_vec(), call.result)
            })
        });
    registry
        .define(&["transform_values"], "Gives each entry the value that a lambda makes of it")
        .spelt("map(k,v), function(k,v,r)", "map(k,r)", |call| replace_part(call, 1));
    registry.define(&["map_zip_with"], "What a lambda makes of each key and its two values").spelt(
        "map(k,v), map(k,w), function(k,v,w,r)",
        "map(k,r)",
        map_zip_with,
    );
}

/// The elements or entries of one argument, for the rows where no argument is NULL.
struct Elements {
    values: ArrayRef,
    /// The row of each.
    owners: Vec<usize>,
    /// The elements of each row.
    spans: Vec<Range<usize>>,
}

impl Elements {
    fn of(call: &KernelCall, arg: usize) -> Result<Self> {
        let (lists, nulls) = (call.args[arg].array.as_list::<i32>(), call.nulls());
        let (mut places, mut owners, mut spans) = (Vec::new(), Vec::new(), Vec::new());
        for row in 0..call.rows {
            let start = places.len();
            if nulls.as_ref().is_none_or(|nulls| nulls.is_valid(row)) {
                let ends = &lists.value_offsets()[call.args[arg].index(row)..];
                reserve_elements(call, start + (ends[1] - ends[0]) as usize)?;
                places.extend(ends[0] as usize..ends[1] as usize);
                owners.resize(places.len(), row);
            }
            spans.push(start..places.len());
        }
        let values = gather(lists.values(), places.into_iter().map(Some), call.control)?;
        Ok(Self { values, owners, spans })
    }

    /// The lambda's value for each. A map's key and value are two arguments.
    fn apply(&self, call: &KernelCall) -> Result<ArrayRef> {
        let arguments = match call.types[0] {
            Type::Map(_) => self.values.as_struct().columns().to_vec(),
            _ => vec![self.values.clone()],
        };
        call.lambdas[0](&self.owners, arguments)
    }

    /// The call's result, with one of these values in the place of each element.
    fn listed(&self, call: &KernelCall, values: ArrayRef) -> Result<ArrayRef> {
        lists(call, self.spans.iter().map(Range::len), values)
    }
}

fn lists(
    call: &KernelCall,
    lengths: impl Iterator<Item = usize>,
    all: ArrayRef,
) -> Result<ArrayRef> {
    let field = Arc::new(Field::new_list_field(all.data_type().clone(), true));
    Ok(Arc::new(ListArray::try_new(field, OffsetBuffer::from_lengths(lengths), all, call.nulls())?))
}

/// False where the answer is NULL.
fn truths(answers: &ArrayRef) -> BooleanArray {
    answers.as_boolean().iter().map(|answer| Some(answer == Some(true))).collect()
}

fn keep(call: &KernelCall) -> Result<ArrayRef> {
    let all = Elements::of(call, 0)?;
    let passed = truths(&all.apply(call)?);
    let lengths = all.spans.iter().map(|span| passed.slice(span.start, span.len()).true_count());
    lists(call, lengths, filter(&all.values, &passed)?)
}

/// Gives `if_found` where the test has the `wanted` answer for some element.
fn find_answer(call: &KernelCall, wanted: bool, if_found: bool) -> Result<ArrayRef> {
    let all = Elements::of(call, 0)?;
    let answers = all.apply(call)?;
    call.values(&mut |row| {
        let own = answers.as_boolean().slice(all.spans[row].start, all.spans[row].len());
        Ok(match own.iter().contains(&Some(wanted)) {
            false if own.null_count() > 0 => Value::Null,
            is_found => Value::Boolean(is_found == if_found),
        })
    })
}

fn replace_part(call: &KernelCall, part: usize) -> Result<ArrayRef> {
    let all = Elements::of(call, 0)?;
    let mut columns = all.values.as_struct().columns().to_vec();
    columns[part] = all.apply(call)?;
    let entries = StructArray::try_new(Type::arrow_fields(call.result.parts()), columns, None)?;
    all.listed(call, Arc::new(entries))
}

/// Takes the first element of every row, then the second of those that have one, and so on.
fn reduce(call: &KernelCall) -> Result<ArrayRef> {
    let (strict, ty) = (call.strict_in(1), &call.types[1]);
    let all = Elements::of(&strict, 0)?;
    let mut states = (0..call.rows).map(|row| call.args[1].value(row)).collect_vec();
    let of = |states: &[Value], rows: &[usize]| {
        Value::to_array(&rows.iter().map(|row| states[*row].clone()).collect_vec(), ty)
    };
    let mut rows = (0..call.rows).collect_vec();
    for position in 0.. {
        rows.retain(|row| all.spans[*row].len() > position);
        if rows.is_empty() {
            break;
        }
        let places = rows.iter().map(|row| Some(all.spans[*row].start + position));
        let elements = gather(&all.values, places, call.control)?;
        let next = call.lambdas[0](&rows, vec![of(&states, &rows), elements])?;
        rows.iter().enumerate().for_each(|(at, row)| states[*row] = Value::from_array(&next, at));
    }
    let arrays = &call.args[0];
    let rows = (0..call.rows).filter(|row| arrays.array.is_valid(arrays.index(*row))).collect_vec();
    let results = call.lambdas[1](&rows, vec![of(&states, &rows)])?;
    gather(&results, (0..call.rows).map(|row| rows.binary_search(&row).ok()), call.control)
}

fn zip_with(call: &KernelCall) -> Result<ArrayRef> {
    let sides = [Elements::of(call, 0)?, Elements::of(call, 1)?];
    let length = |row: usize| sides[0].spans[row].len().max(sides[1].spans[row].len());
    let pairs = || (0..call.rows).flat_map(|row| (0..length(row)).map(move |at| (row, at)));
    let padded = sides.iter().map(|side| {
        gather(&side.values, pairs().map(|(row, at)| side.spans[row].clone().nth(at)), call.control)
    });
    let owners = pairs().map(|(row, _)| row).collect_vec();
    lists(call, (0..call.rows).map(length), call.lambdas[0](&owners, padded.try_collect()?)?)
}

/// The lambda's value for each of these sets of arguments, all of one row.
fn apply_in_row(call: &KernelCall, row: usize, columns: &[Vec<Value>]) -> Result<Vec<Value>> {
    let types = call.types[call.args.len()].parts();
    let arguments = columns.iter().zip(types).map(|(values, ty)| Value::to_array(values, ty));
    let results = call.lambdas[0](&vec![row; columns[0].len()], arguments.collect())?;
    Ok((0..results.len()).map(|at| Value::from_array(&results, at)).collect())
}

fn map_zip_with(call: &KernelCall) -> Result<ArrayRef> {
    call.values(&mut |row| {
        let maps = [0, 1].map(|arg| elements(&call.args[arg], row));
        let keys =
            by_key(maps.concat())?.iter().map(|same| parts(&same[0]).0.clone()).collect_vec();
        let [left, right] = maps.map(|map| {
            keys.iter().map(|key| look_up(&map, key).cloned().unwrap_or(Value::Null)).collect_vec()
        });
        let values = apply_in_row(call, row, &[keys.clone(), left, right])?;
        Ok(Value::List(keys.into_iter().zip(values).map(|(key, it)| entry(key, it)).collect()))
    })
}

/// Each element is inserted at its place, since the library's sort may panic at a comparator that
/// contradicts itself.
fn sort(call: &KernelCall) -> Result<ArrayRef> {
    call.values(&mut |row| {
        let mut sorted: Vec<Value> = Vec::new();
        for element in elements(&call.args[0], row).iter() {
            let mut among = 0..sorted.len();
            while !among.is_empty() {
                let middle = among.start.midpoint(among.end);
                let pair = [vec![element.clone()], vec![sorted[middle].clone()]];
                match apply_in_row(call, row, &pair)?[0] {
                    Value::Integer(-1) => among.end = middle,
                    Value::Integer(0 | 1) => among.start = middle + 1,
                    _ => return Err(invalid("Lambda comparator must return either -1, 0, or 1")),
                }
            }
            sorted.insert(among.start, element.clone());
        }
        Ok(Value::List(sorted.into()))
    })
}
