//! Trino's DeterminePartitionCount: a small query on a large cluster is hashed to fewer workers.
//!
//! The simulation always uses every worker, so this changes no plan. It only lets a finding say
//! where Trino would not.

use super::cardinality::has_at_most;
use crate::cost::Estimator;
use crate::plan::{Operator, Partitioning, Plan};
use crate::properties::Properties;

/// The workers that Trino would spread this plan's partitioned stages over, if not all of them.
pub fn fewer_partitions(
    plan: &Plan,
    properties: &Properties,
    estimator: &Estimator,
) -> Option<usize> {
    let most = properties.trinos_number("max_hash_partition_count");
    let hashed_workers = most.min(properties.costed_workers() as f64);
    let least = properties.trinos_number("min_hash_partition_count");
    // Trino leaves workers out only where that more than halves their number.
    let is_worth_it = |count: &f64| 2.0 * count < hashed_workers;
    let count = Some(least).filter(is_worth_it).and_then(|_| needed(plan, properties, estimator));
    let count = count.map(|count| count.max(least)).filter(is_worth_it).unwrap_or(most) as usize;
    (count < properties.worker_count).then_some(count)
}

/// Whether the node sends its rows to as many workers as the partition count says.
pub fn takes_partition_count(node: &Plan) -> bool {
    matches!(node.remote_partitioning(), Some(Partitioning::Hash { .. } | Partitioning::RoundRobin))
}

/// How many workers the rows and the bytes can keep busy. Nothing, if they cannot be foreseen.
fn needed(plan: &Plan, properties: &Properties, estimator: &Estimator) -> Option<f64> {
    if plan.nodes().any(may_multiply_rows) {
        return None;
    }
    let rows = largest(plan, |node| estimator.estimate(node).rows)?;
    let bytes = largest(plan, |node| estimator.bytes(node))?;
    let counts = [
        rows / properties.trinos_number("min_input_rows_per_task"),
        bytes / properties.trinos_number("min_input_size_per_task"),
        2.0 * bytes / properties.query_max_memory_per_node as f64,
    ];
    // A minimum of zero turns the rule off.
    counts.iter().try_fold(1.0, |most, count| count.is_finite().then(|| count.floor().max(most)))
}

/// All that is read, or the output of one join or union if that is more.
fn largest(plan: &Plan, figure: impl Fn(&Plan) -> f64) -> Option<f64> {
    let read = plan.nodes().filter(|node| node.inputs.is_empty()).map(&figure).sum();
    let expands =
        |node: &&Plan| node.inputs.len() > 1 && !matches!(node.operator, Operator::SemiJoin(_));
    let mut figures = plan.nodes().filter(expands).map(&figure).chain([read]);
    figures.try_fold(0.0, |most, figure| (!figure.is_nan()).then(|| figure.max(most)))
}

/// Trino distrusts its own estimates of these, and of a join on several keys too.
fn may_multiply_rows(node: &Plan) -> bool {
    match node.as_join() {
        Some(join) if join.is_cross() => !node.inputs.iter().any(|side| has_at_most(side, 1)),
        Some(join) => join.criteria.len() > 1,
        None => matches!(node.operator, Operator::Unnest(_)),
    }
}
