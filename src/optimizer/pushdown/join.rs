//! Sharing conditions out between a join and its two sides.

use itertools::Itertools;

use super::Pushdown;
use super::nodes::divide_by_scope;
use crate::functions::is_deterministic;
use crate::optimizer::expression::{Equalities, conjunction, fold, rejects_nulls};
use crate::plan::{Comparison, Expr, Join, JoinKind, Operator, Plan, SemiJoin, Symbol};

/// One input of a join.
struct Side<'a> {
    symbols: &'a [Symbol],
    /// What holds for all its rows already.
    known: Vec<Expr>,
    /// What is to be pushed into it.
    pushed: Vec<Expr>,
}

/// The conditions that go into neither input.
#[derive(Default)]
struct Kept {
    in_join: Vec<Expr>,
    above: Vec<Expr>,
}

impl Pushdown<'_> {
    pub(super) fn push_into_join(
        &mut self,
        plan: &Plan,
        join: &Join,
        inherited: Vec<Expr>,
    ) -> Plan {
        let [mut probe, mut build] = self.sides(plan);
        let kind = narrowed_kind(join.kind, &inherited, probe.symbols, build.symbols);
        let on = join.conditions();
        let mut kept = match kind {
            JoinKind::Inner => share_inner(&mut probe, &mut build, &inherited, on),
            JoinKind::Left => share_outer(&mut probe, &mut build, inherited, on),
            JoinKind::Right => share_outer(&mut build, &mut probe, inherited, on),
            JoinKind::Full => Kept { in_join: on, above: inherited },
        };

        let (mut criteria, mut residual) = (Vec::new(), Vec::new());
        let (mut probe_keys, mut build_keys) = (Vec::new(), Vec::new());
        for conjunct in conjunction(kept.in_join.into_iter().map(fold)).into_conjuncts() {
            match equi_clause(&conjunct, probe.symbols, build.symbols) {
                Some((left, right)) => criteria.push((
                    self.key_for(left, &mut probe_keys),
                    self.key_for(right, &mut build_keys),
                )),
                None if self.publisher.is_some() && !kind.keeps_probe() => {
                    residual.push(self.with_bounds_as_keys(
                        conjunct,
                        &probe,
                        &build,
                        &mut build_keys,
                    ));
                }
                None => residual.push(conjunct),
            }
        }
        let mut join = Join {
            kind,
            criteria: criteria.into_iter().unique().collect(),
            filter: (!residual.is_empty()).then(|| Expr::all(residual)),
            ..join.clone()
        };
        let keyed_build = plan.build().clone().extend(build_keys);
        if let Some(publisher) = &mut self.publisher {
            probe.pushed.extend(publisher.publish(&mut join, probe.symbols, &keyed_build.outputs));
        }
        if kind == JoinKind::Inner && join.criteria.is_empty() {
            kept.above.extend(join.filter.take());
        }
        let above = conjunction(kept.above);
        join.outputs = join.outputs.into_iter().chain(above.symbols()).unique().collect();
        let probe = self.push(&plan.probe().clone().extend(probe_keys), probe.pushed);
        let build = self.push(&keyed_build, build.pushed);
        Plan::new(Operator::Join(join), vec![probe, build]).filter(above)
    }

    pub(super) fn push_into_semi_join(
        &mut self,
        plan: &Plan,
        join: &SemiJoin,
        inherited: Vec<Expr>,
    ) -> Plan {
        let mut join = join.clone();
        let [mut probe, mut build] = self.sides(plan);
        let is_filtering = inherited.contains(&(&join.matched).into());
        let (pushed, above) = divide_by_scope(inherited, probe.symbols);
        if is_filtering {
            // Only matching rows are wanted, so each side may be narrowed as for an inner join.
            let on = Expr::from(&join.probe_key).equals((&join.build_key).into());
            share_inner(&mut probe, &mut build, &pushed, vec![on]);
            if let Some(publisher) = &mut self.publisher {
                probe.pushed.push(publisher.publish_semi(&mut join));
            }
        } else {
            probe.pushed = pushed;
        }
        let probe = self.push(plan.probe(), probe.pushed);
        let build = self.push(plan.build(), build.pushed);
        Plan::new(Operator::SemiJoin(join), vec![probe, build]).filter(conjunction(above))
    }

    fn sides<'p>(&mut self, plan: &'p Plan) -> [Side<'p>; 2] {
        [plan.probe(), plan.build()].map(|input| Side {
            symbols: &input.outputs,
            known: self.effective.of(input),
            pushed: Vec::new(),
        })
    }

    /// Has the build work out its half of an inequality, so that a dynamic filter can publish it:
    /// Trino's PushInequalityFilterExpressionBelowJoin.
    fn with_bounds_as_keys(
        &mut self,
        conjunct: Expr,
        probe: &Side,
        build: &Side,
        computed: &mut Vec<(Symbol, Expr)>,
    ) -> Expr {
        let is_inequality = match &conjunct {
            Expr::Compare { op, .. } => op.flip() != *op,
            other => matches!(other, Expr::Between { .. }),
        };
        let is_one_sided =
            |part: &Expr| part.uses_only(probe.symbols) || part.uses_only(build.symbols);
        if !is_inequality
            || !is_deterministic(&conjunct)
            || !conjunct.children().into_iter().all(is_one_sided)
        {
            return conjunct;
        }
        conjunct.map_children(|part| {
            if part.uses_only(probe.symbols) {
                part
            } else {
                Expr::Symbol(self.key_for(&part, computed))
            }
        })
    }

    fn key_for(&mut self, key: &Expr, computed: &mut Vec<(Symbol, Expr)>) -> Symbol {
        let hint = match key {
            Expr::Symbol(symbol) => return symbol.clone(),
            Expr::Call { function, .. } => function.trim_start_matches('$'),
            _ => "expr",
        };
        let symbol = self.symbols.allocate(hint, key.ty());
        computed.push((symbol.clone(), key.clone()));
        symbol
    }
}

/// A side's unmatched rows need not be kept if a condition above would drop them all.
fn narrowed_kind(kind: JoinKind, above: &[Expr], probe: &[Symbol], build: &[Symbol]) -> JoinKind {
    let allows_nulls = |side| !above.iter().any(|conjunct| rejects_nulls(conjunct, side));
    match (kind.keeps_probe() && allows_nulls(build), kind.keeps_build() && allows_nulls(probe)) {
        (true, true) => JoinKind::Full,
        (true, false) => JoinKind::Left,
        (false, true) => JoinKind::Right,
        (false, false) => JoinKind::Inner,
    }
}

/// The probe's and the build's half of an equality between the two sides.
fn equi_clause<'a>(
    conjunct: &'a Expr,
    probe: &[Symbol],
    build: &[Symbol],
) -> Option<(&'a Expr, &'a Expr)> {
    let Expr::Compare { op: Comparison::Equal, left, right } = conjunct else { return None };
    let is_over = |half: &Expr, side| half.uses_only(side) && !half.uses_only(&[]);
    [(&**left, &**right), (right, left)]
        .into_iter()
        .find(|(left, right)| is_over(left, probe) && is_over(right, build))
        .filter(|_| is_deterministic(conjunct))
}

fn share_inner<'a>(
    left: &mut Side<'a>,
    right: &mut Side<'a>,
    inherited: &[Expr],
    on: Vec<Expr>,
) -> Kept {
    // Constants that come from above may simplify what is known of a side.
    let from_above = Equalities::new(inherited);
    for side in [&mut *left, &mut *right] {
        let simplified =
            side.known.iter().filter_map(|known| from_above.rewrite(known, side.symbols));
        let others = Equalities::others(&simplified.collect_vec()).cloned().collect_vec();
        side.known.retain(Equalities::takes);
        side.known.extend(others);
    }
    let (wanted, mut in_join): (Vec<_>, Vec<_>) =
        inherited.iter().cloned().chain(on).partition(is_deterministic);
    let all = Equalities::new(wanted.iter().chain(&left.known).chain(&right.known));
    in_join.extend(all.split(left.symbols).across);

    let share = |side: &Side, other: &Side| {
        // Leaving out what is known of this side avoids testing it again.
        let news = Equalities::new(wanted.iter().chain(&other.known));
        let others = Equalities::others(&wanted).chain(Equalities::others(&other.known));
        let others = others.filter_map(|conjunct| all.rewrite(conjunct, side.symbols));
        news.split(side.symbols).inside.into_iter().chain(others).collect_vec()
    };
    (left.pushed, right.pushed) = (share(left, right), share(right, left));
    let needs_both = |conjunct: &&Expr| {
        [left.symbols, right.symbols].iter().all(|side| all.rewrite(conjunct, side).is_none())
    };
    in_join.extend(Equalities::others(&wanted).filter(needs_both).cloned());
    Kept { in_join, above: Vec::new() }
}

/// Conditions from above go to the preserved side, and through the keys to the other. The join's
/// own go only to the other side.
fn share_outer(
    preserved: &mut Side,
    other: &mut Side,
    inherited: Vec<Expr>,
    on: Vec<Expr>,
) -> Kept {
    let (inherited, mut above): (Vec<_>, Vec<_>) =
        inherited.into_iter().partition(is_deterministic);
    let (on, mut in_join): (Vec<_>, Vec<_>) = on.into_iter().partition(is_deterministic);

    let from_above = Equalities::new(&inherited).split(preserved.symbols);
    let given = || from_above.inside.iter().chain(&preserved.known).chain(&on);
    let when_matched = Equalities::new(given().chain(&other.known));
    let own = Equalities::new(&on).split(other.symbols);
    other.pushed.extend(Equalities::new(given()).split(other.symbols).inside);
    other.pushed.extend(own.inside);
    in_join.extend(own.outside.into_iter().chain(own.across));
    preserved.pushed.extend(from_above.inside.iter().cloned());
    above.extend(from_above.outside.into_iter().chain(from_above.across));

    let always = Equalities::new(inherited.iter().chain(&preserved.known));
    for conjunct in Equalities::others(&inherited) {
        match always.rewrite(conjunct, preserved.symbols) {
            Some(lowered) => {
                other.pushed.extend(when_matched.rewrite(&lowered, other.symbols));
                preserved.pushed.push(lowered);
            }
            None => above.push(conjunct.clone()),
        }
    }
    let known = Equalities::others(&preserved.known);
    other.pushed.extend(known.filter_map(|known| when_matched.rewrite(known, other.symbols)));
    for conjunct in Equalities::others(&on) {
        match when_matched.rewrite(conjunct, other.symbols) {
            Some(lowered) => other.pushed.push(lowered),
            None => in_join.push(conjunct.clone()),
        }
    }
    Kept { in_join, above }
}
