//! Outer joins that a condition has made inner.

use super::sql_text::SqlWriter;
use crate::findings::outer_join_account;
use crate::optimizer::{NarrowedJoin, narrowed_joins};
use crate::plan::Plan;
use crate::profile::{Caveat, Profile};

/// Notes each such join of the `bound` plan, at the lowest join that has tables of both its sides.
pub fn note_narrowed_joins(profile: &mut Profile, bound: &Plan) {
    for NarrowedJoin { join, written, became, by } in narrowed_joins(bound) {
        let reads = |at: usize, side: &Plan| {
            let mut names = profile.scans(at).filter_map(|scan| scan.table.as_ref());
            names.any(|(name, _)| side.tables().any(|table| table.name == *name))
        };
        let mut joins = profile.joins().into_iter().map(|(at, _)| at);
        let at = joins.find(|at| join.inputs.iter().all(|side| reads(*at, side))).unwrap_or(0);
        let condition = SqlWriter::new(bound).expr(&by);
        profile.operations[at].caveats.push(Caveat::WasOuter { written, became, condition });
    }
}

/// A sentence or two for each, since the rows that it drops are often wanted.
pub fn narrowed_join_notices(bound: &Plan) -> Vec<String> {
    let notice = |it: NarrowedJoin| {
        outer_join_account(it.written, it.became, &SqlWriter::new(bound).expr(&it.by)).join(" ")
    };
    narrowed_joins(bound).into_iter().map(notice).collect()
}
