//! Growing tables of one-word keys that lie close together: arrays indexed by the key.

use super::{MISSING, Numbered};
use crate::simd::{self, bounds};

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
        let missing = simd::positions(&simd::bits(&ids, |id| id == MISSING));
        // A key may be missing in several rows, and is new only in the first.
        let (mut is_new, mut next) = (vec![false; keys.len()], self.len);
        for row in missing.into_iter().map(|row| row as usize) {
            let cell = &mut cells[(keys[row] - first) as usize];
            let id = next.min(*cell);
            (*cell, ids[row], is_new[row]) = (id, id, id == next);
            next += u32::from(id == next);
        }
        self.len = next;
        let fresh = rows_where(&is_new);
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
        let mut is_new = vec![false; keys.len()];
        for (is_new, key) in is_new.iter_mut().zip(keys) {
            let (cell, bit) = (&mut cells[((key >> 5) - first) as usize], 1 << (key & 31));
            *is_new = *cell & bit == 0;
            *cell |= bit;
        }
        let fresh = rows_where(&is_new);
        self.len += fresh.len();
        Some(Numbered { ids: Vec::new(), fresh })
    }
}

/// New keys are flagged first and listed afterwards. Were they listed at once, the processor would
/// have to read each cell before it knew where to write, and could not read several together.
fn rows_where(flags: &[bool]) -> Vec<u32> {
    simd::positions(&simd::bits(flags, |flag| flag))
}
