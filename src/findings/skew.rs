//! Joins whose rows fall unevenly on the workers, and the keys that are to blame.

use super::estimates::carries_a_figure;
use super::{Finding, FindingKind};
use crate::layout::{align, clip, times};
use crate::profile::{Basis, Caveat, Intake, Movement, OperationKind, Profile};
use crate::say;
use crate::speech::word;
use crate::units::{count_rows, format_bytes, format_count};

/// Work is called skewed when the busiest worker has this many times the mean.
pub const SKEWED: f64 = 1.5;
/// A few rows never spread evenly, so skew counts only from this many rows above the mean.
const SKEWED_ROWS: f64 = 100.0;
/// Where only the deviation is known, it must be this share of the mean.
const SKEWED_DEVIATION: f64 = 0.5;
const HOT_KEYS_SHOWN: usize = 3;

const SPREAD_THE_KEY: &str = "A broadcast leaves the probe where it is, and so avoids a hot key on \
    that side. NULL keys never match, and can be filtered out of a side whose unmatched rows are \
    not wanted.";

pub fn measured(profile: &Profile) -> Vec<Finding> {
    let found = profile.joins().into_iter().filter_map(|(at, join)| {
        let (fault, figure) = match join.intake {
            _ if profile[at].is_single_node || profile.basis == Basis::Estimated => return None,
            // A real worker that fails first has had more of a broadcast than the others.
            _ if profile.was_cut_short && join.is_broadcast() => return None,
            Intake::Counted { rows, workers, busiest } => {
                let ratio = rows.imbalance(workers);
                if ratio < SKEWED || rows.most - rows.most / ratio < SKEWED_ROWS {
                    return None;
                }
                let worker = busiest.map_or(say!("one worker"), |it| say!("worker {}", it + 1));
                (
                    say!("{worker} took {} the mean input", worker, times(ratio)),
                    count_rows(rows.most),
                )
            }
            Intake::Summarized { mean, deviation }
                if deviation >= SKEWED_ROWS.max(SKEWED_DEVIATION * mean)
                    && !join.is_broadcast() =>
            {
                let fault = say!(
                    "the tasks' inputs deviate by {}%",
                    format!("{:.0}", 100.0 * deviation / mean)
                );
                (fault, say!("{} around a mean of {}", count_rows(deviation), format_count(mean)))
            }
            Intake::Summarized { .. } | Intake::Unknown => return None,
        };
        let account = say!("In {}, {fault}: {figure}.", profile.sides(at), fault, figure);
        let mut finding = Finding::new(FindingKind::Skew, at, account);
        finding.flag = Some(say!("Skewed: {fault}", fault));
        finding.paragraphs.extend(hot_keys(profile, &profile[at].inputs));
        Some(match profile.reported {
            Some(_) => finding.advising(say!(
                "To find the hot keys, GROUP BY the join's key on each side and ORDER BY count(*) \
                 DESC. {}",
                word(SPREAD_THE_KEY)
            )),
            None => finding,
        })
    });
    found.collect()
}

/// What statistics show of skew, and what they cannot rule out.
pub fn foreseen(profile: &Profile) -> Vec<Finding> {
    let workers = profile.settings.workers.unwrap_or(1);
    let caveats = profile.caveats().filter(|_| profile.basis == Basis::Estimated);
    let found = caveats.filter_map(|(at, caveat)| {
        let rows = profile[at].rows;
        let ratio = rows.imbalance(workers);
        let is_skewed = ratio >= SKEWED
            && rows.most - rows.most / ratio >= SKEWED_ROWS
            && carries_a_figure(profile, at);
        let busiest = say!("one worker is expected to take {} the mean", times(ratio));
        let account = match caveat {
            Caveat::NullKeys { keys, share } if is_skewed => {
                let account = say!(
                    "{keys} is NULL in {}% of the rows, so {busiest}.",
                    keys,
                    format!("{:.0}", 100.0 * share),
                    busiest
                );
                return Some(
                    Finding::new(FindingKind::Skew, at, account).advising(word(SPREAD_THE_KEY)),
                );
            }
            Caveat::FewKeys { keys, distinct } if is_skewed => say!(
                "The rows are split by {keys}, whose distinct count is only {}, so {busiest}. The \
                 hash decides, and a run may differ.",
                keys,
                format_count(*distinct),
                busiest
            ),
            Caveat::RepeatedKeys { keys, rows_per_key } if !is_skewed => {
                let join = profile.upwards(at).find(|it| profile[*it].join().is_some())?;
                let on_one = profile[join].memory.total * (1.0 - 1.0 / rows_per_key);
                let limit = profile.settings.worker_limit;
                if on_one.is_nan() || on_one <= limit || profile.memory.pinned.most > limit {
                    return None;
                }
                say!(
                    "The build has {} rows for each {keys}, which are taken to be spread evenly. \
                     Statistics do not show a hot key, whose worker could hold up to {}.",
                    times(*rows_per_key).trim_end_matches('×'),
                    keys,
                    format_bytes(on_one)
                )
            }
            _ => return None,
        };
        Some(Finding::new(FindingKind::Skew, at, account))
    });
    found.collect()
}

/// How unevenly the workers hold what this operation keeps, and why. Nothing, if it is even.
pub fn of_memory(profile: &Profile, at: usize) -> Vec<String> {
    let (Some(workers), Some(&kept)) = (profile.settings.workers, profile[at].inputs.last()) else {
        return Vec::new();
    };
    let ratio = profile[at].memory.imbalance(workers);
    if ratio.is_nan() || ratio < SKEWED || profile[at].is_single_node {
        return Vec::new();
    }
    let fault = say!("The keys are skewed: one worker holds {} the mean.", times(ratio));
    [fault].into_iter().chain(hot_keys(profile, &[kept])).collect()
}

/// A sentence and a table of the keys of these inputs that each make up a tenth of what an average
/// worker takes in. Nothing, if there are none.
fn hot_keys(profile: &Profile, inputs: &[usize]) -> Vec<String> {
    let all: f64 = inputs.iter().map(|input| profile[*input].rows.total).sum();
    let mean = all / profile.settings.workers.unwrap_or(1) as f64;
    let mut table = Vec::new();
    for at in inputs.iter().filter_map(|input| last_hash_exchange(profile, *input)) {
        let hottest = profile[at].exchange().into_iter().flat_map(|it| &it.hot_keys);
        table.extend(hottest.take(HOT_KEYS_SHOWN).filter(|hot| hot.rows >= mean / 10.0).map(
            |hot| {
                let share = format!("{:.1}%", 100.0 * hot.rows / profile[at].rows.total);
                vec![clip(&hot.condition, 52), count_rows(hot.rows), share]
            },
        ));
    }
    if table.is_empty() {
        return Vec::new();
    }
    let rule =
        word("All rows with one key go to one worker, however many workers there are. Hottest:");
    [rule.to_owned()].into_iter().chain(align(&table, "<>>")).collect()
}

/// The hash exchange that put these rows on their workers. Above an aggregation, the rows that an
/// exchange counted are gone.
fn last_hash_exchange(profile: &Profile, at: usize) -> Option<usize> {
    match &profile[at].kind {
        OperationKind::Exchange(it) => (it.movement == Some(Movement::Partitioned)).then_some(at),
        OperationKind::Aggregation { .. } => None,
        _ => last_hash_exchange(profile, *profile[at].inputs.first()?),
    }
}
