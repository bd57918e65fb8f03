//! A table that stands for one on a real cluster: it can be planned with, but has no rows.

use crate::control::Control;
use crate::error::Result;
use crate::plan::{TableHandle, TableReader};

pub struct StatisticsOnly {
    /// Whether its connector looks at a filter, as those of most warehouses do.
    pub takes_filters: bool,
}

impl TableHandle for StatisticsOnly {
    fn actual_rows(&self) -> Option<u64> {
        None
    }

    fn rebuilds_filters(&self) -> bool {
        self.takes_filters
    }

    fn may_hold_null(&self, _: usize) -> bool {
        false
    }

    fn reader(&self, _: &[usize], _: &Control) -> Result<Option<Box<dyn TableReader>>> {
        Ok(None)
    }
}
