//! Operators that count rows.

use arrow::row::OwnedRow;

use super::{Order, Processor};
use crate::batch::Batch;
use crate::control::Control;
use crate::error::{ErrorKind, Result};

pub struct Limit {
    wanted: u64,
    /// Present until a row past the count differs from the last within it.
    ties: Option<Order>,
    last_key: Option<OwnedRow>,
}

impl Limit {
    pub fn new(count: u64, ties: Option<Order>) -> Self {
        Self { wanted: count, ties: ties.filter(|_| count > 0), last_key: None }
    }
}

impl Processor for Limit {
    fn push(&mut self, batch: Batch, _: &Control) -> Result<Option<Batch>> {
        let mut kept = self.wanted.min(batch.rows as u64) as usize;
        self.wanted -= kept as u64;
        if let Some(order) = self.ties.as_ref().filter(|_| self.wanted == 0) {
            let keys = order.keys(&batch)?;
            let last = self.last_key.get_or_insert_with(|| keys.row(kept - 1).owned());
            kept += keys.iter().skip(kept).take_while(|key| *key == last.row()).count();
            if kept < batch.rows {
                self.ties = None;
            }
        }
        Ok(Some(batch.slice(0, kept)))
    }

    fn is_satisfied(&self) -> bool {
        self.wanted == 0 && self.ties.is_none()
    }
}

/// Skips this many rows.
pub struct Offset(pub u64);

impl Processor for Offset {
    fn push(&mut self, batch: Batch, _: &Control) -> Result<Option<Batch>> {
        let skipped = self.0.min(batch.rows as u64) as usize;
        self.0 -= skipped as u64;
        Ok(Some(batch.slice(skipped, batch.rows - skipped)))
    }
}

/// The one row of a scalar subquery.
pub struct SingleRow {
    row: Batch,
    seen: usize,
}

impl SingleRow {
    pub fn new(row_of_nulls: Batch) -> Self {
        Self { row: row_of_nulls, seen: 0 }
    }
}

impl Processor for SingleRow {
    fn push(&mut self, batch: Batch, _: &Control) -> Result<Option<Batch>> {
        self.seen += batch.rows;
        if self.seen > 1 {
            return Err(ErrorKind::SubqueryMultipleRows
                .because("Scalar sub-query has returned multiple rows"));
        }
        self.row = batch;
        Ok(None)
    }

    fn finish(&mut self, _: &Control) -> Result<Option<Batch>> {
        Ok(Some(self.row.clone()))
    }
}
