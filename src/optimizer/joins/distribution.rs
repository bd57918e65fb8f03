//! Sides and distribution for the joins that reordering left undecided: Trino's
//! DetermineJoinDistributionType and DetermineSemiJoinDistributionType.

use super::choice::{Choice, Way, Weighed, cheapest, forced_distribution};
use super::reorder::Abandoned;
use super::sizes::{fits, measure};
use crate::cost::Estimator;
use crate::plan::{Bar, Distribution, Join, Operator, Plan, Reordering, Rule};
use crate::properties::{JoinReorderingStrategy, Properties};

/// With costs unknown, a side must be this many times smaller to become the build.
const SIZE_DIFFERENCE: f64 = 8.0;

pub fn choose_distributions(
    plan: &Plan,
    abandoned: &Abandoned,
    estimator: &Estimator,
    properties: &Properties,
) -> Plan {
    let reordering = match properties.join_reordering_strategy {
        JoinReorderingStrategy::Automatic => {
            abandoned.get(&plan.id).cloned().unwrap_or(Reordering::NotEligible)
        }
        _ => Reordering::Disabled,
    };
    let undecided = Undecided { plan, estimator, properties };
    let choice = match &plan.operator {
        Operator::Join(join) if join.distribution.is_none() => {
            Some(undecided.choose_for_join(join))
        }
        Operator::SemiJoin(_) => Some(undecided.choose_for_semi_join()),
        _ => None,
    };
    let plan = match choice {
        Some((way, rule, among)) => Choice { way, rule, among, reordering, joins_costed: 0 }
            .settle(plan, estimator, properties),
        None => plan.clone(),
    };
    plan.map_inputs(|input| choose_distributions(input, abandoned, estimator, properties))
}

struct Undecided<'a> {
    plan: &'a Plan,
    estimator: &'a Estimator<'a>,
    properties: &'a Properties,
}

impl Undecided<'_> {
    fn choose_for_join(&self, join: &Join) -> (Way, Rule, Vec<Weighed>) {
        let ways = [
            Way::replicated(false),
            Way::partitioned(false),
            Way::replicated(true),
            Way::partitioned(true),
        ];
        let among = ways.map(|way| self.weigh(way, self.impossible(join, way)));
        let (way, rule) = match forced_distribution(self.properties) {
            Some(forced) => self.keep_sides(join, forced, Rule::Forced),
            None => cheapest(among)
                .map(|best| (best.way, Rule::LowestCost))
                .or_else(|| self.choose_by_size(join))
                .unwrap_or_else(|| {
                    self.keep_sides(join, Distribution::Partitioned, Rule::NothingKnown)
                }),
        };
        (way, rule, among.into())
    }

    fn choose_for_semi_join(&self) -> (Way, Rule, Vec<Weighed>) {
        let among =
            [Way::replicated(false), Way::partitioned(false)].map(|way| self.weigh(way, None));
        let [replicated, partitioned] = among;
        let (way, rule) = match (forced_distribution(self.properties), cheapest(among)) {
            (Some(distribution), _) => (Way { distribution, flipped: false }, Rule::Forced),
            _ if replicated.barred.is_some() => (partitioned.way, Rule::BuildDoesNotFit),
            (_, Some(best)) => (best.way, Rule::LowestCost),
            _ if self.has_small_source(replicated.way) => (replicated.way, Rule::SmallSource),
            _ => (partitioned.way, Rule::NothingKnown),
        };
        (way, rule, among.into())
    }

    fn weigh(&self, way: Way, impossible: Option<Bar>) -> Weighed {
        let limit = self.properties.join_max_broadcast_table_size;
        let disallowed = match forced_distribution(self.properties) {
            Some(forced) => (way.flipped || way.distribution != forced).then_some(Bar::Forced),
            None => (way.distribution == Distribution::Replicated
                && !fits(way.build(self.plan), limit, self.estimator))
            .then_some(Bar::OverBroadcastLimit),
        };
        let cost = way.own_cost(self.plan, self.estimator, self.properties);
        Weighed { way, barred: impossible.or(disallowed), cost }
    }

    /// Why the join cannot run this way, whatever its sizes.
    fn impossible(&self, join: &Join, way: Way) -> Option<Bar> {
        // A worker sees only its share of the probe, so it cannot tell that a row of a replicated
        // build matched nowhere.
        let keeps_build =
            if way.flipped { join.kind.keeps_probe() } else { join.kind.keeps_build() };
        match way.distribution {
            Distribution::Replicated => keeps_build.then_some(Bar::KeepsUnmatchedBuildRows),
            Distribution::Partitioned if join.criteria.is_empty() && !keeps_build => {
                Some(Bar::NoEquality)
            }
            Distribution::Partitioned => {
                way.has_single_row_build(self.plan).then_some(Bar::SingleRowSide)
            }
        }
    }

    fn has_small_source(&self, way: Way) -> bool {
        measure(way.build(self.plan), self.estimator).source_bytes
            <= self.properties.join_max_broadcast_table_size as f64
    }

    fn choose_by_size(&self, join: &Join) -> Option<(Way, Rule)> {
        let is_possible = |way: &Way| self.impossible(join, *way).is_none();
        let is_much_smaller = |way: &Way| {
            let [probe, build] = [way.probe(self.plan), way.build(self.plan)]
                .map(|side| measure(side, self.estimator).first_known_bytes);
            build * SIZE_DIFFERENCE < probe
        };
        let replicated = [false, true].map(Way::replicated).into_iter().filter(is_possible);
        let partitioned = [false, true].map(Way::partitioned).into_iter();
        let small = replicated.chain(partitioned.clone()).find(|way| self.has_small_source(*way));
        let smaller = || partitioned.filter(is_possible).find(is_much_smaller);
        small
            .map(|way| (way, Rule::SmallSource))
            .or_else(|| Some((smaller()?, Rule::MuchSmallerSide)))
    }

    fn keep_sides(&self, join: &Join, distribution: Distribution, rule: Rule) -> (Way, Rule) {
        let (replicated, partitioned) = (Way::replicated(false), Way::partitioned(false));
        match (self.impossible(join, replicated), self.impossible(join, partitioned)) {
            (Some(_), _) => (partitioned, Rule::MustPartition),
            (_, Some(Bar::NoEquality)) => (replicated, Rule::MustReplicate),
            (_, Some(_)) => (replicated, Rule::SingleRowBuild),
            (None, None) => (Way { distribution, flipped: false }, rule),
        }
    }
}
