//! From key columns to dense numbers, for grouping and joining.
//!
//! Every value first becomes one 64-bit word ([`words`]), so the tables need know only integers.

mod dictionary;
mod direct;
mod equality;
mod groups;
mod hash;
mod hashed;
mod index;
mod ranked;
mod tuples;
mod views;
mod words;

pub use equality::{Equality, canonical};
pub use groups::Groups;
pub use hash::{as_bytes, map_hashes};
pub use index::KeyIndex;

use crate::simd;

/// The number of a key that is not in the table.
pub const MISSING: u32 = u32::MAX;

/// Keys numbered in order of first appearance.
#[derive(Debug, Default, PartialEq)]
pub struct Numbered {
    /// The number of each row's key.
    pub ids: Vec<u32>,
    /// The rows whose key was new, in the order of their numbers.
    pub fresh: Vec<u32>,
}

/// The least and the greatest word.
fn bounds(words: &[i64]) -> Option<(i64, i64)> {
    let first = *words.first()?;
    Some(simd::fold(words, (first, first), |(low, high), word| (low.min(word), high.max(word))))
}

#[cfg(test)]
mod tests;
