//! The rule that decided a join, and what overrode it.

use super::JoinExplanation;
use crate::cost::Cost;
use crate::explain::joins::JoinView;
use crate::layout::times;
use crate::plan::{Distribution, Override, Reason, Reordering};
use crate::properties::JoinDistributionType;
use crate::say;
use crate::speech::word;
use crate::units::{count_workers, format_bytes};

impl JoinExplanation<'_> {
    /// The value of `join_distribution_type`, unless it leaves the choice to the optimizer.
    pub(super) fn forced_type(&self) -> Option<&'static str> {
        match self.explainer.properties.join_distribution_type {
            JoinDistributionType::Broadcast => Some("BROADCAST"),
            JoinDistributionType::Partitioned => Some("PARTITIONED"),
            JoinDistributionType::Automatic => None,
        }
    }

    pub(super) fn broadcast_limit(&self) -> String {
        format_bytes(self.explainer.properties.join_max_broadcast_table_size as f64)
    }

    pub(super) fn rule(&self) -> Vec<String> {
        let (probe, build, decision) = (&self.probe.short, &self.build.short, self.decision);
        let limit = format!("join_max_broadcast_table_size ({})", self.broadcast_limit());
        let forced = say!("join_distribution_type is {}", self.forced_type().unwrap_or_default());
        let by_size = word("A size is unknown, so no costs were compared.");
        let rule = match decision.reason {
            Reason::LowestCost if self.forced_type().is_some() => {
                say!(
                    "{forced}, which sets the distribution. The lowest cost sets the sides.",
                    forced
                )
            }
            Reason::LowestCost => say!("The allowed candidate with the lowest cost wins."),
            Reason::SingleRowBuild => {
                say!("A side with at most one row, here {build}, is always broadcast.", build)
            }
            Reason::SmallSource => {
                let source = format_bytes(decision.build.source_bytes);
                let outcome = match decision.distribution {
                    Distribution::Replicated => word(" and is broadcast"),
                    Distribution::Partitioned => {
                        word(", though this kind of join must be partitioned")
                    }
                };
                say!(
                    "{by_size} As scanned, {build} is {source}, within {limit}, so it builds{outcome}.",
                    by_size,
                    build,
                    source,
                    limit,
                    outcome
                )
            }
            Reason::MuchSmallerSide => say!(
                "{by_size} Going by the nearest known sizes, {build} ({}) is under an eighth of \
                 {probe} ({}), so it builds.",
                by_size,
                build,
                format_bytes(decision.build.first_known_bytes),
                probe,
                format_bytes(decision.probe.first_known_bytes)
            ),
            Reason::NothingKnown => say!(
                "{by_size} Neither side is known to be small, so the join takes the safe course: \
                 it is partitioned, and builds on the side written second.",
                by_size
            ),
            Reason::BuildDoesNotFit => say!(
                "A semi join always builds on its subquery, and is partitioned unless that is \
                 known to be within {limit}.",
                limit
            ),
            Reason::Forced => {
                say!("{forced}. No costs were compared, so the sides stay as written.", forced)
            }
            Reason::MustPartition => say!("{} The sides stay as written.", word(KEEPS_BUILD_ROWS)),
            Reason::MustReplicate => say!("{} The sides stay as written.", word(NO_EQUALITY)),
        };
        [rule].into_iter().chain(self.break_even()).collect()
    }

    /// The proportion at which the two distributions cost the same, if it was what decided.
    fn break_even(&self) -> Option<String> {
        let decision = self.decision;
        let rivals = decision.candidates.iter().filter(|it| !it.reversed && it.excluded.is_none());
        let ratio = decision.probe.bytes / decision.build.bytes;
        if decision.reason != Reason::LowestCost || rivals.count() < 2 || !ratio.is_finite() {
            return None;
        }
        let workers = self.explainer.properties.costed_workers();
        let on = say!("On {} a broadcast is", count_workers(workers));
        Some(match Cost::broadcast_break_even(workers) {
            ..=0.0 => say!("{on} always the cheaper.", on),
            even => say!(
                "{on} cheaper once the probe is over {} the build. Here it is {}.",
                on,
                times(even),
                times(ratio)
            ),
        })
    }

    pub(super) fn notice(&self) -> Option<String> {
        let reason = match self.decision.overridden? {
            _ if self.rule_gives_override() => word("The rule above comes first."),
            Override::KeepsUnmatchedBuildRows => word(KEEPS_BUILD_ROWS),
            Override::NoEquality => word(NO_EQUALITY),
            Override::SingleRowBuild => word("A build of at most one row is always broadcast."),
            Override::ProbeAlreadyPartitioned => word(
                "The probe is already split by the join key, so each worker needs only its share \
                 of the build, and the join became PARTITIONED.",
            ),
        };
        Some(match self.forced_type() {
            Some(forced) => say!("{forced} was overridden. {reason}", forced, reason),
            None => say!("REPLICATED won, but was overridden. {reason}", reason),
        })
    }

    fn rule_gives_override(&self) -> bool {
        matches!(
            (self.decision.reason, self.decision.overridden),
            (Reason::MustPartition, Some(Override::KeepsUnmatchedBuildRows))
                | (Reason::MustReplicate, Some(Override::NoEquality))
                | (Reason::SingleRowBuild, Some(Override::SingleRowBuild))
        )
    }

    pub(super) fn order(&self) -> Option<String> {
        let order = match self.decision.reordering {
            Reordering::Searched { inputs: ..=2 } | Reordering::NotEligible => None,
            Reordering::Searched { inputs } => {
                return Some(say!(
                    "Part of the cheapest order in which to join {inputs} inputs.",
                    inputs
                ));
            }
            Reordering::Disabled => Some(word("join_reordering_strategy is not AUTOMATIC")),
            Reordering::UnknownCost(_) => Some(word("one unknown cost stops the search")),
            Reordering::Disconnected => Some(word("no equalities connect all the inputs")),
        };
        let has_rivals = JoinView::all(self.explainer.plan).count() > 1;
        let order = order.filter(|_| has_rivals).map(|why| say!("No other was tried: {why}.", why));
        let swap = self
            .decision
            .swapped
            .then(|| say!("The sides were swapped: the query has {} first.", self.build.short));
        order.into_iter().chain(swap).reduce(|order, swap| format!("{order} {swap}"))
    }
}

const KEEPS_BUILD_ROWS: &str = "A RIGHT or FULL join is always partitioned: a worker that sees \
    only part of the probe cannot tell that a build row matched nowhere.";
const NO_EQUALITY: &str =
    "A join with no equality has no key to split by, so it is always broadcast.";
