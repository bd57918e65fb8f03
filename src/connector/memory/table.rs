//! Rows that are held in memory.

use std::sync::Arc;

use super::generated::Generated;
use crate::batch::{BATCH_ROWS, Batch};
use crate::connector::part_of;
use crate::connector::tpch::Generator;
use crate::control::Control;
use crate::error::Result;
use crate::plan::{Split, TableHandle, TableReader};

/// The TPC-H rows that the table began with, if any, and then those written to it.
#[derive(Clone, Default)]
pub struct MemoryTable {
    generated: Option<Arc<Generated>>,
    written: Vec<Batch>,
}

impl MemoryTable {
    pub fn of(rows: Batch) -> Self {
        Self { generated: None, written: vec![rows] }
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

    fn may_hold_null(&self, column: usize) -> bool {
        self.written.iter().any(|batch| batch.columns[column].null_count() > 0)
    }

    fn reader(&self, columns: &[usize], control: &Control) -> Result<Option<Box<dyn TableReader>>> {
        let generated = match &self.generated {
            Some(generated) => generated.batches(columns, control)?,
            None => Vec::new(),
        };
        let written = self.written.iter().map(|batch| batch.project(columns));
        Ok(Some(Box::new(Batches::from_iter(generated.into_iter().chain(written)))))
    }

    fn appended(&self, rows: Vec<Batch>) -> Result<Option<Arc<dyn TableHandle>>> {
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

struct Batches {
    /// Each with the position of its first row.
    batches: Arc<[(u64, Batch)]>,
    rows: u64,
}

impl FromIterator<Batch> for Batches {
    fn from_iter<I: IntoIterator<Item = Batch>>(batches: I) -> Self {
        let mut rows = 0;
        let placed = batches.into_iter().map(|batch| {
            let start = rows;
            rows += batch.rows as u64;
            (start, batch)
        });
        Self { batches: placed.collect(), rows }
    }
}

impl TableReader for Batches {
    fn split(&self, index: usize, count: usize) -> Split {
        let (batches, rows) = (self.batches.clone(), part_of(self.rows, index, count));
        let first = batches.partition_point(|(at, batch)| at + batch.rows as u64 <= rows.start);
        let end = batches.partition_point(|(at, _)| *at < rows.end);
        Box::new((first..end).flat_map(move |index| {
            let (at, batch) = &batches[index];
            let from = rows.start.saturating_sub(*at) as usize;
            let to = (rows.end - at).min(batch.rows as u64) as usize;
            batch.slice(from, to - from).chunks().map(Ok)
        }))
    }
}
