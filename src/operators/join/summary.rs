//! Build columns that a probe need not fetch, because the total above it barely reads them.
//!
//! A build row lies anywhere in its table, so fetching its string misses the cache twice. Every row
//! is still output, with something cheaper in that column's place, and no count or total changes.

use std::sync::Arc;

use arrow::array::{Array, ArrayRef, UInt32Array};
use arrow::buffer::NullBuffer;

use super::BuildTable;
use crate::error::Result;
use crate::simd;

/// All that a total does with a column.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Summary {
    /// `count`, which reads only whether a value is NULL.
    Count,
    /// `min` or `max` of strings, which mostly reads only their codes.
    Extreme,
}

impl Summary {
    /// What stands for a column's values in these rows.
    pub(super) fn stand_in(
        self,
        table: &BuildTable,
        column: usize,
        rows: &UInt32Array,
    ) -> Result<ArrayRef> {
        match (self, table.rows.columns[column].nulls()) {
            (Self::Extreme, _) => table.coded(column)?.at(rows),
            (Self::Count, None) => Ok(Arc::new(rows.clone())),
            (Self::Count, Some(nulls)) => {
                let is_valid =
                    |row: u32| (row as usize) < nulls.len() && nulls.is_valid(row as usize);
                let valid = NullBuffer::new(simd::bits(rows.values(), is_valid));
                let nulls = NullBuffer::union(rows.nulls(), Some(&valid));
                Ok(Arc::new(UInt32Array::new(rows.values().clone(), nulls)))
            }
        }
    }
}
