//! What the server plans with, fetched without reading any table's rows.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::ControlFlow;

use sqlparser::ast::{self, visit_relations};

use super::client::{Client, is_from_server, quoted_name, quoted_text};
use super::description::{StatisticsRow, TableDescription};
use super::plans::{JsonPlan, table_in};
use crate::catalog::{Catalog, Namespace, View};
use crate::error::Result;
use crate::plan::TableName;
use crate::properties::Properties;
use crate::sql::{parse_query, parser_for};

const WORKERS: &str =
    "SELECT node_id FROM system.runtime.nodes WHERE state = 'active' AND NOT coordinator";

impl Client {
    pub fn namespace(&self) -> Namespace {
        let part = |part: &Option<String>| part.as_deref().unwrap_or_default().to_lowercase();
        Namespace::new(part(&self.session.catalog), part(&self.session.schema))
    }

    /// The server's values of the properties that we model.
    pub fn mirror_properties(&mut self) -> Result<Properties> {
        // The server does not list its memory limits, and ours say nothing about them.
        let mut properties = Properties {
            query_max_memory: u64::MAX,
            query_max_memory_per_node: u64::MAX,
            ..Properties::default()
        };
        let listed = self.table("SHOW SESSION")?.into_iter().filter_map(|row| {
            let mut cells = row.into_iter();
            cells.next()?.zip(cells.next()?)
        });
        for (name, value) in listed.chain(self.session.properties.clone()) {
            // Most of the server's properties are none of ours.
            drop(properties.set(&name, &value));
        }
        properties.worker_count = self.costed_workers()?;
        Ok(properties)
    }

    /// The worker count in the server's cost model. A list of nodes would not say whether the
    /// coordinator works too, but a replicated join is estimated to hold a build side on each.
    fn costed_workers(&mut self) -> Result<usize> {
        let plan = JsonPlan::of(self, "SELECT * FROM (VALUES 1, 2) a, (VALUES 3, 4) b")?;
        let figure = |node: &JsonPlan, name| node.estimates.first()?[name].as_f64();
        let workers = plan.nodes().into_iter().find_map(|join| {
            Some(figure(join, "memoryCost")? / figure(join.children.get(1)?, "outputSizeInBytes")?)
        });
        match workers.filter(|workers| workers.is_finite() && *workers >= 1.0) {
            Some(workers) => Ok(workers.round() as usize),
            // The server has been told to make no estimates.
            None => Ok(self.column(WORKERS)?.len().max(1)),
        }
    }

    /// The tables and views that the query names, and those that its views name.
    pub fn mirror_catalog(&mut self, query: &ast::Query) -> Result<(Catalog, Vec<TableName>)> {
        let tpch =
            "SELECT catalog_name FROM system.metadata.catalogs WHERE connector_name = 'tpch'";
        let tpch_catalogs = unless_refused(self.column(tpch))?.unwrap_or_default();
        let (mut catalog, mut tables) = (Catalog::default(), Vec::new());
        let mut wanted = relations_in(query, &self.namespace());
        let mut seen = BTreeSet::new();
        while let Some(name) = wanted.pop() {
            if !seen.insert(name.clone()) {
                continue;
            }
            // A name that the server does not know is that of a WITH query.
            let described = unless_refused(self.table(&format!("DESCRIBE {}", sql_name(&name))))?;
            let Some(described) = described else { continue };
            let columns = described.into_iter().filter_map(|row| {
                let mut cells = row.into_iter();
                cells.next()?.zip(cells.next()?)
            });
            let columns: Vec<_> = columns.collect();
            let is_tpch = tpch_catalogs.contains(&name.catalog);
            if let Some(sql) = if is_tpch { None } else { self.view_definition(&name)? } {
                let namespace = Namespace::of(&name);
                wanted.extend(relations_in(&*parse_query(&mut parser_for(&sql)?)?, &namespace));
                let columns = TableDescription::new(&columns, &[])?.columns;
                catalog.mirror_view(&name, View { sql, namespace, columns });
                continue;
            }
            let rows = self.table(&format!("SHOW STATS FOR {}", sql_name(&name)))?;
            let rows =
                rows.into_iter().map(|row| StatisticsRow::new(row.try_into().unwrap_or_default()));
            let table = TableDescription::new(&columns, &rows.collect::<Result<Vec<_>>>()?)?;
            catalog.mirror_table(&name, table.columns, table.statistics, is_tpch);
            tables.push(name);
        }
        Ok((catalog, tables))
    }

    /// The table behind each handle of the plan that does not name it, such as `memory:7`.
    pub fn name_handles(
        &mut self,
        plan: &JsonPlan,
        tables: &[TableName],
    ) -> Result<BTreeMap<String, String>> {
        let mut names = BTreeMap::new();
        if plan.handles().all(|handle| table_in(handle).is_some()) {
            return Ok(names);
        }
        for table in tables {
            let scan = unless_refused(JsonPlan::of(self, &format!("TABLE {}", sql_name(table))))?;
            for handle in scan.iter().flat_map(JsonPlan::handles).filter(|h| table_in(h).is_none())
            {
                names.insert(handle.clone(), format!("{}.{}", table.schema, table.table));
            }
        }
        Ok(names)
    }

    fn view_definition(&mut self, name: &TableName) -> Result<Option<String>> {
        let sql = format!(
            "SELECT view_definition FROM {}.information_schema.views \
             WHERE table_schema = {} AND table_name = {}",
            quoted_name([&name.catalog]),
            quoted_text(&name.schema),
            quoted_text(&name.table)
        );
        Ok(unless_refused(self.column(&sql))?.unwrap_or_default().pop())
    }
}

/// Every name that the query reads from.
pub fn relations_in(query: &ast::Query, namespace: &Namespace) -> Vec<TableName> {
    let mut names = Vec::new();
    let _ = visit_relations(query, |name| {
        let parts = name.0.iter().filter_map(|part| Some(part.as_ident()?.value.to_lowercase()));
        names.extend(namespace.qualify(&parts.collect::<Vec<_>>()));
        ControlFlow::<()>::Continue(())
    });
    names
}

fn sql_name(name: &TableName) -> String {
    quoted_name([&name.catalog, &name.schema, &name.table])
}

/// `None` for a statement that the server has refused. A server out of reach is still an error.
fn unless_refused<T>(outcome: Result<T>) -> Result<Option<T>> {
    match outcome {
        Err(error) if is_from_server(&error) => Ok(None),
        other => other.map(Some),
    }
}
