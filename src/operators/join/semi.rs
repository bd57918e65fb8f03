//! The semi join: `key IN (build)`, with SQL's three values.

use std::sync::Arc;

use arrow::array::{Array, ArrayRef, BooleanArray};
use arrow::buffer::NullBuffer;

use super::BuildTable;
use crate::batch::Batch;
use crate::control::Control;
use crate::error::Result;
use crate::operators::Processor;
use crate::operators::keys::{Groups, MISSING};
use crate::plan::Type;
use crate::wide;

/// Passes on each build key once, reckoning what Trino's set of them would occupy.
pub struct SetMeter {
    key: usize,
    ty: Type,
    seen: Groups,
    data_bytes: u64,
}

impl SetMeter {
    pub fn new(key: usize, ty: Type, siblings: usize) -> Self {
        Self { key, ty, seen: Groups::unnumbered(1, siblings), data_bytes: 0 }
    }
}

impl Processor for SetMeter {
    fn push(&mut self, batch: Batch, _: &Control) -> Result<Option<Batch>> {
        let (_, fresh) = self.seen.insert(&batch.project(&[self.key]))?;
        self.data_bytes += fresh.trino_bytes();
        Ok(Some(fresh))
    }

    fn peak_bytes(&self) -> u64 {
        set_bytes(&self.ty, self.seen.len() as u64, self.data_bytes)
    }
}

/// What a set of this many distinct keys and bytes of data is charged. A slot is a control byte
/// and the key, or a pointer to it; the table is at most 15/16 full.
pub fn set_bytes(ty: &Type, keys: u64, data_bytes: u64) -> u64 {
    const POINTER: u64 = 16;
    let slots = if keys == 0 { 0 } else { (keys * 16).div_ceil(15).next_power_of_two() };
    match ty.fixed_width() {
        Some(width) => slots * (1 + width),
        None => slots * (1 + POINTER) + data_bytes,
    }
}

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
        let found = wide::bits(&ids, |id| id != MISSING);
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
