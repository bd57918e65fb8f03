//! Functions that compare an array's elements: searching, sorting, and arrays as sets.

use std::cmp::Ordering;

use arrow::array::{Array, ArrayRef, AsArray, BooleanArray};
use hashbrown::HashSet;
use itertools::Itertools;

use super::arrays::elements;
use crate::error::Result;
use crate::functions::call::{KernelCall, Operand};
use crate::functions::columns::IntoColumn;
use crate::functions::predicates::{Nan, compare, has_null, identity, is_equal, order};
use crate::functions::registry::Registry;
use crate::functions::shape::Shape::{Shared, SharedArray};
use crate::functions::shape::{BIGINT, BOOLEAN};
use crate::plan::{Comparison, Value};

pub fn register(registry: &mut Registry) {
    registry
        .define(&["contains"], "Whether an array has an element")
        .scalar(&[SharedArray, Shared], BOOLEAN, contains)
        .nullable();
    registry.define(&["contains_sequence"], "Whether an array has these elements in a row").scalar(
        &[SharedArray, SharedArray],
        BOOLEAN,
        |call| {
            call.numbers(|row| {
                let [all, run] = [0, 1].map(|arg| elements(&call.args[arg], row));
                let is_run =
                    |some: &[Value]| some.iter().map(identity).eq(run.iter().map(identity));
                Ok(run.is_empty() || all.windows(run.len()).any(is_run))
            })
        },
    );
    registry.define(&["array_position"], "Where an element first occurs, or 0").scalar(
        &[SharedArray, Shared],
        BIGINT,
        |call| {
            call.numbers(|row| {
                let first = matches(call, row)?.iter().position(|equal| equal == Some(true));
                Ok(first.map_or(0, |place| place as i64 + 1))
            })
        },
    );
    registry.define(&["array_remove"], "The elements that do not equal a value").scalar(
        &[SharedArray, Shared],
        SharedArray,
        |call| {
            call.values(&mut |row| {
                let (all, unwanted) = (elements(&call.args[0], row), call.args[1].value(row));
                let kept = all.iter().filter(|element| is_equal(element, &unwanted) != Some(true));
                Ok(Value::List(kept.cloned().collect()))
            })
        },
    );
    registry
        .define(&["array_min"], "The least element; NULL if any is")
        .scalar(&[SharedArray], Shared, |call| extreme(call, Ordering::Less))
        .ordering()
        .nullable();
    registry
        .define(&["array_max"], "The greatest element; NULL if any is")
        .scalar(&[SharedArray], Shared, |call| extreme(call, Ordering::Greater))
        .ordering()
        .nullable();
    registry
        .define(&["array_sort"], "Sorts in ascending order, NULLs last")
        .scalar(&[SharedArray], SharedArray, sort)
        .ordering()
        .never_fails();
    registry
        .define(&["array_distinct"], "Removes repeated elements")
        .scalar(&[SharedArray], SharedArray, union)
        .never_fails();
    registry
        .define(&["array_union"], "The distinct elements of either array")
        .scalar(&[SharedArray, SharedArray], SharedArray, union)
        .never_fails();
    registry
        .define(&["array_intersect"], "The distinct elements that both arrays have")
        .scalar(&[SharedArray, SharedArray], SharedArray, |call| select(call, true))
        .never_fails();
    registry
        .define(&["array_except"], "The distinct elements that only the first array has")
        .scalar(&[SharedArray, SharedArray], SharedArray, |call| select(call, false))
        .never_fails();
    registry
        .define(&["arrays_overlap"], "Whether two arrays have an element in common")
        .scalar(&[SharedArray, SharedArray], BOOLEAN, overlap)
        .never_fails()
        .nullable();
}

/// Compares each element of a row's array with the second argument.
fn matches(call: &KernelCall, row: usize) -> Result<BooleanArray> {
    call.control.check()?;
    let (lists, wanted) = (&call.args[0], &call.args[1]);
    let elements = Operand::column(lists.array.as_list::<i32>().value(lists.index(row)));
    let wanted = Operand { array: wanted.array.slice(wanted.index(row), 1), constant: true };
    compare(Comparison::Equal, &elements, &wanted)
}

fn contains(call: &KernelCall) -> Result<ArrayRef> {
    let (found, nulls) = call.each_row(|row| {
        let matches = matches(call, row)?;
        let found = matches.true_count() > 0;
        Ok((found || matches.null_count() == 0).then_some(found))
    })?;
    Ok(bool::column(found, nulls, call.result))
}

fn extreme(call: &KernelCall, wanted: Ordering) -> Result<ArrayRef> {
    call.values(&mut |row| {
        let all = elements(&call.args[0], row);
        if all.is_empty() || all.iter().any(Value::is_null) {
            return Ok(Value::Null);
        }
        let better = |best, next| {
            Ok(if order(next, best, Nan::away_from(wanted))? == wanted { next } else { best })
        };
        all[1..].iter().try_fold(&all[0], better).cloned()
    })
}

fn sort(call: &KernelCall) -> Result<ArrayRef> {
    call.values(&mut |row| {
        let all = elements(&call.args[0], row);
        let (nulls, mut sorted): (Vec<_>, Vec<_>) = all.iter().cloned().partition(Value::is_null);
        // Only a NULL inside an element makes a comparison fail, so that is tried first.
        if let Some(unordered) = sorted.iter().find(|it| sorted.len() > 1 && has_null(it)) {
            order(unordered, unordered, Nan::Last)?;
        }
        sorted.sort_by(|a, b| order(a, b, Nan::Last).unwrap_or(Ordering::Equal));
        Ok(Value::List(sorted.into_iter().chain(nulls).collect()))
    })
}

fn distinct<'a>(elements: impl Iterator<Item = &'a Value>) -> Value {
    Value::List(elements.unique_by(|element| identity(element)).cloned().collect())
}

fn union(call: &KernelCall) -> Result<ArrayRef> {
    call.values(&mut |row| {
        let arrays = call.args.iter().map(|arg| elements(arg, row)).collect_vec();
        Ok(distinct(arrays.iter().flat_map(|array| array.iter())))
    })
}

/// The elements of the first array that the second has too, or else those that it lacks.
fn select(call: &KernelCall, shared: bool) -> Result<ArrayRef> {
    call.values(&mut |row| {
        let [mut first, mut second] = [0, 1].map(|arg| elements(&call.args[arg], row));
        // With nothing to take away, Trino keeps even the repeats.
        if !shared && second.is_empty() {
            return Ok(Value::List(first));
        }
        // Trino gives an intersection in the order of the longer array.
        if shared && first.len() < second.len() {
            std::mem::swap(&mut first, &mut second);
        }
        let second: HashSet<_> = second.iter().map(identity).collect();
        Ok(distinct(first.iter().filter(|element| second.contains(&identity(element)) == shared)))
    })
}

fn overlap(call: &KernelCall) -> Result<ArrayRef> {
    call.values(&mut |row| {
        let [first, second] = [0, 1].map(|arg| elements(&call.args[arg], row));
        let known: HashSet<_> = second.iter().filter(|it| !it.is_null()).map(identity).collect();
        let found = first.iter().any(|element| known.contains(&identity(element)));
        let might = !first.is_empty()
            && !second.is_empty()
            && first.iter().chain(second.iter()).any(Value::is_null);
        Ok(if !found && might { Value::Null } else { Value::Boolean(found) })
    })
}
