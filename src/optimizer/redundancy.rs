//! Removes the nodes that provably do nothing, or whose answer is known.

use itertools::Itertools;

use super::cardinality::Cardinality;
use super::projections::assigned;
use crate::plan::{Expr, Join, JoinKind, Operator, Plan, Symbol};

pub fn remove_redundant_node(plan: &Plan) -> Option<Plan> {
    let most = || Cardinality::of(plan.input()).most;
    let input = || plan.input().clone();
    match &plan.operator {
        Operator::Limit { count: 0, .. }
        | Operator::TopN { count: 0, .. }
        | Operator::DistinctLimit { count: 0, .. } => Some(Plan::empty(&plan.outputs)),
        Operator::Limit { count, .. } => (most() <= *count).then(input),
        Operator::Offset(count) => (*count == 0).then(input),
        Operator::Sort { .. } | Operator::TopN { .. } => (most() <= 1).then(input),
        Operator::EnforceSingleRow => {
            (Cardinality::of(plan.input()) == Cardinality::ONE).then(input)
        }
        Operator::Union { outputs, sources } => flatten_union(plan, outputs, sources),
        Operator::Join(join) => empty_join(plan, join).or_else(|| join_with_known_row(plan, join)),
        _ => None,
    }
}

/// Merges nested unions and drops empty branches.
fn flatten_union(plan: &Plan, outputs: &[Symbol], sources: &[Vec<Symbol>]) -> Option<Plan> {
    let is_empty = |input: &Plan| Cardinality::of(input).most == 0;
    let is_union = |input: &Plan| matches!(input.operator, Operator::Union { .. });
    if !plan.inputs.iter().any(|input| is_empty(input) || is_union(input)) {
        return None;
    }
    let mut branches = Vec::new();
    for (input, source) in plan.inputs.iter().zip(sources).filter(|(input, _)| !is_empty(input)) {
        let Operator::Union { outputs, sources } = &input.operator else {
            branches.push((input.clone(), source.clone()));
            continue;
        };
        let columns = source.iter().filter_map(|symbol| outputs.iter().position(|it| it == symbol));
        let pick =
            |inner: &Vec<Symbol>| columns.clone().map(|column| inner[column].clone()).collect();
        branches.extend(input.inputs.iter().cloned().zip(sources.iter().map(pick)));
    }
    Some(match branches.as_slice() {
        [] => Plan::empty(outputs),
        [(only, source)] => only
            .clone()
            .project(outputs.iter().cloned().zip(source.iter().map(Expr::from)).collect()),
        _ => {
            let (inputs, sources) = branches.into_iter().unzip();
            Plan::new(Operator::Union { outputs: outputs.to_vec(), sources }, inputs)
        }
    })
}

/// Trino's RemoveRedundantJoin.
fn empty_join(plan: &Plan, join: &Join) -> Option<Plan> {
    let [no_probe, no_build] = [0, 1].map(|side| Cardinality::of(&plan.inputs[side]).most == 0);
    let has_unmatched =
        (join.kind.keeps_probe() && !no_probe) || (join.kind.keeps_build() && !no_build);
    ((no_probe || no_build) && !has_unmatched).then(|| Plan::empty(&plan.outputs))
}

/// A join with one row that has no columns, or only constants, is a projection: Trino's
/// ReplaceRedundantJoinWithSource and ReplaceJoinOverConstantWithProject.
fn join_with_known_row(plan: &Plan, join: &Join) -> Option<Plan> {
    let condition = Expr::all(join.conditions());
    let sides = [(1, 0, join.kind.keeps_build()), (0, 1, join.kind.keeps_probe())];
    sides.into_iter().find_map(|(single, other, keeps_single)| {
        let row = known_row(&plan.inputs[single])?;
        let other = plan.inputs[other].clone();
        let matches_something = condition == Expr::TRUE && Cardinality::of(&other).least > 0;
        if keeps_single && !matches_something {
            return None;
        }
        let joined = match join.kind {
            _ if condition == Expr::TRUE => other,
            JoinKind::Inner if row.is_empty() => other.filter(condition.clone()),
            _ if row.is_empty() => other,
            _ => return None,
        };
        Some(with_constants(joined, &row, &plan.outputs))
    })
}

fn known_row(plan: &Plan) -> Option<Vec<(Symbol, Expr)>> {
    match &plan.operator {
        Operator::Values { outputs, rows } => {
            let row = rows.iter().exactly_one().ok()?;
            let is_constant = row.iter().all(|cell| cell.as_literal().is_some());
            is_constant.then(|| outputs.iter().cloned().zip(row.clone()).collect())
        }
        _ => (plan.outputs.is_empty() && Cardinality::of(plan) == Cardinality::ONE).then(Vec::new),
    }
}

/// An outer join with an empty side pads the other with NULLs: Trino's
/// ReplaceRedundantJoinWithProject, which runs only before predicates are pushed down.
pub fn pad_join_with_empty_side(plan: &Plan) -> Option<Plan> {
    let Operator::Join(join) = &plan.operator else { return None };
    let sides = [(0, 1, join.kind.keeps_probe()), (1, 0, join.kind.keeps_build())];
    let (kept, empty, _) = sides
        .into_iter()
        .find(|(_, empty, keeps)| *keeps && Cardinality::of(&plan.inputs[*empty]).most == 0)?;
    let nulls =
        plan.inputs[empty].outputs.iter().map(|it| (it.clone(), Expr::null(it.ty().clone())));
    Some(with_constants(plan.inputs[kept].clone(), &nulls.collect_vec(), &plan.outputs))
}

fn with_constants(plan: Plan, constants: &[(Symbol, Expr)], outputs: &[Symbol]) -> Plan {
    let value = |symbol| assigned(constants, symbol).cloned().unwrap_or_else(|| Expr::from(symbol));
    plan.project(outputs.iter().map(|symbol| (symbol.clone(), value(symbol))).collect())
}
