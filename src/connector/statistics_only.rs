//! A table that stands for one on a real cluster: it can be planned with, but has no rows.

use crate::control::Control;
use crate::error::Result;
use crate::plan::{TableHandle, TableReader};

pub struct StatisticsOnly;

impl TableHandle for StatisticsOnly {
    fn actual_rows(&self) -> Option<u64> {
        None
    }

    /// As Hive and Iceberg do, where most such tables come from.
    fn rebuilds_filters(&self) -> bool {
        true
    }

    fn may_hold_null(&self, _: usize) -> bool {
        false
    }

    fn reader(&self, _: &[usize], _: &Control) -> Result<Option<Box<dyn TableReader>>> {
        Ok(None)
    }
}
