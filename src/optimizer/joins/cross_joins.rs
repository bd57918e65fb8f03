//! Puts tables in an order in which each has a condition with those before it, where one exists:
//! Trino's EliminateCrossJoins.

use itertools::Itertools;

use super::graph::{JoinGraph, Reach, movable_join};
use crate::plan::{Expr, Join, JoinKind, Plan};

/// Leaves the conditions in one filter on top, so predicates must be pushed down again.
pub fn eliminate_cross_joins(plan: &Plan) -> Plan {
    if movable_join(plan).is_none() {
        return plan.map_inputs(eliminate_cross_joins);
    }
    let reach = Reach { max_inputs: usize::MAX, through_projections: true, through_filters: true };
    let graph = JoinGraph::of(plan, reach);
    let order = graph.has_cross_join.then(|| connected_order(&graph));
    let Some(order) = order.filter(|order| !order.is_sorted()) else {
        return plan.map_inputs(eliminate_cross_joins);
    };
    let inputs = order.into_iter().map(|input| eliminate_cross_joins(&graph.inputs[input]));
    let joined = inputs.reduce(|left, right| Join::plan(JoinKind::Inner, left, right, Expr::TRUE));
    let criteria = graph.criteria.iter().map(|(left, right)| Expr::from(left).equals(right.into()));
    let condition = Expr::all(criteria.chain(graph.filters.iter().cloned()));
    joined.map_or_else(|| plan.clone(), |joined| joined.filter(condition).select(&plan.outputs))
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
