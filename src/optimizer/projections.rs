//! Merging projections, and moving them below joins.

use hashbrown::HashMap;
use itertools::Itertools;

use crate::functions::is_deterministic;
use crate::plan::{Expr, Join, JoinKind, Operator, Plan, Symbol};

pub fn assigned<'a>(assignments: &'a [(Symbol, Expr)], symbol: &Symbol) -> Option<&'a Expr> {
    assignments.iter().find(|(assigned, _)| assigned == symbol).map(|(_, value)| value)
}

/// Whether the assignments can be written into these expressions without working anything out
/// twice, and without a TRY catching their errors.
pub fn can_inline<'a>(
    users: impl IntoIterator<Item = &'a Expr>,
    assignments: &[(Symbol, Expr)],
) -> bool {
    let mut uses: HashMap<Symbol, usize> = HashMap::new();
    for user in users {
        user.walk(&mut |part| match part {
            Expr::Symbol(symbol) => *uses.entry(symbol.clone()).or_default() += 1,
            Expr::Try(_) => uses.extend(part.symbols().into_iter().map(|symbol| (symbol, 1))),
            _ => {}
        });
    }
    assignments.iter().all(|(symbol, value)| {
        matches!(value, Expr::Symbol(_) | Expr::Literal(..))
            || uses.get(symbol).is_none_or(|uses| *uses == 1)
    })
}

/// A projection, merged into the one below it, or left out if it changes nothing: Trino's
/// InlineProjections and RemoveRedundantIdentityProjections.
pub fn project(input: Plan, assignments: Vec<(Symbol, Expr)>) -> Plan {
    let is_identity = assignments.iter().all(|(symbol, value)| value.as_symbol() == Some(symbol));
    if is_identity && assignments.len() == input.outputs.len() {
        return input;
    }
    match &input.operator {
        Operator::Project(inner)
            if can_inline(assignments.iter().map(|(_, value)| value), inner) =>
        {
            project(input.input().clone(), inlined(assignments, inner))
        }
        _ => input.project(assignments),
    }
}

fn inlined(outer: Vec<(Symbol, Expr)>, inner: &[(Symbol, Expr)]) -> Vec<(Symbol, Expr)> {
    let lookup = |symbol: &Symbol| assigned(inner, symbol).cloned();
    outer.into_iter().map(|(symbol, value)| (symbol, value.substitute(&lookup))).collect()
}

pub fn identities<'a>(symbols: impl IntoIterator<Item = &'a Symbol>) -> Vec<(Symbol, Expr)> {
    symbols.into_iter().map(|symbol| (symbol.clone(), symbol.into())).collect()
}

/// Trino's MergeProjectWithValues.
pub fn merge_into_values(plan: &Plan) -> Option<Plan> {
    let Operator::Project(assignments) = &plan.operator else { return None };
    let Operator::Values { outputs, rows } = &plan.input().operator else { return None };
    if !rows.iter().flatten().all(|cell| cell.as_literal().is_some()) {
        return None;
    }
    let rows = rows.iter().map(|row| {
        let cells = outputs.iter().cloned().zip(row.iter().cloned()).collect_vec();
        inlined(assignments.clone(), &cells).into_iter().map(|(_, value)| value).collect()
    });
    Some(Plan::new(
        Operator::Values { outputs: plan.outputs.clone(), rows: rows.collect() },
        Vec::new(),
    ))
}

/// The inner join under a projection, with each assignment made on the one side that it uses:
/// Trino's PushProjectionThroughJoin.
pub fn push_below_join(plan: &Plan) -> Option<Plan> {
    let Operator::Project(assignments) = &plan.operator else { return None };
    let Operator::Join(join @ Join { kind: JoinKind::Inner, .. }) = &plan.input().operator else {
        return None;
    };
    let inputs = &plan.input().inputs;
    let mut sides = [Vec::new(), Vec::new()];
    let keys = identities(&Expr::all(join.conditions()).symbols());
    for (symbol, value) in assignments.iter().chain(&keys).unique() {
        let side = inputs.iter().position(|input| value.uses_only(&input.outputs));
        sides[side.filter(|_| is_deterministic(value))?].push((symbol.clone(), value.clone()));
    }
    let inputs = inputs.iter().zip(sides).map(|(input, side)| project(input.clone(), side));
    let join = Join { outputs: plan.outputs.clone(), ..join.clone() };
    Some(Plan::new(Operator::Join(join), inputs.collect()))
}
