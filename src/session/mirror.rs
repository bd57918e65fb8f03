//! A session that stands in for a real server: it has that server's properties, statistics and
//! views, and no rows. It plans by the same path as any other session.

use std::ops::ControlFlow;
use std::sync::Arc;

use sqlparser::ast::{self, visit_relations};

use super::Session;
use super::queries::BoundQuery;
use crate::backend::{Backend, Sink};
use crate::catalog::{Catalog, Namespace, View};
use crate::control::Control;
use crate::error::Result;
use crate::explain::Format;
use crate::plan::TableName;
use crate::printed::{PlannedJoin, StatisticsRow, TableDescription, planned_joins};
use crate::sql::{depth_of, parse_query, parser_for};

pub struct Mirror(Session);

impl Mirror {
    /// `properties` has the server's names and values, and `workers` is what its cost model assumes.
    pub fn new(
        control: Arc<Control>,
        namespace: Namespace,
        properties: &[(String, String)],
        workers: usize,
    ) -> Self {
        let mut session = Session::of(Catalog::default(), control);
        session.namespace = namespace;
        // The server does not list its memory limits, and ours say nothing about them.
        session.properties.query_max_memory = u64::MAX;
        session.properties.query_max_memory_per_node = u64::MAX;
        for (name, value) in properties {
            // Another release, or a connector, has properties that we do not know.
            drop(session.properties.set(name, value));
        }
        session.properties.worker_count = workers;
        Self(session)
    }

    /// `columns` has the names and types from DESCRIBE, and `statistics` the rows of SHOW STATS.
    pub fn add_table(
        &mut self,
        name: &TableName,
        columns: &[(String, String)],
        statistics: Vec<Vec<Option<String>>>,
        in_tpch_connector: bool,
    ) -> Result<()> {
        let read = |row: Vec<_>| StatisticsRow::new(row.try_into().unwrap_or_default());
        let rows = statistics.into_iter().map(read).collect::<Result<Vec<_>>>()?;
        let table = TableDescription::new(columns, &rows)?;
        self.0.catalog.mirror_table(name, table.columns, table.statistics, in_tpch_connector);
        Ok(())
    }

    /// Adds what `IMPORT TABLES` would from a file with this text, and gives its notices.
    pub fn import(&mut self, text: &str) -> Result<Vec<String>> {
        self.0.import_text(None, text)
    }

    /// Gives the names that the view reads from, which have to be added too.
    pub fn add_view(
        &mut self,
        name: &TableName,
        columns: &[(String, String)],
        sql: String,
    ) -> Result<Vec<TableName>> {
        let namespace = Namespace::of(name);
        let read = self.0.on_threads(depth_of(&sql), |_| {
            Ok(relations_in(&*parse_query(&mut parser_for(&sql)?)?, &namespace))
        })?;
        let columns = TableDescription::new(columns, &[])?.columns;
        self.0.view_depths.add(name, &sql);
        self.0.catalog.mirror_view(
            name,
            View { sql, namespace, columns, comment: None, runs_as_invoker: false },
        );
        Ok(read)
    }

    pub fn run(&mut self, statement: &str, sink: &mut dyn Sink) -> Result<()> {
        self.0.run(statement, sink).map(drop)
    }

    /// The text of EXPLAIN WHY for this query, and the joins that it explains.
    pub fn explain_why(&mut self, query: &str) -> Result<(String, Vec<PlannedJoin>)> {
        self.0.on_threads(self.0.view_depths.depth_of(query), |session| {
            let (plan, why) =
                session.explain_why(&BoundQuery::parse(query, session.binder())?, false)?;
            let explainer = session.explainer(&plan, &session.properties);
            Ok((why, planned_joins(&explainer.distributed(Format::Json)?)?))
        })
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
