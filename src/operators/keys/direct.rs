//! Growing tables of one-word keys that lie close together: arrays indexed by the key.

use super::{MISSING, Numbered, bounds};
use crate::simd;

/// An array this many times longer than its key count still beats hashing.
const CELLS_PER_KEY: usize = 12;

/// Where there is memory for it, an array may be this many times longer, in case more keys follow.
const MOST_CELLS_PER_KEY: usize = 128;

/// An array whose indices are a range of integers, which widens as far as it is allowed.
struct Stretch {
    first: i64,
    cells: Vec<u32>,
    blank: u32,
    /// How many cells there is memory for, however few the keys.
    allowance: usize,
}

impl Stretch {
    /// Widens to include both indices, unless that is too wide for this many keys.
    fn cover(&mut self, low: i64, high: i64, keys: usize) -> Option<()> {
        if self.cells.is_empty() {
            self.first = low;
        }
        let (first, length) = (i128::from(self.first), self.cells.len() as i128);
        let mut start = first.min(low.into());
        let end = (first + length).max(i128::from(high) + 1);
        let allowed = self.allowance.clamp(CELLS_PER_KEY * keys, MOST_CELLS_PER_KEY * keys);
        if end - start > length.max(allowed as i128) {
            return None;
        }
        if start < first || length == 0 {
            // Room to spare, or each key that is lower than the rest would move the array.
            let spare = (length / 4).max((end - start) / 64);
            start = (start - spare).max(i64::MIN.into());
            let mut cells = Vec::with_capacity((end - start + spare) as usize);
            cells.resize((first - start) as usize, self.blank);
            cells.extend_from_slice(&self.cells);
            (self.first, self.cells) = (start as i64, cells);
        }
        self.cells.resize((end - start) as usize, self.blank);
        Some(())
    }

    fn used(&self) -> impl Iterator<Item = (i64, u32)> {
        let used = self.cells.iter().enumerate().filter(|(_, cell)| **cell != self.blank);
        used.map(|(offset, cell)| (self.first + offset as i64, *cell))
    }
}

/// Each key's number, in the cell of that key.
pub struct DirectKeys {
    ids: Stretch,
    len: u32,
}

impl DirectKeys {
    pub fn new(allowance: usize) -> Self {
        Self { ids: Stretch { first: 0, cells: Vec::new(), blank: MISSING, allowance }, len: 0 }
    }

    /// In the order of their numbers.
    pub fn keys(&self) -> Vec<i64> {
        let mut keys = vec![0; self.len as usize];
        self.ids.used().for_each(|(key, id)| keys[id as usize] = key);
        keys
    }

    /// Nothing, and no change, if the keys would spread too far.
    pub fn insert(&mut self, keys: &[i64]) -> Option<Numbered> {
        if let Some((low, high)) = bounds(keys) {
            self.ids.cover(low, high, self.len as usize + keys.len())?;
        }
        let (first, cells) = (self.ids.first, self.ids.cells.as_mut_slice());
        let mut ids = simd::look_up(keys, |key| cells[(key - first) as usize]);
        let mut fresh = simd::positions(&simd::bits(&ids, |id| id == MISSING));
        // A key may be missing in several rows, and is new only in the first.
        let mut count = 0;
        for index in 0..fresh.len() {
            let row = fresh[index] as usize;
            let (cell, next) = (&mut cells[(keys[row] - first) as usize], self.len + count);
            *cell = next.min(*cell);
            ids[row] = *cell;
            fresh[count as usize] = row as u32;
            count += u32::from(*cell == next);
        }
        fresh.truncate(count as usize);
        self.len += count;
        Some(Numbered { ids, fresh })
    }
}

/// A bit for each key, where it only matters whether a key is new.
pub struct SeenKeys {
    bits: Stretch,
    len: usize,
}

impl SeenKeys {
    pub fn new(allowance: usize) -> Self {
        Self { bits: Stretch { first: 0, cells: Vec::new(), blank: 0, allowance }, len: 0 }
    }

    pub fn keys(&self) -> Vec<i64> {
        let of_cell = |(index, cell): (i64, u32)| {
            (0..32).filter(move |bit| cell >> bit & 1 == 1).map(move |bit| index * 32 + bit)
        };
        self.bits.used().flat_map(of_cell).collect()
    }

    /// Like [`DirectKeys::insert`], without the numbers.
    pub fn insert(&mut self, keys: &[i64]) -> Option<Numbered> {
        if let Some((low, high)) = bounds(keys) {
            self.bits.cover(low >> 5, high >> 5, self.len + keys.len())?;
        }
        let (first, cells) = (self.bits.first, self.bits.cells.as_mut_slice());
        let (mut fresh, mut count) = (vec![0; keys.len()], 0);
        for (row, key) in keys.iter().enumerate() {
            let (cell, bit) = (&mut cells[((key >> 5) - first) as usize], 1 << (key & 31));
            fresh[count] = row as u32;
            count += usize::from(*cell & bit == 0);
            *cell |= bit;
        }
        fresh.truncate(count);
        self.len += count;
        Some(Numbered { ids: Vec::new(), fresh })
    }
}
