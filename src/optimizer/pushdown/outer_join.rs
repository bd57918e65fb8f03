//! Where the conditions of a LEFT or RIGHT join go. Here ON and WHERE differ: ON decides which rows
//! match, and cannot drop a row of the outer side, while WHERE also sees the rows that were padded
//! with NULLs.

use super::Destinations;
use super::join::Input;
use crate::functions::is_deterministic;
use crate::optimizer::expression::{Equalities, rejects_nulls};
use crate::plan::{Expr, JoinKind, Plan, Symbol};

/// A join need not pad a side with NULLs if the conditions above it drop every such row.
pub fn narrowed_kind(join: &Plan, kind: JoinKind, above: &[Expr]) -> JoinKind {
    let may_be_padded = |side| !above.iter().any(|conjunct| rejects_nulls(conjunct, side));
    let keeps_probe = kind.keeps_probe() && may_be_padded(join.build());
    let keeps_build = kind.keeps_build() && may_be_padded(join.probe());
    match (keeps_probe, keeps_build) {
        (false, false) => JoinKind::Inner,
        (true, false) => JoinKind::Left,
        (false, true) => JoinKind::Right,
        (true, true) => JoinKind::Full,
    }
}

/// For a LEFT join, whose probe is the `outer` side.
pub fn share_out_outer(
    above: Vec<Expr>,
    on: Vec<Expr>,
    outer: &Input,
    inner: &Input,
) -> Destinations {
    let mut to = Destinations::default();
    let (above, on) = (set_random_aside(above, &mut to.above), set_random_aside(on, &mut to.join));
    let in_outer = &|symbol: &Symbol| outer.plan.has_output(symbol);
    let in_inner = &|symbol: &Symbol| inner.plan.has_output(symbol);

    let above_split = Equalities::new(&above).split(in_outer);
    // These hold of a pair of rows that match, so they say which inner rows can match at all.
    let of_matches = || above_split.inside.iter().chain(outer.known).chain(&on);
    to.build.extend(Equalities::new(of_matches()).split(in_inner).inside);
    let of_matches = Equalities::new(of_matches().chain(inner.known));

    let on_split = Equalities::new(&on).split(in_inner);
    to.build.extend(on_split.inside);
    to.join.extend(on_split.outside.into_iter().chain(on_split.across));
    to.probe.extend(above_split.inside);
    to.above.extend(above_split.outside.into_iter().chain(above_split.across));

    let of_outer = Equalities::new(above.iter().chain(outer.known));
    for conjunct in Equalities::others(&above) {
        match of_outer.rewrite(conjunct, in_outer) {
            Some(restated) => {
                to.build.extend(of_matches.rewrite(&restated, in_inner));
                to.probe.push(restated);
            }
            None => to.above.push(conjunct.clone()),
        }
    }
    to.build
        .extend(Equalities::others(outer.known).filter_map(|it| of_matches.rewrite(it, in_inner)));
    for conjunct in Equalities::others(&on) {
        match of_matches.rewrite(conjunct, in_inner) {
            Some(restated) => to.build.push(restated),
            None => to.join.push(conjunct.clone()),
        }
    }
    to
}

/// A condition that holds `random()` must be tested once for each row, where it is written.
fn set_random_aside(conjuncts: Vec<Expr>, aside: &mut Vec<Expr>) -> Vec<Expr> {
    let (deterministic, random): (_, Vec<_>) = conjuncts.into_iter().partition(is_deterministic);
    aside.extend(random);
    deterministic
}
