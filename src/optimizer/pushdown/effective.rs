//! What is known to hold of every row of a plan: Trino's EffectivePredicateExtractor.

use std::rc::Rc;

use hashbrown::HashMap;
use itertools::Itertools;

use super::tidy;
use crate::functions::is_deterministic;
use crate::optimizer::expression::{Domains, Equalities, fold};
use crate::optimizer::rules::known_domains;
use crate::plan::{
    Domain, Exchange, Expr, Join, NodeId, Operator, Plan, Scan, Symbol, is_identity,
};

#[derive(Default)]
pub struct EffectivePredicates {
    /// Whether the values that a connector lists for a column count as known.
    asks_tables: bool,
    known: HashMap<NodeId, Rc<[Expr]>>,
}

impl EffectivePredicates {
    pub fn with_table_properties() -> Self {
        Self { asks_tables: true, ..Self::default() }
    }

    /// Deterministic conjuncts over the plan's outputs.
    pub fn of(&mut self, plan: &Plan) -> Rc<[Expr]> {
        if let Some(known) = self.known.get(&plan.id) {
            return known.clone();
        }
        let known: Rc<[Expr]> = tidy(self.derive(plan)).into();
        self.known.insert(plan.id, known.clone());
        known
    }

    /// Only the inputs of joins are asked about again, so only they are remembered.
    fn derive(&mut self, plan: &Plan) -> Vec<Expr> {
        match &plan.operator {
            Operator::Scan(scan) => self.of_scan(scan),
            Operator::Values { outputs, rows } => of_values(outputs, rows),
            Operator::Filter { predicate, .. } => {
                let own = predicate.conjuncts().into_iter().filter(|it| is_deterministic(it));
                let all = self.derive(plan.input()).into_iter().chain(own.cloned());
                Domains::of(&Expr::all(all)).into_predicate().into_conjuncts()
            }
            Operator::Project(assignments) => {
                let computed = assignments.iter().filter(|it| !is_identity(it)).collect_vec();
                // What was known of a symbol says nothing once the projection gives it a new value.
                let reassigned =
                    computed.iter().map(|(it, _)| it).filter(|it| plan.input().has_output(it));
                let reassigned = reassigned.collect_vec();
                let is_stale = |it: &Expr| !it.uses_only(|used| !reassigned.contains(&used));
                let stated = computed.iter().filter(|(_, value)| !is_stale(value));
                let stated = stated.map(|(symbol, value)| match value {
                    null if null.is_null_literal() => Expr::from(symbol).is_null(),
                    value => Expr::from(symbol).equals(value.clone()),
                });
                let below = self.derive(plan.input()).into_iter().filter(|it| !is_stale(it));
                restate(&stated.chain(below).collect_vec(), &plan.outputs)
            }
            Operator::Join(join) => self.of_join(plan, join),
            Operator::Aggregate(aggregate) if !aggregate.has_empty_set() => {
                restate(&self.derive(plan.input()), &aggregate.keys)
            }
            Operator::Unnest(_) | Operator::DistinctLimit { .. } => {
                restate(&self.derive(plan.input()), &plan.outputs)
            }
            Operator::Union { outputs, sources }
            | Operator::Exchange(Exchange { outputs, sources, .. }) => {
                let of_inputs = plan.inputs.iter().zip(sources).map(|(input, sources)| {
                    let renamed = outputs.iter().zip(sources).filter(|(to, from)| to != from);
                    let renamed = renamed.map(|(to, from)| Expr::from(to).equals(from.into()));
                    restate(&renamed.chain(self.derive(input)).collect_vec(), outputs)
                });
                let common = of_inputs.reduce(|mut common, next| {
                    common.retain(|conjunct| next.contains(conjunct));
                    common
                });
                common.unwrap_or_default()
            }
            Operator::SemiJoin(_) => self.of(plan.probe()).to_vec(),
            Operator::Sort { .. }
            | Operator::TopN { .. }
            | Operator::Limit { .. }
            | Operator::Window(_)
            | Operator::AssignUniqueId(_) => self.derive(plan.input()),
            _ => Vec::new(),
        }
    }

    fn of_scan(&self, scan: &Scan) -> Vec<Expr> {
        if !self.asks_tables {
            return Vec::new();
        }
        let known = known_domains(scan).into_iter();
        let columns = known.map(|(symbol, domain)| (symbol, domain.coarsened())).collect();
        Domains { columns, rest: Vec::new() }.into_predicate().into_conjuncts()
    }

    fn of_join(&mut self, plan: &Plan, join: &Join) -> Vec<Expr> {
        let [of_probe, of_build] = [plan.probe(), plan.build()].map(|side| self.of(side));
        let (pads_probe, pads_build) = (join.kind.keeps_build(), join.kind.keeps_probe());
        if !pads_probe && !pads_build {
            return restate(
                &[&of_probe[..], &of_build, &join.conditions()].concat(),
                &plan.outputs,
            );
        }
        let padded = [(plan.probe(), pads_probe), (plan.build(), pads_build)];
        let padded = padded.iter().filter(|(_, is_padded)| *is_padded).map(|(side, _)| *side);
        let padded = padded.collect_vec();
        let equalities = join.equalities().collect_vec();
        let mut known = Vec::new();
        for (conjuncts, is_padded) in
            [(&of_probe[..], pads_probe), (&of_build, pads_build), (&equalities, true)]
        {
            if is_padded {
                let kept =
                    conjuncts.iter().filter(|it| plan.can_evaluate(it) && !it.uses_no_symbol());
                known.extend(kept.map(|conjunct| or_padded(conjunct, &padded)));
            } else {
                known.extend(restate(conjuncts, &plan.outputs));
            }
        }
        known
    }
}

/// The conjunct holds of a row of an outer join, unless its columns were filled with NULLs.
fn or_padded(conjunct: &Expr, padded: &[&Plan]) -> Expr {
    let symbols = conjunct.symbols();
    let all_null = padded.iter().filter_map(|side| {
        let own = symbols.iter().filter(|symbol| side.has_output(symbol)).collect_vec();
        (!own.is_empty()).then(|| Expr::all(own.into_iter().map(|it| Expr::from(it).is_null())))
    });
    Expr::any([conjunct.clone()].into_iter().chain(all_null))
}

fn of_values(outputs: &[Symbol], rows: &[Vec<Expr>]) -> Vec<Expr> {
    let domains = outputs.iter().enumerate().filter_map(|(column, symbol)| {
        let cells = rows.iter().map(|row| fold(row[column].clone())).collect_vec();
        let values: Vec<_> = cells.iter().map(Expr::as_literal).collect::<Option<_>>()?;
        Some((symbol.clone(), Domain::of_values(values)?.coarsened()))
    });
    Domains { columns: domains.collect(), rest: Vec::new() }.into_predicate().into_conjuncts()
}

/// What the conjuncts say of these symbols.
fn restate(conjuncts: &[Expr], symbols: &[Symbol]) -> Vec<Expr> {
    let in_scope = &|symbol: &Symbol| symbols.contains(symbol);
    let equalities = Equalities::new(conjuncts);
    let others = Equalities::others(conjuncts).filter(|conjunct| is_deterministic(conjunct));
    let restated = others.filter_map(|conjunct| equalities.rewrite(conjunct, in_scope));
    restated.chain(equalities.split(in_scope).inside).collect()
}
