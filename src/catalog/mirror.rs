//! Stand-ins for a real server's tables and views, to plan with as that server would.

use std::sync::Arc;

use super::directory::{Catalog, Relation, View};
use crate::connector::{Connector, StatisticsOnly, Tpch};
use crate::plan::{Column, Table, TableName, TableStatistics};

impl Catalog {
    /// Adds a table under any name. One of the tpch connector's keeps that connector's oddities.
    pub fn mirror_table(
        &mut self,
        name: &TableName,
        columns: Vec<Column>,
        statistics: TableStatistics,
        in_tpch_connector: bool,
    ) {
        let own = Tpch.table(name).ok().flatten();
        match own.filter(|table| in_tpch_connector && table.columns == columns) {
            // Our own copy of the connector's statistics has them by order status too.
            Some(table) if table.statistics(&[]).rows == statistics.rows => self.put_table(table),
            Some(table) => self.put_statistics(&table, statistics),
            None => {
                let table = Table::new(name.clone(), columns, Arc::new(StatisticsOnly));
                self.put_statistics(&table, statistics);
            }
        }
    }

    pub fn mirror_view(&mut self, name: &TableName, view: View) {
        self.put(name, Relation::View(Arc::new(view)));
    }
}
