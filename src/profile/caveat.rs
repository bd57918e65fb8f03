//! What is known of an operation that its figures do not show.

use crate::layout::times;
use crate::plan::{JoinKind, Table, TableName};
use crate::say;
use crate::units::{count_rows, format_count};

/// Columns and conditions are written as in SQL.
#[derive(Clone, Debug, PartialEq)]
pub enum Caveat {
    /// Its rows are unknown, though those of its inputs are known.
    UnknownSize { cause: String },
    /// No rule estimates this condition, and it is taken to keep nine rows in ten.
    GuessedFilter { condition: String },
    /// No statistics give the length of this column's values.
    GuessedWidth { column: String, bytes: f64 },
    /// A filter's estimate spreads this column's few values over a wide range or, if they are
    /// sparser still, gives up on the range.
    StretchedRange { column: String, low: String, high: String, distinct: f64, is_sparse: bool },
    /// What a filter on partition keys leaves is worked out from the figures of the whole table.
    GuessedPartitions,
    /// A partial aggregation is taken to meet the rows of a group in no particular order.
    ScatteredGroups,
    /// The scan waits for its dynamic filters, which are expected to keep this share of its rows.
    DynamicFilter { kept: f64 },
    /// An exchange sends all rows with a NULL key, which are this share, to one worker.
    NullKeys { keys: String, share: f64 },
    /// An exchange has too few distinct keys to load its receivers evenly.
    FewKeys { keys: String, distinct: f64 },
    /// Trino would send this exchange's rows to only so many of the workers.
    FewerPartitions { count: usize },
    /// A partitioned build has this many rows for each key, on average.
    RepeatedKeys { keys: String, rows_per_key: f64 },
    /// The query has an outer join of this kind, whose padded rows cannot pass the condition.
    WasOuter { written: JoinKind, became: JoinKind, condition: String },
    /// The join's build key is this column, whose NULLs can be dropped without changing the result.
    DroppableNulls { table: TableName, column: String },
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum StatisticsState {
    Missing,
    Known { rows: f64 },
    Stale { rows: f64, actual: f64 },
}

impl StatisticsState {
    pub fn of(table: &Table) -> Self {
        let rows = table.statistics(&[]).rows;
        match table.actual_rows().map(|actual| actual as f64) {
            _ if rows.is_nan() => Self::Missing,
            // Hive's count of many partitions is from a sample, which ANALYZE would not change.
            _ if table.keeps_statistics_up() && table.recorded_statistics.is_none() => {
                Self::Known { rows }
            }
            Some(actual) if actual != rows => Self::Stale { rows, actual },
            _ => Self::Known { rows },
        }
    }

    /// Whether ANALYZE would change the row count.
    pub fn needs_analyze(self) -> bool {
        !matches!(self, Self::Known { .. })
    }

    pub fn describe(self) -> String {
        match self {
            Self::Missing => say!("missing"),
            Self::Known { rows } => say!("known, {}", count_rows(rows)),
            Self::Stale { rows, actual } => {
                let gap = match actual / rows {
                    _ if rows == 0.0 || actual == 0.0 => String::new(),
                    ratio if ratio >= 2.0 => say!(" ({} as many)", times(ratio)),
                    ratio if ratio <= 0.5 => say!(" ({} fewer)", times(1.0 / ratio)),
                    ratio => format!(" ({:+.1}%)", (ratio - 1.0) * 100.0),
                };
                say!(
                    "stale, {} recorded but {} now{gap}",
                    count_rows(rows),
                    format_count(actual),
                    gap
                )
            }
        }
    }
}
