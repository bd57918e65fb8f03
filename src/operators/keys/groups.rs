//! Numbers the distinct keys of a stream, as GROUP BY and DISTINCT see them.

use arrow::array::{Array, AsArray};
use arrow::buffer::ScalarBuffer;

use super::Numbered;
use super::dictionary::Dictionary;
use super::direct::{DirectKeys, SeenKeys};
use super::equality::canonical_columns;
use super::hashed::HashedKeys;
use super::pairs::PairKeys;
use super::runs::number_runs;
use super::tuples::TupleKeys;
use super::views::number_views;
use super::words::learn;
use crate::batch::Batch;
use crate::error::Result;
use crate::operators::footprint;
use crate::plan::Type;

/// The slots that the direct tables of one operator may have between them, however few the keys.
const DIRECT_ALLOWANCE: usize = 1 << 22;

pub struct Groups {
    types: Vec<Type>,
    dictionaries: Vec<Dictionary>,
    table: GroupTable,
    len: usize,
    /// The size of the keys in Trino's pages.
    data_bytes: u64,
}

enum GroupTable {
    /// No key columns: all rows are one group.
    Keyless,
    Direct(DirectKeys),
    Seen(SeenKeys),
    Pairs(PairKeys),
    Hashed(HashedKeys),
    Tuples(TupleKeys),
}

impl GroupTable {
    fn insert(&mut self, words: &[ScalarBuffer<i64>], rows: usize, len: usize) -> Numbered {
        let outgrown = match self {
            Self::Keyless => {
                return Numbered { ids: vec![0; rows], fresh: vec![0; rows.min(1 - len)] };
            }
            Self::Hashed(table) => {
                let numbered = table.insert(&words[0]);
                // Keys that came from all over their range may have filled it in since.
                let has_doubled = table.keys().len().leading_zeros() < len.leading_zeros();
                let mut direct = DirectKeys::new(0);
                if has_doubled && direct.insert(table.keys()).is_some() {
                    *self = Self::Direct(direct);
                }
                return numbered;
            }
            Self::Tuples(table) => return table.insert(words),
            Self::Direct(table) => table.insert(&words[0]).ok_or_else(|| vec![table.keys().into()]),
            Self::Seen(table) => table.insert(&words[0]).ok_or_else(|| vec![table.keys().into()]),
            Self::Pairs(table) => table.insert(&words[0], &words[1]).ok_or_else(|| table.keys()),
        };
        outgrown.unwrap_or_else(|known| {
            *self = if let [keys] = known.as_slice() {
                let mut table = HashedKeys::default();
                table.insert(keys);
                Self::Hashed(table)
            } else {
                let mut table = TupleKeys::new(known.len());
                table.insert(&known);
                Self::Tuples(table)
            };
            self.insert(words, rows, len)
        })
    }
}

impl Groups {
    /// `siblings` is the number of such tables that the host holds at once.
    pub fn new(types: Vec<Type>, siblings: usize) -> Self {
        let columns = types.len();
        let table = match columns {
            0 => GroupTable::Keyless,
            1 => GroupTable::Direct(DirectKeys::new(DIRECT_ALLOWANCE / siblings)),
            2 => GroupTable::Pairs(PairKeys::default()),
            _ => GroupTable::Tuples(TupleKeys::new(columns)),
        };
        let dictionaries = (0..columns).map(|_| Dictionary::default()).collect();
        Self { types, dictionaries, table, len: 0, data_bytes: 0 }
    }

    /// Like [`Self::new`], for a caller that reads only which keys are new, not their numbers.
    pub fn unnumbered(types: Vec<Type>, siblings: usize) -> Self {
        let mut groups = Self::new(types, siblings);
        if groups.types.len() == 1 {
            groups.table = GroupTable::Seen(SeenKeys::new(DIRECT_ALLOWANCE / siblings));
        }
        groups
    }

    pub fn len(&self) -> usize {
        self.len
    }

    /// What the keys occupy in Trino.
    pub fn trino_bytes(&self) -> u64 {
        footprint::groups_bytes(&self.types, self.len as u64, self.data_bytes)
    }

    /// The number of each row's key, and the keys that were new.
    pub fn insert(&mut self, keys: &Batch) -> Result<(Numbered, Batch)> {
        let copies = match keys.columns.as_slice() {
            [column] if column.null_count() == 0 => {
                column.as_string_view_opt().and_then(|it| number_views(it.views()))
            }
            [_, _, _, ..] => number_runs(keys),
            _ => None,
        };
        let Some(Numbered { mut ids, fresh: firsts }) = copies else {
            return self.insert_each(keys);
        };
        let (mut numbered, fresh) = self.insert_each(&keys.take(&firsts.clone().into())?)?;
        numbered.fresh.iter_mut().for_each(|row| *row = firsts[*row as usize]);
        if !numbered.ids.is_empty() {
            ids.iter_mut().for_each(|id| *id = numbered.ids[*id as usize]);
            numbered.ids = ids;
        }
        Ok((numbered, fresh))
    }

    fn insert_each(&mut self, keys: &Batch) -> Result<(Numbered, Batch)> {
        let columns =
            self.dictionaries.iter_mut().zip(canonical_columns(&keys.columns, &self.types));
        let words: Vec<_> =
            columns.map(|(known, column)| learn(known, &column)).collect::<Result<_>>()?;
        let numbered = self.table.insert(&words, keys.rows, self.len);
        self.len += numbered.fresh.len();
        let fresh = keys.take(&numbered.fresh.clone().into())?;
        self.data_bytes += fresh.trino_bytes();
        Ok((numbered, fresh))
    }
}
