//! The general growing table of keys of several words.
//!
//! It numbers a fingerprint of the words, then checks the words column by column. A key whose
//! fingerprint another key has taken tries again with the next seed.

use arrow::buffer::ScalarBuffer;

use super::Numbered;
use super::hash::mix;
use super::hashed::HashedKeys;
use crate::simd;

pub struct TupleKeys {
    fingerprints: HashedKeys,
    /// The words of each key, by column and number.
    columns: Vec<Vec<i64>>,
}

impl TupleKeys {
    pub fn new(width: usize) -> Self {
        Self { fingerprints: HashedKeys::default(), columns: vec![Vec::new(); width] }
    }

    pub fn insert(&mut self, keys: &[ScalarBuffer<i64>]) -> Numbered {
        self.insert_seeded(keys, 0)
    }

    fn insert_seeded(&mut self, keys: &[ScalarBuffer<i64>], seed: u64) -> Numbered {
        let mut numbered = self.fingerprints.insert(&fingerprints(keys, seed));
        for (stored, words) in self.columns.iter_mut().zip(keys) {
            stored.extend(numbered.fresh.iter().map(|row| words[*row as usize]));
        }
        if numbered.fresh.len() == numbered.ids.len() {
            return numbered;
        }
        let clashes = self.clashes(keys, &numbered.ids);
        if !clashes.is_empty() {
            let retried = self.insert_seeded(&pick(keys, &clashes), seed + 1);
            clashes.iter().zip(retried.ids).for_each(|(row, id)| numbered.ids[*row] = id);
            numbered
                .fresh
                .extend(retried.fresh.iter().map(|clash| clashes[*clash as usize] as u32));
        }
        numbered
    }

    /// The rows that were given the number of a different key.
    fn clashes(&self, keys: &[ScalarBuffer<i64>], ids: &[u32]) -> Vec<usize> {
        let differs = |stored: &[i64], id: u32, word: i64| stored[id as usize] != word;
        let columns = || self.columns.iter().zip(keys);
        if !columns().any(|(stored, words)| {
            ids.iter().zip(words).any(|(id, word)| differs(stored, *id, *word))
        }) {
            return Vec::new();
        }
        let clashes =
            |row: &usize| columns().any(|(stored, words)| differs(stored, ids[*row], words[*row]));
        (0..ids.len()).filter(clashes).collect()
    }
}

fn fingerprints(keys: &[ScalarBuffer<i64>], seed: u64) -> Vec<i64> {
    let mut hashes = keys[0].to_vec();
    for words in &keys[1..] {
        simd::update(&mut hashes, words, |hash, word| {
            *hash = mix(seed, *hash as u64) as i64 ^ word
        });
    }
    hashes
}

fn pick(keys: &[ScalarBuffer<i64>], rows: &[usize]) -> Vec<ScalarBuffer<i64>> {
    keys.iter().map(|words| rows.iter().map(|row| words[*row]).collect()).collect()
}
