//! One SELECT, from its FROM to its ORDER BY.

use itertools::Itertools;
use sqlparser::ast::{self, SelectItem};

use super::aggregate::{Block, Grouping};
use super::deferred::{Deferred, Ordering, symbol_for};
use super::literal::whole_number;
use super::query::Tail;
use super::refuse::{foreign, refuse_foreign};
use super::scope::{Field, Names, Place, Relation, Scope, Site};
use super::state::Binder;
use super::window::name_windows;
use crate::error::{ErrorKind, Position, Result};
use crate::functions::{Kind, kind_of};
use crate::plan::{Aggregate, Expr, Plan, Symbol};
use crate::sql::{any_expression, bare, identifier, start_of};

/// One column of a select list.
pub(super) struct Item<'q> {
    pub field: Field,
    pub value: Expr,
    /// None for a column that comes from `*`.
    written: Option<&'q ast::Expr>,
    pub position: Option<Position>,
    /// Whether it is free of aggregates and window functions.
    pub is_scalar: bool,
}

impl Item<'_> {
    pub fn of(field: Field) -> Self {
        Self {
            value: (&field.symbol).into(),
            field,
            written: None,
            position: None,
            is_scalar: true,
        }
    }

    pub fn is_written(&self, expr: &ast::Expr) -> bool {
        self.written.is_some_and(|written| bare(written) == bare(expr))
    }

    /// Whether an aggregate is written in it, other than over a window.
    pub fn aggregates(&self) -> bool {
        let is_aggregate = |part: &ast::Expr| {
            matches!(part, ast::Expr::Function(call) if call.over.is_none()
                && kind_of(&call.name.to_string().to_lowercase()) == Some(Kind::Aggregate))
        };
        !self.is_scalar && self.written.is_none_or(|it| any_expression(it, is_aggregate))
    }

    fn assignment(&self) -> Option<(Symbol, Expr)> {
        let symbol = &self.field.symbol;
        (self.value.as_symbol() != Some(symbol)).then(|| (symbol.clone(), self.value.clone()))
    }
}

pub(super) fn item_at<'i, 'q>(
    items: &'i [Item<'q>],
    ordinal: i64,
    clause: &str,
) -> Result<&'i Item<'q>> {
    let index = usize::try_from(ordinal).ok().and_then(|ordinal| ordinal.checked_sub(1));
    index.and_then(|index| items.get(index)).ok_or_else(|| {
        let message = format!("{clause} position {ordinal} is not in select list");
        ErrorKind::InvalidColumnReference.because(message)
    })
}

fn refuse_foreign_clauses(select: &ast::Select) -> Result<()> {
    let ast::Select {
        select_token: _,
        projection: _,
        from: _,
        selection: _,
        group_by: _,
        having: _,
        named_window: _,
        top_before_distinct: _,
        window_before_qualify: _,
        optimizer_hints,
        distinct,
        select_modifiers,
        top,
        exclude,
        into,
        lateral_views,
        prewhere,
        connect_by,
        cluster_by,
        distribute_by,
        sort_by,
        qualify,
        value_table_mode,
        flavor,
    } = select;
    refuse_foreign([
        (!optimizer_hints.is_empty(), "optimizer hints"),
        (matches!(distinct, Some(ast::Distinct::On(_))), "DISTINCT ON"),
        (select_modifiers.is_some(), "SELECT modifiers"),
        (top.is_some(), "TOP"),
        (exclude.is_some(), "EXCLUDE"),
        (into.is_some(), "SELECT INTO; write CREATE TABLE ... AS SELECT"),
        (!lateral_views.is_empty(), "LATERAL VIEW; write CROSS JOIN UNNEST"),
        (prewhere.is_some(), "PREWHERE"),
        (!connect_by.is_empty(), "CONNECT BY"),
        (!cluster_by.is_empty(), "CLUSTER BY"),
        (!distribute_by.is_empty(), "DISTRIBUTE BY"),
        (!sort_by.is_empty(), "SORT BY"),
        (qualify.is_some(), "QUALIFY"),
        (value_table_mode.is_some(), "SELECT AS STRUCT"),
        (*flavor != ast::SelectFlavor::Standard, "FROM before SELECT"),
    ])
}

impl Binder<'_> {
    pub(super) fn select(
        &mut self,
        select: &ast::Select,
        tail: &Tail<'_>,
        outer: &Scope<'_>,
    ) -> Result<Relation> {
        let start = Position::from(select.select_token.0.span.start);
        refuse_foreign_clauses(select).map_err(|error| error.at(start))?;
        let Relation { mut plan, fields: columns } = self.from(&select.from, outer)?;
        let scope = outer.with(Names::Columns(&columns));
        let windows = name_windows(&select.named_window)?;
        let (aggregates, groupings, subqueries) = Default::default();
        let block = Block { windows: &windows, aggregates, groupings, subqueries };
        if let Some(selection) = &select.selection {
            let site = Site { block: Some(&block), ..Site::scalar(&scope, "WHERE clause") };
            let predicate = self.condition(selection, site, "WHERE clause")?;
            plan = self.filter(plan, predicate)?;
        }
        let site = Site { scope: &scope, place: Place::Select, block: Some(&block) };
        let mut items = self.select_list(&select.projection, site)?;
        let mut sets =
            self.grouping_sets(&select.group_by, &items, Site::scalar(&scope, "GROUP BY clause"))?;
        let having = select.having.as_ref();
        let having = having
            .map(|having| self.condition(having, site.within(Place::Having), "HAVING clause"))
            .transpose()?;
        let is_distinct = select.distinct == Some(ast::Distinct::Distinct);
        let mut order = self.order_by(tail.order, &items, is_distinct, site)?;

        if sets.is_empty() && !block.groupings.borrow().is_empty() {
            let message = "A GROUPING() operation can only be used with a GROUP BY clause";
            return Err(ErrorKind::MissingGroupBy.because(message).at(start));
        }
        if sets.is_empty() && (having.is_some() || !block.aggregates.borrow().is_empty()) {
            sets.push(Vec::new());
        }
        if !sets.is_empty() {
            let groups;
            (plan, groups) = self.group(plan, &sets, &block)?;
            for item in &mut items {
                self.restate(&mut item.value, item.position, &groups, &columns)?;
                // The item of a key needs no symbol but the key's.
                if let Some(key) = item.value.as_symbol().filter(|key| plan.has_output(key)) {
                    let own = std::mem::replace(&mut item.field.symbol, key.clone());
                    for Ordering { value, .. } in
                        order.iter_mut().filter(|_| !groups.input.contains(&own))
                    {
                        *value = value.clone().inline(&[(own.clone(), key.into())]);
                    }
                }
            }
            for (key, written) in order.iter_mut().zip(tail.order) {
                self.restate(&mut key.value, start_of(&written.expr), &groups, &columns)?;
            }
            if let Some((mut predicate, written)) = having.zip(select.having.as_ref()) {
                self.restate(&mut predicate, start_of(written), &groups, &columns)?;
                plan = self.filter(plan, predicate)?;
            }
        }

        plan = self.supply(plan, items.iter().map(|item| &item.value))?;
        plan = plan.extend(items.iter().filter_map(Item::assignment).collect());
        let mut relation =
            Relation { plan, fields: items.into_iter().map(|item| item.field).collect() };
        if is_distinct {
            let keys = relation.symbols().into_iter().unique().collect_vec();
            relation.plan = Aggregate::new(keys, Vec::new()).over(relation.plan);
            check_order_of_distinct(&order, &relation.plan).map_err(|error| error.at(start))?;
        }
        self.finish(relation, &order, tail)
    }

    fn restate(
        &mut self,
        expr: &mut Expr,
        position: Option<Position>,
        groups: &Grouping,
        columns: &[Field],
    ) -> Result<()> {
        groups.restate(expr, self).map_err(|symbol| {
            let field = columns.iter().find(|field| field.symbol == symbol);
            let name = field.and_then(|field| field.name.as_deref()).unwrap_or(symbol.name());
            let message =
                format!("'{name}' must be an aggregate expression or appear in GROUP BY clause");
            ErrorKind::ExpressionNotAggregate.because(message).at(position)
        })
    }

    fn select_list<'q>(&mut self, list: &'q [SelectItem], site: Site<'_>) -> Result<Vec<Item<'q>>> {
        let mut items = Vec::new();
        for written in list {
            match written {
                SelectItem::UnnamedExpr(expr) => {
                    let label = match bare(expr) {
                        ast::Expr::CompoundIdentifier(parts) => parts.last(),
                        _ => None,
                    };
                    items.push(self.item(expr, label, site)?);
                }
                SelectItem::ExprWithAlias { expr, alias } => {
                    identifier(alias)?;
                    items.push(self.item(expr, Some(alias), site)?);
                }
                SelectItem::Wildcard(options) => items.extend(self.wildcard(None, options, site)?),
                SelectItem::QualifiedWildcard(target, options) => {
                    items.extend(self.wildcard(Some(target), options, site)?);
                }
                SelectItem::ExprWithAliases { .. } => {
                    return Err(foreign("list of aliases for one column"));
                }
            }
        }
        Ok(items)
    }

    fn item<'q>(
        &mut self,
        expr: &'q ast::Expr,
        label: Option<&ast::Ident>,
        site: Site<'_>,
    ) -> Result<Item<'q>> {
        let value = self.expr(expr, site)?;
        let item = self.item_for(value, label.map(|label| label.value.as_str()), site);
        Ok(Item { written: Some(expr), position: start_of(expr), ..item })
    }

    pub(super) fn item_for<'q>(
        &self,
        value: Expr,
        label: Option<&str>,
        site: Site<'_>,
    ) -> Item<'q> {
        let mut enclosing = site.scope.parent.into_iter().flat_map(Scope::visible_fields);
        let symbol = match &value {
            Expr::Symbol(symbol) if enclosing.all(|field| field.symbol != *symbol) => {
                symbol.clone()
            }
            other => symbol_for(other),
        };
        Item {
            field: Field::new(label, symbol),
            is_scalar: site.block.is_none_or(|block| self.is_scalar(&value, block)),
            value,
            written: None,
            position: None,
        }
    }

    fn is_scalar(&self, expr: &Expr, block: &Block<'_>) -> bool {
        expr.symbols().iter().all(|symbol| match self.deferred.get(symbol) {
            Some(Deferred::Window(_)) => false,
            Some(Deferred::Value(value)) => self.is_scalar(value, block),
            Some(Deferred::Subquery(subquery)) => {
                subquery.operand.as_ref().is_none_or(|operand| self.is_scalar(operand, block))
            }
            None => {
                block.aggregates.borrow().iter().all(|(call, _)| call != symbol)
                    && block.groupings.borrow().iter().all(|used| used.symbol != *symbol)
            }
        })
    }

    /// Sort keys see the select list first, and then whatever `site` sees.
    pub(super) fn order_by(
        &mut self,
        keys: &[ast::OrderByExpr],
        items: &[Item<'_>],
        is_distinct: bool,
        site: Site<'_>,
    ) -> Result<Vec<Ordering>> {
        let outputs = items.iter().map(|item| item.field.clone()).collect_vec();
        let scope = site.scope.with(Names::Outputs(&outputs));
        self.orderings(keys, |binder, key| {
            if let Some(ordinal) = whole_number(key) {
                let item =
                    item_at(items, ordinal, "ORDER BY").map_err(|error| error.at(start_of(key)))?;
                return Ok((&item.field.symbol).into());
            }
            binder.search(items.len())?;
            let value = binder.expr(key, Site { scope: &scope, ..site })?;
            if is_distinct && computes_from(key, &outputs) {
                binder.control.notice(
                    "Trino 481 would refuse this query: after SELECT DISTINCT, ORDER BY cannot \
                     compute from a column of the select list. Order by position.",
                );
            }
            // A subquery or window function gets a new symbol each time, so DISTINCT, which must
            // find its keys in the select list, compares the text as well.
            let is_new = value.symbols().iter().any(|symbol| binder.deferred.contains_key(symbol));
            let is_same = |item: &&Item<'_>| {
                item.value == value || is_distinct && is_new && item.is_written(key)
            };
            Ok(items
                .iter()
                .find(is_same)
                .map_or_else(|| value.clone(), |item| (&item.field.symbol).into()))
        })
    }
}

/// Whether the sort key is more than a name, and has the name of one of these columns in it.
fn computes_from(key: &ast::Expr, columns: &[Field]) -> bool {
    let is_column = |part: &ast::Expr| match part {
        ast::Expr::CompoundIdentifier(parts) if let [name] = &parts[..] => {
            columns.iter().any(|column| column.name == identifier(name).ok())
        }
        _ => false,
    };
    !matches!(bare(key), ast::Expr::CompoundIdentifier(_)) && any_expression(key, is_column)
}

fn check_order_of_distinct(order: &[Ordering], plan: &Plan) -> Result<()> {
    let is_output =
        |key: &Ordering| key.value.as_symbol().is_some_and(|symbol| plan.outputs.contains(symbol));
    if !order.iter().all(is_output) {
        let message = "For SELECT DISTINCT, ORDER BY expressions must appear in select list";
        return Err(ErrorKind::ExpressionNotInDistinct.because(message));
    }
    Ok(())
}
