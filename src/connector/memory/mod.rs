//! The `memory` connector. Its tables are like files written from outside Trino: they have no
//! statistics until ANALYZE, and writes leave those stale.

mod generated;
mod table;

use std::sync::Arc;

use joinlab_datagen::Scale;
pub use table::MemoryTable;

use super::Connector;
use super::tpch::Generator;
use super::warehouse::{LAYOUT_PROPERTIES, Warehouse};
use crate::error::{ErrorKind, Result};
use crate::plan::{Column, Table, TableDetails, TableName, Type};

pub struct Memory;

impl Connector for Memory {
    fn name(&self) -> &'static str {
        "memory"
    }

    fn is_writable(&self) -> bool {
        true
    }

    /// Files can be laid out in partitions and buckets, whoever writes them.
    fn table_properties(&self) -> Vec<(&'static str, Type)> {
        let mut properties = Warehouse::Hive.table_properties();
        properties.retain(|(name, _)| LAYOUT_PROPERTIES.contains(name));
        properties
    }

    fn new_table(
        &self,
        name: &TableName,
        columns: Vec<Column>,
        details: TableDetails,
    ) -> Result<Table> {
        if !details.properties.is_empty() {
            return Warehouse::external_table(name, columns, details);
        }
        let table = Table::new(name.clone(), columns, Arc::new(MemoryTable::default()));
        Ok(Table { details: details.into(), ..table })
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
