//! A fused join's probe side, from its exchange up to the total.

use std::mem;
use std::sync::Arc;

use super::in_place::{End, InPlace};
use super::{FusedNodes, worker_symbol};
use crate::batch::Batch;
use crate::cluster::ledger::Ledger;
use crate::cluster::sender::ROWS_PER_RECEIVER;
use crate::error::Result;
use crate::operators::{
    Filter, JoinBridge, JoinShape, Probe, Processor, Project, Summary, WorkerTotals,
};
use crate::plan::{Expr, Join, Operator, Plan, Symbol};

pub struct FusedProbe<'a> {
    nodes: FusedNodes<'a>,
    bridge: Arc<JoinBridge>,
    summaries: Vec<(Symbol, Summary)>,
    pub(super) drivers: usize,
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
    pub(super) fn receiver(&self, ledger: &Ledger<'_>) -> Result<InPlace> {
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

    /// The partial totals of each driver of each worker.
    pub(super) fn finish(self, parts: Vec<WorkerTotals>, ledger: &mut Ledger<'_>) -> Result<Batch> {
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
        Ok(states)
    }
}
