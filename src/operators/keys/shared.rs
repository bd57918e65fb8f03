//! The general fixed set of keys: a hash table of row numbers, which all threads fill at once.
//!
//! Which slot a key takes depends on which thread comes first, and nothing else does: a slot ends
//! up naming the first row that has its key, and keys are numbered in the order of those rows.

use std::ops::Range;
use std::sync::atomic::{AtomicBool, AtomicU32, Ordering::Relaxed};

use rayon::prelude::*;

use super::columns::KeyColumns;
use super::ranked::RankedKeys;
use super::{CHUNK, MISSING, PARALLEL_ROWS, in_parallel};
use crate::simd;

const EMPTY: u32 = u32::MAX;

pub struct SharedKeys {
    keys: KeyColumns,
    /// A slot has a key's row. The high bits that no row needs have some of the key's hash.
    slots: Vec<AtomicU32>,
    row_bits: u32,
    /// The first row of each key, whose rank among them is the key's number. None if that is every row.
    firsts: Option<RankedKeys>,
}

impl SharedKeys {
    /// The table, and the number of each row's key.
    pub fn new(keys: KeyColumns) -> (Self, Vec<u32>) {
        let rows = keys.rows;
        let slots = (0..3 * rows + 1).into_par_iter().with_min_len(PARALLEL_ROWS);
        let slots = slots.map(|_| AtomicU32::new(EMPTY)).collect();
        let row_bits = ((rows + 1).next_power_of_two() - 1) as u32;
        let mut table = Self { keys, slots, row_bits, firsts: None };
        let is_repeat: Vec<_> = (0..rows).map(|_| AtomicBool::new(false)).collect();
        let places = in_parallel(rows, &|rows| table.insert(rows, &is_repeat));
        let is_repeat: Vec<_> = is_repeat.into_iter().map(AtomicBool::into_inner).collect();
        if !simd::any(&is_repeat, |it| it) {
            return (table, (0..rows as u32).collect());
        }
        let first_row = |row: usize| match is_repeat[row] {
            true => i64::from(table.slots[places[row] as usize].load(Relaxed) & row_bits),
            false => row as i64,
        };
        let firsts = RankedKeys::of_rows(&simd::bits(&is_repeat, |it| !it));
        let ids = in_parallel(rows, &|rows| firsts.find(&rows.map(first_row).collect::<Vec<_>>()));
        table.firsts = Some(firsts);
        (table, ids)
    }

    pub fn len(&self) -> usize {
        self.firsts.as_ref().map_or(self.keys.rows, RankedKeys::len)
    }

    pub fn find(&self, keys: &KeyColumns) -> Vec<u32> {
        let rows = self.first_rows(keys);
        match &self.firsts {
            None => rows,
            Some(firsts) => firsts.find(&simd::map(&rows, i64::from)),
        }
    }

    /// Gives the slot of each row's key, and flags the rows that turn out not to be its first.
    fn insert(&self, rows: Range<usize>, is_repeat: &[AtomicBool]) -> Vec<u32> {
        let mut places = Vec::with_capacity(rows.len());
        for chunk in chunks(rows) {
            let hashes = self.keys.hashes(chunk.clone());
            // Reading the slots first lets their cache misses overlap.
            std::hint::black_box(self.read_homes(&hashes));
            for (row, hash) in chunk.zip(hashes) {
                let (place, repeat) = self.claim(row, hash);
                places.push(place as u32);
                if let Some(row) = repeat {
                    is_repeat[row as usize].store(true, Relaxed);
                }
            }
        }
        places
    }

    /// The slot of the row's key. If another row had it, also the later of the two, which has it no more.
    #[inline]
    fn claim(&self, row: usize, hash: u64) -> (usize, Option<u32>) {
        let (own, mut place) = (hash as u32 & !self.row_bits | row as u32, self.home(hash));
        loop {
            let slot = &self.slots[place];
            let mut held = slot.load(Relaxed);
            if held == EMPTY {
                match slot.compare_exchange(EMPTY, own, Relaxed, Relaxed) {
                    Ok(_) => return (place, None),
                    Err(other) => held = other,
                }
            }
            if self.holds(held, hash, &self.keys, row) {
                if own < held {
                    held = slot.fetch_min(own, Relaxed);
                }
                return (place, Some(own.max(held) & self.row_bits));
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
                if held == EMPTY { MISSING } else { held & self.row_bits }
            }));
        }
        firsts
    }

    #[inline]
    fn holds(&self, slot: u32, hash: u64, keys: &KeyColumns, row: usize) -> bool {
        (slot ^ hash as u32) <= self.row_bits
            && self.keys.is_same((slot & self.row_bits) as usize, keys, row)
    }

    fn read_homes(&self, hashes: &[u64]) -> Vec<u32> {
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
