//! Gives one name to symbols that always have one value: Trino's UnaliasSymbolReferences.

use std::hash::Hash;

use hashbrown::HashMap;
use itertools::Itertools;

use super::expression::fold;
use crate::functions::is_deterministic;
use crate::plan::{Expr, JoinKind, Operator, Plan, Symbol, Type};

pub fn unalias_symbols(plan: &Plan) -> Plan {
    let mut aliases = Aliases::default();
    plan.map_nodes(&mut |node| node.with_operator(aliases.rename(node.operator.clone())))
}

/// Each alias with its original. An alias holds from the node that shows it, upwards.
#[derive(Default)]
struct Aliases(HashMap<Symbol, Symbol>);

impl Aliases {
    fn original(&self, symbol: &Symbol) -> Symbol {
        self.0.get(symbol).map_or_else(|| symbol.clone(), |next| self.original(next))
    }

    fn add(&mut self, alias: &Symbol, original: &Symbol) {
        let (alias, original) = (self.original(alias), self.original(original));
        if alias != original && alias.ty() == original.ty() {
            self.0.insert(alias, original);
        }
    }

    fn rename(&mut self, mut operator: Operator) -> Operator {
        for symbol in operator.arguments_mut() {
            *symbol = self.original(symbol);
        }
        for expr in operator.expressions_mut() {
            let original = |symbol: &Symbol| Some(Expr::Symbol(self.original(symbol)));
            *expr = std::mem::replace(expr, Expr::TRUE).substitute(&original);
        }
        match &mut operator {
            Operator::Project(assignments) => {
                for (symbol, value) in assignments.iter_mut() {
                    // The column of a USING join coalesces two keys, which may now be one.
                    if let Expr::Coalesce(_) = value {
                        *value = fold(value.clone());
                    }
                    value.as_symbol().inspect(|source| self.add(symbol, source));
                }
                self.merge_repeats(assignments, is_deterministic);
            }
            Operator::Aggregate(aggregate) => {
                dedup(&mut aggregate.keys);
                self.merge_repeats(&mut aggregate.calls, |_| true);
            }
            Operator::Join(join) => {
                dedup(&mut join.criteria);
                // Equal numbers can still differ in the sign of a zero.
                let is_exact = |key: &Symbol| {
                    !matches!(key.ty(), Type::Real | Type::Double | Type::Array(_) | Type::Row(_))
                };
                for (probe, build) in &join.criteria {
                    if join.kind == JoinKind::Inner && is_exact(probe) {
                        self.add(build, probe);
                    }
                }
                join.outputs =
                    join.outputs.iter().map(|symbol| self.original(symbol)).unique().collect();
            }
            Operator::GroupId(group) => dedup(&mut group.passed),
            Operator::Unnest(unnest) => dedup(&mut unnest.passed),
            Operator::DistinctLimit { keys, .. } | Operator::MarkDistinct { keys, .. } => {
                dedup(keys)
            }
            _ => {}
        }
        operator
    }

    /// Keeps one of each group of definitions that say the same.
    fn merge_repeats<T: Clone + Eq + Hash>(
        &mut self,
        definitions: &mut Vec<(Symbol, T)>,
        is_stable: fn(&T) -> bool,
    ) {
        let mut firsts = HashMap::new();
        for (symbol, value) in definitions.iter().filter(|(_, value)| is_stable(value)) {
            self.add(symbol, firsts.entry(value).or_insert(symbol));
        }
        drop(firsts);
        let renamed = definitions.drain(..).map(|(symbol, value)| (self.original(&symbol), value));
        *definitions = renamed.unique_by(|(symbol, _)| symbol.clone()).collect();
    }
}

fn dedup<T: Clone + Eq + Hash>(items: &mut Vec<T>) {
    *items = items.drain(..).unique().collect();
}
