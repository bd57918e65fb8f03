//! The sketch in which Iceberg counts a column's distinct values, so that it errs as Trino does.
//!
//! Hashes fall evenly between 0 and 1. If the 4,097th least of them is θ, then 4,096 values lie in
//! that share of the range, and there are about 4,096 / θ in all.

use arrow::array::{Array, ArrayRef};

use super::transform::map_bytes;
use crate::error::Result;

const KEPT: usize = 4096;
const SEED: u32 = 9001;

#[derive(Clone, Default)]
pub struct ThetaSketch {
    /// The least hashes, ascending, and at most one more than [`KEPT`].
    least: Vec<u64>,
}

impl ThetaSketch {
    pub fn add(&mut self, column: &ArrayRef) -> Result<()> {
        let theta = self.least.get(KEPT).copied().unwrap_or(u64::MAX);
        let hashes = map_bytes(column, |bytes| mur3::murmurhash3_x64_128(bytes, SEED).0 >> 1)?;
        let is_new = |(row, hash): &(usize, u64)| {
            *hash < theta && column.is_valid(*row) && self.least.binary_search(hash).is_err()
        };
        let new: Vec<_> = hashes.into_iter().enumerate().filter(is_new).map(|it| it.1).collect();
        if !new.is_empty() {
            self.least.extend(new);
            self.least.sort();
            self.least.dedup();
            self.least.truncate(KEPT + 1);
        }
        Ok(())
    }

    pub fn count(&self) -> f64 {
        match self.least.get(KEPT) {
            Some(&theta) => (KEPT as f64 * i64::MAX as f64 / theta as f64).floor(),
            None => self.least.len() as f64,
        }
    }
}
