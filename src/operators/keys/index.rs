//! A fixed set of keys, built once from all of them and so in the form that suits them best.

use std::cmp::Reverse;

use arrow::array::Array;
use arrow::buffer::{BooleanBuffer, NullBuffer, ScalarBuffer};

use super::bucketed::BucketedKeys;
use super::columns::KeyColumns;
use super::ranked::RankedKeys;
use super::shared::SharedKeys;
use super::stretches::threads_for;
use super::{MISSING, in_parallel};
use crate::batch::Batch;
use crate::error::Result;
use crate::plan::Type;
use crate::simd;

/// Up to this many possible values per key, a bitmap is smaller than twice a hash table.
const RANKED_SPAN_PER_KEY: u64 = 256;

/// The span that the bitmaps of one operator may cover between them, however few the keys.
const RANKED_ALLOWANCE: u64 = 1 << 23;

/// Buckets take longer to fill than a hash table, which this many lookups of each key repay.
const LOOKUPS_FOR_BUCKETS: u64 = 3;

/// What an index is made for.
#[derive(Clone, Copy)]
pub struct IndexUse {
    /// How many such indexes the host holds at once.
    pub siblings: usize,
    /// About the most keys that will be looked up in them all.
    pub lookups: u64,
}

pub struct KeyIndex {
    types: Vec<Type>,
    table: IndexTable,
}

/// From the quickest to the most general.
enum IndexTable {
    Ranked(Packing, RankedKeys),
    Bucketed(Packing, BucketedKeys),
    Shared(SharedKeys),
}

impl KeyIndex {
    /// The index of one or more key columns without NULLs, and the number of each row's key.
    pub fn build(keys: &Batch, types: &[Type], usage: IndexUse) -> Result<(Self, Vec<u32>)> {
        let columns = KeyColumns::new(keys, types)?;
        let (table, ids) = match IndexTable::of_integers(&columns, usage) {
            Some(built) => built,
            None => {
                let (table, ids) = SharedKeys::new(columns);
                (IndexTable::Shared(table), ids)
            }
        };
        Ok((Self { types: types.to_vec(), table }, ids))
    }

    /// The number of distinct keys.
    pub fn len(&self) -> usize {
        match &self.table {
            IndexTable::Ranked(_, table) => table.len(),
            IndexTable::Bucketed(_, table) => table.len(),
            IndexTable::Shared(table) => table.len(),
        }
    }

    /// The number of each row's key, or [`MISSING`].
    pub fn find(&self, keys: &Batch) -> Result<Vec<u32>> {
        let columns = KeyColumns::new(keys, &self.types)?;
        let mut ids = match &self.table {
            IndexTable::Ranked(packing, table) => table.find(&packing.pack(&columns)),
            IndexTable::Bucketed(packing, table) => table.find(&packing.pack(&columns)),
            IndexTable::Shared(table) => table.find(&columns),
        };
        if let Some(nulls) = nulls_of(keys) {
            (!nulls.inner()).set_indices().for_each(|row| ids[row] = MISSING);
        }
        Ok(ids)
    }

    /// Whether it is sure to have every integer from `low` to `high`.
    pub fn covers(&self, (low, high): (i64, i64)) -> bool {
        matches!(&self.table, IndexTable::Ranked(_, table) if table.covers(low, high))
    }

    pub fn contains(&self, keys: &Batch) -> Result<BooleanBuffer> {
        match &self.table {
            IndexTable::Ranked(packing, table) if nulls_of(keys).is_none() => {
                Ok(table.contains(&packing.pack(&KeyColumns::new(keys, &self.types)?)))
            }
            _ => Ok(simd::bits(&self.find(keys)?, |id| id != MISSING)),
        }
    }
}

/// The rows that have a NULL in any column, if there are some.
fn nulls_of(keys: &Batch) -> Option<NullBuffer> {
    let each = keys.columns.iter().filter(|it| it.null_count() > 0).map(|it| it.nulls());
    each.fold(None, |all, one| NullBuffer::union(all.as_ref(), one))
}

impl IndexTable {
    /// Nothing, unless the keys are integers that lie close enough together.
    fn of_integers(
        columns: &KeyColumns,
        IndexUse { siblings, lookups }: IndexUse,
    ) -> Option<(Self, Vec<u32>)> {
        let packing = Packing::fitting(columns)?;
        let (rows, first, span) = (columns.rows as u64, packing.first(), packing.span());
        let allowed = (RANKED_SPAN_PER_KEY * rows).max(RANKED_ALLOWANCE / siblings as u64);
        if span > allowed && lookups < LOOKUPS_FOR_BUCKETS * rows * siblings as u64 {
            return None;
        }
        let (keys, threads) = (packing.pack(columns), threads_for(columns.rows, siblings));
        if span <= allowed {
            let table = RankedKeys::new(&keys, first, span, threads);
            let ids = in_parallel(keys.len(), &|rows| table.find(&keys[rows]));
            return Some((Self::Ranked(packing, table), ids));
        }
        let table = BucketedKeys::new(&keys, first, span, threads)?;
        let ids = in_parallel(keys.len(), &|rows| table.find(&keys[rows]));
        Some((Self::Bucketed(packing, table), ids))
    }
}

/// Several words as the digits of one, where the product of their spans fits.
struct Packing {
    /// The widest first. That column is the likeliest to be in order, and then so are the keys.
    digits: Vec<Digit>,
}

#[derive(Clone, Copy)]
struct Digit {
    column: usize,
    low: i64,
    span: u64,
}

impl Packing {
    fn fitting(columns: &KeyColumns) -> Option<Self> {
        if !columns.strings.is_empty() {
            return None;
        }
        let digit = |(column, words): (usize, &ScalarBuffer<i64>)| {
            let (low, high) = simd::bounds(words).unwrap_or_default();
            Some(Digit { column, low, span: high.abs_diff(low).checked_add(1)? })
        };
        let mut digits: Vec<_> =
            columns.words.iter().enumerate().map(digit).collect::<Option<_>>()?;
        digits.sort_by_key(|digit| Reverse(digit.span));
        digits
            .iter()
            .try_fold(1i64, |product, digit| product.checked_mul(digit.span.try_into().ok()?))?;
        Some(Self { digits })
    }

    /// The least that a packed key can be. A lone word is left as it is.
    fn first(&self) -> i64 {
        if let [digit] = self.digits[..] { digit.low } else { 0 }
    }

    fn span(&self) -> u64 {
        self.digits.iter().map(|digit| digit.span).product()
    }

    /// A key with a word outside its span becomes -1, which no key within them does.
    fn pack(&self, columns: &KeyColumns) -> ScalarBuffer<i64> {
        if let [words] = &columns.words[..] {
            return words.clone();
        }
        let pack = |rows: std::ops::Range<usize>| {
            let mut packed = vec![0i64; rows.len()];
            for &Digit { column, low, span } in &self.digits {
                simd::update(
                    &mut packed,
                    &columns.words[column][rows.clone()],
                    move |key, word| {
                        let digit = word.wrapping_sub(low);
                        let inside = ((digit as u64) < span) & (*key >= 0);
                        *key = if inside { *key * span as i64 + digit } else { -1 };
                    },
                );
            }
            packed
        };
        in_parallel(columns.rows, &pack).into()
    }
}
