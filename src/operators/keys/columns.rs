//! Key columns of any type as words and byte strings, which are all that an index compares.

use std::hash::{BuildHasher, Hasher};
use std::ops::Range;

use arrow::array::{AsArray, BinaryViewArray};
use arrow::buffer::ScalarBuffer;
use arrow::datatypes::Decimal128Type;
use foldhash::fast::FixedState;

use super::equality::canonical_columns;
use super::hash::{as_bytes, fixed_words, mix};
use crate::batch::Batch;
use crate::error::Result;
use crate::plan::Type;
use crate::simd;

/// What lies under a NULL is arbitrary.
pub struct KeyColumns {
    pub words: Vec<ScalarBuffer<i64>>,
    pub strings: Vec<BinaryViewArray>,
    pub rows: usize,
}

impl KeyColumns {
    pub fn new(keys: &Batch, types: &[Type]) -> Result<Self> {
        let (mut words, mut strings) = (Vec::new(), Vec::new());
        for column in canonical_columns(&keys.columns, types) {
            if let Some(fixed) = fixed_words(&column) {
                words.push(fixed);
            } else if let Some(decimals) = column.as_primitive_opt::<Decimal128Type>() {
                // The second word is zero wherever the first holds the whole value.
                let beyond =
                    |digits: i128| (digits.wrapping_sub((digits as i64).into()) >> 64) as i64;
                words.push(simd::map(decimals.values(), |digits| digits as i64).into());
                words.push(simd::map(decimals.values(), beyond).into());
            } else if let Some(texts) = column.as_string_view_opt() {
                strings.push(texts.clone().to_binary_view());
            } else {
                let rows = as_bytes(&column)?;
                strings.push(BinaryViewArray::from_iter_values(rows.iter().map(|it| it.data())));
            }
        }
        Ok(Self { words, strings, rows: keys.rows })
    }

    /// Unrelated to the routing hash, whose high bits are alike for all of one worker's keys.
    pub fn hashes(&self, rows: Range<usize>) -> Vec<u64> {
        let mut hashes = vec![0x9e37_79b9_7f4a_7c15; rows.len()];
        for words in &self.words {
            simd::update(&mut hashes, &words[rows.clone()], |it, word| *it = mix(*it, word as u64));
        }
        for strings in &self.strings {
            for (hash, row) in hashes.iter_mut().zip(rows.clone()) {
                let mut hasher = FixedState::with_seed(*hash).build_hasher();
                hasher.write(strings.value(row));
                *hash = hasher.finish();
            }
        }
        hashes
    }

    #[inline]
    pub fn is_same(&self, row: usize, other: &Self, other_row: usize) -> bool {
        let same_string = |(ours, theirs): (&BinaryViewArray, &BinaryViewArray)| {
            let (view, other_view) = (ours.views()[row], theirs.views()[other_row]);
            match view as u32 {
                ..=12 => view == other_view,
                _ => ours.value(row) == theirs.value(other_row),
            }
        };
        self.words.iter().zip(&other.words).all(|(ours, theirs)| ours[row] == theirs[other_row])
            && self.strings.iter().zip(&other.strings).all(same_string)
    }
}
