//! Which worker each row of an exchange goes to.

use arrow::array::{Array, AsArray};

use crate::batch::{Batch, STRING_OVERHEAD, trino_bytes_in, trino_width};
use crate::error::Result;
use crate::operators::map_hashes;
use crate::plan::{PartitioningHandle, Type};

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
