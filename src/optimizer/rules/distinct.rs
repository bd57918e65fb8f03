//! Aggregates with DISTINCT. Such a call cannot be computed in part on each worker, so all the rows
//! of a group must meet on one thread. That is slow where groups are few, and Trino has four ways
//! around it.

use itertools::Itertools;

use super::pre_aggregate::pre_aggregate;
use crate::optimizer::pass::Planner;
use crate::plan::{
    Aggregate, AggregateCall, Expr, Join, JoinKind, Operator, Plan, Symbol, Type, assigned,
};
use crate::properties::DistinctAggregationsStrategy as Strategy;

/// With this many groups for each thread of the cluster, one step keeps them all busy.
const ENOUGH_GROUPS: f64 = 64.0;
/// The same where there are too many keys to pre-aggregate, and MarkDistinct is the other choice.
const ENOUGH_GROUPS_OF_MANY_KEYS: f64 = 8.0;
const MOST_KEYS_TO_PRE_AGGREGATE: usize = 2;
/// Subqueries may read this many times the bytes that one scan would.
const MOST_REREADING: f64 = 1.5;
const MOST_JOINED_KEY_BYTES: f64 = 100.0 * 1024.0 * 1024.0;

/// SingleDistinctAggregationToGroupBy. When every call is DISTINCT over the same arguments, one
/// grouping removes the repeats and another aggregates.
pub fn single_distinct_to_group_by(plan: &Plan, _: &mut Planner) -> Option<Plan> {
    let mut aggregate = plan.as_aggregate().filter(|it| calls(it).all(is_plain_distinct))?.clone();
    let args = distinct_arguments(&aggregate).into_iter().exactly_one().ok()?;
    let keys = aggregate.keys.iter().chain(&args).unique().cloned().collect();
    aggregate.calls.iter_mut().for_each(|(_, call)| call.distinct = false);
    Some(aggregate.over(Aggregate::new(keys, Vec::new()).over(plan.input().clone())))
}

/// For several DISTINCT calls, or one beside others: Trino's DistinctAggregationStrategyChooser.
pub fn plan_mixed_distinct(plan: &Plan, planner: &mut Planner) -> Option<Plan> {
    let aggregate = plan.as_aggregate().filter(|it| calls(it).any(|call| call.distinct))?;
    if distinct_arguments(aggregate).len() == 1 && calls(aggregate).all(|call| call.distinct) {
        return None;
    }
    match planner.properties.distinct_aggregations_strategy {
        Strategy::SingleStep => None,
        Strategy::MarkDistinct => mark_distinct(plan, aggregate, planner),
        Strategy::PreAggregate => pre_aggregate(plan, aggregate, planner),
        Strategy::SplitToSubqueries => split_to_subqueries(plan, aggregate, planner),
        Strategy::Automatic => {
            let has_few_keys = aggregate.keys.len() <= MOST_KEYS_TO_PRE_AGGREGATE;
            let input = planner.estimator.estimate(plan.input());
            let groups = aggregate.keys.iter().map(|key| input.column(key).distinct());
            let enough = if has_few_keys { ENOUGH_GROUPS } else { ENOUGH_GROUPS_OF_MANY_KEYS };
            if groups.fold(f64::NAN, f64::max) > enough * planner.hashed_threads() {
                return None;
            }
            (is_cheap_to_read_again(plan, aggregate, planner))
                .then(|| split_to_subqueries(plan, aggregate, planner))
                .flatten()
                .or_else(|| has_few_keys.then(|| pre_aggregate(plan, aggregate, planner))?)
                .or_else(|| mark_distinct(plan, aggregate, planner))
        }
    }
}

fn calls(aggregate: &Aggregate) -> impl Iterator<Item = &AggregateCall> {
    aggregate.calls.iter().map(|(_, call)| call)
}

fn is_plain_distinct(call: &AggregateCall) -> bool {
    call.distinct && call.mask.is_none() && call.order.is_empty()
}

/// Each different set of arguments that a DISTINCT call has.
fn distinct_arguments(aggregate: &Aggregate) -> Vec<Vec<Symbol>> {
    calls(aggregate).filter(|call| call.distinct).map(argument_set).unique().collect()
}

fn argument_set(call: &AggregateCall) -> Vec<Symbol> {
    call.args.iter().cloned().sorted().dedup().collect()
}

/// MultipleDistinctAggregationToMarkDistinct: marks the first row with each value of an argument,
/// and has the call count only those rows.
fn mark_distinct(plan: &Plan, aggregate: &Aggregate, planner: &mut Planner) -> Option<Plan> {
    if calls(aggregate).any(|call| call.distinct && call.mask.is_some()) {
        return None;
    }
    let (mut marked, mut input) = (aggregate.clone(), plan.input().clone());
    for args in distinct_arguments(aggregate) {
        let marker = planner.symbols.allocate(&format!("{}_distinct", args.last()?), Type::Boolean);
        for (_, call) in &mut marked.calls {
            if call.distinct && argument_set(call) == args {
                (call.distinct, call.mask) = (false, Some(marker.clone()));
            }
        }
        let keys = aggregate.keys.iter().chain(&args).unique().cloned().collect();
        input = input.then(Operator::MarkDistinct { keys, marker });
    }
    Some(marked.over(input))
}

/// MultipleDistinctAggregationsToSubqueries: reads the table once for each argument, and joins the
/// results on the keys.
fn split_to_subqueries(plan: &Plan, aggregate: &Aggregate, planner: &mut Planner) -> Option<Plan> {
    let is_simple = |node: &Plan| match &node.operator {
        Operator::Scan(scan) => scan.table.may_be_read_again(),
        Operator::Filter { .. } | Operator::Project(_) | Operator::Union { .. } => true,
        _ => false,
    };
    // The joins would lose a group whose key is NULL, as they do in Trino.
    let can_split = calls(aggregate).all(|call| call.distinct)
        && plan.input().nodes().all(is_simple)
        && aggregate.keys.iter().all(|key| is_never_null(plan.input(), key));
    if !can_split {
        return None;
    }
    let by_name = aggregate.calls.iter().sorted_by_key(|(result, _)| result.name());
    let (mut results, mut subqueries) = (Vec::new(), Vec::new());
    for args in by_name.clone().map(|(_, call)| argument_set(call)).unique() {
        let own = by_name.clone().filter(|(_, call)| argument_set(call) == args).cloned().collect();
        let original = Aggregate::new(aggregate.keys.clone(), own).over(plan.input().clone());
        let copy = planner.symbols.rename(&original);
        results.extend(original.outputs.iter().cloned().zip(copy.outputs.iter().map(Expr::from)));
        subqueries.push(copy);
    }
    let keys_of = |subquery: &Plan| subquery.outputs[..aggregate.keys.len()].to_vec();
    let last = subqueries.pop()?;
    let last_keys = keys_of(&last);
    let joined = subqueries.into_iter().rfold(last, |build, probe| {
        let criteria = keys_of(&probe).into_iter().zip(last_keys.clone()).collect();
        Join::new(JoinKind::Inner, criteria, Expr::TRUE).over(probe, build)
    });
    Some(joined.project(results.into_iter().unique_by(|(symbol, _)| symbol.clone()).collect()))
}

fn is_never_null(plan: &Plan, symbol: &Symbol) -> bool {
    match &plan.operator {
        Operator::Scan(scan) => {
            assigned(&scan.columns, symbol).is_some_and(|column| !scan.table.may_hold_null(*column))
        }
        Operator::Filter { .. } => is_never_null(plan.input(), symbol),
        Operator::Project(assignments) => (assigned(assignments, symbol).and_then(Expr::as_symbol))
            .is_some_and(|source| is_never_null(plan.input(), source)),
        _ => false,
    }
}

fn is_cheap_to_read_again(plan: &Plan, aggregate: &Aggregate, planner: &Planner) -> bool {
    let estimator = &planner.estimator;
    let mut scan = plan.input();
    while let [input] = &scan.inputs[..] {
        let is_selective = estimator.estimate(scan).rows / estimator.estimate(input).rows < 0.5;
        if scan.predicate().is_some() && is_selective {
            return false;
        }
        scan = input;
    }
    let arguments = distinct_arguments(aggregate);
    let is_argument = |symbol: &&Symbol| arguments.iter().flatten().contains(symbol);
    let shared = scan.outputs.iter().filter(|it| !is_argument(it)).cloned().collect_vec();
    let read_again = estimator.estimate(scan).bytes(&shared) * (arguments.len() - 1) as f64;
    scan.inputs.is_empty()
        && 1.0 + read_again / estimator.bytes(scan) <= MOST_REREADING
        && estimator.estimate(plan).bytes(&aggregate.keys) <= MOST_JOINED_KEY_BYTES
}
