//! A fixed set of keys, built once from all of them and so in the form that suits them best.

use arrow::buffer::{BooleanBuffer, ScalarBuffer};

use super::dictionary::Dictionary;
use super::equality::canonical_columns;
use super::hashed::HashedKeys;
use super::ranked::RankedKeys;
use super::tuples::TupleKeys;
use super::words::{learn, look_up};
use super::{MISSING, bounds};
use crate::batch::Batch;
use crate::error::Result;
use crate::plan::Type;
use crate::simd;

/// Up to this many possible values per key, a bitmap is smaller than twice a hash table.
const RANKED_SPAN_PER_KEY: u64 = 256;

/// The span that the bitmaps of one operator may cover between them, however few the keys.
const RANKED_ALLOWANCE: u64 = 1 << 22;

pub struct KeyIndex {
    types: Vec<Type>,
    dictionaries: Vec<Dictionary>,
    packing: Option<Packing>,
    table: IndexTable,
}

enum IndexTable {
    Ranked(RankedKeys),
    Hashed(HashedKeys),
    Tuples(TupleKeys),
}

impl KeyIndex {
    /// The index of one or more key columns, and the number of each row's key. `siblings` is the
    /// number of such indexes that the host holds at once.
    pub fn build(keys: &Batch, types: &[Type], siblings: usize) -> Result<(Self, Vec<u32>)> {
        let mut dictionaries: Vec<_> = keys.columns.iter().map(|_| Dictionary::default()).collect();
        let columns = dictionaries.iter_mut().zip(canonical_columns(&keys.columns, types));
        let mut words: Vec<_> =
            columns.map(|(known, column)| learn(known, &column)).collect::<Result<_>>()?;
        let packing = if words.len() > 1 { Packing::fitting(&words) } else { None };
        if let Some(packing) = &packing {
            words = vec![packing.pack(&words)];
        }
        let (table, ids) = match words.as_slice() {
            [words] => IndexTable::of_words(words, siblings),
            columns => {
                let mut table = TupleKeys::new(columns.len(), keys.rows);
                let ids = table.insert(columns).ids;
                (IndexTable::Tuples(table), ids)
            }
        };
        Ok((Self { types: types.to_vec(), dictionaries, packing, table }, ids))
    }

    /// The number of distinct keys.
    pub fn len(&self) -> usize {
        match &self.table {
            IndexTable::Ranked(table) => table.len(),
            IndexTable::Hashed(table) => table.len(),
            IndexTable::Tuples(table) => table.len(),
        }
    }

    /// The number of each row's key, or [`MISSING`].
    pub fn find(&self, keys: &Batch) -> Result<Vec<u32>> {
        let words = self.words(keys)?;
        Ok(match &self.table {
            IndexTable::Ranked(table) => table.find(&words[0]),
            IndexTable::Hashed(table) => table.find(&words[0]),
            IndexTable::Tuples(table) => table.find(&words),
        })
    }

    pub fn contains(&self, keys: &Batch) -> Result<BooleanBuffer> {
        if let IndexTable::Ranked(table) = &self.table {
            return Ok(table.contains(&self.words(keys)?[0]));
        }
        Ok(simd::bits(&self.find(keys)?, |id| id != MISSING))
    }

    fn words(&self, keys: &Batch) -> Result<Vec<ScalarBuffer<i64>>> {
        let columns = self.dictionaries.iter().zip(canonical_columns(&keys.columns, &self.types));
        let words: Vec<_> =
            columns.map(|(known, column)| look_up(known, &column)).collect::<Result<_>>()?;
        Ok(match &self.packing {
            Some(packing) => vec![packing.pack(&words)],
            None => words,
        })
    }
}

impl IndexTable {
    fn of_words(words: &[i64], siblings: usize) -> (Self, Vec<u32>) {
        let (low, high) = bounds(words).unwrap_or_default();
        let allowed =
            (RANKED_SPAN_PER_KEY * words.len() as u64).max(RANKED_ALLOWANCE / siblings as u64);
        if high.abs_diff(low) < allowed {
            let table = RankedKeys::new(words, low, high.abs_diff(low) + 1);
            let ids = table.find(words);
            return (Self::Ranked(table), ids);
        }
        let mut table = HashedKeys::default();
        table.reserve(words.len());
        let ids = table.insert(words).ids;
        (Self::Hashed(table), ids)
    }
}

/// Several words as the digits of one, where the product of their spans fits.
struct Packing {
    /// The least word and the span of each column.
    digits: Vec<(i64, u64)>,
}

impl Packing {
    fn fitting(columns: &[ScalarBuffer<i64>]) -> Option<Self> {
        let digit = |words: &ScalarBuffer<i64>| {
            let (low, high) = bounds(words)?;
            Some((low, high.abs_diff(low).checked_add(1)?))
        };
        let digits: Vec<_> = columns.iter().map(digit).collect::<Option<_>>()?;
        digits
            .iter()
            .try_fold(1i64, |product, (_, span)| product.checked_mul((*span).try_into().ok()?))?;
        Some(Self { digits })
    }

    /// A key with a word outside its span becomes -1, which no key within them does.
    fn pack(&self, columns: &[ScalarBuffer<i64>]) -> ScalarBuffer<i64> {
        let mut packed = vec![0i64; columns[0].len()];
        for (&(low, span), words) in self.digits.iter().zip(columns) {
            simd::update(&mut packed, words, move |key, word| {
                let digit = word.wrapping_sub(low);
                let inside = ((digit as u64) < span) & (*key >= 0);
                *key = if inside { *key * span as i64 + digit } else { -1 };
            });
        }
        packed.into()
    }
}
