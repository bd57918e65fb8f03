//! What a plan node does.

use std::sync::Arc;

use super::{
    Aggregate, Apply, CorrelatedJoin, DynamicFilter, Exchange, Expr, GroupId, Join, Plan,
    RowNumber, SemiJoin, Symbol, Table, TopNRanking, Window,
};

/// An input of a set operation, with its symbol for each of the operation's outputs.
pub type Branch = (Plan, Vec<Symbol>);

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
    /// Whether the connector has taken a filter, even one that left it nothing to absorb.
    pub has_taken_filter: bool,
}

impl Scan {
    /// The output for the table's column at this position, if the scan reads it.
    pub fn symbol_for(&self, column: usize) -> Option<&Symbol> {
        self.columns.iter().find(|(_, read)| *read == column).map(|(symbol, _)| symbol)
    }

    pub fn symbols_for(&self, columns: &[usize]) -> Option<Vec<Symbol>> {
        columns.iter().map(|&column| self.symbol_for(column).cloned()).collect()
    }

    /// What a real server has estimated to pass a filter above this scan.
    pub fn filtered_on_server(&self, conjuncts: &[&Expr]) -> Option<super::TableStatistics> {
        let server = self.table.server.as_ref().filter(|_| !conjuncts.is_empty())?;
        let column = |symbol: &Symbol| {
            server.columns.get(*super::assigned(&self.columns, symbol)?).map(Expr::from)
        };
        let mut filter = self.table.pushed_filter(server, &self.absorbed);
        filter.tested.extend(conjuncts.iter().map(|&it| it.clone().substitute(&column)));
        server.of(filter).filter(|statistics| !statistics.rows.is_nan())
    }
}

/// A condition on one column that the table applies itself. The column need not be an output.
#[derive(Clone, Debug)]
pub struct AbsorbedFilter {
    pub symbol: Symbol,
    pub column: usize,
    pub predicate: Expr,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct SortKey {
    pub symbol: Symbol,
    pub descending: bool,
    pub nulls_first: bool,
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
