//! Finds the groups of inner joins, and replaces each with its cheapest order: Trino's ReorderJoins.

use hashbrown::HashMap;

use super::graph::{JoinGraph, Reach, movable_join};
use super::search::cheapest_order;
use crate::control::Control;
use crate::cost::Estimator;
use crate::plan::{NodeId, Plan, Reordering};
use crate::properties::Properties;

/// The search takes three times as long with each further input, so it stops here whatever
/// `max_reordered_joins` says.
const MAX_INPUTS: usize = 14;

/// The joins that could not be reordered, each with the reason.
pub type Abandoned = HashMap<NodeId, Reordering>;

pub fn reorder_joins(
    plan: &Plan,
    estimator: &Estimator,
    properties: &Properties,
    control: &Control,
) -> (Plan, Abandoned) {
    let mut reorderer = Reorderer { estimator, properties, control, abandoned: Abandoned::new() };
    (reorderer.reorder(plan), reorderer.abandoned)
}

struct Reorderer<'a> {
    estimator: &'a Estimator<'a>,
    properties: &'a Properties,
    control: &'a Control,
    abandoned: Abandoned,
}

impl Reorderer<'_> {
    fn reorder(&mut self, plan: &Plan) -> Plan {
        if movable_join(plan).is_none() || self.abandoned.contains_key(&plan.id) {
            return plan.map_inputs(|input| self.reorder(input));
        }
        match self.reorder_group(plan) {
            Ok(reordered) => reordered.map_inputs(|input| self.reorder(input)),
            Err(reason) => {
                self.abandoned.insert(plan.id, reason);
                // Joins that get decided below count as one input, which makes this a new group.
                let retried = plan.map_inputs(|input| self.reorder(input));
                if retried.id == plan.id { retried } else { self.reorder(&retried) }
            }
        }
    }

    fn reorder_group(&self, plan: &Plan) -> Result<Plan, Reordering> {
        let max_inputs = self.properties.max_reordered_joins.saturating_add(1).min(MAX_INPUTS);
        let graph = |through_projections| {
            JoinGraph::of(plan, Reach { max_inputs, through_projections, through_filters: false })
        };
        let search = |graph: &JoinGraph| {
            cheapest_order(graph, &plan.outputs, self.estimator, self.properties, self.control)
        };
        let score = |plan: &Plan| self.estimator.total_cost(plan).score();

        let widest = graph(true);
        let pushed = search(&widest)?;
        let bounded = widest.has_pushed_projection.then(|| search(&graph(false)).ok()).flatten();
        Ok(bounded.filter(|bounded| score(bounded) <= score(&pushed)).unwrap_or(pushed))
    }
}
