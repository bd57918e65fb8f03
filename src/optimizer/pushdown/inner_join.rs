//! Where the conditions of an inner join go. ON and WHERE are alike here.

use itertools::Itertools;

use super::Destinations;
use super::join::Input;
use crate::functions::{is_deterministic, may_fail};
use crate::optimizer::expression::Equalities;
use crate::plan::{Expr, Symbol};

pub fn share_out_inner(
    conjuncts: Vec<Expr>,
    probe: &Input,
    build: &Input,
    allow_unsafe: bool,
) -> Destinations {
    let (deterministic, random): (Vec<_>, Vec<_>) =
        conjuncts.into_iter().partition(is_deterministic);
    let (unsafe_conjuncts, safe): (Vec<_>, Vec<_>) = deterministic.into_iter().partition(may_fail);
    let [of_probe, of_build] = [probe, build]
        .map(|side| side.known.iter().filter(|it| !may_fail(it)).cloned().collect_vec());
    let in_probe = &|symbol: &Symbol| probe.plan.has_output(symbol);
    let in_build = &|symbol: &Symbol| build.plan.has_output(symbol);
    let all = Equalities::new(safe.iter().chain(&of_probe).chain(&of_build));

    // A side is told what follows from the join and from the other side. What it knows itself is
    // left out, or the same filter would be added again each time.
    let learnt = |scope: &dyn Fn(&Symbol) -> bool, other: &[Expr]| {
        let equalities = Equalities::new(safe.iter().chain(other)).split(scope).inside;
        let copied = Equalities::others(other).filter_map(|it| all.rewrite(it, scope));
        equalities.into_iter().chain(copied).collect()
    };
    let mut to = Destinations {
        probe: learnt(in_probe, &of_build),
        build: learnt(in_build, &of_probe),
        join: [all.split(in_probe).across, random].concat(),
        above: Vec::new(),
    };
    // With all that is known, `f(b) = a` may seem a matter for the probe side alone, which yet
    // cannot learn it without what it knows itself. Then it must stay in the join.
    if all.has_compound_member() {
        let placed = [&to.probe, &to.build, &to.join, &of_probe, &of_build];
        let lost = Equalities::unproven(&safe, placed.into_iter().flatten());
        to.join.extend(lost);
    }

    let mut place = |conjunct: &Expr, may_descend: &dyn Fn(&Destinations) -> bool| {
        let [for_probe, for_build] = [in_probe as &dyn Fn(&Symbol) -> bool, in_build]
            .map(|scope| may_descend(&to).then(|| all.rewrite(conjunct, scope)).flatten());
        if for_probe.is_none() && for_build.is_none() {
            to.join.extend(all.rewrite(conjunct, &|_| true));
        }
        to.probe.extend(for_probe);
        to.build.extend(for_build);
    };
    for conjunct in Equalities::others(&safe) {
        place(conjunct, &|_| true);
    }
    // Below the join, a condition such as `10 / x > 1` would meet rows that the join drops, and might
    // fail on one. A join that has no condition drops none.
    for conjunct in &unsafe_conjuncts {
        place(conjunct, &|to| allow_unsafe || to.join.is_empty());
    }
    to
}
