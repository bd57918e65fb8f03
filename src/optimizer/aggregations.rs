//! Rewrites of a grouping that make it cheaper to run on many workers.

use hashbrown::HashMap;
use itertools::Itertools;

use super::projections::assigned;
use crate::cost::Estimator;
use crate::functions::state_type;
use crate::plan::{
    Aggregate, AggregateCall, Operator, Partitioning, Plan, Step, Symbol, SymbolAllocator, Type,
};

/// Trino's bound is eight groups for each thread of the cluster. This is that of four workers with
/// two threads, so that the worker count changes nothing but the joins.
const FEW_GROUPS: f64 = 64.0;

pub fn distinct(plan: Plan, keys: Vec<Symbol>) -> Plan {
    plan.then(Operator::Aggregate(Aggregate {
        keys,
        calls: Vec::new(),
        step: Step::Single,
        pre_grouped: Vec::new(),
        empty_sets: None,
    }))
}

/// `count(1)` as `count(*)`: Trino's SimplifyCountOverConstant.
pub fn count_rows_for_constants(plan: &Plan) -> Option<Plan> {
    let Operator::Aggregate(aggregate) = &plan.operator else { return None };
    let Operator::Project(assignments) = &plan.input().operator else { return None };
    let is_constant = |symbol| {
        assigned(assignments, symbol)
            .and_then(|value| value.as_literal())
            .is_some_and(|value| !value.is_null())
    };
    let position = aggregate.calls.iter().position(|(_, call)| {
        call.function == "count" && !call.distinct && call.args.first().is_some_and(is_constant)
    })?;
    let mut aggregate = aggregate.clone();
    aggregate.calls[position].1.args.clear();
    Some(plan.with_operator(Operator::Aggregate(aggregate)))
}

/// When every call is DISTINCT over the same arguments, one grouping removes the repeats and
/// another aggregates: Trino's SingleDistinctAggregationToGroupBy.
pub fn single_distinct_to_group_by(plan: &Plan) -> Option<Plan> {
    let Operator::Aggregate(aggregate) = &plan.operator else { return None };
    let calls = || aggregate.calls.iter().map(|(_, call)| call);
    let args = calls().map(|call| &call.args).all_equal_value().ok()?;
    if !calls().all(|call| call.distinct && call.mask.is_none() && call.order.is_empty()) {
        return None;
    }
    let input = distinct(
        plan.input().clone(),
        aggregate.keys.iter().chain(args).unique().cloned().collect(),
    );
    let mut aggregate = aggregate.clone();
    aggregate.calls.iter_mut().for_each(|(_, call)| call.distinct = false);
    Some(input.then(Operator::Aggregate(aggregate)))
}

/// Marks the first row of each distinct argument, so that the calls can count just those and run in
/// two steps: Trino's MultipleDistinctAggregationToMarkDistinct. With many groups of one key, each
/// worker is busy enough without it.
pub fn mark_distinct_arguments(
    plan: &Plan,
    estimator: &Estimator,

    symbols: &mut SymbolAllocator,
) -> Option<Plan> {
    let Operator::Aggregate(aggregate) = &plan.operator else { return None };
    let is_markable =
        |call: &AggregateCall| call.distinct && call.mask.is_none() && call.order.is_empty();
    if !aggregate.calls.iter().any(|(_, call)| is_markable(call))
        || (aggregate.keys.len() == 1 && estimator.estimate(plan).rows > FEW_GROUPS)
    {
        return None;
    }
    let (mut aggregate, mut input) = (aggregate.clone(), plan.input().clone());
    let mut markers = HashMap::new();
    for (_, call) in aggregate.calls.iter_mut().filter(|(_, call)| is_markable(call)) {
        let marker = markers.entry(call.args.clone()).or_insert_with(|| {
            let marker = symbols.allocate(&format!("{}$distinct", call.args[0]), Type::Boolean);
            let keys = aggregate.keys.iter().chain(&call.args).unique().cloned().collect();
            input = input.clone().then(Operator::MarkDistinct { keys, marker: marker.clone() });
            marker
        });
        (call.distinct, call.mask) = (false, Some(marker.clone()));
    }
    Some(input.then(Operator::Aggregate(aggregate)))
}

/// Has each worker aggregate its own rows before they cross an exchange: Trino's
/// PushPartialAggregationThroughExchange.
pub fn split_around_exchange(plan: &Plan, symbols: &mut SymbolAllocator) -> Option<Plan> {
    let Operator::Aggregate(aggregate @ Aggregate { step: Step::Single, .. }) = &plan.operator
    else {
        return None;
    };
    let exchange = plan.input();
    let to @ (Partitioning::Single | Partitioning::Hash { .. }) = exchange.remote_partitioning()?
    else {
        return None;
    };
    let states = aggregate.calls.iter().map(|(_, call)| {
        let types = call.args.iter().map(|arg| arg.ty().clone()).collect_vec();
        state_type(call.function, &types).filter(|_| !call.distinct && call.order.is_empty())
    });
    let states: Vec<_> = states.collect::<Option<_>>()?;
    let (partial_calls, final_calls) = (aggregate.calls.iter().zip(states))
        .map(|((result, call), ty)| {
            let state = symbols.allocate(call.function, ty);
            let merge = AggregateCall { state: Some(state.clone()), mask: None, ..call.clone() };
            ((state, call.clone()), (result.clone(), merge))
        })
        .unzip();
    let partial = Aggregate {
        calls: partial_calls,
        step: Step::Partial,
        empty_sets: None,
        ..aggregate.clone()
    };
    let states =
        exchange.input().clone().then(Operator::Aggregate(partial)).remote_exchange(to.clone());
    Some(states.then(Operator::Aggregate(Aggregate {
        calls: final_calls,
        step: Step::Final,
        ..aggregate.clone()
    })))
}
