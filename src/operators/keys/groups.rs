//! Numbers the distinct keys of a stream, as GROUP BY and DISTINCT see them.

use super::Numbered;
use super::direct::DirectKeys;
use super::hashed::HashedKeys;
use super::tuples::TupleKeys;
use super::words::Dictionary;
use crate::batch::Batch;
use crate::error::Result;

/// What Trino spends on a group beyond its key and its states.
const GROUP_OVERHEAD: u64 = 16;

/// The slots that the direct tables of one operator may have between them, however few the keys.
const DIRECT_ALLOWANCE: usize = 1 << 22;

pub struct Groups {
    dictionaries: Vec<Dictionary>,
    table: Table,
    trino_bytes: u64,
}

enum Table {
    /// No key columns: all rows are one group, once there is a row.
    Keyless(usize),
    Direct(DirectKeys),
    Hashed(HashedKeys),
    Tuples(TupleKeys),
}

impl Groups {
    /// `siblings` is the number of such tables that the host holds at once.
    pub fn new(columns: usize, siblings: usize) -> Self {
        let table = match columns {
            0 => Table::Keyless(0),
            1 => Table::Direct(DirectKeys::new(DIRECT_ALLOWANCE / siblings)),
            _ => Table::Tuples(TupleKeys::new(columns, 0)),
        };
        let dictionaries = (0..columns).map(|_| Dictionary::default()).collect();
        Self { dictionaries, table, trino_bytes: 0 }
    }

    pub fn len(&self) -> usize {
        match &self.table {
            Table::Keyless(len) => *len,
            Table::Direct(table) => table.len(),
            Table::Hashed(table) => table.len(),
            Table::Tuples(table) => table.len(),
        }
    }

    /// What the keys occupy in Trino.
    pub fn trino_bytes(&self) -> u64 {
        self.trino_bytes
    }

    pub fn trino_bytes_of(keys: &Batch) -> u64 {
        keys.trino_bytes() + GROUP_OVERHEAD * keys.rows as u64
    }

    /// The number of each row's key, and the keys that were new.
    pub fn insert(&mut self, keys: &Batch) -> Result<(Numbered, Batch)> {
        let columns = self.dictionaries.iter_mut().zip(&keys.columns);
        let words: Vec<_> = columns.map(|(known, column)| known.learn(column)).collect::<Result<_>>()?;
        let numbered = match &mut self.table {
            Table::Keyless(len) => {
                let fresh = vec![0; keys.rows.min(1 - *len)];
                *len += fresh.len();
                Numbered { ids: vec![0; keys.rows], fresh }
            }
            Table::Direct(direct) => match direct.insert(&words[0]) {
                Some(numbered) => numbered,
                None => {
                    let mut hashed = HashedKeys::of(direct.entries(), direct.len());
                    let numbered = hashed.insert(&words[0]);
                    self.table = Table::Hashed(hashed);
                    numbered
                }
            },
            Table::Hashed(table) => table.insert(&words[0]),
            Table::Tuples(table) => table.insert(&words),
        };
        let fresh = keys.take(&numbered.fresh.clone().into())?;
        self.trino_bytes += Self::trino_bytes_of(&fresh);
        Ok((numbered, fresh))
    }
}
