//! What a front end needs of an engine, be it the simulation or a real Trino server.

use std::fmt;
use std::ops::ControlFlow;
use std::sync::Arc;
use std::time::Duration;

use arrow::array::{RecordBatch, RecordBatchOptions};
use arrow::datatypes::{Field, Fields, Schema, SchemaRef};

use crate::batch::Batch;
use crate::cluster::Metrics;
use crate::error::Result;
use crate::plan::{Column, Type, Value};
use crate::profile::{MemoryUse, Settings};
use crate::properties::Properties;
use crate::units::format_bytes;

/// Runs statements and holds their session. It is cancelled, and reports its progress, through
/// the `Control` that it was made with.
pub trait Backend: std::any::Any {
    /// Runs one statement, which has no final `;`. One that returns rows gives them to `sink`;
    /// any other returns its status line.
    fn run(&mut self, sql: &str, sink: &mut dyn Sink) -> Result<Option<Status>>;

    /// The current schema, which the prompt shows.
    fn schema(&self) -> Option<&str>;

    /// Remembers the session's properties and its schema.
    fn keep_settings(&mut self);

    /// Puts those back, and tells whether any had changed.
    fn restore_settings(&mut self) -> bool;

    /// An HTML page about the last query.
    fn report(&mut self) -> Result<String>;
}

/// Takes a statement's result as it is produced.
pub trait Sink: Send {
    /// Called once, before any rows.
    fn begin(&mut self, header: Header);

    /// A break means that nobody is reading any more: the statement stops, and has not failed.
    fn rows(&mut self, batch: Batch) -> Result<ControlFlow<()>>;

    /// A warning or a hint, which is no part of the result.
    fn notice(&mut self, _text: &str) {}

    /// What a finished query took, in one line for whoever watched its progress.
    fn summary(&mut self, _text: &str) {}

    /// What a query that ran on the simulated cluster took.
    fn figures(&mut self, _figures: Figures) {}

    /// Whether a query should be measured in full, which takes longer, and [`Self::measured`] told.
    fn wants_measuring(&self) -> bool {
        false
    }

    /// The figures of one run or forecast of the statement's query.
    fn measured(&mut self, _figures: NamedFigures) {}

    /// Takes rows that are not in columns yet.
    fn values(&mut self, columns: &[Column], rows: &[Vec<Value>]) -> Result<ControlFlow<()>> {
        let array = |(index, column): (usize, &Column)| {
            let values: Vec<_> = rows.iter().map(|row| row[index].clone()).collect();
            Value::to_array(&values, &column.ty)
        };
        self.rows(Batch::new(columns.iter().enumerate().map(array).collect(), rows.len()))
    }

    /// Takes a whole result at once.
    fn table(&mut self, header: Header, rows: &[Vec<Value>]) -> Result<()> {
        self.begin(header.clone());
        self.values(&header.columns, rows).map(drop)
    }

    /// Takes the one value that an EXPLAIN returns.
    fn plan_text(&mut self, text: String) -> Result<()> {
        let column = Column { name: "Query Plan".to_owned(), ty: Type::VARCHAR };
        self.table(vec![column].into(), &[vec![Value::Text(text.into())]])
    }
}

/// A row of COMPARE, by the names of its columns.
pub type NamedFigures = Vec<(&'static str, Value)>;

/// A result that is kept whole.
#[derive(Clone, Debug, Default)]
pub struct Collected {
    /// None for a statement that returns no rows.
    pub header: Option<Header>,
    pub batches: Vec<Batch>,
    pub notices: Vec<String>,
    pub figures: Option<Figures>,
    pub measured: Vec<NamedFigures>,
}

impl Sink for Collected {
    fn begin(&mut self, header: Header) {
        self.header = Some(header);
    }

    fn rows(&mut self, batch: Batch) -> Result<ControlFlow<()>> {
        if batch.rows > 0 {
            debug_assert_eq!(self.record_batch(&batch).num_rows(), batch.rows);
            self.batches.push(batch);
        }
        Ok(ControlFlow::Continue(()))
    }

    fn notice(&mut self, text: &str) {
        self.notices.push(text.to_owned());
    }

    fn figures(&mut self, figures: Figures) {
        self.figures = Some(figures);
    }

    fn measured(&mut self, figures: NamedFigures) {
        self.measured.push(figures);
    }
}

impl Collected {
    pub fn columns(&self) -> &[Column] {
        self.header.as_ref().map_or(&[], |header| &header.columns)
    }

    pub(crate) fn schema(&self) -> SchemaRef {
        let field = |column: &Column| Field::new(&column.name, column.ty.arrow(), true);
        Arc::new(Schema::new(self.columns().iter().map(field).collect::<Fields>()))
    }

    pub(crate) fn record_batch(&self, batch: &Batch) -> RecordBatch {
        let options = RecordBatchOptions::new().with_row_count(Some(batch.rows));
        RecordBatch::try_new_with_options(self.schema(), batch.columns.clone(), &options)
            .expect("a column's array has the Arrow type of its SQL type")
    }

    /// Each row's values as they are printed, with `None` for NULL.
    pub fn texts(&self) -> impl Iterator<Item = Vec<Option<String>>> {
        self.header.iter().flat_map(|header| {
            let rows = |batch| header.texts(batch).map(Iterator::collect);
            self.batches.iter().flat_map(rows)
        })
    }
}

#[derive(Clone, Debug, Default)]
pub struct Header {
    pub columns: Vec<Column>,
    /// The columns that count bytes, which the formats meant for reading print as `18.31MB`.
    pub sizes: Vec<usize>,
    /// Whether headings and texts may be broken into lines to fit a terminal.
    pub may_fold: bool,
    /// The columns that a table on a terminal leaves out.
    pub hidden: Vec<usize>,
    /// Those that it gives up, in this order, if it is still too wide.
    pub dispensable: Vec<usize>,
}

impl Header {
    /// Each row's values as they are printed, with `None` for NULL.
    pub fn texts<'a>(
        &'a self,
        batch: &'a Batch,
    ) -> impl Iterator<Item = impl Iterator<Item = Option<String>>> {
        (0..batch.rows).map(move |row| {
            batch.columns.iter().zip(&self.columns).map(move |(array, column)| {
                let value = Value::from_array(array, row);
                (!value.is_null()).then(|| value.to_text(&column.ty))
            })
        })
    }

    /// One row's values as people read them: NULL is spelt out, and sizes have units.
    pub fn cells(&self, batch: &Batch, row: usize) -> Vec<String> {
        let values = batch.columns.iter().map(|array| Value::from_array(array, row));
        let cell = |(index, value)| match value {
            Value::Integer(bytes) if self.sizes.contains(&index) => format_bytes(bytes as f64),
            value => value.to_text(&self.columns[index].ty),
        };
        values.enumerate().map(cell).collect()
    }
}

impl From<Vec<Column>> for Header {
    fn from(columns: Vec<Column>) -> Self {
        Self { columns, ..Self::default() }
    }
}

/// What a statement did, such as `SET SESSION` or `INSERT: 25 rows`.
#[derive(Clone, Debug)]
pub struct Status {
    pub action: String,
    /// The rows written or analyzed.
    pub rows: Option<u64>,
}

impl fmt::Display for Status {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.rows {
            None => f.write_str(&self.action),
            Some(1) => write!(f, "{}: 1 row", self.action),
            Some(rows) => write!(f, "{}: {rows} rows", self.action),
        }
    }
}

/// What a query took on the simulated cluster. All but `wall` are the same on every run and host.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Figures {
    /// The workers in the cluster.
    pub workers: usize,
    /// The size of the rows that crossed remote exchanges, as Trino counts it.
    pub network_bytes: u64,
    /// The most that the operators of any one worker held at once.
    pub peak_worker_bytes: u64,
    /// The most that a worker of Trino's could hold, were the buffers between its operators full.
    pub peak_with_buffers_bytes: u64,
    /// The most that the operators of all workers held at once.
    pub total_memory_bytes: u64,
    /// The time that this computer took, which is not a cluster's.
    pub wall: Duration,
}

impl Figures {
    pub(crate) fn of(metrics: &Metrics, properties: &Properties) -> Self {
        let (memory, settings) = (MemoryUse::of(metrics), Settings::of(properties));
        Self {
            workers: metrics.workers,
            network_bytes: metrics.network_bytes(),
            peak_worker_bytes: memory.held(&settings).most as u64,
            peak_with_buffers_bytes: memory.held_with_buffers(&settings) as u64,
            total_memory_bytes: memory.held(&settings).total as u64,
            wall: metrics.wall,
        }
    }
}
