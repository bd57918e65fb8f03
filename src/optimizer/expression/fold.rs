//! Constant folding, and the canonical form of each kind of expression.

use itertools::Itertools;

use super::case::{compare_each_result, fold_case};
use super::logic::{fold_junction, negate};
use super::unwrap::{unwrap_comparison, unwrap_in_list};
use crate::functions::{FIELD, ROW, evaluate_constant, is_deterministic, propagates_null};
use crate::plan::{Arithmetic, Comparison, Expr, Plan, Symbol, Type, Value};

/// An equal expression, with what can be worked out now worked out. A constant that fails is left
/// as it is, since no row may ever reach it.
pub fn fold(expr: Expr) -> Expr {
    match expr {
        Expr::Symbol(_) | Expr::Literal(..) => expr,
        Expr::And(_) | Expr::Or(_) => fold_junction(expr),
        Expr::Not(operand) => match negate(*operand) {
            Expr::Not(operand) => match negate(fold(*operand)) {
                junction @ (Expr::And(_) | Expr::Or(_)) => fold_junction(junction),
                other => fold_node(other),
            },
            negated => fold(negated),
        },
        _ => fold_node(expr.map_children(fold)),
    }
}

/// Whether a conjunct cannot be true while all the outputs of `side` are NULL.
pub fn rejects_nulls(conjunct: &Expr, side: &Plan) -> bool {
    let null = |symbol: &Symbol| side.has_output(symbol).then(|| Expr::null(symbol.ty().clone()));
    is_deterministic(conjunct) && is_never_true(&fold(conjunct.clone().substitute(&null)))
}

pub fn is_never_true(expr: &Expr) -> bool {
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
        Expr::Arithmetic { op: op @ (Arithmetic::Add | Arithmetic::Multiply), left, right, ty }
            if left.as_literal().is_some() && right.as_literal().is_none() =>
        {
            Expr::Arithmetic { op, left: right, right: left, ty }
        }
        Expr::Between { value, low, high } => between(*value, *low, *high),
        Expr::In { value, list } => in_list(*value, list),
        Expr::IsNull(value) => is_null(*value),
        Expr::Case { branches, otherwise } => fold_case(branches, *otherwise),
        Expr::Coalesce(values) => coalesce(values),
        Expr::Call { function: "date", mut args, ty } => args.remove(0).cast(&ty),
        Expr::Call { function: FIELD, ref args, .. }
            if let [Expr::Call { function: ROW, args: fields, .. }, index] = &args[..]
                && let Some(index) = index.as_literal().and_then(Value::as_integer) =>
        {
            fields[index as usize].clone()
        }
        other => other,
    }
}

fn is_null_by_operand(expr: &Expr) -> bool {
    let any_null = || expr.children().into_iter().any(Expr::is_null_literal);
    match expr {
        Expr::Between { value, .. } | Expr::In { value, .. } => value.is_null_literal(),
        Expr::Call { function, .. } => any_null() && propagates_null(function),
        Expr::Compare { op, .. } => *op != Comparison::Identical && any_null(),
        Expr::DynamicFilter(filter) => filter.comparison != Comparison::Identical && any_null(),
        Expr::Arithmetic { .. }
        | Expr::Cast { .. }
        | Expr::Negate(_)
        | Expr::Not(_)
        | Expr::Try(_) => any_null(),
        Expr::Symbol(_)
        | Expr::Literal(..)
        | Expr::IsNull(_)
        | Expr::And(_)
        | Expr::Or(_)
        | Expr::Case { .. }
        | Expr::Coalesce(_)
        | Expr::Lambda { .. } => false,
    }
}

fn is_ready_to_evaluate(expr: &Expr) -> bool {
    !matches!(
        expr,
        Expr::Symbol(_) | Expr::Literal(..) | Expr::Lambda { .. } | Expr::DynamicFilter(_)
    ) && expr.children().into_iter().all(|operand| operand.as_literal().is_some())
        && is_deterministic(expr)
}

/// The literal goes on the right.
fn comparison(op: Comparison, left: Expr, right: Expr) -> Expr {
    if left.as_literal().is_some() && right.as_literal().is_none() {
        return comparison(op.flip(), right, left);
    }
    if op == Comparison::Identical && right.is_null_literal() {
        return is_null(left);
    }
    compare_each_result(&left, op, &right)
        .or_else(|| compare_each_result(&right, op.flip(), &left))
        .or_else(|| unwrap_comparison(op, &left, &right).map(fold))
        .unwrap_or_else(|| left.compare(op, right))
}

fn between(value: Expr, low: Expr, high: Expr) -> Expr {
    let is_backwards = || {
        let are_known = low.as_literal().is_some() && high.as_literal().is_some();
        are_known && fold_node(low.clone().compare(Comparison::Greater, high.clone())) == Expr::TRUE
    };
    if value.as_literal().is_some() {
        let above = low.compare(Comparison::LessOrEqual, value.clone());
        fold(Expr::And(vec![above, value.compare(Comparison::LessOrEqual, high)]))
    } else if low.is_null_literal() {
        fold(Expr::FALSE.only_if(value.compare(Comparison::Greater, high)))
    } else if high.is_null_literal() {
        fold(Expr::FALSE.only_if(value.compare(Comparison::Less, low)))
    } else if is_backwards() {
        Expr::FALSE.only_if(!value.is_null())
    } else {
        value.between(low, high)
    }
}

fn in_list(value: Expr, mut list: Vec<Expr>) -> Expr {
    if list.iter().all(|item| item.as_literal().is_some() || is_deterministic(item)) {
        list = list.into_iter().unique().collect();
    }
    if list.len() == 1 {
        return fold_node(value.equals(list.remove(0)));
    }
    if let Some((low, high)) = ends_of_run(&list) {
        return value.between(low.clone(), high.clone());
    }
    unwrap_in_list(&value, &list).map_or_else(|| Expr::In { value: Box::new(value), list }, fold)
}

/// The least and the greatest of these different literals, if they leave out no value between them.
fn ends_of_run(list: &[Expr]) -> Option<(&Expr, &Expr)> {
    let step = |item: &Expr| match item {
        Expr::Literal(Value::Decimal(digits), Type::Decimal { precision: ..=18, .. }) => {
            Some(*digits)
        }
        Expr::Literal(Value::Integer(value), ty)
            if ty.is_integer() || matches!(ty, Type::Date | Type::Timestamp(6)) =>
        {
            Some(i128::from(*value))
        }
        _ => None,
    };
    let steps: Vec<_> = list.iter().map(|item| Some((step(item)?, item))).collect::<Option<_>>()?;
    let (low, high) = steps.into_iter().minmax_by_key(|(step, _)| *step).into_option()?;
    (high.0 - low.0 + 1 == list.len() as i128).then_some((low.1, high.1))
}

fn is_null(value: Expr) -> Expr {
    match value {
        Expr::IsNull(_)
        | Expr::Call { function: ROW, .. }
        | Expr::Compare { op: Comparison::Identical, .. } => Expr::FALSE,
        Expr::Not(operand) => is_null(*operand),
        // Two arrays or rows that are not NULL can still compare as NULL, by what they hold.
        Expr::Compare { left, right, .. } if !left.ty().is_nested() => {
            fold(Expr::Or(vec![left.is_null(), right.is_null()]))
        }
        other => other.is_null(),
    }
}

fn coalesce(values: Vec<Expr>) -> Expr {
    let ty = values[0].ty();
    let flattened = values.into_iter().flat_map(|value| match value {
        Expr::Coalesce(inner) => inner,
        other => vec![other],
    });
    let mut values = flattened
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
