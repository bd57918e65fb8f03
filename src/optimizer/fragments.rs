//! The limit on the number of fragments.

use super::exchanges::bucket_key;
use crate::error::Result;
use crate::plan::{Operator, Plan};
use crate::stages::check_stage_count;

/// Refuses a plan that is sure to have too many fragments, before time is spent on it. Two tables
/// meet without an exchange only on the keys that both are bucketed on.
pub fn check_fragments_early(plan: &Plan) -> Result<()> {
    /// Whether there is a table below, whether there is a bucketed one, and the exchanges needed.
    fn survey(plan: &Plan) -> (bool, bool, usize) {
        if let Operator::Scan(scan) = &plan.operator {
            return (true, bucket_key(scan).is_some(), 0);
        }
        let is_join = matches!(plan.operator, Operator::Join(_) | Operator::SemiJoin(_));
        let inputs = plan.inputs.iter().map(survey);
        let merged = inputs.reduce(|left, right| {
            let needs_exchange = is_join && left.0 && right.0 && !(left.1 && right.1);
            (left.0 || right.0, left.1 || right.1, left.2 + right.2 + usize::from(needs_exchange))
        });
        merged.unwrap_or_default()
    }
    check_stage_count(1 + survey(plan).2, "at least ")
}
