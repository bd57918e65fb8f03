//! One 64-bit word for each value of a column, equal exactly where the values are not distinct.
//!
//! Numbers, dates and strings of up to seven bytes are their own word. A range of words is set
//! aside for the rest, which a dictionary numbers: NULL, longer values, and the rare number that
//! falls in that range itself.

use arrow::array::{Array, ArrayRef, AsArray, StringViewArray};
use arrow::buffer::ScalarBuffer;
use arrow::datatypes::Decimal128Type;
use hashbrown::HashTable;

use super::hash::{as_bytes, canonical, fixed_words, hash_bytes, mix};
use crate::error::Result;

/// The upper half of every word in the range that is set aside.
const RESERVED: i64 = -0x7fff_ffff;
const NULL: i64 = RESERVED << 32;
/// The word of a value that the dictionary has not seen.
const UNSEEN: i64 = NULL + 1;
const FIRST_ENTRY: i64 = NULL + 2;

/// The values of one column that are not their own word.
#[derive(Default)]
pub struct Dictionary {
    entries: HashTable<Entry>,
    bytes: Vec<u8>,
}

struct Entry {
    hash: u64,
    start: usize,
    length: u32,
    number: u32,
}

impl Dictionary {
    /// The column's words, adding its new values.
    pub fn learn(&mut self, column: &ArrayRef) -> Result<ScalarBuffer<i64>> {
        encode(column, &mut |value| {
            let hash = entry_hash(value);
            self.find(hash, value).unwrap_or_else(|| self.insert(hash, value))
        })
    }

    /// The column's words. Values that were never learnt share a word that no learnt value has.
    pub fn look_up(&self, column: &ArrayRef) -> Result<ScalarBuffer<i64>> {
        encode(column, &mut |value| self.find(entry_hash(value), value).unwrap_or(UNSEEN))
    }

    fn find(&self, hash: u64, value: &[u8]) -> Option<i64> {
        let is_value = |entry: &Entry| self.bytes[entry.start..][..entry.length as usize] == *value;
        self.entries.find(hash, is_value).map(|entry| FIRST_ENTRY + i64::from(entry.number))
    }

    fn insert(&mut self, hash: u64, value: &[u8]) -> i64 {
        let number = self.entries.len() as u32;
        let entry = Entry { hash, start: self.bytes.len(), length: value.len() as u32, number };
        self.bytes.extend_from_slice(value);
        self.entries.insert_unique(hash, entry, |entry| entry.hash);
        FIRST_ENTRY + i64::from(number)
    }
}

/// `hashbrown` picks buckets by the low bits, so the better high ones are brought down.
fn entry_hash(value: &[u8]) -> u64 {
    hash_bytes(value).rotate_left(32)
}

fn is_reserved(word: i64) -> bool {
    (word >> 32) as i32 == RESERVED as i32
}

fn encode(column: &ArrayRef, number: &mut dyn FnMut(&[u8]) -> i64) -> Result<ScalarBuffer<i64>> {
    let column = canonical(column);
    let mut integer = |value: i128| match i64::try_from(value) {
        Ok(word) if !is_reserved(word) => word,
        _ => number(&value.to_le_bytes()),
    };
    let mut words: Vec<i64> = if let Some(words) = fixed_words(&column) {
        // Without an early exit this loop is vectorized.
        let any_reserved = words.iter().fold(false, |any, word| any | is_reserved(*word));
        if !any_reserved && column.null_count() == 0 {
            return Ok(words);
        }
        words.iter().map(|word| integer(i128::from(*word))).collect()
    } else if let Some(decimals) = column.as_primitive_opt::<Decimal128Type>() {
        decimals.values().iter().map(|digits| integer(*digits)).collect()
    } else if let Some(strings) = column.as_string_view_opt() {
        encode_strings(strings, number)
    } else {
        as_bytes(&column)?.iter().map(|row| number(row.data())).collect()
    };
    if let Some(nulls) = column.nulls() {
        (!nulls.inner()).set_indices().for_each(|row| words[row] = NULL);
    }
    Ok(words.into())
}

fn encode_strings(strings: &StringViewArray, number: &mut dyn FnMut(&[u8]) -> i64) -> Vec<i64> {
    let views = strings.views();
    let is_short = |view: u128| (view as u32) < 8;
    let own_word = |view: u128| (view >> 32) as i64 | (view as i64) << 56;
    if views.iter().all(|view| is_short(*view)) {
        return views.iter().map(|view| own_word(*view)).collect();
    }
    // Equal views are equal strings, so a column of few values seldom reaches the dictionary.
    let mut recent = [(0u128, 0i64); 256];
    let word = |(row, &view): (usize, &u128)| {
        let slot = &mut recent[(mix(view as u64, (view >> 56) as u64) >> 56) as usize];
        if slot.0 != view {
            let word =
                if is_short(view) { own_word(view) } else { number(strings.value(row).as_bytes()) };
            *slot = (view, word);
        }
        slot.1
    };
    views.iter().enumerate().map(word).collect()
}
