//! Lets several threads write to one array without locks. Each has a stretch of it, reads all the
//! keys, and picks out those that fall there.

use rayon::prelude::*;

use super::PARALLEL_ROWS;
use crate::batch::BATCH_ROWS;
use crate::simd;

/// The threads that are worth using on one of `siblings` tables that are built at once.
pub fn threads_for(rows: usize, siblings: usize) -> usize {
    if rows < PARALLEL_ROWS { 1 } else { rayon::current_num_threads().div_ceil(siblings) }
}

/// Calls `write` with a stretch, the number of its first cell, and some of the rows whose cells are
/// in it. A cell's rows come in their order.
pub fn write_by_stretch<K: Copy + Sync, C: Send>(
    cells: &mut [C],
    keys: &[K],
    threads: usize,
    cell_of: impl Fn(K) -> usize + Copy + Sync,
    write: impl Fn(&mut [C], usize, &[u32]) + Sync,
) {
    let length = cells.len().div_ceil(threads).max(1);
    cells.par_chunks_mut(length).enumerate().for_each(|(thread, stretch)| {
        let first = thread * length;
        for (keys, start) in keys.chunks(BATCH_ROWS).zip((0..).step_by(BATCH_ROWS)) {
            let is_own = simd::bits(keys, move |key| cell_of(key).wrapping_sub(first) < length);
            let mut rows = simd::positions(&is_own);
            rows.iter_mut().for_each(|row| *row += start);
            write(stretch, first, &rows);
        }
    });
}
