//! Estimates that proved far off, that are unknown, or that rest on a guess.

use hashbrown::HashSet;
use itertools::Itertools;

use super::{Finding, FindingKind};
use crate::layout::{clip, times};
use crate::profile::{Basis, Caveat, Movement, OperationKind, Profile, StatisticsState};
use crate::say;
use crate::speech::word;
use crate::units::{count_rows, format_bytes, format_count};

/// An estimate is flagged when it is this many times too high or too low.
const FAR_OFF: f64 = 10.0;
/// A guess is told of if it bears on this share of the network's bytes or of a worker's memory.
const NOTABLE_SHARE: f64 = 0.1;
/// A broadcast is a gamble if a filter is trusted to keep under this share of a table that is
/// larger than Trino's default `join_max_broadcast_table_size`.
const SLIVER: f64 = 0.001;
const LARGE_TABLE: f64 = 100.0 * 1024.0 * 1024.0;

pub fn far_off(profile: &Profile) -> Vec<Finding> {
    if profile.basis == Basis::Estimated {
        return Vec::new();
    }
    let stopped = may_be_stopped(profile);
    let mut findings: Vec<Finding> = Vec::new();
    let joins_last = (0..stopped.len()).sorted_by_key(|at| (profile.subtree(*at).end, !at));
    for at in joins_last {
        let Some(subject) = subject(profile, at) else { continue };
        let (estimate, actual) = (profile[at].expected.rows, profile[at].rows.total);
        let ratio = actual.max(1.0) / estimate.max(1.0);
        let gap = match ratio {
            _ if estimate.is_nan() || actual.is_nan() => continue,
            FAR_OFF.. => say!("{} too low", times(ratio)),
            _ if ratio > 1.0 / FAR_OFF || stopped[at] => continue,
            _ if is_dynamically_filtered(profile, at) || is_condensed(profile, at) => continue,
            _ => say!("{} too high", times(1.0 / ratio)),
        };
        let gap = if actual < 1.0 || estimate < 0.5 { say!("far off") } else { gap };
        let figures = say!("{} expected, {} found", count_rows(estimate), format_count(actual));
        let account =
            say!("The estimate for {subject} is {gap}: {figures}.", subject, gap, figures);
        let mut finding = Finding::new(FindingKind::Estimate, at, account);
        finding.flag = Some(say!("The estimate is {gap}: {figures}", gap, figures));
        if findings.iter().any(|below| profile.subtree(at).contains(&below.operation)) {
            finding.paragraphs.clear();
        } else {
            finding.paragraphs.extend(grounds_for_rows(profile, at));
            finding.advice = match profile.reported {
                Some(_) => Some(say!(
                    "The statistics of {} may be stale: see SHOW STATS, and run ANALYZE.",
                    profile.brief_names(at)
                )),
                None => stale_tables(profile, at),
            };
        }
        findings.push(finding);
    }
    findings
}

/// For each operation, whether it may have been stopped before it had given all its rows.
fn may_be_stopped(profile: &Profile) -> Vec<bool> {
    let mut stopped = vec![profile.was_cut_short; profile.operations.len()];
    for (at, operation) in profile.operations.iter().enumerate() {
        for &input in &operation.inputs {
            stopped[input] = match operation.kind {
                _ if profile.was_cut_short => true,
                OperationKind::Limit => true,
                _ if operation.blocking_input() == Some(input) => false,
                // A probe need not be read when the build is empty.
                OperationKind::Join(_) => {
                    stopped[at] || profile[operation.inputs[1]].rows.total == 0.0
                }
                _ => stopped[at],
            };
        }
    }
    stopped
}

/// How to speak of an operation whose estimate says something of its own.
fn subject(profile: &Profile, at: usize) -> Option<String> {
    Some(match &profile[at].kind {
        OperationKind::Scan(scan) => scan.name.clone(),
        OperationKind::Filter { condition, .. } => {
            say!("the filter {}", clip(condition.as_ref()?, 120))
        }
        OperationKind::Join(join) if join.kind.is_some() => {
            say!("the join {}", profile.sides(at))
        }
        OperationKind::Aggregation { is_partial: false, .. } => {
            say!("the grouping of {}", profile.brief_names(at))
        }
        _ => return None,
    })
}

/// Whether a dynamic filter has removed some of the operation's rows, which no estimate allows for.
pub fn is_dynamically_filtered(profile: &Profile, at: usize) -> bool {
    let mut published: HashSet<u32> = HashSet::new();
    profile.operations[profile.subtree(at)].iter().any(|below| match &below.kind {
        // A join's own filter drops only rows that it would not match. But a cross join matches
        // all, and its filter comes from a condition above it.
        OperationKind::Join(join) if join.has_keys && join.kind.is_some() => {
            published.extend(&join.dynamic_filters);
            false
        }
        OperationKind::Filter { dynamic_filters, .. } => {
            dynamic_filters.iter().any(|id| !published.contains(id))
        }
        _ => false,
    })
}

/// Whether its rows come from a partial aggregation, which is estimated to keep all of its own.
fn is_condensed(profile: &Profile, at: usize) -> bool {
    match profile[at].kind {
        OperationKind::Aggregation { is_partial, .. } => is_partial,
        _ => profile[at].inputs.iter().any(|input| is_condensed(profile, *input)),
    }
}

fn stale_tables(profile: &Profile, at: usize) -> Option<String> {
    let tables = profile.scans(at).filter_map(|scan| scan.table.as_ref());
    let stale = tables.filter(|(_, state)| matches!(state, StatisticsState::Stale { .. }));
    let advice = stale.map(|(name, _)| name).unique().map(|name| {
        say!(
            "The statistics of {} are stale. Run {};",
            name.table,
            super::Change::Analyze(name.clone())
        )
    });
    advice.reduce(|first, next| format!("{first} {next}"))
}

/// The guesses under an operation that its estimated rows rest on.
pub fn grounds_for_rows(profile: &Profile, at: usize) -> Vec<String> {
    let caveats =
        profile.subtree(at).flat_map(|at| profile[at].caveats.iter().map(move |it| (at, it)));
    let of_rows = caveats.filter(|(_, it)| {
        matches!(it, Caveat::GuessedFilter { .. } | Caveat::StretchedRange { .. })
    });
    of_rows.filter_map(|(at, caveat)| guess(profile, at, caveat)).collect()
}

pub fn unknown(profile: &Profile) -> Vec<Finding> {
    let caveats = profile.caveats().filter(|_| profile.basis == Basis::Estimated);
    let found = caveats.filter_map(|(at, caveat)| {
        let Caveat::UnknownSize { cause } = caveat else { return None };
        let account = say!("A size is unknown: {cause}.", cause);
        let finding = Finding::new(FindingKind::Unknown, at, account);
        let tables = profile.scans(at).filter_map(|scan| scan.table.as_ref());
        let mut missing = tables.filter(|(_, state)| *state == StatisticsState::Missing);
        Some(match missing.next() {
            Some((name, _)) => finding.advising(say!("Run {};", super::Change::Analyze(name.clone()))),
            None if profile.reported.is_some() && profile[at].inputs.is_empty() => {
                finding.advising(word("ANALYZE may help: without statistics, joins stay as written and are partitioned."))
            }
            None => finding,
        })
    });
    found.unique_by(|finding| finding.paragraphs.clone()).collect()
}

pub fn guessed(profile: &Profile) -> Vec<Finding> {
    let positions = (0..profile.operations.len()).filter(|_| profile.basis == Basis::Estimated);
    let found = positions.flat_map(|at| {
        let caveats = profile[at].caveats.iter().filter_map(move |it| guess(profile, at, it));
        let accounts =
            caveats.chain(early_end(profile, at)).map(|account| (FindingKind::Guess, account));
        let accounts =
            accounts.chain(staleness(profile, at).map(|account| (FindingKind::Stale, account)));
        let accounts = accounts.filter(move |_| carries_a_figure(profile, at));
        let guesses = accounts.map(move |(kind, account)| Finding::new(kind, at, account));
        guesses.chain(bold_broadcast(profile, at))
    });
    found.unique_by(|finding| finding.paragraphs.clone()).collect()
}

fn guess(profile: &Profile, at: usize, caveat: &Caveat) -> Option<String> {
    let tables = profile.brief_names(at);
    Some(match caveat {
        Caveat::GuessedFilter { condition } => say!(
            "No rule tells how many rows pass {}, so it is guessed to keep nine in ten.",
            clip(condition, 120)
        ),
        Caveat::GuessedWidth { column, bytes } => say!(
            "No statistics give the width of {}, so a value is guessed to have {bytes} bytes.",
            clip(column, 60),
            bytes
        ),
        Caveat::StretchedRange { column, low, high, distinct, is_sparse } => say!(
            "{}: {column} ranges from {low} to {high}, and its {} distinct values are {}.",
            filter_estimate(profile, at).unwrap_or_else(|| {
                say!("The join is estimated to give {}", count_rows(profile[at].expected.rows))
            }),
            column,
            low,
            high,
            format_count(*distinct),
            match is_sparse {
                true => word("too few for that range to tell how many rows pass"),
                false => word("taken to be spread evenly over that range"),
            }
        ),
        Caveat::GuessedPartitions => say!(
            "The {} in the partitions of {tables} that are read are a guess from the whole table's.",
            count_rows(profile[at].rows.total),
            tables
        ),
        Caveat::ScatteredGroups => say!(
            "The rows of a group are taken to be scattered through {tables}. If they lie together, \
             the partial aggregation holds and sends less.",
            tables
        ),
        Caveat::DynamicFilter { kept } => say!(
            "A dynamic filter is expected to keep {}% of {tables}, whose scan waits for it.",
            format!("{:.1}", 100.0 * kept),
            tables
        ),
        Caveat::UnknownSize { .. }
        | Caveat::NullKeys { .. }
        | Caveat::FewKeys { .. }
        | Caveat::FewerPartitions { .. }
        | Caveat::RepeatedKeys { .. }
        | Caveat::WasOuter { .. }
        | Caveat::DroppableNulls { .. } => return None,
    })
}

/// Such as `fare > 90 is estimated to keep 0 of 1,000 rows`.
fn filter_estimate(profile: &Profile, at: usize) -> Option<String> {
    let OperationKind::Filter { condition, .. } = &profile[at].kind else { return None };
    Some(say!(
        "{} is estimated to keep {} of {}",
        clip(condition.as_ref()?, 120),
        format_count(profile[at].expected.rows),
        count_rows(profile[*profile[at].inputs.first()?].expected.rows)
    ))
}

fn staleness(profile: &Profile, at: usize) -> Option<String> {
    let OperationKind::Scan(scan) = &profile[at].kind else { return None };
    let (name, state @ StatisticsState::Stale { .. }) = scan.table.as_ref()? else { return None };
    Some(say!("The statistics of {} are {}.", name.table, state.describe()))
}

/// A forecast counts all of a stream, though a LIMIT stops it once it has its rows.
fn early_end(profile: &Profile, at: usize) -> Option<String> {
    let mut path = profile.upwards(at).tuple_windows();
    let is_scan = matches!(profile[at].kind, OperationKind::Scan(_));
    let (_, end) = path.find(|(below, above)| {
        matches!(profile[*above].kind, OperationKind::Limit)
            || profile[*above].blocking_input() == Some(*below)
    })?;
    (is_scan && matches!(profile[end].kind, OperationKind::Limit)).then(|| {
        say!("All of {} is counted, though the LIMIT may stop it early.", profile.brief_names(at))
    })
}

/// A large table that is broadcast only because a filter is believed to leave next to nothing.
fn bold_broadcast(profile: &Profile, at: usize) -> Option<Finding> {
    let estimate = filter_estimate(profile, at)?;
    let (kept, whole) = (profile[at].expected, profile[profile[at].inputs[0]].expected);
    let sent = profile.upwards(at).find_map(|above| profile[above].exchange())?;
    let is_bold = kept.rows <= SLIVER * whole.rows && whole.bytes > LARGE_TABLE;
    (is_bold && sent.movement == Some(Movement::Broadcast)).then(|| {
        let account = say!(
            "{} is a broadcast build because {estimate} ({}). Every worker holds whatever really \
             passes.",
            profile.brief_names(at),
            estimate,
            format_bytes(whole.bytes)
        );
        Finding::new(FindingKind::Guess, at, account).advising(word(
            "Count the rows that pass. If they are many, run ANALYZE, or set \
             join_distribution_type to PARTITIONED.",
        ))
    })
}

/// Whether the operation's rows come to a notable part of the network, or of a worker's memory, or
/// to a join, whose sides and distribution were chosen by them.
pub fn carries_a_figure(profile: &Profile, at: usize) -> bool {
    let (network, memory) = (profile.network_bytes(), profile.memory.needed.most);
    profile.upwards(at).map(|at| &profile[at]).any(|it| {
        it.join().is_some()
            || it.memory.most > NOTABLE_SHARE * memory
            || (it.exchange().is_some() && it.bytes > NOTABLE_SHARE * network)
    })
}
