//! A tree of inner joins, taken apart into its inputs and conditions.

use crate::functions::is_deterministic;
use crate::optimizer::rules::projections::push_below_join;
use crate::plan::{Expr, Join, JoinKind, Operator, Plan, Symbol};

/// How far down a tree is taken apart.
#[derive(Clone, Copy)]
pub struct Extent {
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
    pub fn of(plan: &Plan, extent: Extent) -> Self {
        let mut graph = Self::default();
        graph.add(plan, extent);
        graph
    }

    /// The position of the input that outputs a symbol.
    pub fn input_of(&self, symbol: &Symbol) -> usize {
        let position = self.inputs.iter().position(|input| input.has_output(symbol));
        position.expect("a join's conditions use only its inputs' symbols")
    }

    fn add(&mut self, plan: &Plan, extent: Extent) {
        if extent.through_projections
            && let Some(join) = push_below_join(plan)
        {
            self.has_pushed_projection = true;
            return self.add(&join, extent);
        }
        let inputs_before = self.inputs.len();
        if let Some(predicate) =
            plan.predicate().filter(|it| extent.through_filters && is_deterministic(it))
        {
            self.add(plan.input(), extent);
            if self.inputs.len() > inputs_before + 1 {
                return self.filters.push(predicate.clone());
            }
            // A filter on a single input stays with it.
            self.inputs.pop();
        }
        let has_room = inputs_before + 2 <= extent.max_inputs;
        let Some(join) = movable_join(plan).filter(|_| has_room) else {
            return self.inputs.push(plan.clone());
        };
        // The left side leaves room for one input on the right.
        self.add(plan.probe(), Extent { max_inputs: extent.max_inputs - 1, ..extent });
        self.add(plan.build(), extent);
        self.has_cross_join |= join.is_cross();
        self.criteria.extend(join.criteria.iter().cloned());
        self.filters.extend(join.filter_conjuncts());
    }
}
