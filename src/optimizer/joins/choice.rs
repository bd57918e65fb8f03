//! The four ways to run a join, and the record of the one that was taken.

use std::sync::Arc;

use super::sizes::measure;
use crate::cost::{Cost, Estimator};
use crate::optimizer::cardinality::Cardinality;
use crate::plan::{
    Bar, Candidate, CandidateCost, Decision, Distribution, JoinKind, Operator, Override, Plan,
    Reordering, Rule,
};
use crate::properties::{JoinDistributionType, Properties};

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Way {
    pub distribution: Distribution,
    /// Whether the two inputs change places.
    pub flipped: bool,
}

impl Way {
    pub const fn replicated(flipped: bool) -> Self {
        Self { distribution: Distribution::Replicated, flipped }
    }

    pub const fn partitioned(flipped: bool) -> Self {
        Self { distribution: Distribution::Partitioned, flipped }
    }

    pub fn probe(self, join: &Plan) -> &Plan {
        &join.inputs[usize::from(self.flipped)]
    }

    pub fn build(self, join: &Plan) -> &Plan {
        &join.inputs[usize::from(!self.flipped)]
    }

    pub fn has_single_row_build(self, join: &Plan) -> bool {
        Cardinality::of(self.build(join)).most <= 1
    }

    /// The join and its exchanges alone.
    pub fn own_cost(self, join: &Plan, estimator: &Estimator, properties: &Properties) -> Cost {
        let [probe, build] = [self.probe(join), self.build(join)].map(|side| estimator.bytes(side));
        Cost::of_join(probe, build, self.distribution, properties.costed_workers())
    }

    /// The join or semi join, run this way.
    pub fn apply(self, join: &Plan, decision: Option<Arc<Decision>>) -> Plan {
        let mut operator = join.operator.clone();
        match &mut operator {
            Operator::SemiJoin(semi) => {
                (semi.distribution, semi.decision) = (Some(self.distribution), decision)
            }
            Operator::Join(join) => {
                (join.distribution, join.decision) = (Some(self.distribution), decision);
                if self.flipped {
                    join.criteria
                        .iter_mut()
                        .for_each(|(probe, build)| std::mem::swap(probe, build));
                    join.kind = match join.kind {
                        JoinKind::Left => JoinKind::Right,
                        JoinKind::Right => JoinKind::Left,
                        symmetric => symmetric,
                    };
                }
            }
            _ => {}
        }
        Plan::new(operator, vec![self.probe(join).clone(), self.build(join).clone()])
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
pub struct Weighed {
    pub way: Way,
    pub barred: Option<Bar>,
    pub cost: Cost,
}

/// The first of the allowed ways with the lowest score; none if any of their scores is unknown.
pub fn cheapest(ways: impl IntoIterator<Item = Weighed>) -> Option<Weighed> {
    let mut best: Option<Weighed> = None;
    for way in ways.into_iter().filter(|way| way.barred.is_none()) {
        if way.cost.score().is_nan() {
            return None;
        }
        if best.is_none_or(|best| way.cost.score() < best.cost.score()) {
            best = Some(way);
        }
    }
    best
}

pub struct Choice {
    pub way: Way,
    pub rule: Rule,
    pub among: Vec<Weighed>,
    pub reordering: Reordering,
    pub joins_costed: usize,
}

impl Choice {
    /// The join, run the chosen way, with the record of why.
    pub fn settle(self, join: &Plan, estimator: &Estimator, properties: &Properties) -> Plan {
        let Self { way, rule, among, reordering, joins_costed } = self;
        let candidates = among.into_iter().map(|Weighed { way: other, barred, cost }| Candidate {
            distribution: other.distribution,
            reversed: other.flipped != way.flipped,
            chosen: other == way,
            barred: barred.filter(|_| other != way),
            cost: CandidateCost {
                cpu: cost.cpu,
                memory: cost.memory,
                network: cost.network,
                score: cost.score(),
            },
        });
        let is_overridden =
            forced_distribution(properties).is_some_and(|forced| forced != way.distribution);
        let overridden = is_overridden.then_some(match rule {
            Rule::MustPartition => Override::KeepsUnmatchedBuildRows,
            Rule::MustReplicate => Override::NoEquality,
            _ => Override::SingleRowBuild,
        });
        let decision = Decision {
            rule,
            probe: measure(way.probe(join), estimator),
            build: measure(way.build(join), estimator),
            swapped: way.flipped,
            distribution: way.distribution,
            candidates: candidates.collect(),
            reordering,
            joins_costed,
            overridden,
            flip_points: Vec::new(),
        };
        way.apply(join, Some(Arc::new(decision)))
    }
}
