//! What else a join could have been, and the settings under which it would be.

use itertools::Itertools;

use super::JoinExplanation;
use crate::explain::text::format_work;
use crate::layout::{align, times};
use crate::plan::{Candidate, Exclusion, FlipOutcome, FlipPoint, FlipSetting, JoinSide};
use crate::say;
use crate::speech::word;
use crate::units::format_bytes;

impl JoinExplanation<'_> {
    pub(super) fn shows_costs(&self) -> bool {
        self.decision.candidates.iter().any(is_costed)
    }

    pub(super) fn build_of(&self, reversed: bool) -> (&str, &JoinSide) {
        match reversed {
            true => (&self.probe.short, &self.decision.probe),
            false => (&self.build.short, &self.decision.build),
        }
    }

    /// A table: the chosen candidate, then the others from cheap to dear, then the excluded.
    pub(super) fn candidates(&self) -> Vec<String> {
        let candidates = &self.decision.candidates;
        let best = candidates.iter().find(|it| it.chosen).map_or(f64::NAN, |it| it.cost.score);
        let ranked = candidates.iter().sorted_by(|a, b| {
            let rank = |it: &Candidate| (!it.chosen, it.excluded.is_some(), !is_costed(it));
            let score = |it: &Candidate| if is_costed(it) { it.cost.score } else { 0.0 };
            rank(a).cmp(&rank(b)).then(score(a).total_cmp(&score(b)))
        });
        let titles = [
            word("distribution"),
            "build",
            "cpu",
            word("memory"),
            word("network"),
            word("cost"),
            "",
        ];
        let titles = &titles[..if self.shows_costs() { titles.len() } else { 2 }];
        let header = titles
            .iter()
            .map(|title| (*title).to_owned())
            .chain((titles.len() == 2).then(String::new));
        let rows = ranked.map(|candidate| self.candidate(candidate, best));
        align(&[header.collect()].into_iter().chain(rows).collect_vec(), "<<>>>><")
    }

    fn candidate(&self, candidate: &Candidate, best: f64) -> Vec<String> {
        let (name, _) = self.build_of(candidate.reversed);
        let mut row = vec![candidate.distribution.to_string(), name.to_owned()];
        let cost = candidate.cost;
        match candidate.excluded {
            Some(exclusion) if !candidate.chosen => {
                row.push(say!("excluded: {}", self.exclusion(exclusion, candidate)))
            }
            _ if cost.score.is_nan() && candidate.chosen => row.push(say!("cost unknown; chosen")),
            _ if cost.score.is_nan() => row.push(say!("cost unknown")),
            _ => row.extend([
                format_work(cost.cpu),
                format_bytes(cost.memory),
                format_bytes(cost.network),
                format_work(cost.score),
                if candidate.chosen { say!("chosen") } else { excess(cost.score, best) },
            ]),
        }
        row
    }

    pub(super) fn exclusion(&self, exclusion: Exclusion, candidate: &Candidate) -> String {
        let (limit, (_, build)) = (self.broadcast_limit(), self.build_of(candidate.reversed));
        match exclusion {
            Exclusion::OverBroadcastLimit if build.bytes.is_nan() => {
                say!("not known to be within {limit}", limit)
            }
            Exclusion::OverBroadcastLimit => {
                say!("{} is over the {limit} limit", format_bytes(build.bytes), limit)
            }
            Exclusion::KeepsUnmatchedBuildRows => say!("it keeps unmatched build rows"),
            Exclusion::NoEquality => say!("there is no key to split by"),
            Exclusion::SingleRowSide => say!("a single row is always broadcast"),
            Exclusion::Forced if candidate.distribution == self.decision.distribution => {
                say!("a forced type keeps the sides")
            }
            Exclusion::Forced => {
                say!("{} is forced", self.forced_type().unwrap_or(word("the type")))
            }
        }
    }

    pub(super) fn flips(&self) -> Vec<String> {
        match &self.decision.flip_points[..] {
            [] => {
                vec![say!("No worker count or broadcast limit was found to change this join.")]
            }
            flips => flips.iter().map(|flip| self.flip(flip)).collect(),
        }
    }

    /// The property that tells the cost model how many workers there are.
    pub(super) fn workers_property(&self) -> &'static str {
        match self.explainer.properties.cost_estimation_worker_count {
            Some(_) => "cost_estimation_worker_count",
            None => "worker_count",
        }
    }

    pub(super) fn flip(&self, flip: &FlipPoint) -> String {
        let setting = match flip.setting {
            FlipSetting::Workers(count) => format!("{} = {count}", self.workers_property()),
            // A rounded size might fall on the wrong side of the flip.
            FlipSetting::BroadcastLimit(bytes @ ..1024) => {
                format!("join_max_broadcast_table_size = '{bytes}B'")
            }
            FlipSetting::BroadcastLimit(bytes) => {
                format!(
                    "join_max_broadcast_table_size = '{bytes}B' ({})",
                    format_bytes(bytes as f64)
                )
            }
        };
        let outcome = match flip.outcome {
            FlipOutcome::Joined { distribution, reversed: false } => {
                say!("it becomes {distribution}", distribution)
            }
            FlipOutcome::Joined { distribution, reversed: true } => {
                say!("it is {distribution} and builds on {}", distribution, self.probe.short)
            }
            FlipOutcome::Reordered => say!("the join order changes"),
        };
        say!("At {setting} {outcome}.", setting, outcome)
    }
}

fn is_costed(candidate: &Candidate) -> bool {
    (candidate.chosen || candidate.excluded.is_none()) && !candidate.cost.score.is_nan()
}

/// How much dearer a candidate is than the chosen one.
fn excess(score: f64, best: f64) -> String {
    match score / best {
        _ if score == best => say!("a tie"),
        ratio if !ratio.is_finite() => String::new(),
        ratio @ 2.0.. => say!("{} as much", times(ratio)),
        1.0..1.001 => "+<0.1%".to_owned(),
        ratio => format!("{:+.1}%", (ratio - 1.0) * 100.0),
    }
}
