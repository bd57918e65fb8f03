//! How much an operator would have needed, had the query gone on.

use crate::cluster::Metrics;
use crate::explain::Explainer;
use crate::explain::analyze::total_rows;
use crate::explain::joins::{JoinView, arrival, arrival_node};
use crate::operators::build_bytes;
use crate::plan::{Exchange, Operator, Plan, Step, Symbol, TableName};

/// The share of its input that an operator is assumed to have taken in, when nothing tells.
const ASSUMED_PROGRESS: f64 = 0.1;

/// What an operator had taken in, on all workers together. A broadcast counts once.
pub struct Demand {
    pub rows: f64,
    /// What it held or, for a join, the data alone.
    bytes: f64,
    /// The share of its input that this was, where that can be told.
    pub progress: Option<f64>,
    /// The keys of a join's build side.
    build_keys: Option<Vec<Symbol>>,
}

impl Demand {
    /// By how much the input has yet to grow.
    pub fn growth(&self) -> f64 {
        1.0 / self.progress.unwrap_or(ASSUMED_PROGRESS)
    }

    /// What the operator would hold for this many rows.
    pub fn memory_for(&self, rows: f64) -> f64 {
        let bytes = self.bytes * rows / self.rows.max(1.0);
        match &self.build_keys {
            Some(keys) => build_bytes(keys, rows.ceil() as u64, bytes as u64) as f64,
            None => bytes,
        }
    }

    /// What each of these workers would hold in the end, given an equal share of the rows.
    pub fn share(&self, workers: usize) -> f64 {
        self.memory_for(self.rows * self.growth() / workers as f64)
    }

    /// Like `share`, for the worker that chance gives the most rows.
    pub fn largest_share(&self, workers: usize) -> f64 {
        let mean = self.rows * self.growth() / workers as f64;
        self.memory_for(mean + 3.0 * mean.sqrt())
    }
}

impl Explainer<'_> {
    pub(super) fn demand(self, node: &Plan, input: &Plan, metrics: &Metrics) -> Demand {
        let join = JoinView::of(node);
        let is_copied = join.is_some() && matches!(arrival(input), Some(Exchange::Broadcast));
        let copies = if is_copied { metrics.workers as f64 } else { 1.0 };
        let rows = total_rows(&metrics.nodes[&input.id]) as f64;
        let held = metrics.nodes[&node.id].memory.iter().sum::<u64>() as f64;
        // Only exchanges measure their data. Without one, what the join held is an upper bound.
        let data = arrival_node(input).filter(|_| join.is_some()).map(|exchange| {
            let delivered = &metrics.nodes[&exchange.id];
            rows * delivered.bytes as f64 / total_rows(delivered) as f64
        });
        Demand {
            rows: rows / copies,
            bytes: data.map_or(held, |data| data.min(held)) / copies,
            progress: self.progress(input, metrics).filter(|share| *share > 0.0),
            build_keys: join.map(|join| join.keys.into_iter().map(|(_, key)| key).collect()),
        }
    }

    /// The share of its rows that a node has given, going by the table that streams through it.
    fn progress(self, node: &Plan, metrics: &Metrics) -> Option<f64> {
        let rows = |node: &Plan| total_rows(&metrics.nodes[&node.id]) as f64;
        let share = match &node.operator {
            Operator::Scan(scan) if scan.absorbed.is_empty() => {
                rows(node) / self.table_rows(&scan.table)?
            }
            Operator::Values { .. } => 1.0,
            Operator::Sort { .. } | Operator::Window(_) => rows(node) / rows(node.input()),
            Operator::Limit { count, .. } | Operator::TopN { count, .. }
                if rows(node) == *count as f64 =>
            {
                1.0
            }
            Operator::Aggregate(aggregate) if aggregate.step != Step::Partial => return None,
            Operator::Scan(_)
            | Operator::Union { .. }
            | Operator::Limit { .. }
            | Operator::TopN { .. }
            | Operator::DistinctLimit { .. } => return None,
            Operator::Exchange(Exchange::Broadcast) | Operator::LocalExchange(_) => {
                self.progress(node.input(), metrics)?
            }
            // Some of what was sent may not have been taken in yet.
            Operator::Exchange(_) => {
                self.progress(node.input(), metrics)? * rows(node) / rows(node.input())
            }
            _ => self.progress(node.input(), metrics)?,
        };
        (!share.is_nan()).then(|| share.min(1.0))
    }

    /// A table's true row count. Where that takes reading it, lineitem has four rows an order.
    pub(super) fn table_rows(self, name: &TableName) -> Option<f64> {
        let table = self.catalog.table(name).ok()?;
        let rows = table.actual_rows().or_else(|| Some(4 * table.bucketing()?.1.orders));
        rows.map(|rows| rows as f64)
    }
}
