//! What a pass is, and how a set of rules is applied to a plan: Trino's IterativeOptimizer.

use hashbrown::HashSet;

use super::Optimizer;
use super::validate::validate;
use crate::control::Control;
use crate::cost::Estimator;
use crate::error::{ErrorKind, Result};
use crate::plan::{NodeId, Plan, SymbolAllocator};
use crate::properties::Properties;

/// Rules that undo each other would go on for ever. No real plan needs nearly this many rewrites.
const MAX_REWRITES: usize = 5_000_000;

/// What the passes over one query share.
pub struct Planner<'a> {
    pub properties: &'a Properties,
    pub control: &'a Control,
    pub estimator: Estimator<'a>,
    pub symbols: SymbolAllocator,
}

impl<'a> Planner<'a> {
    pub fn new(Optimizer { properties, control }: Optimizer<'a>, symbols: SymbolAllocator) -> Self {
        Self { properties, control, estimator: Estimator::new(properties), symbols }
    }

    /// How many threads of the whole cluster share the groups of one aggregation.
    pub fn hashed_threads(&self) -> f64 {
        /// Trino's `max_hash_partition_count`.
        const MAX_HASHED_WORKERS: usize = 100;
        let workers = self.properties.costed_workers().min(MAX_HASHED_WORKERS);
        (workers * self.properties.task_concurrency) as f64
    }
}

/// Looks at one node and those just below it, and gives a better plan with the same rows, if it
/// knows one.
pub type Rule = fn(&Plan, &mut Planner) -> Option<Plan>;

pub struct Pass {
    pub name: &'static str,
    /// What Trino's PlanOptimizers calls it.
    pub trino: &'static str,
    method: Method,
}

enum Method {
    Rules(&'static [&'static [Rule]]),
    /// For work that needs more than a node and its neighbours.
    Walk(fn(&Plan, &mut Planner) -> Result<Plan>),
}

impl Pass {
    pub const fn rules(
        name: &'static str,
        trino: &'static str,
        rules: &'static [&'static [Rule]],
    ) -> Self {
        Self { name, trino, method: Method::Rules(rules) }
    }

    pub const fn walk(
        name: &'static str,
        trino: &'static str,
        walk: fn(&Plan, &mut Planner) -> Result<Plan>,
    ) -> Self {
        Self { name, trino, method: Method::Walk(walk) }
    }

    /// A debug build, which is what tests run, checks the plan after every pass.
    pub fn run(&self, plan: &Plan, planner: &mut Planner) -> Result<Plan> {
        planner.control.check()?;
        let rewritten = match self.method {
            Method::Rules(rules) => apply_rules(rules, plan, planner)?,
            Method::Walk(walk) => walk(plan, planner)?,
        };
        if cfg!(debug_assertions) && rewritten.id != plan.id {
            validate(&rewritten).map_err(|fault| {
                let message = format!("After the pass '{}' ({}), {fault}", self.name, self.trino);
                ErrorKind::GenericInternalError.because(message)
            })?;
        }
        Ok(rewritten)
    }
}

/// Rewrites the plan until no rule applies anywhere in it.
pub fn apply_rules(rules: &[&[Rule]], plan: &Plan, planner: &mut Planner) -> Result<Plan> {
    Rewriter { rules, planner, finished: HashSet::new(), rewrites: 0 }.rewrite_tree(plan)
}

struct Rewriter<'r, 'a> {
    rules: &'r [&'r [Rule]],
    planner: &'r mut Planner<'a>,
    /// The subtrees in which no rule applies.
    finished: HashSet<NodeId>,
    rewrites: usize,
}

impl Rewriter<'_, '_> {
    /// A node comes before its inputs, and again after them if they have changed. Some rules compete
    /// for one node, so this order is part of what makes the plan Trino's.
    fn rewrite_tree(&mut self, plan: &Plan) -> Result<Plan> {
        if self.finished.contains(&plan.id) {
            return Ok(plan.clone());
        }
        let mut node = self.rewrite_node(plan)?;
        loop {
            let over_new_inputs = node.try_map_inputs(|input| self.rewrite_tree(input))?;
            if over_new_inputs.id == node.id {
                break;
            }
            node = self.rewrite_node(&over_new_inputs)?;
        }
        self.finished.insert(node.id);
        Ok(node)
    }

    fn rewrite_node(&mut self, plan: &Plan) -> Result<Plan> {
        let mut node = plan.clone();
        loop {
            let rewrites_before = self.rewrites;
            for rule in self.rules.iter().copied().flatten() {
                if let Some(rewritten) = rule(&node, self.planner) {
                    node = rewritten;
                    self.rewrites += 1;
                }
            }
            if self.rewrites == rewrites_before {
                return Ok(node);
            }
            self.planner.control.check()?;
            if self.rewrites > MAX_REWRITES {
                return Err(
                    ErrorKind::GenericInternalError.because("The optimizer does not finish")
                );
            }
        }
    }
}
