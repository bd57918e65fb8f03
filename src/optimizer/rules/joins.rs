//! Removes joins that need not run, and lightens those that must.

use itertools::Itertools;

use crate::functions::is_deterministic;
use crate::optimizer::cardinality::{has_a_row, is_empty, is_scalar};
use crate::optimizer::joins::source_total;
use crate::optimizer::pass::Planner;
use crate::plan::{
    Aggregate, Assignments, Comparison, Exchange, Expr, Join, JoinKind, Operator, Partitioning,
    Plan,
};

/// Whether the rows of the input at this position come out even if they match nothing.
fn is_preserved(kind: JoinKind, position: usize) -> bool {
    if position == 0 { kind.keeps_probe() } else { kind.keeps_build() }
}

/// RemoveRedundantJoin.
pub fn remove_empty_join(plan: &Plan, _: &mut Planner) -> Option<Plan> {
    let kind = plan.as_join()?.kind;
    let is_empty = [plan.probe(), plan.build()].map(is_empty);
    let has_unmatched = (0..2).any(|side| is_preserved(kind, side) && !is_empty[side]);
    (is_empty.contains(&true) && !has_unmatched).then(|| Plan::empty(&plan.outputs))
}

/// ReplaceRedundantJoinWithProject: an outer join to nothing only adds NULLs.
pub fn pad_join_with_empty_side(plan: &Plan, _: &mut Planner) -> Option<Plan> {
    let kind = plan.as_join()?.kind;
    let kept = (0..2).find(|&side| {
        is_preserved(kind, side)
            && !is_empty(&plan.inputs[side])
            && is_empty(&plan.inputs[1 - side])
    })?;
    let nulls =
        plan.inputs[1 - kept].outputs.iter().map(|it| (it.clone(), Expr::null(it.ty().clone())));
    Some(plan.inputs[kept].clone().extend(nulls.collect()).in_place_of(plan))
}

/// The input that remains when the other, which has one row, is dissolved into it.
fn beside_single_row(plan: &Plan, can_dissolve: impl Fn(&Plan) -> bool) -> Option<(&Plan, &Plan)> {
    let kind = plan.as_join()?.kind;
    (0..2).find_map(|single| {
        let (row, other) = (&plan.inputs[single], &plan.inputs[1 - single]);
        // If the other side has no rows, an outer join gives the single row by itself.
        let is_safe = || !is_empty(other) && (!is_preserved(kind, single) || has_a_row(other));
        (can_dissolve(row) && is_safe()).then_some((other, row))
    })
}

/// ReplaceRedundantJoinWithSource: a join to one row of no columns changes nothing.
pub fn remove_join_with_bare_row(plan: &Plan, _: &mut Planner) -> Option<Plan> {
    let join = plan.as_join()?;
    let (other, _) = beside_single_row(plan, |row| row.outputs.is_empty() && is_scalar(row))?;
    let kept = usize::from(other.id != plan.probe().id);
    let filter = match join.kind {
        JoinKind::Inner => Expr::all(join.filter.clone()),
        kind if is_preserved(kind, kept)
            && !(is_preserved(kind, 1 - kept) && join.filter.is_some()) =>
        {
            Expr::TRUE
        }
        _ => return None,
    };
    Some(other.clone().filter(filter).in_place_of(plan))
}

/// ReplaceJoinOverConstantWithProject.
pub fn inline_constant_row(plan: &Plan, _: &mut Planner) -> Option<Plan> {
    fn constants(plan: &Plan) -> Option<Assignments> {
        let Operator::Values { outputs, rows } = &plan.operator else { return None };
        let row = rows.iter().exactly_one().ok().filter(|row| !row.is_empty())?;
        row.iter().all(is_deterministic).then(|| outputs.iter().cloned().zip(row.clone()).collect())
    }
    plan.as_join().filter(|join| join.criteria.is_empty() && join.filter.is_none())?;
    let (other, row) = beside_single_row(plan, |row| constants(row).is_some())?;
    Some(other.clone().extend(constants(row)?).in_place_of(plan))
}

/// TransformFilteringSemiJoinToInnerJoin. An inner join can be reordered, and a semi join cannot.
pub fn semi_join_to_inner_join(plan: &Plan, planner: &mut Planner) -> Option<Plan> {
    let (predicate, below) = (plan.predicate()?, plan.input());
    let Operator::SemiJoin(semi) = &below.operator else { return None };
    let is_filtering = predicate.conjuncts().contains(&&Expr::from(&semi.matched));
    if !is_filtering || !planner.properties.rewrite_filtering_semi_join_to_inner_join {
        return None;
    }
    // The rows that UPDATE or DELETE changes stay on the probe side.
    if below.probe().tables().any(|table| table.is_being_changed()) {
        return None;
    }
    let matched = vec![(semi.matched.clone(), Expr::TRUE)];
    let criteria = vec![(semi.probe_key.clone(), semi.build_key.clone())];
    let join =
        Join::new(JoinKind::Inner, criteria, Expr::all([predicate.clone().inline(&matched)]));
    let keys = Aggregate::new(vec![semi.build_key.clone()], Vec::new()).over(below.build().clone());
    Some(join.over_keeping(below.probe().clone(), keys, |it| plan.has_output(it)).extend(matched))
}

/// RemoveAggregationInSemiJoin: the set that a semi join builds has no repeats in any case.
pub fn remove_distinct_in_semi_join(plan: &Plan, _: &mut Planner) -> Option<Plan> {
    let Operator::SemiJoin(_) = plan.operator else { return None };
    plan.build().as_aggregate().filter(|aggregate| aggregate.is_distinct())?;
    Some(plan.with_input(1, plan.build().input().clone()))
}

/// OptimizeDuplicateInsensitiveJoins.
pub fn skip_duplicates_under_distinct(plan: &Plan, planner: &mut Planner) -> Option<Plan> {
    fn mark(plan: &Plan) -> Plan {
        let is_repeatable = plan.operator.expressions().into_iter().all(is_deterministic);
        let marked = match &plan.operator {
            Operator::Join(join) if !join.may_skip_output_duplicates => {
                plan.with_operator(Operator::Join(Join {
                    may_skip_output_duplicates: true,
                    ..join.clone()
                }))
            }
            Operator::Join(_)
            | Operator::Filter { .. }
            | Operator::Project(_)
            | Operator::Union { .. } => plan.clone(),
            _ => return plan.clone(),
        };
        if is_repeatable { marked.map_inputs(mark) } else { marked }
    }
    plan.as_aggregate().filter(|aggregate| aggregate.calls.is_empty())?;
    let is_enabled = planner.properties.optimize_duplicate_insensitive_joins;
    is_enabled.then(|| plan.map_inputs(mark)).filter(|marked| marked.id != plan.id)
}

/// PushInequalityFilterExpressionBelowJoinRuleSet. A join can publish a dynamic filter only from a
/// column of its build side, so the build computes what the probe is compared with.
pub fn compute_bounds_on_build(plan: &Plan, planner: &mut Planner) -> Option<Plan> {
    let node = if plan.predicate().is_some() { plan.input() } else { plan };
    let join = node.as_join().filter(|join| join.kind == JoinKind::Inner || node.id == plan.id)?;
    let mut bounds = Vec::new();
    let mut lower = |predicate: Option<&Expr>| {
        let conjuncts = predicate.map_or_else(Vec::new, Expr::conjuncts).into_iter();
        let (mut kept, mut lowered) = (Vec::new(), Vec::new());
        for conjunct in conjuncts {
            let Some(bound) = bound_from_build(conjunct, node) else {
                kept.push(conjunct.clone());
                continue;
            };
            let symbol = planner.symbols.allocate_for(bound);
            let restate = |side: Expr| if side == *bound { (&symbol).into() } else { side };
            lowered.push(conjunct.clone().map_children(restate));
            bounds.push((symbol, bound.clone()));
        }
        Expr::all(kept.into_iter().chain(lowered))
    };
    let (above, filter) = (lower(plan.predicate()), lower(join.filter.as_ref()));
    if bounds.is_empty() {
        return None;
    }
    let (probe, build) = (node.probe().clone(), node.build().clone().extend(bounds));
    let is_output = |it: &_| node.has_output(it) || above.uses(it);
    let joined = join.clone().with_filter(filter).over_keeping(probe, build, is_output);
    Some(joined.filter(above).in_place_of(plan))
}

/// The build's side of an inequality between the two inputs, if it is more than a column.
fn bound_from_build<'a>(conjunct: &'a Expr, join: &Plan) -> Option<&'a Expr> {
    let Expr::Compare { op, left, right } = conjunct else { return None };
    let is_inequality =
        !matches!(op, Comparison::Equal | Comparison::NotEqual | Comparison::Identical);
    if !is_inequality
        || left.uses_no_symbol()
        || right.uses_no_symbol()
        || !is_deterministic(conjunct)
    {
        return None;
    }
    let (_, bound) = [(&**left, &**right), (right, left)].into_iter().find(|(probe, build)| {
        join.probe().can_evaluate(probe) && join.build().can_evaluate(build)
    })?;
    bound.as_symbol().is_none().then_some(bound)
}

/// UseNonPartitionedJoinLookupSource: one thread builds a small table, which is then quicker to probe.
pub fn build_small_table_on_one_thread(plan: &Plan, planner: &mut Planner) -> Option<Plan> {
    plan.as_join()?;
    let Operator::Exchange(exchange) = &plan.build().operator else { return None };
    plan.build().local_partitioning().filter(|partitioning| !partitioning.gathers())?;
    let rows = source_total(plan.build(), &|source| planner.estimator.estimate(source).rows);
    let gather = Exchange { partitioning: Partitioning::Single, ..exchange.clone() };
    (rows < planner.properties.join_partitioned_build_min_row_count as f64)
        .then(|| plan.with_input(1, plan.build().with_operator(Operator::Exchange(gather))))
}
