//! Which of Trino's operators can move what they hold to disk. Nothing is really written here: such
//! memory only stops counting against the limits.

use crate::plan::{Operator, Plan, Step};

/// Whether the node may spill, once `spill_enabled` is set.
pub fn can_spill(node: &Plan) -> bool {
    match &node.operator {
        Operator::Join(join) => {
            !join.criteria.is_empty() && !join.kind.keeps_build() && has_fixed_drivers(node.probe())
        }
        Operator::Aggregate(it) => {
            matches!(it.step, Step::Single | Step::Final)
                && !it.keys.is_empty()
                && it.calls.iter().all(|(_, call)| !call.distinct && call.order.is_empty())
        }
        Operator::Sort { .. } | Operator::Window(_) => true,
        _ => false,
    }
}

/// A join's probes must all agree on when to read a spilled part back, so Trino has to know how
/// many there are. Over a scan it does not, since each split has one. That is why a broadcast join
/// seldom spills.
fn has_fixed_drivers(probe: &Plan) -> bool {
    match &probe.operator {
        Operator::Scan(_) => false,
        Operator::Exchange(_) => true,
        _ => probe.inputs.first().is_none_or(has_fixed_drivers),
    }
}
