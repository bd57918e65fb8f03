//! The rule that decided a join, and what overrode it.

use super::JoinExplanation;
use crate::cost::Cost;
use crate::explain::joins::JoinView;
use crate::layout::times;
use crate::plan::{Distribution, Override, Reason, Reordering};
use crate::properties::JoinDistributionType;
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
        let forced =
            format!("join_distribution_type is {}", self.forced_type().unwrap_or_default());
        let by_size = "A size is unknown, so no costs were compared.";
        let rule = match decision.reason {
            Reason::LowestCost if self.forced_type().is_some() => {
                format!("{forced}, which sets the distribution. The lowest cost sets the sides.")
            }
            Reason::LowestCost => "The allowed candidate with the lowest cost wins.".to_owned(),
            Reason::SingleRowBuild => {
                format!("A side with at most one row, here {build}, is always broadcast.")
            }
            Reason::SmallSource => {
                let source = format_bytes(decision.build.source_bytes);
                let outcome = match decision.distribution {
                    Distribution::Replicated => " and is broadcast",
                    Distribution::Partitioned => ", though this kind of join must be partitioned",
                };
                format!(
                    "{by_size} As scanned, {build} is {source}, within {limit}, so it builds{outcome}."
                )
            }
            Reason::MuchSmallerSide => format!(
                "{by_size} Going by the nearest known sizes, {build} ({}) is under an eighth of \
                 {probe} ({}), so it builds.",
                format_bytes(decision.build.first_known_bytes),
                format_bytes(decision.probe.first_known_bytes),
            ),
            Reason::NothingKnown => format!(
                "{by_size} Neither side is known to be small, so the join takes the safe course: \
                 it is partitioned, and builds on the side written second."
            ),
            Reason::BuildDoesNotFit => format!(
                "A semi join always builds on its subquery, and is partitioned unless that is \
                 known to be within {limit}."
            ),
            Reason::Forced => {
                format!("{forced}. No costs were compared, so the sides stay as written.")
            }
            Reason::MustPartition => format!("{KEEPS_BUILD_ROWS} The sides stay as written."),
            Reason::MustReplicate => format!("{NO_EQUALITY} The sides stay as written."),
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
        let on = format!("On {} a broadcast is", count_workers(workers));
        Some(match Cost::broadcast_break_even(workers) {
            ..=0.0 => format!("{on} always the cheaper."),
            even => format!(
                "{on} cheaper once the probe is over {} the build. Here it is {}.",
                times(even),
                times(ratio)
            ),
        })
    }

    pub(super) fn notice(&self) -> Option<String> {
        let reason = match self.decision.overridden? {
            _ if self.rule_gives_override() => "The rule above comes first.",
            Override::KeepsUnmatchedBuildRows => KEEPS_BUILD_ROWS,
            Override::NoEquality => NO_EQUALITY,
            Override::SingleRowBuild => "A build of at most one row is always broadcast.",
            Override::ProbeAlreadyPartitioned => {
                "The probe is already split by the join key, so each worker needs only its share \
                 of the build, and the join became PARTITIONED."
            }
        };
        Some(match self.forced_type() {
            Some(forced) => format!("{forced} was overridden. {reason}"),
            None => format!("REPLICATED won, but was overridden. {reason}"),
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
                return Some(format!(
                    "Part of the cheapest order in which to join {inputs} inputs."
                ));
            }
            Reordering::Disabled => Some("join_reordering_strategy is not AUTOMATIC"),
            Reordering::UnknownCost(_) => Some("one unknown cost stops the search"),
            Reordering::Disconnected => Some("no equalities connect all the inputs"),
        };
        let has_rivals = JoinView::all(self.explainer.plan).count() > 1;
        let order = order.filter(|_| has_rivals).map(|why| format!("No other was tried: {why}."));
        let swap = self
            .decision
            .swapped
            .then(|| format!("The sides were swapped: the query has {} first.", self.build.short));
        order.into_iter().chain(swap).reduce(|order, swap| format!("{order} {swap}"))
    }
}

const KEEPS_BUILD_ROWS: &str = "A RIGHT or FULL join is always partitioned: a worker that sees \
    only part of the probe cannot tell that a build row matched nowhere.";
const NO_EQUALITY: &str =
    "A join with no equality has no key to split by, so it is always broadcast.";
