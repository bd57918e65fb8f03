//! Joins outer rows to a subquery whose conditions cannot all be lifted. What can be lifted is
//! joined first, and the nodes above that are then repeated above the join, once for each outer row.
//!
//! ```text
//! CorrelatedJoin                        Aggregate[by a.*, unique: count if non_null]
//!   a                                     LeftJoin[b.k = a.k]
//!   Aggregate[count]            =>          AssignUniqueId a
//!     Filter[b.k = a.k] b                   Project[non_null := true] b
//! ```

use itertools::Itertools;

use super::lift::{Lifted, Reach, first_rows_of_each, lift};
use crate::optimizer::cardinality::is_scalar;
use crate::optimizer::pass::Planner;
use crate::plan::{
    Aggregate, Expr, Join, JoinKind, Operator, Plan, SortKey, Symbol, SymbolAllocator, Type,
    Unnest, is_identity,
};

/// Outer rows, each beside the subquery's rows for it.
pub struct Paired {
    pub plan: Plan,
    /// Where the subquery's columns hold one of its rows. A LEFT join keeps other rows too.
    pub present: Expr,
    /// Whether those others are rows that a filter rejected, and not one row of NULLs.
    pub has_rejects: bool,
}

impl Paired {
    fn all_present(plan: Plan) -> Self {
        Self { plan, present: Expr::TRUE, has_rejects: false }
    }

    /// Evaluates `value` only on the subquery's own rows.
    pub fn guard(&self, value: Expr) -> Expr {
        if self.present == Expr::TRUE { value } else { value.only_if(self.present.clone()) }
    }
}

pub struct Pairer<'a> {
    symbols: &'a mut SymbolAllocator,
    reach: Reach,
}

impl<'a> Pairer<'a> {
    pub fn new(planner: &'a mut Planner, reach: Reach) -> Self {
        Self { symbols: &mut planner.symbols, reach }
    }

    /// Equal outer rows must be told apart, since each has its own answer.
    pub fn with_unique_id(&mut self, outer: Plan) -> Plan {
        if matches!(outer.operator, Operator::AssignUniqueId(_)) {
            return outer;
        }
        outer.then(Operator::AssignUniqueId(self.symbols.allocate("unique", Type::BigInt)))
    }

    /// `kind` is inner or left.
    pub fn pair(&mut self, outer: Plan, kind: JoinKind, subquery: &Plan) -> Option<Paired> {
        if !reads_no_table(subquery)
            && let Some(lifted) = lift(subquery, &outer, self.reach, self.symbols)
        {
            return Some(self.join_lifted(outer, kind, lifted));
        }
        match &subquery.operator {
            Operator::Values { outputs, rows } => Some(Paired::all_present(
                outer.extend(outputs.iter().cloned().zip(rows[0].clone()).collect()),
            )),
            Operator::Project(assignments) => {
                let paired = self.pair(outer, kind, subquery.input())?;
                let computed = assignments.iter().filter(|assignment| !is_identity(assignment));
                let added =
                    computed.map(|(symbol, value)| (symbol.clone(), paired.guard(value.clone())));
                let added = added.collect();
                Some(Paired { plan: paired.plan.assign(added), ..paired })
            }
            Operator::Filter { predicate, .. } => {
                let paired = self.pair(outer, kind, subquery.input())?;
                if kind == JoinKind::Inner {
                    return Some(Paired { plan: paired.plan.filter(predicate.clone()), ..paired });
                }
                let passes = self.symbols.allocate("non_null", Type::Boolean);
                let test = paired.guard(predicate.clone());
                let plan = paired.plan.extend(vec![(passes.clone(), test)]);
                Some(Paired { plan, present: Expr::Symbol(passes), has_rejects: true })
            }
            Operator::Unnest(unnest) => self.unnest_each(outer, kind, unnest, subquery.input()),
            Operator::Join(join) if join.kind == JoinKind::Inner && kind == JoinKind::Inner => {
                let probe = self.pair(outer, kind, subquery.probe())?;
                let paired = self.pair(probe.plan, kind, subquery.build())?;
                Some(Paired { plan: paired.plan.filter(Expr::all(join.conditions())), ..paired })
            }
            Operator::Aggregate(aggregate) if aggregate.empty_sets.is_none() => {
                self.aggregate_each(outer, kind, aggregate, subquery.input())
            }
            Operator::Limit { count, ties, .. } if ties.is_empty() => {
                self.limit_each(outer, kind, *count, &[], subquery.input())
            }
            Operator::TopN { count, order, .. } => {
                self.limit_each(outer, kind, *count, order, subquery.input())
            }
            Operator::Sort { .. } => self.pair(outer, kind, subquery.input()),
            _ => None,
        }
    }

    fn join_lifted(&mut self, outer: Plan, kind: JoinKind, lifted: Lifted) -> Paired {
        let (mut rows, mut present) = (lifted.plan, Expr::TRUE);
        if kind == JoinKind::Left {
            let non_null = self.symbols.allocate("non_null", Type::Boolean);
            present = (&non_null).into();
            rows = rows.extend(vec![(non_null, Expr::TRUE)]);
        }
        let plan = Join::new(kind, Vec::new(), Expr::all(lifted.conditions)).over(outer, rows);
        Paired { plan, present, has_rejects: false }
    }

    fn unnest_each(
        &mut self,
        outer: Plan,
        kind: JoinKind,
        unnest: &Unnest,
        input: &Plan,
    ) -> Option<Paired> {
        let Paired { plan, mut present, mut has_rejects } = self.pair(outer, kind, input)?;
        let passes_columns = !unnest.passed.is_empty();
        let mut unnest = Unnest { passed: plan.outputs.clone(), ..unnest.clone() };
        if kind == JoinKind::Left && !unnest.outer {
            unnest.outer = true;
            let ordinality = unnest
                .ordinality
                .get_or_insert_with(|| self.symbols.allocate("ordinality", Type::BigInt));
            present = Expr::all([present, !Expr::from(&*ordinality).is_null()]);
            // A row with an empty array is kept too, with the columns that it came with.
            has_rejects |= passes_columns || !is_scalar(input);
        }
        Some(Paired { plan: plan.then(Operator::Unnest(unnest)), present, has_rejects })
    }

    fn limit_each(
        &mut self,
        outer: Plan,
        kind: JoinKind,
        count: u64,
        order: &[SortKey],
        input: &Plan,
    ) -> Option<Paired> {
        let outer = self.with_unique_id(outer);
        let id = outer.outputs.last().cloned().into_iter().collect();
        let paired = self.pair(outer, kind, input).filter(|paired| !paired.has_rejects)?;
        Some(Paired {
            plan: first_rows_of_each(paired.plan, id, count, order.to_vec(), self.symbols),
            ..paired
        })
    }

    fn aggregate_each(
        &mut self,
        outer: Plan,
        kind: JoinKind,
        aggregate: &Aggregate,
        input: &Plan,
    ) -> Option<Paired> {
        // Without GROUP BY there is an answer even for an outer row that has no pair.
        let is_global = aggregate.keys.is_empty();
        let outer = self.with_unique_id(outer);
        let mut keys = [outer.outputs.as_slice(), &aggregate.keys].concat();
        let paired = self.pair(outer, if is_global { JoinKind::Left } else { kind }, input)?;
        let mut calls = aggregate.calls.clone();
        let ignores_padding =
            matches!(&calls[..], [(_, call)] if call.function == "bool_or" && call.mask.is_none());
        if paired.present == Expr::TRUE || (is_global && ignores_padding && !paired.has_rejects) {
            return Some(Paired::all_present(Aggregate::new(keys, calls).over(paired.plan)));
        }

        let mut masks = Vec::new();
        let mut mask_for = |test: Expr| {
            test.as_symbol().cloned().unwrap_or_else(|| {
                masks.push((self.symbols.allocate("mask", Type::Boolean), test));
                masks[masks.len() - 1].0.clone()
            })
        };
        let present = mask_for(paired.present.clone());
        for (_, call) in &mut calls {
            let own = call.mask.as_ref().map(|own| Expr::all([own.into(), paired.present.clone()]));
            call.mask = Some(own.map_or_else(|| present.clone(), &mut mask_for));
        }
        let rows = paired.plan.extend(masks);
        if is_global {
            return Some(Paired::all_present(Aggregate::new(keys, calls).over(rows)));
        }
        // An outer row without a group still has a count, of 0, which must show as NULL.
        keys.push(present.clone());
        let guard = |(it, _): &(Symbol, _)| (it.clone(), Expr::from(it).only_if((&present).into()));
        let guarded = calls.iter().map(guard).collect_vec();
        let plan = Aggregate::new(keys, calls).over(rows).assign(guarded);
        Some(Paired { plan, present: Expr::Symbol(present), has_rejects: paired.has_rejects })
    }
}

/// Whether the plan computes its rows from one row of constants, so that no join is needed.
fn reads_no_table(plan: &Plan) -> bool {
    match &plan.operator {
        Operator::Values { rows, .. } => rows.len() == 1,
        Operator::Project(_) | Operator::Unnest(_) => reads_no_table(plan.input()),
        _ => false,
    }
}
