//! One account of a query: its operations, stage by stage, with what each moves and holds.
//!
//! ```text
//! a run (cluster) ────────┐                                 ┌─> text
//! statistics (forecast) ──┼─> Profile ─> findings, cures ───┼─> JSON
//! Trino's text (printed) ─┘                                 └─> the report
//! ```
//!
//! A profile holds names and numbers and no plan, so that a pasted EXPLAIN can fill it as well as a
//! run can. An unknown figure is NaN.

mod caveat;
mod holding;
mod memory;
mod operation;
mod time;

use std::cmp::Reverse;
use std::ops::{Add, Index, Range};

pub use caveat::{Caveat, StatisticsState};
pub use holding::Holding;
use itertools::Itertools;
pub use memory::{Fit, MemoryLimit, MemoryUse};
pub use operation::{
    ExchangeFacts, HotKeyFacts, Intake, JoinFacts, Movement, Operation, OperationKind, ScanFacts,
    Size,
};
pub use time::{Resource, TimePart, Timing};

use crate::plan::JoinKind;
use crate::properties::{JoinDistributionType, Properties};

/// What a profile's figures rest on.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub enum Basis {
    #[default]
    Measured,
    Estimated,
}

#[derive(Clone, Debug)]
pub struct Profile {
    pub basis: Basis,
    pub settings: Settings,
    /// Parents first, and probe before build. An operation is known by its position here.
    pub operations: Vec<Operation>,
    pub memory: MemoryUse,
    /// The rows that all joins took in, from both sides.
    pub join_input: Load,
    /// Whether a run ended before its input did, so that its rows say little.
    pub was_cut_short: bool,
    /// What a real Trino said, if the profile was read from its output.
    pub reported: Option<Reported>,
}

/// The cluster and the session, as far as they are known.
#[derive(Clone, Copy, Debug)]
pub struct Settings {
    pub workers: Option<usize>,
    pub cores: f64,
    /// Bytes a second, in each direction.
    pub bandwidth: f64,
    pub worker_limit: f64,
    pub total_limit: f64,
    pub broadcast_limit: f64,
    pub distribution: Option<JoinDistributionType>,
    pub spills: bool,
}

#[derive(Clone, Debug, Default)]
pub struct Reported {
    /// What was read, such as `the text of EXPLAIN ANALYZE`.
    pub source: String,
    pub sql: Option<String>,
    pub seconds: Option<f64>,
    /// The fragment that has the task with the highest peak of memory, and that peak.
    pub fullest_task: Option<(usize, f64)>,
    /// The error that ended the query, unless it is a broken memory limit.
    pub failure: Option<String>,
    /// Trino's operators that held the most when a limit broke, with their bytes, the largest first.
    pub consumers: Vec<(String, f64)>,
    /// What the text cannot tell, in sentences.
    pub gaps: Vec<String>,
}

/// An amount that is spread over the workers.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Load {
    pub total: f64,
    /// The part of the worker that has the most.
    pub most: f64,
}

impl Load {
    pub const UNKNOWN: Self = Self { total: f64::NAN, most: f64::NAN };

    pub fn of(per_worker: &[u64]) -> Self {
        let most = per_worker.iter().max().copied().unwrap_or(0);
        Self { total: per_worker.iter().sum::<u64>() as f64, most: most as f64 }
    }

    /// Another amount that is spread in the same way, such as the bytes of these rows.
    pub fn spread(self, total: f64) -> Self {
        Self { total, most: if self.total == 0.0 { 0.0 } else { total * self.most / self.total } }
    }

    /// The most over the mean. Equal parts give 1, even when they are all zero.
    pub fn imbalance(self, workers: usize) -> f64 {
        if self.total == 0.0 { 1.0 } else { self.most * workers as f64 / self.total }
    }
}

/// As if one worker had the most of both.
impl Add for Load {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self { total: self.total + other.total, most: self.most + other.most }
    }
}

impl Settings {
    pub const UNKNOWN: Self = Self {
        workers: None,
        cores: f64::NAN,
        bandwidth: f64::NAN,
        worker_limit: f64::NAN,
        total_limit: f64::NAN,
        broadcast_limit: f64::NAN,
        distribution: None,
        spills: false,
    };

    pub fn of(properties: &Properties) -> Self {
        // A session that stands in for a server has no limits, since the server does not list its own.
        let limit = |bytes: u64| if bytes == u64::MAX { f64::NAN } else { bytes as f64 };
        Self {
            workers: Some(properties.worker_count),
            cores: properties.worker_cores as f64,
            bandwidth: properties.worker_network_bandwidth as f64,
            worker_limit: limit(properties.query_max_memory_per_node),
            total_limit: limit(properties.query_max_memory),
            broadcast_limit: properties.join_max_broadcast_table_size as f64,
            distribution: Some(properties.join_distribution_type),
            spills: properties.spill_enabled,
        }
    }
}

impl Index<usize> for Profile {
    type Output = Operation;

    fn index(&self, at: usize) -> &Operation {
        &self.operations[at]
    }
}

impl Profile {
    /// The positions of an operation and of all that feed it.
    pub fn subtree(&self, at: usize) -> Range<usize> {
        let last = std::iter::successors(Some(at), |at| self[*at].inputs.last().copied()).last();
        at..last.unwrap_or(at) + 1
    }

    /// The operation, and then each that its rows flow into.
    pub fn upwards(&self, at: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(at), |at| self[*at].parent)
    }

    /// Every caveat, with the position of its operation.
    pub(crate) fn caveats(&self) -> impl Iterator<Item = (usize, &Caveat)> {
        let operations = self.operations.iter().enumerate();
        operations.flat_map(|(at, it)| it.caveats.iter().map(move |caveat| (at, caveat)))
    }

    /// From the bottom of the plan, so that each comes after those that feed it.
    pub fn joins(&self) -> Vec<(usize, &JoinFacts)> {
        let joins =
            self.operations.iter().enumerate().filter_map(|(at, it)| Some((at, it.join()?)));
        joins.sorted_by_key(|(at, _)| (self.subtree(*at).end, Reverse(*at))).collect()
    }

    /// The number by which the join at this position is known to the reader.
    pub fn join_number(&self, at: usize) -> Option<usize> {
        self.joins().iter().position(|(join, _)| *join == at).map(|index| index + 1)
    }

    pub fn scans(&self, at: usize) -> impl Iterator<Item = &ScanFacts> {
        self.operations[self.subtree(at)].iter().filter_map(|it| match &it.kind {
            OperationKind::Scan(scan) => Some(scan),
            _ => None,
        })
    }

    /// The tables under an operation, without catalog and schema.
    fn table_names(&self, at: usize) -> Vec<&str> {
        let names = self.operations[self.subtree(at)].iter().filter_map(|it| match &it.kind {
            OperationKind::Scan(scan) => Some(scan.name.as_str()),
            OperationKind::Missing => Some("?"),
            _ => None,
        });
        let names = names.collect_vec();
        if names.is_empty() { vec!["VALUES"] } else { names }
    }

    /// The tables under an operation in a few words, however many there are.
    pub fn brief_names(&self, at: usize) -> String {
        crate::layout::briefly(self.table_names(at))
    }

    /// A join's probe tables and its build's: `(orders, lineitem) x customer`.
    pub fn sides(&self, join: usize) -> String {
        let side = |input: &usize| match &self.table_names(*input)[..] {
            [only] => (*only).to_owned(),
            several => format!("({})", several.join(", ")),
        };
        self[join].inputs.iter().map(side).join(" x ")
    }

    /// Such as `orders x customer: REPLICATED`, top first.
    pub fn join_phrases(&self) -> Vec<String> {
        let joins = self.joins().into_iter().sorted_by_key(|(at, _)| *at);
        joins
            .map(|(at, join)| format!("{}: {}", self.sides(at), join.distribution_name()))
            .collect()
    }

    /// The remote exchange that brings these rows to the operation above, unless they are there.
    pub fn arrival(&self, input: usize) -> Option<(usize, &ExchangeFacts)> {
        match (&self[input].kind, &self[input].inputs[..]) {
            (OperationKind::Exchange(exchange), _) => Some((input, exchange)),
            (OperationKind::LocalExchange { .. } | OperationKind::Project, &[only]) => {
                self.arrival(only)
            }
            _ => None,
        }
    }

    /// The rows and bytes of one copy of an operation's output, however often it was broadcast.
    pub fn size(&self, at: usize) -> Size {
        match self.arrival(at) {
            Some((from, exchange)) if exchange.movement == Some(Movement::Broadcast) => {
                let sent = self[from].inputs.iter().map(|input| &self[*input]);
                let (rows, bytes) = sent.fold((0.0, 0.0), |(rows, bytes), input| {
                    (rows + input.rows.total, bytes + input.bytes)
                });
                Size { rows, bytes }
            }
            _ => Size { rows: self[at].rows.total, bytes: self[at].bytes },
        }
    }

    /// The filter that tests the pairs of a cross join, if the join at this position has one.
    pub fn pair_filter(&self, join: usize) -> Option<usize> {
        let is_cross =
            self[join].join().is_some_and(|it| !it.has_keys && it.kind == Some(JoinKind::Inner));
        self[join]
            .parent
            .filter(|above| is_cross && matches!(self[*above].kind, OperationKind::Filter { .. }))
    }

    /// The rows that meet the whole condition of the join at this position.
    pub fn join_output(&self, join: usize) -> f64 {
        self[self.pair_filter(join).unwrap_or(join)].rows.total
    }

    /// The busiest worker's input to all joins over the mean. Unknown without a join.
    pub fn skew(&self) -> f64 {
        self.join_input.imbalance(self.settings.workers.unwrap_or(1))
    }

    /// The bytes that remote exchanges delivered, a worker's own share included.
    pub fn network_bytes(&self) -> f64 {
        let exchanges = self.operations.iter().filter(|it| it.exchange().is_some());
        exchanges.fold(0.0, |sum, it| sum + it.bytes)
    }
}
