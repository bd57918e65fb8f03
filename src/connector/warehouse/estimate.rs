//! A table's statistics, from those of the files that a filter has left.

use std::collections::BTreeMap;

use itertools::Itertools;

use super::Warehouse;
use super::files::DataFile;
use super::summary::ColumnSummary;
use super::table::{Origin, WarehouseTable};
use crate::plan::{ColumnStatistics, TableStatistics, Type, Value, has_range};

/// Hive asks the metastore about no more partitions than this.
const SAMPLE: usize = 100;

/// Iceberg knows a text column's size on disk, and takes it to be this much larger in memory.
const ASSUMED_COMPRESSION: f64 = 2.7;

impl WarehouseTable {
    /// The files of each partition, in the order of the partitions' values.
    pub(super) fn by_partition(&self) -> Vec<Vec<&DataFile>> {
        let mut partitions = BTreeMap::<_, Vec<_>>::new();
        self.files.iter().for_each(|file| partitions.entry(&file.key).or_default().push(&**file));
        partitions.into_values().collect()
    }

    pub(super) fn gathered_statistics(&self) -> Option<TableStatistics> {
        let is_analyzed = || self.all_files.iter().any(|file| !file.summaries.is_empty());
        if self.origin != Origin::Written && !is_analyzed() {
            return None;
        }
        if self.files.is_empty() {
            return Some(TableStatistics {
                rows: 0.0,
                ..TableStatistics::unknown(self.columns.len())
            });
        }
        Some(match self.warehouse {
            Warehouse::Hive => self.hive_statistics(),
            Warehouse::Iceberg => self.iceberg_statistics(),
        })
    }

    /// A column's distinct count is the greatest that any one partition has. It is far too low for
    /// a column whose values differ between partitions, such as an id.
    fn hive_statistics(&self) -> TableStatistics {
        let partitions = self.by_partition();
        let known_rows = |files: &[&DataFile]| {
            let analyzed = files.iter().filter(|file| !file.summaries.is_empty());
            analyzed.filter_map(|file| file.rows).sum1::<u64>().map(|rows| rows as f64)
        };
        let sample = self.sample(&partitions);
        let counts = sample.iter().filter_map(|&it| known_rows(&partitions[it]));
        let counts = counts.sorted_by(f64::total_cmp).collect_vec();
        // A sample's least and greatest partitions count once, since they may be unlike the rest.
        let (extremes, usual) = match &counts[..] {
            [least, usual @ .., greatest]
                if !usual.is_empty() && sample.len() < partitions.len() =>
            {
                (vec![*least, *greatest], usual)
            }
            all => (Vec::new(), all),
        };
        let mean = usual.iter().sum::<f64>() / usual.len() as f64;
        let rows = mean * (partitions.len() - extremes.len()) as f64 + extremes.iter().sum::<f64>();

        let sampled = sample.iter().flat_map(|&it| partitions[it].clone()).collect_vec();
        let mut statistics = self.of_files(&sampled, rows);
        let weighted = partitions.iter().enumerate().map(|(index, files)| {
            let known = sample.contains(&index).then(|| known_rows(files)).flatten();
            (&files[0].key, known.unwrap_or(mean))
        });
        let weighted = weighted.collect_vec();
        for (place, field) in self.layout.fields.iter().enumerate() {
            let values = weighted.iter().map(|(key, rows)| (&key[place], *rows)).collect_vec();
            statistics.columns[field.column] =
                of_key(&values, &self.columns[field.column].ty, rows);
        }
        statistics
    }

    /// The first and the last partition by name, and those whose names have the least hashes.
    fn sample(&self, partitions: &[Vec<&DataFile>]) -> Vec<usize> {
        if partitions.len() <= SAMPLE {
            return (0..partitions.len()).collect();
        }
        let names = partitions.iter().map(|files| self.partition_name(&files[0].key));
        let mut names = names.zip(0..).sorted().collect_vec();
        let ends = [names.remove(0).1, names.remove(names.len() - 1).1];
        let hash = |name: &str| {
            let bytes = name.encode_utf16().flat_map(u16::to_le_bytes).collect_vec();
            mur3::murmurhash3_x64_128(&bytes, 0).0 as i64
        };
        let others = names.iter().map(|(name, index)| (hash(name), *index)).k_smallest(SAMPLE - 2);
        ends.into_iter().chain(others.map(|(_, index)| index)).collect()
    }

    fn partition_name(&self, key: &[Value]) -> String {
        let parts = self.layout.fields.iter().zip(key).map(|(field, value)| {
            let column = &self.columns[field.column];
            match value {
                Value::Null => format!("{}=__HIVE_DEFAULT_PARTITION__", column.name),
                value => format!("{}={}", column.name, value.to_text(&column.ty)),
            }
        });
        parts.format("/").to_string()
    }

    /// Iceberg's distinct counts are those of the whole table, whatever is pruned.
    fn iceberg_statistics(&self) -> TableStatistics {
        let files = self.files.iter().map(|file| &**file).collect_vec();
        let rows = files.iter().filter_map(|file| file.rows).sum::<u64>() as f64;
        let mut statistics = self.of_files(&files, rows);
        for (position, column) in statistics.columns.iter_mut().enumerate() {
            let summaries = files.iter().filter_map(|it| it.summary(position)).collect_vec();
            if !summaries.is_empty() {
                column.distinct = self.sketches[position].count();
                column.range = range_of(bounds(&summaries), &self.columns[position].ty);
            }
            if !column.data_size.is_nan() {
                let stored: u64 = summaries.iter().map(|it| it.stored_bytes).sum();
                column.data_size = (stored as f64 * ASSUMED_COMPRESSION).floor();
            }
        }
        statistics
    }

    /// The figures of a table of `rows` that is like these files.
    fn of_files(&self, files: &[&DataFile], rows: f64) -> TableStatistics {
        let columns = self.columns.iter().enumerate().map(|(position, column)| {
            let known = files.iter().filter_map(|it| Some((it.rows?, it.summary(position)?)));
            let (counts, summaries): (Vec<u64>, Vec<_>) = known.unzip();
            let known_rows = counts.iter().sum::<u64>() as f64;
            let per_row = |figure: fn(&ColumnSummary) -> u64| {
                summaries.iter().map(|it| figure(it)).sum::<u64>() as f64 / known_rows
            };
            ColumnStatistics {
                distinct: summaries.iter().map(|it| it.distinct as f64).fold(f64::NAN, f64::max),
                null_fraction: per_row(|it| it.nulls),
                data_size: size_if_variable(&column.ty, per_row(|it| it.bytes) * rows),
                range: range_of(bounds(&summaries), &column.ty).filter(|_| has_range(&column.ty)),
            }
        });
        TableStatistics { rows, columns: columns.collect() }
    }
}

/// A partition key's figures, from each partition's value and rows.
pub(super) fn of_key(partitions: &[(&Value, f64)], ty: &Type, rows: f64) -> ColumnStatistics {
    let values = partitions.iter().map(|(value, _)| *value).filter(|value| !value.is_null());
    let total = |per_row: fn(&Value) -> usize| -> f64 {
        partitions.iter().map(|(value, rows)| per_row(value) as f64 * rows).sum()
    };
    ColumnStatistics {
        distinct: values.clone().unique().count() as f64,
        null_fraction: if rows == 0.0 { 0.0 } else { total(|it| it.is_null().into()) / rows },
        data_size: size_if_variable(ty, total(|value| value.as_text().map_or(0, str::len))),
        range: range_of(values, ty),
    }
}

fn size_if_variable(ty: &Type, bytes: f64) -> f64 {
    if ty.fixed_width().is_none() { bytes } else { f64::NAN }
}

fn range_of<'a>(values: impl Iterator<Item = &'a Value>, ty: &Type) -> Option<(f64, f64)> {
    let positions = values.filter_map(|value| value.position(ty)).filter(|it| !it.is_nan());
    positions.minmax().into_option()
}

pub(super) fn bounds<'a>(summaries: &[&'a ColumnSummary]) -> impl Iterator<Item = &'a Value> {
    summaries.iter().flat_map(|it| &it.bounds).flat_map(|(low, high)| [low, high])
}
