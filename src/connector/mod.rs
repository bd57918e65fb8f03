//! Connectors: what stands behind a catalog.
//!
//! A [`Connector`] lists schemas and tables, and makes tables. Each table comes with a
//! [`TableHandle`], which estimates it, absorbs filters, says how it is partitioned, and reads it.
//! A plan holds the handle, so that trait is declared in `plan`.

mod memory;
mod statistics_only;
mod tpch;

use std::ops::Range;
use std::sync::Arc;

pub use memory::{Memory, MemoryTable, sample_tables};
pub use statistics_only::StatisticsOnly;
pub use tpch::Tpch;

use crate::error::Result;
use crate::plan::{Table, TableHandle, TableName};

/// The schemas, tables and views that users make are kept by the catalog, as Trino keeps them in a
/// metastore. A connector lists only those that it has of itself.
pub trait Connector: Send + Sync {
    fn schemas(&self) -> Vec<String> {
        Vec::new()
    }

    /// A schema may exist without being listed. Fails if the connector can say why it does not.
    fn has_schema(&self, schema: &str) -> Result<bool> {
        Ok(self.schemas().iter().any(|listed| listed == schema))
    }

    /// The tables of each of its own schemas.
    fn tables(&self) -> Vec<String> {
        Vec::new()
    }

    fn table(&self, _name: &TableName) -> Result<Option<Table>> {
        Ok(None)
    }

    /// Whether ANALYZE would change a table's statistics in Trino, as it always does here.
    fn keeps_statistics(&self) -> bool {
        true
    }

    /// A table without rows, for CREATE TABLE. A read-only connector has none.
    fn new_table(&self) -> Option<Arc<dyn TableHandle>> {
        None
    }
}

/// One of `count` equal parts of `0..total`.
fn part_of(total: u64, index: usize, count: usize) -> Range<u64> {
    let start = |index: usize| (u128::from(total) * index as u128 / count as u128) as u64;
    start(index)..start(index + 1)
}
