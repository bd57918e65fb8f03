//! A table as the planner and the executor see it, whichever catalog it is in.

use std::sync::Arc;

use itertools::Itertools;

use super::memory::Stored;
use super::source::Source;
use super::statistics::TableStatistics;
use super::tpch::TpchTable;
use crate::control::Control;
use crate::error::{Error, ErrorKind, Result};
use crate::plan::{AbsorbedFilter, Bucketing, Column, TableName};

/// Past this many values, a plan prints a column's constraint as one range.
const MOST_LISTED_VALUES: usize = 32;

/// A table as it is at one moment. Writes make a new one.
#[derive(Clone)]
pub struct Table {
    pub(super) name: TableName,
    pub(super) columns: Vec<Column>,
    pub(super) rows: Rows,
    /// What ANALYZE, `set_stats` or an import has said.
    pub(super) statistics: Option<TableStatistics>,
}

#[derive(Clone)]
pub(super) enum Rows {
    Stored(Stored),
    Streamed(TpchTable),
    /// The table stands for one on a real cluster, and has only its statistics.
    Elsewhere,
}

impl Table {
    pub(super) fn new(name: TableName, columns: Vec<Column>, rows: Rows) -> Self {
        Self { name, columns, rows, statistics: None }
    }

    pub fn columns(&self) -> &[Column] {
        &self.columns
    }

    /// Columns that Trino names in a plan before the visible ones: tpch's `row_number`.
    pub fn hidden_columns(&self) -> &[&'static str] {
        if self.tpch().is_some() { &["row_number"] } else { &[] }
    }

    /// The statistics of the rows that pass the absorbed filters.
    pub fn statistics(&self, absorbed: &[AbsorbedFilter]) -> TableStatistics {
        match (self.tpch(), &self.statistics) {
            (Some(tpch), replaced) => tpch.statistics(replaced.as_ref(), absorbed),
            (None, Some(statistics)) => statistics.clone(),
            (None, None) => TableStatistics::unknown(self.columns.len()),
        }
    }

    /// The true row count, where that is known without reading the table.
    pub fn actual_rows(&self) -> Option<u64> {
        match &self.rows {
            Rows::Stored(stored) => stored.rows(),
            Rows::Streamed(tpch) => tpch.rows(),
            Rows::Elsewhere => None,
        }
    }

    /// Whether the scan applies comparisons and IN lists on this column itself.
    pub fn absorbs(&self, column: usize) -> bool {
        self.tpch().is_some_and(|tpch| tpch.absorbs(column))
    }

    /// Whether the absorbed filters admit no value that the table has, so that no scan is needed.
    pub fn rules_out(&self, absorbed: &[AbsorbedFilter]) -> bool {
        self.surviving_values(absorbed).iter().any(|(_, values)| values.is_empty())
    }

    /// Whether the rest of a filter over this table is rebuilt from per-column ranges.
    pub fn rebuilds_filters(&self) -> bool {
        self.tpch().is_some_and(TpchTable::rebuilds_filters)
    }

    /// The column that the table is bucketed and sorted on.
    pub fn bucketing(&self) -> Option<(usize, Bucketing)> {
        self.tpch()?.bucketing()
    }

    /// The lines that EXPLAIN prints under a scan after its columns, such as `tpch:orderstatus`.
    pub fn explain_constraint(&self, absorbed: &[AbsorbedFilter]) -> Vec<String> {
        let lines = |(column, values): (&str, Vec<&str>)| {
            let ranges = match values[..] {
                [low, .., high] if values.len() > MOST_LISTED_VALUES => format!("[{low}, {high}]"),
                _ => values.iter().map(|value| format!("[{value}]")).join(", "),
            };
            [format!("tpch:{column}"), format!("    :: [{ranges}]")]
        };
        self.surviving_values(absorbed).into_iter().flat_map(lines).collect()
    }

    /// Readies these columns for reading, generating them if they are kept and new. Fails for a
    /// table that has only statistics.
    pub fn open(&self, columns: &[usize], control: &Control) -> Result<Arc<dyn Source>> {
        match &self.rows {
            Rows::Stored(stored) => Ok(Arc::new(stored.open(columns, control)?)),
            Rows::Streamed(tpch) => {
                control.check_room_for(tpch.table.setup_bytes(columns))?;
                Ok(Arc::new(tpch.stream(columns)))
            }
            Rows::Elsewhere => Err(self.has_no_rows()),
        }
    }

    pub(super) fn has_no_rows(&self) -> Error {
        ErrorKind::NotSupported.because(format!(
            "Table '{}' was imported with statistics and no rows, so it cannot be read or \
             written. EXPLAIN, EXPLAIN WHY, SHOW STATS and set_stats work on it",
            self.name
        ))
    }

    /// The position of a column that a statement names; `kind` is the error if there is none.
    pub(super) fn position_of(&self, column: &str, kind: ErrorKind) -> Result<usize> {
        let names = self.columns.iter().map(|column| &column.name);
        names.clone().position(|name| *name == column.to_lowercase()).ok_or_else(|| {
            let message = format!("Column '{column}' does not exist in table '{}'", self.name);
            kind.because(message).suggest(column, names)
        })
    }

    fn surviving_values<'a>(&self, absorbed: &'a [AbsorbedFilter]) -> Vec<(&'a str, Vec<&'a str>)> {
        self.tpch().map(|tpch| tpch.surviving_values(absorbed)).unwrap_or_default()
    }

    pub(super) fn tpch(&self) -> Option<TpchTable> {
        match self.rows {
            Rows::Streamed(tpch) => Some(tpch),
            _ => None,
        }
    }
}
