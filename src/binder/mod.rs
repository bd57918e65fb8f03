//! Names, types and subqueries: a query to a plan.

use sqlparser::ast;

use crate::catalog::{Catalog, Namespace};
use crate::error::Result;
use crate::plan::{Column, Plan, SymbolAllocator, Type, Value};

#[derive(Clone, Copy)]
pub struct Context<'a> {
    pub catalog: &'a Catalog,
    pub namespace: &'a Namespace,
}

/// The query's plan, under an `Output`.
pub fn bind_query(
    _query: &ast::Query,
    _cx: Context<'_>,
    _symbols: &mut SymbolAllocator,
) -> Result<Plan> {
    todo!()
}

/// Like [`bind_query`], with the result cast to the table's columns. `targets` are the positions
/// that the query fills; the others get NULL.
pub fn bind_insert(
    _query: &ast::Query,
    _table: &[Column],
    _targets: &[usize],
    _cx: Context<'_>,
    _symbols: &mut SymbolAllocator,
) -> Result<Plan> {
    todo!()
}

pub fn bind_constant(_expr: &ast::Expr, _cx: Context<'_>) -> Result<(Value, Type)> {
    todo!()
}

pub fn bind_type(_ty: &ast::DataType) -> Result<Type> {
    todo!()
}
