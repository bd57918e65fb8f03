//! Turns the general shapes of subqueries into cheaper joins, where the conditions above allow.

use itertools::Itertools;

use super::aggregations::distinct;
use super::expression::{Domain, Domains, conjunction};
use super::limits::preserved_side;
use crate::plan::{
    Aggregate, AggregateCall, Comparison, Expr, Join, JoinKind, Operator, Plan, Symbol,
    SymbolAllocator, Value,
};

/// A semi join ignores repeats in its build anyway: Trino's RemoveAggregationInSemiJoin.
pub fn remove_distinct_in_semi_join(plan: &Plan) -> Option<Plan> {
    let (Operator::SemiJoin(_), [probe, build]) = (&plan.operator, plan.inputs.as_slice()) else {
        return None;
    };
    let Operator::Aggregate(Aggregate { calls, empty_sets: None, .. }) = &build.operator else {
        return None;
    };
    calls.is_empty().then(|| plan.with_inputs(vec![probe.clone(), build.input().clone()]))
}

/// `WHERE x IN (query)` as an inner join, which can be reordered: Trino's
/// TransformFilteringSemiJoinToInnerJoin.
pub fn semi_join_to_inner_join(plan: &Plan) -> Option<Plan> {
    let Operator::Filter { predicate, .. } = &plan.operator else { return None };
    let Operator::SemiJoin(semi) = &plan.input().operator else { return None };
    let conjuncts = predicate.clone().into_conjuncts();
    if !conjuncts.contains(&(&semi.matched).into()) {
        return None;
    }
    let matched = |symbol: &Symbol| (*symbol == semi.matched).then_some(Expr::TRUE);
    let on = conjuncts.into_iter().map(|conjunct| conjunct.substitute(&matched));
    let on = conjunction(on.chain([Expr::from(&semi.probe_key).equals((&semi.build_key).into())]));
    let [probe, build] = [0, 1].map(|side| plan.input().inputs[side].clone());
    let build = distinct(build, vec![semi.build_key.clone()]);
    Some(
        Join::plan(JoinKind::Inner, probe, build, on)
            .extend(vec![(semi.matched.clone(), Expr::TRUE)]),
    )
}

/// When only groups with a positive masked count are wanted, the mask becomes a filter, which makes
/// the outer join below an inner one: Trino's PushFilterThroughCountAggregation.
pub fn push_filter_through_count(plan: &Plan) -> Option<Plan> {
    let Operator::Filter { predicate, .. } = &plan.operator else { return None };
    let mut grouping = plan.input();
    if let Operator::Project(assignments) = &grouping.operator
        && assignments.iter().all(|(symbol, value)| value.as_symbol() == Some(symbol))
    {
        grouping = grouping.input();
    }
    let Operator::Aggregate(aggregate @ Aggregate { empty_sets: None, .. }) = &grouping.operator
    else {
        return None;
    };
    let [(count, call @ AggregateCall { function: "count", mask: Some(mask), .. })] =
        aggregate.calls.as_slice()
    else {
        return None;
    };
    let mut domains = Domains::of(predicate);
    let wanted = domains.columns.get(count)?;
    let zero = Domain::of_comparison(Comparison::Equal, &Value::Integer(0))?;
    if aggregate.keys.is_empty() || !call.args.is_empty() || !wanted.intersection(&zero).is_empty()
    {
        return None;
    }
    let positive = Domain::of_comparison(Comparison::GreaterOrEqual, &Value::Integer(1))?;
    if wanted.intersection(&positive) == positive {
        domains.columns.remove(count);
    }
    let calls = vec![(count.clone(), AggregateCall { mask: None, ..call.clone() })];
    let counted = grouping.input().clone().filter(mask.into());
    let counted = counted.then(Operator::Aggregate(Aggregate { calls, ..aggregate.clone() }));
    Some(counted.filter(domains.into_predicate()))
}

/// Groups the inner side of an outer join by its keys before the join, when the grouping is by the
/// distinct rows of the other side: Trino's PushAggregationThroughOuterJoin.
pub fn push_aggregation_through_outer_join(
    plan: &Plan,
    symbols: &mut SymbolAllocator,
) -> Option<Plan> {
    let Operator::Aggregate(aggregate @ Aggregate { empty_sets: None, .. }) = &plan.operator else {
        return None;
    };
    let Operator::Join(join @ Join { filter: None, .. }) = &plan.input().operator else {
        return None;
    };
    let side = preserved_side(join.kind)?;
    let mut inputs = plan.input().inputs.clone();
    let (outer, inner) = (inputs[side].clone(), inputs[1 - side].clone());
    let mut calls = Operator::Aggregate(Aggregate { keys: Vec::new(), ..aggregate.clone() });
    let applies = !join.criteria.is_empty()
        && aggregate.keys.iter().sorted().eq(outer.outputs.iter().sorted())
        && has_distinct_rows(&outer)
        && calls.arguments_mut().iter().all(|symbol| inner.outputs.contains(symbol));
    if !applies {
        return None;
    }

    let mut fresh = |symbol: &Symbol| symbols.allocate(symbol.name(), symbol.ty().clone());
    let mut renamed =
        || aggregate.calls.iter().map(|(symbol, call)| (fresh(symbol), call.clone())).collect_vec();
    let (matched, unmatched) = (renamed(), renamed());
    let results = aggregate.calls.iter().zip(matched.iter().zip(&unmatched));
    let results = results
        .map(|((result, _), ((matched, _), (unmatched, _)))| {
            (result.clone(), Expr::Coalesce(vec![matched.into(), unmatched.into()]))
        })
        .collect();

    let keys = join.criteria.iter().map(|(probe, build)| if side == 0 { build } else { probe });
    let outputs =
        outer.outputs.iter().chain(matched.iter().map(|(symbol, _)| symbol)).cloned().collect();
    let grouping =
        Aggregate { keys: keys.unique().cloned().collect(), calls: matched, ..aggregate.clone() };
    inputs[1 - side] = inner.clone().then(Operator::Aggregate(grouping));
    let joined = Plan::new(Operator::Join(Join { outputs, ..join.clone() }), inputs);
    let over_nulls = Aggregate { keys: Vec::new(), calls: unmatched, ..aggregate.clone() };
    let over_nulls = aggregate_of_null_row(Operator::Aggregate(over_nulls), symbols);
    Some(Join::plan(JoinKind::Inner, joined, over_nulls, Expr::TRUE).extend(results))
}

/// What the calls give for a row that matched nothing.
fn aggregate_of_null_row(mut aggregate: Operator, symbols: &mut SymbolAllocator) -> Plan {
    let mut outputs = Vec::new();
    for argument in aggregate.arguments_mut() {
        *argument = symbols.allocate("null", argument.ty().clone());
        outputs.push(argument.clone());
    }
    let rows = vec![outputs.iter().map(|symbol| Expr::null(symbol.ty().clone())).collect()];
    Plan::new(Operator::Values { outputs, rows }, Vec::new()).then(aggregate)
}

fn has_distinct_rows(plan: &Plan) -> bool {
    match &plan.operator {
        Operator::Aggregate(_)
        | Operator::AssignUniqueId(_)
        | Operator::DistinctLimit { .. }
        | Operator::EnforceSingleRow => true,
        Operator::Values { rows, .. } => rows.len() == 1,
        Operator::Filter { .. } | Operator::Limit { .. } | Operator::TopN { .. } => {
            has_distinct_rows(plan.input())
        }
        _ => false,
    }
}
