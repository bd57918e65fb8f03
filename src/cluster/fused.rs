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

use std::mem;
use std::sync::Arc;

use super::Traffic;
use super::in_place::{End, InPlace};
use super::ledger::{Failure, Ledger};
use super::sender::ROWS_PER_RECEIVER;
use super::summaries::largest_table;
use super::task::split_of;
use crate::batch::Batch;
use crate::error::Result;
use crate::operators::{
    Filter, JoinBridge, JoinShape, Probe, Processor, Project, Summary, WorkerTotals, footprint,
};
use crate::plan::{
    Aggregate, Distribution, ExchangeScope, Expr, Join, NodeId, Operator, Partitioning, Plan,
    Split, Symbol, Type,
};
use crate::properties::Properties;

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
        let is_large = largest_table(node.probe()) >= FEWEST_ROWS;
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
            Self::Build(build) => {
                let steps = build.exchanges.iter().map(|node| (*node, None)).collect();
                Ok(InPlace::new(steps, (build.join, End::Kept(Vec::new())), ledger))
            }
            Self::Probe(probe) => probe.receiver(ledger),
        }
    }

    /// Each worker's output, if there is any.
    pub fn finish(
        self,
        receivers: Vec<InPlace>,
        traffic: &Traffic,
        ledger: &mut Ledger<'_>,
    ) -> Result<Option<Vec<Vec<Split>>>, Failure> {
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

pub struct FusedBuild {
    pub bridge: Arc<JoinBridge>,
    join: NodeId,
    exchanges: Vec<NodeId>,
    task_concurrency: usize,
}

impl FusedBuild {
    pub fn new(plan: &Plan, join: &Join, properties: &Properties) -> Self {
        let layout = [&plan.build().outputs[..], &[worker_symbol()]].concat();
        let keys = join.criteria.iter().map(|(_, key)| key.clone()).collect();
        Self {
            bridge: JoinBridge::shared_by(
                properties.worker_count,
                layout,
                keys,
                largest_table(plan.probe()),
            )
            .into(),
            join: plan.id,
            exchanges: exchanges_from(plan.build()).map(|node| node.id).collect(),
            task_concurrency: properties.task_concurrency,
        }
    }

    pub fn charge_so_far(&self, traffic: &Traffic, ledger: &mut Ledger<'_>) -> Result<(), Failure> {
        self.charge(traffic, ledger, &|rows, bytes| {
            footprint::unfinished_build_bytes(&self.bridge.keys, rows, bytes)
        })
    }

    /// Charges each worker what `held` makes of the rows and bytes that it has been sent.
    fn charge(
        &self,
        traffic: &Traffic,
        ledger: &mut Ledger<'_>,
        held: &dyn Fn(u64, u64) -> u64,
    ) -> Result<(), Failure> {
        let rows = ledger.node(self.exchanges[0]).rows.clone();
        let bytes = |worker: usize| traffic.flows.iter().map(|flows| flows[worker]).sum();
        ledger.charge(
            self.join,
            rows.into_iter().enumerate().map(|(at, rows)| held(rows, bytes(at))),
        );
        ledger.check()
    }

    fn finish(
        self,
        rows: Vec<Batch>,
        traffic: &Traffic,
        ledger: &mut Ledger<'_>,
    ) -> Result<(), Failure> {
        let Self { bridge, task_concurrency, .. } = &self;
        self.charge(traffic, ledger, &|rows, bytes| {
            footprint::build_bytes(&bridge.keys, rows, bytes, *task_concurrency)
        })?;
        let (detail, control) = (ledger.detail, ledger.control);
        Ok(detail
            .timed(&mut ledger.node(self.join).cpu, control, || bridge.build(0, rows, control))?)
    }
}

pub struct FusedProbe<'a> {
    nodes: FusedNodes<'a>,
    bridge: Arc<JoinBridge>,
    summaries: Vec<(Symbol, Summary)>,
    drivers: usize,
}

impl<'a> FusedProbe<'a> {
    pub fn new(
        nodes: FusedNodes<'a>,
        bridge: Arc<JoinBridge>,
        summaries: Vec<(Symbol, Summary)>,
        drivers: usize,
    ) -> Self {
        Self { nodes, bridge, summaries, drivers }
    }

    /// The build side must have ended.
    fn receiver(&self, ledger: &Ledger<'_>) -> Result<InPlace> {
        let FusedNodes { total, aggregate, between, join: (plan, join) } = &self.nodes;
        let worker = worker_symbol();
        let layout = |node: &Plan| [&node.outputs, std::slice::from_ref(&worker)].concat();
        let join = Join { outputs: layout(plan), ..(*join).clone() };
        let shape =
            JoinShape::new(&join, &layout(plan.probe()), &self.bridge.layout, &self.summaries)?;
        let probe = Probe::new(shape.into(), self.bridge.tables()?.swap_remove(0))?;
        let mut steps = vec![(plan.probe().id, None), (plan.id, Some(Box::new(probe) as _))];
        let mut columns = layout(plan);
        for (at, node) in between.iter().enumerate().rev() {
            let input = mem::replace(&mut columns, layout(node));
            let processor: Box<dyn Processor> = match &node.operator {
                Operator::Filter { predicate, .. } => {
                    // As anywhere, it drops what a projection above it does not read.
                    if let Some(above) = between[..at].last()
                        && matches!(above.operator, Operator::Project(_))
                    {
                        columns.retain(|it| *it == worker || above.reads(it));
                    }
                    Box::new(Filter::new(predicate, Vec::new(), &input, &columns)?)
                }
                Operator::Project(assignments) => {
                    let (exprs, worker) = (assignments.iter().map(|it| &it.1), Expr::from(&worker));
                    Box::new(Project::new(exprs.chain([&worker]), &input)?)
                }
                _ => unreachable!("nothing else stands between"),
            };
            steps.push((node.id, Some(processor)));
        }
        let totals = WorkerTotals::new(aggregate, &columns, ledger.workers())?;
        Ok(InPlace::new(steps, (total.id, End::Totalled(totals)), ledger))
    }

    /// Each worker's partial totals.
    fn finish(self, parts: Vec<WorkerTotals>, ledger: &mut Ledger<'_>) -> Result<Vec<Vec<Split>>> {
        let FusedNodes { total, aggregate, join: (join, _), .. } = self.nodes;
        // A worker's drivers take its parts of the pages in turn, so a few rows do not reach them all.
        let rows = |node: &Plan| ledger.metrics.nodes[&node.id].rows.iter();
        let busy = |(received, totalled): (&u64, &u64)| {
            (received / ROWS_PER_RECEIVER as u64).clamp(1, self.drivers as u64).min(*totalled)
                as usize
        };
        let busy: Vec<usize> = rows(join.probe()).zip(rows(total.input())).map(busy).collect();
        let (states, memory) =
            WorkerTotals::finish(aggregate, parts, self.drivers, &busy, ledger.control)?;
        ledger.charge(total.id, memory.into_iter());
        let own = |worker| vec![split_of(states.slice(worker * self.drivers, self.drivers))];
        Ok((0..ledger.workers()).map(own).collect())
    }
}
