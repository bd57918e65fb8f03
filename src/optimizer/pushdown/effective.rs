//! What holds for every row of a plan: Trino's EffectivePredicateExtractor.

use hashbrown::HashMap;
use itertools::Itertools;

use crate::functions::is_deterministic;
use crate::optimizer::expression::{Domain, Equalities, conjunction};
use crate::plan::{Comparison, Expr, Join, JoinKind, NodeId, Operator, Plan, Symbol};

/// Past this many values, a column of VALUES is described by its range.
const MAX_LISTED_VALUES: usize = 32;

#[derive(Default)]
pub struct EffectivePredicates(HashMap<NodeId, Vec<Expr>>);

impl EffectivePredicates {
    /// Deterministic conjuncts over the plan's outputs. An equality that comes from a projection
    /// also stands for two NULLs, so it is of use only where a join rules those out.
    pub fn of(&mut self, plan: &Plan) -> Vec<Expr> {
        if let Some(known) = self.0.get(&plan.id) {
            return known.clone();
        }
        let conjuncts = conjunction(self.derive(plan)).into_conjuncts();
        self.0.insert(plan.id, conjuncts.clone());
        conjuncts
    }

    /// The symbol's value, if it is the same in every row.
    pub fn constant(&mut self, plan: &Plan, symbol: &Symbol) -> Option<Expr> {
        self.of(plan).into_iter().find_map(|conjunct| match conjunct {
            Expr::Compare { op: Comparison::Equal, left, right }
                if left.as_symbol() == Some(symbol) =>
            {
                Some(Expr::Literal(right.as_literal()?.clone(), symbol.ty().clone()))
            }
            _ => None,
        })
    }

    fn derive(&mut self, plan: &Plan) -> Vec<Expr> {
        match &plan.operator {
            Operator::Scan(scan) => {
                let absorbed = scan.absorbed.iter().filter(|it| plan.outputs.contains(&it.symbol));
                absorbed.map(|absorbed| absorbed.predicate.clone()).collect()
            }
            Operator::Values { outputs, rows } => {
                let columns = outputs.iter().enumerate().filter_map(|(column, symbol)| {
                    let values: Vec<_> =
                        rows.iter().map(|row| row[column].as_literal()).collect::<Option<_>>()?;
                    Some(Domain::of_values(values)?.coarsened(MAX_LISTED_VALUES).predicate(symbol))
                });
                columns.collect()
            }
            Operator::Filter { predicate, .. } => {
                let own = predicate.clone().into_conjuncts().into_iter().filter(is_deterministic);
                own.chain(self.of(plan.input())).collect()
            }
            Operator::Project(assignments) => {
                let defined = assignments
                    .iter()
                    .filter(|(symbol, value)| {
                        value.as_symbol() != Some(symbol) && is_deterministic(value)
                    })
                    .map(|(symbol, value)| Expr::from(symbol).equals(value.clone()));
                restate(defined.chain(self.of(plan.input())).collect(), &plan.outputs)
            }
            Operator::Join(join) => self.of_join(plan, join),
            Operator::Union { outputs, sources } => {
                let branches = plan.inputs.iter().zip(sources).map(|(input, source)| {
                    let renames = outputs.iter().zip(source);
                    let renames =
                        renames.map(|(output, source)| Expr::from(output).equals(source.into()));
                    restate(renames.chain(self.of(input)).collect(), outputs)
                });
                let common = branches.reduce(|mut common, branch| {
                    common.retain(|conjunct| branch.contains(conjunct));
                    common
                });
                common.unwrap_or_default()
            }
            // These make up a row when their input has none.
            Operator::Aggregate(aggregate)
                if aggregate.keys.is_empty() || aggregate.empty_sets.is_some() =>
            {
                Vec::new()
            }
            Operator::EnforceSingleRow | Operator::GroupId(_) => Vec::new(),
            _ => restate(self.of(plan.input()), &plan.outputs),
        }
    }

    fn of_join(&mut self, plan: &Plan, join: &Join) -> Vec<Expr> {
        if join.kind == JoinKind::Inner {
            let own = join.conditions().into_iter().filter(is_deterministic).collect();
            return restate(
                [self.of(plan.probe()), self.of(plan.build()), own].concat(),
                &plan.outputs,
            );
        }
        let sides = plan.inputs.iter().zip([join.kind.keeps_build(), join.kind.keeps_probe()]);
        let conjuncts = sides.flat_map(|(input, may_be_missing)| {
            let known = restate(self.of(input), &plan.outputs).into_iter();
            known.filter_map(
                move |known| if may_be_missing { or_missing(known) } else { Some(known) },
            )
        });
        conjuncts.collect()
    }
}

/// As much of the conjuncts as can be said over these symbols.
fn restate(conjuncts: Vec<Expr>, symbols: &[Symbol]) -> Vec<Expr> {
    let equalities = Equalities::new(&conjuncts);
    let others = Equalities::others(&conjuncts).filter_map(|it| equalities.rewrite(it, symbols));
    others.chain(equalities.split(symbols).inside).collect_vec()
}

/// Weakens a conjunct so that it also holds for the NULLs that an outer join fills in.
fn or_missing(conjunct: Expr) -> Option<Expr> {
    let symbols = conjunct.symbols();
    let missing = Expr::all(symbols.iter().map(|symbol| Expr::IsNull(Box::new(symbol.into()))));
    (!symbols.is_empty()).then(|| Expr::any([conjunct, missing]))
}
