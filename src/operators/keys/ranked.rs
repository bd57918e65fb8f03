//! A fixed set of one-word keys that lie fairly close together: a bitmap with running counts.
//!
//! A key's number is its rank. At two bits per possible key the table stays in the cache where an
//! array of rows would not, and it stays small when hash partitioning has thinned the keys out.

use arrow::buffer::BooleanBuffer;

use super::stretches::write_by_stretch;
use super::{CHUNK, MISSING};
use crate::simd;

const RUNS: usize = 4;

/// Thirty-two neighbouring keys.
#[derive(Clone, Copy, Default)]
struct RankBlock {
    present: u32,
    keys_before: u32,
}

pub struct RankedKeys {
    first: i64,
    /// The last block is empty, and answers for all keys outside the range.
    blocks: Vec<RankBlock>,
    span: u64,
    len: u32,
}

impl RankedKeys {
    /// `span` counts the values from `first` to the greatest key.
    pub fn new(keys: &[i64], first: i64, span: u64, threads: usize) -> Self {
        let mut blocks = vec![RankBlock::default(); span.div_ceil(32) as usize + 1];
        let block_of = move |key: i64| (key - first) as usize / 32;
        write_by_stretch(&mut blocks, keys, threads, block_of, |blocks, before, rows| {
            // Neighbouring keys often share a block, and each would wait for the one before it. So
            // several distant runs of keys take turns.
            let run = rows.len().div_ceil(RUNS);
            for step in 0..run {
                for row in (0..RUNS).map(|turn| rows[(turn * run + step).min(rows.len() - 1)]) {
                    let key = keys[row as usize];
                    blocks[block_of(key) - before].present |= 1 << ((key - first) & 31);
                }
            }
        });
        Self::counted(first, blocks, span)
    }

    /// The keys are the positions of the set bits.
    pub fn of_rows(rows: &BooleanBuffer) -> Self {
        let chunks = rows.bit_chunks();
        let halves = chunks.iter_padded().flat_map(|word| [word as u32, (word >> 32) as u32]);
        let blocks = halves.chain([0]).map(|present| RankBlock { present, keys_before: 0 });
        Self::counted(0, blocks.collect(), rows.len() as u64)
    }

    fn counted(first: i64, mut blocks: Vec<RankBlock>, span: u64) -> Self {
        let mut len = 0;
        for blocks in blocks.chunks_mut(CHUNK) {
            let counts = simd::map(blocks, |block| block.present.count_ones());
            for (block, count) in blocks.iter_mut().zip(counts) {
                block.keys_before = len;
                len += count;
            }
        }
        Self { first, blocks, span, len }
    }

    pub fn len(&self) -> usize {
        self.len as usize
    }

    pub fn find(&self, keys: &[i64]) -> Vec<u32> {
        let (first, span, blocks) = (self.first, self.span, self.blocks.as_slice());
        if self.is_full() {
            let rank = move |offset| if offset < span { offset as u32 } else { MISSING };
            return simd::map(keys, move |key| rank(key.wrapping_sub(first) as u64));
        }
        simd::look_up_reading_ahead(keys, move |key| {
            let (block, bit) = locate(blocks, first, key);
            let rank = block.keys_before + (block.present & ((1 << bit) - 1)).count_ones();
            rank | (block.present >> bit & 1).wrapping_sub(1)
        })
    }

    pub fn contains(&self, keys: &[i64]) -> BooleanBuffer {
        let (first, span, blocks) = (self.first, self.span, self.blocks.as_slice());
        if self.is_full() {
            return simd::bits(keys, move |key| (key.wrapping_sub(first) as u64) < span);
        }
        let present = simd::look_up_reading_ahead(keys, move |key| {
            let (block, bit) = locate(blocks, first, key);
            (block.present >> bit) as u8
        });
        simd::bits(&present, |present| present & 1 != 0)
    }

    pub fn covers(&self, low: i64, high: i64) -> bool {
        self.is_full() && self.first <= low && high.abs_diff(self.first) < self.span
    }

    /// Whether every value of the range is a key, so that no bit need be read.
    fn is_full(&self) -> bool {
        u64::from(self.len) == self.span
    }
}

#[inline]
fn locate(blocks: &[RankBlock], first: i64, key: i64) -> (RankBlock, u32) {
    let offset = key.wrapping_sub(first) as u64;
    let block = match blocks.len().checked_sub(1) {
        Some(last) => blocks[(offset / 32).min(last as u64) as usize],
        None => RankBlock::default(),
    };
    (block, offset as u32 % 32)
}
