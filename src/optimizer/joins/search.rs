//! The exhaustive search for the cheapest tree over one group of inner joins.

use hashbrown::HashMap;
use itertools::Itertools;

use super::choice::{Choice, Way, Weighed, cheapest, forced_distribution};
use super::graph::JoinGraph;
use super::sizes::fits;
use crate::control::Control;
use crate::cost::Estimator;
use crate::plan::{
    Bar, Distribution, Expr, Join, JoinKind, Operator, Plan, Reordering, Rule, Symbol,
};
use crate::properties::Properties;

/// A set of the group's inputs, one bit each.
type Set = u32;

/// In the order in which a tie is settled.
const WAYS: [Way; 4] = [
    Way::partitioned(false),
    Way::partitioned(true),
    Way::replicated(false),
    Way::replicated(true),
];

pub fn cheapest_order(
    graph: &JoinGraph,
    outputs: &[Symbol],
    estimator: &Estimator,
    properties: &Properties,
    control: &Control,
) -> Result<Plan, Reordering> {
    let conditions = Conditions::of(graph);
    let mut search = Search {
        graph,
        conditions,
        outputs,
        estimator,
        properties,
        control,
        best: HashMap::new(),
        joins_costed: 0,
    };
    search.best((1 << graph.inputs.len()) - 1)?.ok_or(Reordering::Disconnected)
}

/// Symbols that are all equal, by name, each with the input that it comes from.
struct Class {
    members: Vec<(Symbol, Set)>,
    inputs: Set,
}

impl Class {
    fn new(members: Vec<(Symbol, Set)>) -> Self {
        let inputs = members.iter().fold(0, |inputs, (_, input)| inputs | input);
        Self { members: members.into_iter().sorted().collect(), inputs }
    }

    /// The member that stands for the class in a set of inputs.
    fn within(&self, set: Set) -> Option<&Symbol> {
        self.members.iter().find(|(_, input)| input & set != 0).map(|(symbol, _)| symbol)
    }
}

struct Conditions {
    /// A symbol that only a filter uses has a class to itself.
    classes: Vec<Class>,
    /// Each filter, with the classes that it uses.
    filters: Vec<(Expr, Vec<usize>)>,
}

impl Conditions {
    fn of(graph: &JoinGraph) -> Self {
        let mut classes: Vec<Vec<Symbol>> = Vec::new();
        let filtered =
            graph.filters.iter().flat_map(Expr::symbols).map(|symbol| (symbol.clone(), symbol));
        for (left, right) in graph.criteria.iter().cloned().chain(filtered) {
            let touches = |class: &Vec<Symbol>| class.contains(&left) || class.contains(&right);
            let position = classes.iter().position(touches).unwrap_or(classes.len());
            let merged = classes.extract_if(.., |class| touches(class)).flatten().collect_vec();
            classes.insert(position, merged.into_iter().chain([left, right]).unique().collect());
        }
        let filters = graph.filters.iter().map(|filter| {
            let symbols = filter.symbols();
            (
                filter.clone(),
                classes
                    .iter()
                    .positions(|class| class.iter().any(|it| symbols.contains(it)))
                    .collect(),
            )
        });
        let located = |class: &Vec<Symbol>| {
            Class::new(class.iter().map(|it| (it.clone(), 1 << graph.input_of(it))).collect())
        };
        Self { filters: filters.collect(), classes: classes.iter().map(located).collect() }
    }

    fn links(&self, left: Set, right: Set) -> bool {
        self.classes.iter().any(|class| class.inputs & left != 0 && class.inputs & right != 0)
    }

    fn criteria(&self, left: Set, right: Set) -> Vec<(Symbol, Symbol)> {
        let pairs =
            self.classes.iter().filter_map(|class| class.within(left).zip(class.within(right)));
        pairs.map(|(left, right)| (left.clone(), right.clone())).collect()
    }

    fn covers(&self, set: Set, classes: &[usize]) -> bool {
        classes.iter().all(|class| self.classes[*class].inputs & set != 0)
    }

    /// The filters that the two sets can evaluate together, but neither alone.
    fn filter(&self, left: Set, right: Set) -> Expr {
        let due = self.filters.iter().filter(|(_, used)| {
            self.covers(left | right, used)
                && [left, right].iter().all(|side| !self.covers(*side, used))
        });
        Expr::all(due.map(|(filter, used)| self.restate(filter, used, left | right)))
    }

    /// The filters that one input can evaluate.
    fn filter_of_input(&self, input: Set) -> Expr {
        let due = self.filters.iter().filter(|(_, used)| self.covers(input, used));
        Expr::all(due.map(|(filter, used)| self.restate(filter, used, input)))
    }

    fn restate(&self, filter: &Expr, used: &[usize], set: Set) -> Expr {
        filter.clone().substitute(&|symbol| {
            let mut classes = used.iter().map(|class| &self.classes[*class]);
            classes
                .find(|class| class.members.iter().any(|(member, _)| member == symbol))?
                .within(set)
                .map(Expr::from)
        })
    }

    /// The symbols of a set that the joins above it will read.
    fn needed_above(&self, set: Set) -> impl Iterator<Item = &Symbol> {
        let linking = self.classes.iter().filter(move |class| class.inputs & !set != 0);
        let pending = self.filters.iter().filter(move |(_, used)| !self.covers(set, used));
        let pending = pending.flat_map(|(_, used)| used).map(|class| &self.classes[*class]);
        linking.chain(pending).filter_map(move |class| class.within(set))
    }
}

struct Search<'a> {
    graph: &'a JoinGraph,
    conditions: Conditions,
    outputs: &'a [Symbol],
    estimator: &'a Estimator<'a>,
    properties: &'a Properties,
    control: &'a Control,
    /// None for a set that only a cross join could join.
    best: HashMap<Set, Option<Plan>>,
    joins_costed: usize,
}

impl Search<'_> {
    /// Fails at the first unknown cost.
    fn best(&mut self, set: Set) -> Result<Option<Plan>, Reordering> {
        if let Some(known) = self.best.get(&set) {
            return Ok(known.clone());
        }
        let best =
            if set.is_power_of_two() { Some(self.input(set)?) } else { self.best_join(set)? };
        self.best.insert(set, best.clone());
        Ok(best)
    }

    fn input(&self, set: Set) -> Result<Plan, Reordering> {
        let input = self.graph.inputs[set.trailing_zeros() as usize].clone();
        let input = input.filter(self.conditions.filter_of_input(set));
        if self.score(&input).is_nan() { Err(Reordering::UnknownCost(input)) } else { Ok(input) }
    }

    fn best_join(&mut self, set: Set) -> Result<Option<Plan>, Reordering> {
        // The plan of a cancelled query is thrown away, so any answer will do.
        if self.control.is_cancelled() {
            return Ok(None);
        }
        let needed = self.conditions.needed_above(set).chain(self.outputs).cloned().collect_vec();
        let mut best: Option<(Plan, Weighed)> = None;
        for (left, right) in splits(set) {
            if !self.conditions.links(left, right) {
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
            let filter = self.conditions.filter(left, right);
            let outputs =
                probe.outputs.iter().chain(&build.outputs).filter(|it| needed.contains(it));
            let join = Join {
                may_skip_output_duplicates: false,
                kind: JoinKind::Inner,
                criteria: self.conditions.criteria(left, right),
                filter: (filter != Expr::TRUE).then_some(filter),
                outputs: outputs.cloned().collect(),
                distribution: None,
                dynamic_filters: Vec::new(),
                decision: None,
            };
            let join = Plan::new(Operator::Join(join), vec![probe, build]);
            let allowed = WAYS.into_iter().filter(|way| self.bar(&join, *way).is_none());
            let Some(way) = cheapest(allowed.map(|way| self.weigh(&join, way))) else {
                return Err(Reordering::UnknownCost(join));
            };
            if best.is_none() || way.cost.score() < score_to_beat {
                best = Some((join, way));
            }
        }
        Ok(best.map(|(join, Weighed { way, .. })| {
            let rule = if way.has_single_row_build(&join) {
                Rule::SingleRowBuild
            } else {
                Rule::LowestCost
            };
            let among =
                WAYS.map(|way| Weighed { barred: self.bar(&join, way), ..self.weigh(&join, way) });
            let reordering = Reordering::Searched { inputs: self.graph.inputs.len() };
            Choice { way, rule, among: among.into(), reordering, joins_costed: self.joins_costed }
                .settle(&join, self.estimator, self.properties)
        }))
    }

    fn score(&self, plan: &Plan) -> f64 {
        self.estimator.total_cost(plan).score()
    }

    fn weigh(&self, join: &Plan, way: Way) -> Weighed {
        Weighed { way, barred: None, cost: self.estimator.total_cost(&way.apply(join, None)) }
    }

    fn bar(&self, join: &Plan, way: Way) -> Option<Bar> {
        let single_row = [false, true]
            .map(Way::replicated)
            .into_iter()
            .find(|way| way.has_single_row_build(join));
        let limit = self.properties.join_max_broadcast_table_size;
        match (single_row, forced_distribution(self.properties)) {
            (Some(only), _) => (way != only).then_some(Bar::SingleRowSide),
            (_, Some(forced)) => (way.distribution != forced).then_some(Bar::Forced),
            _ => (way.distribution == Distribution::Replicated
                && !fits(way.build(join), limit, self.estimator))
            .then_some(Bar::OverBroadcastLimit),
        }
    }
}

/// Every way to cut a set in two, with its first input on the left, by ascending left side.
fn splits(set: Set) -> impl Iterator<Item = (Set, Set)> {
    let first = 1 << set.trailing_zeros();
    let rest = set ^ first;
    std::iter::successors(Some(0), move |subset: &Set| Some(subset.wrapping_sub(rest) & rest))
        .take_while(move |subset| *subset != rest)
        .map(move |subset| (first | subset, rest ^ subset))
}
