//! A partitioned join under a total, run without moving its probe rows.
//!
//! ```text
//! general:  route ── copy to each worker ──> its table ──> its total
//! fused:    route ── note each row's worker ──> one table of all workers' keys ──> totals by worker
//! ```
//!
//! A key is on one worker only, so a row finds the same matches in both. Each row carries the number
//! of its worker, and is counted for that worker by every node that it passes. The build side is
//! routed in the general way.

use std::mem;
use std::sync::Arc;
use std::time::Duration;

use arrow::array::{ArrayRef, AsArray, Int16Array};
use arrow::buffer::{Buffer, ScalarBuffer};
use arrow::datatypes::Int16Type;

use super::Detail;
use super::ledger::Ledger;
use super::routing::count_destinations;
use super::sender::ROWS_PER_RECEIVER;
use super::task::split_of;
use crate::batch::{Batch, trino_bytes};
use crate::control::Control;
use crate::error::Result;
use crate::operators::{Filter, JoinBridge, JoinShape, Probe, Processor, Project, WorkerTotals};
use crate::plan::{
    Aggregate, Distribution, Expr, Join, NodeId, Operator, Partitioning, Plan, Split, Symbol, Type,
};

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
        let is_hashed = matches!(
            node.probe().remote_partitioning(),
            Some(Partitioning::Hash { replicate_nulls_and_any: false, .. })
        );
        // Which build rows went unmatched is known only to a worker that has seen all its rows.
        let can_share = join.distribution == Some(Distribution::Partitioned)
            && !join.criteria.is_empty()
            && !join.kind.keeps_build();
        let is_large = node.probe().nodes().any(|node| {
            matches!(&node.operator, Operator::Scan(it) if it.table.approximate_rows() >= Some(FEWEST_ROWS))
        });
        (is_hashed && can_share && is_large && WorkerTotals::can_run(aggregate)).then_some(Self {
            total,
            aggregate,
            between,
            join: (node, join),
        })
    }
}

pub struct Fusion<'a> {
    nodes: FusedNodes<'a>,
    bridge: Arc<JoinBridge>,
    drivers: usize,
}

impl<'a> Fusion<'a> {
    pub fn new(nodes: FusedNodes<'a>, bridge: Arc<JoinBridge>, drivers: usize) -> Self {
        Self { nodes, bridge, drivers }
    }

    /// The operators for one job's rows, once the build side has ended.
    pub fn receiver(&self, ledger: &Ledger<'_>) -> Result<FusedReceiver> {
        let FusedNodes { total, aggregate, between, join: (plan, join) } = &self.nodes;
        let worker = Symbol::new("worker", Type::SmallInt);
        let layout = |node: &Plan| [&node.outputs, std::slice::from_ref(&worker)].concat();
        let step = |node: &Plan, processor| FusedStep {
            node: node.id,
            processor,
            rows: vec![0; ledger.workers()],
            bytes: 0,
            cpu: Duration::ZERO,
        };
        let join = Join { outputs: layout(plan), ..(*join).clone() };
        let shape = JoinShape::new(&join, &layout(plan.probe()), &self.bridge.layout)?;
        let probe = Probe::new(shape.into(), self.bridge.tables(ledger.control)?.swap_remove(0));
        let mut steps = vec![step(plan.probe(), None), step(plan, Some(Box::new(probe)))];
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
            steps.push(step(node, Some(processor)));
        }
        let totals = WorkerTotals::new(aggregate, &columns, ledger.workers())?;
        let end = FusedEnd { node: total.id, totals, cpu: Duration::ZERO };
        Ok(FusedReceiver { steps, end, detail: ledger.detail })
    }

    /// Each worker's partial totals.
    pub fn finish(
        self,
        receivers: Vec<FusedReceiver>,
        ledger: &mut Ledger<'_>,
    ) -> Result<Vec<Vec<Split>>> {
        let FusedNodes { total, aggregate, join: (join, _), .. } = self.nodes;
        // A worker's drivers take its parts of the pages in turn, so a few rows do not reach them all.
        let rows = |node: &Plan| ledger.metrics.nodes[&node.id].rows.iter();
        let busy = |(received, totalled): (&u64, &u64)| {
            (received / ROWS_PER_RECEIVER as u64).clamp(1, self.drivers as u64).min(*totalled)
                as usize
        };
        let busy: Vec<usize> = rows(join.probe()).zip(rows(total.input())).map(busy).collect();
        let parts = receivers.into_iter().map(|receiver| receiver.end.totals).collect();
        let (states, memory) = WorkerTotals::finish(aggregate, parts, self.drivers, &busy)?;
        ledger.charge(total.id, memory.into_iter());
        let own = |worker| vec![split_of(states.slice(worker * self.drivers, self.drivers))];
        Ok((0..ledger.workers()).map(own).collect())
    }
}

/// Does for one job's rows what their receivers would.
pub struct FusedReceiver {
    steps: Vec<FusedStep>,
    end: FusedEnd,
    detail: Detail,
}

/// A node, and its output since the ledger last took it.
struct FusedStep {
    node: NodeId,
    /// None for the exchange.
    processor: Option<Box<dyn Processor>>,
    rows: Vec<u64>,
    bytes: u64,
    cpu: Duration,
}

struct FusedEnd {
    node: NodeId,
    totals: WorkerTotals,
    cpu: Duration,
}

impl FusedReceiver {
    /// `counts` says how many of the rows go to each worker.
    pub fn push(
        &mut self,
        batch: Batch,
        workers: Vec<u16>,
        counts: &[u32],
        control: &Control,
    ) -> Result<()> {
        let workers = Int16Array::new(ScalarBuffer::from(Buffer::from_vec(workers)), None);
        let batch = batch.with([Arc::new(workers) as _]);
        pass_on(&mut self.steps, &mut self.end, batch, counts, self.detail, control)
    }

    pub fn report(&mut self, ledger: &mut Ledger<'_>) {
        for step in &mut self.steps {
            let node = ledger.node(step.node);
            node.rows.iter_mut().zip(&mut step.rows).for_each(|(all, new)| *all += mem::take(new));
            node.bytes += mem::take(&mut step.bytes);
            node.cpu += mem::take(&mut step.cpu);
        }
        ledger.node(self.end.node).cpu += mem::take(&mut self.end.cpu);
    }
}

/// Runs a batch through the steps, and into the totals.
fn pass_on(
    steps: &mut [FusedStep],
    end: &mut FusedEnd,
    batch: Batch,
    counts: &[u32],
    detail: Detail,
    control: &Control,
) -> Result<()> {
    let Some((step, later)) = steps.split_first_mut() else {
        return detail.timed(&mut end.cpu, control, || end.totals.push(&batch));
    };
    let (workers, mut input) = (workers_of(&batch).clone(), Some(batch));
    while let Some(output) = detail.timed(&mut step.cpu, control, || match &mut step.processor {
        None => Ok(input.take()),
        Some(processor) => match input.take() {
            Some(batch) => processor.push(batch, control),
            None => processor.more(control),
        },
    })? {
        control.check()?;
        // Where all rows have passed, so has their column of workers, and it is counted already.
        let has_changed = !Arc::ptr_eq(&workers, workers_of(&output));
        let recounted = has_changed.then(|| count_workers(&output, counts.len()));
        let counts = recounted.as_deref().unwrap_or(counts);
        step.rows.iter_mut().zip(counts).for_each(|(rows, count)| *rows += u64::from(*count));
        if detail == Detail::Full {
            step.bytes += output.trino_bytes() - trino_bytes(workers_of(&output));
        }
        if output.rows > 0 {
            pass_on(later, end, output, counts, detail, control)?;
        }
    }
    Ok(())
}

fn workers_of(batch: &Batch) -> &ArrayRef {
    &batch.columns[batch.columns.len() - 1]
}

fn count_workers(batch: &Batch, workers: usize) -> Vec<u32> {
    let column = workers_of(batch).as_primitive::<Int16Type>().values();
    count_destinations(bytemuck::cast_slice(column), workers)
}
