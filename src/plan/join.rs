//! Joins, semi joins, and the dynamic filters that they publish.

use std::sync::Arc;

use itertools::Itertools;

use super::{Comparison, Decision, Expr, Operator, Plan, Reordering, Symbol};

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

    /// The position of the input of a LEFT or RIGHT join whose every row comes out.
    pub fn preserved_input(self) -> Option<usize> {
        match self {
            Self::Left => Some(0),
            Self::Right => Some(1),
            Self::Inner | Self::Full => None,
        }
    }

    /// The kind that gives the same rows when the inputs change places.
    pub fn flip(self) -> Self {
        match self {
            Self::Left => Self::Right,
            Self::Right => Self::Left,
            Self::Inner | Self::Full => self,
        }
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
    /// Some of the probe's symbols, then some of the build's.
    pub outputs: Vec<Symbol>,
    pub distribution: Option<Distribution>,
    /// The build columns whose values this join publishes.
    pub dynamic_filters: Vec<(DynamicFilterId, Symbol)>,
    /// Whether the nodes above ignore repeated rows, so that one match of a probe row is enough.
    pub may_skip_output_duplicates: bool,
    /// Why the search for an order gave up here. It is kept for the `decision` to come.
    pub not_reordered: Option<Reordering>,
    pub decision: Option<Arc<Decision>>,
}

impl Join {
    /// A join whose distribution is still open. [`Self::over`] gives it its inputs.
    pub fn new(kind: JoinKind, criteria: Vec<(Symbol, Symbol)>, filter: Expr) -> Self {
        Self {
            kind,
            criteria,
            filter: (filter != Expr::TRUE).then_some(filter),
            outputs: Vec::new(),
            distribution: None,
            dynamic_filters: Vec::new(),
            may_skip_output_duplicates: false,
            not_reordered: None,
            decision: None,
        }
    }

    /// A join that pairs every row with every other, until a filter is pushed into it.
    pub fn cross() -> Self {
        Self::new(JoinKind::Inner, Vec::new(), Expr::TRUE)
    }

    pub fn with_filter(self, filter: Expr) -> Self {
        Self { filter: (filter != Expr::TRUE).then_some(filter), ..self }
    }

    /// The join of these inputs, which outputs all their columns.
    pub fn over(self, probe: Plan, build: Plan) -> Plan {
        self.over_keeping(probe, build, |_| true)
    }

    pub fn over_keeping(self, probe: Plan, build: Plan, keep: impl Fn(&Symbol) -> bool) -> Plan {
        let columns = probe.outputs.iter().chain(&build.outputs);
        let outputs = columns.filter(|symbol| keep(symbol)).cloned().collect();
        Plan::new(Operator::Join(Self { outputs, ..self }), vec![probe, build])
    }

    pub fn is_cross(&self) -> bool {
        self.kind == JoinKind::Inner && self.criteria.is_empty() && self.filter.is_none()
    }

    pub fn probe_keys(&self) -> Vec<Symbol> {
        self.criteria.iter().map(|(probe, _)| probe.clone()).collect()
    }

    pub fn build_keys(&self) -> Vec<Symbol> {
        self.criteria.iter().map(|(_, build)| build.clone()).collect()
    }

    pub fn equalities(&self) -> impl Iterator<Item = Expr> {
        self.criteria.iter().map(|(probe, build)| Expr::from(probe).equals(build.into()))
    }

    pub fn filter_conjuncts(&self) -> Vec<Expr> {
        self.filter.clone().map_or_else(Vec::new, Expr::into_conjuncts)
    }

    /// The criteria as equalities, then the filter's conjuncts.
    pub fn conditions(&self) -> Vec<Expr> {
        self.equalities().chain(self.filter_conjuncts()).collect()
    }

    /// The symbols that decide whether two rows match.
    pub fn compared_symbols(&self) -> Vec<Symbol> {
        let filtered = self.filter.iter().flat_map(Expr::symbols);
        self.probe_keys().into_iter().chain(self.build_keys()).chain(filtered).unique().collect()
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
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct DynamicFilter {
    pub id: DynamicFilterId,
    pub probe: Expr,
    pub comparison: Comparison,
}
