//! Has each worker aggregate its own rows before they cross an exchange or enter a join.

use itertools::Itertools;

use super::projections::{keeps_every_column, push_below_join};
use crate::functions::state_type;
use crate::optimizer::pass::Planner;
use crate::plan::{
    Aggregate, AggregateCall, Exchange, Expr, JoinKind, Operator, Partitioning, Plan, Step, Symbol,
    Type,
};

/// A join that gives more than this many rows for each of an input's is better aggregated after.
const MOST_JOIN_GROWTH: f64 = 1.1;

/// The type of each call's partial result, if every call can be computed in part.
pub fn state_types(aggregate: &Aggregate) -> Option<Vec<Type>> {
    let types = aggregate.calls.iter().map(|(_, call)| {
        let args = call.args.iter().map(|arg| arg.ty().clone()).collect_vec();
        state_type(call.function, &args).filter(|_| !call.distinct && call.order.is_empty())
    });
    types.collect()
}

/// PushPartialAggregationThroughExchange.
pub fn split_aggregation(plan: &Plan, planner: &mut Planner) -> Option<Plan> {
    let aggregate = plan.as_aggregate().filter(|aggregate| aggregate.step == Step::Single)?;
    exchange_to_pass(aggregate, plan.input(), planner)?;
    let (mut partial_calls, mut final_calls) = (Vec::new(), Vec::new());
    for ((result, call), ty) in aggregate.calls.iter().zip(state_types(aggregate)?) {
        let state = planner.symbols.allocate(call.function, ty);
        final_calls.push((result.clone(), call.merging(&state)));
        partial_calls.push((state, call.clone()));
    }
    let step =
        |step, calls| Aggregate { step, calls, pre_grouped: Vec::new(), ..aggregate.clone() };
    let states = sink(&step(Step::Partial, partial_calls), plan.input(), false, planner);
    Some(step(Step::Final, final_calls).over(states))
}

/// The exchange at the top of `input`, if it can send groups as well as rows.
fn exchange_to_pass<'a>(
    aggregate: &Aggregate,
    input: &'a Plan,
    planner: &Planner,
) -> Option<&'a Exchange> {
    let Operator::Exchange(exchange) = &input.operator else { return None };
    let to = &exchange.partitioning;
    // The row of an empty grouping set is made by the partial step, which so cannot be left out.
    let is_wanted = planner.properties.prefer_partial_aggregation || aggregate.empty_sets.is_some();
    let can_send_groups = !matches!(to, Partitioning::Merge(_) | Partitioning::Broadcast)
        && !to.replicates_nulls_and_any()
        && to.keys().iter().all(|key| aggregate.keys.contains(key));
    (is_wanted && can_send_groups).then_some(exchange)
}

/// The partial aggregation of `input`, as far down as it pays. With `feeds_exchange`, its rows are
/// about to be sent, so they should be as few as they can.
fn sink(partial: &Aggregate, input: &Plan, feeds_exchange: bool, planner: &mut Planner) -> Plan {
    if keeps_every_column(input) {
        return sink(partial, input.input(), feeds_exchange, planner);
    }
    if let Some(exchange) = exchange_to_pass(partial, input, planner) {
        return sink_through_exchange(partial, input, exchange, planner);
    }
    let join = push_below_join(input).unwrap_or_else(|| input.clone());
    sink_through_join(partial, &join, feeds_exchange, planner)
        .unwrap_or_else(|| partial.clone().over(input.clone()))
}

fn sink_through_exchange(
    partial: &Aggregate,
    node: &Plan,
    exchange: &Exchange,
    planner: &mut Planner,
) -> Plan {
    let outputs =
        partial.keys.iter().chain(partial.calls.iter().map(|(it, _)| it)).cloned().collect_vec();
    let inputs = node.inputs.iter().zip(&exchange.sources).map(|(input, sources)| {
        let source_of =
            |it: &Symbol| Some(sources[node.outputs.iter().position(|own| own == it)?].clone());
        let mut own = partial.clone();
        for symbol in own.arguments_mut() {
            *symbol = source_of(symbol).unwrap_or_else(|| symbol.clone());
        }
        own.keys = own.keys.into_iter().unique().collect();
        let renamed = outputs
            .iter()
            .map(|it| (it.clone(), Expr::Symbol(source_of(it).unwrap_or(it.clone()))));
        sink(&own, input, true, planner).project(renamed.collect())
    });
    let inputs = inputs.collect_vec();
    let sources = vec![outputs.clone(); inputs.len()];
    Plan::new(Operator::Exchange(Exchange { outputs, sources, ..exchange.clone() }), inputs)
}

/// PushPartialAggregationThroughJoin. The side that has all the arguments is grouped by its own
/// keys and by those of the join, if its statistics promise at most half as many groups as rows.
fn sink_through_join(
    partial: &Aggregate,
    node: &Plan,
    feeds_exchange: bool,
    planner: &mut Planner,
) -> Option<Plan> {
    let join = node.as_join().filter(|join| join.kind == JoinKind::Inner)?;
    let read = partial.calls.iter().flat_map(|(_, call)| call.symbols()).collect_vec();
    let position =
        node.inputs.iter().position(|input| read.iter().all(|it| input.has_output(it)))?;
    let (side, compared) = (&node.inputs[position], join.compared_symbols());
    let keys = partial.keys.iter().chain(&compared).filter(|key| side.has_output(key));
    let keys = keys.unique().cloned().collect_vec();
    let rows = planner.estimator.estimate(side);
    let pays = planner.properties.push_partial_aggregation_through_join
        && planner.estimator.estimate(node).rows <= MOST_JOIN_GROWTH * rows.rows
        && keys.len() <= partial.keys.len()
        && keys.iter().all(|key| rows.column(key).distinct() * 2.0 <= rows.rows);
    // Without keys, the side would give a row even when it has none, and the join would match it.
    if !pays || (keys.is_empty() && !partial.keys.is_empty()) || partial.empty_sets.is_some() {
        return None;
    }

    let has_finer_groups = keys.iter().any(|key| !partial.keys.contains(key));
    let mut sides = [node.probe().clone(), node.build().clone()];
    sides[position] = sink(&Aggregate { keys, ..partial.clone() }, side, false, planner);
    let [probe, build] = sides;
    let is_state = |symbol: &Symbol| partial.calls.iter().any(|(state, _)| state == symbol);
    let joined =
        join.clone().over_keeping(probe, build, |it| partial.keys.contains(it) || is_state(it));
    if !(feeds_exchange && has_finer_groups) {
        return Some(joined);
    }
    let merge = |(state, call): &(Symbol, AggregateCall)| (state.clone(), call.merging(state));
    let calls = partial.calls.iter().map(merge).collect();
    Some(Aggregate { step: Step::Intermediate, calls, ..partial.clone() }.over(joined))
}
