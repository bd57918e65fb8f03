//! Moves rows between workers wherever an operator needs them elsewhere: Trino's AddExchanges.

use std::sync::Arc;

use hashbrown::HashMap;
use itertools::Itertools;

use super::buckets::{in_fewer_buckets, scan_in_buckets};
use super::layout::{Layout, NodePartitioning, Scheme};
use super::preference::Preference;
use crate::error::Result;
use crate::optimizer::pass::Planner;
use crate::optimizer::rules::partial_aggregation::state_types;
use crate::plan::{
    Aggregate, Decision, Distribution, Exchange, Expr, Join, NodeId, Operator, Override,
    Partitioning, Plan, RowNumber, SemiJoin, Symbol, TopNRanking, Window, assigned,
};

/// A grouping shuffles on the keys that its parent wants only if they have this many values for
/// each thread of the cluster. With fewer, some threads would have little to do.
const VALUES_PER_THREAD: f64 = 128.0;

pub fn add_exchanges(plan: &Plan, planner: &mut Planner) -> Result<Plan> {
    Ok(Placer { planner, branches: HashMap::new() }.place(plan, &Preference::Any).plan)
}

/// A plan that has its exchanges.
#[derive(Clone)]
pub(super) struct Placed {
    pub plan: Plan,
    pub layout: Layout,
}

impl Placed {
    pub fn new(operator: Operator, inputs: Vec<Self>) -> Self {
        let plan = Plan::new(operator, inputs.iter().map(|input| input.plan.clone()).collect());
        let layout = Layout::of(&plan, &inputs.iter().map(|input| &input.layout).collect_vec());
        Self { plan, layout }
    }

    fn then(self, operator: Operator) -> Self {
        Self::new(operator, vec![self])
    }

    fn send(self, to: Partitioning) -> Self {
        let plan = self.plan.remote_exchange(to);
        Self { layout: Layout::of(&plan, &[&self.layout]), plan }
    }

    fn gathered(self) -> Self {
        if self.layout.is_single_node() { self } else { self.send(Partitioning::Single) }
    }

    /// Each worker first does what it can by itself, so that it sends less.
    fn gathered_after(self, partial: Operator) -> Self {
        if self.layout.is_single_node() { self } else { self.then(partial).gathered() }
    }

    fn shuffled(self, keys: &[Symbol]) -> Self {
        self.send(if keys.is_empty() {
            Partitioning::Single
        } else {
            Partitioning::hash(keys.to_vec())
        })
    }
}

pub(super) struct Placer<'p, 'a> {
    pub planner: &'p mut Planner<'a>,
    /// A branch of a union is tried with two preferences, which would double the work at each level.
    pub branches: HashMap<NodeId, Vec<(Preference, Placed)>>,
}

impl Placer<'_, '_> {
    pub fn place(&mut self, plan: &Plan, wanted: &Preference) -> Placed {
        match &plan.operator {
            Operator::Scan(_) | Operator::Values { .. } => {
                let plan = &scan_in_buckets(plan, wanted, self.planner.properties);
                Placed { plan: plan.clone(), layout: Layout::of(plan, &[]) }
            }
            Operator::Union { sources, .. } => self.place_union(plan, sources, wanted),
            Operator::Join(join) => self.place_join(plan, join.clone()),
            Operator::SemiJoin(join) => self.place_semi_join(plan, join),
            Operator::Sort { order, .. } if self.planner.properties.distributed_sort => self
                .place(plan.input(), &Preference::Any)
                .send(Partitioning::RoundRobin)
                .then(Operator::Sort { order: order.clone(), partial: true })
                .send(Partitioning::Merge(order.clone())),
            Operator::TopN { count, order, partial: true } => {
                let input = self.place(plan.input(), &Preference::Any);
                let (count, pre_sorted) = (*count, order.clone());
                let limit = Operator::Limit { count, ties: Vec::new(), partial: true, pre_sorted };
                let is_sorted = input.layout.order.is_sorted_by(order);
                input.then(if is_sorted { limit } else { plan.operator.clone() })
            }
            operator => self.input_for(plan, wanted).then(operator.clone()),
        }
    }

    /// The input of a node that has one, where that node needs it.
    fn input_for(&mut self, plan: &Plan, wanted: &Preference) -> Placed {
        let input = plan.input();
        match &plan.operator {
            Operator::Aggregate(aggregate) => self.input_for_aggregate(plan, aggregate, wanted),
            Operator::RowNumber(RowNumber { partition, .. }) if partition.is_empty() => {
                self.place(input, &Preference::SingleNode).gathered()
            }
            Operator::Window(Window { partition, .. })
            | Operator::RowNumber(RowNumber { partition, .. }) => {
                let input = self.place(input, &self.shared(wanted, partition));
                if self.placement_on(&input, partition).is_some() {
                    input
                } else {
                    input.shuffled(partition)
                }
            }
            Operator::TopNRanking(top) => {
                let keys = &top.partition;
                let wanted =
                    if keys.is_empty() { Preference::Any } else { self.shared(wanted, keys) };
                let input = self.place(input, &wanted);
                if self.placement_on(&input, keys).is_some() {
                    return input;
                }
                input
                    .then(Operator::TopNRanking(TopNRanking { partial: true, ..top.clone() }))
                    .shuffled(keys)
            }
            Operator::MarkDistinct { keys, .. } => {
                let input = self.place(input, &self.shared(wanted, keys));
                if self.spread_on(&input, keys).is_some() { input } else { input.shuffled(keys) }
            }
            Operator::Limit { partial: true, .. } => self.place(input, &Preference::Any),
            Operator::Limit { count, .. } => {
                let (ties, pre_sorted) = Default::default();
                let partial = Operator::Limit { count: *count, ties, partial: true, pre_sorted };
                self.place(input, &Preference::Any).gathered_after(partial)
            }
            Operator::DistinctLimit { count, keys, .. } => {
                let partial =
                    Operator::DistinctLimit { count: *count, keys: keys.clone(), partial: true };
                self.place(input, &Preference::Any).gathered_after(partial)
            }
            Operator::Sort { .. } | Operator::TopN { .. } => {
                self.place(input, &Preference::SingleNode).gathered()
            }
            Operator::EnforceSingleRow => self.place(input, &Preference::Any).gathered(),
            Operator::Output { .. } => self.place(input, &Preference::SingleNode),
            _ => self.place(input, &wanted.translate(|symbol| source_of(plan, symbol))),
        }
    }

    fn input_for_aggregate(
        &mut self,
        plan: &Plan,
        aggregate: &Aggregate,
        wanted: &Preference,
    ) -> Placed {
        let keys = &aggregate.keys;
        if keys.is_empty() {
            return self.place(plan.input(), &Preference::SingleNode).gathered();
        }
        let input = self.place(plan.input(), &self.shared(wanted, keys));
        if input.layout.is_single_node() {
            return input;
        }
        if aggregate.has_empty_set() {
            // Each worker would give its own row for the empty set, unless a final step merges them.
            if state_types(aggregate).is_none() {
                return input.gathered();
            }
        } else if self.placement_on(&input, keys).is_some() {
            return input;
        }
        let (properties, fewer) = (self.planner.properties, wanted.keys());
        let groups = self.planner.estimator.estimate(plan);
        let enough = VALUES_PER_THREAD * self.planner.hashed_threads();
        let can_use_fewer = properties.use_cost_based_partitioning
            && !properties.use_exact_partitioning
            && !fewer.is_empty()
            && fewer.iter().all(|key| keys.contains(key) && groups.column(key).distinct() > enough);
        input.shuffled(if can_use_fewer { &fewer } else { keys })
    }

    fn place_join(&mut self, plan: &Plan, mut join: Join) -> Placed {
        let (probe_keys, build_keys) = (join.probe_keys(), join.build_keys());
        let is_replicated = join.distribution == Some(Distribution::Replicated);
        let wanted =
            if is_replicated { Preference::Any } else { Preference::partitioned_on(&probe_keys) };
        let probe = self.place(plan.probe(), &wanted);
        if is_replicated {
            if join.criteria.is_empty() || self.spread_on(&probe, &probe_keys).is_none() {
                let build = self.replica(plan.build(), &probe);
                return Placed::new(Operator::Join(join), vec![probe, build]);
            }
            // Sending each build row to one worker is cheaper than to all, and the probe stays put.
            join.distribution = Some(Distribution::Partitioned);
            join.decision = join.decision.map(|decision| {
                let overridden = Some(Override::ProbeAlreadyPartitioned);
                Arc::new(Decision { overridden, ..Arc::unwrap_or_clone(decision) })
            });
        }
        let sides = self.bring_together(probe, &probe_keys, plan.build(), &build_keys, false);
        Placed::new(Operator::Join(join), sides)
    }

    fn place_semi_join(&mut self, plan: &Plan, join: &SemiJoin) -> Placed {
        let sides = if join.distribution == Some(Distribution::Replicated) {
            let probe = self.place(plan.probe(), &Preference::Any);
            let build = self.replica(plan.build(), &probe);
            vec![probe, build]
        } else {
            let (probe_keys, build_keys) = ([join.probe_key.clone()], [join.build_key.clone()]);
            let probe = self.place(plan.probe(), &Preference::partitioned_on(&probe_keys));
            // For IN, each worker must know whether the build is empty and whether it holds a NULL.
            self.bring_together(probe, &probe_keys, plan.build(), &build_keys, true)
        };
        Placed::new(plan.operator.clone(), sides)
    }

    /// A whole copy of the build side wherever the probe side runs.
    fn replica(&mut self, build: &Plan, probe: &Placed) -> Placed {
        let build = self.place(build, &Preference::Any);
        if probe.layout.is_single_node() {
            build.gathered()
        } else {
            build.send(Partitioning::Broadcast)
        }
    }

    /// Puts equal keys on the same worker, moving only one side if the other is in place already.
    fn bring_together(
        &mut self,
        probe: Placed,
        probe_keys: &[Symbol],
        build: &Plan,
        build_keys: &[Symbol],
        replicates_nulls_and_any: bool,
    ) -> Vec<Placed> {
        let replicating = |placement| NodePartitioning { replicates_nulls_and_any, ..placement };
        if let Some(matching) = self.matching(&probe, probe_keys, build_keys).map(replicating) {
            let build = self.place(build, &Preference::Placed(matching.clone()));
            let (probe, matching) = in_fewer_buckets(probe, matching, &build);
            let may_stay = self.planner.properties.colocated_join
                || !(scans_here(&probe.plan) && scans_here(&build.plan));
            let stays = may_stay
                && lie_alike(&probe.layout, &build.layout, &matching, probe_keys, build_keys);
            return vec![probe, if stays { build } else { self.send_to(build, &matching) }];
        }
        let wanted = Preference::PartitionedOn {
            keys: build_keys.iter().unique().cloned().collect(),
            replicates_nulls_and_any,
        };
        let build = self.place(build, &wanted);
        let has_right_nulls =
            |it: &NodePartitioning| it.replicates_nulls_and_any == replicates_nulls_and_any;
        if let Some(matching) =
            self.matching(&build, build_keys, probe_keys).filter(has_right_nulls)
        {
            return vec![
                self.send_to(
                    probe,
                    &NodePartitioning { replicates_nulls_and_any: false, ..matching },
                ),
                build,
            ];
        }
        let hash = |keys| NodePartitioning::new(Scheme::Hash, keys);
        vec![
            self.send_to(probe, &hash(probe_keys)),
            self.send_to(build, &replicating(hash(build_keys))),
        ]
    }

    /// If one side of a join is in place, where the other must go, in that one's keys.
    fn matching(
        &self,
        side: &Placed,
        own_keys: &[Symbol],
        other_keys: &[Symbol],
    ) -> Option<NodePartitioning> {
        let placement =
            self.spread_on(side, own_keys).filter(|it| it.scheme != Scheme::UniqueId)?;
        placement.translate(|key| match own_keys.iter().position(|own| own == key) {
            Some(position) => Some((&other_keys[position]).into()),
            None => side.layout.constant(key),
        })
    }

    /// An exchange's keys are columns, so a constant among the arguments is sent as one.
    pub fn send_to(&mut self, rows: Placed, placement: &NodePartitioning) -> Placed {
        let mut constants = Vec::new();
        let keys = placement.arguments.iter().map(|argument| {
            argument.as_symbol().cloned().unwrap_or_else(|| {
                let key = self.planner.symbols.allocate_for(argument);
                constants.push((key.clone(), argument.clone()));
                key
            })
        });
        let (keys, replicate_nulls_and_any) = (keys.collect(), placement.replicates_nulls_and_any);
        let to = match placement.scheme.clone() {
            Scheme::Connector(handle) => {
                Partitioning::Connector { handle, keys, replicate_nulls_and_any }
            }
            Scheme::Hash | Scheme::UniqueId => Partitioning::Hash { keys, replicate_nulls_and_any },
            Scheme::SingleNode => Partitioning::Single,
        };
        let plan = rows.plan.clone().extend(constants).remote_exchange(to).in_place_of(&rows.plan);
        Placed {
            plan,
            layout: Layout {
                constants: rows.layout.constants,
                ..Layout::placed(placement.clone())
            },
        }
    }

    fn shared(&self, wanted: &Preference, keys: &[Symbol]) -> Preference {
        let is_ignored = self.planner.properties.ignore_downstream_preferences;
        if is_ignored { Preference::partitioned_on(keys) } else { wanted.shared_with(keys) }
    }

    fn placement_on<'r>(&self, rows: &'r Placed, keys: &[Symbol]) -> Option<&'r NodePartitioning> {
        rows.layout.placement_on(keys, self.planner.properties.use_exact_partitioning)
    }

    /// Like [`Self::placement_on`], for work that should not be left to one worker.
    pub fn spread_on<'r>(&self, rows: &'r Placed, keys: &[Symbol]) -> Option<&'r NodePartitioning> {
        self.placement_on(rows, keys).filter(|placement| placement.scheme != Scheme::SingleNode)
    }
}

/// Whether the build is already where `matching` would send it.
fn lie_alike(
    probe: &Layout,
    build: &Layout,
    matching: &NodePartitioning,
    probe_keys: &[Symbol],
    build_keys: &[Symbol],
) -> bool {
    let (Some(of_probe), Some(of_build)) = (&probe.placement, &build.placement) else {
        return false;
    };
    let are_equal = |(left, right): (&Expr, &Expr)| match (left, right) {
        (Expr::Symbol(left), Expr::Symbol(right)) => {
            probe_keys.iter().zip(build_keys).contains(&(left, right))
        }
        (Expr::Symbol(left), right) => probe.constant(left).as_ref() == Some(right),
        (left, Expr::Symbol(right)) => build.constant(right).as_ref() == Some(left),
        (left, right) => left == right,
    };
    (&of_build.scheme, of_build.replicates_nulls_and_any)
        == (&matching.scheme, matching.replicates_nulls_and_any)
        && of_probe.arguments.len() == of_build.arguments.len()
        && of_probe.arguments.iter().zip(&of_build.arguments).all(are_equal)
}

/// The nodes that run in the same stage as the plan's root, the exchanges that it reads among them.
pub(super) fn same_stage(plan: &Plan) -> Vec<&Plan> {
    let below = plan.inputs.iter().filter(|_| plan.remote_partitioning().is_none());
    [plan].into_iter().chain(below.flat_map(same_stage)).collect()
}

fn scans_here(plan: &Plan) -> bool {
    same_stage(plan).iter().any(|node| matches!(node.operator, Operator::Scan(_)))
}

/// The input's symbol whose values an output carries unchanged, if there is one.
fn source_of(node: &Plan, symbol: &Symbol) -> Option<Symbol> {
    let source = match &node.operator {
        Operator::Project(assignments) => assigned(assignments, symbol)?.as_symbol()?,
        Operator::GroupId(group) if !group.passed.contains(symbol) => {
            &group.common_keys().find(|(key, _)| key == symbol)?.1
        }
        _ => Some(symbol).filter(|symbol| node.input().has_output(symbol))?,
    };
    Some(source.clone())
}

/// PushRemoteExchangeThroughAssignUniqueId. Rows that are numbered after they arrive come in the
/// order of their ids, so a grouping by the id can stream.
pub fn number_rows_after_exchange(plan: &Plan, _: &mut Planner) -> Option<Plan> {
    let (Operator::Exchange(exchange), [numbered]) = (&plan.operator, &plan.inputs[..]) else {
        return None;
    };
    let Operator::AssignUniqueId(id) = &numbered.operator else { return None };
    let to = plan.remote_partitioning()?;
    if matches!(to, Partitioning::Broadcast | Partitioning::Merge(_))
        || to.keys().contains(id)
        || exchange.sources != [exchange.outputs.clone()]
    {
        return None;
    }
    let outputs = exchange.outputs.iter().filter(|output| *output != id).cloned().collect_vec();
    let exchange = Exchange { sources: vec![outputs.clone()], outputs, ..exchange.clone() };
    Some(numbered.with_inputs(vec![numbered.with_operator(Operator::Exchange(exchange))]))
}
