//! How much an operator would have needed, had the query gone on.

use crate::cluster::Metrics;
use crate::explain::Explainer;
use crate::explain::analyze::total_rows;
use crate::explain::joins::{JoinView, arrival};
use crate::plan::{Exchange, Operator, Plan, Step, TableName};

/// What an operator had taken in, on all workers together. A broadcast counts once.
#[derive(Clone, Copy)]
pub struct Demand {
    pub rows: f64,
    pub bytes: f64,
    /// The share of its input that this was, where that can be told.
    pub progress: Option<f64>,
}

impl Explainer<'_> {
    pub(super) fn demand(self, node: &Plan, input: &Plan, metrics: &Metrics) -> Demand {
        let is_copied =
            JoinView::of(node).is_some() && matches!(arrival(input), Some(Exchange::Broadcast));
        let copies = if is_copied { metrics.workers as f64 } else { 1.0 };
        Demand {
            rows: total_rows(&metrics.nodes[&input.id]) as f64 / copies,
            bytes: metrics.nodes[&node.id].memory.iter().sum::<u64>() as f64 / copies,
            progress: self.progress(input, metrics).filter(|share| *share > 0.0),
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
