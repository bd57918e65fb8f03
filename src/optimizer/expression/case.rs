//! The rules for CASE.

use itertools::Itertools;

use super::fold::{fold, is_never_true};
use crate::functions::is_deterministic;
use crate::plan::{Comparison, Expr};

/// Drops the branches that cannot be taken. A CASE that only picks TRUE or FALSE becomes a condition.
pub(super) fn fold_case(mut branches: Vec<(Expr, Expr)>, mut otherwise: Expr) -> Expr {
    branches.retain(|(when, _)| !is_never_true(when));
    if let Some(certain) = branches.iter().position(|(when, _)| *when == Expr::TRUE) {
        otherwise = branches.swap_remove(certain).1;
        branches.truncate(certain);
    }
    let are_deterministic = branches.iter().all(|(when, _)| is_deterministic(when));
    if are_deterministic && branches.len() > 1 {
        branches = branches.into_iter().unique_by(|(when, _)| when.clone()).collect();
    }
    let is_truth = |result: &Expr| *result == Expr::TRUE || *result == Expr::FALSE;
    if branches.is_empty() {
        otherwise
    } else if are_deterministic && is_truth(&otherwise) && branches.iter().all(|it| is_truth(&it.1))
    {
        fold(branches.into_iter().rfold(otherwise, |later, (when, then)| {
            let is_taken = when.compare(Comparison::Identical, Expr::TRUE);
            if then == Expr::TRUE {
                Expr::any([is_taken, later])
            } else {
                Expr::all([!is_taken, later])
            }
        }))
    } else {
        Expr::Case { branches, otherwise: Box::new(otherwise) }
    }
}

/// `CASE ... END > x` as a CASE of comparisons, some of which may then be worked out.
pub(super) fn compare_each_result(case: &Expr, op: Comparison, other: &Expr) -> Option<Expr> {
    let Expr::Case { branches, otherwise } = case else { return None };
    if !matches!(other, Expr::Symbol(_) | Expr::Literal(..)) || is_nullif(branches, otherwise) {
        return None;
    }
    let compare = |result: &Expr| fold(result.clone().compare(op, other.clone()));
    let branches = branches.iter().map(|(when, then)| (when.clone(), compare(then))).collect();
    Some(fold_case(branches, compare(otherwise)))
}

/// NULLIF is a CASE to us but not to Trino, which keeps `nullif(a, 0) = b` as a join key.
fn is_nullif(branches: &[(Expr, Expr)], otherwise: &Expr) -> bool {
    matches!(branches, [(Expr::Compare { op: Comparison::Equal, left, .. }, then)]
        if then.is_null_literal() && left.contains(&|part| part == otherwise))
}

/// A plainer conjunct that keeps the same rows as a CASE. In a filter, NULL and FALSE are alike.
pub fn case_as_filter(conjunct: &Expr) -> Option<Expr> {
    let Expr::Case { branches, otherwise } = conjunct else { return None };
    if !is_deterministic(conjunct) {
        return None;
    }
    let is_not_taken =
        |(when, _): &(Expr, Expr)| Expr::any([when.clone().is_null(), !when.clone()]);
    let mut passing = branches.iter().positions(|(_, then)| !is_never_true(then));
    match (passing.next(), passing.next()) {
        _ if branches.iter().all(|(_, then)| then == &**otherwise) => Some((**otherwise).clone()),
        (None, _) if is_never_true(otherwise) => Some(Expr::FALSE),
        (None, _) if **otherwise == Expr::TRUE => {
            Some(Expr::all(branches.iter().map(is_not_taken)))
        }
        (Some(only), None) if is_never_true(otherwise) && branches[only].1 == Expr::TRUE => {
            let earlier = branches[..only].iter().map(is_not_taken);
            Some(Expr::all(earlier.chain([branches[only].0.clone()])))
        }
        _ => None,
    }
}
