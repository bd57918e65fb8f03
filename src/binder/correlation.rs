//! The columns that a subquery takes from the query around it. They occur only in filters,
//! projections and join conditions: any other node reads a projected copy.

use std::collections::BTreeSet;

use hashbrown::HashSet;

use crate::plan::{Expr, Join, Operator, Plan, Symbol};

pub(super) fn expressions(operator: &Operator) -> Vec<&Expr> {
    match operator {
        Operator::Filter { predicate, .. } => vec![predicate],
        Operator::Project(assignments) => assignments.iter().map(|(_, value)| value).collect(),
        Operator::Join(join) => join.filter.iter().collect(),
        _ => Vec::new(),
    }
}

/// The symbols that the plan uses and does not make.
pub(super) fn free_symbols(plan: &Plan) -> BTreeSet<Symbol> {
    let mut free = BTreeSet::new();
    for node in plan.nodes() {
        let inputs: HashSet<&Symbol> =
            node.inputs.iter().flat_map(|input| &input.outputs).collect();
        for expr in expressions(&node.operator) {
            expr.walk(&mut |part| {
                free.extend(part.as_symbol().filter(|used| !inputs.contains(used)).cloned())
            });
        }
    }
    free
}

pub(super) fn depends_on(subquery: &Plan, outer: &Plan) -> bool {
    let free = free_symbols(subquery);
    outer.outputs.iter().any(|symbol| free.contains(symbol))
}

pub(super) fn substitute(plan: &Plan, replacement: &impl Fn(&Symbol) -> Option<Expr>) -> Plan {
    let rewrite = |expr: &Expr| expr.clone().substitute(replacement);
    let plan = plan.map_inputs(|input| substitute(input, replacement));
    match &plan.operator {
        Operator::Filter { predicate, .. } => plan.input().clone().filter(rewrite(predicate)),
        Operator::Project(assignments) => {
            let assignments =
                assignments.iter().map(|(symbol, value)| (symbol.clone(), rewrite(value)));
            plan.input().clone().project(assignments.collect())
        }
        Operator::Join(join) => {
            let join = Join { filter: join.filter.as_ref().map(rewrite), ..join.clone() };
            Plan::new(Operator::Join(join), plan.inputs.clone())
        }
        _ => plan,
    }
}

/// Whether a bound plan gives exactly one row, whatever its tables hold.
pub(super) fn has_one_row(plan: &Plan) -> bool {
    match &plan.operator {
        Operator::Values { rows, .. } => rows.len() == 1,
        Operator::Aggregate(aggregate) => aggregate.keys.is_empty(),
        Operator::EnforceSingleRow => true,
        Operator::Limit { count: 1.., .. } | Operator::Project(_) | Operator::Sort { .. } => {
            has_one_row(plan.input())
        }
        Operator::Join(Join { filter: None, .. }) => plan.inputs.iter().all(has_one_row),
        _ => false,
    }
}

pub(super) fn has_at_most_one_row(plan: &Plan) -> bool {
    match &plan.operator {
        Operator::Limit { count: ..=1, ties, .. } if ties.is_empty() => true,
        Operator::Limit { .. }
        | Operator::Project(_)
        | Operator::Filter { .. }
        | Operator::Sort { .. } => has_at_most_one_row(plan.input()),
        _ => has_one_row(plan),
    }
}
