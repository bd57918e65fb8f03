//! Which worker each row of an exchange goes to.

use std::ops::Range;

use arrow::array::AsArray;
use arrow::compute::cast;
use arrow::datatypes::{DataType, Int64Type};

use crate::batch::Batch;
use crate::error::Result;
use crate::operators::map_hashes;
use crate::plan::Bucketing;
use crate::wide;

/// Up to this many workers, a vectorized pass for each is quicker than a counting sort.
const FEW_WORKERS: usize = 4;

/// The units of a table that a worker reads.
pub fn split(units: u64, worker: usize, workers: usize) -> Range<u64> {
    let start = |worker: usize| (u128::from(units) * worker as u128 / workers as u128) as u64;
    start(worker)..start(worker + 1)
}

#[derive(Clone)]
pub enum Partitioning {
    Hash,
    Buckets(Bucketing),
}

impl Partitioning {
    /// The worker of each row of the key columns.
    pub fn destinations(&self, keys: &Batch, workers: usize) -> Result<Vec<u16>> {
        let workers = workers as u64;
        match self {
            Self::Hash => {
                let worker =
                    move |hash: u64| (((hash >> 32) * u64::from(workers as u32)) >> 32) as u16;
                map_hashes(keys, worker)
            }
            Self::Buckets(Bucketing { orders }) => {
                let keys = cast(&keys.columns[0], &DataType::Int64)?;
                let worker = |key: Option<i64>| {
                    // TPC-H uses eight of every 32 order keys.
                    let key = key.unwrap_or(0).max(0) as u64;
                    let order = (key / 32 * 8 + key % 8).clamp(1, (*orders).max(1));
                    // The inverse of `split`.
                    ((order * workers - 1) / (*orders).max(1)) as u16
                };
                Ok(keys.as_primitive::<Int64Type>().iter().map(worker).collect())
            }
        }
    }
}

/// The rows in order of their worker, and where each worker's start.
pub fn sort_by_destination(destinations: &[u16], workers: usize) -> (Vec<u32>, Vec<u32>) {
    let mut starts = vec![0u32; workers + 1];
    if workers <= FEW_WORKERS {
        let mut order = vec![0; destinations.len() + wide::SPARE_POSITIONS];
        for worker in 0..workers {
            let rows = wide::bits(destinations, move |to| to == worker as u16);
            let start = starts[worker];
            starts[worker + 1] =
                start + wide::write_positions(&mut order[start as usize..], &rows) as u32;
        }
        order.truncate(destinations.len());
        return (order, starts);
    }
    destinations.iter().for_each(|worker| starts[usize::from(*worker) + 1] += 1);
    (0..workers).for_each(|worker| starts[worker + 1] += starts[worker]);
    let mut next = starts.clone();
    let mut order = vec![0; destinations.len()];
    for (worker, row) in destinations.iter().zip(0..) {
        let place = &mut next[usize::from(*worker)];
        order[*place as usize] = row;
        *place += 1;
    }
    (order, starts)
}
