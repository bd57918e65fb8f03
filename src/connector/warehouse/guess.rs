//! The statistics of some partitions, where only those of the whole table are known.

use std::ops::Bound;
use std::sync::Arc;

use itertools::Itertools;

use super::estimate::of_key;
use super::files::DataFile;
use super::table::WarehouseTable;
use super::transform::Transform;
use crate::plan::{ColumnStatistics, Domain, TableStatistics, Type, Value};

/// The share that a range passes where nothing says how the values lie, as in Trino's filters.
const UNKNOWN_RANGE: f64 = 0.5;

impl WarehouseTable {
    /// The part of `whole` that the filters have left. Other columns keep their distinct counts,
    /// as they do in both connectors.
    pub(super) fn share_of(&self, whole: &TableStatistics) -> TableStatistics {
        let is_listed = self.is_listed(Some(whole));
        if is_listed && self.files.len() < self.all_files.len() {
            return self.of_listed_partitions(whole);
        }
        let mut statistics = whole.clone();
        for (&column, domain) in self.enforced.iter().filter(|_| !is_listed) {
            let (share, narrowed) =
                narrow(&whole.columns[column], domain, &self.columns[column].ty);
            statistics = statistics.with_rows(statistics.rows * share);
            let data_size = statistics.columns[column].data_size;
            statistics.columns[column] = ColumnStatistics { data_size, ..narrowed };
        }
        statistics
    }

    /// Partitions whose rows were not saved are taken to be of one size.
    fn of_listed_partitions(&self, whole: &TableStatistics) -> TableStatistics {
        let weight = |file: &Arc<DataFile>| file.rows.map_or(1.0, |rows| rows as f64);
        let scale = whole.rows / self.all_files.iter().map(weight).sum::<f64>();
        let mut statistics = whole.with_rows(self.files.iter().map(weight).sum::<f64>() * scale);
        for (place, field) in self.layout.fields.iter().enumerate() {
            let (column, ty) = (field.column, &self.columns[field.column].ty);
            if field.transform == Transform::Identity {
                let values = self.files.iter().map(|it| (&it.key[place], weight(it) * scale));
                statistics.columns[column] = of_key(&values.collect_vec(), ty, statistics.rows);
            } else if let Some(domain) = self.enforced.get(&column).or(self.unenforced.get(&column))
            {
                statistics.columns[column].range =
                    narrow(&whole.columns[column], domain, ty).1.range;
            }
        }
        statistics
    }
}

/// The share of a column's rows that lies in the domain if its values are evenly spread, and the
/// column's figures there.
fn narrow(column: &ColumnStatistics, domain: &Domain, ty: &Type) -> (f64, ColumnStatistics) {
    let distinct = column.distinct.max(1.0);
    let whole = column.range.filter(|(low, high)| low.is_finite() && high.is_finite());
    // Among whole numbers, each stands for the stretch up to the next.
    let step = if ty.is_integer() || *ty == Type::Date { 1.0 } else { 0.0 };
    let (mut share, mut ends) = (0.0, Vec::new());
    for (low, high) in domain.ranges() {
        let is_point = matches!((low, high), (Bound::Included(a), Bound::Included(b)) if a == b);
        let one_value = if column.distinct.is_nan() { f64::NAN } else { 1.0 / distinct };
        let Some((least, greatest)) = whole else {
            let is_all = (low, high) == (Bound::Unbounded, Bound::Unbounded);
            share += if is_point {
                one_value
            } else if is_all {
                1.0
            } else {
                UNKNOWN_RANGE
            };
            continue;
        };
        let end = |bound: Bound<&Value>, inwards: f64| match bound {
            Bound::Included(value) => value.position(ty),
            Bound::Excluded(value) => Some(value.position(ty)? + inwards * step),
            Bound::Unbounded => None,
        };
        let from = end(low, 1.0).map_or(least, |from| from.max(least));
        let to = end(high, -1.0).map_or(greatest, |to| to.min(greatest));
        if from <= to {
            let stretch = (to - from + step) / (greatest - least + step);
            share +=
                if is_point && !one_value.is_nan() { one_value } else { stretch.max(one_value) };
            ends.extend([from, to]);
        }
    }
    let share = if share > 1.0 { 1.0 } else { share };
    let null_fraction = column.null_fraction.max(0.0);
    let nulls = if domain.has_null() { null_fraction } else { 0.0 };
    let passed = share * (1.0 - null_fraction) + nulls;
    let narrowed = ColumnStatistics {
        distinct: (column.distinct * share).round(),
        null_fraction: if passed > 0.0 { nulls / passed } else { 0.0 },
        range: ends.into_iter().minmax().into_option(),
        ..*column
    };
    (passed, narrowed)
}
