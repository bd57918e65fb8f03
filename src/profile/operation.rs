//! One step of a profiled query.

use super::{Caveat, Load, StatisticsState};
use crate::cluster::Traffic;
use crate::plan::{Distribution, JoinKind, TableName};

#[derive(Clone, Debug)]
pub struct Operation {
    /// As EXPLAIN prints it, such as `InnerJoin`.
    pub name: String,
    /// What EXPLAIN has in brackets after the name.
    pub detail: String,
    pub kind: OperationKind,
    /// The number of the fragment that runs it. A remote exchange runs at its receivers.
    pub stage: usize,
    /// Whether it runs on one worker, and not on all.
    pub is_single_node: bool,
    pub parent: Option<usize>,
    /// For a join, the probe and then the build.
    pub inputs: Vec<usize>,
    /// Its output. Every copy of a broadcast counts.
    pub rows: Load,
    pub bytes: f64,
    /// What the optimizer expected of one copy of its output.
    pub expected: Size,
    pub memory: Load,
    /// Whether what it holds may go to disk, once `spill_enabled` is set.
    pub can_spill: bool,
    /// The seconds of CPU that a real Trino spent in it.
    pub reported_cpu: f64,
    pub caveats: Vec<Caveat>,
}

#[derive(Clone, Copy, Debug)]
pub struct Size {
    pub rows: f64,
    pub bytes: f64,
}

impl Size {
    pub const UNKNOWN: Self = Self { rows: f64::NAN, bytes: f64::NAN };
}

/// Plan nodes that cost and hold alike are of one kind.
#[derive(Clone, Debug)]
pub enum OperationKind {
    Scan(ScanFacts),
    /// `dynamic_filters` are the numbers of those that removed rows here, or may have.
    Filter {
        condition: Option<String>,
        dynamic_filters: Vec<u32>,
    },
    Project,
    Join(JoinFacts),
    Aggregation {
        has_keys: bool,
        is_partial: bool,
    },
    Sort,
    /// ORDER BY with LIMIT.
    TopN,
    Window {
        is_partitioned: bool,
    },
    /// A filter on a rank, which keeps the first rows of each partition.
    Ranking {
        is_partial: bool,
    },
    /// It passes rows on at once, and remembers their keys: MarkDistinct and RowNumber.
    Marking,
    /// It may stop its input early.
    Limit,
    LocalExchange {
        to_one_thread: bool,
    },
    Exchange(ExchangeFacts),
    /// It holds nothing, and does little.
    Other,
    /// It stands for a part of the plan that a pasted text lacks.
    Missing,
}

#[derive(Clone, Debug)]
pub struct ScanFacts {
    /// Without catalog and schema.
    pub name: String,
    /// For a table of the session's own, its full name and the state of its statistics.
    pub table: Option<(TableName, StatisticsState)>,
    /// Whether the connector makes up the rows, and does not read them.
    pub is_generated: bool,
}

#[derive(Clone, Debug)]
pub struct JoinFacts {
    /// None for a semi join.
    pub kind: Option<JoinKind>,
    pub distribution: Option<Distribution>,
    /// Whether an equality lets it look rows up in a hash table.
    pub has_keys: bool,
    /// For a cross join, that of the filter above it.
    pub condition: Option<String>,
    /// Whether that condition is an OR of equalities.
    pub has_alternative_keys: bool,
    /// The numbers of the dynamic filters that it publishes.
    pub dynamic_filters: Vec<u32>,
    pub intake: Intake,
}

/// How evenly a join's input fell on the workers.
#[derive(Clone, Copy, Debug)]
pub enum Intake {
    Unknown,
    /// The rows from both sides. Workers count from 0.
    Counted {
        rows: Load,
        workers: usize,
        busiest: Option<usize>,
    },
    /// All that the text of EXPLAIN ANALYZE tells: the rows of the stage's tasks.
    Summarized {
        mean: f64,
        deviation: f64,
    },
}

#[derive(Clone, Debug, Default)]
pub struct ExchangeFacts {
    pub movement: Option<Movement>,
    /// The most frequent keys, the hottest first.
    pub hot_keys: Vec<HotKeyFacts>,
    /// The bytes from each worker to each, which only a run here tells.
    pub traffic: Option<Traffic>,
}

#[derive(Clone, Debug)]
pub struct HotKeyFacts {
    /// Such as `orders.custkey IS NULL`.
    pub condition: String,
    pub rows: f64,
}

/// Where a remote exchange sends a row.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub enum Movement {
    Gathered,
    Broadcast,
    Partitioned,
    #[strum(serialize = "round robin")]
    RoundRobin,
}

impl JoinFacts {
    pub fn is_broadcast(&self) -> bool {
        self.distribution == Some(Distribution::Replicated)
    }

    pub fn distribution_name(&self) -> String {
        self.distribution.map_or("?".to_owned(), |it| it.to_string())
    }
}

impl Operation {
    /// One of which no figure is known yet.
    pub fn new(name: String, kind: OperationKind, stage: usize) -> Self {
        Self {
            name,
            detail: String::new(),
            kind,
            stage,
            is_single_node: false,
            parent: None,
            inputs: Vec::new(),
            rows: Load::UNKNOWN,
            bytes: f64::NAN,
            expected: Size::UNKNOWN,
            memory: Load::UNKNOWN,
            can_spill: false,
            reported_cpu: f64::NAN,
            caveats: Vec::new(),
        }
    }

    /// Adds it to a profile's list as the next input of `parent`, and gives its position.
    pub fn add_to(self, operations: &mut Vec<Self>, parent: Option<usize>) -> usize {
        let at = operations.len();
        if let Some(parent) = parent {
            operations[parent].inputs.push(at);
        }
        operations.push(Self { parent, ..self });
        at
    }

    pub fn join(&self) -> Option<&JoinFacts> {
        if let OperationKind::Join(join) = &self.kind { Some(join) } else { None }
    }

    pub fn exchange(&self) -> Option<&ExchangeFacts> {
        if let OperationKind::Exchange(exchange) = &self.kind { Some(exchange) } else { None }
    }

    /// The input that it takes in whole before it gives a row: for a join, the build side.
    pub fn blocking_input(&self) -> Option<usize> {
        use OperationKind::*;
        match self.kind {
            Aggregation { is_partial: true, .. } | Ranking { is_partial: true } => None,
            Join(_) | Aggregation { .. } | Sort | TopN | Window { .. } | Ranking { .. } => {
                self.inputs.last().copied()
            }
            Scan(_) | Filter { .. } | Project | Marking | Limit | LocalExchange { .. } => None,
            Exchange(_) | Other | Missing => None,
        }
    }
}
