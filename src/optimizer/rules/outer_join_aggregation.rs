//! PushAggregationThroughOuterJoin, which makes a correlated aggregate cheap.
//!
//! ```text
//! Aggregate[by all of a: avg(b.x)]        Project[coalesce(avg, avg of no match)]
//!   LeftJoin[a.k = b.k]                     CrossJoin
//!     a, whose rows are distinct      =>      LeftJoin[a.k = b.k]
//!     b                                         a
//!                                               Aggregate[by b.k: avg(b.x)] b
//!                                             Aggregate[avg(NULL)] Values
//! ```

use itertools::Itertools;

use crate::optimizer::pass::Planner;
use crate::plan::{Aggregate, Expr, Join, Operator, Plan, Symbol, assigned};

pub fn aggregate_below_outer_join(plan: &Plan, planner: &mut Planner) -> Option<Plan> {
    let aggregate = plan.as_aggregate().filter(|it| it.empty_sets.is_none())?;
    let join = plan.input().as_join().filter(|join| join.filter.is_none())?;
    let preserved = join.kind.preserved_input()?;
    let (outer, inner) = (&plan.input().inputs[preserved], &plan.input().inputs[1 - preserved]);
    let keys = if preserved == 0 { join.build_keys() } else { join.probe_keys() };
    let reads_inner = |symbols: Vec<Symbol>| {
        // Without a key, `count(*)` of an empty inner side would be 0, where the join gives 1 row.
        symbols.iter().all(|it| inner.has_output(it)) && !(keys.is_empty() && symbols.is_empty())
    };
    let has_group_for_each_row = !aggregate.keys.is_empty()
        && aggregate.keys.len() == outer.outputs.len()
        && aggregate.keys.iter().all(|key| outer.has_output(key))
        && has_distinct_rows(outer);
    if !planner.properties.push_aggregation_through_outer_join
        || !has_group_for_each_row
        || !aggregate.calls.iter().all(|(_, call)| reads_inner(call.symbols()))
    {
        return None;
    }

    let keys = keys.into_iter().unique().collect();
    let mut sides =
        [outer.clone(), Aggregate::new(keys, aggregate.calls.clone()).over(inner.clone())];
    sides.rotate_left(preserved);
    let [probe, build] = sides;
    let joined = join.clone().over_keeping(probe, build, |symbol| plan.has_output(symbol));

    let unmatched = aggregate_row_of_nulls(aggregate, inner, planner);
    let defaults = aggregate.calls.iter().map(|(it, _)| it.clone()).zip(unmatched.outputs.clone());
    let defaults = defaults.collect_vec();
    let results = joined.outputs.iter().map(|symbol| match assigned(&defaults, symbol) {
        Some(default) => (symbol.clone(), Expr::Coalesce(vec![symbol.into(), default.into()])),
        None => (symbol.clone(), symbol.into()),
    });
    let results = results.collect();
    Some(Join::cross().over(joined, unmatched).project(results))
}

/// What the calls give for an outer row that has no match. For `count`, that is not NULL.
fn aggregate_row_of_nulls(aggregate: &Aggregate, inner: &Plan, planner: &mut Planner) -> Plan {
    let null_for = |it: &Symbol| (it.clone(), planner.symbols.allocate("null", it.ty().clone()));
    let nulls = inner.outputs.iter().map(null_for).collect_vec();
    let mut calls = aggregate.calls.clone();
    for (result, call) in &mut calls {
        *result = planner.symbols.allocate(call.function, result.ty().clone());
    }
    let mut operator = Operator::Aggregate(Aggregate::new(Vec::new(), calls));
    operator.rename_reads(&|symbol| assigned(&nulls, symbol).cloned());
    let row = nulls.iter().map(|(_, null)| Expr::null(null.ty().clone())).collect();
    Plan::values(nulls.into_iter().map(|(_, null)| null).collect(), vec![row]).then(operator)
}

fn has_distinct_rows(plan: &Plan) -> bool {
    match &plan.operator {
        Operator::Aggregate(_)
        | Operator::AssignUniqueId(_)
        | Operator::DistinctLimit { .. }
        | Operator::EnforceSingleRow => true,
        Operator::Filter { .. } => has_distinct_rows(plan.input()),
        Operator::Values { rows, .. } => rows.len() <= 1,
        Operator::Limit { count, partial, .. } | Operator::TopN { count, partial, .. } => {
            *count <= 1 && !partial
        }
        _ => false,
    }
}
