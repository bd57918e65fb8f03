//! Tables that have a real cluster's statistics, and no rows.

use std::sync::Arc;

use super::directory::Catalog;
use super::names::Namespace;
use crate::connector::{Connector, SavedPartitions, StatisticsOnly, Warehouse};
use crate::error::Result;
use crate::plan::{Column, Table, TableDetails, TableName, TableStatistics};

pub struct ImportedTable {
    pub columns: Vec<Column>,
    pub details: TableDetails,
    pub statistics: TableStatistics,
    pub partitions: Option<SavedPartitions>,
}

impl Catalog {
    /// Makes the catalog and the schema too, if need be. `replace` lets it take a table's place.
    pub fn import(&mut self, name: &TableName, table: ImportedTable, replace: bool) -> Result<()> {
        let ImportedTable { columns, details, statistics, partitions } = table;
        let told = Warehouse::of_properties(&details);
        self.create_catalog(&name.catalog, told.unwrap_or(Warehouse::Hive).name(), true)?;
        self.create_schema(&Namespace::of(name), true)?;
        self.check_new_table(name, &columns, replace)?;
        // A table plans as it did where it came from, whichever catalog it is put in.
        let table = match told.or(self.connector(&name.catalog)?.name().parse().ok()) {
            Some(it) => it.imported_table(name, columns, details, partitions.as_ref())?,
            None => {
                let table = Table::new(
                    name.clone(),
                    columns,
                    Arc::new(StatisticsOnly { takes_filters: true }),
                );
                Table { details: details.into(), ..table }
            }
        };
        self.put_statistics(&table, statistics);
        Ok(())
    }
}
