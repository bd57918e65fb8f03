//! A query: its body, then ORDER BY, OFFSET and LIMIT.

use itertools::Itertools;
use sqlparser::ast::{self, LimitClause, OrderByKind, OrderBySort, SetExpr};

use super::coerce::expect_order;
use super::deferred::Ordering;
use super::literal::plain_count;
use super::refuse::{foreign, refuse_foreign};
use super::scope::{Relation, Scope, Site};
use super::select::Item;
use super::state::Binder;
use crate::error::{ErrorKind, Position, Result};
use crate::plan::{Expr, Operator};
use crate::sql::start_of;

/// The clauses after a query's body.
#[derive(Default)]
pub(super) struct Tail<'q> {
    pub order: &'q [ast::OrderByExpr],
    offset: u64,
    limit: Option<u64>,
    with_ties: bool,
    /// Whether anything sees the order of the rows. Trino does not sort a subquery for nothing.
    shows_order: bool,
}

impl<'q> Tail<'q> {
    pub fn read(query: &'q ast::Query, is_outermost: bool) -> Result<Self> {
        let ast::Query {
            with: _,
            body: _,
            order_by,
            limit_clause,
            fetch,
            locks,
            for_clause,
            settings,
            format_clause,
            pipe_operators,
        } = query;
        refuse_foreign([
            (!locks.is_empty(), "FOR UPDATE or FOR SHARE"),
            (for_clause.is_some(), "FOR XML, FOR JSON or FOR BROWSE"),
            (settings.is_some(), "SETTINGS"),
            (format_clause.is_some(), "FORMAT"),
            (!pipe_operators.is_empty(), "pipe operators"),
        ])?;
        let mut tail = Self::default();
        match order_by {
            None => {}
            Some(ast::OrderBy { kind: OrderByKind::Expressions(keys), interpolate: None }) => {
                tail.order = keys
            }
            Some(_) => return Err(foreign("ORDER BY ALL or INTERPOLATE")),
        }
        match limit_clause {
            None => {}
            Some(LimitClause::LimitOffset { limit, offset, limit_by }) if limit_by.is_empty() => {
                tail.limit = limit.as_ref().map(plain_count).transpose()?;
                tail.offset = offset.as_ref().map_or(Ok(0), |offset| plain_count(&offset.value))?;
            }
            Some(_) => return Err(foreign("LIMIT BY or LIMIT with a comma")),
        }
        if let Some(ast::Fetch { with_ties, percent, quantity }) = fetch {
            refuse_foreign([
                (*percent, "FETCH FIRST PERCENT"),
                (tail.limit.is_some(), "LIMIT beside FETCH"),
            ])?;
            tail.limit = Some(quantity.as_ref().map_or(Ok(1), plain_count)?);
            tail.with_ties = *with_ties;
            let position = quantity.as_ref().and_then(start_of);
            if tail.limit == Some(0) {
                let message = "FETCH FIRST row count must be positive (actual value: 0)";
                return Err(ErrorKind::NumericValueOutOfRange.because(message).at(position));
            }
            if *with_ties && tail.order.is_empty() {
                let message = "FETCH FIRST WITH TIES clause requires ORDER BY";
                return Err(ErrorKind::MissingOrderBy.because(message).at(position));
            }
        }
        tail.shows_order = is_outermost || tail.offset > 0 || tail.limit.is_some();
        Ok(tail)
    }

    pub fn is_empty(&self) -> bool {
        self.order.is_empty() && self.offset == 0 && self.limit.is_none()
    }
}

pub(super) fn query_start(query: &ast::Query) -> Option<Position> {
    if let Some(with) = &query.with {
        return Some(with.with_token.0.span.start.into());
    }
    body_start(&query.body)
}

pub(super) fn body_start(body: &SetExpr) -> Option<Position> {
    match body {
        SetExpr::Select(select) => Some(select.select_token.0.span.start.into()),
        SetExpr::Values(values) => Some(values.rows.first()?.opening_token.0.span.start.into()),
        SetExpr::Query(query) => query_start(query),
        SetExpr::SetOperation { left, .. } => body_start(left),
        _ => None,
    }
}

impl Binder<'_> {
    pub(super) fn query(
        &mut self,
        query: &ast::Query,
        scope: &Scope<'_>,
        is_outermost: bool,
    ) -> Result<Relation> {
        let bound = Tail::read(query, is_outermost).and_then(|tail| {
            self.with_clause(query.with.as_ref(), scope, |binder, scope| {
                binder.body(&query.body, &tail, scope)
            })
        });
        bound.map_err(|error| error.at(query_start(query)))
    }

    pub(super) fn body(
        &mut self,
        body: &SetExpr,
        tail: &Tail<'_>,
        scope: &Scope<'_>,
    ) -> Result<Relation> {
        self.descend(|binder| {
            let relation = match body {
                SetExpr::Select(select) => return binder.select(select, tail, scope),
                SetExpr::Query(query) => {
                    binder.query(query, scope, tail.shows_order && tail.order.is_empty())?
                }
                SetExpr::Values(values) => binder.values(values, scope)?,
                SetExpr::SetOperation { .. } => binder.set_operations(body, scope)?,
                SetExpr::Table(_) => return Err(foreign("TABLE at this place")),
                SetExpr::Insert(_)
                | SetExpr::Update(_)
                | SetExpr::Delete(_)
                | SetExpr::Merge(_) => {
                    return Err(foreign("INSERT, UPDATE, DELETE or MERGE inside a query"));
                }
            };
            let items = relation.fields.iter().cloned().map(Item::of).collect_vec();
            let order =
                binder.order_by(tail.order, &items, false, Site::scalar(scope, "This ORDER BY"))?;
            binder.finish(relation, &order, tail)
        })
    }

    pub(super) fn orderings(
        &mut self,
        keys: &[ast::OrderByExpr],
        mut bind: impl FnMut(&mut Self, &ast::Expr) -> Result<Expr>,
    ) -> Result<Vec<Ordering>> {
        let ordering = |ast::OrderByExpr { expr, options, with_fill }: &ast::OrderByExpr| {
            let ast::OrderByOptions { sort, nulls_first } = options;
            refuse_foreign([
                (with_fill.is_some(), "WITH FILL"),
                (matches!(sort, Some(OrderBySort::Using(_))), "ORDER BY ... USING"),
            ])?;
            let value = bind(self, expr)?;
            expect_order(&value.ty(), "ORDER BY").map_err(|error| error.at(start_of(expr)))?;
            Ok(Ordering {
                value,
                descending: matches!(sort, Some(OrderBySort::Desc)),
                nulls_first: nulls_first.unwrap_or(false),
            })
        };
        keys.iter().map(ordering).collect()
    }

    /// Sorts, skips and limits the rows.
    pub(super) fn finish(
        &mut self,
        relation: Relation,
        order: &[Ordering],
        tail: &Tail<'_>,
    ) -> Result<Relation> {
        let Relation { mut plan, fields } = relation;
        let mut ties = Vec::new();
        if tail.shows_order && !order.is_empty() {
            let values = order.iter().map(|key| &key.value).collect_vec();
            let (keyed, computed) = self.compute(plan, &values)?;
            let order = computed.sort_keys(order);
            if tail.with_ties {
                ties.clone_from(&order);
            }
            let rows = tail.limit.map(|count| count.saturating_add(tail.offset));
            if !tail.with_ties && rows.is_some_and(|rows| rows > i32::MAX as u64) {
                self.control.notice(
                    "Trino 481 would refuse this query: after ORDER BY, its LIMIT and OFFSET may \
                     add up to 2147483647 at most.",
                );
            }
            plan = keyed.then(Operator::Sort { order, partial: false });
        }
        if tail.offset > 0 {
            plan = plan.then(Operator::Offset(tail.offset));
        }
        if let Some(count) = tail.limit {
            plan =
                plan.then(Operator::Limit { count, ties, partial: false, pre_sorted: Vec::new() });
        }
        Ok(Relation { plan, fields }.trimmed().qualified([]))
    }
}
