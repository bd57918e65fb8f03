//! Simplifies expressions, and merges or works out filters.

use crate::functions::is_deterministic;
use crate::optimizer::expression::{case_as_filter, conjunction, fold, is_never_true, simplify};
use crate::optimizer::pass::{Planner, Rule};
use crate::plan::{Expr, Operator, Plan};

pub const SIMPLIFY: &[Rule] = &[simplify_expressions, remove_trivial_filter];

/// SimplifyExpressions, CanonicalizeExpressions and the Unwrap…InComparison rules.
fn simplify_expressions(plan: &Plan, _: &mut Planner) -> Option<Plan> {
    let before = plan.operator.expressions();
    if before.iter().all(|expr| matches!(expr, Expr::Symbol(_) | Expr::Literal(..))) {
        return None;
    }
    let mut operator = plan.operator.clone();
    operator.map_expressions(simplify);
    (operator.expressions() != before).then(|| plan.with_operator(operator))
}

/// RemoveTrivialFilters.
pub fn remove_trivial_filter(plan: &Plan, _: &mut Planner) -> Option<Plan> {
    let Operator::Filter { predicate, dynamic_filters } = &plan.operator else { return None };
    if predicate.conjuncts().into_iter().any(is_never_true) {
        return Some(Plan::empty(&plan.outputs));
    }
    (*predicate == Expr::TRUE && dynamic_filters.is_empty()).then(|| plan.input().clone())
}

/// MergeFilters.
pub fn merge_filters(plan: &Plan, _: &mut Planner) -> Option<Plan> {
    let (upper, lower) = (plan.predicate()?, plan.input().predicate()?);
    Some(plan.input().input().clone().filter(conjunction([lower.clone(), upper.clone()])))
}

/// SimplifyFilterPredicate.
pub fn unfold_case_in_filter(plan: &Plan, _: &mut Planner) -> Option<Plan> {
    let conjuncts = plan.predicate()?.conjuncts();
    conjuncts.iter().find_map(|conjunct| case_as_filter(conjunct))?;
    let unfolded = conjuncts.into_iter().map(|it| case_as_filter(it).unwrap_or_else(|| it.clone()));
    Some(plan.input().clone().filter(conjunction(unfolded)))
}

/// PushFilterIntoValues.
pub fn filter_values(plan: &Plan, planner: &mut Planner) -> Option<Plan> {
    // Trino finds nothing to work out in a filter that is only a column.
    let predicate = plan.predicate().filter(|predicate| predicate.as_symbol().is_none())?;
    let Operator::Values { outputs, rows } = &plan.input().operator else { return None };
    if rows.len() > planner.properties.push_filter_into_values_max_row_count
        || !rows.iter().flatten().chain([predicate]).all(is_deterministic)
    {
        return None;
    }
    let (mut kept, mut is_undecided) = (Vec::new(), false);
    for row in rows {
        let cells: Vec<_> = outputs.iter().cloned().zip(row.clone()).collect();
        let outcome = fold(predicate.clone().inline(&cells));
        if !is_never_true(&outcome) {
            is_undecided |= outcome != Expr::TRUE;
            kept.push(row.clone());
        }
    }
    let has_dropped = kept.len() < rows.len();
    let values = Plan::values(outputs.clone(), kept);
    if is_undecided { has_dropped.then(|| plan.with_inputs(vec![values])) } else { Some(values) }
}
