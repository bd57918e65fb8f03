//! LIMIT and OFFSET: moves them down, and merges them with what they meet.

use crate::error::Result;
use crate::optimizer::cardinality::{has_at_most, is_empty, is_scalar};
use crate::optimizer::pass::Planner;
use crate::plan::{
    Aggregate, Comparison, Expr, Operator, Plan, RowNumber, Type, Window, WindowCall,
};

/// The count of a limit without ties, and whether it is partial.
pub fn plain_limit(plan: &Plan) -> Option<(u64, bool)> {
    match &plan.operator {
        Operator::Limit { count, ties, partial, .. } if ties.is_empty() => Some((*count, *partial)),
        _ => None,
    }
}

/// MergeLimits, MergeLimitWithSort, MergeLimitOverProjectWithSort and MergeLimitWithTopN.
pub fn merge_limit_with_input(plan: &Plan, _: &mut Planner) -> Option<Plan> {
    let ((count, partial), input) = (plain_limit(plan)?, plan.input());
    if let Some((inner, inner_partial)) = plain_limit(input) {
        return Some(input.input().clone().limit(count.min(inner), partial && inner_partial));
    }
    let top = top_rows_of(input.below_identity(), count)?;
    Some(if input.is_identity() { input.with_inputs(vec![top]) } else { top })
}

/// A sort that keeps only its first rows.
fn top_rows_of(sort: &Plan, count: u64) -> Option<Plan> {
    let (count, order) = match &sort.operator {
        Operator::Sort { order, .. } => (count, order.clone()),
        Operator::TopN { count: own, order, .. } => (count.min(*own), order.clone()),
        _ => return None,
    };
    Some(sort.with_operator(Operator::TopN { count, order, partial: false }))
}

/// MergeLimitWithDistinct.
pub fn merge_limit_with_distinct(plan: &Plan, _: &mut Planner) -> Option<Plan> {
    first_distinct_rows(plan.inputs.first()?, plain_limit(plan)?.0)
}

fn first_distinct_rows(distinct: &Plan, count: u64) -> Option<Plan> {
    let keys = distinct.as_aggregate().filter(|it| it.is_distinct())?.keys.clone();
    Some(distinct.with_operator(Operator::DistinctLimit { count, keys, partial: false }))
}

/// The RemoveRedundant… rules for the nodes that sort, count or skip rows.
pub fn remove_redundant_node(plan: &Plan, _: &mut Planner) -> Option<Plan> {
    let input = plan.inputs.first()?;
    let nothing = || Some(Plan::empty(&plan.outputs));
    match &plan.operator {
        Operator::Limit { count: 0, .. }
        | Operator::TopN { count: 0, .. }
        | Operator::DistinctLimit { count: 0, .. } => nothing(),
        Operator::Offset(count) if has_at_most(input, *count) => nothing(),
        Operator::Sort { .. } | Operator::Window(_) if is_empty(input) => nothing(),
        Operator::Limit { count, .. } if has_at_most(input, *count) => Some(input.clone()),
        // Rows that tie are found by a window, which sorts for itself.
        Operator::Limit { ties, .. }
            if let Operator::Sort { order, .. } = &input.operator
                && order == ties =>
        {
            Some(plan.with_inputs(input.inputs.clone()))
        }
        Operator::Sort { .. }
        | Operator::TopN { .. }
        | Operator::DistinctLimit { .. }
        | Operator::EnforceSingleRow
            if is_scalar(input) =>
        {
            Some(input.clone().in_place_of(plan))
        }
        Operator::TopN { count, order, .. } if has_at_most(input, *count) => {
            Some(plan.with_operator(Operator::Sort { order: order.clone(), partial: false }))
        }
        Operator::DistinctLimit { count, keys, .. } if has_at_most(input, *count) => {
            Some(Aggregate::new(keys.clone(), Vec::new()).over(input.clone()))
        }
        _ => None,
    }
}

/// The upper node goes below the lower one.
fn swap_with_input(plan: &Plan) -> Plan {
    plan.input().with_input(0, plan.with_input(0, plan.input().input().clone()))
}

/// PushOffsetThroughProject.
pub fn push_offset_through_projection(plan: &Plan, _: &mut Planner) -> Option<Plan> {
    (matches!(plan.operator, Operator::Offset(_)) && computes(plan.input()))
        .then(|| swap_with_input(plan))
}

/// A projection that only picks columns stays below a limit, where pruning has put it.
fn computes(plan: &Plan) -> bool {
    plan.assignments().is_some() && !plan.is_identity()
}

/// The PushLimitThrough… rules.
pub fn push_limit(plan: &Plan, _: &mut Planner) -> Option<Plan> {
    let Operator::Limit { count, ties, partial, .. } = &plan.operator else { return None };
    let (count, input) = (*count, plan.input());
    // Each worker stops early on these inputs, and the limit above still has the last word.
    let also_limit = |inputs: &[usize]| {
        let mut limited = input.inputs.clone();
        for &position in inputs.iter().filter(|&&it| !has_at_most(&input.inputs[it], count)) {
            limited[position] = limited[position].clone().limit(count, true);
        }
        Some(plan.with_inputs(vec![input.with_inputs(limited)])).filter(|new| new.id != plan.id)
    };
    match &input.operator {
        Operator::Offset(skipped) => {
            let (count, ties) = (count.checked_add(*skipped)?, ties.clone());
            let limit = Operator::Limit { count, ties, partial: *partial, pre_sorted: Vec::new() };
            Some(swap_with_input(&plan.with_operator(limit)))
        }
        _ if !ties.is_empty() => None,
        Operator::Project(_) if computes(input) => Some(swap_with_input(plan)),
        Operator::SemiJoin(_) | Operator::MarkDistinct { .. } => Some(swap_with_input(plan)),
        Operator::Join(join) => also_limit(&[join.kind.preserved_input()?]),
        Operator::Union { .. } => also_limit(&Vec::from_iter(0..input.inputs.len())),
        _ => None,
    }
}

/// LimitPushDown. Unlike the rules, it carries a limit past every projection.
pub fn sink_limits(plan: &Plan, _: &mut Planner) -> Result<Plan> {
    Ok(sink(plan, None))
}

/// `limit` is the count, and whether it is partial.
fn sink(plan: &Plan, limit: Option<(u64, bool)>) -> Plan {
    if let Some((own, own_partial)) = plain_limit(plan) {
        let (count, partial) = limit.unwrap_or((own, true));
        return match count.min(own) {
            0 => Plan::empty(&plan.outputs),
            count => sink(plan.input(), Some((count, partial && own_partial))),
        };
    }
    let Some((count, partial)) = limit else { return plan.map_inputs(|input| sink(input, None)) };
    match &plan.operator {
        Operator::Project(_) | Operator::MarkDistinct { .. } | Operator::SemiJoin(_) => {
            plan.with_input(0, sink(plan.input(), limit))
        }
        Operator::Union { .. } => {
            plan.map_inputs(|input| sink(input, Some((count, true)))).limit(count, partial)
        }
        _ => {
            let node = sink(plan, None);
            (top_rows_of(&node, count).or_else(|| first_distinct_rows(&node, count)))
                .unwrap_or_else(|| node.limit(count, partial))
        }
    }
}

/// ImplementOffset.
pub fn offset_as_row_number(plan: &Plan, planner: &mut Planner) -> Option<Plan> {
    let Operator::Offset(skipped) = plan.operator else { return None };
    let symbol = planner.symbols.allocate("row_number", Type::BigInt);
    let is_kept = Expr::from(&symbol).compare(Comparison::Greater, count_literal(skipped));
    let numbering =
        RowNumber { partition: Vec::new(), symbol, max_rows: None, order_sensitive: true };
    Some(plan.with_operator(Operator::RowNumber(numbering)).filter(is_kept).in_place_of(plan))
}

/// ImplementLimitWithTies.
pub fn ties_as_rank(plan: &Plan, planner: &mut Planner) -> Option<Plan> {
    let Operator::Limit { count, ties, .. } = &plan.operator else { return None };
    if ties.is_empty() {
        return None;
    }
    let rank = planner.symbols.allocate("rank_num", Type::BigInt);
    let is_kept = Expr::from(&rank).compare(Comparison::LessOrEqual, count_literal(*count));
    let calls = vec![(rank, WindowCall::of("rank", Vec::new()))];
    let window = Window { partition: Vec::new(), order: ties.clone(), calls };
    Some(plan.with_operator(Operator::Window(window)).filter(is_kept).in_place_of(plan))
}

fn count_literal(count: u64) -> Expr {
    Expr::bigint(count.try_into().unwrap_or(i64::MAX))
}
