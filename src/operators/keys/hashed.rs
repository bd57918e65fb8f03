//! The general growing table of one-word keys: open addressing with linear probing.
//!
//! Keys are handled a chunk at a time, in rounds: one slot for every key, then the next slot for
//! those that met another key. No branch depends on what a slot holds, so the processor overlaps
//! the cache misses of many keys.

use std::hint::select_unpredictable;

use super::{CHUNK, MISSING, Numbered};
use crate::simd;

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
                let fresh = self.claim(keys, ids, &searches);
                numbered.fresh.extend(fresh.into_iter().map(|row| start as u32 + row));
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
        self.keys.reserve_exact(self.slots.len() / 2 - self.keys.len());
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
        let known = self.keys.as_slice();
        if known.is_empty() {
            return searches;
        }
        // The only key that a slot can stand for. If it cannot stand for any, the first will do.
        let candidate = move |slot: u32, search: u32| {
            let id = slot ^ search & !mask;
            select_unpredictable(id <= mask / 2, id, 0)
        };

        // The first round is in short loops, which have the most loads in flight.
        let homes = simd::look_up(&searches, |search| slots[(search & mask) as usize]);
        ids.copy_from_slice(&homes);
        simd::update(ids, &searches, |id, search| *id = candidate(*id, search));
        let mut differences = simd::look_up(ids, |id| known[id as usize]);
        simd::update(&mut differences, keys, |difference, key| *difference ^= key);
        simd::update(ids, &differences, |id, it| *id = if it == 0 { *id } else { MISSING });
        if !simd::any(ids, |id| id == MISSING) {
            return searches;
        }
        let is_taken = simd::bits(&homes, |slot| slot != EMPTY);
        let mut unsettled = simd::positions(&(&is_taken & &simd::bits(ids, |id| id == MISSING)));

        while !unsettled.is_empty() {
            let mut count = 0;
            for index in 0..unsettled.len() {
                let row = unsettled[index] as usize;
                searches[row] = onward(searches[row], mask);
                let slot = slots[(searches[row] & mask) as usize];
                let id = candidate(slot, searches[row]);
                let is_found = known[id as usize] == keys[row];
                ids[row] = select_unpredictable(is_found, id, MISSING);
                unsettled[count] = row as u32;
                count += usize::from((slot != EMPTY) & !is_found);
            }
            unsettled.truncate(count);
        }
        searches
    }

    /// Numbers the keys that were missing, and gives the rows whose key was new. A search goes on
    /// from its slot, which an earlier key of the chunk may have taken.
    fn claim(&mut self, keys: &[i64], ids: &mut [u32], searches: &[u32]) -> Vec<u32> {
        let mut rows = simd::positions(&simd::bits(ids, |id| id == MISSING));
        let (mask, before, mut count) = (self.mask(), self.keys.len(), 0);
        self.keys.resize(before + rows.len(), 0);
        let (slots, known) = (self.slots.as_mut_slice(), self.keys.as_mut_slice());
        for index in 0..rows.len() {
            let row = rows[index] as usize;
            let mut search = searches[row];
            ids[row] = loop {
                let slot = &mut slots[(search & mask) as usize];
                if *slot == EMPTY {
                    *slot = search & !mask | (before + count) as u32;
                    (known[before + count], rows[count]) = (keys[row], row as u32);
                    count += 1;
                    break *slot & mask;
                }
                if known[(*slot & mask) as usize] == keys[row] {
                    break *slot & mask;
                }
                search = onward(search, mask);
            };
        }
        self.keys.truncate(before + count);
        rows.truncate(count);
        rows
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
