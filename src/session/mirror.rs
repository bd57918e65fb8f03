//! A session that stands in for a real server: it has that server's properties, tables and views,
//! and no rows. It plans by the same path as any other session.

use std::sync::Arc;

use itertools::Itertools;

use super::Session;
use super::assess::columns_read;
use crate::backend::{Backend, Collected, Sink};
use crate::catalog::{Catalog, Namespace, View};
use crate::control::Control;
use crate::error::Result;
use crate::explain::{Format, SqlWriter};
use crate::functions::FIELD;
use crate::plan::{Expr, Plan, ScanFilter, ServerEstimates, Table, TableName, quoted_name};
use crate::printed::{JsonPlan, StatisticsRow, TableDescription};
use crate::sql::Query;

pub struct Mirror {
    session: Session,
    /// The tables that the server estimates.
    tables: Vec<TableName>,
}

/// A SHOW STATS whose answer the planner lacks.
pub struct StatisticsQuestion {
    pub sql: String,
    /// Whether it is about a filter above the scan, which joinlab can also estimate by itself.
    pub is_about_filter: bool,
    estimates: Arc<ServerEstimates>,
    filter: ScanFilter,
}

impl Mirror {
    /// `properties` has the server's names and values, and `workers` is what its cost model assumes.
    pub fn new(
        control: Arc<Control>,
        namespace: Namespace,
        properties: &[(String, String)],
        workers: usize,
    ) -> Self {
        let mut session = Session::of(Catalog::without_connectors(), control);
        session.namespace = namespace;
        // The server does not list its memory limits, and ours say nothing about them.
        session.properties.query_max_memory = u64::MAX;
        session.properties.query_max_memory_per_node = u64::MAX;
        for (name, value) in properties {
            // Another release, or a connector, has properties that we do not know.
            drop(session.properties.set(name, value));
        }
        session.properties.worker_count = workers;
        Self { session, tables: Vec::new() }
    }

    /// `columns` has names and types. `layout` is what IMPORT TABLES reads of its partitions and
    /// buckets, if it has any.
    pub fn add_table(
        &mut self,
        name: &TableName,
        connector: &str,
        columns: &[(String, String)],
        layout: Option<&str>,
    ) -> Result<()> {
        // A layout that we cannot read is done without, and the check of the plan tells if it mattered.
        if layout.is_none_or(|text| self.session.import_text(None, text).is_err()) {
            self.session.catalog.create_catalog(&name.catalog, "memory", true)?;
            let columns = TableDescription::new(columns, &[])?.columns;
            self.session.catalog.mirror_table(name, columns, connector);
        }
        self.tables.push(name.clone());
        self.session.catalog.estimate_on_server(name)
    }

    /// `namespace` is where the view's unqualified names are looked up.
    pub fn add_view(
        &mut self,
        name: &TableName,
        columns: &[(String, String)],
        sql: String,
        namespace: Namespace,
    ) -> Result<()> {
        let columns = TableDescription::new(columns, &[])?.columns;
        self.session.view_depths.add(name, &sql);
        let view = View { sql, namespace, columns, comment: None, runs_as_invoker: false };
        self.session.catalog.mirror_view(name, view);
        Ok(())
    }

    pub fn run(&mut self, statement: &str, sink: &mut dyn Sink) -> Result<()> {
        self.session.run(statement, sink).map(drop)
    }

    /// The query's plan from the statistics that the server has given so far, and what to ask next.
    pub fn plan(&mut self, query: &Query) -> Result<(JsonPlan, Vec<StatisticsQuestion>)> {
        let names = &self.tables;
        self.session.on_threads(self.session.view_depths.depth_of(&query.text), |session| {
            session.under(&query.session, &mut Collected::default(), |session, _| {
                let bound = session.bind_and_remember(query)?;
                let plan = session.optimize(bound, &session.properties)?;
                let json =
                    session.explainer(&plan, &session.properties).distributed(Format::Json)?;
                // Running the statement will raise them again.
                session.control.take_notices();
                let tables = names.iter().filter_map(|name| session.catalog.table(name).ok());
                let questions = tables.flat_map(|table| questions_about(&table, &plan));
                Ok((JsonPlan::parse(&json)?, questions.collect()))
            })
        })
    }
}

/// Only the columns that the query uses are asked for, since the others may be closed to the user.
fn questions_about(table: &Table, plan: &Plan) -> Vec<StatisticsQuestion> {
    let Some(estimates) = &table.server else { return Vec::new() };
    let quoted = |name: &str| quoted_name([name]);
    let writer =
        SqlWriter::naming(estimates.columns.iter().map(|it| (it.clone(), quoted(it.name()))));
    // These would put a name into the statement without its quotes.
    let has_bare_name =
        |it: &Expr| matches!(it, Expr::Lambda { .. } | Expr::Call { function: FIELD, .. });
    let question = |filter: ScanFilter| {
        let condition = Expr::all(filter.pushed.iter().chain(&filter.tested).cloned());
        let tested = condition.symbols().into_iter().map(|it| it.name().to_owned());
        let columns = columns_read(plan, &table.name).into_iter().chain(tested).unique();
        let columns = columns.map(|name| quoted(&name)).collect_vec();
        let list = if columns.is_empty() { "1".to_owned() } else { columns.join(", ") };
        let sql = format!(
            "SHOW STATS FOR (SELECT {list} FROM {} WHERE {})",
            quoted_name(table.name.parts()),
            writer.expr(&condition)
        );
        let (is_about_filter, estimates) = (!filter.tested.is_empty(), Arc::clone(estimates));
        let question = StatisticsQuestion { sql, is_about_filter, estimates, filter };
        (!condition.contains(&has_bare_name)).then_some(question)
    };
    estimates.awaited().into_iter().filter_map(question).collect()
}

impl StatisticsQuestion {
    /// Takes the rows of the answer, or nothing if the server has refused.
    pub fn answer(self, rows: Option<Vec<Vec<Option<String>>>>) -> Result<()> {
        let read = |rows: Vec<Vec<_>>| {
            let row = |row: Vec<_>| StatisticsRow::new(row.try_into().unwrap_or_default());
            let rows = rows.into_iter().map(row).collect::<Result<Vec<_>>>()?;
            let columns = self.estimates.columns.iter();
            let columns = columns.map(|it| (it.name().to_owned(), it.ty().to_string()));
            TableDescription::new(&columns.collect_vec(), &rows).map(|it| it.statistics)
        };
        let statistics = rows.map(read).transpose()?;
        self.estimates.answer(self.filter, statistics);
        Ok(())
    }
}
