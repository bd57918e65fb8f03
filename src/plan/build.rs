//! Short ways to put a node on top of a plan.

use super::{Aggregate, Expr, Operator, Plan, Symbol};

/// What a projection computes: each output, with its value.
pub type Assignments = Vec<(Symbol, Expr)>;

/// Assignments that pass these symbols on unchanged.
pub fn identities<'a>(symbols: impl IntoIterator<Item = &'a Symbol>) -> Assignments {
    symbols.into_iter().map(|symbol| (symbol.clone(), symbol.into())).collect()
}

pub fn is_identity((symbol, value): &(Symbol, Expr)) -> bool {
    value.as_symbol() == Some(symbol)
}

/// What a list of a node's outputs says of one of them.
pub fn assigned<'a, T>(outputs: &'a [(Symbol, T)], symbol: &Symbol) -> Option<&'a T> {
    outputs.iter().find(|(output, _)| output == symbol).map(|(_, value)| value)
}

impl Plan {
    pub fn values(outputs: Vec<Symbol>, rows: Vec<Vec<Expr>>) -> Self {
        Self::new(Operator::Values { outputs, rows }, Vec::new())
    }

    /// A plan with these columns and no rows.
    pub fn empty(outputs: &[Symbol]) -> Self {
        Self::values(outputs.to_vec(), Vec::new())
    }

    /// One row of no columns: what a SELECT without FROM reads.
    pub fn single_row() -> Self {
        Self::values(Vec::new(), vec![Vec::new()])
    }

    /// UNION ALL. Each branch comes with the symbols that feed `outputs`.
    pub fn union(outputs: Vec<Symbol>, branches: Vec<(Self, Vec<Symbol>)>) -> Self {
        let (inputs, sources) = branches.into_iter().unzip();
        Self::new(Operator::Union { outputs, sources }, inputs)
    }

    /// Puts an operator of one input on top of this plan.
    pub fn then(self, operator: Operator) -> Self {
        Self::new(operator, vec![self])
    }

    /// Filters, unless the predicate is TRUE.
    pub fn filter(self, predicate: Expr) -> Self {
        if predicate == Expr::TRUE {
            return self;
        }
        self.then(Operator::Filter { predicate, dynamic_filters: Vec::new() })
    }

    pub fn project(self, assignments: Assignments) -> Self {
        self.then(Operator::Project(assignments))
    }

    /// Keeps every output and adds these.
    pub fn extend(self, added: Assignments) -> Self {
        if added.is_empty() {
            return self;
        }
        let mut assignments = identities(&self.outputs);
        assignments.extend(added);
        self.project(assignments)
    }

    /// Like [`Self::extend`], where a symbol may be an output already, and then gets the new value.
    pub fn assign(self, values: Assignments) -> Self {
        if values.is_empty() {
            return self;
        }
        let kept = self.outputs.iter().filter(|symbol| assigned(&values, symbol).is_none());
        let assignments = [identities(kept), values].concat();
        self.project(assignments)
    }

    /// Outputs exactly these symbols, with a projection if one is needed.
    pub fn select(self, symbols: &[Symbol]) -> Self {
        if self.outputs == symbols { self } else { self.project(identities(symbols)) }
    }

    /// Drops the other outputs, with a projection if there are any.
    pub fn restrict(self, keep: impl Fn(&Symbol) -> bool) -> Self {
        if self.outputs.iter().all(&keep) {
            return self;
        }
        let assignments = identities(self.outputs.iter().filter(|symbol| keep(symbol)));
        self.project(assignments)
    }

    /// Drops the outputs that the plan which this one replaces does not have.
    pub fn in_place_of(self, replaced: &Self) -> Self {
        self.restrict(|symbol| replaced.has_output(symbol))
    }

    /// Removes repeated rows.
    pub fn distinct(self) -> Self {
        Aggregate::new(self.outputs.clone(), Vec::new()).over(self)
    }

    pub fn limit(self, count: u64, partial: bool) -> Self {
        self.then(Operator::Limit { count, ties: Vec::new(), partial, pre_sorted: Vec::new() })
    }
}
