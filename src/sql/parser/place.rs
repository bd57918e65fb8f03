//! Where an expression stands in the text.
//!
//! `sqlparser` keeps no position for an operator or a keyword, and those are what Trino's errors
//! point at. So every primary expression is wrapped in an empty prefix, whose span runs from the
//! start of the token before it to its own start.

use sqlparser::ast::{Expr, Ident};
use sqlparser::tokenizer::{Location, Span};

use crate::error::Position;

impl From<Location> for Position {
    fn from(Location { line, column }: Location) -> Self {
        Self { line, column }
    }
}

pub(super) fn placed(primary: Expr, before: Location, start: Location) -> Expr {
    let prefix = Ident::with_span(Span::new(before, start), "");
    Expr::Prefixed { prefix, value: Box::new(primary) }
}

/// The expression without its parentheses and its position.
pub fn bare(mut expr: &Expr) -> &Expr {
    while let Expr::Prefixed { value: inner, .. } | Expr::Nested(inner) = expr {
        expr = inner;
    }
    expr
}

pub fn start_of(expr: &Expr) -> Option<Position> {
    first_span(expr).map(|span| span.end.into())
}

/// The position of the operator whose right operand this is.
pub fn operator_before(operand: &Expr) -> Option<Position> {
    first_span(operand).map(|span| span.start.into())
}

fn first_span(mut expr: &Expr) -> Option<Span> {
    loop {
        expr = match expr {
            Expr::Prefixed { prefix, .. } => return Some(prefix.span),
            Expr::Value(count) => return Some(Span::new(count.span.start, count.span.start)),
            Expr::BinaryOp { left, .. }
            | Expr::AnyOp { left, .. }
            | Expr::AllOp { left, .. }
            | Expr::IsNull(left)
            | Expr::IsNotNull(left)
            | Expr::IsDistinctFrom(left, _)
            | Expr::IsNotDistinctFrom(left, _)
            | Expr::In { expr: left, .. }
            | Expr::Between { expr: left, .. }
            | Expr::Like { expr: left, .. }
            | Expr::AtTimeZone { timestamp: left, .. }
            | Expr::CompoundFieldAccess { root: left, .. } => left,
            _ => return None,
        };
    }
}
