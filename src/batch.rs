//! The unit in which rows travel, and their size by Trino's reckoning.

use std::ops::Range;
use std::sync::Arc;

use arrow::array::{Array, ArrayRef, AsArray, BooleanArray, UInt32Array};
use arrow::compute::{FilterBuilder, concat, take};
use arrow::datatypes::{DataType, IntervalUnit};
use rayon::prelude::*;

use crate::control::Control;
use crate::error::Result;

/// The rows that a source or an operator aims to put in a batch: few enough to stay in cache.
pub const BATCH_ROWS: usize = 8192;

/// What a string takes in a Trino page beside its text: a null flag and an offset.
pub const STRING_OVERHEAD: u64 = 5;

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

    /// Adds columns on the right.
    pub fn with(mut self, columns: impl IntoIterator<Item = ArrayRef>) -> Self {
        self.columns.extend(columns);
        self
    }

    /// Joins batches of one layout. There must be at least one.
    pub fn concat(batches: &[Self]) -> Result<Self> {
        let columns =
            (0..batches[0].columns.len()).map(|column| Self::concat_column(batches, column));
        Ok(Self::new(columns.collect::<Result<_, _>>()?, batches.iter().map(|b| b.rows).sum()))
    }

    /// Like [`Self::concat`], on all threads.
    pub fn concat_large(batches: &[Self]) -> Result<Self> {
        let rows = batches.iter().map(|batch| batch.rows).sum();
        batches[0].remade(rows, &|column| Self::concat_column(batches, column))
    }

    /// Like [`Self::take`], on all threads.
    pub fn take_large(&self, indices: &UInt32Array) -> Result<Self> {
        self.remade(indices.len(), &|column| Ok(take(&self.columns[column], indices, None)?))
    }

    /// A batch of as many columns, which are made by their positions. The threads share them out.
    fn remade(
        &self,
        rows: usize,
        make: &(dyn Fn(usize) -> Result<ArrayRef> + Sync),
    ) -> Result<Self> {
        let together = if rows < BATCH_ROWS { usize::MAX } else { 1 };
        let columns = (0..self.columns.len()).into_par_iter().with_min_len(together).map(make);
        Ok(Self::new(columns.collect::<Vec<_>>().into_iter().collect::<Result<_>>()?, rows))
    }

    fn concat_column(batches: &[Self], column: usize) -> Result<ArrayRef> {
        let parts: Vec<_> = batches.iter().map(|batch| batch.columns[column].as_ref()).collect();
        Ok(concat(&parts)?)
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

    /// Roughly what a copy of the batch would take on the host. Copies share long strings.
    pub fn host_bytes(&self) -> u64 {
        self.columns.iter().map(|column| host_bytes_in(column, 0..self.rows)).sum()
    }

    /// Copies the strings into buffers of their own, so that a few rows do not keep alive the
    /// large batch that they were taken from.
    pub fn compact(self) -> Self {
        Self::new(self.columns.into_iter().map(compact).collect(), self.rows)
    }
}

fn compact(column: ArrayRef) -> ArrayRef {
    match column.as_string_view_opt() {
        Some(strings) if !strings.data_buffers().is_empty() => Arc::new(strings.gc()),
        _ => column,
    }
}

/// For values that were picked out of so many. If they are few, whatever holds them would hold the
/// strings of all that were dropped, so they are copied.
pub fn picked_from(rows: usize, column: ArrayRef) -> ArrayRef {
    if column.len() * 16 < rows { compact(column) } else { column }
}

/// The values at `indices`, which may name one value many times. Each copy of an array has its own
/// elements, so the memory guard is asked first.
pub fn repeat(column: &ArrayRef, indices: &UInt32Array, control: &Control) -> Result<ArrayRef> {
    if column.data_type().is_nested() {
        let rows = indices.iter().flatten().map(|row| row as usize);
        control.check_room_for(rows.map(|row| host_bytes_in(column, row..row + 1)).sum())?;
    }
    Ok(take(column, indices, None)?)
}

fn host_bytes_in(array: &dyn Array, rows: Range<usize>) -> u64 {
    const STRING_VIEW: usize = 16;
    if let Some(lists) = array.as_list_opt::<i32>() {
        let offsets = lists.value_offsets();
        let elements = offsets[rows.start] as usize..offsets[rows.end] as usize;
        4 * rows.len() as u64 + host_bytes_in(lists.values(), elements)
    } else if let Some(row_values) = array.as_struct_opt() {
        row_values.columns().iter().map(|field| host_bytes_in(field, rows.clone())).sum()
    } else {
        (rows.len() * array.data_type().primitive_width().unwrap_or(STRING_VIEW)) as u64
    }
}

/// What the values would occupy in a Trino page: a null flag each, plus their width, or an offset
/// and their contents.
pub fn trino_bytes(array: &dyn Array) -> u64 {
    trino_bytes_in(array, 0..array.len())
}

pub fn trino_bytes_in(array: &dyn Array, rows: Range<usize>) -> u64 {
    let count = rows.len() as u64;
    match array.data_type() {
        DataType::Utf8View | DataType::BinaryView => {
            let views = match array.as_string_view_opt() {
                Some(strings) => strings.views(),
                None => array.as_binary_view().views(),
            };
            let lengths = views[rows.clone()].iter().map(|view| u64::from(*view as u32));
            let contents: u64 = match array.nulls() {
                None => lengths.sum(),
                Some(nulls) => {
                    lengths.zip(rows).map(|(len, row)| len * u64::from(nulls.is_valid(row))).sum()
                }
            };
            STRING_OVERHEAD * count + contents
        }
        DataType::List(_) => {
            let lists = array.as_list::<i32>();
            let offsets = lists.value_offsets();
            let elements = offsets[rows.start] as usize..offsets[rows.end] as usize;
            5 * count + trino_bytes_in(lists.values(), elements)
        }
        DataType::Struct(_) => {
            let fields = array.as_struct().columns().iter();
            count + fields.map(|field| trino_bytes_in(field, rows.clone())).sum::<u64>()
        }
        other => count * trino_width(other).expect("every other type has a fixed width"),
    }
}

/// The same for one value, where all values of the type take alike.
pub fn trino_width(ty: &DataType) -> Option<u64> {
    match ty {
        DataType::Decimal128(precision, _) if *precision <= 18 => Some(9),
        // Trino packs a zone into the word of its instant.
        DataType::Interval(IntervalUnit::MonthDayNano) => Some(9),
        DataType::FixedSizeBinary(width) => Some(1 + *width as u64),
        DataType::Boolean => Some(2),
        other => other.primitive_width().map(|width| 1 + width as u64),
    }
}
