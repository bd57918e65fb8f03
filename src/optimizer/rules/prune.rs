//! Drops the columns that nothing reads: Trino's Prune…Columns rules.
//!
//! The work passes down the plan. A node puts a projection on its input that keeps only what it
//! needs, and that projection then narrows the node below it.

use itertools::Itertools;

use crate::optimizer::cardinality::{has_at_most, is_scalar};
use crate::optimizer::pass::{Planner, Rule};
use crate::plan::{
    CorrelatedJoin, Exchange, Expr, JoinKind, Operator, Plan, RowNumber, Step, Symbol,
};

pub const PRUNE_COLUMNS: &[Rule] = &[prune_below_projection, prune_inputs];

/// For the inputs of which nothing passes through the node unless the node names it.
pub fn prune_inputs(plan: &Plan, _: &mut Planner) -> Option<Plan> {
    let narrowed = |input: &Plan| input.clone().restrict(|symbol| plan.reads(symbol));
    let pruned = match &plan.operator {
        Operator::Aggregate(node) if plan.outputs.is_empty() && node.step == Step::Single => {
            Plan::single_row()
        }
        Operator::Aggregate(_)
        | Operator::DistinctLimit { .. }
        | Operator::Exchange(_)
        | Operator::GroupId(_)
        | Operator::Join(_)
        | Operator::Output { .. }
        | Operator::SetOperation(_)
        | Operator::Union { .. }
        | Operator::Unnest(_) => plan.map_inputs(narrowed),
        Operator::SemiJoin(_) | Operator::Apply(_) => plan.with_input(1, narrowed(&plan.inputs[1])),
        _ => return None,
    };
    (pruned.id != plan.id).then_some(pruned)
}

pub fn prune_below_projection(plan: &Plan, _: &mut Planner) -> Option<Plan> {
    plan.assignments()?;
    let (node, is_used) = (plan.input(), &|symbol: &Symbol| plan.reads(symbol));
    if node.outputs.iter().all(is_used) {
        return None;
    }
    let pruned = without_node(node, is_used).unwrap_or_else(|| narrow(node, is_used));
    let is_unchanged =
        pruned.outputs.len() == node.outputs.len() && node.has_inputs(&pruned.inputs);
    (!is_unchanged).then(|| plan.with_inputs(vec![pruned]))
}

/// What can stand for a node that is there only to add columns, none of which is used.
fn without_node(node: &Plan, is_used: &impl Fn(&Symbol) -> bool) -> Option<Plan> {
    let adds_nothing_to =
        |input: &Plan| node.outputs.iter().all(|it| !is_used(it) || input.has_output(it));
    match &node.operator {
        Operator::SemiJoin(_)
        | Operator::Apply(_)
        | Operator::AssignUniqueId(_)
        | Operator::MarkDistinct { .. }
        | Operator::Window(_)
        | Operator::RowNumber(RowNumber { max_rows: None, .. }) => {
            adds_nothing_to(node.input()).then(|| node.input().clone())
        }
        Operator::RowNumber(RowNumber { max_rows: Some(rows), partition, .. }) => {
            let is_limit = partition.is_empty() && adds_nothing_to(node.input());
            is_limit.then(|| node.input().clone().limit(*rows, false))
        }
        Operator::CorrelatedJoin(CorrelatedJoin { kind, filter, .. }) => {
            let (outer, subquery) = (node.input(), node.subquery());
            let keeps_rows = |other: &Plan, outer_kind| match *kind {
                JoinKind::Inner => is_scalar(other) && *filter == Expr::TRUE,
                kind => kind == outer_kind && has_at_most(other, 1),
            };
            if adds_nothing_to(outer) && keeps_rows(subquery, JoinKind::Left) {
                return Some(outer.clone());
            }
            let stands_alone = adds_nothing_to(subquery) && !subquery.depends_on(outer);
            (stands_alone && keeps_rows(outer, JoinKind::Right)).then(|| subquery.clone())
        }
        _ => None,
    }
}

/// The node with fewer outputs, or with narrower inputs if its outputs are theirs.
fn narrow(node: &Plan, is_used: &impl Fn(&Symbol) -> bool) -> Plan {
    let mut operator = node.operator.clone();
    match &mut operator {
        Operator::Scan(scan) => scan.columns.retain(|(symbol, _)| is_used(symbol)),
        Operator::Project(assignments) => assignments.retain(|(symbol, _)| is_used(symbol)),
        Operator::Aggregate(aggregate) => aggregate.calls.retain(|(symbol, _)| is_used(symbol)),
        Operator::Join(join) => join.outputs.retain(is_used),
        Operator::GroupId(group) => group.passed.retain(is_used),
        Operator::Unnest(unnest) => {
            unnest.passed.retain(is_used);
            unnest.ordinality.take_if(|ordinality| !is_used(ordinality));
        }
        Operator::Values { outputs, rows } => retain_columns(outputs, rows, is_used),
        Operator::Union { outputs, sources } => retain_columns(outputs, sources, is_used),
        Operator::Exchange(Exchange { outputs, sources, partitioning, .. }) => {
            let routed_by =
                partitioning.symbols_mut().into_iter().map(|it| it.clone()).collect_vec();
            retain_columns(outputs, sources, &|it| is_used(it) || routed_by.contains(it));
        }
        Operator::Window(window) => {
            window.calls.retain(|(symbol, _)| is_used(symbol));
            return narrow_inputs(&node.with_operator(operator), is_used);
        }
        Operator::Filter { .. }
        | Operator::SemiJoin(_)
        | Operator::RowNumber(_)
        | Operator::TopNRanking(_)
        | Operator::Sort { .. }
        | Operator::TopN { .. }
        | Operator::Limit { .. }
        | Operator::Offset(_)
        | Operator::AssignUniqueId(_)
        | Operator::MarkDistinct { .. }
        | Operator::EnforceSingleRow
        | Operator::Apply(_)
        | Operator::CorrelatedJoin(_) => return narrow_inputs(node, is_used),
        // Every column decides which rows these give.
        Operator::DistinctLimit { .. } | Operator::SetOperation(_) | Operator::Output { .. } => {}
    }
    node.with_operator(operator)
}

fn narrow_inputs(node: &Plan, is_used: &impl Fn(&Symbol) -> bool) -> Plan {
    let correlated = node.inputs.get(1).map_or(&[][..], Plan::free_symbols);
    let is_needed = |it: &Symbol| is_used(it) || node.reads(it) || correlated.contains(it);
    node.map_inputs(|input| input.clone().restrict(is_needed))
}

/// `rows` each have one item for each of `outputs`.
fn retain_columns<T>(
    outputs: &mut Vec<Symbol>,
    rows: &mut [Vec<T>],
    keep: &impl Fn(&Symbol) -> bool,
) {
    for row in rows {
        let mut columns = outputs.iter();
        row.retain(|_| columns.next().is_some_and(keep));
    }
    outputs.retain(keep);
}
