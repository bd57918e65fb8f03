//! Merges projections, and moves them past unions, exchanges and joins.

use hashbrown::HashMap;
use itertools::Itertools;

use crate::functions::is_deterministic;
use crate::optimizer::expression::conjunction;
use crate::optimizer::pass::{Planner, Rule};
use crate::plan::{
    Assignments, Exchange, Expr, JoinKind, Operator, Plan, Symbol, SymbolSet, assigned, identities,
    is_identity,
};

pub const MERGE_PROJECTIONS: &[Rule] = &[inline_projections, remove_identity_projection];
pub const PUSH_PROJECTIONS: &[Rule] = &[push_through_union, push_through_exchange];

/// How often each symbol is used. One that is used once can be replaced by its value at no cost.
/// A use under TRY counts twice, since the value's own errors must not be caught.
pub fn count_uses<'a>(exprs: impl IntoIterator<Item = &'a Expr>) -> HashMap<&'a Symbol, usize> {
    let mut uses = HashMap::new();
    let mut count = |part: &'a Expr| {
        if let Expr::Symbol(symbol) = part {
            *uses.entry(symbol).or_default() += 1;
        }
    };
    for expr in exprs {
        expr.walk(&mut |part| match part {
            Expr::Try(guarded) => guarded.walk(&mut count),
            other => count(other),
        });
    }
    uses
}

/// RemoveRedundantIdentityProjections.
pub fn remove_identity_projection(plan: &Plan, _: &mut Planner) -> Option<Plan> {
    keeps_every_column(plan).then(|| plan.input().clone())
}

pub fn keeps_every_column(plan: &Plan) -> bool {
    plan.is_identity() && plan.outputs.len() == plan.input().outputs.len()
}

/// InlineProjections.
pub fn inline_projections(plan: &Plan, _: &mut Planner) -> Option<Plan> {
    inline(plan)
}

fn inline(plan: &Plan) -> Option<Plan> {
    let (upper, lower) = (plan.assignments()?, plan.input().assignments()?);
    let source = plan.input().input();
    if plan.is_identity() && plan.input().is_identity() {
        return Some(plan.with_inputs(vec![source.clone()]));
    }
    let uses = count_uses(upper.iter().map(|(_, value)| value));
    let (inlined, mut kept): (Assignments, Assignments) = lower.iter().cloned().partition(|it| {
        let is_cheap = matches!(it.1, Expr::Symbol(_) | Expr::Literal(..));
        !is_identity(it) && uses.get(&it.0).is_some_and(|&uses| uses == 1 || is_cheap)
    });
    if inlined.is_empty() {
        return None;
    }
    let needed = inlined.iter().flat_map(|(_, value)| value.symbols()).unique();
    for symbol in needed.filter(|symbol| source.has_output(symbol)) {
        match assigned(&kept, &symbol) {
            None => kept.extend(identities([&symbol])),
            Some(value) if value.as_symbol() == Some(&symbol) => {}
            // The lower projection gives the symbol a new value, and the old one is wanted.
            Some(_) => return None,
        }
    }
    let values: HashMap<_, _> = inlined.into_iter().collect();
    let restate = |value: &Expr| value.clone().substitute(&|symbol| values.get(symbol).cloned());
    let input =
        if kept.iter().all(is_identity) { source.clone() } else { source.clone().project(kept) };
    Some(
        input.project(
            upper.iter().map(|(symbol, value)| (symbol.clone(), restate(value))).collect(),
        ),
    )
}

/// InlineProjectIntoFilter: a filter on a computed column tests the expression itself, and then the
/// column is known to be TRUE.
pub fn inline_projection_into_filter(plan: &Plan, _: &mut Planner) -> Option<Plan> {
    let (predicate, assignments) = (plan.predicate()?, plan.input().assignments()?);
    let uses = count_uses([predicate]);
    let value_of = |conjunct: &Expr| {
        let symbol = conjunct.as_symbol().filter(|symbol| uses[symbol] == 1)?;
        let value = assigned(assignments, symbol).filter(|value| value.as_symbol().is_none())?;
        let is_reassigned =
            |it: &Symbol| assigned(assignments, it).is_some_and(|new| new.as_symbol() != Some(it));
        value.uses_only(|it| !is_reassigned(it)).then(|| (symbol.clone(), value.clone()))
    };
    let inlined = predicate.conjuncts().into_iter().filter_map(value_of).collect_vec();
    if inlined.is_empty() {
        return None;
    }
    let is_inlined = |symbol: &Symbol| assigned(&inlined, symbol).is_some();
    let needed = inlined.iter().flat_map(|(_, value)| value.symbols()).collect_vec();
    let others = assignments.iter().filter(|(symbol, _)| !is_inlined(symbol)).cloned();
    let below = identities(&needed).into_iter().chain(others).unique_by(|(it, _)| it.clone());
    let above = plan
        .outputs
        .iter()
        .map(|it| (it.clone(), if is_inlined(it) { Expr::TRUE } else { it.into() }));
    let filtered = (plan.input().input().clone().project(below.collect()))
        .filter(conjunction([predicate.clone().inline(&inlined)]));
    Some(filtered.project(above.collect()))
}

/// MergeProjectWithValues.
pub fn merge_into_values(plan: &Plan, planner: &mut Planner) -> Option<Plan> {
    let assignments = plan.assignments()?;
    let Operator::Values { outputs, rows } = &plan.input().operator else { return None };
    let values = || assignments.iter().map(|(_, value)| value);
    let uses = count_uses(values());
    let can_copy = |column: usize| {
        uses.get(&outputs[column]).is_none_or(|&uses| uses == 1)
            || rows.iter().all(|row| is_deterministic(&row[column]))
    };
    let is_allowed = planner.properties.merge_project_with_values && plan.free_symbols().is_empty();
    if !is_allowed || !(0..outputs.len()).all(can_copy) {
        return None;
    }
    let project = |row: &Vec<Expr>| {
        let cells = outputs.iter().cloned().zip(row.clone()).collect_vec();
        values().map(|value| value.clone().inline(&cells)).collect()
    };
    Some(Plan::values(plan.outputs.clone(), rows.iter().map(project).collect()))
}

/// PushProjectionThroughUnion.
fn push_through_union(plan: &Plan, planner: &mut Planner) -> Option<Plan> {
    let (assignments, union) = (plan.assignments().filter(|it| computes(it))?, plan.input());
    let Operator::Union { sources, .. } = &union.operator else { return None };
    let branches = union.inputs.iter().zip(sources).map(|(input, sources)| {
        let own = restate(assignments.iter(), &union.outputs, sources, planner);
        let branch = input.clone().project(own);
        let columns = branch.outputs.clone();
        (branch, columns)
    });
    Some(Plan::union(plan.outputs.clone(), branches.collect()))
}

/// PushProjectionThroughExchange: values are computed by the senders.
fn push_through_exchange(plan: &Plan, planner: &mut Planner) -> Option<Plan> {
    let (assignments, below) = (plan.assignments().filter(|it| computes(it))?, plan.input());
    let Operator::Exchange(exchange) = &below.operator else { return None };
    let mut partitioning = exchange.partitioning.clone();
    let routed_by =
        partitioning.symbols_mut().into_iter().map(|it| it.clone()).unique().collect_vec();
    let (routed, computed): (Vec<_>, Vec<_>) =
        assignments.iter().partition(|(symbol, _)| routed_by.contains(symbol));
    if !routed.into_iter().all(is_identity) {
        return None;
    }
    let (mut inputs, mut sources) = (Vec::new(), Vec::new());
    for (input, columns) in below.inputs.iter().zip(&exchange.sources) {
        let source_of = |key| below.outputs.iter().position(|it| it == key).map(|it| &columns[it]);
        let keys = routed_by.iter().filter_map(source_of).collect_vec();
        let own = restate(computed.iter().copied(), &below.outputs, columns, planner);
        sources.push(keys.iter().copied().chain(own.iter().map(|(it, _)| it)).cloned().collect());
        inputs.push(input.clone().project([identities(keys.into_iter().unique()), own].concat()));
    }
    let outputs = routed_by.iter().chain(computed.iter().map(|(it, _)| it)).cloned().collect();
    let exchange = Exchange { outputs, sources, ..exchange.clone() };
    Some(Plan::new(Operator::Exchange(exchange), inputs).in_place_of(plan))
}

fn computes(assignments: &[(Symbol, Expr)]) -> bool {
    assignments.iter().any(|(_, value)| value.as_symbol().is_none())
}

/// The assignments for one input of a union, in which `sources` feed `outputs`.
fn restate<'a>(
    assignments: impl Iterator<Item = &'a (Symbol, Expr)>,
    outputs: &[Symbol],
    sources: &[Symbol],
    planner: &mut Planner,
) -> Assignments {
    let columns: HashMap<_, _> = outputs.iter().zip(sources).collect();
    let restated = assignments
        .map(|(_, value)| value.clone().substitute(&|it| columns.get(it).map(|&it| it.into())));
    restated.map(|value| (planner.symbols.allocate_for(&value), value)).collect()
}

/// PushProjectionThroughJoin: the inner join under this projection, with each value computed on the
/// side that it reads. It is used where a projection would stand in another rule's way.
pub fn push_below_join(plan: &Plan) -> Option<Plan> {
    let (assignments, below) = (plan.assignments()?, plan.input());
    let join = below.as_join().filter(|join| join.kind == JoinKind::Inner)?;
    let compared = join.compared_symbols();
    let mut sides = [Vec::new(), Vec::new()];
    for assignment @ (symbol, value) in assignments {
        if !is_deterministic(value) || (compared.contains(symbol) && !is_identity(assignment)) {
            return None;
        }
        sides[below.inputs.iter().position(|input| input.can_evaluate(value))?]
            .push(assignment.clone());
    }
    let projected: SymbolSet = plan.outputs.iter().cloned().collect();
    let [probe, build] = [0, 1].map(|side| {
        let input = &below.inputs[side];
        let keys = compared.iter().filter(|it| input.has_output(it) && !projected.contains(*it));
        let mut plan = input.clone().project([sides[side].clone(), identities(keys)].concat());
        while let Some(merged) = inline(&plan) {
            plan = merged;
        }
        plan
    });
    Some(join.clone().over_keeping(probe, build, |symbol| projected.contains(symbol)))
}
