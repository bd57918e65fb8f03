//! Joins a receiver's parts of many pages into one batch.
//!
//! On hundreds of workers a part is a few dozen rows, and making an Arrow slice of each column
//! of each costs more than copying it.

use std::ops::Range;
use std::sync::Arc;

use arrow::array::{
    Array, ArrayRef, AsArray, PrimitiveArray, StringViewBuilder, downcast_primitive,
};
use arrow::compute::concat;
use arrow::datatypes::{ArrowPrimitiveType, DataType};

use crate::batch::{Batch, STRING_OVERHEAD, trino_bytes_in};
use crate::error::Result;

const LARGEST_BLOCK: u64 = 1 << 20;

pub type PagePart<'a> = (&'a Batch, Range<usize>);

/// There must be at least one.
pub fn join(parts: &[PagePart<'_>]) -> Result<Batch> {
    let rows = parts.iter().map(|(_, rows)| rows.len()).sum();
    if let [(batch, part)] = parts {
        return Ok(batch.slice(part.start, rows));
    }
    let columns = (0..parts[0].0.columns.len()).map(|column| join_column(parts, column, rows));
    Ok(Batch::new(columns.collect::<Result<_>>()?, rows))
}

fn join_column(parts: &[PagePart<'_>], column: usize, rows: usize) -> Result<ArrayRef> {
    let columns = || parts.iter().map(|(batch, rows)| (&batch.columns[column], rows.clone()));
    let sliced = || {
        let slices: Vec<_> =
            columns().map(|(array, rows)| array.slice(rows.start, rows.len())).collect();
        Ok(concat(&slices.iter().map(AsRef::as_ref).collect::<Vec<_>>())?)
    };
    macro_rules! numbers {
        ($primitive:ty) => {
            match columns().all(|(array, _)| array.null_count() == 0) {
                true => Ok(join_numbers::<$primitive>(parts, column, rows)),
                false => sliced(),
            }
        };
    }
    downcast_primitive! {
        parts[0].0.columns[column].data_type() => (numbers),
        DataType::Utf8View => {
            // One block of the right size. The usual ones would be mostly empty.
            let bytes: u64 = columns().map(|(array, rows)| trino_bytes_in(array, rows)).sum();
            let block = (bytes - STRING_OVERHEAD * rows as u64).clamp(1, LARGEST_BLOCK) as u32;
            let mut copy = StringViewBuilder::with_capacity(rows).with_fixed_block_size(block);
            for (array, rows) in columns() {
                let strings = array.as_string_view();
                copy.extend(rows.map(|row| strings.is_valid(row).then(|| strings.value(row))));
            }
            Ok(Arc::new(copy.finish()))
        }
        _ => sliced(),
    }
}

fn join_numbers<T: ArrowPrimitiveType>(
    parts: &[PagePart<'_>],
    column: usize,
    rows: usize,
) -> ArrayRef {
    let mut values = Vec::with_capacity(rows);
    for (batch, rows) in parts {
        values.extend_from_slice(&batch.columns[column].as_primitive::<T>().values()[rows.clone()]);
    }
    let ty = parts[0].0.columns[column].data_type().clone();
    Arc::new(PrimitiveArray::<T>::new(values.into(), None).with_data_type(ty))
}
