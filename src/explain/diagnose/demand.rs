//! How much an operator would have needed, had the query gone on.

use crate::cluster::Metrics;
use crate::cost::Estimator;
use crate::explain::Explainer;
use crate::explain::analyze::total_rows;
use crate::explain::joins::{JoinView, arrival, arrival_node};
use crate::explain::tables::Freshness;
use crate::operators::{build_bytes, set_bytes};
use crate::plan::{Distribution, Operator, Partitioning, Plan, Step, Symbol, Table, Type};

/// The share of its input that an operator is assumed to have taken in, when nothing tells.
const ASSUMED_PROGRESS: f64 = 0.1;
/// How many times its estimate an input that has not run yet is allowed for.
const ESTIMATE_ERROR: f64 = 2.0;

/// What an operator had taken in, on all workers together. A broadcast counts once.
pub struct Demand {
    pub rows: f64,
    /// What it held or, for a join, the data alone.
    bytes: f64,
    /// The share of its input that this was, where that can be told.
    pub progress: Option<f64>,
    store: Store,
}

/// How an operator keeps its input.
enum Store {
    /// A join's table, on these keys.
    Table(Vec<Symbol>),
    /// A semi join's set of keys, all of them taken to differ.
    Set(Type),
    Other,
}

impl Demand {
    /// By how much the input has yet to grow.
    pub fn growth(&self) -> f64 {
        1.0 / self.progress.unwrap_or(ASSUMED_PROGRESS)
    }

    /// What the operator would hold for this many rows.
    pub fn memory_for(&self, rows: f64) -> f64 {
        let bytes = self.bytes * rows / self.rows.max(1.0);
        match &self.store {
            Store::Table(keys) => build_bytes(keys, rows.ceil() as u64, bytes as u64) as f64,
            Store::Set(ty) => set_bytes(ty, rows.ceil() as u64, bytes as u64) as f64,
            Store::Other => bytes,
        }
    }

    /// What each of these workers would hold in the end, given an equal share of the rows.
    pub fn share(&self, workers: usize) -> f64 {
        self.memory_for(self.rows * self.growth() / workers as f64)
    }

    /// Like `share`, for the worker that chance gives the most rows.
    pub fn largest_share(&self, workers: usize, rows_per_key: f64) -> f64 {
        let mean = self.rows * self.growth() / workers as f64;
        self.memory_for(mean + 3.0 * (mean * rows_per_key).sqrt() + 5.0 * rows_per_key)
    }
}

/// A guess, on the high side, at an operator that the run had not yet filled.
pub struct Pending {
    bytes: f64,
    pub is_join: bool,
    is_broadcast: bool,
    must_stay_whole: bool,
}

impl Pending {
    /// What it would hold on each worker, perhaps once every join is made to partition.
    pub fn share(&self, workers: usize, partitioned: bool) -> f64 {
        let is_whole = self.must_stay_whole || (self.is_broadcast && !partitioned);
        if is_whole { self.bytes } else { self.bytes / workers as f64 }
    }
}

/// The size of a hash table over this many of the node's rows, with text of the default length.
pub fn assumed_table_bytes(plan: &Plan, keys: &[Symbol], rows: f64) -> f64 {
    let widths = plan.outputs.iter().map(|it| it.ty().fixed_width().map_or(55, |width| width + 1));
    build_bytes(keys, rows as u64, rows as u64 * widths.sum::<u64>()) as f64
}

impl Explainer<'_> {
    pub(super) fn demand(self, node: &Plan, input: &Plan, metrics: &Metrics) -> Demand {
        let join = JoinView::of(node);
        let is_copied = join.is_some() && matches!(arrival(input), Some(Partitioning::Broadcast));
        let copies = if is_copied { metrics.workers as f64 } else { 1.0 };
        let rows = total_rows(&metrics.nodes[&input.id]) as f64;
        let held = metrics.nodes[&node.id].memory.iter().sum::<u64>() as f64;
        // Only exchanges measure their data. Without one, what the join held is an upper bound.
        let data = arrival_node(input).filter(|_| join.is_some()).and_then(|exchange| {
            let traffic = metrics.nodes[&exchange.id].traffic.as_ref()?;
            Some(rows * traffic.bytes() as f64 / traffic.rows() as f64)
        });
        Demand {
            rows: rows / copies,
            bytes: data.map_or(held, |data| data.min(held)) / copies,
            progress: self.progress(input, metrics).filter(|share| *share > 0.0),
            store: match &node.operator {
                Operator::Join(join) => {
                    Store::Table(join.criteria.iter().map(|(_, key)| key.clone()).collect())
                }
                Operator::SemiJoin(join) => Store::Set(join.build_key.ty().clone()),
                _ => Store::Other,
            },
        }
    }

    /// The other operators that had yet to take in all of their input.
    pub(super) fn pending(self, culprit: &Plan, metrics: &Metrics) -> Vec<Pending> {
        let estimator = Estimator::for_final_plan(self.properties);
        let others = self.plan.nodes().filter(|node| node.id != culprit.id);
        let pending = others.filter_map(|node| {
            let (join, input) = (JoinView::of(node), node.inputs.last()?);
            let kept = match &node.operator {
                Operator::Aggregate(aggregate) if !aggregate.keys.is_empty() => node,
                Operator::Sort { .. } | Operator::Window(_) | Operator::MarkDistinct { .. } => {
                    input
                }
                _ => join.as_ref()?.build,
            };
            if self.progress(input, metrics) == Some(1.0) {
                return None;
            }
            let largest_table = kept.tables().filter_map(table_rows).fold(1.0, f64::max);
            let is_trusted = kept.tables().all(|table| !Freshness::of(table).needs_analyze());
            let estimate = if is_trusted { estimator.estimate(kept).rows } else { f64::NAN };
            let rows = largest_table.min(ESTIMATE_ERROR * estimate);
            Some(Pending {
                bytes: assumed_table_bytes(kept, &kept.outputs[..kept.outputs.len().min(1)], rows),
                is_join: join.is_some(),
                is_broadcast: join
                    .as_ref()
                    .is_some_and(|it| it.distribution == Distribution::Replicated),
                must_stay_whole: node.is_single_node() || join.is_some_and(|it| it.keys.is_empty()),
            })
        });
        pending.collect()
    }

    /// The share of its rows that a node has given, going by the table that streams through it.
    fn progress(self, node: &Plan, metrics: &Metrics) -> Option<f64> {
        let rows = |node: &Plan| total_rows(&metrics.nodes[&node.id]) as f64;
        let share = match &node.operator {
            Operator::Scan(scan) if scan.absorbed.is_empty() => {
                rows(node) / table_rows(&scan.table)?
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
            Operator::Exchange(_) if node.inputs.len() > 1 => return None,
            // Some of what was sent may not have been taken in yet.
            Operator::Exchange(_) | Operator::Project(_) => {
                let is_broadcast = node.remote_partitioning() == Some(&Partitioning::Broadcast);
                let copies = if is_broadcast { metrics.workers } else { 1 };
                let sent = rows(node.input()) * copies as f64;
                self.progress(node.input(), metrics)?
                    * if sent == 0.0 { 1.0 } else { rows(node) / sent }
            }
            _ => self.progress(node.input(), metrics)?,
        };
        (!share.is_nan()).then(|| share.min(1.0))
    }
}

/// A table's true row count, or its connector's guess where that would take reading it.
pub fn table_rows(table: &Table) -> Option<f64> {
    table.approximate_rows().map(|rows| rows as f64)
}
