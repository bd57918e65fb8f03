//! Implicit casts.

use crate::error::{ErrorKind, Result};
use crate::functions::{coerces, common_type};
use crate::plan::{Expr, Type, Value};

pub(super) fn coerce(expr: Expr, ty: &Type) -> Expr {
    match expr {
        Expr::Literal(Value::Null, _) => Expr::null(ty.clone()),
        other => other.cast(ty),
    }
}

/// The type that two values of one list coerce to. `subject` names the list in the error.
pub(super) fn supertype(a: &Type, b: &Type, subject: &str) -> Result<Type> {
    common_type(a, b).ok_or_else(|| {
        ErrorKind::TypeMismatch.because(format!(
            "{subject} must be the same type or coercible to a common type. Cannot find common \
             type between {a} and {b}"
        ))
    })
}

/// The type in which two operands are compared.
pub(super) fn comparison_type(
    left: &Type,
    op: impl std::fmt::Display,
    right: &Type,
) -> Result<Type> {
    common_type(left, right).ok_or_else(|| {
        ErrorKind::TypeMismatch.because(format!("Cannot apply operator: {left} {op} {right}"))
    })
}

/// `subject` names what orders the values.
pub(super) fn expect_order(ty: &Type, subject: impl std::fmt::Display) -> Result<()> {
    if !ty.is_orderable() {
        let message =
            format!("Type {ty} is not orderable, and therefore cannot be used in {subject}");
        return Err(ErrorKind::TypeMismatch.because(message));
    }
    Ok(())
}

/// Coerces to a type that the grammar demands.
pub(super) fn expect_type(expr: Expr, ty: &Type, subject: &str) -> Result<Expr> {
    let actual = expr.ty();
    if !coerces(&actual, ty) {
        let message = format!("{subject} must evaluate to a {ty} (actual: {actual})");
        return Err(ErrorKind::TypeMismatch.because(message));
    }
    Ok(coerce(expr, ty))
}
