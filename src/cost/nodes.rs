//! The rows of groupings, limits and row numbers.

use std::iter::successors;

use super::column::ColumnEstimate;
use super::estimate::Estimate;
use super::range::{Range, greatest, least};
use crate::plan::{Ranking, RowNumber, SortKey, Symbol, TopNRanking};

/// The rows that Trino assumes each thread of a partial TopN to read.
const ROWS_PER_THREAD: f64 = 1_000_000.0;
const KEY_INDEPENDENCE: f64 = 0.9;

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

pub fn numbered(input: &Estimate, numbering: &RowNumber) -> Estimate {
    let partitions = group_count(input, &numbering.partition);
    if partitions.is_nan() {
        return Estimate::UNKNOWN;
    }
    let (rows, each) = match numbering.max_rows {
        Some(most) => {
            let each = least(input.rows / partitions, most as f64);
            (partitions * each, each)
        }
        None => (input.rows, input.rows / partitions),
    };
    input.with_rows(rows).with(&numbering.symbol, counter(Range::between(1.0, f64::INFINITY), each))
}

/// The leading rows of each partition.
pub fn ranked(input: &Estimate, top: &TopNRanking) -> Estimate {
    let partitions = least(correlated_group_count(input, &top.partition), input.rows);
    if top.partial || input.rows == 0.0 || partitions.is_nan() {
        return input.clone();
    }
    let (each, max_rank) = (input.rows / partitions, top.max_rank as f64);
    let (kept, ranks) = match top.ranking {
        Ranking::RowNumber => (each.min(max_rank), each.min(max_rank)),
        // Rows that tie are kept or dropped together.
        Ranking::Rank => {
            let keys: Vec<_> = top.order.iter().map(|key| key.symbol.clone()).collect();
            let peers = each / least(correlated_group_count(input, &keys), each);
            let ranks = (max_rank / peers).ceil();
            if ranks.is_nan() { (each, each) } else { (each.min(ranks * peers), ranks) }
        }
    };
    let first_key = &top.order[0].symbol;
    let column = input.column(first_key);
    let values_kept = (least(column.distinct(), each) / each * kept).ceil() * partitions;
    (input.with_rows(partitions * kept))
        .with(first_key, column.with_distinct(least(column.distinct(), values_kept)))
        .with(&top.symbol, counter(Range::between(1.0, max_rank), ranks))
}

/// Each further key is taken to be partly told by those before it.
fn correlated_group_count(input: &Estimate, keys: &[Symbol]) -> f64 {
    let weights = successors(Some(1.0), |weight| Some(weight * KEY_INDEPENDENCE));
    keys.iter().zip(weights).map(|(key, weight)| input.column(key).groups().powf(weight)).product()
}

/// A bigint that the engine counts out.
pub fn counter(range: Range, distinct: f64) -> ColumnEstimate {
    ColumnEstimate::new(range.with_distinct(distinct), 0.0, 8.0)
}
