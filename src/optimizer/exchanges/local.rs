//! Marks where a Trino worker would move rows between its threads: Trino's AddLocalExchanges.

use itertools::Itertools;

use super::layout::Layout;
use super::order::Arrangement;
use super::threads::{ThreadCount, Threads, WantedThreads};
use crate::error::Result;
use crate::optimizer::pass::Planner;
use crate::optimizer::rules::partial_aggregation::state_types;
use crate::plan::{
    Aggregate, Exchange, ExchangeScope, Expr, Operator, Partitioning, Plan, RowNumber, Symbol,
    TopNRanking, Window,
};

pub fn add_local_exchanges(plan: &Plan, planner: &mut Planner) -> Result<Plan> {
    let has_threads = planner.properties.task_concurrency > 1;
    let sorts_in_parts = planner.properties.distributed_sort;
    Ok(Threader { has_threads, sorts_in_parts }.thread(plan, &WantedThreads::default()).plan)
}

/// A plan that has its local exchanges.
struct Threaded {
    plan: Plan,
    threads: Threads,
    layout: Layout,
}

impl Threaded {
    fn new(operator: Operator, inputs: Vec<Self>) -> Self {
        let plan = Plan::new(operator, inputs.iter().map(|input| input.plan.clone()).collect());
        Self::over(plan, &inputs)
    }

    fn over(plan: Plan, inputs: &[Self]) -> Self {
        let threads = Threads::of(&plan, inputs.first().map(|input| &input.threads));
        let layout = Layout::of(&plan, &inputs.iter().map(|input| &input.layout).collect_vec());
        Self { plan, threads, layout }
    }

    fn send(self, to: Partitioning) -> Self {
        // What one thread deals out stays in order on each thread that takes it.
        let is_one_stream = self.threads.count == ThreadCount::One
            && self.layout.placement_on(&[], false).is_some();
        let order = is_one_stream.then(|| self.layout.order.clone());
        let mut sent = Self::over(self.plan.clone().local_exchange(to), &[self]);
        sent.layout.order = order.unwrap_or(sent.layout.order);
        sent
    }

    fn meeting(self, needed: &WantedThreads) -> Self {
        match &needed.keys {
            _ if needed.is_met_by(&self.threads) => self,
            _ if !needed.is_parallel() => self.send(Partitioning::Single),
            Some(keys) => self.send(Partitioning::hash(keys.clone())),
            None => self.send(Partitioning::RoundRobin),
        }
    }
}

struct Threader {
    /// With `task_concurrency = 1`, no node asks for several threads.
    has_threads: bool,
    sorts_in_parts: bool,
}

impl Threader {
    fn thread(&self, plan: &Plan, wanted: &WantedThreads) -> Threaded {
        let any = WantedThreads::default();
        let inputs = match &plan.operator {
            Operator::Union { outputs, sources } => {
                let partitioning = match &wanted.keys {
                    _ if wanted.count == Some(ThreadCount::One) => Partitioning::Single,
                    Some(keys) => Partitioning::hash(keys.clone()),
                    None => Partitioning::RoundRobin,
                };
                let (scope, outputs, sources) =
                    (ExchangeScope::Local, outputs.clone(), sources.clone());
                let inputs = plan.inputs.iter().map(|input| self.thread(input, &any)).collect();
                return Threaded::new(
                    Operator::Exchange(Exchange { scope, partitioning, outputs, sources }),
                    inputs,
                );
            }
            Operator::Aggregate(aggregate) => {
                return self.thread_aggregate(plan, aggregate, wanted);
            }
            Operator::MarkDistinct { keys, marker } => {
                let input = self.grouped(plan.input(), wanted, keys);
                let keys = without_implied(keys, &input.layout);
                return Threaded::new(
                    Operator::MarkDistinct { keys, marker: marker.clone() },
                    vec![input],
                );
            }
            Operator::Sort { order, .. } if self.sorts_in_parts => {
                let fixed = WantedThreads::exactly(ThreadCount::Fixed);
                let input = self.input(plan.input(), &fixed, &fixed);
                return Threaded::new(plan.operator.clone(), vec![input])
                    .send(Partitioning::Merge(order.clone()));
            }
            Operator::Join(_) | Operator::SemiJoin(_) => {
                let keys =
                    plan.as_join().filter(|_| self.has_threads).map(|join| join.build_keys());
                let build = WantedThreads::exactly_on(keys.unwrap_or_default());
                let for_probe = self.parallel(&wanted.for_input(plan.probe()));
                vec![
                    self.input(plan.probe(), &self.parallel(&any), &for_probe),
                    self.input(plan.build(), &build, &build),
                ]
            }
            Operator::Window(Window { partition, .. }) => {
                vec![self.grouped(plan.input(), wanted, partition)]
            }
            _ => {
                let (needed, preferred) = self.needs(plan, wanted);
                plan.inputs.iter().map(|input| self.input(input, &needed, &preferred)).collect()
            }
        };
        Threaded::new(plan.operator.clone(), inputs)
    }

    /// What a node must have of its inputs, and what it would like of them.
    fn needs(&self, plan: &Plan, wanted: &WantedThreads) -> (WantedThreads, WantedThreads) {
        let (any, one) = (WantedThreads::default(), WantedThreads::exactly(ThreadCount::One));
        let both = |threads: WantedThreads| (threads.clone(), threads);
        match &plan.operator {
            Operator::Output { .. } => both(any.keeping_order()),
            Operator::Exchange(Exchange { partitioning: Partitioning::Merge(_), .. }) => {
                both(any.keeping_order())
            }
            Operator::Exchange(_) => (any.clone(), self.parallel(&any)),
            Operator::Sort { .. }
            | Operator::TopN { partial: false, .. }
            | Operator::Limit { partial: false, .. }
            | Operator::DistinctLimit { partial: false, .. }
            | Operator::EnforceSingleRow => (one, self.parallel(&any)),
            Operator::Limit { pre_sorted, .. } if !pre_sorted.is_empty() => {
                (self.parallel(&any).keeping_order(), self.parallel(wanted).keeping_order())
            }
            Operator::RowNumber(RowNumber { order_sensitive: true, .. }) => {
                both(one.keeping_order())
            }
            Operator::RowNumber(RowNumber { partition, .. })
            | Operator::TopNRanking(TopNRanking { partition, partial: false, .. }) => {
                both(self.parallel(wanted).grouped_by(partition))
            }
            Operator::TopNRanking(_) => both(self.parallel(wanted)),
            // A projection that computes nothing is not worth more threads for its own sake.
            Operator::Project(assignments)
                if assignments.iter().all(|(_, value)| costs_nothing(value)) =>
            {
                let is_left_to_parent =
                    wanted.count == Some(ThreadCount::One) || wanted.keys.is_some();
                (
                    if is_left_to_parent { wanted.only_order() } else { wanted.clone() },
                    self.parallel(wanted),
                )
            }
            _ => (self.parallel(&wanted.only_order()), self.parallel(wanted)),
        }
    }

    fn thread_aggregate(
        &self,
        plan: &Plan,
        aggregate: &Aggregate,
        wanted: &WantedThreads,
    ) -> Threaded {
        let (any, keys) = (WantedThreads::default(), &aggregate.keys);
        let mut aggregate = aggregate.clone();
        let input = if keys.is_empty()
            || (aggregate.has_empty_set() && state_types(&aggregate).is_none())
        {
            self.input(
                plan.input(),
                &WantedThreads::exactly(ThreadCount::One),
                &self.parallel(&any),
            )
        } else if aggregate.has_empty_set() {
            self.input(plan.input(), &any, &self.parallel(&any))
                .send(Partitioning::hash(keys.clone()))
        } else {
            let input = self.grouped(plan.input(), wanted, keys);
            if input.layout.order.is_grouped_by(keys) {
                aggregate.pre_grouped.clone_from(keys);
            }
            input
        };
        Threaded::new(Operator::Aggregate(aggregate), vec![input])
    }

    fn grouped(&self, input: &Plan, wanted: &WantedThreads, keys: &[Symbol]) -> Threaded {
        let needed = self.parallel(&wanted.for_input(input)).grouped_by(keys);
        self.input(input, &needed, &needed)
    }

    fn input(&self, input: &Plan, needed: &WantedThreads, preferred: &WantedThreads) -> Threaded {
        self.thread(input, &preferred.for_input(input)).meeting(&needed.for_input(input))
    }

    fn parallel(&self, wanted: &WantedThreads) -> WantedThreads {
        if self.has_threads { wanted.in_parallel() } else { wanted.clone() }
    }
}

fn costs_nothing(value: &Expr) -> bool {
    value.as_symbol().is_some() || value.as_literal().is_some_and(|literal| !literal.is_null())
}

/// A key that cannot vary once the others are fixed need not be compared.
fn without_implied(keys: &[Symbol], layout: &Layout) -> Vec<Symbol> {
    let is_implied =
        |key: &Symbol| layout.order.within(keys).contains(&Arrangement::Constant(key.clone()));
    let needed = keys.iter().filter(|key| !is_implied(key)).cloned().collect_vec();
    if needed.is_empty() { keys[..1].to_vec() } else { needed }
}
