//! A statement's whole result, for programs that use the library.

use std::fmt;

use arrow::array::RecordBatch;
use arrow::datatypes::SchemaRef;

use crate::backend::{Collected, Figures, Status};
use crate::format::{aligned_table, write_json, write_row_count};

/// What a statement returned. It displays as the shell prints it: an aligned table or a status line.
#[derive(Clone, Debug)]
pub struct Output {
    pub(super) result: Collected,
    pub(super) status: Option<Status>,
    /// The rows that went to the caller, and are not in `result`.
    pub(super) streamed_rows: u64,
}

impl Output {
    /// Each column's name and SQL type. A statement that returns no rows has no columns.
    pub fn columns(&self) -> impl Iterator<Item = (&str, String)> {
        self.result.columns().iter().map(|column| (column.name.as_str(), column.ty.to_string()))
    }

    /// Each row's values as the Trino CLI prints them, with `None` for NULL.
    pub fn rows(&self) -> impl Iterator<Item = Vec<Option<String>>> {
        self.result.texts()
    }

    /// The columns' names and Arrow types, known even when there is no row.
    pub fn schema(&self) -> SchemaRef {
        self.result.schema()
    }

    /// The rows as Arrow record batches, none of them empty. Nothing is copied.
    pub fn batches(&self) -> impl Iterator<Item = RecordBatch> {
        self.result.batches.iter().map(|batch| self.result.record_batch(batch))
    }

    /// The warnings and hints that the shell would print after the result.
    pub fn notices(&self) -> impl Iterator<Item = &str> {
        self.result.notices.iter().map(String::as_str)
    }

    /// What a query or an `EXPLAIN ANALYZE` took. Other statements have no figures.
    pub fn figures(&self) -> Option<&Figures> {
        self.result.figures.as_ref()
    }

    /// The number of rows that the statement returned, wrote or analyzed.
    pub fn row_count(&self) -> u64 {
        let kept: u64 = self.result.batches.iter().map(|batch| batch.rows as u64).sum();
        self.status.as_ref().and_then(|status| status.rows).unwrap_or(kept + self.streamed_rows)
    }

    /// The result as `--output-format JSON` prints it: an object for each row, one a line.
    pub fn to_json_lines(&self) -> String {
        let (mut text, columns) = (Vec::new(), self.result.columns());
        let mut batches = self.result.batches.iter();
        batches
            .try_for_each(|batch| write_json(columns, batch, &mut text))
            .and_then(|()| write_row_count(self.status.as_ref(), &mut text))
            .expect("writing to memory does not fail");
        String::from_utf8(text).expect("JSON is UTF-8")
    }
}

impl fmt::Display for Output {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (&self.status, &self.result.header) {
            (Some(status), _) => writeln!(f, "{status}"),
            (None, Some(header)) => f.write_str(&aligned_table(header, &self.result.batches)),
            (None, None) => Ok(()),
        }
    }
}
