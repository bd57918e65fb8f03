//! Which workers run a stage.

use std::fmt;

use crate::plan::{Operator, Partitioning, PartitioningHandle, Plan, Step};

/// How a stage's work is spread. All but `Single` run on every worker.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum StagePartitioning {
    Single,
    /// Wherever a table's splits are read.
    Source,
    RoundRobin,
    Hash,
    /// Where a table keeps its buckets.
    Connector(PartitioningHandle),
}

impl StagePartitioning {
    /// What the tables, VALUES and remote exchanges under a node ask of its stage. A broadcast and
    /// an empty VALUES suit any stage, and ask nothing.
    pub(super) fn needed_by(node: &Plan) -> Option<Self> {
        if let Some(partitioning) = node.remote_partitioning() {
            return match partitioning {
                Partitioning::Single | Partitioning::Merge(_) => Some(Self::Single),
                Partitioning::Broadcast => None,
                Partitioning::RoundRobin => Some(Self::RoundRobin),
                Partitioning::Hash { .. } => Some(Self::Hash),
                Partitioning::Connector { handle, .. } => Some(Self::Connector(handle.clone())),
            };
        }
        let mut needs = node.inputs.iter().filter_map(Self::needed_by);
        match &node.operator {
            Operator::Scan(scan) => Some(
                scan.table.partitioning().map_or(Self::Source, |it| Self::Connector(it.handle)),
            ),
            Operator::Values { rows, .. } => (!rows.is_empty()).then_some(Self::Single),
            // These make a row out of none, and must not do so on every worker.
            Operator::EnforceSingleRow => needs.next().or(Some(Self::Single)),
            Operator::Aggregate(it)
                if matches!(it.step, Step::Single | Step::Final)
                    && (it.keys.is_empty() || it.empty_sets.is_some()) =>
            {
                needs.next().or(Some(Self::Single))
            }
            // If one side of a join is on one worker, the other must be there too.
            Operator::Join(_) | Operator::SemiJoin(_) => needs.reduce(|probe, build| match probe {
                _ if build == Self::Single => build,
                Self::Source => build,
                _ => probe,
            }),
            _ => needs.reduce(|first, next| match first {
                _ if next == Self::Single => first,
                Self::Single | Self::Source => next,
                _ => first,
            }),
        }
    }
}

impl fmt::Display for StagePartitioning {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Single => f.write_str("SINGLE"),
            Self::Source => f.write_str("SOURCE"),
            Self::RoundRobin => f.write_str("ROUND_ROBIN"),
            Self::Hash => f.write_str("HASH"),
            Self::Connector(handle) => handle.fmt(f),
        }
    }
}
