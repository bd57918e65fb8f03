//! Turns a plan into pipelines, in the order in which they can run.
//!
//! A join's build side runs to its end as soon as the join is reached. Its tables and dynamic
//! filters therefore exist before anything on the probe side starts.

use std::collections::VecDeque;
use std::slice;
use std::sync::Arc;

use hashbrown::HashMap;
use rayon::prelude::*;

use super::exchange::Shuffle;
use super::ledger::{Failure, Ledger};
use super::pipeline::{Input, Pipeline, Placement, Role};
use super::{DynamicFilterForm, DynamicFilterMetrics};
use crate::batch::Batch;
use crate::control::Control;
use crate::error::{ErrorKind, Result};
use crate::functions::evaluate_constant_under;
use crate::operators::{
    Aggregation, BuildMeter, BuildTable, Distinct, Filter, GroupingSets, JoinShape, Limit,
    MarkDistinct, Matching, Offset, Order, Probe, Processor, Project, PublishedKeys, SemiProbe,
    SetMeter, SingleRow, Sort, TopN, UniqueIds, Unnesting, Windowing, null_rows, position,
    positions,
};
use crate::plan::{
    DynamicFilter, DynamicFilterId, Exchange, ExchangeScope, Expr, Join, Operator, Partitioning,
    Plan, Scan, SemiJoin, Symbol, Value,
};
use crate::stages::StageGraph;

pub struct Scheduler<'a, 'l> {
    graph: &'a StageGraph<'a>,
    ledger: &'a mut Ledger<'l>,
    published: HashMap<DynamicFilterId, Arc<PublishedKeys>>,
}

/// A join's tables: one for each task of its build side.
struct Tables {
    layout: Vec<Symbol>,
    placement: Placement,
    tables: Vec<Arc<BuildTable>>,
}

impl Tables {
    fn on(&self, worker: usize) -> Arc<BuildTable> {
        self.tables[if self.placement == Placement::Replicated { 0 } else { worker }].clone()
    }
}

impl<'a, 'l> Scheduler<'a, 'l> {
    pub fn new(graph: &'a StageGraph<'a>, ledger: &'a mut Ledger<'l>) -> Self {
        Self { graph, ledger, published: HashMap::new() }
    }

    /// The pipeline that ends in this node.
    pub fn open(&mut self, plan: &Plan) -> Result<Pipeline, Failure> {
        self.open_for(plan, &plan.outputs)
    }

    /// Like [`Self::open`], but the layout may have only the `needed` outputs.
    fn open_for(&mut self, plan: &Plan, needed: &[Symbol]) -> Result<Pipeline, Failure> {
        let mut pipeline = match &plan.operator {
            Operator::Scan(scan) => self.scan(plan, scan)?,
            Operator::Values { outputs, rows } => values(
                plan,
                outputs,
                rows,
                self.placement(plan),
                self.ledger.workers(),
                self.ledger.control,
            )?,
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
                add_copies(&mut pipeline, plan, project)?;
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

    fn scan(&self, plan: &Plan, scan: &Scan) -> Result<Pipeline> {
        let mut columns = scan.columns.clone();
        for filter in &scan.absorbed {
            if columns.iter().all(|(symbol, _)| *symbol != filter.symbol) {
                columns.push((filter.symbol.clone(), filter.column));
            }
        }
        let (layout, columns): (Vec<_>, Vec<_>) = columns.into_iter().unzip();
        let reader = scan.table.open(&columns, self.ledger.control)?;
        let workers = self.ledger.workers();
        let mut pipeline =
            Pipeline::new(plan, self.placement(plan), workers, Input::Table { rows_read: 0 });
        let splits = pipeline.width();
        pipeline.give(|worker| reader.split(worker, splits));
        self.ledger.control.expect_work(scan.table.approximate_rows().unwrap_or(0));
        if !scan.absorbed.is_empty() {
            let predicate = Expr::all(scan.absorbed.iter().map(|filter| filter.predicate.clone()));
            pipeline.demote_last();
            add_copies(&mut pipeline, plan, Filter::new(&predicate, &[], &layout, &plan.outputs)?)?;
        }
        Ok(pipeline)
    }

    fn filter(
        &mut self,
        plan: &Plan,
        predicate: &Expr,
        dynamic: &[DynamicFilter],
        needed: &[Symbol],
    ) -> Result<Pipeline, Failure> {
        let mut pipeline = self.open(plan.input())?;
        let dynamic: Vec<_> = dynamic
            .iter()
            .filter_map(|filter| Some((filter, self.published.get(&filter.id)?.clone())))
            .collect();
        let metrics = dynamic.iter().map(|(filter, keys)| DynamicFilterMetrics {
            id: filter.id,
            form: match &**keys {
                PublishedKeys::Exact { keys, .. } => DynamicFilterForm::Exact(keys.len()),
                PublishedKeys::Range { low, high } => {
                    DynamicFilterForm::Range(low.clone(), high.clone())
                }
                PublishedKeys::Everything { build_rows } => {
                    DynamicFilterForm::Everything(*build_rows as u64)
                }
            },
            tested: 0,
            removed: 0,
        });
        self.ledger.node(plan.id).dynamic_filters = metrics.collect();
        let outputs: Vec<Symbol> =
            plan.outputs.iter().filter(|symbol| needed.contains(symbol)).cloned().collect();
        let filter = Filter::new(predicate, &dynamic, &pipeline.layout, &outputs)?;
        add_copies(&mut pipeline, plan, filter)?;
        pipeline.layout = outputs;
        Ok(pipeline)
    }

    fn placement(&self, plan: &Plan) -> Placement {
        if self.graph.is_single_node(plan) {
            Placement::FirstWorker
        } else {
            Placement::EveryWorker
        }
    }

    /// A pipeline for each input, with the columns that `sources` lists for it.
    fn open_inputs(
        &mut self,
        plan: &Plan,
        sources: &[Vec<Symbol>],
    ) -> Result<VecDeque<Pipeline>, Failure> {
        let mut inputs = VecDeque::new();
        for (input, symbols) in plan.inputs.iter().zip(sources) {
            let mut pipeline = self.open(input)?;
            if pipeline.layout != *symbols {
                let arrange = Project::selecting(symbols, &pipeline.layout)?;
                pipeline.add(plan, Role::Helper, |_| Ok(arrange.clone()))?;
            }
            inputs.push_back(pipeline);
        }
        Ok(inputs)
    }

    fn exchange(&mut self, plan: &Plan, exchange: &Exchange) -> Result<Pipeline, Failure> {
        let mut pipeline = match exchange.scope {
            ExchangeScope::Local => self.union(plan, &exchange.sources)?,
            ExchangeScope::Remote => {
                let senders = self.open_inputs(plan, &exchange.sources)?;
                let lanes = senders.iter().map(Pipeline::lanes).max_by_key(Vec::len);
                let workers = self.ledger.workers();
                let (placement, receivers) = match (self.placement(plan), &exchange.partitioning) {
                    (Placement::FirstWorker, _) => (Placement::FirstWorker, 1),
                    (_, Partitioning::Broadcast) => (Placement::Replicated, workers),
                    (placement, _) => (placement, workers),
                };
                let lanes = lanes.unwrap_or_default();
                let shuffle = Shuffle::new(plan.id, exchange, receivers, lanes, self.ledger)?;
                Pipeline::new(plan, placement, workers, Input::Exchange(senders, shuffle))
            }
        };
        if let Partitioning::Merge(order) = &exchange.partitioning
            && (exchange.scope == ExchangeScope::Remote || plan.inputs.len() > 1)
        {
            let merge = Sort::merging(Order::new(order, &plan.outputs)?);
            pipeline.add(plan, Role::Helper, |_| Ok(merge.clone()))?;
        }
        Ok(pipeline)
    }

    fn union(&mut self, plan: &Plan, sources: &[Vec<Symbol>]) -> Result<Pipeline, Failure> {
        let mut inputs = self.open_inputs(plan, sources)?;
        if inputs.len() == 1
            && let Some(mut pipeline) = inputs.pop_front()
        {
            pipeline.pass(plan);
            return Ok(pipeline);
        }
        let is_replicated = inputs.iter().all(|input| input.placement == Placement::Replicated);
        let placement = if is_replicated { Placement::Replicated } else { self.placement(plan) };
        Ok(Pipeline::new(plan, placement, self.ledger.workers(), Input::Union(inputs)))
    }

    fn join(&mut self, plan: &Plan, join: &Join) -> Result<Pipeline, Failure> {
        let keys: Vec<Symbol> = join.criteria.iter().map(|(_, key)| key.clone()).collect();
        let mut build = self.open(plan.build())?;
        build.add(plan, Role::Helper, |_| Ok(BuildMeter::new(&keys)))?;
        let tables = self.build(build, &keys, Matching::Equal, &join.dynamic_filters)?;
        let mut pipeline = self.open(plan.probe())?;
        let shape = Arc::new(JoinShape::new(join, &pipeline.layout, &tables.layout)?);
        pipeline
            .add(plan, Role::Output, |worker| Ok(Probe::new(shape.clone(), tables.on(worker))))?;
        Ok(pipeline)
    }

    fn semi_join(&mut self, plan: &Plan, join: &SemiJoin) -> Result<Pipeline, Failure> {
        let key = slice::from_ref(&join.build_key);
        let mut build = self.open(plan.build())?;
        let (column, width) = (position(&build.layout, &join.build_key)?, build.width());
        build.add(plan, Role::Helper, |_| {
            Ok(SetMeter::new(column, join.build_key.ty().clone(), width))
        })?;
        build.layout = key.to_vec();
        let filters = Vec::from_iter(join.dynamic_filter.map(|id| (id, join.build_key.clone())));
        let tables = self.build(build, key, Matching::Member, &filters)?;
        let mut pipeline = self.open(plan.probe())?;
        let key = position(&pipeline.layout, &join.probe_key)?;
        pipeline.add(plan, Role::Output, |worker| Ok(SemiProbe::new(key, tables.on(worker))))?;
        Ok(pipeline)
    }

    /// Runs a build side, builds its tables and publishes its dynamic filters.
    fn build(
        &mut self,
        pipeline: Pipeline,
        keys: &[Symbol],
        matching: Matching,
        dynamic_filters: &[(DynamicFilterId, Symbol)],
    ) -> Result<Tables, Failure> {
        let (layout, placement, width) =
            (pipeline.layout.clone(), pipeline.placement, pipeline.width());
        let columns = positions(&layout, keys)?;
        let control = self.ledger.control;
        let table = |rows| BuildTable::new(rows, &columns, matching, width, control).map(Arc::new);
        let tables: Vec<_> =
            pipeline.collect(self.ledger)?.into_par_iter().map(table).collect::<Result<_>>()?;
        for (id, symbol) in dynamic_filters {
            let column = position(&layout, symbol)?;
            let is_the_key = keys == slice::from_ref(symbol);
            let known_distinct =
                tables.iter().map(|table| table.distinct_keys()).max().filter(|_| is_the_key);
            let parts = tables.iter().map(|table| table.column(column)).collect();
            self.published
                .insert(*id, Arc::new(PublishedKeys::collect(parts, known_distinct.unwrap_or(0))?));
        }
        Ok(Tables { layout, placement, tables })
    }
}

fn values(
    plan: &Plan,
    outputs: &[Symbol],
    rows: &[Vec<Expr>],
    placement: Placement,
    workers: usize,
    control: &Control,
) -> Result<Pipeline> {
    let column = |(index, symbol): (usize, &Symbol)| {
        let values: Vec<Value> = rows
            .iter()
            .map(|row| evaluate_constant_under(&row[index], control))
            .collect::<Result<_>>()?;
        Ok(Value::to_array(&values, symbol.ty()))
    };
    let batch =
        Batch::new(outputs.iter().enumerate().map(column).collect::<Result<_>>()?, rows.len());
    let mut pipeline = Pipeline::new(plan, placement, workers, Input::Given);
    pipeline.give(|_| Box::new(std::iter::once(Ok(batch.clone()))));
    Ok(pipeline)
}

fn add_copies(
    pipeline: &mut Pipeline,
    plan: &Plan,
    processor: impl Processor + Clone + 'static,
) -> Result<()> {
    pipeline.add(plan, Role::Output, |_| Ok(processor.clone()))
}

/// Adds a node that needs nothing but its one input.
fn add_operator(pipeline: &mut Pipeline, plan: &Plan) -> Result<()> {
    let layout: Arc<[Symbol]> = pipeline.layout.as_slice().into();
    let width = pipeline.width();
    match &plan.operator {
        Operator::Aggregate(node) => {
            let node = Arc::new(node.clone());
            pipeline
                .add(plan, Role::Output, |_| Aggregation::new(node.clone(), layout.clone(), width))
        }
        Operator::DistinctLimit { count, keys, .. } => {
            let keys = positions(&layout, keys)?;
            pipeline.add(plan, Role::Output, |_| Ok(Distinct::new(keys.clone(), *count, width)))
        }
        Operator::MarkDistinct { keys, .. } => {
            let keys = positions(&layout, keys)?;
            pipeline.add(plan, Role::Output, |_| Ok(MarkDistinct::new(keys.clone(), width)))
        }
        Operator::AssignUniqueId(_) => {
            pipeline.add(plan, Role::Output, |worker| Ok(UniqueIds::new(worker, width)))
        }
        Operator::GroupId(node) => add_copies(pipeline, plan, GroupingSets::new(node, &layout)?),
        Operator::Unnest(node) => add_copies(pipeline, plan, Unnesting::new(node, &layout)?),
        Operator::Window(node) => add_copies(pipeline, plan, Windowing::new(node, &layout)?),
        Operator::Sort { order, .. } => {
            add_copies(pipeline, plan, Sort::new(Order::new(order, &layout)?))
        }
        Operator::TopN { count, order, .. } => {
            add_copies(pipeline, plan, TopN::new(Order::new(order, &layout)?, *count))
        }
        Operator::Limit { count, pre_sorted, .. } if !pre_sorted.is_empty() => {
            add_copies(pipeline, plan, TopN::new(Order::new(pre_sorted, &layout)?, *count))
        }
        Operator::Limit { count, ties, .. } => {
            let ties = (!ties.is_empty()).then(|| Order::new(ties, &layout)).transpose()?;
            add_copies(pipeline, plan, Limit::new(*count, ties))
        }
        Operator::Offset(count) => add_copies(pipeline, plan, Offset(*count)),
        Operator::EnforceSingleRow => {
            add_copies(pipeline, plan, SingleRow::new(null_rows(&layout, 1)))
        }
        Operator::Output { symbols, .. } => {
            add_copies(pipeline, plan, Project::selecting(symbols, &layout)?)
        }
        other => Err(ErrorKind::GenericInternalError.because(format!("Cannot run {other:?}"))),
    }
}
