//! The general fixed set of keys: a hash table of row numbers, which all threads fill at once.
//!
//! Which slot a key takes depends on which thread comes first, and nothing else does: a slot ends
//! up naming the first row that has its key, and keys are numbered in the order of those rows.

use std::ops::Range;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};

use super::columns::KeyColumns;
use super::{CHUNK, MISSING, in_parallel};
use crate::simd;

/// A slot has the low half of a key's hash, and below it the key's row. This one has [`MISSING`].
const EMPTY: u64 = u64::MAX;

pub struct SharedKeys {
    keys: KeyColumns,
    slots: Vec<AtomicU64>,
    /// The number of each row's key. None if no key is repeated, so that it is the row's own.
    ids: Option<Vec<u32>>,
    len: usize,
}

impl SharedKeys {
    /// The table, and the number of each row's key.
    pub fn new(keys: KeyColumns) -> (Self, Vec<u32>) {
        let rows = keys.rows;
        let slots = std::iter::repeat_with(|| AtomicU64::new(EMPTY)).take(3 * rows + 1).collect();
        let mut table = Self { keys, slots, ids: None, len: rows };
        let has_repeats = AtomicBool::new(false);
        let places = in_parallel(rows, &|rows| table.insert(rows, &has_repeats));
        if !has_repeats.into_inner() {
            return (table, (0..rows as u32).collect());
        }
        let first_row = |place: u32| table.slots[place as usize].load(Relaxed) as u32;
        let mut ids = in_parallel(rows, &|rows| simd::look_up(&places[rows], first_row));
        table.len = 0;
        for row in 0..rows {
            let first = ids[row] as usize;
            ids[row] = if first == row { table.len as u32 } else { ids[first] };
            table.len += usize::from(first == row);
        }
        table.ids = Some(ids.clone());
        (table, ids)
    }

    pub fn len(&self) -> usize {
        self.len
    }

    pub fn find(&self, keys: &KeyColumns) -> Vec<u32> {
        let rows = self.first_rows(keys);
        match &self.ids {
            None => rows,
            Some(ids) => simd::look_up(&rows, |row| *ids.get(row as usize).unwrap_or(&MISSING)),
        }
    }

    /// Gives the slot of each row's key.
    fn insert(&self, rows: Range<usize>, has_repeats: &AtomicBool) -> Vec<u32> {
        let (mut places, mut repeats) = (Vec::with_capacity(rows.len()), false);
        for chunk in chunks(rows) {
            let hashes = self.keys.hashes(chunk.clone());
            // Reading the slots first lets their cache misses overlap.
            std::hint::black_box(self.read_homes(&hashes));
            for (row, hash) in chunk.zip(hashes) {
                let (place, is_new) = self.claim(row, hash);
                places.push(place as u32);
                repeats |= !is_new;
            }
        }
        has_repeats.fetch_or(repeats, Relaxed);
        places
    }

    /// The slot of the row's key, and whether the key is new.
    #[inline]
    fn claim(&self, row: usize, hash: u64) -> (usize, bool) {
        let (own, mut place) = (hash << 32 | row as u64, self.home(hash));
        loop {
            let slot = &self.slots[place];
            let mut held = slot.load(Relaxed);
            if held == EMPTY {
                match slot.compare_exchange(EMPTY, own, Relaxed, Relaxed) {
                    Ok(_) => return (place, true),
                    Err(other) => held = other,
                }
            }
            if self.holds(held, hash, &self.keys, row) {
                if own < held {
                    slot.fetch_min(own, Relaxed);
                }
                return (place, false);
            }
            place = self.after(place);
        }
    }

    /// For each row, the first of our own with its key, or [`MISSING`].
    fn first_rows(&self, keys: &KeyColumns) -> Vec<u32> {
        let mut firsts = Vec::with_capacity(keys.rows);
        for chunk in chunks(0..keys.rows) {
            let hashes = keys.hashes(chunk.clone());
            let homes = self.read_homes(&hashes);
            firsts.extend(chunk.zip(hashes).zip(homes).map(|((row, hash), mut held)| {
                let mut place = self.home(hash);
                while held != EMPTY && !self.holds(held, hash, keys, row) {
                    place = self.after(place);
                    held = self.slots[place].load(Relaxed);
                }
                held as u32
            }));
        }
        firsts
    }

    #[inline]
    fn holds(&self, slot: u64, hash: u64, keys: &KeyColumns, row: usize) -> bool {
        (slot >> 32) as u32 == hash as u32 && self.keys.is_same(slot as u32 as usize, keys, row)
    }

    fn read_homes(&self, hashes: &[u64]) -> Vec<u64> {
        let (slots, homes) = (self.slots.as_slice(), simd::look_up(hashes, |it| self.home(it)));
        simd::look_up(&homes, |home| slots[home].load(Relaxed))
    }

    #[inline]
    fn home(&self, hash: u64) -> usize {
        ((u128::from(hash) * self.slots.len() as u128) >> 64) as usize
    }

    #[inline]
    fn after(&self, place: usize) -> usize {
        if place + 1 == self.slots.len() { 0 } else { place + 1 }
    }
}

fn chunks(rows: Range<usize>) -> impl Iterator<Item = Range<usize>> {
    rows.clone().step_by(CHUNK).map(move |start| start..rows.end.min(start + CHUNK))
}
