//! Reading rows that are held in memory, in equal parts.

use std::ops::Range;
use std::sync::Arc;

use super::part_of;
use crate::batch::Batch;
use crate::plan::{Split, TableReader};

pub struct Batches {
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
        self.read(part_of(self.rows, index, count))
    }

    fn joined(&self, indices: Range<usize>, count: usize) -> Option<(Split, Vec<u64>)> {
        let parts: Vec<_> = indices.map(|index| part_of(self.rows, index, count)).collect();
        let split = self.read(parts.first()?.start..parts.last()?.end);
        Some((split, parts.iter().map(|part| part.end - part.start).collect()))
    }
}

impl Batches {
    fn read(&self, rows: Range<u64>) -> Split {
        let batches = self.batches.clone();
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
