//! What may cure a failure on a real cluster. With only its text to go by, nothing can be tried.

use super::{Change, Cure};
use crate::profile::{Fit, Holding, MemoryLimit, Profile};
use crate::properties::JoinDistributionType;
use crate::speech::word;

pub fn for_reported_failure(profile: &Profile) -> Vec<Cure> {
    let (Some(reported), Fit::Breaks(limit)) = (&profile.reported, profile.fit()) else {
        return Vec::new();
    };
    let may = |advice: &str, changes: &[Change]| Cure {
        advice: advice.to_owned(),
        changes: changes.to_vec(),
        was_tried: false,
    };
    let partition = [Change::distribution(JoinDistributionType::Partitioned)];
    let holder = profile.memory.holder.map(|at| &profile[at]);
    let named = || reported.consumers.first().and_then(|(name, _)| Some(Holding::of(name)?.0));
    let holding = holder.and_then(|it| Holding::by(&it.kind)).or_else(named);
    let has_keyed_broadcast =
        profile.joins().iter().any(|(_, it)| it.has_keys && it.is_broadcast());
    let mut cures = match (holding, holder.and_then(|it| it.join())) {
        (Some(Holding::Build), Some(join)) if join.is_broadcast() => {
            vec![may(
                word("Partitioning the join may help, unless one key has most of the rows:"),
                &partition,
            )]
        }
        (Some(Holding::Build), Some(_)) => vec![may(
            word(
                "See that the smaller side builds, which ANALYZE may bring about, and that no key or \
             NULL has much of the build. If so, more workers may help.",
            ),
            &[],
        )],
        (Some(Holding::Build) | None, _) if limit != MemoryLimit::Pool => vec![
            may(
                word("If EXPLAIN shows a REPLICATED join with a large build, this may help:"),
                &partition,
            ),
            may(
                word(
                    "If the larger table builds, ANALYZE may swap the sides. If a PARTITIONED join \
                 fails, look for a hot or NULL key in its build.",
                ),
                &[],
            ),
        ],
        (Some(Holding::CrossJoinBuild), _) => {
            vec![may(
                word("An equality in the join's condition may help: then it can be partitioned."),
                &[],
            )]
        }
        (Some(Holding::Groups), _) => vec![may(
            word(
                "Fewer or narrower groups may help, as may approx_distinct for count(DISTINCT), or more \
             workers.",
            ),
            &[],
        )],
        (Some(Holding::SortedRows), _) => vec![may(
            word(
                "Fewer columns may help, as may a LIMIT on a sort, or a finer PARTITION BY in a window.",
            ),
            &[],
        )],
        (Some(Holding::Pages), _) if has_keyed_broadcast => vec![may(
            word(
                "Pages in flight held the most, and a broadcast sends each to every worker. This may help:",
            ),
            &partition,
        )],
        (Some(Holding::Pages), _) => vec![may(
            word(
                "Pages in flight held the most, so the limit may be too low for any plan of this query.",
            ),
            &[],
        )],
        (Some(Holding::Build) | None, _) => Vec::new(),
    };
    let can_spill = match holder {
        Some(holder) => holder.can_spill,
        None => matches!(holding, Some(Holding::Groups | Holding::SortedRows)),
    };
    if can_spill && !profile.settings.spills {
        cures.push(may(
            word("Spilling may help, if the cluster has a path for it:"),
            &[Change::spill()],
        ));
    }
    cures.push(may(
        match limit {
            MemoryLimit::PerWorker => {
                word("A higher query.max-memory-per-node may help. A session can only lower that limit.")
            }
            MemoryLimit::Total => {
                word("A higher query.max-memory may help. A session can only lower that limit.")
            }
            MemoryLimit::Pool => {
                word("All queries share a worker's memory, so this one may pass when fewer run beside it.")
            }
        },
        &[],
    ));
    cures
}
