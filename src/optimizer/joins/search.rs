//! The exhaustive search for the cheapest tree over one group of inner joins.

use hashbrown::HashMap;
use itertools::Itertools;

use super::choice::{Choice, CostedStrategy, Strategy, cheapest, forced_distribution};
use super::graph::JoinGraph;
use super::sizes::fits;
use crate::optimizer::pass::Planner;
use crate::plan::{
    Distribution, Exclusion, Expr, Join, JoinKind, Plan, Reason, Reordering, Symbol,
};

/// A set of the group's inputs, one bit each.
type InputSet = u32;

/// In the order in which a tie is settled.
const STRATEGIES: [Strategy; 4] = [
    Strategy::PARTITIONED,
    Strategy::FLIPPED_PARTITIONED,
    Strategy::REPLICATED,
    Strategy::FLIPPED_REPLICATED,
];

pub fn cheapest_order(
    graph: &JoinGraph,
    outputs: &[Symbol],
    planner: &Planner,
) -> Result<Plan, Reordering> {
    let classes = KeyClass::all_of(graph);
    let mut search =
        Search { graph, classes, outputs, planner, best: HashMap::new(), joins_costed: 0 };
    search.best((1 << graph.inputs.len()) - 1)?.ok_or(Reordering::Disconnected)
}

/// Keys that are all equal, so that any two inputs which have one can be joined on it.
struct KeyClass {
    /// By name, each with the input that it comes from.
    members: Vec<(Symbol, InputSet)>,
    inputs: InputSet,
}

impl KeyClass {
    fn all_of(graph: &JoinGraph) -> Vec<Self> {
        let mut classes: Vec<Vec<&Symbol>> = Vec::new();
        for (left, right) in &graph.criteria {
            let touches = |class: &Vec<&Symbol>| class.contains(&left) || class.contains(&right);
            let position = classes.iter().position(touches).unwrap_or(classes.len());
            let merged = classes.extract_if(.., |class| touches(class)).flatten().collect_vec();
            classes.insert(position, merged.into_iter().chain([left, right]).unique().collect());
        }
        let located = classes.into_iter().map(|class| {
            let members =
                class.into_iter().sorted().map(|key| (key.clone(), 1 << graph.input_of(key)));
            let members = members.collect_vec();
            Self { inputs: members.iter().fold(0, |inputs, (_, input)| inputs | input), members }
        });
        located.collect()
    }

    /// The members that a set of inputs has. The first stands for the class there.
    fn within(&self, set: InputSet) -> impl Iterator<Item = &Symbol> {
        self.members.iter().filter(move |(_, input)| input & set != 0).map(|(key, _)| key)
    }
}

struct Search<'a> {
    graph: &'a JoinGraph,
    classes: Vec<KeyClass>,
    outputs: &'a [Symbol],
    planner: &'a Planner<'a>,
    /// None for a set that only a cross join could join.
    best: HashMap<InputSet, Option<Plan>>,
    joins_costed: usize,
}

impl Search<'_> {
    /// Fails at the first unknown cost.
    fn best(&mut self, set: InputSet) -> Result<Option<Plan>, Reordering> {
        if let Some(known) = self.best.get(&set) {
            return Ok(known.clone());
        }
        let best =
            if set.is_power_of_two() { Some(self.input(set)?) } else { self.best_join(set)? };
        self.best.insert(set, best.clone());
        Ok(best)
    }

    fn input(&self, set: InputSet) -> Result<Plan, Reordering> {
        // Only one key of a class is joined on, so the input's others must be found equal to it here.
        let equalities = self.classes.iter().flat_map(|class| {
            let mut keys = class.within(set);
            let first = keys.next();
            keys.filter_map(move |other| Some(Expr::from(first?).equals(other.into())))
        });
        let input =
            self.graph.inputs[set.trailing_zeros() as usize].clone().filter(Expr::all(equalities));
        if self.score(&input).is_nan() { Err(Reordering::UnknownCost(input)) } else { Ok(input) }
    }

    fn best_join(&mut self, set: InputSet) -> Result<Option<Plan>, Reordering> {
        // The plan of a query that has been stopped is thrown away, so any answer will do.
        if self.planner.control.check().is_err() {
            return Ok(None);
        }
        let linking = self.classes.iter().filter(|class| class.inputs & !set != 0);
        let needed = linking
            .filter_map(|class| class.within(set).next())
            .chain(self.outputs)
            .cloned()
            .collect_vec();
        let mut best: Option<(Plan, CostedStrategy)> = None;
        for (left, right) in splits(set) {
            if !self
                .classes
                .iter()
                .any(|class| class.inputs & left != 0 && class.inputs & right != 0)
            {
                continue;
            }
            let Some(probe) = self.best(left)? else { continue };
            let Some(build) = self.best(right)? else { continue };
            let score_to_beat = best.as_ref().map_or(f64::INFINITY, |(_, best)| best.cost.score());
            // A join costs more than its inputs, and estimating it is what takes the time.
            if self.score(&probe) + self.score(&build) > score_to_beat {
                continue;
            }
            self.joins_costed += 1;
            let criteria = self.classes.iter().filter_map(|class| {
                Some((class.within(left).next()?.clone(), class.within(right).next()?.clone()))
            });
            let join = Join::new(JoinKind::Inner, criteria.collect(), Expr::TRUE).over_keeping(
                probe,
                build,
                |symbol| needed.contains(symbol),
            );
            let allowed = STRATEGIES.into_iter().filter(|it| self.exclusion(&join, *it).is_none());
            let Some(costed) = cheapest(allowed.map(|strategy| self.costed(&join, strategy)))
            else {
                return Err(Reordering::UnknownCost(join));
            };
            if best.is_none() || costed.cost.score() < score_to_beat {
                best = Some((join, costed));
            }
        }
        Ok(best.map(|(join, best)| self.settle(&join, best.strategy)))
    }

    fn settle(&self, join: &Plan, strategy: Strategy) -> Plan {
        let reason = if strategy.has_single_row_build(join) {
            Reason::SingleRowBuild
        } else {
            Reason::LowestCost
        };
        let among = STRATEGIES.map(|it| CostedStrategy {
            excluded: self.exclusion(join, it),
            ..self.costed(join, it)
        });
        let reordering = Reordering::Searched { inputs: self.graph.inputs.len() };
        Choice {
            strategy,
            reason,
            among: among.into(),
            reordering,
            joins_costed: self.joins_costed,
        }
        .settle(join, self.planner)
    }

    fn score(&self, plan: &Plan) -> f64 {
        self.planner.estimator.total_cost(plan).score()
    }

    fn costed(&self, join: &Plan, strategy: Strategy) -> CostedStrategy {
        let cost = self.planner.estimator.total_cost(&strategy.apply(join, None));
        CostedStrategy { strategy, excluded: None, cost }
    }

    fn exclusion(&self, join: &Plan, strategy: Strategy) -> Option<Exclusion> {
        let mut replicated = [Strategy::REPLICATED, Strategy::FLIPPED_REPLICATED].into_iter();
        let single_row = replicated.find(|it| it.has_single_row_build(join));
        match (single_row, forced_distribution(self.planner.properties)) {
            (Some(only), _) => (strategy != only).then_some(Exclusion::SingleRowSide),
            (_, Some(forced)) => (strategy.distribution != forced).then_some(Exclusion::Forced),
            _ => (strategy.distribution == Distribution::Replicated
                && !fits(strategy.build(join), self.planner))
            .then_some(Exclusion::OverBroadcastLimit),
        }
    }
}

/// Every way to cut a set in two, with its first input on the left, by ascending left side.
fn splits(set: InputSet) -> impl Iterator<Item = (InputSet, InputSet)> {
    let first = 1 << set.trailing_zeros();
    let rest = set ^ first;
    std::iter::successors(Some(0), move |subset: &InputSet| Some(subset.wrapping_sub(rest) & rest))
        .take_while(move |subset| *subset != rest)
        .map(move |subset| (first | subset, rest ^ subset))
}
