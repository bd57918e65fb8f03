//! Which conditions can pass each kind of node, other than the joins.

use super::{Pushdown, tidy};
use crate::error::Result;
use crate::functions::is_deterministic;
use crate::optimizer::expression::{Equalities, conjunction, fold};
use crate::optimizer::rules::count_uses;
use crate::plan::{Exchange, Expr, Operator, Plan, Symbol, assigned};

/// A conjunct grows at each projection that it passes, so in a chain of hundreds of WITH queries
/// the work would grow as the cube of their number. One that nests this deep stays where it is.
const MAX_DEPTH: usize = 40;

impl Pushdown<'_, '_> {
    /// The plan, with only the rows that pass these conjuncts.
    pub(super) fn push(&mut self, plan: &Plan, conjuncts: Vec<Expr>) -> Result<Plan> {
        self.planner.control.check()?;
        let conjuncts = tidy(conjuncts);
        let (mut below, above) = match &plan.operator {
            Operator::Scan(_) => return Ok(plan.clone().filter(fold(Expr::all(conjuncts)))),
            Operator::Filter { predicate, .. } => {
                let all = [predicate.clone()].into_iter().chain(conjuncts).collect();
                let pushed = self.push(plan.input(), all)?;
                let is_same =
                    pushed.predicate() == Some(predicate) && pushed.input().id == plan.input().id;
                return Ok(if is_same { plan.clone() } else { pushed });
            }
            Operator::Join(join) => return self.push_into_join(plan, join, conjuncts),
            Operator::SemiJoin(join) => return self.push_into_semi_join(plan, join, conjuncts),
            Operator::Union { outputs, sources }
            | Operator::Exchange(Exchange { outputs, sources, .. }) => {
                let inputs = plan.inputs.iter().zip(sources).map(|(input, sources)| {
                    let columns: Vec<_> =
                        outputs.iter().cloned().zip(sources.iter().map(Expr::from)).collect();
                    self.push(
                        input,
                        conjuncts.iter().map(|it| it.clone().inline(&columns)).collect(),
                    )
                });
                return Ok(plan.with_inputs(inputs.collect::<Result<_>>()?));
            }
            Operator::Project(assignments) => {
                let (below, above) = partition(conjuncts, |it| can_inline(it, assignments));
                (below.into_iter().map(|it| restate(it, assignments)).collect(), above)
            }
            Operator::Sort { .. } => (conjuncts, Vec::new()),
            Operator::AssignUniqueId(id) => partition(conjuncts, |it| !it.uses(id)),
            // A condition on the keys alone keeps or drops whole groups, so it may come first.
            Operator::Window(window) => on_keys(conjuncts, &window.partition),
            Operator::TopNRanking(top) => on_keys(conjuncts, &top.partition),
            Operator::MarkDistinct { keys, .. } => on_keys(conjuncts, keys),
            Operator::GroupId(group) => {
                let common: Vec<_> =
                    group.common_keys().map(|(key, source)| (key.clone(), source.into())).collect();
                let (below, above) = partition(conjuncts, |it| {
                    is_deterministic(it) && it.uses_only(|key| assigned(&common, key).is_some())
                });
                (below.into_iter().map(|it| it.inline(&common)).collect(), above)
            }
            // An empty grouping set gives a row even if no row is let in.
            Operator::Aggregate(aggregate) if !aggregate.has_empty_set() => {
                restate_over(&conjuncts, &aggregate.keys)
            }
            Operator::Unnest(unnest) => restate_over(&conjuncts, &unnest.passed),
            _ => (Vec::new(), conjuncts),
        };
        // A node that passes conjuncts on has one input.
        let pushed = plan.try_map_inputs(|input| self.push(input, std::mem::take(&mut below)))?;
        Ok(pushed.filter(conjunction(above)))
    }
}

/// Those that go below the node, and those that stay above it.
type Sorted = (Vec<Expr>, Vec<Expr>);

fn partition(conjuncts: Vec<Expr>, goes_below: impl Fn(&Expr) -> bool) -> Sorted {
    conjuncts.into_iter().partition(goes_below)
}

fn on_keys(conjuncts: Vec<Expr>, keys: &[Symbol]) -> Sorted {
    partition(conjuncts, |it| is_deterministic(it) && it.uses_only(|key| keys.contains(key)))
}

/// Like [`on_keys`], and uses the equalities among the conjuncts to restate others over the keys.
fn restate_over(conjuncts: &[Expr], keys: &[Symbol]) -> Sorted {
    let is_key = &|symbol: &Symbol| keys.contains(symbol);
    let equalities = Equalities::new(conjuncts);
    let split = equalities.split(is_key);
    let (mut below, mut above) = (split.inside, [split.outside, split.across].concat());
    for conjunct in Equalities::others(conjuncts) {
        match equalities.rewrite(conjunct, is_key).filter(is_deterministic) {
            Some(restated) => below.push(restated),
            None => above.push(conjunct.clone()),
        }
    }
    (below, above)
}

/// Below the projection, the conjunct computes the values itself. So it must not compute one twice,
/// nor one that would come out differently each time.
fn can_inline(conjunct: &Expr, assignments: &[(Symbol, Expr)]) -> bool {
    count_uses([conjunct]).into_iter().all(|(symbol, uses)| match assigned(assignments, symbol) {
        Some(Expr::Symbol(_) | Expr::Literal(..)) => true,
        value => uses == 1 && value.is_some_and(is_deterministic) && depth(conjunct) < MAX_DEPTH,
    })
}

fn depth(expr: &Expr) -> usize {
    1 + expr.children().into_iter().map(depth).max().unwrap_or(0)
}

fn restate(conjunct: Expr, assignments: &[(Symbol, Expr)]) -> Expr {
    let is_computed =
        |it: &Symbol| assigned(assignments, it).is_some_and(|it| it.as_symbol().is_none());
    let needs_folding = !conjunct.uses_only(|symbol| !is_computed(symbol));
    let inlined = conjunct.inline(assignments);
    if needs_folding { fold(inlined) } else { inlined }
}
