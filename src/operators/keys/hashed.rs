//! The general growing table of one-word keys: open addressing with linear probing.
//!
//! Keys are handled a chunk at a time, in rounds: one slot for every key, then the next slot for
//! those that met another key. No branch depends on what a slot holds, so the processor overlaps
//! the cache misses of many keys.

use super::{MISSING, Numbered};
use crate::simd;

/// Few enough keys that their slots stay in the cache from one round to the next.
const CHUNK: usize = 1024;

const EMPTY: u32 = u32::MAX;

pub struct HashedKeys {
    /// A slot has a key's number. The high bits that no number needs have some of the key's hash,
    /// which mostly tells other keys apart without reading them.
    slots: Vec<u32>,
    /// In the order of their numbers.
    keys: Vec<i64>,
}

impl Default for HashedKeys {
    fn default() -> Self {
        Self { slots: vec![EMPTY; 16], keys: Vec::new() }
    }
}

impl HashedKeys {
    pub fn keys(&self) -> &[i64] {
        &self.keys
    }

    pub fn insert(&mut self, keys: &[i64]) -> Numbered {
        let mut numbered = Numbered { ids: vec![MISSING; keys.len()], fresh: Vec::new() };
        let mut start = 0;
        while start < keys.len() {
            // A table of few keys takes small chunks, or it would be sized for keys that never come.
            let rows = start..keys.len().min(start + (self.slots.len() / 4).clamp(64, CHUNK));
            self.reserve(rows.len());
            let (keys, ids) = (&keys[rows.clone()], &mut numbered.ids[rows.clone()]);
            let searches = self.probe(keys, ids);
            if simd::any(ids, |id| id == MISSING) {
                for row in simd::bits(ids, |id| id == MISSING).set_indices() {
                    let next = self.keys.len() as u32;
                    ids[row] = self.claim(keys[row], searches[row]);
                    if ids[row] == next {
                        numbered.fresh.push((start + row) as u32);
                    }
                }
            }
            start = rows.end;
        }
        numbered
    }

    /// Makes room for this many more keys.
    fn reserve(&mut self, more: usize) {
        let count = self.keys.len() + more;
        if count * 2 <= self.slots.len() {
            return;
        }
        // Growing is dear, so it is done in long strides until the table is large.
        let stride = if self.slots.len() < 1 << 22 { 4 } else { 2 };
        self.slots = vec![EMPTY; (count * 2).next_power_of_two().max(self.slots.len() * stride)];
        let mask = self.mask();
        for (keys, first) in self.keys.chunks(CHUNK).zip((0..).step_by(CHUNK)) {
            for (mut search, id) in self.searches(keys).into_iter().zip(first..) {
                while self.slots[(search & mask) as usize] != EMPTY {
                    search = onward(search, mask);
                }
                self.slots[(search & mask) as usize] = search & !mask | id;
            }
        }
    }

    /// Fills in the ids of the keys that are there, and returns where each search ended.
    fn probe(&self, keys: &[i64], ids: &mut [u32]) -> Vec<u32> {
        let (slots, mask, mut searches) = (self.slots.as_slice(), self.mask(), self.searches(keys));
        // A loop this short has the most loads in flight.
        ids.iter_mut()
            .zip(&searches)
            .for_each(|(id, search)| *id = slots[(search & mask) as usize]);
        // Leaves a key's number or MISSING in place of its slot, and says if another key has that.
        let settle = |slot: &mut u32, search: u32, key: i64| {
            let (id, is_taken) = (*slot ^ search & !mask, *slot != EMPTY);
            let candidate = if id <= mask / 2 { id } else { 0 };
            let is_found = self.keys.get(candidate as usize).is_some_and(|it| *it == key);
            *slot = if is_found { candidate } else { MISSING };
            is_taken & !is_found
        };
        let (mut unsettled, mut count) = ([0u16; CHUNK], 0);
        for (row, ((id, search), key)) in ids.iter_mut().zip(&searches).zip(keys).enumerate() {
            unsettled[count % CHUNK] = row as u16;
            count += usize::from(settle(id, *search, *key));
        }
        while count > 0 {
            for index in 0..std::mem::take(&mut count) {
                let row = usize::from(unsettled[index]);
                searches[row] = onward(searches[row], mask);
                ids[row] = slots[(searches[row] & mask) as usize];
                unsettled[count] = row as u16;
                count += usize::from(settle(&mut ids[row], searches[row], keys[row]));
            }
        }
        searches
    }

    /// The key's number, going on from a slot that an earlier key of the chunk may have taken.
    fn claim(&mut self, key: i64, mut search: u32) -> u32 {
        let mask = self.mask();
        loop {
            let slot = &mut self.slots[(search & mask) as usize];
            if *slot == EMPTY {
                *slot = search & !mask | self.keys.len() as u32;
                self.keys.push(key);
                return *slot & mask;
            }
            if self.keys[(*slot & mask) as usize] == key {
                return *slot & mask;
            }
            search = onward(search, mask);
        }
    }

    /// A search has the slot to look at in its low bits, and above them what that slot must have.
    /// The hash is unrelated to the routing hash, whose high bits are alike for one worker's keys.
    fn searches(&self, keys: &[i64]) -> Vec<u32> {
        let slot_bits = self.slots.len().trailing_zeros();
        simd::map(keys, move |key| {
            let product = (key as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15);
            let hash = (product ^ (product >> 29)).wrapping_mul(0xd6e8_feb8_6659_fd93);
            ((hash >> 32) as u32).rotate_left(slot_bits)
        })
    }

    /// The bits of a slot's place. A table is at most half full, so a number has one fewer.
    fn mask(&self) -> u32 {
        (self.slots.len() - 1) as u32
    }
}

#[inline]
fn onward(search: u32, mask: u32) -> u32 {
    search & !mask | search.wrapping_add(1) & mask
}
