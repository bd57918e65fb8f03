//! The catalogs, their tables and their statistics.

use std::ops::Range;
use std::sync::Arc;

use crate::batch::Batch;
use crate::control::Control;
use crate::error::Result;
use crate::plan::{AbsorbedFilter, Bucketing, Column, TableName};

/// Where unqualified names are looked up.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Namespace {
    pub catalog: String,
    pub schema: String,
}

impl Namespace {
    /// Completes a name of one to three lower-case parts.
    pub fn qualify(&self, _parts: &[String]) -> Result<TableName> {
        todo!()
    }
}

/// Unknown figures are NaN.
#[derive(Clone, Debug)]
pub struct TableStatistics {
    pub rows: f64,
    /// One for each of the table's columns.
    pub columns: Vec<ColumnStatistics>,
}

#[derive(Clone, Copy, Debug)]
pub struct ColumnStatistics {
    pub distinct: f64,
    pub null_fraction: f64,
    /// The total length of a column of variable width.
    pub data_size: f64,
    /// The least and greatest value, by `Value::position`.
    pub range: Option<(f64, f64)>,
}

#[derive(Clone, Debug)]
pub struct View {
    pub sql: String,
    /// Where the view's own unqualified names are looked up.
    pub namespace: Namespace,
    pub columns: Vec<Column>,
}

pub enum Relation {
    Table(Arc<Table>),
    View(Arc<View>),
}

/// A table as it is at one moment. Writes make a new one.
pub struct Table;

impl Table {
    pub fn columns(&self) -> &[Column] {
        todo!()
    }

    /// Columns that Trino names in a plan before the visible ones: tpch's `row_number`.
    pub fn hidden_columns(&self) -> &[&'static str] {
        todo!()
    }

    /// The statistics of the rows that pass the absorbed filters.
    pub fn statistics(&self, _absorbed: &[AbsorbedFilter]) -> TableStatistics {
        todo!()
    }

    /// The true row count, where that is known without reading the table.
    pub fn actual_rows(&self) -> Option<u64> {
        todo!()
    }

    /// Whether the scan applies comparisons and IN lists on this column itself.
    pub fn absorbs(&self, _column: usize) -> bool {
        todo!()
    }

    /// Whether the rest of a filter over this table is rebuilt from per-column ranges.
    pub fn rebuilds_filters(&self) -> bool {
        todo!()
    }

    /// The column that the table is bucketed and sorted on.
    pub fn bucketing(&self) -> Option<(usize, Bucketing)> {
        todo!()
    }

    /// The lines that EXPLAIN prints under a scan after its columns, such as `tpch:orderstatus`.
    pub fn explain_constraint(&self, _absorbed: &[AbsorbedFilter]) -> Vec<String> {
        todo!()
    }

    /// Readies these columns for reading, generating them if they are kept and new. Fails for a
    /// table that has only statistics.
    pub fn open(&self, _columns: &[usize], _control: &Control) -> Result<Arc<dyn Source>> {
        todo!()
    }
}

/// Some columns of a table, readable from any position.
pub trait Source: Send + Sync {
    /// How many units there are to share out: rows, or for a bucketed table its orders.
    fn units(&self) -> u64;

    /// The rows of these units, in batches of at most `BATCH_ROWS`.
    fn read(&self, units: Range<u64>) -> Box<dyn Iterator<Item = Batch> + Send>;
}

/// Cheap to clone.
#[derive(Clone)]
pub struct Catalog;

impl Catalog {
    /// `scale` is that of the tables in `memory.default`. Nothing is generated yet.
    pub fn new(_scale: f64) -> Result<Self> {
        todo!()
    }

    /// Fails with CATALOG_, SCHEMA_ or TABLE_NOT_FOUND, offering the nearest name.
    pub fn relation(&self, _name: &TableName) -> Result<Relation> {
        todo!()
    }

    pub fn table(&self, _name: &TableName) -> Result<Arc<Table>> {
        todo!()
    }
}
