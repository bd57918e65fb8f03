//! A growing table of one-word keys that lie close together: an array indexed by the key.

use super::{MISSING, Numbered, bounds};

/// An array this many times longer than its key count still beats hashing.
const SLOTS_PER_KEY: u128 = 8;

pub struct DirectKeys {
    first: i64,
    slots: Vec<u32>,
    len: u32,
    /// How many slots the table may have, however few its keys.
    allowance: usize,
}

impl DirectKeys {
    pub fn new(allowance: usize) -> Self {
        Self { first: 0, slots: Vec::new(), len: 0, allowance }
    }

    pub fn len(&self) -> usize {
        self.len as usize
    }

    pub fn entries(&self) -> impl Iterator<Item = (i64, u32)> {
        let taken = self.slots.iter().enumerate().filter(|(_, id)| **id != MISSING);
        taken.map(|(offset, id)| (self.first + offset as i64, *id))
    }

    /// Nothing, and no change, if the keys would spread too far.
    pub fn insert(&mut self, keys: &[i64]) -> Option<Numbered> {
        if let Some((low, high)) = bounds(keys) {
            self.cover(low, high, keys.len())?;
        }
        let mut fresh = vec![0; keys.len()];
        let (before, mut next) = (self.len, self.len);
        let number = |(row, key): (usize, &i64)| {
            let slot = &mut self.slots[(key - self.first) as usize];
            let id = next.min(*slot);
            *slot = id;
            fresh[(next - before) as usize] = row as u32;
            next += u32::from(id == next);
            id
        };
        let ids = keys.iter().enumerate().map(number).collect();
        fresh.truncate((next - before) as usize);
        self.len = next;
        Some(Numbered { ids, fresh })
    }

    fn cover(&mut self, low: i64, high: i64, arriving: usize) -> Option<()> {
        if self.slots.is_empty() {
            self.first = low;
        }
        let (first, length) = (i128::from(self.first), self.slots.len() as i128);
        let mut start = first.min(low.into());
        let end = (first + length).max(i128::from(high) + 1);
        let allowed = (SLOTS_PER_KEY * (self.len() + arriving) as u128).max(self.allowance as u128);
        if end - start > length && (end - start) as u128 > allowed {
            return None;
        }
        if start < first {
            // Room to spare, or descending keys would move the array for every batch.
            start = (start - length / 4).max(i64::MIN.into());
            self.slots.splice(0..0, std::iter::repeat_n(MISSING, (first - start) as usize));
            self.first = start as i64;
        }
        self.slots.resize((end - start) as usize, MISSING);
        Some(())
    }
}
