//! The semi join: `key IN (build)`, with SQL's three values.

use std::sync::Arc;

use arrow::array::{Array, ArrayRef, BooleanArray};
use arrow::buffer::NullBuffer;

use super::BuildTable;
use crate::batch::Batch;
use crate::control::Control;
use crate::error::Result;
use crate::operators::Processor;
use crate::operators::keys::MISSING;
use crate::simd;

pub struct SemiProbe {
    key: usize,
    /// The build side's one column.
    table: Arc<BuildTable>,
}

impl SemiProbe {
    pub fn new(key: usize, table: Arc<BuildTable>) -> Self {
        Self { key, table }
    }
}

impl Processor for SemiProbe {
    fn push(&mut self, batch: Batch, _: &Control) -> Result<Option<Batch>> {
        let ids = self.table.find(&batch.project(&[self.key]))?;
        let found = simd::bits(&ids, |id| id != MISSING);
        let build = &self.table.rows.columns[0];
        let known = if build.is_empty() {
            None
        } else if build.null_count() > 0 {
            Some(NullBuffer::new(found.clone()))
        } else {
            batch.columns[self.key].nulls().cloned()
        };
        Ok(Some(batch.with([Arc::new(BooleanArray::new(found, known)) as ArrayRef])))
    }
}
