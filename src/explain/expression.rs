//! Expressions as Trino's plans print them: `(custkey < bigint '5')`.
//!
//! By the time a plan is printed, operators have become calls of functions whose names begin with
//! `$`, and every constant carries its type.

use itertools::Itertools;

use crate::functions::{
    ARRAY, FAIL, FIELD, FORMAT, LIKE, MULTIPLE_ROWS, MULTIPLE_ROWS_MESSAGE, ROW, SUBSCRIPT,
    pattern_type,
};
use crate::plan::{Arithmetic, Comparison, Expr, Symbol, Type, Value};

/// The numbers that Trino gives these errors.
const NOT_SUPPORTED: u32 = 13;
const SUBQUERY_MULTIPLE_ROWS: u32 = 28;

pub fn format_expression(expr: &Expr) -> String {
    let text = format_expression;
    match expr {
        Expr::Symbol(symbol) => reference(symbol),
        Expr::Literal(Value::Null, ty) => format!("null::{ty}"),
        Expr::Literal(value, ty) => format!("{ty} '{}'", constant(value, ty)),
        Expr::Call { function, args, .. } => call(function, args),
        Expr::Cast { value, ty, safe: false } => format!("CAST({} AS {ty})", text(value)),
        Expr::Cast { value, safe: true, .. } => format!("$try_cast({})", text(value)),
        Expr::Arithmetic { op, left, right, .. } => {
            format!("$operator${}({}, {})", arithmetic_name(*op), text(left), text(right))
        }
        Expr::Negate(value) => format!("$operator$negation({})", text(value)),
        Expr::Compare { op, left, right } => {
            format!("({} {} {})", text(left), comparison_sign(*op), text(right))
        }
        Expr::Between { value, low, high } => {
            format!("({} BETWEEN {} AND {})", text(value), text(low), text(high))
        }
        Expr::In { value, list } => format!("({} IN ({}))", text(value), arguments(list)),
        Expr::IsNull(value) => format!("({} IS NULL)", text(value)),
        Expr::Not(value) => format!("$not({})", text(value)),
        Expr::And(terms) => format!("({})", terms.iter().map(text).format(" AND ")),
        Expr::Or(terms) => format!("({})", terms.iter().map(text).format(" OR ")),
        Expr::Case { branches, otherwise } => {
            let branch =
                |(when, then): &(Expr, Expr)| format!("WHEN {} THEN {}", text(when), text(then));
            format!("(CASE {} ELSE {} END)", branches.iter().map(branch).join(" "), text(otherwise))
        }
        Expr::Coalesce(values) => format!("COALESCE({})", arguments(values)),
        Expr::DynamicFilter(filter) => format!("$dynamic_filter({})", text(&filter.probe)),
        Expr::Lambda { captured, lambda } => {
            let parameters = lambda.parameters.iter().map(reference).join(", ");
            let function = format!("({parameters}) -> {}", text(&lambda.body));
            match captured.as_slice() {
                [] => function,
                _ => format!("\"$bind\"({}, {function})", arguments(captured)),
            }
        }
        // TRY takes a lambda, to which the symbols that it uses are bound.
        Expr::Try(value) => match value.symbols().iter().map(reference).join(", ").as_str() {
            "" => format!("$try(() -> {})", text(value)),
            used => format!("$try(\"$bind\"({used}, ({used}) -> {}))", text(value)),
        },
    }
}

pub fn arguments(exprs: &[Expr]) -> String {
    exprs.iter().map(format_expression).join(", ")
}

fn comparison_sign(op: Comparison) -> String {
    if op == Comparison::Identical { "≡".to_owned() } else { op.to_string() }
}

fn arithmetic_name(op: Arithmetic) -> &'static str {
    match op {
        Arithmetic::Add => "add",
        Arithmetic::Subtract => "subtract",
        Arithmetic::Multiply => "multiply",
        Arithmetic::Divide => "divide",
        Arithmetic::Modulus => "modulo",
    }
}

fn reference(symbol: &Symbol) -> String {
    let name = symbol.name();
    if name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_' || c == '$') {
        return name.to_owned();
    }
    crate::plan::quoted_name([name])
}

/// Arrays and rows print as Java's lists do, and a quote in a string is not doubled.
fn constant(value: &Value, ty: &Type) -> String {
    match (value, ty) {
        (Value::Null, _) => "null".to_owned(),
        (Value::List(elements), Type::Array(ty)) => {
            format!("[{}]", elements.iter().map(|element| constant(element, ty)).format(", "))
        }
        (Value::List(fields), Type::Row(types)) => {
            let fields = fields.iter().zip(types.iter()).map(|(field, ty)| constant(field, ty));
            format!("[{}]", fields.format(", "))
        }
        _ => value.to_text(ty),
    }
}

fn call(function: &str, args: &[Expr]) -> String {
    let text = format_expression;
    let as_varchar = |expr: &Expr| match expr {
        Expr::Literal(value, _) => text(&Expr::Literal(value.clone(), Type::VARCHAR)),
        _ => text(&expr.clone().cast(&Type::VARCHAR)),
    };
    let failure =
        |code: u32, message: String| format!("CAST(fail(integer '{code}', {message}) AS boolean)");
    match (function, args) {
        (ARRAY, _) => format!("ARRAY[{}]", arguments(args)),
        (ROW, _) => format!("ROW ({})", arguments(args)),
        (SUBSCRIPT, _) => format!("$operator$subscript({})", arguments(args)),
        (FIELD, [row, Expr::Literal(position, ty)]) => {
            format!("{}.{}", text(row), position.to_text(ty))
        }
        (FORMAT, [pattern, values @ ..]) => {
            format!("$format({}, ROW ({}))", as_varchar(pattern), arguments(values))
        }
        (FAIL, [message]) => failure(NOT_SUPPORTED, as_varchar(message)),
        (MULTIPLE_ROWS, _) => {
            failure(SUBQUERY_MULTIPLE_ROWS, format!("varchar '{MULTIPLE_ROWS_MESSAGE}'"))
        }
        (LIKE, [value, pattern @ ..]) => {
            let pattern = match pattern.iter().map(constant_text).collect::<Option<Vec<_>>>() {
                Some(pattern) => format!("LikePattern '[{}]'", pattern.join("][")),
                None => format!("$like_pattern({})", pattern.iter().map(as_varchar).join(", ")),
            };
            format!("$like({}, {pattern})", text(value))
        }
        (_, [value, pattern, others @ ..]) if let Some(ty) = pattern_type(function) => {
            let pattern = match constant_text(pattern) {
                Some(pattern) => format!("{ty} '{pattern}'"),
                None => format!("CAST({} AS {ty})", text(pattern)),
            };
            let mut args = [text(value), pattern].into_iter().chain(others.iter().map(text));
            format!("{function}({})", args.join(", "))
        }
        _ => format!("{function}({})", arguments(args)),
    }
}

fn constant_text(expr: &Expr) -> Option<&str> {
    expr.as_literal()?.as_text()
}
