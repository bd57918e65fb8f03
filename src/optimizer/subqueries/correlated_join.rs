//! Scalar subqueries and LATERAL, and what EXISTS, ANY and ALL have become.

use super::apply::any_correlated_in_as_join;
use super::lift::{Reach, lift};
use super::pair::Pairer;
use crate::error::{ErrorKind, Result};
use crate::functions::MULTIPLE_ROWS;
use crate::optimizer::cardinality::{has_a_row, has_at_most, is_scalar};
use crate::optimizer::expression::conjunction;
use crate::optimizer::pass::{Planner, apply_rules};
use crate::plan::{Apply, CorrelatedJoin, Expr, Join, JoinKind, Operator, Plan, Type};

const TRINO_REFUSES: &str =
    "Trino 481 would refuse this query, as it cannot turn one of its subqueries into a join.";

fn as_correlated_join(plan: &Plan) -> Option<&CorrelatedJoin> {
    if let Operator::CorrelatedJoin(join) = &plan.operator { Some(join) } else { None }
}

/// The join, if it has no ON condition and its subquery does read the outer row.
fn as_plainly_correlated(plan: &Plan) -> Option<&CorrelatedJoin> {
    as_correlated_join(plan)
        .filter(|join| join.filter == Expr::TRUE && plan.subquery().depends_on(plan.input()))
}

/// RemoveRedundantEnforceSingleRowNode.
pub fn remove_needless_row_check(plan: &Plan, _: &mut Planner) -> Option<Plan> {
    let is_needless =
        matches!(plan.operator, Operator::EnforceSingleRow) && is_scalar(plan.input());
    is_needless.then(|| plan.input().clone())
}

/// RemoveUnreferencedScalarSubqueries and TransformUncorrelatedSubqueryToJoin.
pub fn join_uncorrelated_subquery(plan: &Plan, _: &mut Planner) -> Option<Plan> {
    let CorrelatedJoin { kind, filter, .. } = as_correlated_join(plan)?;
    let (outer, subquery) = (plan.input(), plan.subquery());
    let is_bare_row =
        |side: &Plan| side.outputs.is_empty() && is_scalar(side) && *filter == Expr::TRUE;
    if is_bare_row(subquery) {
        return Some(outer.clone());
    }
    if subquery.depends_on(outer) {
        return None;
    }
    let pads_outer_rows = kind.keeps_probe() && !(has_a_row(subquery) && *filter == Expr::TRUE);
    if is_bare_row(outer) && !pads_outer_rows {
        return Some(subquery.clone());
    }
    let join = |filter: &Expr| {
        let kind = if pads_outer_rows { JoinKind::Left } else { JoinKind::Inner };
        Join::new(kind, Vec::new(), filter.clone()).over(outer.clone(), subquery.clone())
    };
    match kind {
        JoinKind::Inner | JoinKind::Left => Some(join(filter)),
        _ if *filter == Expr::TRUE => Some(join(filter)),
        // The subquery is joined to each outer row separately, so a row of it that does not match
        // that outer row comes out each time, with NULLs.
        JoinKind::Right => {
            let columns = plan.outputs.iter().map(|symbol| match Expr::from(symbol) {
                column if outer.has_output(symbol) => {
                    (symbol.clone(), column.only_if(filter.clone()))
                }
                column => (symbol.clone(), column),
            });
            Some(join(&Expr::TRUE).project(columns.collect()))
        }
        JoinKind::Full => None,
    }
}

/// TransformCorrelatedJoinToJoin.
pub fn join_on_lifted_conditions(plan: &Plan, planner: &mut Planner) -> Option<Plan> {
    let join = as_correlated_join(plan).filter(|_| plan.subquery().depends_on(plan.input()))?;
    let lifted = lift(plan.subquery(), plan.input(), Reach::Trino, &mut planner.symbols)?;
    let condition = conjunction(lifted.conditions.into_iter().chain([join.filter.clone()]));
    let join = Join::new(join.kind, Vec::new(), condition);
    Some(join.over_keeping(plan.input().clone(), lifted.plan, |symbol| plan.has_output(symbol)))
}

/// The TransformCorrelated…Aggregation… rules: an aggregation that the conditions cannot pass moves
/// above the join, and groups by the outer row.
pub fn aggregate_for_each_outer_row(plan: &Plan, planner: &mut Planner) -> Option<Plan> {
    let join = as_plainly_correlated(plan)?;
    let subquery = plan.subquery();
    let top = if subquery.assignments().is_some() { subquery.input() } else { subquery };
    let aggregate = top.as_aggregate()?;
    if join.kind == JoinKind::Left && !aggregate.keys.is_empty() && !aggregate.is_distinct() {
        return None;
    }
    let below = top.input();
    let rows =
        if below.as_aggregate().is_some_and(|it| it.is_distinct()) { below.input() } else { below };
    lift(rows, plan.input(), Reach::Trino, &mut planner.symbols.clone())?;
    paired(plan, Reach::Trino, planner)
}

/// DecorrelateUnnest and its two siblings for aggregations: a subquery that reads only arrays of the
/// outer row needs no join.
pub fn unnest_for_each_outer_row(plan: &Plan, planner: &mut Planner) -> Option<Plan> {
    as_plainly_correlated(plan)?;
    let mut node = plan.subquery();
    loop {
        match &node.operator {
            Operator::Unnest(_) if is_scalar(node.input()) => {
                return paired(plan, Reach::Trino, planner);
            }
            Operator::Project(_)
            | Operator::Limit { .. }
            | Operator::TopN { .. }
            | Operator::Aggregate(_) => node = node.input(),
            _ => return None,
        }
    }
}

/// TransformCorrelatedScalarSubquery: the check for a second row is made above the join.
pub fn check_single_row_after_join(plan: &Plan, planner: &mut Planner) -> Option<Plan> {
    fn without_check(subquery: &Plan) -> Option<Plan> {
        match &subquery.operator {
            Operator::EnforceSingleRow => Some(subquery.input().clone()),
            Operator::Project(_) => {
                Some(subquery.with_inputs(vec![without_check(subquery.input())?]))
            }
            _ => None,
        }
    }
    let join = as_plainly_correlated(plan)?;
    let subquery = without_check(plan.subquery())?;
    let kind = if is_scalar(&subquery) { JoinKind::Inner } else { JoinKind::Left };
    let join = Operator::CorrelatedJoin(CorrelatedJoin { kind, ..join.clone() });
    if has_at_most(&subquery, 1) {
        return Some(Plan::new(join, vec![plan.input().clone(), subquery]));
    }
    let outer = Pairer::new(planner, Reach::Trino).with_unique_id(plan.input().clone());
    let (keys, marker) =
        (outer.outputs.clone(), planner.symbols.allocate("is_distinct", Type::Boolean));
    let fail = Expr::Call { function: MULTIPLE_ROWS, args: Vec::new(), ty: Type::Boolean };
    let check = Expr::if_else((&marker).into(), Expr::TRUE, fail);
    let marked =
        Plan::new(join, vec![outer, subquery]).then(Operator::MarkDistinct { keys, marker });
    Some(marked.filter(check).in_place_of(plan))
}

/// TransformCorrelatedSingleRowSubqueryToProject: a SELECT without FROM is only a projection.
pub fn project_single_row_subquery(plan: &Plan, planner: &mut Planner) -> Option<Plan> {
    as_plainly_correlated(plan)?;
    let mut node = plan.subquery();
    while node.assignments().is_some() {
        node = node.input();
    }
    (node.inputs.is_empty() && is_scalar(node)).then(|| paired(plan, Reach::Trino, planner))?
}

fn paired(plan: &Plan, reach: Reach, planner: &mut Planner) -> Option<Plan> {
    let CorrelatedJoin { kind, filter, .. } = as_correlated_join(plan)?;
    let subquery = plan.subquery().clone().filter(filter.clone());
    let paired = Pairer::new(planner, reach).pair(plan.input().clone(), *kind, &subquery)?;
    // A LEFT join gives one row of NULLs for an outer row, not one for each row that was rejected.
    if paired.has_rejects && !has_at_most(&subquery, 1) {
        return None;
    }
    let columns = plan.outputs.iter().map(|symbol| match Expr::from(symbol) {
        column if paired.has_rejects && subquery.has_output(symbol) => {
            (symbol.clone(), paired.guard(column))
        }
        column => (symbol.clone(), column),
    });
    let columns = columns.collect();
    Some(paired.plan.project(columns))
}

/// CheckSubqueryNodesAreRewritten. Where Trino refuses what is left, we try harder, and say so.
pub fn join_remaining_subqueries(plan: &Plan, planner: &mut Planner) -> Result<Plan> {
    let position_of = |node: &Plan| match &node.operator {
        Operator::Apply(Apply { position, .. })
        | Operator::CorrelatedJoin(CorrelatedJoin { position, .. }) => Some(*position),
        _ => None,
    };
    if plan.nodes().find_map(position_of).is_none() {
        return Ok(plan.clone());
    }
    planner.control.notice(TRINO_REFUSES);
    let joined = apply_rules(&[&[any_correlated_in_as_join, join_any_subquery]], plan, planner)?;
    let Some(position) = joined.nodes().find_map(position_of) else { return Ok(joined) };
    Err(ErrorKind::NotSupported.because("Given correlated subquery is not supported").at(position))
}

fn join_any_subquery(plan: &Plan, planner: &mut Planner) -> Option<Plan> {
    let CorrelatedJoin { kind, filter, .. } = as_correlated_join(plan)?;
    if plan.subquery().depends_on(plan.input()) {
        return paired(plan, Reach::Further, planner);
    }
    Some(
        Join::new(*kind, Vec::new(), filter.clone())
            .over(plan.input().clone(), plan.subquery().clone()),
    )
}
