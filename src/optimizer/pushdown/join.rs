//! Rebuilds a join once its conditions have been shared out.

use itertools::Itertools;

use super::inner_join::share_out_inner;
use super::outer_join::{narrowed_kind, share_out_outer};
use super::{Destinations, Pushdown, tidy};
use crate::error::Result;
use crate::functions::is_deterministic;
use crate::optimizer::expression::{conjunction, fold};
use crate::plan::{Assignments, Comparison, Expr, Join, JoinKind, Operator, Plan, Symbol};

/// An input of a join, with what is known to hold of its rows.
pub struct Input<'a> {
    pub plan: &'a Plan,
    pub known: &'a [Expr],
}

impl Pushdown<'_, '_> {
    pub(super) fn push_into_join(
        &mut self,
        plan: &Plan,
        join: &Join,
        inherited: Vec<Expr>,
    ) -> Result<Plan> {
        let kind = narrowed_kind(plan, join.kind, &inherited);
        let known = [plan.probe(), plan.build()].map(|input| self.effective.of(input));
        let probe = Input { plan: plan.probe(), known: &known[0] };
        let build = Input { plan: plan.build(), known: &known[1] };
        let own = tidy(join.conditions());
        let mut to = match kind {
            JoinKind::Inner => {
                let allow_unsafe = self.planner.properties.allow_unsafe_pushdown;
                share_out_inner([own, inherited].concat(), &probe, &build, allow_unsafe)
            }
            JoinKind::Left => share_out_outer(inherited, own, &probe, &build),
            JoinKind::Right => {
                let flipped = share_out_outer(inherited, own, &build, &probe);
                Destinations { probe: flipped.build, build: flipped.probe, ..flipped }
            }
            JoinKind::Full => Destinations { join: own, above: inherited, ..Default::default() },
        };

        let written = join;
        let (mut join, probe, build) =
            self.with_conditions(plan, Join { kind, ..join.clone() }, to.join);
        if let Some(publisher) = &mut self.publisher {
            to.probe.extend(publisher.publish(&mut join, &probe, &build));
        }
        // An inner join with no key is a cross join under a filter.
        if kind == JoinKind::Inner && join.criteria.is_empty() {
            to.above.extend(join.filter.take());
        }
        let above = conjunction(to.above);
        let columns = probe.outputs.iter().chain(&build.outputs);
        join.outputs =
            columns.filter(|it| plan.has_output(it) || above.uses(it)).cloned().collect();
        let inputs = vec![self.push(&probe, to.probe)?, self.push(&build, to.build)?];
        let is_same = join.outputs.len() == plan.outputs.len()
            && has_same_conditions(&join, written)
            && plan.has_inputs(&inputs);
        let joined = if is_same { plan.clone() } else { Plan::new(Operator::Join(join), inputs) };
        Ok(joined.filter(above).select(&plan.outputs))
    }

    /// Makes a key of each equality between the two sides. A key must be a symbol, so a side that
    /// is compared by an expression gets a projection for it.
    fn with_conditions(
        &mut self,
        plan: &Plan,
        join: Join,
        conditions: Vec<Expr>,
    ) -> (Join, Plan, Plan) {
        let (mut criteria, mut filter) = (Vec::new(), Vec::new());
        let (mut probe_keys, mut build_keys) = (Vec::new(), Vec::new());
        for conjunct in fold(conjunction(conditions)).into_conjuncts() {
            match equated_sides(&conjunct, plan) {
                Some((probe, build)) => criteria.push((
                    self.key_for(probe, &mut probe_keys),
                    self.key_for(build, &mut build_keys),
                )),
                None => filter.push(conjunct),
            }
        }
        (
            Join { criteria, ..join }.with_filter(conjunction(filter)),
            plan.probe().clone().extend(probe_keys),
            plan.build().clone().extend(build_keys),
        )
    }

    fn key_for(&mut self, value: &Expr, computed: &mut Assignments) -> Symbol {
        value.as_symbol().cloned().unwrap_or_else(|| {
            let key = self.planner.symbols.allocate_for(value);
            computed.push((key.clone(), value.clone()));
            key
        })
    }
}

fn has_same_conditions(a: &Join, b: &Join) -> bool {
    (a.kind, &a.filter, &a.dynamic_filters) == (b.kind, &b.filter, &b.dynamic_filters)
        && a.criteria.iter().sorted().eq(b.criteria.iter().sorted())
}

/// The probe's and the build's side of an equality between the two.
fn equated_sides<'a>(conjunct: &'a Expr, join: &Plan) -> Option<(&'a Expr, &'a Expr)> {
    let Expr::Compare { op: Comparison::Equal, left, right } = conjunct else { return None };
    if left.uses_no_symbol() || right.uses_no_symbol() || !is_deterministic(conjunct) {
        return None;
    }
    let mut ways = [(&**left, &**right), (right, left)].into_iter();
    ways.find(|(probe, build)| join.probe().can_evaluate(probe) && join.build().can_evaluate(build))
}
