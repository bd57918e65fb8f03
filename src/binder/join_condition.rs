//! What becomes of a join's ON condition.

use itertools::Itertools;

use super::deferred::Deferred;
use super::refuse::unsupported;
use super::state::Binder;
use crate::error::{Position, Result};
use crate::plan::{Comparison, CorrelatedJoin, Expr, Join, JoinKind, Operator, Plan, Symbol};

impl Binder<'_> {
    /// Each side computes what it is compared by, and an equality becomes a key. The other
    /// conditions of an inner join go in a filter above it, like those of WHERE.
    pub(super) fn join_on(
        &mut self,
        left: Plan,
        kind: JoinKind,
        right: Plan,
        condition: Expr,
    ) -> Result<Plan> {
        let (mut comparisons, mut others) = (Vec::new(), Vec::new());
        for conjunct in condition.into_conjuncts() {
            match self.comparison_across(&conjunct, &left, &right) {
                Some(it @ (_, op, _)) if op == Comparison::Equal || kind == JoinKind::Inner => {
                    comparisons.push(it)
                }
                _ => others.push(conjunct),
            }
        }
        let (mut left, of_left) =
            self.compute(left, &comparisons.iter().map(|it| &it.0).collect_vec())?;
        let (mut right, of_right) =
            self.compute(right, &comparisons.iter().map(|it| &it.2).collect_vec())?;
        let (mut criteria, mut bounds) = (Vec::new(), Vec::new());
        for (x, op, y) in &comparisons {
            match op {
                Comparison::Equal => criteria.push((of_left[x].clone(), of_right[y].clone())),
                _ => bounds.push(Expr::from(&of_left[x]).compare(*op, (&of_right[y]).into())),
            }
        }
        let others = Expr::all(bounds.into_iter().chain(others));
        if kind == JoinKind::Inner {
            return self.filter(Join::new(kind, criteria, Expr::TRUE).over(left, right), others);
        }
        // An outer join cannot be filtered afterwards, so one side must compute each subquery.
        for symbol in others.symbols() {
            let is_right =
                self.columns_behind(&symbol).iter().any(|column| right.has_output(column));
            let side = if is_right { &mut right } else { &mut left };
            *side = self.supply(side.clone(), [&Expr::Symbol(symbol)])?;
        }
        if right.depends_on(&left) {
            return Err(unsupported(
                "In an outer join's condition, a subquery that uses both sides",
            ));
        }
        Ok(Join::new(kind, criteria, others).over(left, right))
    }

    pub(super) fn join_lateral(
        &mut self,
        left: Plan,
        kind: JoinKind,
        right: Plan,
        condition: Expr,
        position: Option<Position>,
    ) -> Result<Plan> {
        let join = |left, right, filter| {
            Plan::new(
                Operator::CorrelatedJoin(CorrelatedJoin { kind, filter, position }),
                vec![left, right],
            )
        };
        match kind {
            _ if condition.uses_only(|symbol| !self.deferred.contains_key(symbol)) => {
                Ok(join(left, right, condition))
            }
            // The condition holds a subquery, which must be computed before or after the join.
            _ if !right.depends_on(&left) => self.join_on(left, kind, right, condition),
            JoinKind::Inner => self.filter(join(left, right, Expr::TRUE), condition),
            _ => Ok(join(left, self.filter(right, condition)?, Expr::TRUE)),
        }
    }

    /// The left side's operand, the comparison and the right side's, if each has only its own columns.
    fn comparison_across(
        &self,
        conjunct: &Expr,
        left: &Plan,
        right: &Plan,
    ) -> Option<(Expr, Comparison, Expr)> {
        let Expr::Compare { op, left: x, right: y } = conjunct else { return None };
        let belongs_to = |operand: &Expr, side: &Plan| {
            let columns =
                operand.symbols().iter().flat_map(|it| self.columns_behind(it)).collect_vec();
            let reads_table = operand.symbols().iter().any(|symbol| {
                matches!(self.deferred.get(symbol), Some(Deferred::Subquery(it)) if it.plan.tables().next().is_some())
            });
            !columns.is_empty()
                && columns.iter().all(|column| side.has_output(column))
                && !reads_table
        };
        let mut ways = [(x, *op, y), (y, op.flip(), x)].into_iter();
        let (x, op, y) = ways.find(|(x, _, y)| belongs_to(x, left) && belongs_to(y, right))?;
        (op != Comparison::Identical).then(|| ((**x).clone(), op, (**y).clone()))
    }

    /// The columns from which a symbol is computed, if it is deferred, and else the symbol itself.
    fn columns_behind(&self, symbol: &Symbol) -> Vec<Symbol> {
        let (operand, correlated) = match self.deferred.get(symbol) {
            Some(Deferred::Value(value)) => (Some(value), &[][..]),
            Some(Deferred::Subquery(subquery)) => {
                (subquery.operand.as_ref(), subquery.plan.free_symbols())
            }
            Some(Deferred::Window(_)) | None => return vec![symbol.clone()],
        };
        let used = operand.into_iter().flat_map(Expr::symbols);
        used.flat_map(|it| self.columns_behind(&it)).chain(correlated.iter().cloned()).collect()
    }
}
