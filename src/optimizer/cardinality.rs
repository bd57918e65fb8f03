//! How many rows a plan provably has: Trino's QueryCardinalityUtil.

use crate::plan::{Operator, Plan};

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Cardinality {
    pub least: u64,
    /// `u64::MAX` if there is no bound.
    pub most: u64,
}

impl Cardinality {
    const ANY: Self = Self { least: 0, most: u64::MAX };
    pub const ONE: Self = Self { least: 1, most: 1 };

    pub fn of(plan: &Plan) -> Self {
        let input = || Self::of(plan.input());
        match &plan.operator {
            Operator::Values { rows, .. } => {
                Self { least: rows.len() as u64, most: rows.len() as u64 }
            }
            Operator::EnforceSingleRow => Self::ONE,
            Operator::Aggregate(aggregate) if aggregate.keys.is_empty() => Self::ONE,
            Operator::Aggregate(aggregate) if aggregate.empty_sets.is_none() => {
                let input = input();
                Self { least: input.least.min(1), ..input }
            }
            Operator::Project(_) | Operator::Window(_) => input(),
            Operator::Filter { .. } => Self { least: 0, ..input() },
            Operator::Offset(count) => {
                let Self { least, most } = input();
                let most = if most == u64::MAX { most } else { most.saturating_sub(*count) };
                Self { least: least.saturating_sub(*count), most }
            }
            Operator::Limit { count, ties, partial: false, .. } if ties.is_empty() => {
                input().at_most(*count)
            }
            Operator::TopN { count, partial: false, .. } => input().at_most(*count),
            _ => Self::ANY,
        }
    }

    fn at_most(self, count: u64) -> Self {
        Self { least: self.least.min(count), most: self.most.min(count) }
    }
}
