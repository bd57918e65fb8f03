//! What statements ask of the binder.

use itertools::Itertools;
use sqlparser::ast;

use super::coerce::coerce;
use super::scope::{Relation, Scope, Site};
use super::state::{Binder, Context};
use crate::error::{ErrorKind, Result};
use crate::functions::{self, common_type};
use crate::plan::{Column, Expr, Operator, Plan, Symbol, Type, Value};
use crate::sql::start_of;

/// The query's plan, under an `Output`.
pub fn bind_query(query: &ast::Query, cx: Context<'_>) -> Result<Plan> {
    bind_outermost(query, cx).map(output)
}

/// Like [`bind_query`], for a table or a view, every column of which needs a name of its own.
pub fn bind_named_query(query: &ast::Query, cx: Context<'_>) -> Result<Plan> {
    let relation = bind_outermost(query, cx)?;
    if let Some(index) = relation.fields.iter().position(|field| field.label.is_none()) {
        let message = format!("Column name not specified at position {}", index + 1);
        return Err(ErrorKind::MissingColumnName.because(message));
    }
    Ok(output(relation))
}

pub(super) fn output(Relation { plan, fields }: Relation) -> Plan {
    let (names, symbols) = (fields.into_iter().enumerate())
        .map(|(index, field)| (field.label.unwrap_or_else(|| format!("_col{index}")), field.symbol))
        .unzip();
    plan.then(Operator::Output { names, symbols })
}

fn bind_outermost(query: &ast::Query, cx: Context<'_>) -> Result<Relation> {
    let relation = Binder::new(cx).query(query, &Scope::EMPTY, true)?;
    if !relation.plan.free_symbols().is_empty() {
        return Err(ErrorKind::NotSupported.because("Given correlated subquery is not supported"));
    }
    Ok(relation)
}

/// Like [`bind_query`], with the result cast to the table's columns. `targets` are the positions
/// that the query fills; the others get NULL.
pub fn bind_insert(
    query: &ast::Query,
    table: &[Column],
    targets: &[usize],
    cx: Context<'_>,
) -> Result<Plan> {
    let Relation { plan, fields } = bind_outermost(query, cx)?;
    let wanted = || targets.iter().map(|target| &table[*target].ty);
    let given = || fields.iter().map(|field| field.symbol.ty());
    if fields.len() != targets.len()
        || wanted().zip(given()).any(|(a, b)| common_type(a, b).is_none())
    {
        return Err(ErrorKind::TypeMismatch.because(format!(
            "Insert query has mismatched column types: Table: [{}], Query: [{}]",
            wanted().format(", "),
            given().format(", ")
        )));
    }
    let assignments = table.iter().enumerate().map(|(position, column)| {
        let value = match targets.iter().position(|target| *target == position) {
            Some(index) => stored_as((&fields[index].symbol).into(), &column.ty),
            None => Expr::null(column.ty.clone()),
        };
        (Symbol::new(&column.name, column.ty.clone()), value)
    });
    let plan = plan.project(assignments.collect());
    let names = table.iter().map(|column| column.name.clone()).collect();
    let symbols = plan.outputs.clone();
    Ok(plan.then(Operator::Output { names, symbols }))
}

/// A cast, except that text which does not fit is an error and is not cut short.
pub fn stored_as(value: Expr, ty: &Type) -> Expr {
    match (value.ty(), ty) {
        (Type::Varchar(given), Type::Varchar(Some(room))) if given.is_none_or(|n| n > *room) => {
            Expr::Call { function: functions::FIT, args: vec![value], ty: ty.clone() }
        }
        (Type::Varchar(_) | Type::Char(_), Type::Char(room)) => {
            let text = if value.ty().is_varchar() { value } else { value.cast(&Type::VARCHAR) };
            stored_as(text, &Type::Varchar(Some(*room))).cast(ty)
        }
        (Type::Char(length), Type::Varchar(_)) => {
            stored_as(value.cast(&Type::Varchar(Some(length))), ty)
        }
        _ => coerce(value, ty),
    }
}

pub fn bind_constant(expr: &ast::Expr, cx: Context<'_>) -> Result<(Value, Type)> {
    let not_constant = |what: &str| {
        let message = format!("Constant expression cannot contain {what}");
        ErrorKind::ExpressionNotConstant.because(message).at(start_of(expr))
    };
    let site = Site::scalar(&Scope::EMPTY, "A constant");
    match Binder::new(cx).expr(expr, site) {
        Err(error) if error.kind == ErrorKind::ColumnNotFound => {
            Err(not_constant("column references; text goes in single quotes"))
        }
        Err(error) => Err(error),
        Ok(bound) if bound.uses_no_symbol() => {
            Ok((functions::evaluate_constant(&bound)?, bound.ty()))
        }
        Ok(_) => Err(not_constant("a subquery")),
    }
}
