//! The operators that Trino names in a memory error, and the operations that they run.

use super::OperationKind;
use crate::speech::word;

/// What one of Trino's operators keeps.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Holding {
    Build,
    CrossJoinBuild,
    Groups,
    SortedRows,
    Pages,
}

impl Holding {
    /// Each operator that a memory error may name, with what to call its memory.
    pub fn of(operator: &str) -> Option<(Self, &'static str)> {
        Some(match operator {
            "HashBuilderOperator" => (Self::Build, word("a join's build side")),
            "SetBuilderOperator" => (Self::Build, word("the subquery of an IN")),
            "NestedLoopBuildOperator" => {
                (Self::CrossJoinBuild, word("the build side of a cross join"))
            }
            "HashAggregationOperator"
            | "InMemoryHashAggregationBuilder"
            | "AggregationOperator" => (Self::Groups, word("an aggregation")),
            "MarkDistinctOperator" | "DistinctLimitOperator" => (Self::Groups, word("a DISTINCT")),
            "RowNumberOperator" | "TopNRankingOperator" => (Self::Groups, word("a ranking")),
            "OrderByOperator" | "TopNOperator" => (Self::SortedRows, word("a sort")),
            "WindowOperator" => (Self::SortedRows, word("a window")),
            "LazyOutputBuffer" | "PartitionedOutputOperator" | "ExchangeOperator" => {
                (Self::Pages, word("a buffer between stages"))
            }
            "TableScanOperator" | "ScanFilterAndProjectOperator" => (Self::Pages, word("a scan")),
            "TableWriterOperator" => (Self::Pages, word("a writer")),
            _ => return None,
        })
    }

    /// What an operation of this kind keeps, if that can be much.
    pub fn by(kind: &OperationKind) -> Option<Self> {
        use OperationKind::*;
        match kind {
            Join(join) => Some(if join.has_keys { Self::Build } else { Self::CrossJoinBuild }),
            Aggregation { is_partial: false, .. } | Ranking { .. } | Marking => Some(Self::Groups),
            Sort | TopN | Window { .. } => Some(Self::SortedRows),
            Aggregation { .. } | Scan(_) | Filter { .. } | Project | Limit => None,
            LocalExchange { .. } | Exchange(_) | Other | Missing => None,
        }
    }
}
