//! A fixed set of one-word keys that lie fairly close together: a bitmap with running counts.
//!
//! A key's number is its rank. At two bits per possible key the table stays in the cache where an
//! array of rows would not, and it stays small when hash partitioning has thinned the keys out.

use super::MISSING;

/// Thirty-two neighbouring keys.
#[derive(Clone, Copy, Default)]
struct Block {
    present: u32,
    keys_before: u32,
}

pub struct RankedKeys {
    first: i64,
    /// The last block is empty, and answers for all keys outside the range.
    blocks: Vec<Block>,
    span: u64,
    len: u32,
}

impl RankedKeys {
    /// `span` counts the values from `first` to the greatest key.
    pub fn new(keys: &[i64], first: i64, span: u64) -> Self {
        let mut blocks = vec![Block::default(); span.div_ceil(32) as usize + 1];
        for key in keys {
            let offset = (key - first) as usize;
            blocks[offset / 32].present |= 1 << (offset % 32);
        }
        let mut len = 0;
        for block in &mut blocks {
            block.keys_before = len;
            len += block.present.count_ones();
        }
        Self { first, blocks, span, len }
    }

    pub fn len(&self) -> usize {
        self.len as usize
    }

    pub fn find(&self, keys: &[i64]) -> Vec<u32> {
        if u64::from(self.len) == self.span {
            let rank = |offset| if offset < self.span { offset as u32 } else { MISSING };
            return keys.iter().map(|key| rank(self.offset(*key))).collect();
        }
        let rank = |key: &i64| {
            let (block, bit) = self.locate(*key);
            let rank = block.keys_before + (block.present & ((1 << bit) - 1)).count_ones();
            rank | (block.present >> bit & 1).wrapping_sub(1)
        };
        keys.iter().map(rank).collect()
    }

    #[inline]
    pub fn contains(&self, key: i64) -> bool {
        let (block, bit) = self.locate(key);
        block.present >> bit & 1 == 1
    }

    #[inline]
    fn offset(&self, key: i64) -> u64 {
        key.wrapping_sub(self.first) as u64
    }

    #[inline]
    fn locate(&self, key: i64) -> (Block, u32) {
        let offset = self.offset(key);
        let block = (offset / 32).min(self.blocks.len() as u64 - 1);
        (self.blocks[block as usize], offset as u32 % 32)
    }
}
