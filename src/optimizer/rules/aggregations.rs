//! Small improvements to an aggregation and to the filter above it.

use crate::error::Result;
use crate::optimizer::cardinality::is_scalar;
use crate::optimizer::expression::{Domains, conjunction};
use crate::optimizer::pass::Planner;
use crate::plan::{
    Aggregate, AggregateCall, Comparison, Domain, Expr, Operator, Plan, Symbol, Value, assigned,
};

/// ImplementFilteredAggregations.
pub fn filter_by_masks(plan: &Plan, _: &mut Planner) -> Result<Plan> {
    Ok(plan.map_nodes(&mut |node| match node.as_aggregate() {
        Some(aggregate) => node.map_inputs(|input| rows_that_count(aggregate, input.clone())),
        None => node,
    }))
}

/// Without GROUP BY, a row that every call's mask rejects changes nothing, and can be dropped early.
pub fn rows_that_count(aggregate: &Aggregate, input: Plan) -> Plan {
    let masks = aggregate.calls.iter().map(|(_, call)| call.mask.as_ref().map(Expr::from));
    match masks.collect::<Option<Vec<_>>>() {
        Some(masks) if aggregate.keys.is_empty() && !masks.is_empty() => {
            input.filter(Expr::any(masks))
        }
        _ => input,
    }
}

/// SimplifyCountOverConstant: `count(1)` as `count(*)`.
pub fn count_rows_for_constants(plan: &Plan, _: &mut Planner) -> Option<Plan> {
    let (aggregate, assignments) = (plan.as_aggregate()?, plan.input().assignments()?);
    let is_constant = |symbol| {
        assigned(assignments, symbol).and_then(Expr::as_literal).is_some_and(|it| !it.is_null())
    };
    let position = aggregate.calls.iter().position(|(_, call)| {
        call.function == "count" && !call.distinct && call.args.first().is_some_and(is_constant)
    })?;
    let mut aggregate = aggregate.clone();
    aggregate.calls[position].1.args.clear();
    Some(plan.with_operator(Operator::Aggregate(aggregate)))
}

/// PruneCountAggregationOverScalar.
pub fn count_single_row(plan: &Plan, _: &mut Planner) -> Option<Plan> {
    let Aggregate { keys, calls, .. } = plan.as_aggregate()?;
    let counts_rows =
        matches!(&calls[..], [(_, call)] if *call == AggregateCall::of("count", Vec::new()));
    (counts_rows && keys.is_empty() && is_scalar(plan.input()))
        .then(|| Plan::values(plan.outputs.clone(), vec![vec![Expr::bigint(1)]]))
}

/// RemoveRedundantDistinctAggregation: rows that are grouped by some of the keys are distinct already.
pub fn remove_redundant_distinct(plan: &Plan, _: &mut Planner) -> Option<Plan> {
    fn is_grouped_within(plan: &Plan, keys: &[Symbol]) -> bool {
        match &plan.operator {
            Operator::Aggregate(aggregate) => aggregate.keys.iter().all(|key| keys.contains(key)),
            Operator::Filter { .. } => is_grouped_within(plan.input(), keys),
            Operator::Project(assignments) => {
                let sources = keys.iter().filter_map(|key| assigned(assignments, key)?.as_symbol());
                is_grouped_within(plan.input(), &sources.cloned().collect::<Vec<_>>())
            }
            _ => false,
        }
    }
    let distinct = plan.as_aggregate().filter(|aggregate| aggregate.is_distinct())?;
    is_grouped_within(plan.input(), &distinct.keys).then(|| plan.input().clone().in_place_of(plan))
}

/// PushFilterThroughCountAggregation and PushFilterThroughBoolOrAggregation.
///
/// IN and EXISTS become a LEFT join under a grouping that tells whether an outer row had a match.
/// If only rows that had one are kept, the others can be dropped before the grouping, and predicate
/// pushdown then makes the join an inner one.
pub fn keep_only_matched_rows(plan: &Plan, _: &mut Planner) -> Option<Plan> {
    let (predicate, node) = (plan.predicate()?, plan.input().below_identity());
    let aggregate = node.as_aggregate().filter(|aggregate| !aggregate.has_empty_set())?;
    let [(result, call)] = &aggregate.calls[..] else { return None };
    let (tests, mut others): (Vec<_>, Vec<_>) =
        predicate.clone().into_conjuncts().into_iter().partition(|conjunct| conjunct.uses(result));
    let group = |matched: &Symbol, calls| {
        Aggregate::new(aggregate.keys.clone(), calls)
            .over(node.input().clone().filter(matched.into()))
    };
    let grouped = match (call.function, &call.args[..], &call.mask) {
        ("count", [], Some(matched)) => {
            let domains = Domains::of(&Expr::all(tests.clone()));
            let counts = domains.columns.get(result)?;
            if counts.contains(&Domain::of_values([&Value::Integer(0)])?) {
                return None;
            }
            let positive = Domain::of_comparison(Comparison::GreaterOrEqual, &Value::Integer(1))?;
            if !(counts.contains(&positive) && domains.rest.is_empty()) {
                others.extend(tests);
            }
            group(matched, vec![(result.clone(), AggregateCall::of("count", Vec::new()))])
        }
        ("bool_or", [matched], None) => {
            let or_false = Expr::Coalesce(vec![result.into(), Expr::FALSE]);
            let holds = [result.into(), Expr::from(result).equals(Expr::TRUE), or_false];
            if tests.is_empty() || !tests.iter().all(|test| holds.contains(test)) {
                return None;
            }
            group(matched, Vec::new()).extend(vec![(result.clone(), Expr::TRUE)])
        }
        _ => return None,
    };
    Some(grouped.in_place_of(plan).filter(conjunction(others)))
}
