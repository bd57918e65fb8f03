//! Why an operation held so much that a limit broke.

use itertools::Itertools;

use super::estimates::grounds_for_rows;
use super::skew;
use crate::plan::TableName;
use crate::profile::{Basis, Fit, OperationKind, Profile, StatisticsState};
use crate::properties::JoinDistributionType;
use crate::say;
use crate::speech::word;
use crate::units::{count_workers, format_bytes};

pub fn of_broken_limit(profile: &Profile) -> Vec<String> {
    let (Fit::Breaks(_), Some(holder)) = (profile.fit(), profile.memory.holder) else {
        return Vec::new();
    };
    let skew = skew::of_memory(profile, holder);
    if is_spread(profile, holder) && is_placed_by_key(&profile[holder].kind) && !skew.is_empty() {
        return skew;
    }
    let cause = match (profile[holder].join(), profile.settings.workers) {
        (Some(join), _) if join.is_broadcast() => why_it_was_broadcast(profile, join.has_keys),
        (Some(_), Some(workers @ 2..)) if is_spread(profile, holder) => {
            say!("The build side is too large even when split among {}.", count_workers(workers))
        }
        _ => what_it_keeps(&profile[holder].kind).to_owned(),
    };
    let is_underestimated =
        |input: &&usize| profile.size(**input).rows > 2.0 * profile[**input].expected.rows;
    let input = profile[holder].inputs.last().filter(is_underestimated);
    let grounds = input.into_iter().flat_map(|input| grounds_for_rows(profile, *input));
    [cause].into_iter().chain(faults_of_statistics(profile, holder)).chain(grounds).collect()
}

/// Whether each worker holds only a share of the operation's input.
pub fn is_spread(profile: &Profile, at: usize) -> bool {
    !profile[at].is_single_node && !profile[at].join().is_some_and(|join| join.is_broadcast())
}

/// The join's tables whose statistics are missing or stale. Other operators have none to blame, and
/// a forecast takes the statistics as they are.
pub fn unanalyzed(profile: &Profile, at: usize) -> Vec<&(TableName, StatisticsState)> {
    let may_blame = profile[at].join().is_some() && profile.basis == Basis::Measured;
    let tables = profile.scans(at).filter_map(|scan| scan.table.as_ref());
    tables
        .filter(|(_, state)| may_blame && state.needs_analyze())
        .unique_by(|(name, _)| name)
        .collect()
}

fn is_placed_by_key(kind: &OperationKind) -> bool {
    use OperationKind::*;
    matches!(
        kind,
        Join(_)
            | Window { .. }
            | Marking
            | Aggregation { is_partial: false, .. }
            | Ranking { is_partial: false }
    )
}

fn why_it_was_broadcast(profile: &Profile, has_keys: bool) -> String {
    let copied = word("every worker holds the whole build side");
    let limit = match profile.settings.broadcast_limit {
        limit if limit.is_nan() => String::new(),
        limit => format!(" ({})", format_bytes(limit)),
    };
    match profile.settings.distribution {
        _ if !has_keys => {
            say!("A join with no equality has no key to split by, so {copied}.", copied)
        }
        Some(JoinDistributionType::Broadcast) => {
            say!("join_distribution_type is BROADCAST, so {copied}, whatever its size.", copied)
        }
        Some(_) => say!(
            "The optimizer took the build side to be within join_max_broadcast_table_size{limit} \
             and broadcast it, so {copied}. It never looks at the memory limits.",
            limit,
            copied
        ),
        None => say!("The join is broadcast, so {copied}.", copied),
    }
}

fn faults_of_statistics(profile: &Profile, at: usize) -> Vec<String> {
    let (missing, stale): (Vec<_>, Vec<_>) = unanalyzed(profile, at)
        .into_iter()
        .partition(|(_, state)| *state == StatisticsState::Missing);
    let stale = stale
        .into_iter()
        .map(|(name, state)| say!("The statistics of {name} are {}.", name, state.describe()));
    let names = missing.iter().map(|(name, _)| &name.table).join(", ");
    let missing =
        (!missing.is_empty()).then(|| say!("There are no statistics for {names}.", names));
    stale.chain(missing).collect()
}

fn what_it_keeps(kind: &OperationKind) -> &'static str {
    use OperationKind::*;
    match kind {
        Join(_) => word("A join keeps its whole build side."),
        Aggregation { has_keys: false, .. } => word(
            "An aggregate such as array_agg, or one with DISTINCT, keeps the values it is given.",
        ),
        Aggregation { is_partial: true, .. } => {
            word("Each worker first groups its own rows, and keeps the groups that it meets.")
        }
        Aggregation { .. } => word("An aggregation keeps every group until its input ends."),
        Sort => word("A sort keeps every row. With a LIMIT it keeps only that many."),
        TopN | Limit => {
            word("A LIMIT after ORDER BY or DISTINCT keeps that many rows on each worker.")
        }
        Window { is_partitioned: false } => {
            word("A window without PARTITION BY keeps every row on one worker.")
        }
        Window { .. } => word("A window keeps every row until its input ends."),
        Ranking { .. } => word("A filter on a rank keeps the first rows of every partition."),
        Marking => {
            word("DISTINCT, and numbering rows by partition, keep every key that they have met.")
        }
        Scan(_)
        | Filter { .. }
        | Project
        | LocalExchange { .. }
        | Exchange(_)
        | Other
        | Missing => word("This step holds the rows that are passing through it."),
    }
}
