//! Sides and distribution for the joins that reordering left undecided: Trino's
//! DetermineJoinDistributionType and DetermineSemiJoinDistributionType.

use super::choice::{Choice, CostedStrategy, Strategy, cheapest, forced_distribution};
use super::sizes::{fits, measure};
use crate::optimizer::pass::Planner;
use crate::plan::{Distribution, Exclusion, Join, Operator, Plan, Reason, Reordering};
use crate::properties::JoinReorderingStrategy;

/// With costs unknown, a side must be this many times smaller to become the build.
const SIZE_DIFFERENCE: f64 = 8.0;

pub fn choose_distribution(plan: &Plan, planner: &mut Planner) -> Option<Plan> {
    let undecided = Undecided { plan, planner };
    let ((strategy, reason, among), given_up) = match &plan.operator {
        Operator::Join(join) if join.distribution.is_none() => {
            (undecided.choose_for_join(join), join.not_reordered.clone())
        }
        Operator::SemiJoin(join) if join.distribution.is_none() => {
            (undecided.choose_for_semi_join(), None)
        }
        _ => return None,
    };
    let reordering = match planner.properties.join_reordering_strategy {
        JoinReorderingStrategy::Automatic => given_up.unwrap_or(Reordering::NotEligible),
        JoinReorderingStrategy::None | JoinReorderingStrategy::EliminateCrossJoins => {
            Reordering::Disabled
        }
    };
    Some(Choice { strategy, reason, among, reordering, joins_costed: 0 }.settle(plan, planner))
}

struct Undecided<'a> {
    plan: &'a Plan,
    planner: &'a Planner<'a>,
}

impl Undecided<'_> {
    fn choose_for_join(&self, join: &Join) -> (Strategy, Reason, Vec<CostedStrategy>) {
        let strategies = [
            Strategy::REPLICATED,
            Strategy::PARTITIONED,
            Strategy::FLIPPED_REPLICATED,
            Strategy::FLIPPED_PARTITIONED,
        ];
        let among =
            strategies.map(|strategy| self.costed(strategy, self.impossible(join, strategy)));
        let (strategy, reason) = match forced_distribution(self.planner.properties) {
            Some(forced) => self.keep_sides(join, forced, Reason::Forced),
            None => cheapest(among)
                .map(|best| (best.strategy, Reason::LowestCost))
                .or_else(|| self.choose_by_size(join))
                .unwrap_or_else(|| {
                    self.keep_sides(join, Distribution::Partitioned, Reason::NothingKnown)
                }),
        };
        (strategy, reason, among.into())
    }

    fn choose_for_semi_join(&self) -> (Strategy, Reason, Vec<CostedStrategy>) {
        let among = [Strategy::REPLICATED, Strategy::PARTITIONED].map(|it| self.costed(it, None));
        let (strategy, reason) =
            match (forced_distribution(self.planner.properties), cheapest(among)) {
                (Some(distribution), _) => {
                    (Strategy { distribution, flipped: false }, Reason::Forced)
                }
                _ if among[0].excluded.is_some() => {
                    (Strategy::PARTITIONED, Reason::BuildDoesNotFit)
                }
                (_, Some(best)) => (best.strategy, Reason::LowestCost),
                _ if self.has_small_source(Strategy::REPLICATED) => {
                    (Strategy::REPLICATED, Reason::SmallSource)
                }
                _ => (Strategy::PARTITIONED, Reason::NothingKnown),
            };
        (strategy, reason, among.into())
    }

    fn costed(&self, strategy: Strategy, impossible: Option<Exclusion>) -> CostedStrategy {
        let disallowed = match forced_distribution(self.planner.properties) {
            Some(forced) => {
                (strategy.flipped || strategy.distribution != forced).then_some(Exclusion::Forced)
            }
            None => (strategy.distribution == Distribution::Replicated
                && !fits(strategy.build(self.plan), self.planner))
            .then_some(Exclusion::OverBroadcastLimit),
        };
        let cost = strategy.own_cost(self.plan, self.planner);
        CostedStrategy { strategy, excluded: impossible.or(disallowed), cost }
    }

    /// Why the join cannot run this way, whatever its sizes.
    fn impossible(&self, join: &Join, strategy: Strategy) -> Option<Exclusion> {
        // A worker sees only its share of the probe, so it cannot tell that a row of a replicated
        // build matched nowhere.
        let keeps_build = if strategy.flipped { join.kind.flip() } else { join.kind }.keeps_build();
        match strategy.distribution {
            Distribution::Replicated => keeps_build.then_some(Exclusion::KeepsUnmatchedBuildRows),
            Distribution::Partitioned if join.criteria.is_empty() && !keeps_build => {
                Some(Exclusion::NoEquality)
            }
            Distribution::Partitioned => {
                strategy.has_single_row_build(self.plan).then_some(Exclusion::SingleRowSide)
            }
        }
    }

    fn has_small_source(&self, strategy: Strategy) -> bool {
        measure(strategy.build(self.plan), &self.planner.estimator).source_bytes
            <= self.planner.properties.join_max_broadcast_table_size as f64
    }

    /// With a cost unknown, a side whose tables are small is the build. Failing that, so is a side
    /// that is much smaller than the other, as far as anything is known of them.
    fn choose_by_size(&self, join: &Join) -> Option<(Strategy, Reason)> {
        let is_possible = |strategy: &Strategy| self.impossible(join, *strategy).is_none();
        let is_much_smaller = |strategy: &Strategy| {
            let [probe, build] = [strategy.probe(self.plan), strategy.build(self.plan)]
                .map(|side| measure(side, &self.planner.estimator).first_known_bytes);
            build * SIZE_DIFFERENCE < probe
        };
        let replicated =
            [Strategy::REPLICATED, Strategy::FLIPPED_REPLICATED].into_iter().filter(is_possible);
        let partitioned = [Strategy::PARTITIONED, Strategy::FLIPPED_PARTITIONED].into_iter();
        let small = replicated.chain(partitioned.clone()).find(|it| self.has_small_source(*it));
        let smaller = || partitioned.filter(is_possible).find(is_much_smaller);
        (small.map(|strategy| (strategy, Reason::SmallSource)))
            .or_else(|| Some((smaller()?, Reason::MuchSmallerSide)))
    }

    fn keep_sides(
        &self,
        join: &Join,
        distribution: Distribution,
        reason: Reason,
    ) -> (Strategy, Reason) {
        match [Strategy::REPLICATED, Strategy::PARTITIONED].map(|it| self.impossible(join, it)) {
            [Some(_), _] => (Strategy::PARTITIONED, Reason::MustPartition),
            [_, Some(Exclusion::NoEquality)] => (Strategy::REPLICATED, Reason::MustReplicate),
            [_, Some(_)] => (Strategy::REPLICATED, Reason::SingleRowBuild),
            [None, None] => (Strategy { distribution, flipped: false }, reason),
        }
    }
}
