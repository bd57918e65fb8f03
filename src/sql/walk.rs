//! A walk over a syntax tree.
//!
//! The parser's walking code is compiled anew for each type of visitor, and there is a lot of it.
//! So there is one type.

use std::ops::ControlFlow;

use sqlparser::ast::{Expr, ObjectName, Visit, Visitor};

pub(super) enum SyntaxPart<'a> {
    Expression(&'a Expr),
    Relation(&'a ObjectName),
}

struct Search<'f>(&'f mut dyn FnMut(SyntaxPart<'_>) -> bool);

impl Search<'_> {
    fn try_part(&mut self, part: SyntaxPart<'_>) -> ControlFlow<()> {
        if (self.0)(part) { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    }
}

impl Visitor for Search<'_> {
    type Break = ();

    fn pre_visit_expr(&mut self, expr: &Expr) -> ControlFlow<()> {
        self.try_part(SyntaxPart::Expression(expr))
    }

    fn pre_visit_relation(&mut self, name: &ObjectName) -> ControlFlow<()> {
        self.try_part(SyntaxPart::Relation(name))
    }
}

/// Whether `test` is true of any part. It is asked about no more after that.
pub(super) fn any_part(syntax: &impl Visit, test: &mut dyn FnMut(SyntaxPart<'_>) -> bool) -> bool {
    syntax.visit(&mut Search(test)).is_break()
}

/// Whether `test` is true of the expression or of any inside it, those in subqueries included.
pub fn any_expression(expr: &Expr, test: impl Fn(&Expr) -> bool) -> bool {
    any_part(expr, &mut |part| matches!(part, SyntaxPart::Expression(it) if test(it)))
}
