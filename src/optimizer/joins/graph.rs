//! A tree of inner joins, taken apart into its inputs and conditions.

use crate::functions::is_deterministic;
use crate::optimizer::projections::push_below_join;
use crate::plan::{Expr, Join, JoinKind, Operator, Plan, Symbol};

/// How far down a tree is taken apart.
#[derive(Clone, Copy)]
pub struct Reach {
    pub max_inputs: usize,
    pub through_projections: bool,
    pub through_filters: bool,
}

#[derive(Default)]
pub struct JoinGraph {
    /// From left to right.
    pub inputs: Vec<Plan>,
    pub criteria: Vec<(Symbol, Symbol)>,
    pub filters: Vec<Expr>,
    pub has_cross_join: bool,
    pub has_pushed_projection: bool,
}

/// The join at the root, if it may change places with other inner joins.
pub fn movable_join(plan: &Plan) -> Option<&Join> {
    match &plan.operator {
        Operator::Join(join @ Join { kind: JoinKind::Inner, distribution: None, .. }) => {
            join.filter.as_ref().is_none_or(is_deterministic).then_some(join)
        }
        _ => None,
    }
}

impl JoinGraph {
    pub fn of(plan: &Plan, reach: Reach) -> Self {
        let mut graph = Self::default();
        graph.add(plan, reach);
        graph
    }

    /// The position of the input that outputs a symbol.
    pub fn input_of(&self, symbol: &Symbol) -> usize {
        let position = self.inputs.iter().position(|input| input.outputs.contains(symbol));
        position.expect("a join's conditions use only its inputs' symbols")
    }

    fn add(&mut self, plan: &Plan, reach: Reach) {
        if reach.through_projections
            && let Some(join) = push_below_join(plan)
        {
            self.has_pushed_projection = true;
            return self.add(&join, reach);
        }
        if let Operator::Filter { predicate, .. } = &plan.operator
            && reach.through_filters
            && movable_join(plan.input()).is_some()
            && is_deterministic(predicate)
        {
            self.add(plan.input(), reach);
            return self.filters.extend(predicate.clone().into_conjuncts());
        }
        let has_room = self.inputs.len() + 2 <= reach.max_inputs;
        let Some(join) = movable_join(plan).filter(|_| has_room) else {
            return self.inputs.push(plan.clone());
        };
        // The left side leaves room for one input on the right.
        self.add(plan.probe(), Reach { max_inputs: reach.max_inputs - 1, ..reach });
        self.add(plan.build(), reach);
        self.has_cross_join |= join.criteria.is_empty();
        self.criteria.extend(join.criteria.iter().cloned());
        self.filters.extend(join.filter.clone().into_iter().flat_map(Expr::into_conjuncts));
    }
}
