//! From key columns to dense numbers, for grouping and joining.
//!
//! [`Groups`] grows as keys arrive. Every value first becomes one 64-bit word ([`words`]), so its
//! tables need know only integers. A [`KeyIndex`] is made once, of all its keys, by all threads.

mod arrangement;
mod bucketed;
mod columns;
mod dictionary;
mod direct;
mod equality;
mod groups;
mod hash;
mod hashed;
mod index;
mod pairs;
mod ranked;
mod runs;
mod shared;
mod stretches;
mod tuples;
mod views;
mod words;

pub use arrangement::Arrangement;
pub use equality::{Equality, canonical};
pub use groups::Groups;
pub use hash::{hash_bytes, hash_view, map_hashes, mix};
pub use index::{IndexUse, KeyIndex};

use std::ops::Range;

use rayon::prelude::*;

/// The number of a key that is not in the table.
pub const MISSING: u32 = u32::MAX;

/// Few enough keys that what a pass over them has read stays in the cache for the next.
const CHUNK: usize = 1024;

/// Fewer rows than this are not worth handing to another thread.
const PARALLEL_ROWS: usize = 1 << 15;

/// Keys numbered in order of first appearance.
#[derive(Debug, Default, PartialEq)]
pub struct Numbered {
    /// The number of each row's key.
    pub ids: Vec<u32>,
    /// The rows whose key was new, in the order of their numbers.
    pub fresh: Vec<u32>,
}

/// A value for each of so many rows, from a function that gives those of a range.
pub fn in_parallel<T: Copy + Default + Send>(
    rows: usize,
    part: &(dyn Fn(Range<usize>) -> Vec<T> + Sync),
) -> Vec<T> {
    if rows <= PARALLEL_ROWS {
        return part(0..rows);
    }
    let mut values = vec![T::default(); rows];
    values.par_chunks_mut(PARALLEL_ROWS / 4).enumerate().for_each(|(index, chunk)| {
        let start = index * (PARALLEL_ROWS / 4);
        chunk.copy_from_slice(&part(start..start + chunk.len()));
    });
    values
}

#[cfg(test)]
mod tests;
