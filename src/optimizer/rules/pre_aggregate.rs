//! OptimizeMixedDistinctAggregations. Each row is repeated once for every DISTINCT argument, and
//! once for the other calls. A first grouping removes the repeats and computes those other calls,
//! and a second aggregates what is left. Both can run in part on each worker.
//!
//! ```text
//! Aggregate[by k: count(DISTINCT x), sum(y)]    Aggregate[by k: count(x) if group = 1,
//!                                                               any_value(inner) if group = 0]
//!                                         =>      Aggregate[by k, x, group: inner := sum(y)]
//!                                                   GroupId[(k, y), (k, x)]
//! ```

use itertools::Itertools;

use super::aggregations::rows_that_count;
use crate::optimizer::pass::Planner;
use crate::plan::{
    Aggregate, AggregateCall, Expr, GroupId, Operator, Plan, Symbol, Type, assigned, identities,
};

/// The aggregates that give 0, and not NULL, for no rows.
const COUNTS: [&str; 3] = ["count", "count_if", "approx_distinct"];

pub fn pre_aggregate(plan: &Plan, aggregate: &Aggregate, planner: &mut Planner) -> Option<Plan> {
    let is_unsuitable = |call: &AggregateCall| {
        call.mask.is_some() || !call.order.is_empty() || (call.distinct && call.args.len() != 1)
    };
    if aggregate.calls.iter().any(|(_, call)| is_unsuitable(call)) {
        return None;
    }
    let symbols = &mut planner.symbols;
    let (distinct, plain): (Vec<_>, Vec<_>) =
        aggregate.calls.iter().partition(|(_, it)| it.distinct);
    let arguments = distinct.iter().map(|(_, call)| call.args[0].clone()).unique().collect_vec();
    let id = symbols.allocate("group", Type::BigInt);
    let mut columns =
        arguments.iter().chain(&aggregate.keys).map(|it| (it.clone(), it.clone())).collect_vec();

    // Each set of columns, with the mask that picks its rows in the second grouping.
    let mut sets: Vec<(Vec<Symbol>, Symbol)> = Vec::new();
    let (mut first_calls, mut second_calls, mut counts) = (Vec::new(), Vec::new(), Vec::new());
    if !plain.is_empty() {
        sets.push((Vec::new(), symbols.allocate("non_distinct_gid_filter", Type::Boolean)));
    }
    for argument in &arguments {
        sets.push((vec![argument.clone()], symbols.allocate("gid_filter", Type::Boolean)));
    }
    for (result, call) in distinct {
        let (_, mask) = sets.iter().find(|(set, _)| *set == call.args)?;
        second_calls.push((
            result.clone(),
            AggregateCall::of(call.function, call.args.clone()).masked_by(mask),
        ));
    }
    // A DISTINCT argument is NULL in the set of the other calls, so they read a copy of it.
    let also_distinct =
        plain.iter().flat_map(|(_, call)| &call.args).filter(|it| arguments.contains(it));
    let copies = also_distinct
        .unique()
        .map(|it| (it.clone(), symbols.allocate("gid_non_distinct", it.ty().clone())));
    let copies = copies.collect_vec();
    for (result, call) in plain {
        let args =
            call.args.iter().map(|it| assigned(&copies, it).unwrap_or(it).clone()).collect_vec();
        columns.extend(args.iter().cloned().zip(call.args.clone()));
        sets[0].0.extend(args.clone());
        let inner = symbols.allocate("inner", result.ty().clone());
        first_calls.push((inner.clone(), AggregateCall::of(call.function, args)));
        let mut output = result.clone();
        if COUNTS.contains(&call.function) {
            output = symbols.allocate("coalesce_expr", result.ty().clone());
            counts.push((output.clone(), result.clone()));
        }
        second_calls
            .push((output, AggregateCall::of("any_value", vec![inner]).masked_by(&sets[0].1)));
    }

    let with_keys =
        |set: &[Symbol]| aggregate.keys.iter().chain(set).unique().cloned().collect_vec();
    let repeated = plan.input().clone().then(Operator::GroupId(GroupId {
        keys: columns.into_iter().unique().collect(),
        sets: sets.iter().map(|(set, _)| with_keys(set)).collect(),
        passed: Vec::new(),
        id: id.clone(),
    }));
    let masks = (0..)
        .zip(sets)
        .map(|(number, (_, mask))| (mask, Expr::from(&id).equals(Expr::bigint(number))));
    let first = Aggregate::new([with_keys(&arguments), vec![id.clone()]].concat(), first_calls)
        .over(repeated);
    let masked = masks.chain(identities(&first.outputs)).collect();
    let second = Aggregate { calls: second_calls, ..aggregate.clone() };
    let input = rows_that_count(&second, first.project(masked));
    let second = second.over(input);
    let results = second.outputs.iter().map(|output| match assigned(&counts, output) {
        Some(count) => (count.clone(), Expr::Coalesce(vec![output.into(), Expr::bigint(0)])),
        None => (output.clone(), output.into()),
    });
    let results = results.collect();
    Some(second.project(results))
}
