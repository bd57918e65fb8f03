//! The four ways to run a join, and the record of the one that was taken.

use std::sync::Arc;

use super::sizes::measure;
use crate::cost::Cost;
use crate::optimizer::cardinality::has_at_most;
use crate::optimizer::pass::Planner;
use crate::plan::{
    Candidate, CandidateCost, Decision, Distribution, Exclusion, Join, Operator, Override, Plan,
    Reason, Reordering, SemiJoin,
};
use crate::properties::{JoinDistributionType, Properties};

/// One way to run a join: its distribution, and which input is the build.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Strategy {
    pub distribution: Distribution,
    /// Whether the two inputs change places.
    pub flipped: bool,
}

impl Strategy {
    pub const REPLICATED: Self = Self { distribution: Distribution::Replicated, flipped: false };
    pub const PARTITIONED: Self = Self { distribution: Distribution::Partitioned, flipped: false };
    pub const FLIPPED_REPLICATED: Self = Self { flipped: true, ..Self::REPLICATED };
    pub const FLIPPED_PARTITIONED: Self = Self { flipped: true, ..Self::PARTITIONED };

    pub fn probe(self, join: &Plan) -> &Plan {
        if self.flipped { join.build() } else { join.probe() }
    }

    pub fn build(self, join: &Plan) -> &Plan {
        if self.flipped { join.probe() } else { join.build() }
    }

    pub fn has_single_row_build(self, join: &Plan) -> bool {
        has_at_most(self.build(join), 1)
    }

    /// The join and its exchanges alone.
    pub fn own_cost(self, join: &Plan, planner: &Planner) -> Cost {
        let [probe, build] =
            [self.probe(join), self.build(join)].map(|it| planner.estimator.bytes(it));
        Cost::of_join(probe, build, self.distribution, planner.properties.costed_workers())
    }

    /// The join or semi join, run this way.
    pub fn apply(self, plan: &Plan, decision: Option<Arc<Decision>>) -> Plan {
        let distribution = Some(self.distribution);
        match &plan.operator {
            Operator::SemiJoin(semi) => plan.with_operator(Operator::SemiJoin(SemiJoin {
                distribution,
                decision,
                ..semi.clone()
            })),
            Operator::Join(join) => {
                let mut join = Join { distribution, decision, not_reordered: None, ..join.clone() };
                if self.flipped {
                    join.criteria
                        .iter_mut()
                        .for_each(|(probe, build)| std::mem::swap(probe, build));
                    join.kind = join.kind.flip();
                }
                let (probe, build) = (self.probe(plan).clone(), self.build(plan).clone());
                join.outputs.sort_by_key(|symbol| build.has_output(symbol));
                Plan::new(Operator::Join(join), vec![probe, build])
            }
            _ => plan.clone(),
        }
    }
}

/// The distribution that `join_distribution_type` asks for.
pub fn forced_distribution(properties: &Properties) -> Option<Distribution> {
    match properties.join_distribution_type {
        JoinDistributionType::Broadcast => Some(Distribution::Replicated),
        JoinDistributionType::Partitioned => Some(Distribution::Partitioned),
        JoinDistributionType::Automatic => None,
    }
}

#[derive(Clone, Copy)]
pub struct CostedStrategy {
    pub strategy: Strategy,
    pub excluded: Option<Exclusion>,
    pub cost: Cost,
}

/// The first allowed strategy with the lowest score; none if any allowed one's score is unknown.
pub fn cheapest(strategies: impl IntoIterator<Item = CostedStrategy>) -> Option<CostedStrategy> {
    let mut best: Option<CostedStrategy> = None;
    for next in strategies.into_iter().filter(|it| it.excluded.is_none()) {
        if next.cost.score().is_nan() {
            return None;
        }
        if best.is_none_or(|best| next.cost.score() < best.cost.score()) {
            best = Some(next);
        }
    }
    best
}

pub struct Choice {
    pub strategy: Strategy,
    pub reason: Reason,
    pub among: Vec<CostedStrategy>,
    pub reordering: Reordering,
    pub joins_costed: usize,
}

impl Choice {
    /// The join, run the chosen way, with the record of why.
    pub fn settle(self, join: &Plan, planner: &Planner) -> Plan {
        let Self { strategy: chosen, reason, among, reordering, joins_costed } = self;
        let candidates =
            among.into_iter().map(|CostedStrategy { strategy, excluded, cost }| Candidate {
                distribution: strategy.distribution,
                reversed: strategy.flipped != chosen.flipped,
                chosen: strategy == chosen,
                excluded: excluded.filter(|_| strategy != chosen),
                cost: CandidateCost {
                    cpu: cost.cpu,
                    memory: cost.memory,
                    network: cost.network,
                    score: cost.score(),
                },
            });
        let forced = forced_distribution(planner.properties);
        let overridden =
            forced.is_some_and(|forced| forced != chosen.distribution).then_some(match reason {
                Reason::MustPartition => Override::KeepsUnmatchedBuildRows,
                Reason::MustReplicate => Override::NoEquality,
                _ => Override::SingleRowBuild,
            });
        let decision = Decision {
            reason,
            probe: measure(chosen.probe(join), &planner.estimator),
            build: measure(chosen.build(join), &planner.estimator),
            swapped: chosen.flipped,
            distribution: chosen.distribution,
            candidates: candidates.collect(),
            reordering,
            joins_costed,
            overridden,
            flip_points: Vec::new(),
        };
        chosen.apply(join, Some(Arc::new(decision)))
    }
}
