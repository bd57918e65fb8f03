//! What a plan node does.

use std::sync::Arc;

use super::{Comparison, Decision, Exchange, Expr, Plan, Symbol, Table};

#[derive(Clone, Debug)]
pub enum Operator {
    Scan(Scan),
    /// Rows of expressions that use no symbol.
    Values {
        outputs: Vec<Symbol>,
        rows: Vec<Vec<Expr>>,
    },
    Filter {
        predicate: Expr,
        dynamic_filters: Vec<DynamicFilter>,
    },
    Project(Vec<(Symbol, Expr)>),
    Join(Join),
    SemiJoin(SemiJoin),
    Aggregate(Aggregate),
    GroupId(GroupId),
    Window(Window),
    RowNumber(RowNumber),
    TopNRanking(TopNRanking),
    /// Sorts each worker's rows.
    Sort {
        order: Vec<SortKey>,
        partial: bool,
    },
    TopN {
        count: u64,
        order: Vec<SortKey>,
        partial: bool,
    },
    /// With `ties`, the input is sorted by those keys and the last row's peers are kept too.
    Limit {
        count: u64,
        ties: Vec<SortKey>,
        partial: bool,
        /// The order that Trino counts on the input to have. Ours may not, so such a limit sorts.
        pre_sorted: Vec<SortKey>,
    },
    Offset(u64),
    /// The first `count` distinct rows of `keys`.
    DistinctLimit {
        count: u64,
        keys: Vec<Symbol>,
        partial: bool,
    },
    /// UNION ALL. `sources[i]` lists the symbols of input `i` that feed `outputs`.
    Union {
        outputs: Vec<Symbol>,
        sources: Vec<Vec<Symbol>>,
    },
    Unnest(Unnest),
    AssignUniqueId(Symbol),
    /// `marker` is true on the first row of each distinct value of `keys`.
    MarkDistinct {
        keys: Vec<Symbol>,
        marker: Symbol,
    },
    /// Fails on a second row, and gives a row of nulls for none.
    EnforceSingleRow,
    Exchange(Exchange),
    /// This and the next two come from the binder. The optimizer leaves none of them.
    Apply(Apply),
    CorrelatedJoin(CorrelatedJoin),
    SetOperation(SetOperation),
    /// The root: the result's column names, and the symbol behind each.
    Output {
        names: Vec<String>,
        symbols: Vec<Symbol>,
    },
}

#[derive(Clone, Debug)]
pub struct Scan {
    pub table: Arc<Table>,
    /// Each output, with its position among the table's columns.
    pub columns: Vec<(Symbol, usize)>,
    pub absorbed: Vec<AbsorbedFilter>,
}

/// A condition on one column that the table applies itself. The column need not be an output.
#[derive(Clone, Debug)]
pub struct AbsorbedFilter {
    pub symbol: Symbol,
    pub column: usize,
    pub predicate: Expr,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display)]
pub enum JoinKind {
    Inner,
    Left,
    Right,
    Full,
}

impl JoinKind {
    /// Whether probe rows that match nothing are returned.
    pub fn keeps_probe(self) -> bool {
        matches!(self, Self::Left | Self::Full)
    }

    /// Whether build rows that match nothing are returned.
    pub fn keeps_build(self) -> bool {
        matches!(self, Self::Right | Self::Full)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display)]
#[strum(serialize_all = "UPPERCASE")]
pub enum Distribution {
    Replicated,
    Partitioned,
}

#[derive(Clone, Debug)]
pub struct Join {
    pub kind: JoinKind,
    /// Probe and build keys that must be equal. A pair has one Arrow type.
    pub criteria: Vec<(Symbol, Symbol)>,
    pub filter: Option<Expr>,
    /// Any of the two inputs' symbols, in any order.
    pub outputs: Vec<Symbol>,
    pub distribution: Option<Distribution>,
    /// The build columns whose values this join publishes.
    pub dynamic_filters: Vec<(DynamicFilterId, Symbol)>,
    /// Whether the nodes above ignore repeated rows, so that one match of a probe row is enough.
    pub may_skip_output_duplicates: bool,
    pub decision: Option<Arc<Decision>>,
}

impl Join {
    /// An undecided join on `condition` that outputs every column.
    pub fn plan(kind: JoinKind, probe: Plan, build: Plan, condition: Expr) -> Plan {
        let join = Self {
            kind,
            criteria: Vec::new(),
            filter: (condition != Expr::TRUE).then_some(condition),
            outputs: [probe.outputs.as_slice(), &build.outputs].concat(),
            distribution: None,
            dynamic_filters: Vec::new(),
            may_skip_output_duplicates: false,
            decision: None,
        };
        Plan::new(Operator::Join(join), vec![probe, build])
    }

    /// The criteria as equalities, then the filter's conjuncts.
    pub fn conditions(&self) -> Vec<Expr> {
        let equalities =
            self.criteria.iter().map(|(probe, build)| Expr::from(probe).equals(build.into()));
        equalities.chain(self.filter.clone().into_iter().flat_map(Expr::into_conjuncts)).collect()
    }
}

/// Passes on each probe row with `matched`: the three-valued `probe_key IN (build_key)`.
#[derive(Clone, Debug)]
pub struct SemiJoin {
    pub probe_key: Symbol,
    pub build_key: Symbol,
    pub matched: Symbol,
    pub distribution: Option<Distribution>,
    pub dynamic_filter: Option<DynamicFilterId>,
    pub decision: Option<Arc<Decision>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct DynamicFilterId(pub u32);

/// Drops the rows for which `probe comparison value` holds for no value that the join published.
#[derive(Clone, Debug)]
pub struct DynamicFilter {
    pub id: DynamicFilterId,
    pub probe: Expr,
    pub comparison: Comparison,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display)]
#[strum(serialize_all = "UPPERCASE")]
pub enum Step {
    Single,
    /// Outputs states.
    Partial,
    /// Merges states, and outputs states again.
    Intermediate,
    /// Merges states, and outputs results.
    Final,
}

/// Outputs the keys, then the calls.
#[derive(Clone, Debug)]
pub struct Aggregate {
    pub keys: Vec<Symbol>,
    pub calls: Vec<(Symbol, AggregateCall)>,
    pub step: Step,
    /// The keys whose equal values arrive together. If all do, the grouping streams.
    pub pre_grouped: Vec<Symbol>,
    /// The key that numbers grouping sets, and the numbers of the empty sets. Each of those has a
    /// row even when the input has none.
    pub empty_sets: Option<(Symbol, Vec<i64>)>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct AggregateCall {
    pub function: &'static str,
    /// The function's own arguments, at every step.
    pub args: Vec<Symbol>,
    /// Where states are merged, the one column that is read: the earlier step's output.
    pub state: Option<Symbol>,
    /// Only rows where this is true count.
    pub mask: Option<Symbol>,
    /// A call that is distinct or ordered runs in a single step.
    pub distinct: bool,
    pub order: Vec<SortKey>,
}

/// Repeats each row once per grouping set. Outputs `keys`, then `passed`, then `id`.
#[derive(Clone, Debug)]
pub struct GroupId {
    /// Each output key with its source. It is NULL in the sets that lack it.
    pub keys: Vec<(Symbol, Symbol)>,
    pub sets: Vec<Vec<Symbol>>,
    pub passed: Vec<Symbol>,
    /// The set's position in `sets`, as a bigint.
    pub id: Symbol,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct SortKey {
    pub symbol: Symbol,
    pub descending: bool,
    pub nulls_first: bool,
}

/// Outputs its input, then the calls.
#[derive(Clone, Debug)]
pub struct Window {
    pub partition: Vec<Symbol>,
    pub order: Vec<SortKey>,
    pub calls: Vec<(Symbol, WindowCall)>,
}

/// Numbers the rows of each partition as they arrive. Outputs its input, then `symbol`.
#[derive(Clone, Debug)]
pub struct RowNumber {
    pub partition: Vec<Symbol>,
    pub symbol: Symbol,
    /// Rows with a greater number are dropped.
    pub max_rows: Option<u64>,
    /// Whether the input's order must be kept, as under OFFSET.
    pub order_sensitive: bool,
}

/// Keeps the first rows of each partition, and never holds the rest. Outputs its input, then
/// `symbol`.
#[derive(Clone, Debug)]
pub struct TopNRanking {
    pub ranking: Ranking,
    pub partition: Vec<Symbol>,
    pub order: Vec<SortKey>,
    pub symbol: Symbol,
    pub max_rank: u64,
    /// The partial step only drops rows, and does not output `symbol`.
    pub partial: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ranking {
    RowNumber,
    /// Rows that tie share a rank, so more than `max_rank` of them may be kept.
    Rank,
}

/// A window function, or an aggregate over a frame.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct WindowCall {
    pub function: &'static str,
    pub args: Vec<Symbol>,
    pub ignore_nulls: bool,
    pub frame: Frame,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Frame {
    pub unit: FrameUnit,
    pub start: FrameBound,
    pub end: FrameBound,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, strum::Display)]
#[strum(serialize_all = "UPPERCASE")]
pub enum FrameUnit {
    Rows,
    Range,
    Groups,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum FrameBound {
    UnboundedPreceding,
    /// For ROWS and GROUPS, a bigint offset.
    Preceding(Symbol),
    CurrentRow,
    Following(Symbol),
    UnboundedFollowing,
    /// For RANGE with an offset: `bound` is the sort key moved by the offset, and `key` is the
    /// sort key in the same type.
    Value {
        key: Symbol,
        bound: Symbol,
    },
}

/// Repeats each row once per element of its longest array. Outputs `passed`, the elements, then
/// the ordinality.
#[derive(Clone, Debug)]
pub struct Unnest {
    pub passed: Vec<Symbol>,
    /// Each array, with the symbol for its elements.
    pub arrays: Vec<(Symbol, Symbol)>,
    pub ordinality: Option<Symbol>,
    /// Whether a row without elements is kept, with nulls.
    pub outer: bool,
}

/// Tests each row of the first input against the second, a subquery. Outputs the first input, then
/// `result`.
#[derive(Clone, Debug)]
pub struct Apply {
    pub test: SubqueryTest,
    pub result: Symbol,
    /// The first input's symbols that the subquery uses.
    pub correlation: Vec<Symbol>,
}

/// `value` belongs to the outer row, and `reference` to the subquery.
#[derive(Clone, Debug)]
pub enum SubqueryTest {
    Exists,
    In {
        value: Symbol,
        reference: Symbol,
    },
    /// `value op ALL (...)`, or with `all` false `value op ANY (...)`.
    Quantified {
        op: Comparison,
        all: bool,
        value: Symbol,
        reference: Symbol,
    },
}

/// Joins each row of the first input to the rows that the second, a subquery, gives for it.
/// Outputs both inputs.
#[derive(Clone, Debug)]
pub struct CorrelatedJoin {
    pub kind: JoinKind,
    pub filter: Expr,
    /// The first input's symbols that the subquery uses.
    pub correlation: Vec<Symbol>,
}

/// INTERSECT or EXCEPT. `sources[i]` lists the symbols of input `i` that feed `outputs`.
#[derive(Clone, Debug)]
pub struct SetOperation {
    pub kind: SetOperationKind,
    pub distinct: bool,
    pub outputs: Vec<Symbol>,
    pub sources: Vec<Vec<Symbol>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SetOperationKind {
    Intersect,
    Except,
}

impl Operator {
    pub(super) fn outputs(&self, inputs: &[Plan]) -> Vec<Symbol> {
        fn firsts<T>(pairs: &[(Symbol, T)]) -> impl Iterator<Item = Symbol> {
            pairs.iter().map(|(symbol, _)| symbol.clone())
        }
        let passed = || inputs[0].outputs.iter().cloned();
        match self {
            Self::Scan(scan) => firsts(&scan.columns).collect(),
            Self::Project(assignments) => firsts(assignments).collect(),
            Self::Values { outputs, .. }
            | Self::Union { outputs, .. }
            | Self::Exchange(Exchange { outputs, .. })
            | Self::SetOperation(SetOperation { outputs, .. })
            | Self::Join(Join { outputs, .. })
            | Self::DistinctLimit { keys: outputs, .. }
            | Self::Output { symbols: outputs, .. } => outputs.clone(),
            Self::SemiJoin(SemiJoin { matched: added, .. })
            | Self::AssignUniqueId(added)
            | Self::RowNumber(RowNumber { symbol: added, .. })
            | Self::TopNRanking(TopNRanking { symbol: added, partial: false, .. })
            | Self::Apply(Apply { result: added, .. })
            | Self::MarkDistinct { marker: added, .. } => passed().chain([added.clone()]).collect(),
            Self::Aggregate(aggregate) => {
                aggregate.keys.iter().cloned().chain(firsts(&aggregate.calls)).collect()
            }
            Self::GroupId(group) => {
                firsts(&group.keys).chain(group.passed.clone()).chain([group.id.clone()]).collect()
            }
            Self::Window(window) => passed().chain(firsts(&window.calls)).collect(),
            Self::Unnest(unnest) => {
                let elements = unnest.arrays.iter().map(|(_, element)| element);
                unnest.passed.iter().chain(elements).chain(&unnest.ordinality).cloned().collect()
            }
            Self::CorrelatedJoin(_) => passed().chain(inputs[1].outputs.clone()).collect(),
            Self::Filter { .. }
            | Self::Sort { .. }
            | Self::TopN { .. }
            | Self::Limit { .. }
            | Self::Offset(_)
            | Self::EnforceSingleRow
            | Self::TopNRanking(TopNRanking { partial: true, .. }) => passed().collect(),
        }
    }
}
