//! AddExchangesBelowPartialAggregationOverGroupIdRuleSet. ROLLUP repeats each row once for every
//! grouping set. If the groups are too many for a partial aggregation to hold, all those copies
//! would be sent. Shuffling the rows first gives each worker fewer groups.

use itertools::Itertools;

use super::threads::{ThreadCount, Threads, WantedThreads};
use crate::optimizer::pass::Planner;
use crate::plan::{Operator, Partitioning, Plan, Step, Symbol, assigned};

/// Trino's `task.max-partial-aggregation-memory`.
const PARTIAL_AGGREGATION_BYTES: f64 = 16.0 * 1024.0 * 1024.0;
/// The shuffle is added if it leaves each value of its keys at most this many threads.
const MOST_THREADS_PER_VALUE: f64 = 3.0;

pub fn shuffle_before_grouping_sets(plan: &Plan, planner: &mut Planner) -> Option<Plan> {
    let [top] = &plan.inputs[..] else { return None };
    plan.remote_partitioning()?;
    let partial = if top.assignments().is_some() { top.input() } else { top };
    let aggregate = partial.as_aggregate().filter(|aggregate| aggregate.step == Step::Partial)?;
    let Operator::GroupId(group) = &partial.input().operator else { return None };
    let in_sets = group.sets.iter().flatten();
    if !in_sets.clone().all(|key| aggregate.keys.contains(key)) {
        return None;
    }

    let source = partial.input().input();
    let rows = planner.estimator.estimate(source);
    let sources_of = |keys: &[Symbol]| {
        keys.iter().filter_map(|it| assigned(&group.keys, it)).cloned().collect_vec()
    };
    let groups =
        |keys: &[Symbol]| keys.iter().map(|key| rows.column(key).groups()).product::<f64>();
    let bytes =
        group.sets.iter().map(|set| sources_of(set)).map(|keys| {
            rows.bytes(&keys) / rows.rows * groups(&keys).clamp(0.0, rows.rows.max(0.0))
        });
    let is_common = |key: &&Symbol| {
        2 * group.sets.iter().filter(|set| set.contains(key)).count() >= group.sets.len()
    };
    let common = sources_of(&in_sets.unique().filter(is_common).cloned().collect_vec());
    let distinct = |key: &Symbol| rows.column(key).distinct();
    let key = common.into_iter().rev().max_by(|a, b| distinct(a).total_cmp(&distinct(b)))?;
    let keys = vec![key];
    let is_needed = bytes.sum::<f64>() >= PARTIAL_AGGREGATION_BYTES
        && groups(&keys) * MOST_THREADS_PER_VALUE >= planner.hashed_threads()
        && !WantedThreads::exactly(ThreadCount::Fixed)
            .grouped_by(&keys)
            .is_met_by(&Threads::of_plan(source));
    is_needed.then(|| {
        let to = Partitioning::hash(keys);
        let shuffled = source.clone().remote_exchange(to.clone()).local_exchange(to);
        let new = partial.with_inputs(vec![partial.input().with_inputs(vec![shuffled])]);
        plan.with_inputs(vec![if top.id == partial.id { new } else { top.with_inputs(vec![new]) }])
    })
}
