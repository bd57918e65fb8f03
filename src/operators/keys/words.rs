//! One 64-bit word for each value of a column, equal exactly where the values' bits are.
//!
//! Numbers, dates and strings of up to seven bytes are their own word. A range of words is set
//! aside for the rest, which a dictionary numbers: NULL, longer values, and the rare number that
//! falls in that range itself.

use arrow::array::{Array, ArrayRef, AsArray, StringViewArray};
use arrow::buffer::ScalarBuffer;
use arrow::datatypes::Decimal128Type;

use super::Numbered;
use super::dictionary::Dictionary;
use super::hash::{as_bytes, fixed_words};
use super::views::number_views;
use crate::error::Result;
use crate::simd;

/// The first word of the range that is set aside.
const NULL: i64 = -0x7fff_ffff << 32;

fn is_reserved(word: i64) -> bool {
    word >> 32 == NULL >> 32
}

fn entry(number: u32) -> i64 {
    NULL + 1 + i64::from(number)
}

/// The column's words, adding its new values to the dictionary.
pub fn learn(dictionary: &mut Dictionary, column: &ArrayRef) -> Result<ScalarBuffer<i64>> {
    let mut words = if let Some(words) = fixed_words(column) {
        let is_narrow = column.data_type().primitive_width() < Some(8);
        if !is_narrow && simd::any(&words, is_reserved) {
            encode_integers(&simd::map(&words, i128::from), dictionary)
        } else if column.null_count() == 0 {
            return Ok(words);
        } else {
            words.to_vec()
        }
    } else if let Some(decimals) = column.as_primitive_opt::<Decimal128Type>() {
        encode_integers(decimals.values(), dictionary)
    } else if let Some(strings) = column.as_string_view_opt() {
        encode_strings(strings, dictionary)
    } else {
        let rows = as_bytes(column)?;
        dictionary
            .insert(&rows.iter().map(|row| row.data()).collect::<Vec<_>>())
            .into_iter()
            .map(entry)
            .collect()
    };
    if let Some(nulls) = column.nulls() {
        (!nulls.inner()).set_indices().for_each(|row| words[row] = NULL);
    }
    Ok(words.into())
}

fn encode_integers(values: &[i128], dictionary: &mut Dictionary) -> Vec<i64> {
    let mut words: Vec<i64> = values.iter().map(|value| *value as i64).collect();
    let needs_entry =
        |row: &usize| i128::from(words[*row]) != values[*row] || is_reserved(words[*row]);
    let rows: Vec<usize> = (0..values.len()).filter(needs_entry).collect();
    let bytes: Vec<&[u8]> = rows.iter().map(|row| bytemuck::bytes_of(&values[*row])).collect();
    rows.iter()
        .zip(dictionary.insert(&bytes))
        .for_each(|(row, number)| words[*row] = entry(number));
    words
}

fn encode_strings(strings: &StringViewArray, dictionary: &mut Dictionary) -> Vec<i64> {
    let views: &[u128] = strings.views();
    let is_long = |view: u128| view as u32 >= 8;
    let own_word = |view: u128| (view >> 32) as i64 | (view as i64) << 56;
    if !simd::any(views, is_long) {
        return simd::map(views, own_word);
    }
    let mut words_of = |rows: &mut dyn Iterator<Item = usize>| {
        let mut long: Vec<&[u8]> = Vec::with_capacity(rows.size_hint().0);
        // No string's own word is negative, so those can mark a place in `long` meanwhile.
        let word = |row: usize| match views[row] {
            view if is_long(view) => {
                long.push(strings.value(row).as_bytes());
                -(long.len() as i64)
            }
            view => own_word(view),
        };
        let mut words: Vec<i64> = rows.map(word).collect();
        let numbers = dictionary.insert(&long);
        words
            .iter_mut()
            .filter(|word| **word < 0)
            .for_each(|word| *word = entry(numbers[!*word as usize]));
        words
    };
    match number_views(views) {
        Some(Numbered { ids, fresh }) => {
            let words = words_of(&mut fresh.iter().map(|row| *row as usize));
            ids.iter().map(|id| words[*id as usize]).collect()
        }
        None => words_of(&mut (0..views.len())),
    }
}
