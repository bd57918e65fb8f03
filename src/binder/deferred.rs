//! Symbols that expressions use before any plan node computes them.

use std::ops::Index;

use hashbrown::{HashMap, HashSet};

use super::state::Binder;
use super::subquery::Subquery;
use super::window::WindowUse;
use crate::error::Result;
use crate::plan::{Expr, Plan, SortKey, Symbol};

pub(super) enum Deferred {
    Value(Expr),
    Window(Box<WindowUse>),
    Subquery(Subquery),
}

/// A sort key that is still an expression.
#[derive(Clone, PartialEq)]
pub(super) struct Ordering {
    pub value: Expr,
    pub descending: bool,
    pub nulls_first: bool,
}

/// The symbol that holds each of some expressions.
#[derive(Default)]
pub(super) struct Computed(HashMap<Expr, Symbol>);

impl Index<&Expr> for Computed {
    type Output = Symbol;

    fn index(&self, expr: &Expr) -> &Symbol {
        &self.0[expr]
    }
}

impl Computed {
    pub fn symbols(&self, exprs: &[Expr]) -> Vec<Symbol> {
        exprs.iter().map(|expr| self[expr].clone()).collect()
    }

    /// A key that is repeated decides nothing, and is left out.
    pub fn sort_keys(&self, order: &[Ordering]) -> Vec<SortKey> {
        let mut seen = HashSet::new();
        let key = |Ordering { value, descending, nulls_first }: &Ordering| SortKey {
            symbol: self[value].clone(),
            descending: *descending,
            nulls_first: *nulls_first,
        };
        order.iter().map(key).filter(|key| seen.insert(key.symbol.clone())).collect()
    }
}

/// A new symbol for the value of an expression.
pub(super) fn symbol_for(value: &Expr) -> Symbol {
    Symbol::new("expr", value.ty())
}

impl Binder<'_> {
    pub(super) fn defer(&mut self, symbol: Symbol, deferred: Deferred) -> Expr {
        self.deferred.insert(symbol.clone(), deferred);
        Expr::Symbol(symbol)
    }

    pub(super) fn awaits_subquery(&self, symbol: &Symbol) -> bool {
        matches!(self.deferred.get(symbol), Some(Deferred::Subquery(_)))
    }

    /// Adds the nodes that compute the deferred symbols of these expressions.
    pub(super) fn supply<'e>(
        &mut self,
        mut plan: Plan,
        exprs: impl IntoIterator<Item = &'e Expr>,
    ) -> Result<Plan> {
        let mut needed = Vec::new();
        for expr in exprs {
            let first = needed.len();
            expr.walk(&mut |part| needed.extend(part.as_symbol()));
            needed[first..].sort_by_key(|symbol| match self.deferred.get(*symbol) {
                Some(Deferred::Subquery(subquery)) => subquery.turn(),
                _ => 0,
            });
        }
        let mut windows = Vec::new();
        for symbol in needed {
            match self.deferred.remove(symbol) {
                None => {}
                Some(Deferred::Value(value)) => {
                    plan = self.extend(plan, vec![(symbol.clone(), value)])?
                }
                Some(Deferred::Window(window)) => windows.push((symbol.clone(), *window)),
                Some(Deferred::Subquery(subquery)) => {
                    plan = self.join_subquery(plan, symbol, subquery)?
                }
            }
        }
        self.add_windows(plan, windows)
    }

    pub(super) fn extend(&mut self, plan: Plan, assignments: Vec<(Symbol, Expr)>) -> Result<Plan> {
        self.grow(plan.outputs.len())?;
        Ok(self.supply(plan, assignments.iter().map(|(_, value)| value))?.extend(assignments))
    }

    pub(super) fn filter(&mut self, plan: Plan, predicate: Expr) -> Result<Plan> {
        Ok(self.supply(plan, [&predicate])?.filter(predicate))
    }

    /// Makes each expression an output of the plan.
    pub(super) fn compute(&mut self, plan: Plan, exprs: &[&Expr]) -> Result<(Plan, Computed)> {
        let plan = self.supply(plan, exprs.iter().copied())?;
        let (mut computed, mut added) = (Computed::default(), Vec::new());
        for &expr in exprs {
            computed.0.entry(expr.clone()).or_insert_with(|| match expr {
                Expr::Symbol(symbol) if plan.has_output(symbol) => symbol.clone(),
                _ => {
                    let symbol = symbol_for(expr);
                    added.push((symbol.clone(), expr.clone()));
                    symbol
                }
            });
        }
        Ok((plan.extend(added), computed))
    }
}
