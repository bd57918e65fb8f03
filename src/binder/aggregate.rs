//! Aggregate calls, and the rule for what may stand beside them.

use std::cell::RefCell;

use hashbrown::HashSet;
use sqlparser::ast;

use super::call::{Call, resolve};
use super::deferred::{Computed, Deferred, Ordering};
use super::literal::varchar;
use super::refuse::foreign;
use super::scope::{Place, Site};
use super::state::Binder;
use super::subquery::WrittenSubquery;
use super::window::NamedWindows;
use crate::error::{Error, ErrorKind, Position, Result};
use crate::plan::{AggregateCall, Expr, Plan, Symbol, Type};
use crate::sql::{bare, start_of};

/// What the expressions of one SELECT share.
pub(super) struct Block<'q> {
    pub windows: &'q NamedWindows<'q>,
    pub aggregates: RefCell<Vec<(Symbol, AggregateUse)>>,
    pub groupings: RefCell<Vec<GroupingUse>>,
    /// Each with the symbol for its answer.
    pub subqueries: RefCell<Vec<(WrittenSubquery, Expr)>>,
}

/// An aggregate whose operands are still expressions.
#[derive(PartialEq)]
pub(super) struct AggregateUse {
    function: &'static str,
    /// The arguments as they are written, before any cast to the function's types.
    pub written: Vec<Expr>,
    args: Vec<Expr>,
    distinct: bool,
    order: Vec<Ordering>,
    filter: Option<Expr>,
}

/// A call of `grouping`.
pub(super) struct GroupingUse {
    pub symbol: Symbol,
    pub columns: Vec<Expr>,
    pub position: Option<Position>,
}

impl AggregateUse {
    pub fn operands(&self) -> impl Iterator<Item = &Expr> {
        self.args.iter().chain(self.order.iter().map(|key| &key.value)).chain(&self.filter)
    }

    pub fn call(&self, computed: &Computed) -> AggregateCall {
        AggregateCall {
            mask: self.filter.as_ref().map(|filter| computed[filter].clone()),
            distinct: self.distinct,
            order: computed.sort_keys(&self.order),
            ..AggregateCall::of(self.function, computed.symbols(&self.args))
        }
    }
}

pub(super) fn not_scalar(clause: &str) -> Error {
    ErrorKind::ExpressionNotScalar.because(format!(
        "{clause} cannot contain aggregations, window functions or grouping operations"
    ))
}

impl<'s> Site<'s> {
    fn block_for_aggregate(self) -> Result<&'s Block<'s>> {
        match self.place {
            Place::Scalar(clause) => Err(not_scalar(clause)),
            Place::InAggregate | Place::InGrouping => Err(ErrorKind::NestedAggregation
                .because("Cannot nest aggregations or grouping operations inside an aggregation")),
            _ => Ok(self.block.expect("only a scalar clause has no block")),
        }
    }

    pub(super) fn block_for_window(self) -> Result<&'s Block<'s>> {
        let around = match self.place {
            Place::Scalar(_) | Place::Select => return self.block_for_aggregate(),
            Place::Having => "HAVING",
            Place::InAggregate | Place::InGrouping => "an aggregation",
            Place::InWindow => "another window function",
        };
        Err(ErrorKind::NestedWindow
            .because(format!("Cannot nest window functions inside {around}")))
    }
}

impl Binder<'_> {
    pub(super) fn aggregate_call(&mut self, call: &Call<'_>, site: Site<'_>) -> Result<Expr> {
        let block = site.block_for_aggregate()?;
        let site = site.within(Place::InAggregate);
        let mut args = self.arguments(&call.name, &call.args, site)?;
        let order = self.orderings(call.order, |binder, key| match binder.expr(key, site)? {
            value if !call.distinct || args.contains(&value) => Ok(value),
            _ => Err(ErrorKind::ExpressionNotInDistinct
                .because("With DISTINCT, an aggregate can be ordered only by its arguments")
                .at(start_of(key))),
        })?;
        let filter =
            call.filter.map(|filter| self.condition(filter, site, "Filter")).transpose()?;
        match (call.name.as_str(), args.as_slice()) {
            ("listagg", [_]) => args.push(varchar("")),
            ("listagg", [_, separator])
                if !matches!(separator, Expr::Literal(_, Type::Varchar(_))) =>
            {
                return Err(foreign("LISTAGG separator but a string in quotes"));
            }
            ("count", [Expr::Literal(value, _)]) if !value.is_null() && !call.distinct => {
                args.clear()
            }
            _ => {}
        }
        let written = args;
        let (signature, args) = resolve(&call.name, written.clone())?;
        let used = AggregateUse {
            function: signature.name,
            written,
            args,
            distinct: call.distinct,
            order,
            filter,
        };
        let mut aggregates = block.aggregates.borrow_mut();
        self.search(aggregates.len())?;
        if let Some((symbol, _)) = aggregates.iter().find(|(_, earlier)| *earlier == used) {
            return Ok(symbol.into());
        }

        let symbol = Symbol::new(signature.name, signature.result);
        aggregates.push((symbol.clone(), used));
        Ok(Expr::Symbol(symbol))
    }

    pub(super) fn grouping(&mut self, call: &Call<'_>, site: Site<'_>) -> Result<Expr> {
        let block = site.block_for_aggregate()?;
        if !call.args.iter().all(|arg| matches!(bare(arg), ast::Expr::CompoundIdentifier(_))) {
            return Err(foreign("GROUPING of anything but columns"));
        }
        let ty = match call.args.len() {
            ..=31 => Type::Integer,
            32..=63 => Type::BigInt,
            _ => {
                return Err(ErrorKind::TooManyArguments
                    .because("GROUPING supports up to 63 column arguments"));
            }
        };
        let columns = self.exprs(call.args.iter().copied(), site.within(Place::InGrouping))?;
        let mut groupings = block.groupings.borrow_mut();
        if let Some(earlier) = groupings.iter().find(|earlier| earlier.columns == columns) {
            return Ok((&earlier.symbol).into());
        }
        let symbol = Symbol::new("expr", ty);
        let position = call.args.first().and_then(|first| start_of(first));
        groupings.push(GroupingUse { symbol: symbol.clone(), columns, position });
        Ok(Expr::Symbol(symbol))
    }
}

/// Restates expressions over a SELECT's input in terms of its groups.
pub(super) struct Grouping {
    /// Each grouping expression, with the symbol that it has above the aggregation.
    pub keys: Vec<(Expr, Symbol)>,
    /// The symbols below the aggregation.
    pub input: HashSet<Symbol>,
}

impl Grouping {
    fn key(&self, expr: &Expr) -> Option<Expr> {
        self.keys.iter().find(|(key, _)| key == expr).map(|(_, symbol)| symbol.into())
    }

    /// Fails with the first input column that is neither grouped nor aggregated.
    pub fn restate(&self, expr: &mut Expr, binder: &mut Binder<'_>) -> Result<(), Symbol> {
        if matches!(expr, Expr::Literal(..)) {
            return Ok(());
        }
        if let Some(key) = self.key(expr) {
            *expr = key;
            return Ok(());
        }
        if let Expr::Symbol(symbol) = expr {
            if self.input.contains(symbol) {
                return Err(symbol.clone());
            }
            if let Some(mut deferred) = binder.deferred.remove(symbol) {
                self.restate_deferred(&mut deferred, binder)?;
                binder.deferred.insert(symbol.clone(), deferred);
            }
            return Ok(());
        }
        let mut outcome = Ok(());
        *expr = std::mem::replace(expr, Expr::TRUE).map_children(|mut child| {
            outcome = outcome.clone().and_then(|()| self.restate(&mut child, binder));
            child
        });
        outcome
    }

    /// A correlated subquery, with the keys in place of the columns that they were made from.
    fn reading_keys(&self, plan: &Plan) -> Plan {
        if plan.free_symbols().is_empty() {
            return plan.clone();
        }
        let mut operator = plan.operator.clone();
        operator.map_expressions(|expr| expr.substitute(&|symbol| self.key(&symbol.into())));
        Plan::new(operator, plan.inputs.iter().map(|input| self.reading_keys(input)).collect())
    }

    fn restate_deferred(
        &self,
        deferred: &mut Deferred,
        binder: &mut Binder<'_>,
    ) -> Result<(), Symbol> {
        match deferred {
            Deferred::Value(value) => self.restate(value, binder),
            Deferred::Window(window) => window.operands().try_for_each(|e| self.restate(e, binder)),
            Deferred::Subquery(subquery) => {
                for symbol in subquery.plan.free_symbols() {
                    self.restate(&mut symbol.into(), binder)?;
                }
                subquery.plan = self.reading_keys(&subquery.plan);
                subquery.operand.as_mut().map_or(Ok(()), |operand| self.restate(operand, binder))
            }
        }
    }
}
