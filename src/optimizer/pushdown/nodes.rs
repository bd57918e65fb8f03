//! Which conjuncts pass through each kind of node.

use itertools::{Either, Itertools};

use super::Pushdown;
use crate::functions::is_deterministic;
use crate::optimizer::expression::{Equalities, conjunction, fold};
use crate::optimizer::projections::{assigned, can_inline};
use crate::plan::{Expr, Operator, Plan, Symbol};

impl Pushdown<'_> {
    /// The plan, filtered by these conjuncts. It may output more symbols than before.
    pub(super) fn push(&mut self, plan: &Plan, conjuncts: Vec<Expr>) -> Plan {
        let conjuncts = conjunction(conjuncts).into_conjuncts();
        let (below, above) = match &plan.operator {
            Operator::Join(join) => return self.push_into_join(plan, join, conjuncts),
            Operator::SemiJoin(join) => return self.push_into_semi_join(plan, join, conjuncts),
            Operator::Filter { predicate, .. } => {
                return self.push(plan.input(), [vec![predicate.clone()], conjuncts].concat());
            }
            Operator::Union { outputs, sources } => {
                let inputs = plan.inputs.iter().zip(sources).map(|(input, source)| {
                    let rename = |symbol: &Symbol| {
                        outputs
                            .iter()
                            .position(|output| output == symbol)
                            .map(|at| (&source[at]).into())
                    };
                    let renamed =
                        conjuncts.iter().map(|conjunct| conjunct.clone().substitute(&rename));
                    self.push(input, renamed.collect())
                });
                return plan.with_inputs(inputs.collect());
            }
            Operator::Project(assignments) => {
                divide(conjuncts, |conjunct| inline(conjunct, assignments))
            }
            Operator::Sort { .. } | Operator::Exchange(_) => (conjuncts, Vec::new()),
            Operator::Aggregate(aggregate)
                if !aggregate.keys.is_empty() && aggregate.empty_sets.is_none() =>
            {
                divide_by_scope(conjuncts, &aggregate.keys)
            }
            Operator::GroupId(group) => divide(conjuncts, |conjunct| {
                let in_every_set = |key| group.sets.iter().all(|set| set.contains(key));
                let common = group.keys.iter().filter(|(key, _)| in_every_set(key));
                let renames =
                    common.map(|(key, source)| (key.clone(), source.into())).collect_vec();
                let keys = renames.iter().map(|(key, _)| key.clone()).collect_vec();
                inline(&only_over(conjunct, &keys)?, &renames)
            }),
            Operator::Window(window) => divide(conjuncts, |it| only_over(it, &window.partition)),
            Operator::MarkDistinct { keys, .. } => divide(conjuncts, |it| only_over(it, keys)),
            Operator::Unnest(unnest) => divide(conjuncts, |it| only_over(it, &unnest.passed)),
            Operator::AssignUniqueId(_) => {
                divide(conjuncts, |it| only_over(it, &plan.input().outputs))
            }
            _ => (Vec::new(), conjuncts),
        };
        let mut below = Some(below);
        plan.map_inputs(|input| self.push(input, below.take().unwrap_or_default()))
            .filter(conjunction(above))
    }
}

/// The conjuncts that `lower` can restate for the input, and the rest.
fn divide(conjuncts: Vec<Expr>, lower: impl Fn(&Expr) -> Option<Expr>) -> (Vec<Expr>, Vec<Expr>) {
    conjuncts.into_iter().partition_map(|conjunct| match lower(&conjunct) {
        Some(lowered) => Either::Left(lowered),
        None => Either::Right(conjunct),
    })
}

/// What can be said over `scope` alone, with the help of the equalities, and the rest.
pub(super) fn divide_by_scope(conjuncts: Vec<Expr>, scope: &[Symbol]) -> (Vec<Expr>, Vec<Expr>) {
    let equalities = Equalities::new(&conjuncts);
    let (mut inside, mut rest) =
        divide(Equalities::others(&conjuncts).cloned().collect(), |conjunct| {
            equalities.rewrite(conjunct, scope).filter(is_deterministic)
        });
    let split = equalities.split(scope);
    inside.extend(split.inside);
    rest.extend(split.outside.into_iter().chain(split.across));
    (inside, rest)
}

fn only_over(conjunct: &Expr, symbols: &[Symbol]) -> Option<Expr> {
    (conjunct.uses_only(symbols) && is_deterministic(conjunct)).then(|| conjunct.clone())
}

fn inline(conjunct: &Expr, assignments: &[(Symbol, Expr)]) -> Option<Expr> {
    let is_stable = |symbol| assigned(assignments, symbol).is_none_or(is_deterministic);
    (conjunct.symbols().iter().all(is_stable) && can_inline([conjunct], assignments)).then(|| {
        fold(conjunct.clone().substitute(&|symbol| assigned(assignments, symbol).cloned()))
    })
}
