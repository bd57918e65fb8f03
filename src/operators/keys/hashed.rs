//! The general table of one-word keys: open addressing with linear probing.

use super::{MISSING, Numbered};

#[derive(Clone, Copy)]
#[repr(C, packed(4))]
struct Slot {
    key: i64,
    id: u32,
}

const EMPTY: Slot = Slot { key: 0, id: MISSING };

pub struct HashedKeys {
    slots: Vec<Slot>,
    shift: u32,
    len: u32,
}

impl HashedKeys {
    pub fn with_capacity(keys: usize) -> Self {
        // A small table is kept sparse: a collision costs a mispredicted branch, and room is cheap.
        let slots = (keys * 2).max((keys * 16).min(1024)).max(16).next_power_of_two();
        Self { slots: vec![EMPTY; slots], shift: 64 - slots.ilog2(), len: 0 }
    }

    /// A table of keys that already have their numbers.
    pub fn of(entries: impl Iterator<Item = (i64, u32)>, capacity: usize) -> Self {
        let mut table = Self::with_capacity(capacity);
        for (key, id) in entries {
            let index = table.place(key);
            table.slots[index] = Slot { key, id };
            table.len += 1;
        }
        table
    }

    pub fn len(&self) -> usize {
        self.len as usize
    }

    pub fn insert(&mut self, keys: &[i64]) -> Numbered {
        let mut numbered = Numbered { ids: Vec::with_capacity(keys.len()), fresh: Vec::new() };
        // The first pass brings a chunk's slots into the cache for the second.
        for chunk in keys.chunks(1024) {
            let start = numbered.ids.len();
            numbered.ids.extend(chunk.iter().map(|&key| {
                let slot = self.slots[self.home(key)];
                if slot.key == key { slot.id } else { MISSING }
            }));
            for (offset, id) in numbered.ids[start..].iter_mut().enumerate() {
                if *id == MISSING {
                    let next = self.len;
                    *id = self.insert_one(chunk[offset]);
                    if *id == next {
                        numbered.fresh.push((start + offset) as u32);
                    }
                }
            }
        }
        numbered
    }

    /// Looks at one slot for every key, then at the next for those that met another key. The loops
    /// have no branch that depends on a slot, so the processor overlaps their cache misses.
    pub fn find(&self, keys: &[i64]) -> Vec<u32> {
        let mask = self.slots.len() - 1;
        let mut ids = vec![MISSING; keys.len()];
        let mut unsettled: Vec<u32> = (0..keys.len() as u32).collect();
        let mut distance = 0;
        while !unsettled.is_empty() {
            let mut kept = 0;
            for index in 0..unsettled.len() {
                let row = unsettled[index];
                let key = keys[row as usize];
                let slot = self.slots[(self.home(key) + distance) & mask];
                ids[row as usize] = slot.id;
                unsettled[kept] = row;
                kept += usize::from((slot.key != key) & (slot.id != MISSING));
            }
            unsettled.truncate(kept);
            distance += 1;
        }
        ids
    }

    fn insert_one(&mut self, key: i64) -> u32 {
        let index = self.place(key);
        if self.slots[index].id != MISSING {
            return self.slots[index].id;
        }
        let id = self.len;
        self.slots[index] = Slot { key, id };
        self.len += 1;
        let load = if self.slots.len() < 1024 { 16 } else { 2 };
        if self.len() * load > self.slots.len() {
            let entries = self.slots.iter().filter(|slot| slot.id != MISSING);
            *self = Self::of(entries.map(|slot| (slot.key, slot.id)), self.len() * 3 / 2);
        }
        id
    }

    /// The slot that holds the key, or the empty one where it belongs.
    fn place(&self, key: i64) -> usize {
        let mut index = self.home(key);
        while self.slots[index].id != MISSING && { self.slots[index].key } != key {
            index = (index + 1) & (self.slots.len() - 1);
        }
        index
    }

    /// Unrelated to the routing hash, whose high bits are alike for all of one worker's keys.
    fn home(&self, key: i64) -> usize {
        let product = u128::from(key as u64) * 0x9e37_79b9_7f4a_7c15;
        let folded = (product >> 64) as u64 ^ product as u64;
        (folded.wrapping_mul(0xd6e8_feb8_6659_fd93) >> self.shift) as usize
    }
}
