//! Puts tables in an order in which each has a condition with those before it, where one exists:
//! Trino's EliminateCrossJoins.

use itertools::Itertools;

use super::graph::{Extent, JoinGraph, movable_join};
use crate::optimizer::pass::Planner;
use crate::plan::{Expr, Join, JoinKind, Plan};
use crate::properties::JoinReorderingStrategy;

/// Leaves the other conditions in a filter on top, so predicates must be pushed down again.
pub fn eliminate_cross_joins(plan: &Plan, planner: &mut Planner) -> Option<Plan> {
    movable_join(plan)
        .filter(|_| planner.properties.join_reordering_strategy != JoinReorderingStrategy::None)?;
    let extent =
        Extent { max_inputs: usize::MAX, through_projections: true, through_filters: true };
    let graph = Some(JoinGraph::of(plan, extent)).filter(|graph| graph.has_cross_join)?;
    let order = Some(connected_order(&graph)).filter(|order| !order.is_sorted())?;
    let joined =
        order.into_iter().map(|input| graph.inputs[input].clone()).reduce(|probe, build| {
            let pairs = graph.criteria.iter().flat_map(|(x, y)| [(x, y), (y, x)]);
            let criteria = pairs.filter(|(x, y)| probe.has_output(x) && build.has_output(y));
            let criteria = criteria.map(|(x, y)| (x.clone(), y.clone())).collect();
            Join::new(JoinKind::Inner, criteria, Expr::TRUE).over(probe, build)
        })?;
    Some(joined.filter(Expr::all(graph.filters.clone())).select(&plan.outputs))
}

/// Always the earliest input that is linked to those taken, or else the earliest left.
fn connected_order(graph: &JoinGraph) -> Vec<usize> {
    let links =
        graph.criteria.iter().map(|(left, right)| (graph.input_of(left), graph.input_of(right)));
    let links = links.flat_map(|(left, right)| [(left, right), (right, left)]).into_group_map();
    let mut is_linked = vec![false; graph.inputs.len()];
    let mut remaining = (0..graph.inputs.len()).collect_vec();
    let mut order = Vec::new();
    while !remaining.is_empty() {
        let next =
            remaining.remove(remaining.iter().position(|input| is_linked[*input]).unwrap_or(0));
        links.get(&next).into_iter().flatten().for_each(|neighbour| is_linked[*neighbour] = true);
        order.push(next);
    }
    order
}
