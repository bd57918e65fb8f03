//! Moves rows between workers wherever an operator needs them elsewhere: Trino's AddExchanges.

use std::sync::Arc;

use itertools::Itertools;

use super::pushdown::EffectivePredicates;
use super::streams::{Keyed, Scheme, Spread, Stream};
use crate::plan::{
    Decision, Distribution, Expr, Join, JoinKind, Operator, Override, Partitioning,
    PartitioningHandle, Plan, Scan, SemiJoin, Symbol, SymbolAllocator,
};
use crate::properties::Properties;

pub fn add_exchanges(plan: &Plan, properties: &Properties, symbols: &mut SymbolAllocator) -> Plan {
    Placer { properties, symbols, effective: EffectivePredicates::default() }.place(plan).plan
}

/// The column that the table is bucketed on, if the scan reads it.
pub fn bucket_key(scan: &Scan) -> Option<(&Symbol, PartitioningHandle)> {
    let partitioning = scan.table.partitioning()?;
    let (key, _) = scan.columns.iter().find(|(_, column)| partitioning.columns == [*column])?;
    Some((key, partitioning.handle))
}

struct Placer<'a> {
    properties: &'a Properties,
    symbols: &'a mut SymbolAllocator,
    effective: EffectivePredicates,
}

impl Placer<'_> {
    fn place(&mut self, plan: &Plan) -> Stream {
        let inputs = plan.inputs.iter().map(|input| self.place(input)).collect_vec();
        let mut stream = match &plan.operator {
            Operator::Scan(scan) => {
                let bucketed = |(key, bucketing)| {
                    Spread::Partitioned(Keyed::on(Scheme::Buckets(bucketing), [key]))
                };
                Stream {
                    plan: plan.clone(),
                    spread: bucket_key(scan).map_or(Spread::Arbitrary, bucketed),
                }
            }
            Operator::Values { .. } | Operator::Union { .. } => {
                let is_single_node = inputs.iter().all(Stream::is_single_node);
                let plan = plan.with_inputs(inputs.into_iter().map(|input| input.plan).collect());
                Stream {
                    plan,
                    spread: if is_single_node { Spread::SingleNode } else { Spread::Arbitrary },
                }
            }
            operator => {
                let mut inputs = inputs.into_iter();
                match (operator, inputs.next(), inputs.next()) {
                    (Operator::Join(join), Some(probe), Some(build)) => {
                        self.place_join(join.clone(), probe, build)
                    }
                    (Operator::SemiJoin(join), Some(probe), Some(build)) => {
                        self.place_semi_join(join.clone(), probe, build)
                    }
                    (_, input, _) => self
                        .place_over(operator, input.expect("only scans and VALUES have no input")),
                }
            }
        };
        if let Spread::Partitioned(partitioning) = &mut stream.spread {
            for key in &mut partitioning.keys {
                if let Some(constant) =
                    key.as_symbol().and_then(|key| self.effective.constant(plan, key))
                {
                    *key = constant;
                }
            }
            if !partitioning.is_within(&stream.plan.outputs) {
                stream.spread = Spread::Arbitrary;
            }
        }
        stream
    }

    /// Places an operator of one input.
    fn place_over(&mut self, operator: &Operator, input: Stream) -> Stream {
        let input = match operator {
            Operator::Sort { order, .. } if !input.is_single_node() => {
                return input
                    .send(Partitioning::RoundRobin, Spread::Arbitrary)
                    .then(Operator::Sort { order: order.clone(), partial: true }, None)
                    .send(Partitioning::Merge(order.clone()), Spread::SingleNode);
            }
            Operator::AssignUniqueId(id) if input.spread == Spread::Arbitrary => {
                Stream { spread: Spread::Partitioned(Keyed::on(Scheme::RowId, [id])), ..input }
            }
            Operator::Limit { count, ties, partial: false, .. } if ties.is_empty() => input
                .gathered_after(Operator::Limit {
                    count: *count,
                    ties: Vec::new(),
                    partial: true,
                    pre_sorted: Vec::new(),
                }),
            Operator::DistinctLimit { count, keys, .. } => {
                input.gathered_after(Operator::DistinctLimit {
                    count: *count,
                    keys: keys.clone(),
                    partial: true,
                })
            }
            Operator::Aggregate(aggregate) if aggregate.empty_sets.is_none() => {
                input.grouped(&aggregate.keys, self.symbols)
            }
            Operator::Window(window) => input.grouped(&window.partition, self.symbols),
            Operator::MarkDistinct { keys, .. } => input.grouped(keys, self.symbols),
            Operator::Aggregate(_)
            | Operator::Limit { partial: false, .. }
            | Operator::TopN { partial: false, .. }
            | Operator::Offset(_)
            | Operator::EnforceSingleRow => input.gathered(),
            _ => input,
        };
        input.then(operator.clone(), None)
    }

    fn place_join(&mut self, mut join: Join, probe: Stream, build: Stream) -> Stream {
        if join.distribution == Some(Distribution::Replicated) {
            if probe.partner(&join.criteria).is_none() {
                let build = probe.replica(build);
                return joined(join, probe, build);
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
        &mut self,
        probe: Stream,
        build: Stream,
        pairs: &[(Symbol, Symbol)],
    ) -> (Stream, Stream) {
        let reversed =
            pairs.iter().map(|(probe, build)| (build.clone(), probe.clone())).collect_vec();
        let hash =
            |pairs: &[(Symbol, Symbol)]| Keyed::on(Scheme::Hash, pairs.iter().map(|(own, _)| own));
        let mut send = |stream: Stream, to| stream.partitioned(to, false, self.symbols);
        if let Some(matching) = probe.partner(pairs) {
            let may_stay = self.properties.colocated_join || matching.scheme == Scheme::Hash;
            let stays =
                may_stay && matches!(&build.spread, Spread::Partitioned(own) if *own == matching);
            (probe, if stays { build } else { send(build, matching) })
        } else if let Some(matching) = build.partner(&reversed) {
            (send(probe, matching), build)
        } else if pairs.is_empty() {
            (probe.gathered(), build.gathered())
        } else {
            (send(probe, hash(pairs)), send(build, hash(&reversed)))
        }
    }

    fn place_semi_join(&mut self, join: SemiJoin, mut probe: Stream, build: Stream) -> Stream {
        let build = if join.distribution == Some(Distribution::Replicated) {
            probe.replica(build)
        } else {
            let matching = probe.partner(&[(join.probe_key.clone(), join.build_key.clone())]);
            let hash = |key| Keyed::on(Scheme::Hash, [key]);
            // A constant would hide the build's NULL keys from the exchange.
            let matching = matching.filter(|matching| matching.keys == hash(&join.build_key).keys);
            if matching.is_none() {
                probe = probe.partitioned(hash(&join.probe_key), false, self.symbols);
            }
            // Each worker must know whether the build is empty and whether it holds a NULL.
            build.partitioned(matching.unwrap_or_else(|| hash(&join.build_key)), true, self.symbols)
        };
        probe.then(Operator::SemiJoin(join), [build.plan])
    }
}

/// The join of two streams that are in place.
fn joined(join: Join, probe: Stream, build: Stream) -> Stream {
    let mut spread = match join.kind {
        JoinKind::Right => build.spread,
        JoinKind::Full if !probe.is_single_node() => Spread::Arbitrary,
        _ => probe.spread,
    };
    if let (JoinKind::Inner, Spread::Partitioned(partitioning)) = (join.kind, &mut spread) {
        let is_replaced = |(probe, build): &&(Symbol, Symbol)| {
            !join.outputs.contains(probe) && join.outputs.contains(build)
        };
        for (probe, build) in join.criteria.iter().filter(is_replaced) {
            partitioning
                .keys
                .iter_mut()
                .filter(|key| key.as_symbol() == Some(probe))
                .for_each(|key| *key = Expr::from(build));
        }
    }
    Stream { plan: Plan::new(Operator::Join(join), vec![probe.plan, build.plan]), spread }
}
