//! Refuses a plan that is sure to have too many stages, before time is spent on ordering its joins.

use super::pass::Planner;
use crate::error::Result;
use crate::plan::{Operator, Plan};
use crate::stages::check_stage_count;

pub fn check_stages_early(plan: &Plan, _: &mut Planner) -> Result<Plan> {
    check_stage_count(1 + Survey::of(plan).exchanges, "at least ")?;
    Ok(plan.clone())
}

#[derive(Default)]
struct Survey {
    reads_table: bool,
    reads_bucket_keys: bool,
    /// The fewest remote exchanges that the plan can have.
    exchanges: usize,
}

impl Survey {
    fn of(plan: &Plan) -> Self {
        if let Operator::Scan(scan) = &plan.operator {
            let reads_bucket_keys =
                scan.table.partitioning().is_some_and(|it| scan.symbols_for(&it.columns).is_some());
            return Self { reads_table: true, reads_bucket_keys, exchanges: 0 };
        }
        let is_join = matches!(plan.operator, Operator::Join(_) | Operator::SemiJoin(_));
        let merged = plan.inputs.iter().map(Self::of).reduce(|left, right| {
            // Two tables meet without an exchange only on the keys that both are bucketed on.
            let needs_exchange = is_join
                && (left.reads_table && right.reads_table)
                && !(left.reads_bucket_keys && right.reads_bucket_keys);
            Self {
                reads_table: left.reads_table || right.reads_table,
                reads_bucket_keys: left.reads_bucket_keys || right.reads_bucket_keys,
                exchanges: left.exchanges + right.exchanges + usize::from(needs_exchange),
            }
        });
        merged.unwrap_or_default()
    }
}
