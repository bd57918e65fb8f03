//! The `memory` connector. Its tables are like files written from outside Trino: they have no
//! statistics until ANALYZE, and writes leave those stale.

mod generated;
mod table;

use std::sync::Arc;

use joinlab_datagen::Scale;
pub use table::MemoryTable;

use super::Connector;
use super::tpch::Generator;
use crate::error::{ErrorKind, Result};
use crate::plan::{Table, TableHandle, TableName};

pub struct Memory;

impl Connector for Memory {
    fn new_table(&self) -> Option<Arc<dyn TableHandle>> {
        Some(Arc::new(MemoryTable::default()))
    }
}

/// The TPC-H tables that a session starts with. Nothing is generated until it is read.
pub fn sample_tables(scale: f64, name: impl Fn(&str) -> TableName) -> Result<[Table; 8]> {
    let scale = Scale::new(scale).ok_or_else(|| {
        let (least, greatest) = Scale::RANGE.into_inner();
        ErrorKind::InvalidArguments
            .because(format!("The scale must be between {least} and {greatest}: {scale}"))
    })?;
    Ok(joinlab_datagen::Table::ALL.map(|table| {
        let generator = Generator { table, scale };
        let rows = MemoryTable::generated(generator);
        Table::new(name(table.name()), generator.columns(), Arc::new(rows))
    }))
}
