//! Stand-ins for a real server's tables and views, to plan with as that server would.

use std::sync::Arc;

use super::directory::{Catalog, Relation, View};
use super::statistics::TableStatistics;
use super::table::{Rows, Table};
use super::tpch::TpchTable;
use crate::plan::{Column, TableName};

impl Catalog {
    /// Adds a table under any name. One of the tpch connector's keeps that connector's oddities.
    pub fn mirror_table(
        &mut self,
        name: &TableName,
        columns: Vec<Column>,
        statistics: TableStatistics,
        in_tpch_connector: bool,
    ) {
        let tpch = TpchTable::find(&name.schema, &name.table)
            .filter(|tpch| in_tpch_connector && tpch.columns() == columns);
        let table = Table::new(name.clone(), columns, tpch.map_or(Rows::Elsewhere, Rows::Streamed));
        // Our own copy of tpch's statistics has them by order status too.
        if tpch.is_some() && table.statistics(&[]).rows == statistics.rows {
            self.put_table(table);
        } else {
            self.put_statistics(&table, statistics);
        }
    }

    pub fn mirror_view(&mut self, name: &TableName, view: View) {
        self.put(name, Relation::View(Arc::new(view)));
    }
}
