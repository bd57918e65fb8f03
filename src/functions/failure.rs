//! Which expressions Trino's planner takes to be able to fail, or to make a NULL of their own.

use super::coercion::coerces;
use super::registry::{is_nullable, never_fails};
use super::scalar::{ARRAY, FIELD, ROW};
use crate::plan::{Arithmetic, Expr, Type, Value};

/// Whether some row might make the expression raise an error, as Trino's `IrExpressions.mayFail`
/// judges it.
///
/// A predicate that may fail must not move below a join, where it would meet rows that the join
/// drops. The judgement is cautious: adding two doubles cannot fail, yet it counts.
pub fn may_fail(expr: &Expr) -> bool {
    let fails_itself = match expr {
        // Trino does not look inside the row that a field is taken from.
        Expr::Call { function: FIELD, .. } => return false,
        Expr::Call { function, args, .. } => !never_fails(function, args),
        Expr::Cast { value, ty, safe } => {
            !(*safe || *ty == Type::VARCHAR || coerces(&value.ty(), ty))
        }
        Expr::Arithmetic { op, right, .. } => match op {
            Arithmetic::Divide | Arithmetic::Modulus => !is_safe_divisor(right),
            Arithmetic::Add | Arithmetic::Subtract | Arithmetic::Multiply => true,
        },
        // TRY catches only some errors, and Trino does not declare it safe.
        Expr::Negate(_) | Expr::Try(_) => true,
        Expr::Symbol(_)
        | Expr::Literal(..)
        | Expr::Compare { .. }
        | Expr::Between { .. }
        | Expr::In { .. }
        | Expr::IsNull(_)
        | Expr::Not(_)
        | Expr::And(_)
        | Expr::Or(_)
        | Expr::Case { .. }
        | Expr::Coalesce(_)
        | Expr::Lambda { .. }
        | Expr::DynamicFilter(_) => false,
    };
    fails_itself || expr.children().into_iter().any(may_fail)
}

/// Any constant but an exact zero. A floating-point zero gives an infinity, not an error.
fn is_safe_divisor(divisor: &Expr) -> bool {
    divisor
        .as_literal()
        .is_some_and(|value| !matches!(value, Value::Integer(0) | Value::Decimal(0)))
}

/// Whether the expression may be NULL although none of its symbols is, as Trino's
/// `NullabilityAnalyzer` judges it. The planner infers nothing from an equality with such a side.
///
/// Trino goes by a function's declaration alone and does not look at its arguments. Arithmetic and
/// NOT are functions there, so `nullif(x, 0) + 1` does not count.
pub fn may_return_null(expr: &Expr) -> bool {
    match expr {
        Expr::Literal(value, _) => value.is_null(),
        Expr::Cast { safe: true, .. } | Expr::In { .. } | Expr::Case { .. } | Expr::Try(_) => true,
        Expr::Call { function: ARRAY | ROW, .. }
        | Expr::Cast { safe: false, .. }
        | Expr::Compare { .. }
        | Expr::Between { .. }
        | Expr::IsNull(_)
        | Expr::And(_)
        | Expr::Or(_)
        | Expr::Coalesce(_) => expr.children().into_iter().any(may_return_null),
        Expr::Call { function, .. } => is_nullable(function),
        Expr::Symbol(_)
        | Expr::Arithmetic { .. }
        | Expr::Negate(_)
        | Expr::Not(_)
        | Expr::Lambda { .. }
        | Expr::DynamicFilter(_) => false,
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::functions::resolve;

    fn call(name: &str, args: Vec<Expr>) -> Expr {
        let signature = resolve(name, &args.iter().map(Expr::ty).collect::<Vec<_>>()).unwrap();
        Expr::Call { function: signature.name, args, ty: signature.result }
    }

    fn arithmetic(op: Arithmetic, right: Expr) -> Expr {
        let (left, right) = (Box::new(Expr::bigint(7)), Box::new(right));
        Expr::Arithmetic { op, left, right, ty: Type::BigInt }
    }

    #[test]
    fn only_division_by_a_constant_other_than_zero_is_safe_arithmetic() {
        assert!(!may_fail(&arithmetic(Arithmetic::Divide, Expr::bigint(2))));
        assert!(!may_fail(&arithmetic(Arithmetic::Modulus, Expr::null(Type::BigInt))));
        assert!(may_fail(&arithmetic(Arithmetic::Divide, Expr::bigint(0))));
        assert!(may_fail(&arithmetic(Arithmetic::Add, Expr::bigint(2)).equals(Expr::bigint(9))));
    }

    #[test]
    fn casts_are_safe_if_they_widen_or_give_unbounded_text() {
        let cast_may_fail = |ty| may_fail(&Expr::bigint(7).cast(&ty));
        assert!(!cast_may_fail(Type::Double) && !cast_may_fail(Type::VARCHAR));
        assert!(cast_may_fail(Type::Integer) && cast_may_fail(Type::Varchar(Some(30))));
    }

    #[test]
    fn a_null_is_seen_through_a_cast_but_not_through_a_function() {
        let null = || Expr::null(Type::BigInt);
        assert!(may_return_null(&null().cast(&Type::Double)));
        assert!(!may_return_null(&call("abs", vec![null()])));
        assert!(may_return_null(&call("greatest", vec![Expr::bigint(1), Expr::bigint(2)])));
    }

    #[test]
    fn safety_is_declared_for_each_overload() {
        assert!(may_fail(&call("abs", vec![Expr::bigint(7)])));
        assert!(!may_fail(&call("abs", vec![Expr::null(Type::Double)])));
        assert!(!may_fail(&call("year", vec![Expr::null(Type::Date)])));
        assert!(may_fail(&call("year", vec![Expr::null(Type::TimestampTz(3))])));
    }
}
