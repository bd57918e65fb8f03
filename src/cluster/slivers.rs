//! Joins a receiver's slivers of many parcels into one batch.
//!
//! On hundreds of workers a sliver is a few dozen rows, and making an Arrow slice of each column
//! of each costs more than copying it.

use std::ops::Range;
use std::sync::Arc;

use arrow::array::{
    Array, ArrayRef, AsArray, PrimitiveArray, StringViewBuilder, downcast_primitive,
};
use arrow::compute::concat;
use arrow::datatypes::{ArrowPrimitiveType, DataType};

use crate::batch::Batch;
use crate::error::Result;

pub type Sliver<'a> = (&'a Batch, Range<usize>);

/// There must be at least one.
pub fn join(slivers: &[Sliver<'_>]) -> Result<Batch> {
    let rows = slivers.iter().map(|(_, rows)| rows.len()).sum();
    if let [(batch, part)] = slivers {
        return Ok(batch.slice(part.start, rows));
    }
    let columns = (0..slivers[0].0.columns.len()).map(|column| join_column(slivers, column, rows));
    Ok(Batch::new(columns.collect::<Result<_>>()?, rows))
}

fn join_column(slivers: &[Sliver<'_>], column: usize, rows: usize) -> Result<ArrayRef> {
    let parts = || slivers.iter().map(|(batch, rows)| (&batch.columns[column], rows.clone()));
    let sliced = || {
        let slices: Vec<_> =
            parts().map(|(array, rows)| array.slice(rows.start, rows.len())).collect();
        Ok(concat(&slices.iter().map(AsRef::as_ref).collect::<Vec<_>>())?)
    };
    macro_rules! numbers {
        ($primitive:ty) => {
            match parts().all(|(array, _)| array.null_count() == 0) {
                true => Ok(join_numbers::<$primitive>(slivers, column, rows)),
                false => sliced(),
            }
        };
    }
    downcast_primitive! {
        slivers[0].0.columns[column].data_type() => (numbers),
        DataType::Utf8View => {
            let mut copy = StringViewBuilder::with_capacity(rows);
            for (array, rows) in parts() {
                let strings = array.as_string_view();
                copy.extend(rows.map(|row| strings.is_valid(row).then(|| strings.value(row))));
            }
            Ok(Arc::new(copy.finish()))
        }
        _ => sliced(),
    }
}

fn join_numbers<T: ArrowPrimitiveType>(
    slivers: &[Sliver<'_>],
    column: usize,
    rows: usize,
) -> ArrayRef {
    let mut values = Vec::with_capacity(rows);
    for (batch, rows) in slivers {
        values.extend_from_slice(&batch.columns[column].as_primitive::<T>().values()[rows.clone()]);
    }
    let ty = slivers[0].0.columns[column].data_type().clone();
    Arc::new(PrimitiveArray::<T>::new(values.into(), None).with_data_type(ty))
}
