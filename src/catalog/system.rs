//! The `system` catalog: the simulated cluster's nodes, the session's statements, and the catalogs.

use std::collections::VecDeque;
use std::sync::Arc;

use chrono::{DateTime, Utc};

use super::directory::Catalog;
use super::information_schema::text;
use crate::connector::{Connector, MemoryTable};
use crate::error::{Error, Result};
use crate::functions::TRINO_VERSION;
use crate::plan::{Column, Table, TableName, Type, Value};

pub const SYSTEM: &str = "system";

/// As many as Trino remembers by default.
const HISTORY: usize = 100;

/// Each table's schema, name and columns.
const TABLES: [(&str, &str, &str); 3] = [
    ("metadata", "catalogs", "catalog_name connector_id connector_name state"),
    ("runtime", "nodes", "node_id http_uri node_version coordinator state"),
    (
        "runtime",
        "queries",
        "query_id state user source query resource_group_id queued_time_ms analysis_time_ms \
         planning_time_ms created started last_heartbeat end error_type error_code",
    ),
];

/// What the session has told the catalog about itself.
#[derive(Clone, Default)]
pub struct Runtime {
    workers: usize,
    queries: VecDeque<Arc<QueryRecord>>,
}

#[derive(Clone)]
struct QueryRecord {
    number: usize,
    sql: Arc<str>,
    started: DateTime<Utc>,
    /// When it ended, and its error if it failed.
    end: Option<(DateTime<Utc>, Option<Error>)>,
}

impl Catalog {
    pub fn begin_query(&mut self, sql: &str, started: DateTime<Utc>, workers: usize) {
        let runtime = Arc::make_mut(&mut self.runtime);
        runtime.workers = workers;
        let number = runtime.queries.back().map_or(0, |last| last.number + 1);
        if runtime.queries.len() == HISTORY {
            runtime.queries.pop_front();
        }
        let record = QueryRecord { number, sql: sql.trim().into(), started, end: None };
        runtime.queries.push_back(record.into());
    }

    pub fn end_query(&mut self, now: DateTime<Utc>, error: Option<&Error>) {
        if let Some(last) = Arc::make_mut(&mut self.runtime).queries.back_mut() {
            Arc::make_mut(last).end = Some((now, error.cloned()));
        }
    }
}

/// It needs the catalog to fill its tables, and not to list them.
pub struct System(pub Option<Catalog>);

impl Connector for System {
    fn name(&self) -> &'static str {
        SYSTEM
    }

    fn schemas(&self) -> Vec<String> {
        vec!["metadata".to_owned(), "runtime".to_owned()]
    }

    fn tables(&self, schema: &str) -> Vec<String> {
        TABLES.iter().filter(|table| table.0 == schema).map(|table| table.1.to_owned()).collect()
    }

    fn table(&self, name: &TableName) -> Result<Option<Table>> {
        let table = TABLES.iter().find(|it| (it.0, it.1) == (&name.schema[..], &name.table[..]));
        let Some(((_, table, columns), catalog)) = table.zip(self.0.as_ref()) else {
            return Ok(None);
        };
        let rows: Vec<_> = match *table {
            "catalogs" => (catalog.connectors.iter())
                .map(|(name, it)| [name, name, it.name(), "OPERATIONAL"].map(text).into())
                .collect(),
            "nodes" => (0..=catalog.runtime.workers).map(node).collect(),
            _ => catalog.runtime.queries.iter().map(|query| query.row()).collect(),
        };
        let columns: Vec<_> = columns.split(' ').map(column).collect();
        let rows = Arc::new(MemoryTable::of(&columns, &rows));
        Ok(Some(Table::new(name.clone(), columns, rows)))
    }
}

fn column(name: &str) -> Column {
    let ty = match name {
        "coordinator" => Type::Boolean,
        "resource_group_id" => Type::Array(Type::VARCHAR.into()),
        "queued_time_ms" | "analysis_time_ms" | "planning_time_ms" => Type::BigInt,
        "created" | "started" | "last_heartbeat" | "end" => Type::TimestampTz(3),
        _ => Type::VARCHAR,
    };
    Column { name: name.to_owned(), ty }
}

/// The coordinator, and then each worker. None has an address.
fn node(number: usize) -> Vec<Value> {
    let id = number.checked_sub(1).map_or("coordinator".to_owned(), |it| format!("worker-{it}"));
    vec![text(&id), Value::Null, text(TRINO_VERSION), Value::Boolean(number == 0), text("active")]
}

impl QueryRecord {
    /// The times of a statement's phases are not measured, so they are NULL.
    fn row(&self) -> Vec<Value> {
        let id = format!("{}_{:05}_local", self.started.format("%Y%m%d_%H%M%S"), self.number);
        let time = |at: DateTime<Utc>| Value::Integer(at.timestamp_millis() * 1000);
        let (started, ended) = (time(self.started), self.end.as_ref().map(|end| time(end.0)));
        let error = self.end.as_ref().and_then(|end| end.1.as_ref());
        let state = match (&self.end, error) {
            (None, _) => "RUNNING",
            (_, None) => "FINISHED",
            (_, Some(_)) => "FAILED",
        };
        vec![
            text(&id),
            text(state),
            text("joinlab"),
            text("joinlab"),
            Value::Text(self.sql.clone()),
            Value::List([text("global")].into()),
            Value::Integer(0),
            Value::Null,
            Value::Null,
            started.clone(),
            started.clone(),
            ended.clone().unwrap_or(started),
            ended.unwrap_or(Value::Null),
            error.map_or(Value::Null, |error| text(error.kind.category())),
            error.map_or(Value::Null, |error| text(error.name())),
        ]
    }
}
