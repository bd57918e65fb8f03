//! Finds the rows that have the keys of the row before them.
//!
//! A join repeats a row for each of its matches, so the grouping above it often gets each key
//! several times running. A key of many columns is dear to look up, and need be looked up only once.

use arrow::array::{Array, ArrayRef, AsArray};
use arrow::buffer::BooleanBuffer;

use super::Numbered;
use crate::batch::Batch;
use crate::functions::differs_from_previous;
use crate::simd;

/// Numbers the runs, unless they are too short to save work. Two runs may have equal keys.
pub fn number_runs(keys: &Batch) -> Option<Numbered> {
    let mut changes = BooleanBuffer::new_unset(keys.rows.checked_sub(1)?);
    for column in &keys.columns {
        changes = &changes | &may_differ_from_previous(column)?;
        if simd::count(&changes) * 3 >= changes.len() * 2 {
            return None;
        }
    }
    let fresh = [&[0], &*simd::map(&simd::positions(&changes), |row| row + 1)].concat();
    let mut ids = vec![0; keys.rows];
    fresh[1..].iter().for_each(|row| ids[*row as usize] = 1);
    (1..ids.len()).for_each(|row| ids[row] += ids[row - 1]);
    Some(Numbered { ids, fresh })
}

/// Nothing for values that are themselves dear to compare.
fn may_differ_from_previous(column: &ArrayRef) -> Option<BooleanBuffer> {
    match column.as_string_view_opt().filter(|strings| strings.null_count() == 0) {
        Some(strings) => {
            let views = strings.views();
            Some(BooleanBuffer::collect_bool(views.len() - 1, |row| views[row] != views[row + 1]))
        }
        None if column.data_type().is_nested() => None,
        None => differs_from_previous(column).ok(),
    }
}
