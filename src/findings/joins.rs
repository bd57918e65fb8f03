//! Joins whose shape is the fault.

use super::estimates::is_dynamically_filtered;
use super::{Finding, FindingKind};
use crate::layout::{clip, times};
use crate::plan::JoinKind;
use crate::profile::{Caveat, JoinFacts, OperationKind, Profile, Size};
use crate::say;
use crate::speech::word;
use crate::units::{count_rows, format_bytes, format_count};

/// A cross join that has no condition is meant to be one, and is spoken of only from this size.
const MANY_PAIRS: f64 = 1e6;
/// A join expands if it gives this many times the rows of its larger side.
const EXPANDING: f64 = 10.0;
/// A build is too large if it has this many times its probe's rows and bytes.
const LOPSIDED: f64 = 4.0;
/// Below this many rows, neither matters.
const NOTABLE_ROWS: f64 = 10_000.0;

fn for_each_join(
    profile: &Profile,
    find: impl Fn(usize, &JoinFacts, [Size; 2]) -> Option<Finding>,
) -> Vec<Finding> {
    let sides = |at: usize| [0, 1].map(|side| profile.size(profile[at].inputs[side]));
    profile.joins().into_iter().filter_map(|(at, join)| find(at, join, sides(at))).collect()
}

pub fn without_keys(profile: &Profile) -> Vec<Finding> {
    for_each_join(profile, |at, join, [probe, build]| {
        let pairs = probe.rows * build.rows;
        // A scalar subquery is joined in this way, and costs no more than a filter.
        if join.has_keys || build.rows <= 1.0 || probe.rows <= 1.0 {
            return None;
        }
        let count = match pairs.is_finite() && !profile.was_cut_short {
            true => say!(
                ": {} × {} = {} pairs",
                format_count(probe.rows),
                format_count(build.rows),
                format_count(pairs)
            ),
            false => String::new(),
        };
        let sides = profile.sides(at);
        let Some(condition) = &join.condition else {
            let account = say!(
                "{sides} has no condition, so every row meets every row{count}.",
                sides,
                count
            );
            let finding = Finding::new(FindingKind::NoKey, at, account);
            return (pairs >= MANY_PAIRS)
                .then(|| finding.advising(word("Is a condition missing?")));
        };
        let account = say!(
            "{} is no hash key, so {sides} compares every row with every row{count}.",
            clip(condition, 120),
            sides,
            count
        );
        let rewrite = match (join.has_alternative_keys, join.kind) {
            (true, Some(JoinKind::Inner)) => word(
                "Join once for each equality and combine the results with UNION ALL, or UNNEST an \
                 array of the alternative columns and join on that. Either way, see that a pair \
                 which meets two of the equalities is not counted twice.",
            ),
            (true, _) => word(
                "UNNEST an array_distinct of the alternative columns, and join on that with one \
                 equality.",
            ),
            (false, _) => word(
                "Add an equality between the sides. For a range, round both to buckets such as \
                 days, join on the bucket, and keep the range as a further condition.",
            ),
        };
        Some(Finding::new(FindingKind::NoKey, at, account).advising(rewrite))
    })
}

pub fn expanding(profile: &Profile) -> Vec<Finding> {
    for_each_join(profile, |at, join, [probe, build]| {
        let rows = profile[at].rows.total;
        let is_large = |side: Size| rows >= EXPANDING * side.rows;
        (join.has_keys && rows >= NOTABLE_ROWS && is_large(probe) && is_large(build)).then(|| {
            let account = say!(
                "{} gives {} from {} and {}, because its keys repeat on both sides.",
                profile.sides(at),
                count_rows(rows),
                format_count(probe.rows),
                format_count(build.rows)
            );
            Finding::new(FindingKind::Expansion, at, account).advising(word(
                "Look for a key that is missing from ON, or group one side by the key first.",
            ))
        })
    })
}

pub fn large_builds(profile: &Profile) -> Vec<Finding> {
    for_each_join(profile, |at, join, [probe, build]| {
        // A dynamic filter shrinks the probe only because the other side is the build. The tables
        // under it then say better how large it is.
        let input = profile[at].inputs[0];
        let scans =
            profile.subtree(input).filter(|it| matches!(profile[*it].kind, OperationKind::Scan(_)));
        let scans =
            scans.filter(|_| is_dynamically_filtered(profile, input)).map(|it| profile.size(it));
        let is_smaller =
            |it: Size| build.rows >= LOPSIDED * it.rows && build.bytes >= LOPSIDED * it.bytes;
        let is_lopsided =
            scans.chain([probe]).all(is_smaller) && probe.bytes > 0.0 && build.rows >= NOTABLE_ROWS;
        (is_lopsided && !profile.was_cut_short && join.has_keys && join.kind.is_some()).then(|| {
            let account = say!("{} holds its larger side in memory: the build is {}, {} the probe.", profile.sides(at), format_bytes(build.bytes), times(build.bytes / probe.bytes));
            Finding::new(FindingKind::LargeBuild, at, account).advising(
                word("With true statistics and AUTOMATIC the optimizer may swap the sides. Without them, \
                 write the smaller table second."),
            )
        })
    })
}

pub fn once_outer(profile: &Profile) -> Vec<Finding> {
    let found = profile.caveats().filter_map(|(at, caveat)| {
        let Caveat::WasOuter { written, became, condition } = caveat else { return None };
        let [account, advice] = outer_join_account(*written, *became, condition);
        Some(Finding::new(FindingKind::OuterJoin, at, account).advising(advice))
    });
    found.collect()
}

/// What a condition has done to an outer join, and how to undo it.
pub fn outer_join_account(written: JoinKind, became: JoinKind, condition: &str) -> [String; 2] {
    let name = |kind: JoinKind| say!("{} join", kind.to_string().to_uppercase());
    let account = say!(
        "The {} became {}, because {} drops the rows that it would pad with NULLs.",
        name(written),
        if became == JoinKind::Inner { say!("an inner join") } else { say!("a {}", name(became)) },
        clip(condition, 120)
    );
    [account, say!("To keep the unmatched rows, move that condition from WHERE to the join's ON.")]
}
