//! Window functions: orders and merges their nodes, and turns a ranking under a limit or a filter
//! into a node that never holds the rows which would be dropped.

use itertools::Itertools;

use super::limits::plain_limit;
use crate::optimizer::expression::Domains;
use crate::optimizer::pass::Planner;
use crate::plan::{
    Comparison, Domain, Operator, Plan, Ranking, RowNumber, Symbol, TopNRanking, Value, Window,
    identities, is_identity,
};

/// Trino counts the rows of a partition in a 32-bit integer.
const MOST_RANKS: u64 = i32::MAX as u64;
/// How many projections may stand between two windows that are brought together.
const MOST_PROJECTIONS_BETWEEN: usize = 4;

fn only_ranking(window: &Window) -> Option<(&Symbol, Ranking)> {
    match &window.calls[..] {
        [(symbol, call)] if call.function == "row_number" => Some((symbol, Ranking::RowNumber)),
        [(symbol, call)] if call.function == "rank" => Some((symbol, Ranking::Rank)),
        _ => None,
    }
}

/// ReplaceWindowWithRowNumber: without ORDER BY, rows can be numbered as they arrive.
pub fn window_as_row_number(plan: &Plan, _: &mut Planner) -> Option<Plan> {
    let Operator::Window(window) = &plan.operator else { return None };
    let (symbol, Ranking::RowNumber) = only_ranking(window)? else { return None };
    let (partition, symbol) = (window.partition.clone(), symbol.clone());
    let numbering = RowNumber { partition, symbol, max_rows: None, order_sensitive: false };
    window.order.is_empty().then(|| plan.with_operator(Operator::RowNumber(numbering)))
}

/// The rank that a node adds, if the node can stop at some rank.
fn rank_of<'a>(node: &'a Plan, planner: &Planner) -> Option<&'a Symbol> {
    match &node.operator {
        Operator::RowNumber(numbering) => Some(&numbering.symbol),
        Operator::Window(window)
            if planner.properties.optimize_top_n_ranking && !window.order.is_empty() =>
        {
            Some(only_ranking(window)?.0)
        }
        _ => None,
    }
}

/// The node without the rows of a greater rank, and the greatest rank that it now gives.
fn stopping_at(node: &Plan, max_rank: u64) -> Option<(Plan, u64)> {
    match &node.operator {
        Operator::RowNumber(RowNumber { max_rows: Some(own), .. }) if *own <= max_rank => {
            Some((node.clone(), *own))
        }
        _ if max_rank > MOST_RANKS => None,
        Operator::RowNumber(numbering) => {
            let numbering = RowNumber { max_rows: Some(max_rank), ..numbering.clone() };
            Some((node.with_operator(Operator::RowNumber(numbering)), max_rank))
        }
        Operator::Window(window) => {
            let (symbol, ranking) = only_ranking(window)?;
            let (partition, order, symbol) =
                (window.partition.clone(), window.order.clone(), symbol.clone());
            let top = TopNRanking { ranking, partition, order, symbol, max_rank, partial: false };
            Some((node.with_operator(Operator::TopNRanking(top)), max_rank))
        }
        _ => None,
    }
}

/// PushdownLimitIntoRowNumber and PushdownLimitIntoWindow.
pub fn push_limit_into_ranking(plan: &Plan, planner: &mut Planner) -> Option<Plan> {
    let (count, _) = plain_limit(plan).filter(|(count, _)| *count > 0)?;
    rank_of(plan.input(), planner)?;
    let (ranked, _) = stopping_at(plan.input(), count)?;
    match &ranked.operator {
        Operator::RowNumber(RowNumber { partition, .. })
        | Operator::TopNRanking(TopNRanking { partition, ranking: Ranking::RowNumber, .. })
            if partition.is_empty() =>
        {
            Some(ranked)
        }
        _ => Some(plan.with_inputs(vec![ranked])).filter(|limited| limited.id != plan.id),
    }
}

/// PushdownFilterIntoRowNumber and PushdownFilterIntoWindow.
pub fn push_filter_into_ranking(plan: &Plan, planner: &mut Planner) -> Option<Plan> {
    filter_ranks(plan, plan.inputs.first()?, planner)
}

/// PushPredicateThroughProjectIntoRowNumber and PushPredicateThroughProjectIntoWindow.
pub fn push_filter_through_projection_into_ranking(
    plan: &Plan,
    planner: &mut Planner,
) -> Option<Plan> {
    filter_ranks(plan, plan.inputs.first().filter(|input| input.is_identity())?.input(), planner)
}

fn filter_ranks(filter: &Plan, node: &Plan, planner: &Planner) -> Option<Plan> {
    let (predicate, rank) = (filter.predicate()?, rank_of(node, planner)?);
    let mut domains = Domains::of(predicate);
    let ranks = domains.columns.remove(rank)?;
    let Ok(max_rank @ 1..) = u64::try_from(ranks.greatest_integer()?) else {
        return Some(Plan::empty(&filter.outputs));
    };
    let (ranked, max_rank) = stopping_at(node, max_rank)?;
    let given = Domain::of_range(
        &Value::Integer(1),
        Comparison::LessOrEqual,
        &Value::Integer(max_rank as i64),
    )?;
    if ranks.contains(&given) {
        return Some(ranked.in_place_of(filter).filter(domains.into_predicate()));
    }
    (ranked.id != node.id).then(|| filter.with_inputs(vec![ranked.in_place_of(filter)]))
}

/// GatherAndMergeWindows. Windows of one partitioning and order share a node. The others are sorted
/// by their keys, so that one exchange can serve several.
pub fn gather_windows(plan: &Plan, _: &mut Planner) -> Option<Plan> {
    let Operator::Window(upper) = &plan.operator else { return None };
    let below = raise_window(plan.input(), MOST_PROJECTIONS_BETWEEN)?;
    let Operator::Window(lower) = &below.operator else { return None };
    if lower.calls.iter().any(|(symbol, _)| plan.reads(symbol)) {
        return None;
    }
    let gathered = if (&upper.partition, &upper.order) == (&lower.partition, &lower.order) {
        let calls = [upper.calls.clone(), lower.calls.clone()].concat();
        below.with_operator(Operator::Window(Window { calls, ..upper.clone() }))
    } else if key_names(upper) < key_names(lower) {
        below.with_inputs(vec![plan.with_inputs(below.inputs.clone())])
    } else {
        return None;
    };
    Some(gathered.in_place_of(plan))
}

fn key_names(window: &Window) -> (Vec<&str>, Vec<(&str, bool, bool)>) {
    let order =
        window.order.iter().map(|key| (key.symbol.name(), key.descending, !key.nulls_first));
    (window.partition.iter().map(Symbol::name).collect(), order.collect())
}

/// The window under some projections, moved above them, if they compute nothing from its results.
fn raise_window(plan: &Plan, projections: usize) -> Option<Plan> {
    let Some(assignments) = plan.assignments() else {
        return matches!(plan.operator, Operator::Window(_)).then(|| plan.clone());
    };
    let window = raise_window(plan.input(), projections.checked_sub(1)?)?;
    let source = window.input();
    let computed = assignments.iter().filter(|it| !is_identity(it)).cloned().collect_vec();
    let can_move =
        |(symbol, value): &(Symbol, _)| !window.has_output(symbol) && source.can_evaluate(value);
    (computed.iter().all(can_move)).then(|| {
        window.with_inputs(vec![
            source.clone().project([computed.clone(), identities(&source.outputs)].concat()),
        ])
    })
}
