//! Subqueries as the binder leaves them, before the optimizer turns each into a join.
//!
//! A subquery is correlated if its plan reads symbols of the outer row. It does so only in
//! expressions: any other node reads a projected copy.

use super::{Comparison, Expr, JoinKind, Plan, Symbol};
use crate::error::Position;

/// Tests each row of the first input against the second, a subquery. Outputs the first input, then
/// `result`.
#[derive(Clone, Debug)]
pub struct Apply {
    pub test: SubqueryTest,
    pub result: Symbol,
    /// Where the subquery is written, for the error if it cannot become a join.
    pub position: Option<Position>,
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
    /// Where the subquery is written, for the error if it cannot become a join.
    pub position: Option<Position>,
}

impl Plan {
    /// The second input of an [`Apply`] or a [`CorrelatedJoin`].
    pub fn subquery(&self) -> &Plan {
        &self.inputs[1]
    }

    /// Whether this plan reads any of the columns of `outer`.
    pub fn depends_on(&self, outer: &Plan) -> bool {
        self.free_symbols().iter().any(|symbol| outer.has_output(symbol))
    }
}
