//! Counts and sorts rows by the worker or the lane that each is for.

use arrow::array::AsArray;
use arrow::datatypes::Int16Type;

use crate::batch::Batch;
use crate::simd;

/// Up to this many workers, a vectorized pass for each is quicker than a counting sort.
const FEW_WORKERS: usize = 4;

/// Rows that are not moved to their workers carry those workers' numbers, as their last column.
pub fn workers_of(batch: &Batch) -> &[u16] {
    bytemuck::cast_slice(
        batch.columns[batch.columns.len() - 1].as_primitive::<Int16Type>().values(),
    )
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
