//! The optimizer's outline. The order is that of Trino's PlanOptimizers, on which plans depend.

use super::aggregations::{
    count_rows_for_constants, mark_distinct_arguments, single_distinct_to_group_by,
    split_around_exchange,
};
use super::dynamic_filters::{Publisher, settle_dynamic_filters};
use super::exchanges::add_exchanges;
use super::flip_points::add_flip_points;
use super::fragments::check_fragments_early;
use super::joins::{choose_distributions, eliminate_cross_joins, reorder_joins};
use super::limits::{add_partial_top_n, push_down_limit};
use super::local_exchanges::add_local_exchanges;
use super::projections::merge_into_values;
use super::prune::{prune_columns, prune_columns_and_row_keys};
use super::pushdown::push_down_predicates;
use super::redundancy::{pad_join_with_empty_side, remove_redundant_node};
use super::simplify::{push_filters_into_scans, simplify_expressions};
use super::subqueries::{
    push_aggregation_through_outer_join, push_filter_through_count, remove_distinct_in_semi_join,
    semi_join_to_inner_join,
};
use super::unalias::unalias_symbols;
use crate::control::Control;
use crate::cost::Estimator;
use crate::error::Result;
use crate::plan::{Plan, SymbolAllocator};
use crate::properties::{JoinReorderingStrategy, Properties};
use crate::stages::StageGraph;

/// What one query is planned with.
pub struct Optimizer<'a> {
    pub properties: &'a Properties,
    pub control: &'a Control,
    pub symbols: &'a mut SymbolAllocator,
}

impl Optimizer<'_> {
    /// The plan that runs, with its exchanges. The root is an `Output`.
    pub fn optimize(mut self, plan: &Plan) -> Result<Plan> {
        let logical = self.rewrite_logically(plan)?;
        let decided = self.decide_joins(&logical);
        self.finish(&decided)
    }

    /// Like [`Self::optimize`], and plans again under other settings to find where each join flips.
    pub fn optimize_with_flip_points(mut self, plan: &Plan) -> Result<Plan> {
        let logical = self.rewrite_logically(plan)?;
        let decided = self.decide_joins(&logical);
        StageGraph::of(&decided)?;
        let decided = add_flip_points(&decided, self.properties, self.control, |properties| {
            let symbols = &mut self.symbols.clone();
            Optimizer { properties, symbols, ..self }.decide_joins(&logical)
        });
        self.finish(&decided)
    }

    /// The rewrites that come before any join is decided.
    fn rewrite_logically(&mut self, plan: &Plan) -> Result<Plan> {
        let plan = simplify_expressions(&prune_columns_and_row_keys(plan));
        let plan = tidy(&plan).rewrite(&mut |node| {
            remove_redundant_node(node)
                .or_else(|| pad_join_with_empty_side(node))
                .or_else(|| push_down_limit(node))
                .or_else(|| merge_into_values(node))
                .or_else(|| count_rows_for_constants(node))
                .or_else(|| remove_distinct_in_semi_join(node))
        });
        let plan = tidy(&simplify_expressions(&plan));
        check_fragments_early(&plan)?;

        // Each subquery rewrite needs its filter right above it.
        let mut plan =
            push_down_predicates(&plan, self.symbols, None).rewrite(&mut merge_into_values);
        if self.properties.rewrite_filtering_semi_join_to_inner_join {
            plan = plan.rewrite(&mut semi_join_to_inner_join);
        }
        let plan =
            prune_columns(&simplify_expressions(&plan)).rewrite(&mut push_filter_through_count);
        let mut plan = tidy(&push_filters_into_scans(&plan));
        if self.properties.push_aggregation_through_outer_join {
            plan =
                plan.rewrite(&mut |node| push_aggregation_through_outer_join(node, self.symbols));
        }
        let estimator = Estimator::new(self.properties);
        let plan = plan.rewrite(&mut |node| {
            single_distinct_to_group_by(node)
                .or_else(|| mark_distinct_arguments(node, &estimator, self.symbols))
        });
        let mut plan = tidy(&self.push_down(&plan, None)?);

        if self.properties.join_reordering_strategy != JoinReorderingStrategy::None {
            plan = eliminate_cross_joins(&plan);
        }
        // Simplifying a pushed predicate can give new conjuncts to push.
        for _ in 0..2 {
            plan = self.push_down(&plan.rewrite(&mut remove_redundant_node), None)?;
        }
        // Costs count bytes, so unused columns must be gone before joins are compared.
        Ok(add_partial_top_n(&prune_columns(&plan.rewrite(&mut remove_redundant_node))))
    }

    /// Order, sides, distribution and exchanges: all that the worker count and the broadcast limit
    /// can change.
    fn decide_joins(&mut self, plan: &Plan) -> Plan {
        let estimator = Estimator::new(self.properties);
        let (plan, abandoned) = match self.properties.join_reordering_strategy {
            JoinReorderingStrategy::Automatic => {
                reorder_joins(plan, &estimator, self.properties, self.control)
            }
            _ => (plan.clone(), Default::default()),
        };
        let plan = choose_distributions(&plan, &abandoned, &estimator, self.properties);
        // A join's output is partitioned on its probe's keys, so the nodes above must use those names.
        add_exchanges(&unalias_symbols(&plan), self.properties, self.symbols)
    }

    /// What follows the exchanges, and changes no decision.
    fn finish(&mut self, plan: &Plan) -> Result<Plan> {
        StageGraph::of(plan)?;
        let plan = self
            .push_down(plan, self.properties.enable_dynamic_filtering.then(Publisher::default))?;
        let plan = prune_columns(&settle_dynamic_filters(&plan));
        let plan = plan.rewrite(&mut |node| split_around_exchange(node, self.symbols));
        Ok(add_local_exchanges(&plan, &Estimator::new(self.properties), self.properties))
    }

    fn push_down(&mut self, plan: &Plan, publisher: Option<Publisher>) -> Result<Plan> {
        self.control.check()?;
        let plan = simplify_expressions(&push_down_predicates(plan, self.symbols, publisher));
        Ok(push_filters_into_scans(&plan))
    }
}

fn tidy(plan: &Plan) -> Plan {
    prune_columns(&unalias_symbols(plan))
}
