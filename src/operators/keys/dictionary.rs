//! Numbers byte strings, many at a time.
//!
//! It numbers a hash of the bytes, then checks the bytes. A value whose hash another has taken
//! tries again with the next seed.

use super::MISSING;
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
    pub fn len(&self) -> usize {
        self.ends.len()
    }

    /// Makes room for this many more values, as long on average as those that it has.
    pub fn reserve(&mut self, more: usize) {
        self.hashes.reserve(more);
        self.bytes.reserve(more * self.bytes.len().div_ceil(self.len().max(1)));
        self.ends.reserve(more);
    }

    pub fn insert(&mut self, values: &[&[u8]]) -> Vec<u32> {
        self.insert_seeded(values, 0)
    }

    /// The number of each value, or [`MISSING`].
    pub fn find(&self, values: &[&[u8]]) -> Vec<u32> {
        self.find_seeded(values, 0)
    }

    fn insert_seeded(&mut self, values: &[&[u8]], seed: u64) -> Vec<u32> {
        let numbered = self.hashes.insert(&hashes(values, seed));
        for row in &numbered.fresh {
            self.bytes.extend_from_slice(values[*row as usize]);
            self.ends.push(self.bytes.len());
        }
        if numbered.fresh.len() == values.len() {
            return numbered.ids;
        }
        let clashes = self.clashes(values, &numbered.ids);
        retry(numbered.ids, values, &clashes, |values| self.insert_seeded(values, seed + 1))
    }

    fn find_seeded(&self, values: &[&[u8]], seed: u64) -> Vec<u32> {
        let ids = self.hashes.find(&hashes(values, seed));
        let clashes = self.clashes(values, &ids);
        retry(ids, values, &clashes, |values| self.find_seeded(values, seed + 1))
    }

    /// The rows that were given the number of a different value.
    fn clashes(&self, values: &[&[u8]], ids: &[u32]) -> Vec<usize> {
        let stored =
            |id: usize| &self.bytes[id.checked_sub(1).map_or(0, |id| self.ends[id])..self.ends[id]];
        let clashes =
            |row: &usize| ids[*row] != MISSING && stored(ids[*row] as usize) != values[*row];
        (0..ids.len()).filter(clashes).collect()
    }
}

fn hashes(values: &[&[u8]], seed: u64) -> Vec<i64> {
    values.iter().map(|value| hash_bytes(seed, value) as i64).collect()
}

fn retry(
    mut ids: Vec<u32>,
    values: &[&[u8]],
    rows: &[usize],
    number: impl FnOnce(&[&[u8]]) -> Vec<u32>,
) -> Vec<u32> {
    if !rows.is_empty() {
        let retried = number(&rows.iter().map(|row| values[*row]).collect::<Vec<_>>());
        rows.iter().zip(retried).for_each(|(row, id)| ids[*row] = id);
    }
    ids
}
