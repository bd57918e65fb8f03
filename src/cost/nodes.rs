//! The rows of groupings, limits and row numbers.

use super::column::ColumnEstimate;
use super::estimate::Estimate;
use super::range::{Range, greatest, least};
use crate::plan::{SortKey, Symbol};

/// The rows that Trino assumes each thread of a partial TopN to read.
const ROWS_PER_THREAD: f64 = 1_000_000.0;

fn group_count(input: &Estimate, keys: &[Symbol]) -> f64 {
    least(keys.iter().map(|key| input.column(key).groups()).product(), input.rows)
}

/// One row for each group.
pub fn grouped(input: &Estimate, keys: &[Symbol]) -> Estimate {
    let columns = keys.iter().map(|key| {
        let column = input.column(key);
        let null_fraction = if column.null_fraction == 0.0 { 0.0 } else { 1.0 / column.groups() };
        (key.clone(), column.with_nulls(null_fraction))
    });
    Estimate::new(if keys.is_empty() { 1.0 } else { group_count(input, keys) }, columns)
}

/// A limit is taken to be reached when its input is unknown.
pub fn limited(input: &Estimate, count: f64) -> Estimate {
    input.with_rows(input.rows.min(count))
}

pub fn partial_top(input: &Estimate, count: f64) -> Estimate {
    input.with_rows(least(greatest(input.rows / ROWS_PER_THREAD, 1.0) * count, input.rows))
}

pub fn top(input: &Estimate, count: f64, first_key: &SortKey) -> Estimate {
    let output = limited(input, count);
    if input.rows <= count || count == 0.0 {
        return output;
    }
    let key = input.column(&first_key.symbol);
    let nulls = input.rows * key.null_fraction;
    let kept_nulls = if first_key.nulls_first {
        least(nulls, count)
    } else {
        greatest(count - (input.rows - nulls), 0.0)
    };
    output.with(&first_key.symbol, key.with_nulls(kept_nulls / count))
}

/// `row_number()` without ORDER BY, keeping at most `cap` rows of each partition.
pub fn numbered(
    input: &Estimate,
    partition: &[Symbol],
    number: &Symbol,
    cap: Option<f64>,
) -> Estimate {
    let partitions = group_count(input, partition);
    if partitions.is_nan() {
        return Estimate::UNKNOWN;
    }
    let each = least(input.rows / partitions, cap.unwrap_or(f64::INFINITY));
    let rows = if cap.is_some() { partitions * each } else { input.rows };
    input.with_rows(rows).with(number, counter(Range::between(1.0, f64::INFINITY), each))
}

/// A bigint that the engine counts out.
pub fn counter(range: Range, distinct: f64) -> ColumnEstimate {
    ColumnEstimate::new(range.with_distinct(distinct), 0.0, 8.0)
}

/// Trino numbers the rows and filters on the number. As that has no upper bound, half pass.
pub fn after_offset(input: &Estimate) -> Estimate {
    if input.is_unknown() { Estimate::UNKNOWN } else { input.with_rows(input.rows / 2.0) }
}
