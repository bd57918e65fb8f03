//! The hash that routes rows. It is our own, so that a row goes to the same worker on every host
//! and in every release.

use arrow::array::{Array, ArrayRef, AsArray, ByteView, MAX_INLINE_VIEW_LEN};
use arrow::buffer::{Buffer, ScalarBuffer};
use arrow::datatypes::Decimal128Type;
use arrow::row::{RowConverter, Rows, SortField};

use super::equality::canonical_columns;
use crate::batch::Batch;
use crate::error::Result;
use crate::plan::Type;
use crate::simd;

const NULL_WORD: u64 = 0x6e75_6c6c_6e75_6c6c;

/// Folds a word into a hash.
#[inline]
pub fn mix(hash: u64, word: u64) -> u64 {
    let product = (hash ^ word).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    (product ^ (product >> 32)).wrapping_mul(0x94d0_49bb_1331_11eb)
}

#[inline(always)]
pub fn hash_bytes(seed: u64, bytes: &[u8]) -> u64 {
    let length = bytes.len() as u64;
    let start = mix(seed << 32, length);
    match bytes.last_chunk() {
        // The last word may overlap the one before it, which is quicker than padding it.
        Some(last) => {
            let add =
                |hash: u64, word: &[u8; 8]| mix(hash.rotate_left(29), u64::from_le_bytes(*word));
            add(bytes[..bytes.len() - 1].as_chunks().0.iter().fold(start, add), last)
        }
        None => mix(start, bytes.iter().fold(length, |word, byte| word << 8 | u64::from(*byte))),
    }
}

/// A hash of the string of one of Arrow's views.
#[inline(always)]
pub fn hash_view(view: u128, buffers: &[Buffer]) -> u64 {
    let ByteView { length, buffer_index, offset, .. } = view.into();
    if length <= MAX_INLINE_VIEW_LEN {
        return mix(0, view as u64) ^ (view >> 64) as u64;
    }
    hash_bytes(0, &buffers[buffer_index as usize][offset as usize..][..length as usize])
}

/// What `f` makes of the hash of each row. One key of plain integers takes a single pass.
pub fn map_hashes<T>(keys: &Batch, types: &[Type], f: impl Fn(u64) -> T) -> Result<Vec<T>> {
    let keys = &Batch::new(canonical_columns(&keys.columns, types), keys.rows);
    let words = match keys.columns.as_slice() {
        [column] if column.null_count() == 0 => fixed_words(column),
        _ => None,
    };
    Ok(match words {
        Some(words) => simd::map(&words, move |word| f(mix(0, word as u64))),
        None => simd::map(&hash_rows(keys)?, f),
    })
}

/// A hash of each row, equal wherever the keys have the same bits. Its high bits are the best.
fn hash_rows(keys: &Batch) -> Result<Vec<u64>> {
    let mut hashes = vec![0; keys.rows];
    for column in &keys.columns {
        if let Some(words) = fixed_words(column) {
            match column.null_count() {
                0 => {
                    simd::update(&mut hashes, &words, |hash, word| *hash = mix(*hash, word as u64))
                }
                _ => absorb(&mut hashes, column, words.iter().map(|word| *word as u64)),
            }
        } else if let Some(strings) = column.as_string_view_opt() {
            let word = |view: &u128| hash_view(*view, strings.data_buffers());
            absorb(&mut hashes, column, strings.views().iter().map(word));
        } else if let Some(decimals) = column.as_primitive_opt::<Decimal128Type>() {
            let word = |digits: &i128| mix(0, (digits >> 64) as u64) ^ *digits as u64;
            absorb(&mut hashes, column, decimals.values().iter().map(word));
        } else {
            absorb(
                &mut hashes,
                column,
                as_bytes(column)?.iter().map(|row| hash_bytes(0, row.data())),
            );
        }
    }
    Ok(hashes)
}

fn absorb(hashes: &mut [u64], column: &ArrayRef, words: impl Iterator<Item = u64>) {
    let rows = hashes.iter_mut().zip(words);
    match column.nulls() {
        None => rows.for_each(|(hash, word)| *hash = mix(*hash, word)),
        Some(nulls) => rows.zip(nulls).for_each(|((hash, word), valid)| {
            *hash = mix(*hash, if valid { word } else { NULL_WORD });
        }),
    }
}

/// The bits of each value, for a type of at most 64 bits.
pub fn fixed_words(column: &ArrayRef) -> Option<ScalarBuffer<i64>> {
    fn values<T: arrow::datatypes::ArrowNativeType>(column: &ArrayRef) -> ScalarBuffer<T> {
        let data = column.to_data();
        ScalarBuffer::new(data.buffers()[0].clone(), data.offset(), data.len())
    }
    if let Some(booleans) = column.as_boolean_opt() {
        return Some(booleans.values().iter().map(i64::from).collect());
    }
    match column.data_type().primitive_width()? {
        1 => Some(values::<i8>(column).iter().map(|value| i64::from(*value)).collect()),
        2 => Some(values::<i16>(column).iter().map(|value| i64::from(*value)).collect()),
        4 => Some(simd::map(&values::<i32>(column), i64::from).into()),
        8 => Some(values(column)),
        _ => None,
    }
}

/// Values as byte strings that compare as they do.
pub fn as_bytes(column: &ArrayRef) -> Result<Rows> {
    let converter = RowConverter::new(vec![SortField::new(column.data_type().clone())])?;
    Ok(converter.convert_columns(std::slice::from_ref(column))?)
}
