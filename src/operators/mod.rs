//! Filter, join, aggregate, sort and window, as one worker runs them. They know nothing of the
//! cluster.

mod aggregate;
mod coded_texts;
mod destinations;
mod distinct;
mod drivers;
mod dynamic_filter;
mod expand;
mod filter;
pub mod footprint;
mod join;
mod keys;
mod leaders;
mod limit;
mod order;
mod project;
mod ranking;
mod running_call;
mod sort;
mod totals;
mod window;

pub use aggregate::{Aggregation, USEFUL_GROUPS_PER_ROW, streams};
pub use destinations::{count_destinations, sort_by_destination, workers_of};
pub use distinct::{DistinctLimit, MarkDistinct};
pub use drivers::{ForDrivers, PerDriver};
pub use dynamic_filter::{DynamicFilterForm, DynamicFilterMetrics, DynamicTest, FilterUse};
pub use expand::{GroupingSets, Unnesting};
pub use filter::Filter;
pub use join::{
    BuildMatches, DomainLimits, FilterDomain, HashBuilder, JoinBridge, JoinShape, Matching, Probe,
    SemiProbe, Summary,
};
pub use keys::{Groups, hash_bytes, hash_view, map_hashes, mix};
pub use limit::{Limit, Offset, SingleRow};
pub use order::Order;
pub use project::{Project, UniqueIds};
pub use ranking::{RowNumbering, TopRanks};
pub use sort::{Sort, TopN, Windowing};
pub use totals::WorkerTotals;

use arrow::array::new_null_array;

use crate::batch::Batch;
use crate::control::Control;
use crate::error::{ErrorKind, Result};
use crate::plan::{Symbol, Type};

/// A partial aggregation or ranking sends its rows on when they fill this much, as Trino's does.
pub const PARTIAL_BYTES: u64 = 16 << 20;

/// One worker's instance of an operator.
///
/// After each call of `push` or `finish`, `more` is called until it returns nothing.
pub trait Processor: Send {
    /// Takes some input, and gives the first output that follows from it.
    fn push(&mut self, batch: Batch, control: &Control) -> Result<Option<Batch>>;

    /// Learns that a split of the input has ended. In Trino, another driver has the next one.
    fn end_split(&mut self) {}

    /// Learns that the input has ended.
    fn finish(&mut self, _control: &Control) -> Result<Option<Batch>> {
        Ok(None)
    }

    /// Further output, from an operator that multiplies rows.
    fn more(&mut self, _control: &Control) -> Result<Option<Batch>> {
        Ok(None)
    }

    /// For an operator that only filters or projects: how many of the first `rows` of its last
    /// input it has passed on.
    fn passed_among(&self, rows: usize) -> usize {
        rows
    }

    /// Whether no further input can change the output.
    fn is_satisfied(&self) -> bool {
        false
    }

    /// The most that the operator has held, by Trino's sizes.
    fn peak_bytes(&self) -> u64 {
        0
    }

    /// What each of its dynamic filters has done.
    fn dynamic_filters(&self) -> Vec<&DynamicFilterMetrics> {
        Vec::new()
    }
}

pub fn null_rows(layout: &[Symbol], rows: usize) -> Batch {
    let column = |symbol: &Symbol| new_null_array(&symbol.ty().arrow(), rows);
    Batch::new(layout.iter().map(column).collect(), rows)
}

pub fn position(layout: &[Symbol], symbol: &Symbol) -> Result<usize> {
    layout.iter().position(|candidate| candidate == symbol).ok_or_else(|| {
        ErrorKind::GenericInternalError.because(format!("{symbol} is not among {layout:?}"))
    })
}

pub fn positions<'a>(
    layout: &[Symbol],
    symbols: impl IntoIterator<Item = &'a Symbol>,
) -> Result<Vec<usize>> {
    symbols.into_iter().map(|symbol| position(layout, symbol)).collect()
}

pub fn types_of<'a>(symbols: impl IntoIterator<Item = &'a Symbol>) -> Vec<Type> {
    symbols.into_iter().map(|symbol| symbol.ty().clone()).collect()
}
