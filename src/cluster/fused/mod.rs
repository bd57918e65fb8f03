//! A partitioned join under a total, run without moving its rows.
//!
//! ```text
//! general:  route ── copy to each worker ──> its table ──> its total
//! fused:    route ── note each row's worker ──> one table of all workers' keys ──> totals by worker
//! ```
//!
//! A key is on one worker only, so a row finds the same matches in both. Each row carries the number
//! of its worker, and is counted for that worker by every node that it passes. A worker is charged
//! for the build rows that it would have had.

mod build;
mod in_place;
mod probe;

pub use build::FusedBuild;
pub use in_place::InPlace;
pub use probe::FusedProbe;

use super::Traffic;
use super::ledger::{Failure, Ledger};
use crate::batch::Batch;
use crate::error::Result;
use crate::operators::WorkerTotals;
use crate::plan::{
    Aggregate, Distribution, ExchangeScope, Join, Operator, Partitioning, Plan, Symbol, Type,
};
use in_place::End;

/// A probe side that reads no table of this size is not worth fusing.
const FEWEST_ROWS: u64 = 200_000;

/// The nodes that can be fused, from the top down.
pub struct FusedNodes<'a> {
    total: &'a Plan,
    aggregate: &'a Aggregate,
    /// Filters and projections.
    between: Vec<&'a Plan>,
    pub join: (&'a Plan, &'a Join),
}

impl<'a> FusedNodes<'a> {
    pub fn under(total: &'a Plan) -> Option<Self> {
        let Operator::Aggregate(aggregate) = &total.operator else { return None };
        let is_between = |node: &Plan| match &node.operator {
            Operator::Filter { dynamic_filters, .. } => dynamic_filters.is_empty(),
            operator => matches!(operator, Operator::Project(_)),
        };
        let (mut between, mut node) = (Vec::new(), total.input());
        while is_between(node) {
            between.push(node);
            node = node.input();
        }
        let Operator::Join(join) = &node.operator else { return None };
        let is_hashed = is_hashed(node.probe()) && is_hashed(exchanges_from(node.build()).last()?);
        // Which build rows went unmatched is known only to a worker that has seen all its rows.
        let can_share = join.distribution == Some(Distribution::Partitioned)
            && !join.criteria.is_empty()
            && !join.kind.keeps_build();
        let is_large = node.probe().largest_table() >= FEWEST_ROWS;
        (is_hashed && can_share && is_large && WorkerTotals::can_run(aggregate)).then_some(Self {
            total,
            aggregate,
            between,
            join: (node, join),
        })
    }
}

fn is_hashed(node: &Plan) -> bool {
    matches!(
        node.remote_partitioning(),
        Some(Partitioning::Hash { replicate_nulls_and_any: false, .. })
    )
}

/// A node, and while it is a local exchange that changes no column, those below it.
fn exchanges_from(node: &Plan) -> impl Iterator<Item = &Plan> {
    std::iter::successors(Some(node), |node| match (&node.operator, &node.inputs[..]) {
        (Operator::Exchange(it), [input]) if it.scope == ExchangeScope::Local => {
            (it.sources[0] == input.outputs).then_some(input)
        }
        _ => None,
    })
}

/// The column that rows carry their worker in.
fn worker_symbol() -> Symbol {
    Symbol::new("worker", Type::SmallInt)
}

/// What takes the rows of one of the join's two exchanges.
pub enum Fusion<'a> {
    Build(FusedBuild),
    Probe(FusedProbe<'a>),
}

impl Fusion<'_> {
    /// The operators for one job's rows.
    pub fn receiver(&self, ledger: &Ledger<'_>) -> Result<InPlace> {
        match self {
            Self::Build(build) => Ok(build.receiver(ledger)),
            Self::Probe(probe) => probe.receiver(ledger),
        }
    }

    /// How many rows a worker outputs.
    pub fn rows_per_worker(&self) -> usize {
        match self {
            Self::Build(_) => 0,
            Self::Probe(probe) => probe.drivers,
        }
    }

    /// The output of each worker in turn, if there is any.
    pub fn finish(
        self,
        receivers: Vec<InPlace>,
        traffic: &Traffic,
        ledger: &mut Ledger<'_>,
    ) -> Result<Option<Batch>, Failure> {
        let (mut kept, mut totals) = (Vec::new(), Vec::new());
        for receiver in receivers {
            match receiver.end {
                End::Kept(batches) => kept.extend(batches),
                End::Totalled(part) => totals.push(part),
            }
        }
        match self {
            Self::Build(build) => build.finish(kept, traffic, ledger).map(|()| None),
            Self::Probe(probe) => Ok(Some(probe.finish(totals, ledger)?)),
        }
    }
}
