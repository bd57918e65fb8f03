//! The exact statistics of scales 0.01 and 1, as `tests/statistics.rs` has counted them, and the
//! approximate ones that Trino has for scale 3000.

use crate::slice::Scale;
use crate::table::Table;

/// What is known of one column.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct ColumnSummary {
    pub rows: f64,
    pub distinct: f64,
    /// For strings, the total length of the distinct values.
    pub distinct_bytes: Option<f64>,
    /// For numbers and dates, the least and the greatest value.
    pub range: Option<(f64, f64)>,
}

/// A summary of each of the table's columns, or of those of the orders with one status. Empty for
/// a scale that has not been counted.
pub fn summaries(table: Table, scale: Scale, order_status: Option<&str>) -> Vec<ColumnSummary> {
    let key = format!("{},{},{},", scale.factor(), table.name(), order_status.unwrap_or(""));
    let summary = |fields: &str| {
        let mut numbers = fields.split(',').skip(1).map(|field| field.parse().ok());
        let mut next = || numbers.next().flatten();
        let (rows, distinct, distinct_bytes) = (next()?, next()?, next());
        Some(ColumnSummary { rows, distinct, distinct_bytes, range: next().zip(next()) })
    };
    let lines = (include_str!("../data/statistics.csv").lines())
        .chain(include_str!("../data/statistics_sf3000.csv").lines());
    lines.filter_map(|line| summary(line.strip_prefix(&key)?)).collect()
}
