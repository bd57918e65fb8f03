//! The rows of a write, gathered apart from the table so that a failure changes nothing.

use std::sync::Arc;

use arrow::array::{ArrayRef, AsArray, ListArray, StructArray, UInt32Array};
use arrow::datatypes::DataType;

use crate::batch::{BATCH_ROWS, Batch};
use crate::control::Control;
use crate::error::Result;

#[derive(Default)]
pub struct NewRows {
    full: Vec<Batch>,
    /// Small batches that wait to be joined, so that later scans get full ones.
    pending: Vec<Batch>,
    pending_rows: usize,
    count: u64,
}

impl NewRows {
    pub fn push(&mut self, batch: Batch, control: &Control) -> Result<()> {
        control.check_room_for(batch.trino_bytes())?;
        if batch.rows == 0 {
            return Ok(());
        }
        if self.pending_rows + batch.rows > BATCH_ROWS {
            self.flush()?;
        }
        self.count += batch.rows as u64;
        self.pending_rows += batch.rows;
        // A copy, because a few rows may be a slice of, or views into, something large.
        let copy = batch.take(&UInt32Array::from_iter_values(0..batch.rows as u32))?;
        self.pending.push(with_own_text(&copy));
        Ok(())
    }

    pub fn count(&self) -> u64 {
        self.count
    }

    pub(super) fn into_batches(mut self) -> Result<Vec<Batch>> {
        self.flush()?;
        Ok(self.full)
    }

    fn flush(&mut self) -> Result<()> {
        if self.pending.len() > 1 {
            self.pending = vec![with_own_text(&Batch::concat(&self.pending)?)];
        }
        self.full.append(&mut self.pending);
        self.pending_rows = 0;
        Ok(())
    }
}

/// Gives each string column one buffer that holds its text and nothing else.
fn with_own_text(batch: &Batch) -> Batch {
    Batch::new(batch.columns.iter().map(compact_text).collect(), batch.rows)
}

fn compact_text(array: &ArrayRef) -> ArrayRef {
    match array.data_type() {
        DataType::Utf8View => Arc::new(array.as_string_view().gc()),
        DataType::BinaryView => Arc::new(array.as_binary_view().gc()),
        DataType::List(_) => {
            let (field, offsets, values, nulls) = array.as_list().clone().into_parts();
            Arc::new(ListArray::new(field, offsets, compact_text(&values), nulls))
        }
        DataType::Struct(_) => {
            let (fields, values, nulls) = array.as_struct().clone().into_parts();
            Arc::new(StructArray::new(fields, values.iter().map(compact_text).collect(), nulls))
        }
        _ => array.clone(),
    }
}

#[cfg(test)]
mod tests {
    use arrow::array::{Array, StringViewArray};

    use super::*;

    #[test]
    fn a_few_stored_strings_do_not_keep_their_neighbours_alive() {
        let many = StringViewArray::from_iter_values((0..5000).map(|n| format!("{n:0100}")));
        let batch = Batch::new(vec![Arc::new(many)], 5000);
        let mut rows = NewRows::default();
        for offset in [7, 4000] {
            rows.push(batch.slice(offset, 1), &Control::default()).unwrap();
        }
        let [stored] = &rows.into_batches().unwrap()[..] else { panic!("not joined") };
        let strings = stored.columns[0].as_string_view();
        assert_eq!(strings.value(1), format!("{:0100}", 4000));
        assert!(strings.get_buffer_memory_size() < 1000);
    }
}
