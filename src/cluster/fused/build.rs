//! A fused join's build side: one table of all the rows, and each worker charged for its own.

use std::sync::Arc;

use super::in_place::{End, InPlace};
use super::{exchanges_from, worker_symbol};
use crate::batch::Batch;
use crate::cluster::Traffic;
use crate::cluster::ledger::{Failure, Ledger};
use crate::operators::{JoinBridge, footprint};
use crate::plan::{Join, NodeId, Plan};
use crate::properties::Properties;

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
                plan.probe().largest_table(),
            )
            .into(),
            join: plan.id,
            exchanges: exchanges_from(plan.build()).map(|node| node.id).collect(),
            task_concurrency: properties.task_concurrency,
        }
    }

    pub(super) fn receiver(&self, ledger: &Ledger<'_>) -> InPlace {
        let steps = self.exchanges.iter().map(|node| (*node, None)).collect();
        InPlace::new(steps, (self.join, End::Kept(Vec::new())), ledger)
    }

    /// So that a build which breaks a limit fails before it has all been read.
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

    pub(super) fn finish(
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
