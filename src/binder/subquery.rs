//! Subqueries in expressions, and the joins that Trino makes of each kind.

use itertools::Itertools;
use sqlparser::ast;

use super::aggregate::{aggregate, distinct, plain_call};
use super::coerce::{coerce, comparison_type};
use super::conditional::if_else;
use super::correlation::{depends_on, has_at_most_one_row, has_one_row};
use super::decorrelate::Paired;
use super::deferred::Deferred;
use super::expr::{negated_if, row};
use super::query::query_start;
use super::refuse::foreign;
use super::scope::Site;
use super::state::Binder;
use crate::error::{Error, ErrorKind, Position, Result};
use crate::functions::MULTIPLE_ROWS;
use crate::plan::{
    AggregateCall, Comparison, Expr, Join, JoinKind, Operator, Plan, SemiJoin, Symbol, Type,
};
use crate::sql::bare;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Quantifier {
    Any,
    All,
}

#[derive(Clone, Copy)]
enum Test {
    Scalar,
    Exists,
    In,
    /// `= ANY`: the same as IN, but joined later.
    EqualsAny,
    Quantified(Comparison, Quantifier),
}

pub(super) struct Subquery {
    test: Test,
    /// Except under EXISTS, it has one output.
    pub plan: Plan,
    /// What IN, ANY or ALL compares with that output, in the same type.
    pub operand: Option<Expr>,
    /// Whether the rows for which it is not true are about to be dropped.
    pub must_hold: bool,
    position: Option<Position>,
}

impl Subquery {
    /// Trino joins the subqueries of one expression by kind, not as they are written.
    pub fn turn(&self) -> u8 {
        match self.test {
            Test::In => 0,
            Test::Scalar => 1,
            Test::Exists => 2,
            Test::EqualsAny | Test::Quantified(..) => 3,
        }
    }
}

pub(super) fn unsupported_correlation() -> Error {
    ErrorKind::NotSupported.because("Given correlated subquery is not supported")
}

impl Binder<'_> {
    pub(super) fn scalar_subquery(&mut self, query: &ast::Query, site: Site<'_>) -> Result<Expr> {
        let plan = self.one_column(query, site)?;
        Ok(self.defer_subquery(Test::Scalar, plan, None, query))
    }

    pub(super) fn exists(&mut self, query: &ast::Query, site: Site<'_>) -> Result<Expr> {
        self.count_join()?;
        let plan = self.query(query, site.scope, false)?.plan;
        Ok(self.defer_subquery(Test::Exists, plan, None, query))
    }

    pub(super) fn in_subquery(
        &mut self,
        value: Expr,
        query: &ast::Query,
        site: Site<'_>,
    ) -> Result<Expr> {
        self.compare_with(value, Test::In, query, site)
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
        let test = match (op, quantifier) {
            (Comparison::Equal, Quantifier::Any) | (Comparison::NotEqual, Quantifier::All) => {
                Test::EqualsAny
            }
            (Comparison::NotEqual, Quantifier::Any) => {
                Test::Quantified(Comparison::Equal, Quantifier::All)
            }
            _ => Test::Quantified(op, quantifier),
        };
        let value = self.expr(left, site)?;
        Ok(negated_if(op == Comparison::NotEqual, self.compare_with(value, test, query, site)?))
    }

    /// A subquery of several columns gives rows.
    fn one_column(&mut self, query: &ast::Query, site: Site<'_>) -> Result<Plan> {
        self.count_join()?;
        let relation = self.query(query, site.scope, false)?;
        if relation.fields.len() == 1 {
            return Ok(relation.plan);
        }
        let value = row(relation.symbols().iter().map(Expr::from).collect());
        Ok(relation.plan.project(vec![(self.symbols.allocate("row", value.ty()), value)]))
    }

    fn compare_with(
        &mut self,
        value: Expr,
        test: Test,
        query: &ast::Query,
        site: Site<'_>,
    ) -> Result<Expr> {
        let mut plan = self.one_column(query, site)?;
        let output = Expr::from(&plan.outputs[0]);
        let ty =
            comparison_type(&value.ty(), "vs", &output.ty()).map_err(|_| {
                ErrorKind::TypeMismatch.because(format!(
                "Value expression and result of subquery must be of the same type: {} vs {}",
                value.ty(),
                output.ty())).at(query_start(query))
            })?;
        if output.ty() != ty {
            plan = plan
                .project(vec![(self.symbols.allocate("expr", ty.clone()), coerce(output, &ty))]);
        }
        Ok(self.defer_subquery(test, plan, Some(coerce(value, &ty)), query))
    }

    fn defer_subquery(
        &mut self,
        test: Test,
        plan: Plan,
        operand: Option<Expr>,
        query: &ast::Query,
    ) -> Expr {
        let (hint, ty) = match test {
            Test::Scalar => ("scalar", plan.outputs[0].ty().clone()),
            Test::Exists => ("exists", Type::Boolean),
            Test::In | Test::EqualsAny | Test::Quantified(..) => ("expr", Type::Boolean),
        };
        let subquery =
            Subquery { test, plan, operand, must_hold: false, position: query_start(query) };
        self.defer(hint, ty, Deferred::Subquery(subquery))
    }

    /// Adds `result` to the outputs of `outer`.
    pub(super) fn join_subquery(
        &mut self,
        outer: Plan,
        result: &Symbol,
        subquery: Subquery,
    ) -> Result<Plan> {
        let Subquery { test, plan, operand, must_hold, position } = subquery;
        let (outer, computed) = self.compute(outer, &operand.iter().collect_vec(), &[])?;
        let operand = operand.as_ref().map(|operand| &computed[operand]);
        let kept = outer.outputs.iter().map(|symbol| (symbol.clone(), symbol.into())).collect_vec();
        let is_correlated = depends_on(&plan, &outer);
        let joined = match (test, operand) {
            (Test::In | Test::EqualsAny, Some(probe_key)) if !is_correlated => {
                let join = SemiJoin {
                    probe_key: probe_key.clone(),
                    build_key: plan.outputs[0].clone(),
                    matched: result.clone(),
                    distribution: None,
                    dynamic_filter: None,
                    decision: None,
                };
                return Ok(Plan::new(Operator::SemiJoin(join), vec![outer, plan]));
            }
            (Test::In | Test::EqualsAny, Some(value)) => {
                self.correlated_in(outer, value, plan, must_hold)
            }
            (Test::Quantified(op, quantifier), Some(value)) => {
                self.compare_to_extreme(outer, value, op, quantifier, plan)
            }
            (Test::Exists, _) if is_correlated => self.correlated_exists(outer, &plan, must_hold),
            (Test::Exists, _) => Ok(self.uncorrelated_exists(outer, plan)),
            _ if is_correlated => self.correlated_scalar(outer, &plan),
            _ => {
                let value = Expr::from(&plan.outputs[0]);
                let plan =
                    if has_one_row(&plan) { plan } else { plan.then(Operator::EnforceSingleRow) };
                Ok((cross_join(outer, plan), value))
            }
        };
        let (plan, value) = joined.map_err(|error| error.at(position))?;
        Ok(plan.project(kept.into_iter().chain([(result.clone(), value)]).collect()))
    }

    fn correlated_scalar(&mut self, outer: Plan, subquery: &Plan) -> Result<(Plan, Expr)> {
        let output = &subquery.outputs[0];
        if has_at_most_one_row(subquery) {
            let paired = self.pair_once(outer, subquery)?;
            return Ok((paired.plan.clone(), paired.column(output)));
        }
        let outer = self.assign_unique_id(outer);
        let keys = outer.outputs.last().cloned().into_iter().collect();
        let paired = self.pair_once(outer, subquery)?;
        let marker = self.symbols.allocate("is_distinct", Type::Boolean);
        let fail = Expr::Call { function: MULTIPLE_ROWS, args: Vec::new(), ty: Type::Boolean };
        let check = if_else((&marker).into(), Expr::TRUE, fail);
        Ok((paired.plan.then(Operator::MarkDistinct { keys, marker }).filter(check), output.into()))
    }

    fn uncorrelated_exists(&mut self, outer: Plan, subquery: Plan) -> (Plan, Expr) {
        let (count, exists) = (
            self.symbols.allocate("count", Type::BigInt),
            self.symbols.allocate("exists", Type::Boolean),
        );
        let counted =
            aggregate(subquery, Vec::new(), vec![(count.clone(), plain_call("count", Vec::new()))]);
        (
            cross_join(outer, counted.project(vec![(exists.clone(), is_positive(&count))])),
            Expr::Symbol(exists),
        )
    }

    fn correlated_exists(
        &mut self,
        outer: Plan,
        mut subquery: &Plan,
        must_hold: bool,
    ) -> Result<(Plan, Expr)> {
        while let Operator::Project(_)
        | Operator::Sort { .. }
        | Operator::Limit { count: 1.., .. } = subquery.operator
        {
            subquery = subquery.input();
        }
        let lifted = self.lift(subquery, &outer.outputs.iter().cloned().collect());
        if let Some(lifted) =
            lifted.filter(|lifted| lifted.keys().iter().all(|key| lifted.fixes(key)))
        {
            let keys = lifted.keys();
            let once = if keys.is_empty() {
                lifted.plan.select(&keys).then(Operator::Limit {
                    pre_sorted: Vec::new(),
                    count: 1,
                    ties: Vec::new(),
                    partial: false,
                })
            } else {
                distinct(lifted.plan.select(&keys))
            };
            let found = self.symbols.allocate("subquerytrue", Type::Boolean);
            let build = once.extend(vec![(found.clone(), Expr::TRUE)]);
            let plan = Join::plan(JoinKind::Left, outer, build, Expr::all(lifted.conditions));
            return Ok((plan, Expr::Coalesce(vec![Expr::Symbol(found), Expr::FALSE])));
        }
        if must_hold {
            return self.keep_paired(outer, subquery);
        }
        let (plan, [any]) = self.test_pairs(outer, subquery, [Expr::TRUE])?;
        Ok((plan, any))
    }

    fn correlated_in(
        &mut self,
        outer: Plan,
        value: &Symbol,
        subquery: Plan,
        must_hold: bool,
    ) -> Result<(Plan, Expr)> {
        let output = subquery.outputs[0].clone();
        let [value_is_null, output_is_null] =
            [value, &output].map(|side| Expr::IsNull(Box::new(side.into())));
        let equal = Expr::from(value).equals(Expr::Symbol(output));
        let may_match =
            Expr::Or(vec![value_is_null.clone(), equal.clone(), output_is_null.clone()]);
        if must_hold {
            let matches = Expr::all([may_match, !value_is_null, !output_is_null]);
            return self.keep_paired(outer, &subquery.filter(matches));
        }
        let is_unknown = Expr::Or(vec![value_is_null, output_is_null]);
        let (plan, [found, unknown]) =
            self.test_pairs(outer, &subquery.filter(may_match), [equal, is_unknown])?;
        let branches = vec![(found, Expr::TRUE), (unknown, Expr::null(Type::Boolean))];
        Ok((plan, Expr::Case { branches, otherwise: Box::new(Expr::FALSE) }))
    }

    /// The outer rows that have a pair, once each.
    fn keep_paired(&mut self, outer: Plan, subquery: &Plan) -> Result<(Plan, Expr)> {
        let outer = self.assign_unique_id(outer);
        let keys = outer.outputs.clone();
        let paired = self.pair(outer, JoinKind::Inner, subquery)?;
        Ok((aggregate(paired.plan, keys, Vec::new()), Expr::TRUE))
    }

    /// Each outer row once, with whether any of its pairs passes each test.
    fn test_pairs<const N: usize>(
        &mut self,
        outer: Plan,
        subquery: &Plan,
        tests: [Expr; N],
    ) -> Result<(Plan, [Expr; N])> {
        let outer = self.assign_unique_id(outer);
        let keys = outer.outputs.clone();
        let Paired { plan, present, .. } = self.pair(outer, JoinKind::Left, subquery)?;
        let masks = tests.map(|test| Expr::all([present.clone(), test]));
        let (plan, computed) = self.compute(plan, &masks.each_ref(), &[])?;
        let calls = masks.map(|mask| {
            let call = AggregateCall {
                mask: Some(computed[&mask].clone()),
                ..plain_call("count", Vec::new())
            };
            (self.symbols.allocate("count", Type::BigInt), call)
        });
        let answers = calls.each_ref().map(|(count, _)| is_positive(count));
        Ok((aggregate(plan, keys, calls.into()), answers))
    }

    /// ANY and ALL need only the subquery's least or greatest value, and whether it has nulls.
    fn compare_to_extreme(
        &mut self,
        outer: Plan,
        value: &Symbol,
        op: Comparison,
        quantifier: Quantifier,
        subquery: Plan,
    ) -> Result<(Plan, Expr)> {
        let (output, all) = (subquery.outputs[0].clone(), quantifier == Quantifier::All);
        let extremes: &[&'static str] = match op {
            Comparison::Equal => &["min", "max"],
            _ if matches!(op, Comparison::Less | Comparison::LessOrEqual) == all => &["min"],
            _ => &["max"],
        };
        let mut calls = Vec::new();
        let mut call = |hint, function, args: &[Symbol], ty: &Type| {
            let symbol = self.symbols.allocate(hint, ty.clone());
            calls.push((symbol.clone(), plain_call(function, args.to_vec())));
            Expr::Symbol(symbol)
        };
        let args = [output.clone()];
        let mut terms = (extremes.iter())
            .map(|&extreme| {
                Expr::from(value).compare(op, call(extreme, extreme, &args, output.ty()))
            })
            .collect_vec();
        let rows = call("count_all", "count", &[], &Type::BigInt);
        let known = call("count_non_null", "count", &args, &Type::BigInt);
        let if_empty = if all { Expr::TRUE } else { Expr::FALSE };
        let has_nulls = rows.clone().compare(Comparison::NotEqual, known);
        terms.push(if_else(has_nulls, Expr::null(Type::Boolean), if_empty.clone()));
        let answer = if all { Expr::And(terms) } else { Expr::Or(terms) };
        let paired = self.pair(outer, JoinKind::Inner, &aggregate(subquery, Vec::new(), calls))?;
        Ok((paired.plan, if_else(rows.equals(Expr::bigint(0)), if_empty, answer)))
    }
}

fn cross_join(probe: Plan, build: Plan) -> Plan {
    Join::plan(JoinKind::Inner, probe, build, Expr::TRUE)
}

fn is_positive(count: &Symbol) -> Expr {
    Expr::from(count).compare(Comparison::Greater, Expr::bigint(0))
}
