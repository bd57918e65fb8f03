//! Turns a subquery that runs once for each outer row into a join.
//!
//! The first choice is to lift its correlated conditions to its top, where they become the join's
//! condition (Trino's `PlanNodeDecorrelator`). A node that they cannot pass, such as a global
//! aggregation, moves above the join instead.

use hashbrown::HashSet;
use itertools::Itertools;

use super::aggregate::aggregate;
use super::coerce::coerces_to;
use super::conditional::if_else;
use super::correlation::{expressions, has_at_most_one_row, has_one_row};
use super::scope::Relation;
use super::state::Binder;
use super::subquery::unsupported_correlation;
use super::window::over_partition;
use crate::error::Result;
use crate::functions::is_deterministic;
use crate::plan::{
    Aggregate, Comparison, Expr, Join, JoinKind, Operator, Plan, SortKey, Symbol, Type, Unnest,
    Window,
};

/// A subquery without its correlated conditions, and those conditions.
pub(super) struct Lifted {
    pub plan: Plan,
    pub conditions: Vec<Expr>,
}

impl Lifted {
    /// The subquery's own columns that the conditions use.
    pub fn keys(&self) -> Vec<Symbol> {
        let used: HashSet<Symbol> = self.conditions.iter().flat_map(Expr::symbols).collect();
        self.plan.outputs.iter().filter(|symbol| used.contains(*symbol)).cloned().collect()
    }

    /// Whether the conditions leave this column one value for each outer row.
    pub fn fixes(&self, key: &Symbol) -> bool {
        let is_key = |side: &Expr| match side {
            Expr::Cast { value, ty, .. } => {
                value.as_symbol() == Some(key) && is_injective(key.ty(), ty)
            }
            other => other.as_symbol() == Some(key),
        };
        let is_outer = |side: &Expr| {
            is_deterministic(side)
                && side.symbols().iter().all(|used| !self.plan.outputs.contains(used))
        };
        self.conditions.iter().any(|condition| {
            matches!(condition, Expr::Compare { op: Comparison::Equal, left, right }
                if is_key(left) && is_outer(right) || is_key(right) && is_outer(left))
        })
    }
}

fn is_injective(from: &Type, to: &Type) -> bool {
    let may_round =
        to.is_floating() && !matches!((from, to), (Type::Integer | Type::Real, Type::Double));
    coerces_to(from, to) && !may_round
}

/// Outer rows, each beside the subquery's rows for it.
pub(super) struct Paired {
    pub plan: Plan,
    /// Where the subquery's columns hold one of its rows. A left join keeps other rows too.
    pub present: Expr,
    /// Whether those others are rows that a filter rejected, and not one row of nulls.
    pub has_rejects: bool,
}

impl Paired {
    /// Evaluates `value` only on the subquery's own rows.
    pub fn guard(&self, value: Expr) -> Expr {
        if self.present == Expr::TRUE {
            return value;
        }
        let null = Expr::null(value.ty());
        if_else(self.present.clone(), value, null)
    }

    /// Like [`Self::guard`] for a column, which is null already unless there are rejects.
    pub fn column(&self, symbol: &Symbol) -> Expr {
        if self.has_rejects { self.guard(symbol.into()) } else { symbol.into() }
    }
}

impl Binder<'_> {
    pub(super) fn lift(&mut self, plan: &Plan, outer: &HashSet<Symbol>) -> Option<Lifted> {
        let is_correlated =
            |expr: &Expr| expr.symbols().iter().any(|symbol| outer.contains(symbol));
        let mut inputs: Vec<Lifted> =
            plan.inputs.iter().map(|input| self.lift(input, outer)).collect::<Option<_>>()?;
        let own = expressions(&plan.operator);
        let correlates = own.iter().any(|expr| is_correlated(expr));
        if !correlates && inputs.iter().all(|input| input.conditions.is_empty()) {
            return Some(Lifted { plan: plan.clone(), conditions: Vec::new() });
        }
        let split = || -> (Vec<_>, Vec<_>) {
            own.iter().flat_map(|&expr| expr.clone().into_conjuncts()).partition(is_correlated)
        };
        let source = inputs.remove(0);
        let (keys, build) = (source.keys(), inputs.pop());
        let are_fixed =
            |exempt: &[Symbol]| keys.iter().all(|key| exempt.contains(key) || source.fixes(key));
        let with_keys =
            |symbols: &[Symbol]| symbols.iter().chain(&keys).unique().cloned().collect_vec();
        let (input, mut conditions) = (source.plan.clone(), source.conditions.clone());
        let plan = match (&plan.operator, build) {
            (Operator::Filter { .. }, _) => {
                let (lifted, kept) = split();
                conditions.extend(lifted);
                input.filter(Expr::all(kept))
            }
            (Operator::Join(Join { kind: JoinKind::Inner, .. }), Some(build)) => {
                let (lifted, kept) = split();
                conditions.extend(build.conditions.into_iter().chain(lifted));
                Join::plan(JoinKind::Inner, input, build.plan, Expr::all(kept))
            }
            _ if correlates => return None,
            (_, Some(build)) if !build.conditions.is_empty() => return None,
            (Operator::Join(Join { kind: JoinKind::Left, filter, .. }), Some(build)) => {
                Join::plan(JoinKind::Left, input, build.plan, Expr::all(filter.clone()))
            }
            (Operator::SemiJoin(_), Some(build)) => plan.with_inputs(vec![input, build.plan]),
            // The binder marks only by a unique id, so the conditions keep or drop whole groups.
            (
                Operator::Sort { .. } | Operator::AssignUniqueId(_) | Operator::MarkDistinct { .. },
                _,
            ) => plan.with_inputs(vec![input]),
            (Operator::Project(assignments), _) => {
                let added = keys
                    .iter()
                    .filter(|key| !plan.outputs.contains(key))
                    .map(|key| (key.clone(), key.into()));
                input.project(assignments.iter().cloned().chain(added).collect())
            }
            (Operator::Unnest(unnest), _) => input.then(Operator::Unnest(Unnest {
                passed: with_keys(&unnest.passed),
                ..unnest.clone()
            })),
            (Operator::Aggregate(Aggregate { keys: groups, calls, empty_sets: None, .. }), _)
                if !groups.is_empty() && are_fixed(groups) =>
            {
                aggregate(input, with_keys(groups), calls.clone())
            }
            (Operator::Window(window), _) if are_fixed(&window.partition) => {
                input.then(Operator::Window(Window {
                    partition: with_keys(&window.partition),
                    ..window.clone()
                }))
            }
            (Operator::Limit { count, ties, .. }, _) if are_fixed(&[]) => {
                self.limit_each(input, keys.clone(), *count, ties)
            }
            _ => return None,
        };
        Some(Lifted { plan, conditions })
    }

    /// LIMIT for each value of `partition`.
    fn limit_each(
        &mut self,
        plan: Plan,
        partition: Vec<Symbol>,
        count: u64,
        ties: &[SortKey],
    ) -> Plan {
        let (plan, order) = match &plan.operator {
            Operator::Sort { order, .. } => (plan.input().clone(), order.clone()),
            _ => (plan, Vec::new()),
        };
        let function = if ties.is_empty() { "row_number" } else { "rank" };
        let number = self.symbols.allocate(function, Type::BigInt);
        let is_kept =
            Expr::from(&number).compare(Comparison::LessOrEqual, Expr::bigint(count as i64));
        let calls = vec![(number, over_partition(function, Vec::new()))];
        plan.then(Operator::Window(Window { partition, order, calls })).filter(is_kept)
    }

    /// Joins `outer` to a subquery that may use its columns. `kind` is inner or left.
    pub(super) fn pair(&mut self, outer: Plan, kind: JoinKind, subquery: &Plan) -> Result<Paired> {
        if !reads_no_table(subquery)
            && let Some(lifted) = self.lift(subquery, &outer.outputs.iter().cloned().collect())
        {
            return Ok(self.join_lifted(outer, kind, lifted));
        }
        match &subquery.operator {
            Operator::Values { outputs, rows } => {
                let plan = outer.extend(outputs.iter().cloned().zip(rows[0].clone()).collect());
                Ok(Paired { plan, present: Expr::TRUE, has_rejects: false })
            }
            Operator::Project(assignments) => {
                let paired = self.pair(outer, kind, subquery.input())?;
                let added = (assignments.iter())
                    .filter(|(symbol, value)| value.as_symbol() != Some(symbol))
                    .map(|(symbol, value)| (symbol.clone(), paired.guard(value.clone())))
                    .collect();
                Ok(Paired { plan: paired.plan.extend(added), ..paired })
            }
            Operator::Filter { predicate, .. } => {
                let paired = self.pair(outer, kind, subquery.input())?;
                if kind == JoinKind::Inner {
                    return Ok(Paired { plan: paired.plan.filter(predicate.clone()), ..paired });
                }
                let passes = self.symbols.allocate("non_null", Type::Boolean);
                let assignment = (passes.clone(), paired.guard(predicate.clone()));
                Ok(Paired {
                    plan: paired.plan.extend(vec![assignment]),
                    present: Expr::Symbol(passes),
                    has_rejects: true,
                })
            }
            Operator::Unnest(unnest) => {
                let mut paired = self.pair(outer, kind, subquery.input())?;
                // Each of several rows may have an empty array, and is then kept.
                paired.has_rejects |= kind == JoinKind::Left && !has_one_row(subquery.input());
                Ok(self.unnest_each(paired, kind, unnest))
            }
            Operator::Join(join) if join.kind == JoinKind::Inner && kind == JoinKind::Inner => {
                let probe = self.pair(outer, kind, &subquery.inputs[0])?;
                let paired = self.pair(probe.plan, kind, &subquery.inputs[1])?;
                Ok(Paired { plan: paired.plan.filter(Expr::all(join.filter.clone())), ..paired })
            }
            Operator::Aggregate(node) if node.empty_sets.is_none() => {
                self.aggregate_each(outer, kind, node, subquery.input())
            }
            Operator::Sort { .. }
            | Operator::Limit { count: 1.., .. }
            | Operator::EnforceSingleRow
                if has_one_row(subquery.input()) =>
            {
                self.pair(outer, kind, subquery.input())
            }
            _ => Err(unsupported_correlation()),
        }
    }

    fn join_lifted(
        &mut self,
        outer: Plan,
        kind: JoinKind,
        Lifted { mut plan, conditions }: Lifted,
    ) -> Paired {
        let mut present = Expr::TRUE;
        if kind == JoinKind::Left {
            let non_null = self.symbols.allocate("non_null", Type::Boolean);
            present = (&non_null).into();
            plan = plan.extend(vec![(non_null, Expr::TRUE)]);
        }
        Paired {
            plan: Join::plan(kind, outer, plan, Expr::all(conditions)),
            present,
            has_rejects: false,
        }
    }

    fn unnest_each(&mut self, paired: Paired, kind: JoinKind, unnest: &Unnest) -> Paired {
        let mut unnest = Unnest { passed: paired.plan.outputs.clone(), ..unnest.clone() };
        let mut present = Expr::TRUE;
        if kind == JoinKind::Left {
            unnest.outer = true;
            let ordinality = unnest
                .ordinality
                .get_or_insert_with(|| self.symbols.allocate("ordinality", Type::BigInt));
            present =
                Expr::all([paired.present, !Expr::IsNull(Box::new(Expr::from(&*ordinality)))]);
        }
        Paired {
            plan: paired.plan.then(Operator::Unnest(unnest)),
            present,
            has_rejects: paired.has_rejects,
        }
    }

    /// Aggregates the pairs of each outer row (Trino's `TransformCorrelatedGlobalAggregation`).
    fn aggregate_each(
        &mut self,
        outer: Plan,
        kind: JoinKind,
        node: &Aggregate,
        input: &Plan,
    ) -> Result<Paired> {
        let is_global = node.keys.is_empty();
        let outer = self.assign_unique_id(outer);
        let mut keys = [outer.outputs.as_slice(), &node.keys].concat();
        let paired = self.pair(outer, if is_global { JoinKind::Left } else { kind }, input)?;
        let mut calls = node.calls.clone();
        if paired.present == Expr::TRUE {
            return Ok(Paired { plan: aggregate(paired.plan, keys, calls), ..paired });
        }
        let mask_of = |mask: Option<&Symbol>| {
            Expr::all([paired.present.clone()].into_iter().chain(mask.map(Expr::from)))
        };
        let masks = calls.iter().map(|(_, call)| mask_of(call.mask.as_ref())).collect_vec();
        let needed = masks.iter().chain([&paired.present]).collect_vec();
        let (plan, computed) = self.compute(paired.plan.clone(), &needed, &[])?;
        for ((_, call), mask) in calls.iter_mut().zip(&masks) {
            call.mask = Some(computed[mask].clone());
        }
        if is_global {
            return Ok(Paired {
                plan: aggregate(plan, keys, calls),
                present: Expr::TRUE,
                has_rejects: false,
            });
        }
        let present = &computed[&paired.present];
        keys.push(present.clone());
        // An outer row without a group still has a count, of 0, which must show as NULL.
        let paired = Paired { present: present.into(), ..paired };
        let mut guarded = Vec::new();
        for (symbol, _) in &mut calls {
            let raw = self.symbols.allocate(symbol.name(), symbol.ty().clone());
            guarded.push((std::mem::replace(symbol, raw.clone()), paired.guard(Expr::Symbol(raw))));
        }
        Ok(Paired { plan: aggregate(plan, keys, calls).extend(guarded), ..paired })
    }

    pub(super) fn assign_unique_id(&mut self, plan: Plan) -> Plan {
        plan.then(Operator::AssignUniqueId(self.symbols.allocate("unique", Type::BigInt)))
    }

    /// A left join in the strict sense: an outer row without pairs appears once.
    pub(super) fn pair_once(&mut self, outer: Plan, subquery: &Plan) -> Result<Paired> {
        let paired = self.pair(outer, JoinKind::Left, subquery)?;
        if paired.has_rejects && !has_at_most_one_row(subquery) {
            return Err(unsupported_correlation());
        }
        Ok(paired)
    }

    pub(super) fn join_lateral(
        &mut self,
        left: Plan,
        kind: JoinKind,
        right: &mut Relation,
        condition: Expr,
    ) -> Result<Plan> {
        if kind == JoinKind::Inner {
            let paired = self.pair(left, kind, &right.plan)?;
            return self.filter(paired.plan, condition);
        }
        let subquery = self.filter(right.plan.clone(), condition)?;
        let paired = self.pair_once(left, &subquery)?;
        let mut guarded = Vec::new();
        for field in right.fields.iter_mut().filter(|_| paired.has_rejects) {
            let value = paired.column(&field.symbol);
            field.symbol = self.symbols.allocate(field.symbol.name(), value.ty());
            guarded.push((field.symbol.clone(), value));
        }
        Ok(paired.plan.extend(guarded))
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
