//! Which worker each row of an exchange goes to.

use arrow::array::{Array, AsArray};

use crate::batch::{Batch, STRING_OVERHEAD, trino_bytes_in, trino_width};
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

/// Each row's lane, of a power of two. A worker's keys are alike in their hash's highest bits, so
/// lower ones decide.
pub fn lanes_of(keys: &Batch, types: &[Type], lanes: usize) -> Result<Vec<u16>> {
    map_hashes(keys, types, move |hash| (hash >> 32) as u16 & (lanes as u16 - 1))
}

/// How many rows each worker gets.
pub fn count_destinations(destinations: &[u16], workers: usize) -> Vec<u32> {
    if workers <= FEW_WORKERS {
        let count =
            |worker| simd::fold(destinations, 0, move |sum, to| sum + u32::from(to == worker));
        return (0..workers as u16).map(count).collect();
    }
    let mut counts = vec![0; workers];
    destinations.iter().for_each(|worker| counts[usize::from(*worker)] += 1);
    counts
}

/// The rows in order of their worker, and where each worker's start.
pub fn sort_by_destination(destinations: &[u16], counts: &[u32]) -> (Vec<u32>, Vec<u32>) {
    let mut starts = vec![0u32; counts.len() + 1];
    (0..counts.len()).for_each(|worker| starts[worker + 1] = starts[worker] + counts[worker]);
    let mut order = vec![0; destinations.len() + simd::SPARE_POSITIONS];
    if counts.len() <= FEW_WORKERS {
        for (start, worker) in starts.iter().zip(0..counts.len() as u16) {
            let rows = simd::bits(destinations, move |to| to == worker);
            simd::write_positions(&mut order[*start as usize..], &rows);
        }
    } else {
        let mut next = starts.clone();
        for (worker, row) in destinations.iter().zip(0..) {
            let place = &mut next[usize::from(*worker)];
            order[*place as usize] = row;
            *place += 1;
        }
    }
    order.truncate(destinations.len());
    (order, starts)
}

/// Adds what the rows would take in Trino's pages to the bytes of their workers.
pub fn add_bytes_by_destination(bytes: &mut [u64], batch: &Batch, workers: &[u16], counts: &[u32]) {
    for column in &batch.columns {
        let strings = column.as_string_view_opt().filter(|strings| strings.null_count() == 0);
        let mut width = trino_width(column.data_type());
        if let Some(strings) = strings {
            width = Some(STRING_OVERHEAD);
            for (view, worker) in strings.views().iter().zip(workers) {
                bytes[usize::from(*worker)] += u64::from(*view as u32);
            }
        }
        match width {
            Some(width) => bytes
                .iter_mut()
                .zip(counts)
                .for_each(|(sum, rows)| *sum += width * u64::from(*rows)),
            None => workers.iter().enumerate().for_each(|(row, worker)| {
                bytes[usize::from(*worker)] += trino_bytes_in(column, row..row + 1);
            }),
        }
    }
}
