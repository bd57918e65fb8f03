//! Fills a [`Profile`] from a plan, with the figures of a run or of a forecast.

use hashbrown::HashMap;
use itertools::Itertools;

use super::caveats::Caveats;
use super::joins::JoinView;
use super::sql_text::{SqlWriter, sql_literal};
use super::{Explainer, Heading};
use crate::cluster::{HotKey, Metrics, can_spill};
use crate::cost::Estimator;
use crate::error::Result;
use crate::forecast::{Estimates, Forecast, Unknowns, published_by};
use crate::optimizer::{fewer_partitions, takes_partition_count};
use crate::plan::{Comparison, Expr, NodeId, Operator, Partitioning, Plan, Step, Symbol};
use crate::profile::{
    Basis, Caveat, ExchangeFacts, HotKeyFacts, Intake, JoinFacts, Load, MemoryUse, Movement,
    Operation, OperationKind, Profile, ScanFacts, Settings, Size, StatisticsState,
};
use crate::stages::StageGraph;

/// In either profile, the operations are in the order of [`Plan::nodes`].
impl Explainer<'_> {
    /// The profile of a run, which needs `Detail::Full`.
    pub fn measured(self, metrics: &Metrics) -> Result<Profile> {
        let (graph, sql) = (StageGraph::of(self.plan)?, SqlWriter::new(self.plan));
        let estimates = Estimates::new(self.plan, self.properties, Unknowns::StayUnknown);
        let caveats = Caveats::new(self.properties, &estimates, &sql);
        let mut profile = self.outline(Basis::Measured, &graph, &sql);
        for (node, operation) in self.plan.nodes().zip(&mut profile.operations) {
            let measured = &metrics.nodes[&node.id];
            operation.rows = Load::of(&measured.rows);
            operation.bytes =
                measured.traffic.as_ref().map_or(measured.bytes, |it| it.bytes()) as f64;
            operation.memory = Load::of(&measured.memory);
            operation.caveats.extend(caveats.of_run(node, metrics));
            match &mut operation.kind {
                OperationKind::Filter { dynamic_filters, .. } => {
                    let removing = measured.dynamic_filters.iter().filter(|it| it.removed > 0);
                    *dynamic_filters = removing.map(|filter| filter.id.0).collect();
                }
                OperationKind::Join(join) => {
                    let rows = input_rows(node, metrics);
                    let busiest = rows.iter().rev().position_max().map(|at| rows.len() - 1 - at);
                    join.intake =
                        Intake::Counted { rows: Load::of(&rows), workers: rows.len(), busiest };
                }
                OperationKind::Exchange(exchange) => {
                    exchange.traffic.clone_from(&measured.traffic);
                    let keys = node.remote_partitioning().map_or(&[][..], Partitioning::keys);
                    exchange.hot_keys =
                        measured.hot_keys.iter().map(|it| hot_key(keys, it, &sql)).collect();
                }
                _ => {}
            }
        }
        let inputs = JoinView::all(self.plan).map(|join| input_rows(join.node, metrics));
        let inputs = inputs.reduce(|a, b| a.iter().zip(b).map(|(a, b)| a + b).collect());
        profile.join_input = inputs.map_or(Load::UNKNOWN, |rows| Load::of(&rows));
        profile.memory = MemoryUse::of(metrics);
        let held = |(at, it): (usize, &Operation)| (it.memory.most as u64, std::cmp::Reverse(at));
        let largest = profile.operations.iter().enumerate().map(held).max();
        profile.memory.holder = largest.filter(|(bytes, _)| *bytes > 0).map(|(_, at)| at.0);
        Ok(profile)
    }

    /// The profile that statistics foretell.
    pub fn forecast(self) -> Result<Profile> {
        let (graph, sql) = (StageGraph::of(self.plan)?, SqlWriter::new(self.plan));
        let workers = self.properties.worker_count;
        let estimates = Estimates::new(self.plan, self.properties, Unknowns::StayUnknown);
        let forecast = Forecast::new(&estimates, &graph, workers);
        let caveats = Caveats::new(self.properties, &estimates, &sql);
        let mut profile = self.outline(Basis::Estimated, &graph, &sql);
        for (node, operation) in self.plan.nodes().zip(&mut profile.operations) {
            operation.rows = forecast.flow(node).load();
            operation.bytes = forecast.bytes(node);
            operation.memory = forecast.held(node);
            operation.caveats.extend(caveats.of_forecast(node, &forecast));
            match &mut operation.kind {
                OperationKind::Filter { dynamic_filters, .. } => {
                    *dynamic_filters = forecast.flow(node).dynamic_filters().collect();
                }
                OperationKind::Join(join) => {
                    let rows =
                        forecast.flow(node.probe()).load() + forecast.flow(node.build()).load();
                    join.intake = Intake::Counted { rows, workers, busiest: None };
                }
                _ => {}
            }
        }
        let inputs = profile.joins().into_iter().flat_map(|(at, _)| &profile[at].inputs);
        profile.join_input =
            inputs.map(|at| profile[*at].rows).reduce(|a, b| a + b).unwrap_or(Load::UNKNOWN);
        profile.memory = forecast.memory();
        if !profile.memory.is_whole {
            let generous = Estimates::new(self.plan, self.properties, Unknowns::KeepEveryRow);
            let most = Forecast::new(&generous, &graph, workers).memory();
            profile.memory.ceiling = if most.is_whole { most.pinned } else { Load::UNKNOWN };
        }
        Ok(profile)
    }

    /// All that the plan alone tells.
    fn outline(self, basis: Basis, graph: &StageGraph<'_>, sql: &SqlWriter) -> Profile {
        let estimator = Estimator::new(self.properties);
        let stages: HashMap<NodeId, usize> =
            graph.stages.iter().map(|stage| (stage.root.id, stage.number)).collect();
        let mut operations: Vec<Operation> = Vec::new();
        let mut pending = vec![(self.plan, None::<(&Plan, usize)>)];
        while let Some((node, above)) = pending.pop() {
            let inherited = above.map_or(0, |(_, at)| operations[at].stage);
            let stage = stages.get(&node.id).copied().unwrap_or(inherited);
            let heading = Heading::of(node);
            let kind = kind_of(node, above.map(|(parent, _)| parent), sql);
            let operation = Operation {
                detail: match &node.operator {
                    Operator::Scan(scan) => scan.table.to_string(),
                    _ => heading.filled_fields().map(|(_, value)| value).join(", "),
                },
                is_single_node: graph.is_single_node(node),
                expected: Size {
                    rows: estimator.estimate(node).rows,
                    bytes: estimator.bytes(node),
                },
                can_spill: can_spill(node),
                ..Operation::new(heading.name, kind, stage)
            };
            let at = operation.add_to(&mut operations, above.map(|(_, at)| at));
            pending.extend(node.inputs.iter().rev().map(|input| (input, Some((node, at)))));
        }
        // The count is one for the whole query, so it is noted at one exchange.
        if let Some(at) = self.plan.nodes().positions(takes_partition_count).last()
            && let Some(count) = fewer_partitions(self.plan, self.properties, &estimator)
        {
            operations[at].caveats.push(Caveat::FewerPartitions { count });
        }
        let (settings, memory) = (Settings::of(self.properties), MemoryUse::UNKNOWN);
        Profile {
            basis,
            settings,
            operations,
            memory,
            join_input: Load::UNKNOWN,
            was_cut_short: false,
            reported: None,
        }
    }
}

/// The rows that each worker's instance of a join took in, from both sides.
pub(super) fn input_rows(join: &Plan, metrics: &Metrics) -> Vec<u64> {
    let [probe, build] = [join.probe(), join.build()].map(|side| &metrics.nodes[&side.id].rows);
    probe.iter().zip(build).map(|(probe, build)| probe + build).collect()
}

fn kind_of(node: &Plan, parent: Option<&Plan>, sql: &SqlWriter) -> OperationKind {
    match &node.operator {
        Operator::Scan(scan) => OperationKind::Scan(ScanFacts {
            name: scan.table.name.table.clone(),
            table: Some((scan.table.name.clone(), StatisticsState::of(&scan.table))),
            is_generated: scan.table.is_generated(),
        }),
        Operator::Filter { predicate, .. } => OperationKind::Filter {
            condition: (*predicate != Expr::TRUE).then(|| sql.expr(predicate)),
            dynamic_filters: Vec::new(),
        },
        Operator::Project(_) => OperationKind::Project,
        Operator::Join(_) | Operator::SemiJoin(_) => JoinView::of(node)
            .map_or(OperationKind::Other, |join| {
                OperationKind::Join(join_facts(&join, parent, sql))
            }),
        Operator::Aggregate(it) => OperationKind::Aggregation {
            has_keys: !it.keys.is_empty(),
            is_partial: matches!(it.step, Step::Partial | Step::Intermediate),
        },
        Operator::Sort { .. } => OperationKind::Sort,
        Operator::TopN { .. } => OperationKind::TopN,
        Operator::Window(it) => OperationKind::Window { is_partitioned: !it.partition.is_empty() },
        Operator::TopNRanking(it) => OperationKind::Ranking { is_partial: it.partial },
        Operator::RowNumber(it) if it.partition.is_empty() && it.max_rows.is_some() => {
            OperationKind::Limit
        }
        Operator::RowNumber(_) | Operator::MarkDistinct { .. } => OperationKind::Marking,
        Operator::Limit { .. } | Operator::DistinctLimit { .. } => OperationKind::Limit,
        Operator::Exchange(exchange) => match node.remote_partitioning() {
            None => OperationKind::LocalExchange { to_one_thread: exchange.partitioning.gathers() },
            Some(to) => OperationKind::Exchange(ExchangeFacts {
                movement: Some(movement_of(to)),
                ..ExchangeFacts::default()
            }),
        },
        Operator::Values { .. }
        | Operator::GroupId(_)
        | Operator::Offset(_)
        | Operator::Union { .. }
        | Operator::Unnest(_)
        | Operator::AssignUniqueId(_)
        | Operator::EnforceSingleRow
        | Operator::Apply(_)
        | Operator::CorrelatedJoin(_)
        | Operator::SetOperation(_)
        | Operator::Output { .. } => OperationKind::Other,
    }
}

pub(super) fn movement_of(partitioning: &Partitioning) -> Movement {
    match partitioning {
        Partitioning::Single | Partitioning::Merge(_) => Movement::Gathered,
        Partitioning::Broadcast => Movement::Broadcast,
        Partitioning::RoundRobin => Movement::RoundRobin,
        Partitioning::Hash { .. } | Partitioning::Connector { .. } => Movement::Partitioned,
    }
}

fn join_facts(join: &JoinView, parent: Option<&Plan>, sql: &SqlWriter) -> JoinFacts {
    let keys = join.keys.iter().map(|(probe, build)| Expr::from(probe).equals(build.into()));
    let condition =
        match (Expr::all(keys.chain(join.filter.cloned())), parent.map(|it| &it.operator)) {
            // Trino tests the condition of an inner join without keys in a filter above a cross join.
            (own, Some(Operator::Filter { predicate, .. })) if own == Expr::TRUE => {
                predicate.clone()
            }
            (own, _) => own,
        };
    let has_equality = |branch: &Expr| {
        let terms = branch.clone().into_conjuncts();
        terms.iter().any(|it| matches!(it, Expr::Compare { op: Comparison::Equal, .. }))
    };
    let offers_keys = |term: &Expr| match term {
        Expr::Or(branches) => branches.iter().all(has_equality),
        Expr::In { list, .. } => list.iter().any(|it| it.as_symbol().is_some()),
        _ => false,
    };
    JoinFacts {
        kind: if let Operator::Join(it) = &join.node.operator { Some(it.kind) } else { None },
        distribution: Some(join.distribution),
        has_keys: !join.keys.is_empty(),
        condition: (condition != Expr::TRUE).then(|| sql.expr(&condition)),
        has_alternative_keys: condition.into_conjuncts().iter().any(offers_keys),
        dynamic_filters: published_by(join.node).into_iter().map(|(id, _)| id).collect(),
        intake: Intake::Unknown,
    }
}

fn hot_key(keys: &[Symbol], hot: &HotKey, sql: &SqlWriter) -> HotKeyFacts {
    let mut equalities = keys.iter().zip(&hot.key).map(|(key, value)| {
        let verb = if value.is_null() { "IS" } else { "=" };
        format!("{} {verb} {}", sql.symbol(key), sql_literal(value, key.ty()))
    });
    HotKeyFacts { condition: equalities.join(", "), rows: hot.rows as f64 }
}
