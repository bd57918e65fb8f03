//! The statistics that Trino's connector gives.

use std::slice;
use std::sync::Arc;

use arrow::array::StringViewArray;
use itertools::Itertools;
use joinlab_datagen::{ColumnSummary, Scale, Table, summaries};

use super::Generator;
use crate::batch::Batch;
use crate::control::Control;
use crate::functions::Evaluator;
use crate::plan::{AbsorbedFilter, ColumnStatistics, TableStatistics};

const ORDER_STATUS: usize = 2;

impl Generator {
    /// The values of a column that pass the absorbed filters, sorted.
    pub(super) fn survivors(self, column: usize, absorbed: &[AbsorbedFilter]) -> Vec<&'static str> {
        let values = self.table.vocabulary(column);
        let texts = Arc::new(StringViewArray::from_iter_values(values));
        let batch = Batch::new(vec![texts], values.len());
        let passing = |filter: &AbsorbedFilter| {
            Evaluator::new(&filter.predicate, slice::from_ref(&filter.symbol))?
                .select(&batch, &Control::default())
        };
        // A filter that fails rules nothing out. The scan will report the failure.
        let filters = absorbed.iter().filter(|filter| filter.column == column);
        let masks = filters.filter_map(|filter| passing(filter).ok()).collect_vec();
        let rows = (0..values.len()).filter(|&row| masks.iter().all(|mask| mask.value(row)));
        rows.map(|row| values[row]).sorted().collect()
    }

    /// Trino's statistics, unless ANALYZE or `set_stats` has `replaced` them. Of the absorbed
    /// filters, only those on the order status change anything.
    pub(super) fn statistics(
        self,
        replaced: Option<&TableStatistics>,
        absorbed: &[AbsorbedFilter],
    ) -> TableStatistics {
        let statuses = (self.table == Table::Orders)
            .then(|| self.survivors(ORDER_STATUS, absorbed))
            .filter(|statuses| statuses.len() < self.table.vocabulary(ORDER_STATUS).len());
        let Some(statuses) = statuses else {
            return replaced.cloned().unwrap_or_else(|| self.counted(self.scale, None));
        };
        let mut statistics = match replaced {
            Some(whole) => whole.with_rows(whole.rows * self.share_of(&statuses)),
            None => {
                let parts = statuses.iter().map(|status| self.counted(self.scale, Some(status)));
                parts.reduce(add).unwrap_or_else(|| self.unknown().with_rows(0.0))
            }
        };
        statistics.columns.iter_mut().for_each(|column| column.distinct = f64::NAN);
        if !statistics.rows.is_nan() {
            statistics.columns[ORDER_STATUS].distinct = statuses.len() as f64;
        }
        statistics
    }

    /// The part of all orders that has one of these statuses, which hardly varies with the scale.
    fn share_of(self, statuses: &[&str]) -> f64 {
        let rows = |status| Scale::new(1.0).map_or(f64::NAN, |one| self.counted(one, status).rows);
        statuses.iter().map(|&status| rows(Some(status))).sum::<f64>() / rows(None)
    }

    fn counted(self, scale: Scale, order_status: Option<&str>) -> TableStatistics {
        let summaries = summaries(self.table, scale, order_status);
        let Some(first) = summaries.first() else { return self.unknown() };
        let column = |summary: &ColumnSummary| ColumnStatistics {
            distinct: summary.distinct,
            null_fraction: 0.0,
            // Trino's files count each distinct string once, so such columns seem almost free.
            data_size: summary.distinct_bytes.unwrap_or(f64::NAN),
            range: summary.range,
        };
        TableStatistics { rows: first.rows, columns: summaries.iter().map(column).collect() }
    }

    fn unknown(self) -> TableStatistics {
        TableStatistics::unknown(self.table.columns().len())
    }
}

/// Sums the rows and the sizes of two sets of orders, and joins their ranges.
fn add(mut total: TableStatistics, part: TableStatistics) -> TableStatistics {
    total.rows += part.rows;
    for (total, part) in total.columns.iter_mut().zip(part.columns) {
        total.data_size += part.data_size;
        total.range = total.range.zip(part.range).map(|(a, b)| (a.0.min(b.0), a.1.max(b.1)));
    }
    total
}
