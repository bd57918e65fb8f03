//! Stand-ins for a real server's tables and views, to plan with as that server would.

use std::sync::Arc;

use super::directory::{Catalog, CatalogEntry, View};
use crate::connector::{Connector, StatisticsOnly, Tpch};
use crate::error::Result;
use crate::plan::{Column, ServerEstimates, Table, TableName};

impl Catalog {
    /// A server's catalog may have any name, so none is taken yet.
    pub fn without_connectors() -> Self {
        Self { connectors: Arc::default(), ..Self::default() }
    }

    /// Adds a table under any name. One of the tpch connector's keeps that connector's oddities.
    pub fn mirror_table(&mut self, name: &TableName, columns: Vec<Column>, connector: &str) {
        let own = Tpch.table(name).ok().flatten();
        let own = own.filter(|table| connector == Tpch.name() && table.columns == columns);
        let handle = StatisticsOnly { takes_filters: !matches!(connector, "memory" | "tpcds") };
        self.put_table(own.unwrap_or_else(|| Table::new(name.clone(), columns, Arc::new(handle))));
    }

    /// From now on, the table's statistics are those that the server gives.
    pub fn estimate_on_server(&mut self, name: &TableName) -> Result<()> {
        let table = Table::clone(&*self.table(name)?);
        let server = Some(Arc::new(ServerEstimates::new(&table.columns)));
        self.put_table(Table { server, ..table });
        Ok(())
    }

    pub fn mirror_view(&mut self, name: &TableName, view: View) {
        self.put(name, CatalogEntry::View(Arc::new(view)));
    }
}
