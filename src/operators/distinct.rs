//! Operators that tell a key's first row from its later ones, as the rows arrive.

use std::sync::Arc;

use arrow::array::{ArrayRef, BooleanArray};

use super::{Groups, Processor, positions, types_of};
use crate::batch::Batch;
use crate::control::Control;
use crate::error::Result;
use crate::plan::Symbol;

/// Outputs each distinct key once, up to a limit.
pub struct DistinctLimit {
    keys: Vec<usize>,
    groups: Groups,
    wanted: u64,
}

impl DistinctLimit {
    pub fn new(keys: &[Symbol], limit: u64, layout: &[Symbol], siblings: usize) -> Result<Self> {
        let groups = Groups::unnumbered(types_of(keys), siblings);
        Ok(Self { keys: positions(layout, keys)?, groups, wanted: limit })
    }
}

impl Processor for DistinctLimit {
    fn push(&mut self, batch: Batch, _: &Control) -> Result<Option<Batch>> {
        let (_, fresh) = self.groups.insert(&batch.project(&self.keys))?;
        let fresh = fresh.slice(0, self.wanted.min(fresh.rows as u64) as usize);
        self.wanted -= fresh.rows as u64;
        Ok(Some(fresh))
    }

    fn is_satisfied(&self) -> bool {
        self.wanted == 0
    }

    fn peak_bytes(&self) -> u64 {
        self.groups.trino_bytes()
    }
}

/// Adds a column that is true on each key's first row.
pub struct MarkDistinct {
    keys: Vec<usize>,
    groups: Groups,
}

impl MarkDistinct {
    pub fn new(keys: &[Symbol], layout: &[Symbol], siblings: usize) -> Result<Self> {
        let groups = Groups::unnumbered(types_of(keys), siblings);
        Ok(Self { keys: positions(layout, keys)?, groups })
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
