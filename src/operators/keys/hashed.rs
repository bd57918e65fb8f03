//! The general table of one-word keys: open addressing with linear probing.
//!
//! Keys are handled a chunk at a time, in rounds: one slot for every key, then the next slot for
//! those that met another key. No branch depends on what a slot holds, so the processor overlaps
//! the cache misses of many keys.

use super::{MISSING, Numbered};
use crate::simd;

/// Few enough keys that their slots stay in the cache from one round to the next.
const CHUNK: usize = 1024;

#[derive(Clone, Copy)]
#[repr(C, packed(4))]
struct Slot {
    key: i64,
    id: u32,
}

const EMPTY: Slot = Slot { key: 0, id: MISSING };

pub struct HashedKeys {
    slots: Vec<Slot>,
    len: u32,
}

impl Default for HashedKeys {
    fn default() -> Self {
        Self { slots: vec![EMPTY; 16], len: 0 }
    }
}

impl HashedKeys {
    pub fn len(&self) -> usize {
        self.len as usize
    }

    /// Makes room for this many more keys.
    pub fn reserve(&mut self, more: usize) {
        let keys = self.len() + more;
        if keys * 2 <= self.slots.len() {
            return;
        }
        // Growing is dear, so it is done in long strides until the table is large.
        let stride = if self.slots.len() < 1 << 20 { 4 } else { 2 };
        let slots = (keys * 2).next_power_of_two().max(self.slots.len() * stride);
        let mut old = std::mem::replace(&mut self.slots, vec![EMPTY; slots]);
        let mut taken = 0;
        for index in 0..old.len() {
            old[taken] = old[index];
            taken += usize::from(old[index].id != MISSING);
        }
        for slot in &old[..taken] {
            let mut index = home(slot.key, slots) as usize;
            while self.slots[index].id != MISSING {
                index = (index + 1) & (slots - 1);
            }
            self.slots[index] = *slot;
        }
    }

    pub fn insert(&mut self, keys: &[i64]) -> Numbered {
        let mut numbered = Numbered { ids: vec![MISSING; keys.len()], fresh: Vec::new() };
        let mut start = 0;
        while start < keys.len() {
            // A table of few keys takes small chunks, or it would be sized for keys that never come.
            let rows = start..keys.len().min(start + (self.slots.len() / 4).clamp(64, CHUNK));
            self.reserve(rows.len());
            let (keys, ids) = (&keys[rows.clone()], &mut numbered.ids[rows.clone()]);
            let places = self.probe(keys, ids);
            if simd::any(ids, |id| id == MISSING) {
                for row in simd::bits(ids, |id| id == MISSING).set_indices() {
                    let next = self.len;
                    ids[row] = self.claim(keys[row], places[row] as usize);
                    if ids[row] == next {
                        numbered.fresh.push((start + row) as u32);
                    }
                }
            }
            start = rows.end;
        }
        numbered
    }

    pub fn find(&self, keys: &[i64]) -> Vec<u32> {
        let mut ids = vec![MISSING; keys.len()];
        for (keys, ids) in keys.chunks(CHUNK).zip(ids.chunks_mut(CHUNK)) {
            self.probe(keys, ids);
        }
        ids
    }

    /// Fills in the ids, and returns the slot at which each key's search ended.
    fn probe(&self, keys: &[i64], ids: &mut [u32]) -> Vec<u32> {
        let slots = self.slots.as_slice();
        let mut places = simd::map(keys, |key| home(key, slots.len()));
        // A loop this short has the most loads in flight.
        ids.iter_mut().zip(&places).for_each(|(id, place)| *id = slots[*place as usize].id);
        let mut unsettled = [0u16; CHUNK];
        let mut count = 0;
        for (row, (key, place)) in keys.iter().zip(&places).enumerate() {
            unsettled[count % CHUNK] = row as u16;
            count += usize::from(slots[*place as usize].holds_other_than(*key));
        }
        while count > 0 {
            for index in 0..std::mem::take(&mut count) {
                let row = usize::from(unsettled[index]);
                places[row] = (places[row] + 1) & (slots.len() - 1) as u32;
                let slot = slots[places[row] as usize];
                ids[row] = slot.id;
                unsettled[count] = row as u16;
                count += usize::from(slot.holds_other_than(keys[row]));
            }
        }
        places
    }

    /// The key's number, going on from a slot that an earlier key of the chunk may have taken.
    fn claim(&mut self, key: i64, mut index: usize) -> u32 {
        while self.slots[index].holds_other_than(key) {
            index = (index + 1) & (self.slots.len() - 1);
        }
        let id = self.slots[index].id.min(self.len);
        self.slots[index] = Slot { key, id };
        self.len += u32::from(id == self.len);
        id
    }
}

impl Slot {
    #[inline]
    fn holds_other_than(self, key: i64) -> bool {
        (self.key != key) & (self.id != MISSING)
    }
}

/// Unrelated to the routing hash, whose high bits are alike for all of one worker's keys.
#[inline]
fn home(key: i64, slots: usize) -> u32 {
    let product = (key as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    ((product ^ (product >> 29)).wrapping_mul(0xd6e8_feb8_6659_fd93)
        >> (64 - slots.trailing_zeros())) as u32
}
