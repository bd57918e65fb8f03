//! Which worker each row of an exchange goes to.

use crate::batch::Batch;
use crate::error::Result;
use crate::operators::map_hashes;
use crate::plan::{PartitioningHandle, Type};
use crate::simd;

/// Up to this many workers, a vectorized pass for each is quicker than a counting sort.
const FEW_WORKERS: usize = 4;

/// The worker of each row of the key columns: by a connector's own rule, or else by their hash.
pub fn destinations(
    handle: Option<&PartitioningHandle>,
    keys: &Batch,
    types: &[Type],
    workers: usize,
) -> Result<Vec<u16>> {
    match handle {
        Some(handle) => handle.workers_of(keys, workers),
        None => map_hashes(keys, types, move |hash| {
            (((hash >> 32) * u64::from(workers as u32)) >> 32) as u16
        }),
    }
}

/// The rows in order of their worker, and where each worker's start.
pub fn sort_by_destination(destinations: &[u16], workers: usize) -> (Vec<u32>, Vec<u32>) {
    let mut starts = vec![0u32; workers + 1];
    if workers <= FEW_WORKERS {
        let mut order = vec![0; destinations.len() + simd::SPARE_POSITIONS];
        for worker in 0..workers {
            let rows = simd::bits(destinations, move |to| to == worker as u16);
            let start = starts[worker];
            starts[worker + 1] =
                start + simd::write_positions(&mut order[start as usize..], &rows) as u32;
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
