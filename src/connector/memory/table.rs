//! Rows that are held in memory.

use std::sync::Arc;

use super::generated::Generated;
use crate::batch::{BATCH_ROWS, Batch};
use crate::connector::batches::Batches;
use crate::connector::tpch::Generator;
use crate::control::Control;
use crate::error::Result;
use crate::plan::{Column, TableHandle, TableReader, Value, in_utc};

/// The TPC-H rows that the table began with, if any, and then those written to it.
#[derive(Clone, Default)]
pub struct MemoryTable {
    generated: Option<Arc<Generated>>,
    written: Vec<Batch>,
}

impl MemoryTable {
    pub fn of(columns: &[Column], rows: &[Vec<Value>]) -> Self {
        let arrays = columns.iter().enumerate().map(|(index, column)| {
            let values: Vec<_> = rows.iter().map(|row| row[index].clone()).collect();
            Value::to_array(&values, &column.ty)
        });
        Self { generated: None, written: vec![Batch::new(arrays.collect(), rows.len())] }
    }

    pub(super) fn generated(generator: Generator) -> Self {
        Self { generated: Some(Arc::new(Generated::new(generator))), written: Vec::new() }
    }

    fn written_rows(&self) -> u64 {
        self.written.iter().map(|batch| batch.rows as u64).sum()
    }
}

impl TableHandle for MemoryTable {
    fn actual_rows(&self) -> Option<u64> {
        Some(self.generated.as_deref().map_or(Some(0), Generated::rows)? + self.written_rows())
    }

    fn approximate_rows(&self) -> Option<u64> {
        Some(self.generated.as_deref().map_or(0, Generated::approximate_rows) + self.written_rows())
    }

    fn waits_for_dynamic_filters(&self) -> bool {
        true
    }

    fn bounds(&self, column: usize) -> Option<(i64, i64)> {
        self.generated.as_ref().filter(|_| self.written.is_empty())?.bounds(column)
    }

    fn may_hold_null(&self, column: usize) -> bool {
        self.written.iter().any(|batch| batch.columns[column].null_count() > 0)
    }

    fn is_in_utc(&self, column: usize) -> bool {
        self.written.iter().all(|batch| *in_utc(&batch.columns[column]) == *batch.columns[column])
    }

    fn reader(&self, columns: &[usize], control: &Control) -> Result<Option<Box<dyn TableReader>>> {
        let generated = match &self.generated {
            Some(generated) => generated.batches(columns, control)?,
            None => Vec::new(),
        };
        let written = self.written.iter().map(|batch| batch.project(columns));
        Ok(Some(Box::new(Batches::from_iter(generated.into_iter().chain(written)))))
    }

    fn appended(&self, rows: Vec<Batch>, _: &Control) -> Result<Option<Arc<dyn TableHandle>>> {
        let mut table = self.clone();
        for mut batch in rows {
            // Joining small batches of a like size keeps the list short after many small INSERTs.
            while let Some(last) = table
                .written
                .pop_if(|last| last.rows <= batch.rows && last.rows + batch.rows <= BATCH_ROWS)
            {
                batch = Batch::concat(&[last, batch])?.compact();
            }
            table.written.push(batch);
        }
        Ok(Some(Arc::new(table)))
    }
}
