//! A growing table of two-word keys whose words fit in 32 bits, and so make one word together.

use arrow::buffer::ScalarBuffer;

use super::Numbered;
use super::hashed::HashedKeys;
use crate::simd;

#[derive(Default)]
pub struct PairKeys(HashedKeys);

impl PairKeys {
    /// Nothing, and no change, if a word is too wide.
    pub fn insert(&mut self, firsts: &[i64], seconds: &[i64]) -> Option<Numbered> {
        let is_wide = |words| simd::any(words, |word: i64| i64::from(word as i32) != word);
        if is_wide(firsts) || is_wide(seconds) {
            return None;
        }
        let mut pairs = firsts.to_vec();
        simd::update(&mut pairs, seconds, |pair, word| *pair = *pair << 32 | word & 0xffff_ffff);
        Some(self.0.insert(&pairs))
    }

    /// The two words of each key, in the order of their numbers.
    pub fn keys(&self) -> Vec<ScalarBuffer<i64>> {
        let pairs = self.0.keys();
        let firsts = pairs.iter().map(|pair| pair >> 32).collect();
        vec![firsts, pairs.iter().map(|pair| i64::from(*pair as i32)).collect()]
    }
}
