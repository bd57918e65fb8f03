//! Connectors: what stands behind a catalog.
//!
//! A [`Connector`] lists schemas and tables, and makes tables. Each table comes with a
//! [`TableHandle`], which estimates it, absorbs filters, says how it is partitioned, and reads it.
//! A plan holds the handle, so that trait is declared in `plan`.

mod batches;
mod memory;
mod statistics_only;
mod tpch;
mod warehouse;

use std::ops::Range;
use std::sync::Arc;

pub use memory::{Memory, MemoryTable, sample_tables};
pub use statistics_only::StatisticsOnly;
pub use tpch::Tpch;
pub use warehouse::{SavedPartitions, Warehouse};

use crate::error::{ErrorKind, Result};
use crate::plan::{Column, Table, TableDetails, TableName, Type};

/// The schemas, tables and views that users make are kept by the catalog, as Trino keeps them in a
/// metastore. A connector lists only those that it has of itself.
pub trait Connector: Send + Sync {
    /// As CREATE CATALOG names it.
    fn name(&self) -> &'static str;

    fn schemas(&self) -> Vec<String> {
        Vec::new()
    }

    /// A schema may exist without being listed. Fails if the connector can say why it does not.
    fn has_schema(&self, schema: &str) -> Result<bool> {
        Ok(self.schemas().iter().any(|listed| listed == schema))
    }

    /// The tables of one of its own schemas.
    fn tables(&self, _schema: &str) -> Vec<String> {
        Vec::new()
    }

    fn table(&self, _name: &TableName) -> Result<Option<Table>> {
        Ok(None)
    }

    /// Whether ANALYZE would change a table's statistics in Trino, as it always does here.
    fn keeps_statistics(&self) -> bool {
        true
    }

    fn is_writable(&self) -> bool {
        false
    }

    /// What `WITH (...)` may set of a table.
    fn table_properties(&self) -> Vec<(&'static str, Type)> {
        Vec::new()
    }

    fn column_properties(&self) -> Vec<(&'static str, Type)> {
        Vec::new()
    }

    /// A table without rows, for CREATE TABLE. Its columns have the types that the connector stores.
    fn new_table(&self, _: &TableName, _: Vec<Column>, _: TableDetails) -> Result<Table> {
        Err(ErrorKind::NotSupported.because("This connector does not support creating tables"))
    }
}

/// Those that CREATE CATALOG can use.
pub fn connectors() -> [Arc<dyn Connector>; 4] {
    [Arc::new(Warehouse::Hive), Arc::new(Warehouse::Iceberg), Arc::new(Memory), Arc::new(Tpch)]
}

/// One of `count` equal parts of `0..total`.
fn part_of(total: u64, index: usize, count: usize) -> Range<u64> {
    let start = |index: usize| (u128::from(total) * index as u128 / count as u128) as u64;
    start(index)..start(index + 1)
}
