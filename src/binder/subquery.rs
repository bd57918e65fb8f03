//! Subqueries in expressions. Each becomes a node that pairs it with the outer rows, and which the
//! optimizer turns into a join.

use itertools::Itertools;
use sqlparser::ast;

use super::coerce::{coerce, comparison_type, expect_order};
use super::deferred::Deferred;
use super::expr::negated_if;
use super::query::query_start;
use super::refuse::foreign;
use super::rows::{row, row_field};
use super::scope::{Names, Place, Relation, Site};
use super::state::Binder;
use crate::error::{ErrorKind, Position, Result};
use crate::plan::{
    Apply, Comparison, CorrelatedJoin, Expr, JoinKind, Operator, Plan, SubqueryTest, Symbol, Type,
};
use crate::sql::bare;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Quantifier {
    Any,
    All,
}

/// What an expression asks of its subquery.
#[derive(Clone, Copy, PartialEq, Eq)]
enum SubqueryUse {
    Scalar,
    Exists,
    In,
    /// `= ANY`: the same as IN, but joined later.
    EqualsAny,
    Quantified(Comparison, Quantifier),
}

pub(super) struct Subquery {
    usage: SubqueryUse,
    /// Except under EXISTS, it has one output.
    pub plan: Plan,
    /// What IN, ANY or ALL compares with that output, in the same type.
    pub operand: Option<Expr>,
    position: Option<Position>,
}

/// A subquery as it is written. Trino runs one that a clause repeats only once.
#[derive(PartialEq)]
pub(super) struct WrittenSubquery {
    usage: SubqueryUse,
    operand: Option<Expr>,
    query: ast::Query,
    place: Place,
    sees_select_list: bool,
}

impl Subquery {
    /// Trino joins the subqueries of one expression by kind, not as they are written.
    pub fn turn(&self) -> u8 {
        match self.usage {
            SubqueryUse::In => 0,
            SubqueryUse::Scalar => 1,
            SubqueryUse::Exists => 2,
            SubqueryUse::EqualsAny | SubqueryUse::Quantified(..) => 3,
        }
    }
}

impl Binder<'_> {
    pub(super) fn scalar_subquery(&mut self, query: &ast::Query, site: Site<'_>) -> Result<Expr> {
        self.subquery(SubqueryUse::Scalar, None, query, site)
    }

    pub(super) fn exists(&mut self, query: &ast::Query, site: Site<'_>) -> Result<Expr> {
        self.subquery(SubqueryUse::Exists, None, query, site)
    }

    pub(super) fn in_subquery(
        &mut self,
        value: Expr,
        query: &ast::Query,
        site: Site<'_>,
    ) -> Result<Expr> {
        self.subquery(SubqueryUse::In, Some(value), query, site)
    }

    pub(super) fn quantified(
        &mut self,
        left: &ast::Expr,
        op: Comparison,
        quantifier: Quantifier,
        right: &ast::Expr,
        site: Site<'_>,
    ) -> Result<Expr> {
        let ast::Expr::Subquery(query) = bare(right) else {
            return Err(foreign("ANY or ALL of anything but a subquery"));
        };
        let usage = match (op, quantifier) {
            (Comparison::Equal, Quantifier::Any) | (Comparison::NotEqual, Quantifier::All) => {
                SubqueryUse::EqualsAny
            }
            (Comparison::NotEqual, Quantifier::Any) => {
                SubqueryUse::Quantified(Comparison::Equal, Quantifier::All)
            }
            _ => SubqueryUse::Quantified(op, quantifier),
        };
        let value = self.expr(left, site)?;
        if !matches!(op, Comparison::Equal | Comparison::NotEqual) {
            expect_order(&value.ty(), op)?;
        }
        Ok(negated_if(op == Comparison::NotEqual, self.subquery(usage, Some(value), query, site)?))
    }

    /// The symbol that will hold the answer.
    fn subquery(
        &mut self,
        usage: SubqueryUse,
        operand: Option<Expr>,
        query: &ast::Query,
        site: Site<'_>,
    ) -> Result<Expr> {
        let Some(block) = site.block else {
            return self.new_subquery(usage, operand, query, site);
        };
        let written = WrittenSubquery {
            usage,
            operand: operand.clone(),
            query: query.clone(),
            place: if site.place == Place::Having { Place::Select } else { site.place },
            sees_select_list: matches!(site.scope.names, Names::Outputs(_)),
        };
        if let Some((_, answer)) =
            block.subqueries.borrow().iter().find(|(earlier, _)| *earlier == written)
        {
            return Ok(answer.clone());
        }
        let answer = self.new_subquery(usage, operand, query, site)?;
        block.subqueries.borrow_mut().push((written, answer.clone()));
        Ok(answer)
    }

    fn new_subquery(
        &mut self,
        usage: SubqueryUse,
        operand: Option<Expr>,
        query: &ast::Query,
        site: Site<'_>,
    ) -> Result<Expr> {
        self.count_join()?;
        let position = query_start(query);
        let relation = self.query(query, site.scope, false)?;
        let (answer, plan, operand) = match (usage, operand) {
            (_, Some(operand)) => {
                let (operand, plan) = comparable(operand, one_column(relation))
                    .map_err(|error| error.at(position))?;
                (Symbol::new("expr", Type::Boolean), plan, Some(operand))
            }
            (SubqueryUse::Exists, None) => {
                (Symbol::new("exists", Type::Boolean), relation.plan, None)
            }
            (_, None) => {
                let plan = relation.plan.then(Operator::EnforceSingleRow);
                let plan = one_column(Relation { plan, ..relation });
                (plan.outputs[0].clone(), plan, None)
            }
        };
        Ok(self.defer(answer, Deferred::Subquery(Subquery { usage, plan, operand, position })))
    }

    /// Adds `result` to the outputs of `outer`.
    pub(super) fn join_subquery(
        &mut self,
        outer: Plan,
        result: &Symbol,
        subquery: Subquery,
    ) -> Result<Plan> {
        let Subquery { usage, plan, operand, position } = subquery;
        let (outer, computed) = self.compute(outer, &operand.iter().collect_vec())?;
        let apply = |test| Operator::Apply(Apply { test, result: result.clone(), position });
        let compared = operand.map(|operand| (computed[&operand].clone(), plan.outputs[0].clone()));
        let operator = match (usage, compared) {
            (SubqueryUse::Quantified(op, quantifier), Some((value, reference))) => {
                apply(SubqueryTest::Quantified {
                    op,
                    all: quantifier == Quantifier::All,
                    value,
                    reference,
                })
            }
            (_, Some((value, reference))) => apply(SubqueryTest::In { value, reference }),
            (SubqueryUse::Exists, None) => apply(SubqueryTest::Exists),
            (_, None) => Operator::CorrelatedJoin(CorrelatedJoin {
                kind: JoinKind::Inner,
                filter: Expr::TRUE,
                position,
            }),
        };
        Ok(Plan::new(operator, vec![outer, plan]))
    }
}

/// A subquery of several columns gives rows.
fn one_column(relation: Relation) -> Plan {
    if relation.fields.len() == 1 {
        return relation.plan;
    }
    let value = row(relation.symbols().iter().map(Expr::from).collect());
    relation.plan.project(vec![(Symbol::new("row", value.ty()), value)])
}

/// The value and the subquery's one column, in one type.
fn comparable(mut value: Expr, subquery: Plan) -> Result<(Expr, Plan)> {
    let column = Expr::from(&subquery.outputs[0]);
    // `ROW(x) IN (SELECT y ...)` compares x with y.
    if let (Type::Row(fields), false) =
        (value.ty(), matches!(column.ty(), Type::Row(_) | Type::Unknown))
        && let [only] = &fields[..]
    {
        value = row_field(value, 0, only);
    }
    let ty = comparison_type(&value.ty(), "vs", &column.ty()).map_err(|_| {
        ErrorKind::TypeMismatch.because(format!(
            "Value expression and result of subquery must be of the same type: {} vs {}",
            value.ty(),
            column.ty()
        ))
    })?;
    let name = Symbol::new("subquery", ty.clone());
    Ok((coerce(value, &ty), subquery.project(vec![(name, coerce(column, &ty))])))
}
