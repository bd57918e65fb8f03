//! What a scan reads from.

use std::ops::Range;
use std::sync::Arc;

use crate::batch::Batch;

/// Some columns of a table, readable from any position.
pub trait Source: Send + Sync {
    /// How many units there are to share out: rows, or for a bucketed table its orders.
    fn units(&self) -> u64;

    /// The rows of these units, in batches of at most `BATCH_ROWS`.
    fn read(&self, units: Range<u64>) -> Box<dyn Iterator<Item = Batch> + Send>;
}

/// Rows that are in memory already.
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

impl Source for Batches {
    fn units(&self) -> u64 {
        self.rows
    }

    fn read(&self, units: Range<u64>) -> Box<dyn Iterator<Item = Batch> + Send> {
        let batches = self.batches.clone();
        let first = batches.partition_point(|(at, batch)| at + batch.rows as u64 <= units.start);
        let end = batches.partition_point(|(at, _)| *at < units.end);
        Box::new((first..end).flat_map(move |index| {
            let (at, batch) = &batches[index];
            let from = units.start.saturating_sub(*at) as usize;
            let to = (units.end - at).min(batch.rows as u64) as usize;
            batch.slice(from, to - from).chunks()
        }))
    }
}
