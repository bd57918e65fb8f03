//! Marks where a Trino worker would move rows between its threads: Trino's AddLocalExchanges and
//! UseNonPartitionedJoinLookupSource.

use super::joins::source_total;
use crate::cost::Estimator;
use crate::plan::{Operator, Partitioning, Plan, Step, Symbol};
use crate::properties::Properties;

pub fn add_local_exchanges(plan: &Plan, estimator: &Estimator, properties: &Properties) -> Plan {
    plan.map_nodes(&mut |node| {
        let mut inputs = node.inputs.clone();
        let Some(input) = inputs.last_mut() else { return node };
        let exchange = match &node.operator {
            Operator::Join(join) => {
                let rows = source_total(input, &|source| estimator.estimate(source).rows);
                let is_small = rows < properties.join_partitioned_build_min_row_count as f64;
                let keys: Vec<_> = join.criteria.iter().map(|(_, build)| build.clone()).collect();
                match threads(input) {
                    Threads::Hashed(own) if own == keys => None,
                    _ if is_small || keys.is_empty() => grouping(input, &[]),
                    _ => Some(Partitioning::hash(keys)),
                }
            }
            Operator::Aggregate(aggregate) if aggregate.step != Step::Partial => {
                grouping(input, &aggregate.keys)
            }
            Operator::Filter { .. } => {
                let is_unordered =
                    matches!(input.operator, Operator::Aggregate(_) | Operator::Values { .. });
                (is_unordered && matches!(threads(input), Threads::One))
                    .then_some(Partitioning::RoundRobin)
            }
            Operator::Window(window) => grouping(input, &window.partition),
            Operator::MarkDistinct { keys, .. } => grouping(input, keys),
            _ if let Some(Partitioning::Merge(order)) = node.remote_partitioning() => {
                Some(Partitioning::Merge(order.clone()))
            }
            Operator::SemiJoin(_)
            | Operator::Sort { partial: false, .. }
            | Operator::TopN { partial: false, .. }
            | Operator::Limit { partial: false, .. }
            | Operator::DistinctLimit { partial: false, .. }
            | Operator::Offset(_)
            | Operator::EnforceSingleRow => grouping(input, &[]),
            _ => None,
        };
        let Some(exchange) = exchange else { return node };
        *input = input.clone().local_exchange(exchange);
        node.with_inputs(inputs)
    })
}

/// How a worker's rows lie on its threads.
enum Threads<'a> {
    One,
    Hashed(&'a [Symbol]),
    Arbitrary,
}

fn threads(plan: &Plan) -> Threads<'_> {
    match &plan.operator {
        Operator::Values { .. } => Threads::One,
        _ if let Some(Partitioning::Merge(_)) = plan.remote_partitioning() => Threads::One,
        _ if let Some(Partitioning::Single) = plan.local_partitioning() => Threads::One,
        _ if let Some(Partitioning::Hash { keys, .. }) = plan.local_partitioning() => {
            Threads::Hashed(keys)
        }
        Operator::AssignUniqueId(id) => Threads::Hashed(std::slice::from_ref(id)),
        Operator::Scan(_) | Operator::Exchange(_) | Operator::Union { .. } => Threads::Arbitrary,
        _ => threads(plan.input()),
    }
}

/// The exchange that brings each group's rows to one thread, unless they are there already.
fn grouping(plan: &Plan, keys: &[Symbol]) -> Option<Partitioning> {
    match threads(plan) {
        Threads::One => None,
        Threads::Hashed(own) if own.iter().all(|key| keys.contains(key)) => None,
        _ if keys.is_empty() => Some(Partitioning::Single),
        _ => Some(Partitioning::hash(keys.to_vec())),
    }
}
