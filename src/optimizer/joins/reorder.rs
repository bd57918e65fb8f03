//! Finds the groups of inner joins, and replaces each with its cheapest order: Trino's ReorderJoins.

use super::graph::{Extent, JoinGraph, movable_join};
use super::search::cheapest_order;
use crate::error::Result;
use crate::optimizer::pass::Planner;
use crate::plan::{Expr, Join, Operator, Plan, Reordering};
use crate::properties::JoinReorderingStrategy;

/// The search takes three times as long with each further input, so it stops here whatever
/// `max_reordered_joins` says.
const MAX_INPUTS: usize = 14;

pub fn reorder_joins(plan: &Plan, planner: &mut Planner) -> Result<Plan> {
    if planner.properties.join_reordering_strategy != JoinReorderingStrategy::Automatic {
        return Ok(plan.clone());
    }
    Ok(reorder(plan, planner).0)
}

/// Also tells whether any join was decided.
fn reorder(plan: &Plan, planner: &Planner) -> (Plan, bool) {
    let Some(join) = movable_join(plan).filter(|join| join.not_reordered.is_none()) else {
        return reorder_inputs(plan, planner);
    };
    let mut reason = match reorder_group(plan, planner) {
        Ok(reordered) => return (reorder_inputs(&reordered, planner).0, true),
        Err(reason) => reason,
    };
    let (retried, has_decided) = reorder_inputs(plan, planner);
    // Joins that were decided below count as one input, which makes this a new group.
    if has_decided {
        match reorder_group(&retried, planner) {
            Ok(reordered) => return (reordered, true),
            Err(again) => reason = again,
        }
    }
    let join = Join { not_reordered: Some(reason), ..join.clone() };
    (retried.with_operator(Operator::Join(join)), has_decided)
}

fn reorder_inputs(plan: &Plan, planner: &Planner) -> (Plan, bool) {
    let (inputs, decided): (_, Vec<_>) =
        plan.inputs.iter().map(|input| reorder(input, planner)).unzip();
    (plan.with_inputs(inputs), decided.contains(&true))
}

/// A projection between two joins is first pushed out of the way. As that computes its values for
/// more rows, the group without it is tried too.
fn reorder_group(plan: &Plan, planner: &Planner) -> Result<Plan, Reordering> {
    let max_inputs = planner.properties.max_reordered_joins.saturating_add(1).min(MAX_INPUTS);
    let graph = |through_projections| {
        JoinGraph::of(plan, Extent { max_inputs, through_projections, through_filters: false })
    };
    // Only equalities take part in the search. The other conditions wait above the group, at no
    // cost, and the columns that they need are carried through every join.
    let search = |graph: JoinGraph| {
        let others = Expr::all(graph.filters.clone());
        let joined =
            cheapest_order(&graph, &[plan.outputs.clone(), others.symbols()].concat(), planner)?;
        Ok((
            planner.estimator.total_cost(&joined).score(),
            joined.filter(others).select(&plan.outputs),
        ))
    };
    let widest = graph(true);
    let has_pushed_projection = widest.has_pushed_projection;
    let (score, pushed) = search(widest)?;
    let bounded = has_pushed_projection.then(|| search(graph(false)).ok()).flatten();
    Ok(bounded.filter(|(own, _)| *own <= score).map_or(pushed, |(_, bounded)| bounded))
}
