//! Turns a plan into pipelines, as Trino's LocalExecutionPlanner does. Nothing runs yet.

use std::collections::VecDeque;
use std::rc::Rc;
use std::sync::Arc;

use hashbrown::HashMap;

use super::chain::add_operator;
use super::dynamic_filters::{FilterSource, stored_bounds, use_at};
use super::exchange::Shuffle;
use super::fused::{FusedBuild, FusedNodes, FusedProbe, Fusion};
use super::pipeline::{LinkRole, Pipeline, Placement, Start};
use super::source::PipelineSource;
use super::summaries::summaries_under;
use super::{Detail, FilterUse};
use crate::error::Result;
use crate::operators::{
    BuildMatches, DomainLimits, DynamicTest, Filter, HashBuilder, JoinBridge, JoinShape, Matching,
    Order, Probe, Project, SemiProbe, Sort, Summary, position,
};
use crate::plan::{
    DynamicFilter, DynamicFilterId, Exchange, ExchangeScope, Expr, Join, NodeId, Operator,
    Partitioning, Plan, Scan, SemiJoin, Symbol,
};
use crate::properties::Properties;
use crate::stages::StageGraph;

/// The most drivers that are simulated for one worker, whatever `task_concurrency` says.
const MAX_DRIVERS: usize = 64;

/// A worker has as many drivers, and as many splits of a table, as it has cores.
pub fn drivers(properties: &Properties) -> usize {
    properties.task_concurrency.min(MAX_DRIVERS)
}

pub struct Scheduler<'a> {
    graph: &'a StageGraph<'a>,
    properties: &'a Properties,
    detail: Detail,
    /// Whether joins may be fused, and tasks may stand for runs of workers.
    takes_short_cuts: bool,
    filter_sources: HashMap<DynamicFilterId, Rc<FilterSource>>,
    /// For each join under a total.
    summaries: HashMap<NodeId, Vec<(Symbol, Summary)>>,
}

impl<'a> Scheduler<'a> {
    pub fn new(
        graph: &'a StageGraph<'a>,
        properties: &'a Properties,
        detail: Detail,
        takes_short_cuts: bool,
    ) -> Self {
        let (filter_sources, summaries) = Default::default();
        Self { graph, properties, detail, takes_short_cuts, filter_sources, summaries }
    }

    /// The pipeline that ends in this node.
    pub fn open(&mut self, plan: &'a Plan) -> Result<Pipeline<'a>> {
        self.open_for(plan, &plan.outputs)
    }

    /// Like [`Self::open`], but the layout may have only the `needed` outputs.
    fn open_for(&mut self, plan: &'a Plan, needed: &[Symbol]) -> Result<Pipeline<'a>> {
        // The size of a join's output can be measured only if its columns are fetched.
        self.summaries.extend(summaries_under(plan).filter(|_| self.detail == Detail::Ledgers));
        let is_spread = self.placement(plan).tasks(self.properties.worker_count) > 1;
        if self.takes_short_cuts
            && is_spread
            && let Some(nodes) = FusedNodes::under(plan)
        {
            return self.fused(plan, nodes);
        }
        let mut pipeline = match &plan.operator {
            Operator::Scan(scan) => self.scan(plan, scan)?,
            Operator::Values { rows, .. } => {
                self.begin(plan, PipelineSource::Values(rows), self.placement(plan), 1)
            }
            Operator::Exchange(exchange) => self.exchange(plan, exchange)?,
            Operator::Union { sources, .. } => self.union(plan, sources)?,
            Operator::Join(join) => self.join(plan, join)?,
            Operator::SemiJoin(join) => self.semi_join(plan, join)?,
            Operator::Filter { predicate, dynamic_filters } => {
                return self.filter(plan, predicate, dynamic_filters, needed);
            }
            Operator::Project(assignments) => {
                let exprs = || assignments.iter().map(|(_, expr)| expr);
                let used: Vec<Symbol> = exprs().flat_map(Expr::symbols).collect();
                let mut pipeline = self.open_for(plan.input(), &used)?;
                let project = Project::new(exprs(), &pipeline.layout)?;
                pipeline.add_row_wise(plan, LinkRole::Output, |_| Ok(project));
                pipeline
            }
            _ => {
                let mut pipeline = self.open(plan.input())?;
                add_operator(&mut pipeline, plan)?;
                pipeline
            }
        };
        pipeline.layout.clone_from(&plan.outputs);
        Ok(pipeline)
    }

    fn placement(&self, plan: &Plan) -> Placement {
        if self.graph.is_single_node(plan) {
            Placement::FirstWorker
        } else {
            Placement::EveryWorker
        }
    }

    fn begin(
        &self,
        plan: &'a Plan,
        source: PipelineSource<'a>,
        placement: Placement,
        drivers: usize,
    ) -> Pipeline<'a> {
        Pipeline::new(plan, source, placement, self.properties.worker_count, drivers)
    }

    fn scan(&self, plan: &'a Plan, scan: &'a Scan) -> Result<Pipeline<'a>> {
        let mut columns = scan.columns.clone();
        for filter in &scan.absorbed {
            if columns.iter().all(|(symbol, _)| *symbol != filter.symbol) {
                columns.push((filter.symbol.clone(), filter.column));
            }
        }
        let (layout, columns): (Vec<_>, Vec<_>) = columns.into_iter().unzip();
        let source = PipelineSource::Table { table: &scan.table, columns, rows_read: 0 };
        let mut pipeline = self.begin(plan, source, self.placement(plan), drivers(self.properties));
        if !scan.absorbed.is_empty() {
            let predicate = Expr::all(scan.absorbed.iter().map(|filter| filter.predicate.clone()));
            let filter = Filter::new(&predicate, Vec::new(), &layout, &plan.outputs)?;
            pipeline.demote_last();
            pipeline.add_row_wise(plan, LinkRole::Output, |_| Ok(filter));
        }
        Ok(pipeline)
    }

    fn filter(
        &mut self,
        plan: &'a Plan,
        predicate: &'a Expr,
        dynamic: &'a [DynamicFilter],
        needed: &[Symbol],
    ) -> Result<Pipeline<'a>> {
        let mut pipeline = self.open(plan.input())?;
        let usage = match &plan.input().operator {
            Operator::Scan(scan) => use_at(&scan.table, self.properties),
            _ => (FilterUse::Disabled, 1.0),
        };
        let source = |filter: &DynamicFilter| self.filter_sources.get(&filter.id).cloned();
        let dynamic: Vec<_> = dynamic.iter().filter_map(|it| Some((it, source(it)?))).collect();
        let outputs: Vec<Symbol> =
            plan.outputs.iter().filter(|symbol| needed.contains(symbol)).cloned().collect();
        let layout = std::mem::replace(&mut pipeline.layout, outputs.clone());
        // A worker judges by its own first rows whether to give a filter up.
        if !dynamic.is_empty() && usage.0 == FilterUse::Applied && usage.1 < 1.0 {
            pipeline.keep_one_lane();
        }
        pipeline.add_row_wise(plan, LinkRole::Output, move |Start { detail, .. }| {
            // A filter that drops nothing is collected only to be reported.
            let is_wanted = usage.0 == FilterUse::Applied || detail == Detail::Full;
            let tests = (dynamic.iter().filter(|_| is_wanted)).map(|(filter, source)| {
                let bounds = stored_bounds(plan.input(), &filter.probe);
                DynamicTest::new(filter, &*source.domain()?, bounds, usage, &layout)
            });
            Filter::new(predicate, tests.collect::<Result<_>>()?, &layout, &outputs)
        });
        Ok(pipeline)
    }

    /// A pipeline for each input, with the columns that `sources` lists for it.
    fn open_inputs(
        &mut self,
        plan: &'a Plan,
        sources: &[Vec<Symbol>],
    ) -> Result<VecDeque<Pipeline<'a>>> {
        let mut inputs = VecDeque::new();
        for (input, symbols) in plan.inputs.iter().zip(sources) {
            let mut pipeline = self.open(input)?;
            if pipeline.layout != *symbols {
                let arrange = Project::selecting(symbols, &pipeline.layout)?;
                pipeline.add_row_wise(plan, LinkRole::Helper, |_| Ok(arrange));
            }
            inputs.push_back(pipeline);
        }
        Ok(inputs)
    }

    fn shuffle(&mut self, plan: &'a Plan, exchange: &'a Exchange) -> Result<Shuffle<'a>> {
        let mut senders = self.open_inputs(plan, &exchange.sources)?;
        // Dealing rows out in turn starts with the sender's own number.
        if self.takes_short_cuts && exchange.partitioning != Partitioning::RoundRobin {
            senders.iter_mut().for_each(Pipeline::mix_workers);
        }
        Ok(Shuffle::new(plan.id, exchange, senders))
    }

    fn exchange(&mut self, plan: &'a Plan, exchange: &'a Exchange) -> Result<Pipeline<'a>> {
        let is_remote = exchange.scope == ExchangeScope::Remote;
        let mut pipeline = if is_remote {
            let shuffle = self.shuffle(plan, exchange)?;
            let placement = match (self.placement(plan), &exchange.partitioning) {
                (Placement::EveryWorker, Partitioning::Broadcast) => Placement::Replicated,
                (placement, _) => placement,
            };
            self.begin(plan, PipelineSource::Exchange(shuffle.into()), placement, 1)
        } else {
            self.union(plan, &exchange.sources)?
        };
        pipeline.drivers = match exchange.partitioning {
            Partitioning::Merge(_) => 1,
            Partitioning::Single if !is_remote => 1,
            _ => drivers(self.properties),
        };
        if let Partitioning::Merge(order) = &exchange.partitioning
            && (is_remote || plan.inputs.len() > 1)
        {
            let merge = Sort::merging(Order::new(order, &plan.outputs)?);
            pipeline.keep_one_lane();
            pipeline.add_copies(plan, LinkRole::Helper, merge);
        }
        Ok(pipeline)
    }

    fn union(&mut self, plan: &'a Plan, sources: &[Vec<Symbol>]) -> Result<Pipeline<'a>> {
        let mut inputs = self.open_inputs(plan, sources)?;
        if inputs.len() == 1
            && let Some(mut pipeline) = inputs.pop_front()
        {
            pipeline.pass(plan);
            return Ok(pipeline);
        }
        let is_replicated = inputs.iter().all(|input| input.placement == Placement::Replicated);
        let placement = if is_replicated { Placement::Replicated } else { self.placement(plan) };
        Ok(self.begin(plan, PipelineSource::Union(inputs), placement, drivers(self.properties)))
    }

    fn join(&mut self, plan: &'a Plan, join: &'a Join) -> Result<Pipeline<'a>> {
        let (build, bridge) = self.join_build(plan, join)?;
        let mut pipeline = self.open(plan.probe())?;
        let summaries = self.summaries.remove(&plan.id).unwrap_or_default();
        let shape = Arc::new(JoinShape::new(join, &pipeline.layout, &bridge.layout, &summaries)?);
        if join.kind.keeps_build() {
            pipeline.end_first_lane_last();
        }
        pipeline.depend_on(plan, build);
        pipeline.add(plan, LinkRole::Output, move |Start { lanes, tasks, .. }| {
            // A broadcast has one table, which all workers share.
            let tables: Vec<_> = bridge.tables()?.into_iter().cycle().take(tasks / lanes).collect();
            let marked = tables.iter().filter(|_| join.kind.keeps_build());
            let matches: Vec<_> = marked.map(|table| BuildMatches::new(table)).collect();
            Ok(Box::new(move |task| {
                let probe = Probe::new(shape.clone(), tables[task / lanes].clone())?;
                Ok(Box::new(match matches.get(task / lanes) {
                    Some(matches) => probe.marking(matches.clone(), task % lanes == 0),
                    None => probe,
                }))
            }))
        });
        Ok(pipeline)
    }

    /// The pipeline that begins with the output of a fused join's total.
    fn fused(&mut self, total: &'a Plan, nodes: FusedNodes<'a>) -> Result<Pipeline<'a>> {
        let (plan, join) = nodes.join;
        let Operator::Exchange(exchange) = &plan.probe().operator else {
            unreachable!("a fused join's probe side is an exchange")
        };
        let mut build = self.open(plan.build())?;
        let fused_build = FusedBuild::new(plan, join, self.properties);
        let bridge = fused_build.bridge.clone();
        build.hand_over(Fusion::Build(fused_build));
        self.offer_filters(join, &bridge, build.drivers);
        let (mut shuffle, drivers) =
            (self.shuffle(plan.probe(), exchange)?, drivers(self.properties));
        let summaries = self.summaries.remove(&plan.id).unwrap_or_default();
        shuffle.fusion = Some(Fusion::Probe(FusedProbe::new(nodes, bridge, summaries, drivers)));
        let source = PipelineSource::Exchange(shuffle.into());
        let mut pipeline = self.begin(total, source, Placement::EveryWorker, drivers);
        pipeline.depend_on(plan, build);
        Ok(pipeline)
    }

    fn join_build(
        &mut self,
        plan: &'a Plan,
        join: &Join,
    ) -> Result<(Pipeline<'a>, Arc<JoinBridge>)> {
        let keys = join.criteria.iter().map(|(_, key)| key.clone()).collect();
        let mut build = self.open(plan.build())?;
        let bridge = self.end_build(plan, &mut build, keys, Matching::Equal);
        self.offer_filters(join, &bridge, build.drivers);
        Ok((build, bridge))
    }

    /// Makes a join's dynamic filters known to the scans of its probe side.
    fn offer_filters(&mut self, join: &Join, bridge: &Arc<JoinBridge>, builders: usize) {
        let allowances = if builders == 1 { drivers(self.properties) } else { 1 };
        let limits = DomainLimits::new(join.distribution, builders, allowances);
        for (id, column) in &join.dynamic_filters {
            let source = FilterSource::new(bridge.clone(), column.clone(), limits);
            self.filter_sources.insert(*id, source.into());
        }
    }

    fn semi_join(&mut self, plan: &'a Plan, join: &SemiJoin) -> Result<Pipeline<'a>> {
        let key = vec![join.build_key.clone()];
        let mut build = self.open(plan.build())?;
        if build.layout != key {
            let select = Project::selecting(&key, &build.layout)?;
            build.add_copies(plan, LinkRole::Helper, select);
            build.layout.clone_from(&key);
        }
        let bridge = self.end_build(plan, &mut build, key, Matching::Member);
        if let Some(id) = join.dynamic_filter {
            let limits = DomainLimits::new(join.distribution, 1, 1);
            let source = FilterSource::new(bridge.clone(), join.build_key.clone(), limits);
            self.filter_sources.insert(id, source.into());
        }
        let mut pipeline = self.open(plan.probe())?;
        let key = position(&pipeline.layout, &join.probe_key)?;
        pipeline.depend_on(plan, build);
        pipeline.add(plan, LinkRole::Output, move |Start { lanes, .. }| {
            let tables = bridge.tables()?;
            let table = move |task: usize| Arc::clone(&tables[task / lanes % tables.len()]);
            Ok(Box::new(move |task| Ok(Box::new(SemiProbe::new(key, table(task))))))
        });
        Ok(pipeline)
    }

    /// Ends a build side in the operator that makes its tables.
    fn end_build(
        &self,
        join: &Plan,
        build: &mut Pipeline<'a>,
        keys: Vec<Symbol>,
        matching: Matching,
    ) -> Arc<JoinBridge> {
        build.gather_lanes();
        let (layout, probe_rows) = (build.layout.clone(), join.probe().largest_table());
        let bridge = Arc::new(JoinBridge::new(layout, keys, matching, build.workers, probe_rows));
        let (shared, concurrency) = (bridge.clone(), self.properties.task_concurrency);
        let builder = move |worker| HashBuilder::new(shared.clone(), worker, concurrency);
        build.add(join, LinkRole::Helper, |_| Ok(Box::new(move |it| Ok(Box::new(builder(it))))));
        bridge
    }
}
