//! The cost model. Every cost is a number of bytes: processed, held or sent.

use std::ops::Add;

use super::estimator::Estimator;
use super::range::greatest;
use crate::plan::{Distribution, ExchangeScope, Operator, Partitioning, Plan, RowNumber, Step};

#[derive(Clone, Copy, Debug)]
pub struct Cost {
    pub cpu: f64,
    /// The peak.
    pub memory: f64,
    pub network: f64,
}

impl Add for Cost {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self {
            cpu: self.cpu + other.cpu,
            memory: self.memory + other.memory,
            network: self.network + other.network,
        }
    }
}

impl Cost {
    /// What a byte of each kind adds to the score.
    pub const WEIGHTS: Self = Self { cpu: 75.0, memory: 10.0, network: 15.0 };
    const ZERO: Self = Self { cpu: 0.0, memory: 0.0, network: 0.0 };
    const UNKNOWN: Self = Self { cpu: f64::NAN, memory: f64::NAN, network: f64::NAN };

    /// What candidates are compared by; the lowest wins.
    pub fn score(self) -> f64 {
        let weight = Self::WEIGHTS;
        weight.cpu * self.cpu + weight.memory * self.memory + weight.network * self.network
    }

    /// Whether no part of it is known.
    pub fn is_blank(self) -> bool {
        self.cpu.is_nan() && self.memory.is_nan() && self.network.is_nan()
    }

    /// A join or semi join alone, with its exchanges and without its output.
    pub fn of_join(probe: f64, build: f64, distribution: Distribution, workers: usize) -> Self {
        Self::of_join_exchanges(probe, build, distribution, workers)
            + Self::of_join_inputs(probe, build, distribution, workers)
    }

    /// How many times the build's size the probe must be for a broadcast to be the cheaper.
    pub fn broadcast_break_even(workers: usize) -> f64 {
        let broadcast_excess = |probe, build| {
            let score = |distribution| Self::of_join(probe, build, distribution, workers).score();
            score(Distribution::Replicated) - score(Distribution::Partitioned)
        };
        broadcast_excess(0.0, 1.0) / -broadcast_excess(1.0, 0.0)
    }

    fn of_join_exchanges(
        probe: f64,
        build: f64,
        distribution: Distribution,
        workers: usize,
    ) -> Self {
        let remote = match distribution {
            Distribution::Replicated => Self::network(build * workers as f64),
            Distribution::Partitioned => Self::shuffle(probe) + Self::shuffle(build),
        };
        remote + Self::cpu(build)
    }

    /// Each worker that gets a copy of the build hashes it and holds it. It also deals the rows out
    /// to its threads, which [`Self::of_join_exchanges`] charges for one copy, and this for the rest.
    fn of_join_inputs(probe: f64, build: f64, distribution: Distribution, workers: usize) -> Self {
        let copies = if distribution == Distribution::Replicated { workers as f64 } else { 1.0 };
        let cpu = probe + build * copies + build * (copies - 1.0);
        Self { cpu, memory: build * copies, network: 0.0 }
    }

    fn cpu(cpu: f64) -> Self {
        Self { cpu, ..Self::ZERO }
    }

    fn network(network: f64) -> Self {
        Self { network, ..Self::ZERO }
    }

    fn shuffle(bytes: f64) -> Self {
        Self { cpu: bytes, memory: 0.0, network: bytes }
    }
}

#[derive(Clone, Copy)]
pub(super) struct SubtreeCost {
    total: Cost,
    /// The memory that is still held while the subtree gives out its rows.
    held: f64,
}

impl Estimator<'_> {
    /// The whole subtree of a plan without exchanges, charged for those that it will need.
    pub fn total_cost(&self, plan: &Plan) -> Cost {
        self.subtree_cost(plan).total
    }

    fn subtree_cost(&self, plan: &Plan) -> SubtreeCost {
        if let Some(known) = self.costs.borrow().get(&plan.id) {
            return *known;
        }
        let own = self.own_cost(plan);
        let inputs: Vec<_> = plan.inputs.iter().map(|input| self.subtree_cost(input)).collect();
        let below = inputs.iter().fold(Cost::ZERO, |sum, input| sum + input.total);
        let held_below: f64 = inputs.iter().map(|input| input.held).sum();
        let (at_work, held) = match &plan.operator {
            // The build's inputs free their memory once it is built; the probe's run all along.
            Operator::Join(_) | Operator::SemiJoin(_) => {
                (inputs[0].total.memory + inputs[1].held, inputs[0].held)
            }
            Operator::Aggregate(_) | Operator::EnforceSingleRow => (held_below, 0.0),
            _ => (held_below, held_below),
        };
        let memory = greatest(below.memory, at_work + own.memory);
        let total = Cost { memory, ..below + own + self.coming_exchanges_cost(plan) };
        let cost = SubtreeCost { total, held: held + own.memory };
        self.costs.borrow_mut().insert(plan.id, cost);
        cost
    }

    fn coming_exchanges_cost(&self, plan: &Plan) -> Cost {
        match &plan.operator {
            Operator::Join(_) | Operator::SemiJoin(_) => {
                self.join_cost(plan, Cost::of_join_exchanges)
            }
            Operator::Aggregate(_) => {
                let input = self.bytes(plan.input());
                Cost::shuffle(input) + Cost::cpu(input)
            }
            Operator::Union { .. } => Cost::network(self.bytes(plan)),
            _ => Cost::ZERO,
        }
    }

    fn join_cost(&self, plan: &Plan, part: fn(f64, f64, Distribution, usize) -> Cost) -> Cost {
        let distribution = match &plan.operator {
            Operator::Join(join) => join.distribution,
            Operator::SemiJoin(join) => join.distribution,
            _ => None,
        };
        part(
            self.bytes(plan.probe()),
            self.bytes(plan.build()),
            distribution.unwrap_or(Distribution::Partitioned),
            self.properties.costed_workers(),
        )
    }

    /// The node alone, without its inputs and exchanges, as EXPLAIN prints it.
    pub fn own_cost(&self, plan: &Plan) -> Cost {
        let output = || self.bytes(plan);
        let input = || self.bytes(plan.input());
        match &plan.operator {
            Operator::Scan(_) | Operator::Project(_) => Cost::cpu(output()),
            Operator::Limit { ties, .. } if ties.is_empty() => Cost::cpu(output()),
            Operator::Filter { .. } => Cost::cpu(input()),
            Operator::Join(_) | Operator::SemiJoin(_) => {
                self.join_cost(plan, Cost::of_join_inputs) + Cost::cpu(output())
            }
            Operator::Aggregate(aggregate)
                if matches!(aggregate.step, Step::Single | Step::Final) =>
            {
                Cost { cpu: input(), memory: output(), network: 0.0 }
            }
            Operator::AssignUniqueId(id) => {
                Cost::cpu(self.estimate(plan).bytes(std::slice::from_ref(id)))
            }
            Operator::RowNumber(RowNumber { partition, symbol, max_rows, .. }) => {
                let estimate = self.estimate(plan);
                let read = [partition.as_slice(), std::slice::from_ref(symbol)].concat();
                let cpu = if max_rows.is_some() { output() } else { estimate.bytes(&read) };
                let held = if partition.is_empty() { &[][..] } else { &plan.input().outputs };
                Cost { cpu, memory: estimate.bytes(held), network: 0.0 }
            }
            Operator::Exchange(exchange) => match (exchange.scope, &exchange.partitioning) {
                (ExchangeScope::Remote, to) if to.gathers() => Cost::network(output()),
                (ExchangeScope::Remote, Partitioning::Broadcast) => {
                    Cost::network(output() * self.properties.costed_workers() as f64)
                }
                (ExchangeScope::Remote, _) => Cost::shuffle(output()),
                (ExchangeScope::Local, to) if to.gathers() => Cost::ZERO,
                (ExchangeScope::Local, _) => Cost::cpu(output()),
            },
            Operator::Values { .. }
            | Operator::Union { .. }
            | Operator::EnforceSingleRow
            | Operator::Output { .. } => Cost::ZERO,
            Operator::Aggregate(_)
            | Operator::Limit { .. }
            | Operator::Sort { .. }
            | Operator::TopN { .. }
            | Operator::DistinctLimit { .. }
            | Operator::GroupId(_)
            | Operator::MarkDistinct { .. }
            | Operator::Offset(_)
            | Operator::Window(_)
            | Operator::TopNRanking(_)
            | Operator::Apply(_)
            | Operator::CorrelatedJoin(_)
            | Operator::SetOperation(_)
            | Operator::Unnest(_) => Cost::UNKNOWN,
        }
    }
}
