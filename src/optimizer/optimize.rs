//! Runs the passes over one query.

use super::flip_points::add_flip_points;
use super::pass::{Pass, Planner};
use super::passes::{DECIDE_JOINS, FINISH, PREPARE_JOINS, SIMPLIFY_QUERY};
use crate::control::Control;
use crate::error::Result;
use crate::plan::{Plan, SymbolAllocator};
use crate::properties::Properties;
use crate::stages::StageGraph;

/// What one query is planned with.
#[derive(Clone, Copy)]
pub struct Optimizer<'a> {
    pub properties: &'a Properties,
    pub control: &'a Control,
}

/// A plan after the passes that the worker count, `join_distribution_type` and the broadcast limit
/// cannot sway. It can be finished under many values of those.
pub struct PreparedPlan {
    plan: Plan,
    symbols: SymbolAllocator,
    /// The phases that are left before the joins are decided.
    undecided: &'static [&'static [&'static Pass]],
}

impl Optimizer<'_> {
    /// Takes the binder's plan, whose root is an `Output`.
    pub fn optimize(self, plan: &Plan) -> Result<Plan> {
        self.resume(&self.prepare(plan)?)
    }

    pub fn prepare(self, plan: &Plan) -> Result<PreparedPlan> {
        // The worker count sways the choice for DISTINCT aggregates too, so a query that has one
        // stops earlier.
        let (once, undecided): (&[_], &[_]) = if has_distinct_aggregate(plan) {
            (&[SIMPLIFY_QUERY], &[PREPARE_JOINS, DECIDE_JOINS])
        } else {
            (&[SIMPLIFY_QUERY, PREPARE_JOINS], &[DECIDE_JOINS])
        };
        let mut planner = Planner::new(self, SymbolAllocator::default());
        let plan = run(once, plan, &mut planner)?;
        Ok(PreparedPlan { plan, symbols: planner.symbols, undecided })
    }

    pub fn resume(self, prepared: &PreparedPlan) -> Result<Plan> {
        let mut planner = Planner::new(self, prepared.symbols.clone());
        finish(&run(prepared.undecided, &prepared.plan, &mut planner)?, planner)
    }

    /// Like [`Self::optimize`], and plans again under other settings to find where each join flips.
    pub fn optimize_with_flip_points(self, plan: &Plan) -> Result<Plan> {
        let PreparedPlan { plan: start, symbols, undecided } = self.prepare(plan)?;
        let mut planner = Planner::new(self, symbols.clone());
        let decided = run(undecided, &start, &mut planner)?;
        StageGraph::of(&decided)?;
        let decided = add_flip_points(&decided, self, |properties| {
            run(
                undecided,
                &start,
                &mut Planner::new(Optimizer { properties, ..self }, symbols.clone()),
            )
        })?;
        finish(&decided, planner)
    }

    /// Each pass in turn, with the plan that it leaves.
    pub fn trace(self, plan: &Plan) -> Result<Vec<(&'static str, Plan)>> {
        let (mut planner, mut plan) =
            (Planner::new(self, SymbolAllocator::default()), plan.clone());
        let passes = [SIMPLIFY_QUERY, PREPARE_JOINS, DECIDE_JOINS, FINISH].into_iter().flatten();
        let run = |pass: &&Pass| {
            plan = pass.run(&plan, &mut planner)?;
            Ok((pass.name, plan.clone()))
        };
        passes.map(run).collect()
    }
}

fn run(phases: &[&[&Pass]], plan: &Plan, planner: &mut Planner) -> Result<Plan> {
    let mut passes = phases.iter().copied().flatten();
    passes.try_fold(plan.clone(), |plan, pass| pass.run(&plan, planner))
}

fn finish(decided: &Plan, mut planner: Planner) -> Result<Plan> {
    StageGraph::of(decided)?;
    run(&[FINISH], decided, &mut planner)
}

fn has_distinct_aggregate(plan: &Plan) -> bool {
    let mut calls = plan.nodes().filter_map(Plan::as_aggregate).flat_map(|node| &node.calls);
    calls.any(|(_, call)| call.distinct)
}
