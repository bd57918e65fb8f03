//! The limit on the number of fragments.

use super::exchanges::bucket_key;
use crate::catalog::Catalog;
use crate::error::{ErrorKind, Result};
use crate::plan::{Operator, Plan};

const MAX_FRAGMENTS: usize = 150;

pub fn check_fragments(plan: &Plan) -> Result<()> {
    let count =
        1 + plan.nodes().filter(|node| matches!(node.operator, Operator::Exchange(_))).count();
    check(count, "")
}

/// Refuses a plan that is sure to have too many fragments, before time is spent on it. Two tables
/// meet without an exchange only on the keys that both are bucketed on.
pub fn check_fragments_early(plan: &Plan, catalog: &Catalog) -> Result<()> {
    /// Whether there is a table below, whether there is a bucketed one, and the exchanges needed.
    fn survey(plan: &Plan, catalog: &Catalog) -> (bool, bool, usize) {
        if let Operator::Scan(scan) = &plan.operator {
            return (true, bucket_key(scan, catalog).is_some(), 0);
        }
        let is_join = matches!(plan.operator, Operator::Join(_) | Operator::SemiJoin(_));
        let inputs = plan.inputs.iter().map(|input| survey(input, catalog));
        let merged = inputs.reduce(|left, right| {
            let needs_exchange = is_join && left.0 && right.0 && !(left.1 && right.1);
            (left.0 || right.0, left.1 || right.1, left.2 + right.2 + usize::from(needs_exchange))
        });
        merged.unwrap_or_default()
    }
    check(1 + survey(plan, catalog).2, "at least ")
}

fn check(count: usize, qualifier: &str) -> Result<()> {
    if count <= MAX_FRAGMENTS {
        return Ok(());
    }
    Err(ErrorKind::QueryHasTooManyStages.because(format!(
        "Number of stages in the query ({qualifier}{count}) exceeds the allowed maximum ({MAX_FRAGMENTS})"
    )))
}
