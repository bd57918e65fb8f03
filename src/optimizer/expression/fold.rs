//! Constant folding, and the canonical form of each kind of expression.

use itertools::Itertools;

use super::DYNAMIC_FILTER;
use super::logic::{fold_junction, negate};
use super::unwrap::{unwrap_comparison, unwrap_in_list};
use crate::functions::{evaluate_constant, is_deterministic, propagates_null};
use crate::plan::{Comparison, Expr, Symbol, Value};

/// An equal expression, with what can be worked out now worked out. A constant that fails is left
/// as it is, since no row may ever reach it.
pub fn fold(expr: Expr) -> Expr {
    match expr {
        Expr::Symbol(_) | Expr::Literal(..) => expr,
        Expr::And(_) | Expr::Or(_) => fold_junction(expr),
        Expr::Not(operand) => match negate(*operand) {
            Expr::Not(operand) => fold_node(negate(fold(*operand))),
            negated => fold(negated),
        },
        _ => fold_node(expr.map_children(fold)),
    }
}

/// Whether a conjunct cannot be true while all these symbols are NULL.
pub fn rejects_nulls(conjunct: &Expr, symbols: &[Symbol]) -> bool {
    let null = |symbol: &Symbol| symbols.contains(symbol).then(|| Expr::null(symbol.ty().clone()));
    is_deterministic(conjunct) && is_never_true(&fold(conjunct.clone().substitute(&null)))
}

pub(super) fn is_never_true(expr: &Expr) -> bool {
    matches!(expr, Expr::Literal(Value::Null | Value::Boolean(false), _))
}

/// Folds a node whose operands are folded already.
fn fold_node(expr: Expr) -> Expr {
    if is_null_by_operand(&expr) {
        return Expr::null(expr.ty());
    }
    if is_ready_to_evaluate(&expr)
        && let Ok(value) = evaluate_constant(&expr)
    {
        return Expr::Literal(value, expr.ty());
    }
    match expr {
        Expr::Cast { value, ty, .. } if value.ty() == ty => *value,
        Expr::Compare { op, left, right } => comparison(op, *left, *right),
        Expr::In { value, list } => in_list(*value, list),
        Expr::Case { branches, otherwise } => case(branches, *otherwise),
        Expr::Coalesce(values) => coalesce(values),
        Expr::Call { function: "date", mut args, ty } => args.remove(0).cast(&ty),
        other => other,
    }
}

fn is_null_by_operand(expr: &Expr) -> bool {
    let any_null = || expr.children().into_iter().any(Expr::is_null_literal);
    match expr {
        Expr::Compare { op: Comparison::Identical, .. } => false,
        Expr::Between { value, .. } | Expr::In { value, .. } => value.is_null_literal(),
        Expr::Call { function, .. } => {
            any_null() && (*function == DYNAMIC_FILTER || propagates_null(function))
        }
        Expr::Compare { .. }
        | Expr::Arithmetic { .. }
        | Expr::Cast { .. }
        | Expr::Negate(_)
        | Expr::Not(_)
        | Expr::Try(_) => any_null(),
        _ => false,
    }
}

fn is_ready_to_evaluate(expr: &Expr) -> bool {
    !matches!(
        expr,
        Expr::Symbol(_) | Expr::Literal(..) | Expr::Call { function: DYNAMIC_FILTER, .. }
    ) && expr.children().into_iter().all(|operand| operand.as_literal().is_some())
        && is_deterministic(expr)
}

/// The literal goes on the right.
fn comparison(op: Comparison, left: Expr, right: Expr) -> Expr {
    if left.as_literal().is_some() && right.as_literal().is_none() {
        return comparison(op.flip(), right, left);
    }
    if op == Comparison::Identical && right.is_null_literal() {
        return Expr::IsNull(Box::new(left));
    }
    unwrap_comparison(op, &left, &right).map_or_else(|| left.compare(op, right), fold)
}

fn in_list(value: Expr, mut list: Vec<Expr>) -> Expr {
    if list.iter().all(|item| item.as_literal().is_some() || is_deterministic(item)) {
        list = list.into_iter().unique().collect();
    }
    if list.len() == 1 {
        return fold_node(value.equals(list.remove(0)));
    }
    unwrap_in_list(&value, &list).map_or_else(|| Expr::In { value: Box::new(value), list }, fold)
}

fn case(mut branches: Vec<(Expr, Expr)>, mut otherwise: Expr) -> Expr {
    branches.retain(|(when, _)| !is_never_true(when));
    if let Some(certain) = branches.iter().position(|(when, _)| *when == Expr::TRUE) {
        otherwise = branches.swap_remove(certain).1;
        branches.truncate(certain);
    }
    if branches.is_empty() {
        return otherwise;
    }
    Expr::Case { branches, otherwise: Box::new(otherwise) }
}

fn coalesce(values: Vec<Expr>) -> Expr {
    let ty = values[0].ty();
    let mut values = values
        .into_iter()
        .filter(|value| !value.is_null_literal())
        .dedup_by(|a, b| a == b && is_deterministic(a))
        .take_while_inclusive(|value| value.as_literal().is_none())
        .collect_vec();
    match values.len() {
        0 => Expr::null(ty),
        1 => values.remove(0),
        _ => Expr::Coalesce(values),
    }
}
