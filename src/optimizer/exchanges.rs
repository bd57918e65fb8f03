//! Moves rows between workers wherever an operator needs them elsewhere: Trino's AddExchanges.

use std::sync::Arc;

use itertools::Itertools;

use super::projections::assigned;
use crate::catalog::Catalog;
use crate::plan::{
    Bucketing, Decision, Distribution, Exchange, Join, JoinKind, Operator, Override, Plan, Scan,
    SemiJoin, Symbol,
};
use crate::properties::Properties;

pub fn add_exchanges(plan: &Plan, catalog: &Catalog, properties: &Properties) -> Plan {
    Placer { catalog, properties }.place(plan).plan
}

/// How a stream's rows lie on the workers.
#[derive(Clone, PartialEq)]
enum Spread {
    SingleNode,
    Arbitrary,
    /// Rows with equal keys are on one worker.
    Partitioned(Scheme, Vec<Symbol>),
}

#[derive(Clone, Copy, PartialEq)]
enum Scheme {
    Hash,
    Buckets(Bucketing),
    /// By a row id, which no other stream can be sent to match.
    RowId,
}

struct Stream {
    plan: Plan,
    spread: Spread,
}

impl Stream {
    /// Puts a node over this stream and any others, leaving the rows where they are.
    fn then(self, operator: Operator, others: impl IntoIterator<Item = Plan>) -> Self {
        let plan = Plan::new(operator, [self.plan].into_iter().chain(others).collect());
        Self::new(plan, self.spread)
    }

    fn new(plan: Plan, spread: Spread) -> Self {
        match &spread {
            Spread::Partitioned(_, keys) if !keys.iter().all(|key| plan.outputs.contains(key)) => {
                Self { plan, spread: Spread::Arbitrary }
            }
            _ => Self { plan, spread },
        }
    }

    fn send(self, exchange: Exchange, spread: Spread) -> Self {
        Self { plan: self.plan.then(Operator::Exchange(exchange)), spread }
    }

    fn gathered(self) -> Self {
        if self.spread == Spread::SingleNode {
            self
        } else {
            self.send(Exchange::Gather, Spread::SingleNode)
        }
    }

    fn partitioned(self, scheme: Scheme, keys: Vec<Symbol>, replicate_nulls_and_any: bool) -> Self {
        let exchange = match scheme {
            Scheme::Buckets(bucketing) => {
                Exchange::Buckets { key: keys[0].clone(), bucketing, replicate_nulls_and_any }
            }
            _ => Exchange::Hash { keys: keys.clone(), replicate_nulls_and_any },
        };
        self.send(exchange, Spread::Partitioned(scheme, keys))
    }

    /// With the rows of each group on one worker.
    fn grouped(self, keys: &[Symbol]) -> Self {
        // A constant sends no row anywhere else, and would hide what the result is partitioned on.
        let varying =
            keys.iter().filter(|key| !is_constant(key, &self.plan)).cloned().collect_vec();
        let keys = if varying.is_empty() { keys } else { &varying };
        match &self.spread {
            Spread::SingleNode => self,
            Spread::Partitioned(_, own) if own.iter().all(|key| keys.contains(key)) => self,
            _ if keys.is_empty() => self.gathered(),
            _ => self.partitioned(Scheme::Hash, keys.to_vec(), false),
        }
    }

    /// If the stream is partitioned on some of its join keys, how to partition its partner to match.
    fn partner(&self, pairs: &[(Symbol, Symbol)]) -> Option<(Scheme, Vec<Symbol>)> {
        let Spread::Partitioned(scheme @ (Scheme::Hash | Scheme::Buckets(_)), keys) = &self.spread
        else {
            return None;
        };
        let partner =
            |key| pairs.iter().find(|(own, _)| own == key).map(|(_, partner)| partner.clone());
        Some((*scheme, keys.iter().map(partner).collect::<Option<_>>()?))
    }

    fn is_colocated_with(&self, build: &Self, pairs: &[(Symbol, Symbol)]) -> bool {
        let (Spread::Partitioned(scheme, keys), Spread::Partitioned(build_scheme, build_keys)) =
            (&self.spread, &build.spread)
        else {
            return false;
        };
        scheme == build_scheme
            && keys.len() == build_keys.len()
            && keys
                .iter()
                .cloned()
                .zip(build_keys.iter().cloned())
                .all(|pair| pairs.contains(&pair))
    }

    /// The whole of a build, on every worker that has some of this stream.
    fn replica(&self, build: Self) -> Plan {
        match self.spread {
            Spread::SingleNode => build.gathered().plan,
            _ => build.plan.then(Operator::Exchange(Exchange::Broadcast)),
        }
    }
}

struct Placer<'a> {
    catalog: &'a Catalog,
    properties: &'a Properties,
}

impl Placer<'_> {
    fn place(&self, plan: &Plan) -> Stream {
        let input = || self.place(plan.input());
        let operator = plan.operator.clone();
        let input = match &plan.operator {
            Operator::Scan(scan) => {
                return Stream { plan: plan.clone(), spread: self.spread_of(scan) };
            }
            Operator::Values { .. } => {
                return Stream { plan: plan.clone(), spread: Spread::SingleNode };
            }
            Operator::Join(join) => {
                return self.place_join(join.clone(), input(), self.place(&plan.inputs[1]));
            }
            Operator::SemiJoin(join) => {
                return place_semi_join(join.clone(), input(), self.place(&plan.inputs[1]));
            }
            Operator::Union { .. } => {
                let plan = plan.map_inputs(|input| self.place(input).plan);
                let spread =
                    if plan.is_single_node() { Spread::SingleNode } else { Spread::Arbitrary };
                return Stream { plan, spread };
            }
            Operator::Sort { order, .. } => match input() {
                input if input.spread == Spread::SingleNode => input,
                input => {
                    return input
                        .send(Exchange::RoundRobin, Spread::Arbitrary)
                        .then(Operator::Sort { order: order.clone(), partial: true }, None)
                        .send(Exchange::Merge(order.clone()), Spread::SingleNode);
                }
            },
            Operator::AssignUniqueId(id) => match input() {
                Stream { plan, spread: Spread::Arbitrary } => {
                    Stream { plan, spread: Spread::Partitioned(Scheme::RowId, vec![id.clone()]) }
                }
                input => input,
            },
            Operator::Limit { count, ties, partial: false } if ties.is_empty() => gather_after(
                input(),
                Operator::Limit { count: *count, ties: Vec::new(), partial: true },
            ),
            Operator::DistinctLimit { count, keys, .. } => gather_after(
                input(),
                Operator::DistinctLimit { count: *count, keys: keys.clone(), partial: true },
            ),
            Operator::Aggregate(aggregate) if aggregate.empty_sets.is_none() => {
                input().grouped(&aggregate.keys)
            }
            Operator::Window(window) => input().grouped(&window.partition),
            Operator::MarkDistinct { keys, .. } => input().grouped(keys),
            Operator::Aggregate(_)
            | Operator::Limit { partial: false, .. }
            | Operator::TopN { partial: false, .. }
            | Operator::Offset(_)
            | Operator::EnforceSingleRow => input().gathered(),
            _ => input(),
        };
        input.then(operator, None)
    }

    fn spread_of(&self, scan: &Scan) -> Spread {
        let bucketing = self.catalog.table(&scan.table).ok().and_then(|table| table.bucketing());
        let spread = bucketing.and_then(|(bucketed, bucketing)| {
            let (key, _) = scan.columns.iter().find(|(_, column)| *column == bucketed)?;
            Some(Spread::Partitioned(Scheme::Buckets(bucketing), vec![key.clone()]))
        });
        spread.unwrap_or(Spread::Arbitrary)
    }

    fn place_join(&self, mut join: Join, probe: Stream, build: Stream) -> Stream {
        if join.distribution == Some(Distribution::Replicated) {
            if probe.partner(&join.criteria).is_none() {
                let build = probe.replica(build);
                return joined(join, probe, Stream { plan: build, spread: Spread::Arbitrary });
            }
            join.distribution = Some(Distribution::Partitioned);
            join.decision = join.decision.map(|decision| {
                let overridden = Some(Override::ProbeAlreadyPartitioned);
                Arc::new(Decision { overridden, ..Arc::unwrap_or_clone(decision) })
            });
        }
        let (probe, build) = self.co_partition(probe, build, &join.criteria);
        joined(join, probe, build)
    }

    /// Brings equal keys together, moving only one side if the other is partitioned already.
    fn co_partition(
        &self,
        probe: Stream,
        build: Stream,
        pairs: &[(Symbol, Symbol)],
    ) -> (Stream, Stream) {
        let reversed =
            pairs.iter().map(|(probe, build)| (build.clone(), probe.clone())).collect_vec();
        let (probe_keys, build_keys) = pairs.iter().cloned().unzip();
        if pairs.is_empty() {
            (probe.gathered(), build.gathered())
        } else if let Some((scheme, keys)) = probe.partner(pairs) {
            let may_stay = self.properties.colocated_join || scheme == Scheme::Hash;
            let stays = may_stay && probe.is_colocated_with(&build, pairs);
            (probe, if stays { build } else { build.partitioned(scheme, keys, false) })
        } else if let Some((scheme, keys)) = build.partner(&reversed) {
            (probe.partitioned(scheme, keys, false), build)
        } else {
            (
                probe.partitioned(Scheme::Hash, probe_keys, false),
                build.partitioned(Scheme::Hash, build_keys, false),
            )
        }
    }
}

/// The join of two streams that are in place.
fn joined(join: Join, probe: Stream, build: Stream) -> Stream {
    let mut spread = match join.kind {
        JoinKind::Right => build.spread,
        JoinKind::Full if probe.spread != Spread::SingleNode => Spread::Arbitrary,
        _ => probe.spread,
    };
    if let (JoinKind::Inner, Spread::Partitioned(_, keys)) = (join.kind, &mut spread) {
        for key in keys.iter_mut().filter(|key| !join.outputs.contains(key)) {
            let partner = join
                .criteria
                .iter()
                .find(|(probe, build)| probe == key && join.outputs.contains(build));
            *key = partner.map_or(&*key, |(_, build)| build).clone();
        }
    }
    Stream::new(Plan::new(Operator::Join(join), vec![probe.plan, build.plan]), spread)
}

fn place_semi_join(join: SemiJoin, mut probe: Stream, build: Stream) -> Stream {
    if join.distribution == Some(Distribution::Replicated) {
        let build = probe.replica(build);
        return probe.then(Operator::SemiJoin(join), [build]);
    }
    let partner = probe.partner(&[(join.probe_key.clone(), join.build_key.clone())]);
    if partner.is_none() {
        probe = probe.partitioned(Scheme::Hash, vec![join.probe_key.clone()], false);
    }
    let (scheme, keys) = partner.unwrap_or((Scheme::Hash, vec![join.build_key.clone()]));
    // Each worker must know whether the build is empty and whether it holds a NULL.
    let build = build.partitioned(scheme, keys, true).plan;
    probe.then(Operator::SemiJoin(join), [build])
}

fn is_constant(symbol: &Symbol, plan: &Plan) -> bool {
    let Operator::Project(assignments) = &plan.operator else { return false };
    assigned(assignments, symbol).is_some_and(|value| value.as_literal().is_some())
}

/// Gathers a stream, first cutting it down on each worker.
fn gather_after(input: Stream, partial: Operator) -> Stream {
    if input.spread == Spread::SingleNode { input } else { input.then(partial, None).gathered() }
}
