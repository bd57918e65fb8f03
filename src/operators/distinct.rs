//! Operators that tell a key's first row from its later ones, as the rows arrive.

use std::sync::Arc;

use arrow::array::{ArrayRef, BooleanArray};

use super::{Groups, Processor};
use crate::batch::Batch;
use crate::control::Control;
use crate::error::Result;

/// Outputs each distinct key once, up to a limit.
pub struct Distinct {
    keys: Vec<usize>,
    groups: Groups,
    wanted: u64,
    peak_bytes: u64,
}

impl Distinct {
    pub fn new(keys: Vec<usize>, limit: u64, siblings: usize) -> Self {
        let groups = Groups::unnumbered(keys.len(), siblings);
        Self { keys, groups, wanted: limit, peak_bytes: 0 }
    }
}

impl Processor for Distinct {
    fn push(&mut self, batch: Batch, _: &Control) -> Result<Option<Batch>> {
        let (_, fresh) = self.groups.insert(&batch.project(&self.keys))?;
        let fresh = fresh.slice(0, self.wanted.min(fresh.rows as u64) as usize);
        self.wanted -= fresh.rows as u64;
        self.peak_bytes += Groups::trino_bytes_of(&fresh);
        Ok(Some(fresh))
    }

    fn is_satisfied(&self) -> bool {
        self.wanted == 0
    }

    fn peak_bytes(&self) -> u64 {
        self.peak_bytes
    }
}

/// Adds a column that is true on each key's first row.
pub struct MarkDistinct {
    keys: Vec<usize>,
    groups: Groups,
}

impl MarkDistinct {
    pub fn new(keys: Vec<usize>, siblings: usize) -> Self {
        Self { groups: Groups::unnumbered(keys.len(), siblings), keys }
    }
}

impl Processor for MarkDistinct {
    fn push(&mut self, batch: Batch, _: &Control) -> Result<Option<Batch>> {
        let (numbered, _) = self.groups.insert(&batch.project(&self.keys))?;
        let mut marks = vec![false; batch.rows];
        numbered.fresh.iter().for_each(|row| marks[*row as usize] = true);
        Ok(Some(batch.with([Arc::new(BooleanArray::from(marks)) as ArrayRef])))
    }

    fn peak_bytes(&self) -> u64 {
        self.groups.trino_bytes()
    }
}
