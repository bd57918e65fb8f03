//! What each worker holds, and the limits on it.

use hashbrown::HashSet;

use super::{
    Cluster, Detail, MemoryFailure, MemoryScope, Metrics, NodeMetrics, StopWhen, can_spill,
};
use crate::control::Control;
use crate::error::{Error, ErrorKind};
use crate::plan::{NodeId, Plan};
use crate::properties::Properties;

pub enum Failure {
    Memory(MemoryFailure),
    Other(Error),
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self::Other(error)
    }
}

/// An operator is charged the most that it has held on a worker until its whole fragment ends, as
/// if all workers ran at once.
pub struct Ledger<'a> {
    pub metrics: Metrics,
    pub control: &'a Control,
    pub properties: &'a Properties,
    pub detail: Detail,
    pub was_stopped: bool,
    stop_when: Option<StopWhen<'a>>,
    held: Vec<u64>,
    /// The nodes that `held` counts.
    holders: HashSet<NodeId>,
    /// The nodes that may spill. What they hold breaks no limit.
    spillers: HashSet<NodeId>,
}

impl<'a> Ledger<'a> {
    pub fn new(plan: &Plan, cluster: Cluster<'a>) -> Self {
        let Cluster { properties, control, detail, stop_when } = cluster;
        let workers = properties.worker_count;
        let blank = NodeMetrics {
            rows: vec![0; workers],
            memory: vec![0; workers],
            ..NodeMetrics::default()
        };
        let nodes = plan.nodes().map(|node| (node.id, blank.clone())).collect();
        Self {
            metrics: Metrics {
                workers,
                nodes,
                peak_memory: vec![0; workers],
                ..Metrics::default()
            },
            control,
            detail,
            was_stopped: false,
            stop_when,
            properties,
            held: vec![0; workers],
            holders: HashSet::new(),
            spillers: plan
                .nodes()
                .filter(|it| properties.spill_enabled && can_spill(it))
                .map(|it| it.id)
                .collect(),
        }
    }

    pub fn workers(&self) -> usize {
        self.metrics.workers
    }

    pub fn node(&mut self, id: NodeId) -> &mut NodeMetrics {
        self.metrics.nodes.entry(id).or_default()
    }

    /// Raises what a node is charged on each worker to at least these amounts.
    pub fn charge(&mut self, id: NodeId, peaks: impl Iterator<Item = u64>) {
        let charged = &mut self.metrics.nodes.entry(id).or_default().memory;
        for ((charged, held), peak) in charged.iter_mut().zip(&mut self.held).zip(peaks) {
            if peak > *charged {
                *held += peak - *charged;
                *charged = peak;
                self.holders.insert(id);
            }
        }
    }

    pub fn release(&mut self, id: NodeId) {
        if self.holders.remove(&id) {
            let charged = &self.metrics.nodes[&id].memory;
            self.held.iter_mut().zip(charged).for_each(|(held, charged)| *held -= charged);
        }
    }

    /// Notes the peaks, and fails if a limit is broken.
    pub fn check(&mut self) -> Result<(), Failure> {
        let total = self.held.iter().sum();
        self.metrics.peak_total_memory = self.metrics.peak_total_memory.max(total);
        for (peak, held) in self.metrics.peak_memory.iter_mut().zip(&self.held) {
            *peak = (*peak).max(*held);
        }
        let mut pinned = self.held.clone();
        for id in self.spillers.intersection(&self.holders) {
            let spillable = &self.metrics.nodes[id].memory;
            pinned.iter_mut().zip(spillable).for_each(|(pinned, bytes)| *pinned -= bytes);
        }
        let total = pinned.iter().sum();
        let fullest = (0..pinned.len()).rev().max_by_key(|worker| pinned[*worker]).unwrap_or(0);
        self.metrics.pinned_worker_memory = self.metrics.pinned_worker_memory.max(pinned[fullest]);
        self.metrics.pinned_total_memory = self.metrics.pinned_total_memory.max(total);
        let per_node_limit = self.properties.query_max_memory_per_node;
        let cluster_limit = self.properties.query_max_memory;
        let (scope, limit, held) = if pinned[fullest] > per_node_limit {
            (MemoryScope::Worker(fullest), per_node_limit, pinned[fullest])
        } else if total > cluster_limit {
            (MemoryScope::Cluster, cluster_limit, total)
        } else if self.stop_when.is_some_and(|is_enough| is_enough(&self.metrics)) {
            self.was_stopped = true;
            return Err(ErrorKind::UserCanceled.because("The run was stopped").into());
        } else {
            return Ok(());
        };
        let share = |id: &NodeId| {
            let memory = &self.metrics.nodes[id].memory;
            match scope {
                MemoryScope::Worker(worker) => (memory[worker], *id),
                MemoryScope::Cluster => (memory.iter().sum(), *id),
            }
        };
        match self.holders.difference(&self.spillers).map(share).max() {
            Some((node_held, node)) => {
                Err(Failure::Memory(MemoryFailure { scope, limit, held, node, node_held }))
            }
            None => Ok(()),
        }
    }
}
