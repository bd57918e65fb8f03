//! Drops the columns that nothing reads, and the nodes that only made them.

use hashbrown::HashSet;

use super::projections::{identities, project};
use crate::plan::{Expr, Operator, Plan, Symbol};

type Needed = HashSet<Symbol>;

pub fn prune_columns(plan: &Plan) -> Plan {
    Pruner { trims_row_keys: false }.prune(plan, &Needed::new())
}

/// The first pruning. A correlated subquery groups by a row id and every outer column; Trino prunes
/// the outer query before it makes that grouping, and never prunes keys afterwards.
pub fn prune_columns_and_row_keys(plan: &Plan) -> Plan {
    Pruner { trims_row_keys: true }.prune(plan, &Needed::new())
}

#[derive(Clone, Copy)]
struct Pruner {
    trims_row_keys: bool,
}

impl Pruner {
    /// The plan without the outputs that are not needed, as far as its root can drop them.
    fn prune(self, plan: &Plan, needed: &Needed) -> Plan {
        let mut operator = plan.operator.clone();
        if self.trims_row_keys {
            trim_row_keys(&mut operator, plan, needed);
        }
        if !drop_unneeded(&mut operator, needed) {
            return self.prune(plan.input(), needed);
        }
        if let Operator::Aggregate(aggregate) = &operator
            && aggregate.keys.is_empty()
            && aggregate.calls.is_empty()
        {
            return Plan::new(
                Operator::Values { outputs: Vec::new(), rows: vec![Vec::new()] },
                Vec::new(),
            );
        }
        let mut read = symbols_read(&mut operator);
        if let Operator::Project(assignments) = operator {
            return project(self.prune(plan.input(), &read), assignments);
        }
        let passed = plan.outputs.iter().filter(|symbol| needed.contains(*symbol));
        read.extend(passed.cloned());
        Plan::new(operator, plan.inputs.iter().map(|input| self.narrow(input, &read)).collect())
    }

    /// The plan with no outputs but the needed ones.
    fn narrow(self, plan: &Plan, needed: &Needed) -> Plan {
        let plan = self.prune(plan, needed);
        let kept = identities(plan.outputs.iter().filter(|symbol| needed.contains(*symbol)));
        project(plan, kept)
    }
}

/// Removes the operator's own unneeded outputs. False if it is then of no use.
fn drop_unneeded(operator: &mut Operator, needed: &Needed) -> bool {
    fn retain_columns<T>(outputs: &mut Vec<Symbol>, rows: &mut [Vec<T>], needed: &Needed) {
        for row in rows {
            let mut outputs = outputs.iter();
            row.retain(|_| outputs.next().is_some_and(|symbol| needed.contains(symbol)));
        }
        outputs.retain(|symbol| needed.contains(symbol));
    }
    let is_needed = |symbol: &Symbol| needed.contains(symbol);
    match operator {
        Operator::Scan(scan) => scan.columns.retain(|(symbol, _)| is_needed(symbol)),
        Operator::Values { outputs, rows } => retain_columns(outputs, rows, needed),
        Operator::Union { outputs, sources } => retain_columns(outputs, sources, needed),
        Operator::Exchange(exchange) => {
            let mut needed = needed.clone();
            needed.extend(exchange.partitioning.symbols_mut().into_iter().map(|key| key.clone()));
            retain_columns(&mut exchange.outputs, &mut exchange.sources, &needed);
        }
        Operator::Project(assignments) => assignments.retain(|(symbol, _)| is_needed(symbol)),
        Operator::Join(join) => join.outputs.retain(is_needed),
        Operator::Aggregate(aggregate) => aggregate.calls.retain(|(symbol, _)| is_needed(symbol)),
        Operator::GroupId(group) => group.passed.retain(is_needed),
        Operator::Unnest(unnest) => {
            unnest.passed.retain(is_needed);
            unnest.ordinality.take_if(|symbol| !is_needed(symbol));
        }
        Operator::Window(window) => {
            window.calls.retain(|(symbol, _)| is_needed(symbol));
            return !window.calls.is_empty();
        }
        Operator::SemiJoin(join) => return is_needed(&join.matched),
        Operator::AssignUniqueId(added) | Operator::MarkDistinct { marker: added, .. } => {
            return is_needed(added);
        }
        _ => {}
    }
    true
}

fn symbols_read(operator: &mut Operator) -> Needed {
    let mut read: Needed =
        operator.arguments_mut().into_iter().map(|symbol| symbol.clone()).collect();
    for expr in operator.expressions_mut() {
        expr.walk(&mut |part| read.extend(part.as_symbol().cloned()));
    }
    read
}

/// Drops the grouping keys that a row id determines, unless they are needed or correlated.
fn trim_row_keys(operator: &mut Operator, plan: &Plan, needed: &Needed) {
    let Operator::Aggregate(aggregate) = operator else { return };
    let mut correlated = Needed::new();
    for node in std::iter::successors(Some(plan.input()), |node| node.inputs.first()) {
        match &node.operator {
            Operator::AssignUniqueId(id) if aggregate.keys.contains(id) => {
                let row = &node.input().outputs;
                return aggregate.keys.retain(|key| {
                    !row.contains(key) || needed.contains(key) || correlated.contains(key)
                });
            }
            Operator::Join(join) => correlated.extend(Expr::all(join.conditions()).symbols()),
            Operator::Project(_)
            | Operator::Filter { .. }
            | Operator::Aggregate(_)
            | Operator::Unnest(_) => {}
            _ => return,
        }
    }
}
