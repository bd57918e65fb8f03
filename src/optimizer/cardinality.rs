//! How many rows a plan provably has, whatever its tables hold: Trino's QueryCardinalityUtil.

use crate::plan::{Operator, Plan};

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Cardinality {
    pub least: u64,
    /// `u64::MAX` if there is no bound.
    pub most: u64,
}

impl Cardinality {
    const ANY: Self = Self { least: 0, most: u64::MAX };

    /// A partial limit counts as a limit, as in Trino, though each worker applies it separately. A
    /// final one always stands above it.
    pub fn of(plan: &Plan) -> Self {
        let input = || Self::of(plan.input());
        match &plan.operator {
            Operator::Values { rows, .. } => Self::exactly(rows.len() as u64),
            Operator::EnforceSingleRow => Self::exactly(1),
            Operator::Aggregate(aggregate) if aggregate.keys.is_empty() => Self::exactly(1),
            Operator::Aggregate(aggregate) if aggregate.has_empty_set() => {
                Self { least: 1, ..Self::ANY }
            }
            Operator::Aggregate(_) => {
                let input = input();
                Self { least: input.least.min(1), ..input }
            }
            Operator::Project(_) | Operator::Window(_) => input(),
            Operator::Exchange(_) if plan.inputs.len() == 1 => input(),
            Operator::Filter { .. } => Self { least: 0, ..input() },
            Operator::Offset(count) => {
                let Self { least, most } = input();
                let most = if most == u64::MAX { most } else { most.saturating_sub(*count) };
                Self { least: least.saturating_sub(*count), most }
            }
            Operator::Limit { count, ties, .. } if !ties.is_empty() => {
                let input = input();
                Self { least: input.least.min(*count), ..input }
            }
            Operator::Limit { count, .. } | Operator::TopN { count, .. } => {
                let Self { least, most } = input();
                Self { least: least.min(*count), most: most.min(*count) }
            }
            _ => Self::ANY,
        }
    }

    fn exactly(rows: u64) -> Self {
        Self { least: rows, most: rows }
    }
}

pub fn is_empty(plan: &Plan) -> bool {
    has_at_most(plan, 0)
}

/// Whether the plan has exactly one row.
pub fn is_scalar(plan: &Plan) -> bool {
    Cardinality::of(plan) == Cardinality::exactly(1)
}

pub fn has_a_row(plan: &Plan) -> bool {
    Cardinality::of(plan).least > 0
}

pub fn has_at_most(plan: &Plan, rows: u64) -> bool {
    Cardinality::of(plan).most <= rows
}
