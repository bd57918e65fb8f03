//! Trino's statistics for `tpch` count each distinct string once, so that a column such as `clerk`
//! seems to have no bytes at all. The optimizer must believe them, and a forecast need not.

use std::sync::Arc;

use crate::control::Control;
use crate::error::Result;
use crate::plan::{AbsorbedFilter, Scan, TableHandle, TableReader, TableStatistics};

/// The scan of a generated table, with statistics that count every row's strings.
pub fn with_true_lengths(scan: &Scan) -> Scan {
    let (whole, mut read) = (scan.table.statistics(&[]), scan.table.statistics(&scan.absorbed));
    for (column, of_all) in read.columns.iter_mut().zip(whole.columns) {
        column.data_size = read.rows * of_all.data_size / of_all.distinct;
    }
    Scan { table: Arc::new(scan.table.with_handle(Arc::new(Restated(read)))), ..scan.clone() }
}

struct Restated(TableStatistics);

impl TableHandle for Restated {
    fn estimate(
        &self,
        _: Option<&TableStatistics>,
        _: &[AbsorbedFilter],
    ) -> Option<TableStatistics> {
        Some(self.0.clone())
    }

    fn actual_rows(&self) -> Option<u64> {
        None
    }

    fn reader(&self, _: &[usize], _: &Control) -> Result<Option<Box<dyn TableReader>>> {
        Ok(None)
    }
}
