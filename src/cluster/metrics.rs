//! What a run measured. A figure kept per worker is a vector with an entry for each.

use std::ops::Range;
use std::time::Duration;

use hashbrown::HashMap;

use crate::control::Control;
pub use crate::operators::{DynamicFilterForm, DynamicFilterMetrics, FilterUse};
use crate::plan::{NodeId, Value};

#[derive(Clone, Debug, Default)]
pub struct Metrics {
    pub workers: usize,
    pub wall: Duration,
    pub nodes: HashMap<NodeId, NodeMetrics>,
    /// The most that each worker held at once, what it would spill included.
    pub peak_memory: Vec<u64>,
    /// The most that each could have held in Trino, had all its buffers filled.
    pub peak_with_buffers: Vec<u64>,
    /// The most that all workers held at once.
    pub peak_total_memory: u64,
    /// The peaks without what may be spilled: of the fullest worker, and of all together.
    pub pinned_worker_memory: u64,
    pub pinned_total_memory: u64,
}

#[derive(Clone, Debug, Default)]
pub struct NodeMetrics {
    /// Output rows per worker. Those of an exchange are the rows that its receivers have taken in.
    pub rows: Vec<u64>,
    /// The size of all output rows. Needs [`Detail::Full`].
    pub bytes: u64,
    /// The most that the operator held, per worker.
    pub memory: Vec<u64>,
    /// The time spent in the operator itself, on all workers. Needs [`Detail::Full`].
    pub cpu: Duration,
    /// For a scan, the parts that its table was read in.
    pub splits: usize,
    /// For a remote exchange.
    pub traffic: Option<Traffic>,
    /// For a filter. One that a scan does not use is listed only with [`Detail::Full`].
    pub dynamic_filters: Vec<DynamicFilterMetrics>,
    /// For a hash exchange, its most frequent keys, the hottest first. Needs [`Detail::Full`].
    pub hot_keys: Vec<HotKey>,
}

/// How much a run measures beyond the two ledgers and the row counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Detail {
    Ledgers,
    Full,
}

impl Detail {
    /// Does some work, and adds its time to `spent` if that is measured.
    pub(super) fn timed<T>(
        self,
        spent: &mut Duration,
        control: &Control,
        work: impl FnOnce() -> T,
    ) -> T {
        let start = (self == Self::Full).then(|| control.clock());
        let outcome = work();
        *spent += start.map_or(Duration::ZERO, |start| control.clock() - start);
        outcome
    }
}

/// The bytes that crossed one remote exchange.
#[derive(Clone, Debug, Default)]
pub struct Traffic {
    /// The senders, in runs of neighbours: one each on up to 16 workers, 16 runs on more.
    pub senders: Vec<Range<usize>>,
    /// `flows[run][worker]` is what that run of senders delivered to that worker.
    pub flows: Vec<Vec<u64>>,
    /// What came from each of the exchange's inputs.
    pub inputs: Vec<Sent>,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Sent {
    pub rows: u64,
    pub bytes: u64,
}

#[derive(Clone, Debug)]
pub struct HotKey {
    /// A value for each of the exchange's keys.
    pub key: Vec<Value>,
    /// A lower bound, which is exact unless the key is too rare to load a worker.
    pub rows: u64,
}

impl Traffic {
    pub fn bytes(&self) -> u64 {
        self.flows.iter().flatten().sum()
    }
}

impl Metrics {
    pub fn network_bytes(&self) -> u64 {
        self.nodes.values().filter_map(|node| node.traffic.as_ref()).map(Traffic::bytes).sum()
    }
}

/// A simulated memory limit that a query broke.
#[derive(Clone, Debug)]
pub struct MemoryFailure {
    pub scope: MemoryScope,
    pub limit: u64,
    /// What the worker, or the cluster, held when the query was stopped.
    pub held: u64,
    /// The node that held the most of it, and how much.
    pub node: NodeId,
    pub node_held: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MemoryScope {
    /// `query_max_memory_per_node`, on this worker. Workers count from 0.
    Worker(usize),
    /// `query_max_memory`.
    Cluster,
}
