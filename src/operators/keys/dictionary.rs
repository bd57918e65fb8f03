//! Numbers byte strings, many at a time.
//!
//! It numbers a hash of the bytes, then checks the bytes. A value whose hash another has taken
//! tries again with the next seed.

use super::Numbered;
use super::hash::hash_bytes;
use super::hashed::HashedKeys;

#[derive(Default)]
pub struct Dictionary {
    hashes: HashedKeys,
    bytes: Vec<u8>,
    /// Where each value's bytes end.
    ends: Vec<usize>,
}

impl Dictionary {
    pub fn insert(&mut self, values: &[&[u8]]) -> Vec<u32> {
        self.insert_seeded(values, 0)
    }

    fn insert_seeded(&mut self, values: &[&[u8]], seed: u64) -> Vec<u32> {
        let hashes: Vec<_> = values.iter().map(|value| hash_bytes(seed, value) as i64).collect();
        let Numbered { mut ids, fresh } = self.hashes.insert(&hashes);
        for row in &fresh {
            self.bytes.extend_from_slice(values[*row as usize]);
            self.ends.push(self.bytes.len());
        }
        if fresh.len() == values.len() {
            return ids;
        }
        let clashes: Vec<_> =
            (0..ids.len()).filter(|row| self.value(ids[*row] as usize) != values[*row]).collect();
        if !clashes.is_empty() {
            let values: Vec<_> = clashes.iter().map(|row| values[*row]).collect();
            let retried = self.insert_seeded(&values, seed + 1);
            clashes.iter().zip(retried).for_each(|(row, id)| ids[*row] = id);
        }
        ids
    }

    fn value(&self, id: usize) -> &[u8] {
        &self.bytes[id.checked_sub(1).map_or(0, |id| self.ends[id])..self.ends[id]]
    }
}
