//! The unit in which rows travel, and their size by Trino's reckoning.

use arrow::array::{Array, ArrayRef, AsArray, BooleanArray, UInt32Array};
use arrow::compute::{FilterBuilder, concat, take};
use arrow::datatypes::DataType;

use crate::error::Result;

/// The rows that a source or an operator aims to put in a batch: few enough to stay in cache.
pub const BATCH_ROWS: usize = 8192;

/// Some rows, column by column. The row count stands apart because there may be no columns.
#[derive(Clone, Debug, Default)]
pub struct Batch {
    pub columns: Vec<ArrayRef>,
    pub rows: usize,
}

impl Batch {
    pub fn new(columns: Vec<ArrayRef>, rows: usize) -> Self {
        debug_assert!(columns.iter().all(|column| column.len() == rows));
        Self { columns, rows }
    }

    /// Joins batches of one layout. There must be at least one.
    pub fn concat(batches: &[Self]) -> Result<Self> {
        let columns = (0..batches[0].columns.len()).map(|index| {
            let parts: Vec<_> = batches.iter().map(|b| b.columns[index].as_ref()).collect();
            concat(&parts)
        });
        Ok(Self::new(columns.collect::<Result<_, _>>()?, batches.iter().map(|b| b.rows).sum()))
    }

    pub fn project(&self, columns: &[usize]) -> Self {
        Self::new(columns.iter().map(|&index| self.columns[index].clone()).collect(), self.rows)
    }

    pub fn slice(&self, offset: usize, rows: usize) -> Self {
        Self::new(self.columns.iter().map(|column| column.slice(offset, rows)).collect(), rows)
    }

    /// The rows in slices of at most [`BATCH_ROWS`].
    pub fn chunks(self) -> impl Iterator<Item = Self> {
        (0..self.rows)
            .step_by(BATCH_ROWS)
            .map(move |start| self.slice(start, BATCH_ROWS.min(self.rows - start)))
    }

    /// The rows at `indices`; a null index gives a row of nulls.
    pub fn take(&self, indices: &UInt32Array) -> Result<Self> {
        let columns = self.columns.iter().map(|column| take(column, indices, None));
        Ok(Self::new(columns.collect::<Result<_, _>>()?, indices.len()))
    }

    /// The rows where `mask` is true.
    pub fn filter(&self, mask: &BooleanArray) -> Result<Self> {
        let mut builder = FilterBuilder::new(mask);
        if self.columns.len() > 1 {
            builder = builder.optimize();
        }
        let predicate = builder.build();
        let columns = self.columns.iter().map(|column| predicate.filter(column));
        Ok(Self::new(columns.collect::<Result<_, _>>()?, predicate.count()))
    }

    pub fn trino_bytes(&self) -> u64 {
        self.columns.iter().map(|column| trino_bytes(column)).sum()
    }
}

/// What the values would occupy in a Trino page: a null flag each, plus their width, or an offset
/// and their contents.
pub fn trino_bytes(array: &dyn Array) -> u64 {
    let rows = array.len() as u64;
    match array.data_type() {
        DataType::Utf8View => {
            let strings = array.as_string_view();
            let lengths = strings.views().iter().map(|view| u64::from(*view as u32));
            let contents: u64 = match strings.nulls() {
                None => lengths.sum(),
                Some(valid) => lengths.zip(valid).map(|(len, valid)| len * u64::from(valid)).sum(),
            };
            5 * rows + contents
        }
        DataType::List(_) => {
            let lists = array.as_list::<i32>();
            let offsets = lists.value_offsets();
            let (first, end) = (offsets[0] as usize, offsets[lists.len()] as usize);
            5 * rows + trino_bytes(&lists.values().slice(first, end - first))
        }
        DataType::Struct(_) => {
            rows + array.as_struct().columns().iter().map(|field| trino_bytes(field)).sum::<u64>()
        }
        DataType::Decimal128(precision, _) if *precision <= 18 => 9 * rows,
        other => (1 + other.primitive_width().unwrap_or(1) as u64) * rows,
    }
}
