//! EXISTS, IN, ANY and ALL.

use itertools::Itertools;

use super::lift::{Reach, lift};
use super::pair::{Paired, Pairer};
use crate::optimizer::cardinality::{has_a_row, is_empty};
use crate::optimizer::pass::Planner;
use crate::plan::{
    Aggregate, AggregateCall, Apply, Comparison, CorrelatedJoin, Expr, Join, JoinKind, Operator,
    Plan, SemiJoin, SubqueryTest, Symbol, Type, identities,
};

fn correlated_join(plan: &Plan, apply: &Apply, kind: JoinKind, subquery: Plan) -> Plan {
    let join = CorrelatedJoin { kind, filter: Expr::TRUE, position: apply.position };
    Plan::new(Operator::CorrelatedJoin(join), vec![plan.input().clone(), subquery])
}

fn with_result(rows: Plan, plan: &Plan, apply: &Apply, value: Expr) -> Plan {
    rows.project([identities(&plan.input().outputs), vec![(apply.result.clone(), value)]].concat())
}

/// RemoveRedundantExists.
pub fn answer_certain_exists(plan: &Plan, _: &mut Planner) -> Option<Plan> {
    let Operator::Apply(apply @ Apply { test: SubqueryTest::Exists, .. }) = &plan.operator else {
        return None;
    };
    let answer = match plan.subquery() {
        subquery if is_empty(subquery) => Expr::FALSE,
        subquery if has_a_row(subquery) => Expr::TRUE,
        _ => return None,
    };
    Some(with_result(plan.input().clone(), plan, apply, answer))
}

/// TransformExistsApplyToCorrelatedJoin.
pub fn exists_as_correlated_join(plan: &Plan, planner: &mut Planner) -> Option<Plan> {
    let Operator::Apply(apply @ Apply { test: SubqueryTest::Exists, .. }) = &plan.operator else {
        return None;
    };
    let (outer, subquery) = (plan.input(), plan.subquery());
    let or_false = |found: &Symbol| Expr::Coalesce(vec![found.into(), Expr::FALSE]);
    if subquery.depends_on(outer) {
        // If only equalities tie it to the outer row, its first row for each key is enough.
        let found = planner.symbols.allocate("subquerytrue", Type::Boolean);
        let first = subquery.clone().limit(1, false).project(vec![(found.clone(), Expr::TRUE)]);
        if lift(&first, outer, Reach::Trino, &mut planner.symbols).is_some() {
            let joined = correlated_join(plan, apply, JoinKind::Left, first);
            return Some(with_result(joined, plan, apply, or_false(&found)));
        }
    }
    let any = planner.symbols.allocate("aggrbool", Type::Boolean);
    let found = planner.symbols.allocate("subquerytrue", Type::Boolean);
    let calls = vec![(any.clone(), AggregateCall::of("bool_or", vec![found.clone()]))];
    let answer = (Aggregate::new(Vec::new(), calls)
        .over(subquery.clone().project(vec![(found, Expr::TRUE)])))
    .project(vec![(apply.result.clone(), or_false(&any))]);
    Some(correlated_join(plan, apply, JoinKind::Inner, answer))
}

/// TransformQuantifiedComparisonApplyToCorrelatedJoin. ANY and ALL need only the subquery's least or
/// greatest value, and whether it has rows and NULLs.
pub fn compare_with_extremes(plan: &Plan, planner: &mut Planner) -> Option<Plan> {
    let Operator::Apply(apply) = &plan.operator else { return None };
    let SubqueryTest::Quantified { op, all, value, reference } = &apply.test else { return None };
    let mut calls = Vec::new();
    let mut call = |name, function, args: &[&Symbol], ty: &Type| {
        let result = planner.symbols.allocate(name, ty.clone());
        calls.push((
            result.clone(),
            AggregateCall::of(function, args.iter().copied().cloned().collect()),
        ));
        Expr::Symbol(result)
    };
    let [least, greatest] =
        ["min", "max"].map(|name| call(name, name, &[reference], reference.ty()));
    let rows = call("count_all", "count", &[], &Type::BigInt);
    let known = call("count_non_null", "count", &[reference], &Type::BigInt);

    let value = Expr::from(value);
    let compared = match op {
        // Two different values make this false even for a NULL, where the standard says NULL.
        Comparison::Equal => Expr::all([least.equals(greatest.clone()), value.equals(greatest)]),
        _ if matches!(op, Comparison::Less | Comparison::LessOrEqual) == *all => {
            value.compare(*op, least)
        }
        _ => value.compare(*op, greatest),
    };
    let if_empty = if *all { Expr::TRUE } else { Expr::FALSE };
    let has_nulls = rows.clone().compare(Comparison::NotEqual, known);
    let terms = [compared, Expr::if_else(has_nulls, Expr::null(Type::Boolean), if_empty.clone())];
    let answer = if *all { Expr::all(terms) } else { Expr::any(terms) };
    let extremes = Aggregate::new(Vec::new(), calls).over(plan.subquery().clone());
    let joined = correlated_join(plan, apply, JoinKind::Inner, extremes);
    Some(with_result(
        joined,
        plan,
        apply,
        Expr::if_else(rows.equals(Expr::bigint(0)), if_empty, answer),
    ))
}

fn as_in(plan: &Plan) -> Option<(&Apply, &Symbol, &Symbol)> {
    let Operator::Apply(apply) = &plan.operator else { return None };
    let SubqueryTest::In { value, reference } = &apply.test else { return None };
    Some((apply, value, reference))
}

/// TransformUncorrelatedInPredicateSubqueryToSemiJoin.
pub fn uncorrelated_in_as_semi_join(plan: &Plan, _: &mut Planner) -> Option<Plan> {
    let (apply, value, reference) =
        as_in(plan).filter(|_| !plan.subquery().depends_on(plan.input()))?;
    Some(plan.with_operator(Operator::SemiJoin(SemiJoin {
        probe_key: value.clone(),
        build_key: reference.clone(),
        matched: apply.result.clone(),
        distribution: None,
        dynamic_filter: None,
        decision: None,
    })))
}

/// TransformCorrelatedInPredicateToJoin.
pub fn correlated_in_as_join(plan: &Plan, planner: &mut Planner) -> Option<Plan> {
    let (_, value, reference) = as_in(plan)?;
    let (rows, conditions) = without_filters(plan.subquery(), plan.input())?;
    let outer = Pairer::new(planner, Reach::Trino).with_unique_id(plan.input().clone());
    let marker = planner.symbols.allocate("buildsideknownnonnull", Type::BigInt);
    let present = !Expr::from(&marker).is_null();
    let condition = Expr::all([may_match(value, reference)].into_iter().chain(conditions));
    let join = Join::new(JoinKind::Left, Vec::new(), condition);
    let pairs = join.over(outer.clone(), rows.extend(vec![(marker, Expr::bigint(0))]));
    answer_in(plan, &outer, Paired { plan: pairs, present, has_rejects: false }, planner)
}

/// The same for a subquery of any other form that can be paired with the outer rows.
pub(super) fn any_correlated_in_as_join(plan: &Plan, planner: &mut Planner) -> Option<Plan> {
    let (_, value, reference) = as_in(plan)?;
    let mut pairer = Pairer::new(planner, Reach::Further);
    let outer = pairer.with_unique_id(plan.input().clone());
    let candidates = plan.subquery().clone().filter(may_match(value, reference));
    let paired = pairer.pair(outer.clone(), JoinKind::Left, &candidates)?;
    answer_in(plan, &outer, paired, planner)
}

/// The rows that are equal, and those that make IN unknown.
fn may_match(value: &Symbol, reference: &Symbol) -> Expr {
    let (value, reference) = (Expr::from(value), Expr::from(reference));
    Expr::Or(vec![value.clone().is_null(), value.equals(reference.clone()), reference.is_null()])
}

/// Counts, for each outer row, its pairs that are equal and its pairs that hold a NULL.
fn answer_in(plan: &Plan, outer: &Plan, paired: Paired, planner: &mut Planner) -> Option<Plan> {
    let (apply, value, reference) = as_in(plan)?;
    let is_equal = Expr::all([value, reference].map(|side| !Expr::from(side).is_null()));
    let is_unknown = Expr::all([paired.present.clone(), !is_equal.clone()]);
    let is_equal =
        if paired.has_rejects { Expr::all([paired.present, is_equal]) } else { is_equal };
    let masks = [("matchconditionsymbol", is_equal), ("nullmatchconditionsymbol", is_unknown)]
        .map(|(name, test)| (planner.symbols.allocate(name, Type::Boolean), test));
    let calls =
        ["countmatches", "countnullmatches"].into_iter().zip(&masks).map(|(name, (mask, _))| {
            (
                planner.symbols.allocate(name, Type::BigInt),
                AggregateCall::of("count", Vec::new()).masked_by(mask),
            )
        });
    let calls = calls.collect_vec();
    let occurs = calls
        .iter()
        .map(|(count, _)| Expr::from(count).compare(Comparison::Greater, Expr::bigint(0)));
    let branches = occurs.zip([Expr::TRUE, Expr::null(Type::Boolean)]).collect();
    let counted =
        Aggregate::new(outer.outputs.clone(), calls).over(paired.plan.extend(masks.into()));
    Some(with_result(
        counted,
        plan,
        apply,
        Expr::Case { branches, otherwise: Box::new(Expr::FALSE) },
    ))
}

/// The subquery without the filters at its top, and their conditions, if nothing else is correlated.
fn without_filters(subquery: &Plan, outer: &Plan) -> Option<(Plan, Vec<Expr>)> {
    match &subquery.operator {
        Operator::Filter { predicate, .. } => {
            let (rows, mut conditions) = without_filters(subquery.input(), outer)?;
            conditions.push(predicate.clone());
            Some((rows, conditions))
        }
        Operator::Project(assignments) if !outer.outputs.iter().any(|it| subquery.reads(it)) => {
            let (rows, conditions) = without_filters(subquery.input(), outer)?;
            let tested = Expr::all(conditions.clone()).symbols();
            let carried =
                tested.iter().filter(|it| rows.has_output(it) && !subquery.has_output(it));
            let assignments = [assignments.clone(), identities(carried)].concat();
            Some((rows.project(assignments), conditions))
        }
        _ => (!subquery.depends_on(outer)).then(|| (subquery.clone(), Vec::new())),
    }
}
