//! The operators of nodes that need nothing but their one input, and how many of each a worker has.

use std::sync::Arc;

use super::pipeline::{LinkRole::Output, Pipeline, Start};
use crate::error::{ErrorKind, Result};
use crate::operators::{
    Aggregation, DistinctLimit, GroupingSets, Limit, MarkDistinct, Offset, Order, PerDriver,
    Processor, Project, RowNumbering, SingleRow, Sort, TopN, TopRanks, UniqueIds, Unnesting,
    Windowing, null_rows,
};
use crate::plan::{Operator, Plan, Step, Symbol};

pub fn add_operator<'a>(pipeline: &mut Pipeline<'a>, plan: &'a Plan) -> Result<()> {
    let layout: Arc<[Symbol]> = pipeline.layout.as_slice().into();
    let workers = pipeline.workers;
    match &plan.operator {
        // These keep nothing, so a worker may have any number.
        Operator::AssignUniqueId(_) => pipeline.add(plan, Output, |Start { tasks, .. }| {
            Ok(Box::new(move |task| Ok(Box::new(UniqueIds::new(task, tasks)))))
        }),
        Operator::GroupId(node) => {
            pipeline.add_copies(plan, Output, GroupingSets::new(node, &layout)?)
        }
        Operator::Unnest(node) => pipeline.add_copies(plan, Output, Unnesting::new(node, &layout)?),
        Operator::Output { symbols, .. } => {
            pipeline.add_copies(plan, Output, Project::selecting(symbols, &layout)?);
        }

        // Only a partial step is run for each driver. The others' drivers share the keys out.
        Operator::Aggregate(node) => {
            let is_partial = matches!(node.step, Step::Partial | Step::Intermediate);
            let node = Arc::new(node.clone());
            add_grouping(pipeline, plan, is_partial, move |drivers| {
                Aggregation::new(node.clone(), layout.clone(), workers * drivers, drivers)
            });
        }
        Operator::TopNRanking(node) => {
            let node = Arc::new(node.clone());
            add_grouping(pipeline, plan, node.partial, move |drivers| {
                TopRanks::new(node.clone(), layout.clone(), workers * drivers)
            });
        }

        Operator::RowNumber(node) => {
            add_one(pipeline, plan, move || RowNumbering::new(node, &layout, workers));
        }
        Operator::MarkDistinct { keys, .. } => {
            add_one(pipeline, plan, move || MarkDistinct::new(keys, &layout, workers));
        }
        Operator::DistinctLimit { count, keys, .. } => {
            add_one(pipeline, plan, move || DistinctLimit::new(keys, *count, &layout, workers));
        }
        Operator::Window(node) => add_blocking(pipeline, plan, Windowing::new(node, &layout)?),
        Operator::Sort { order, .. } => {
            add_blocking(pipeline, plan, Sort::new(Order::new(order, &layout)?));
        }
        Operator::TopN { count, order, .. } => {
            add_blocking(pipeline, plan, TopN::new(Order::new(order, &layout)?, *count));
        }
        Operator::Limit { count, pre_sorted, .. } if !pre_sorted.is_empty() => {
            add_blocking(pipeline, plan, TopN::new(Order::new(pre_sorted, &layout)?, *count));
        }
        Operator::Limit { count, ties, .. } => {
            let ties = (!ties.is_empty()).then(|| Order::new(ties, &layout)).transpose()?;
            add_one(pipeline, plan, move || Ok(Limit::new(*count, ties.clone())));
        }
        Operator::Offset(count) => add_one(pipeline, plan, || Ok(Offset(*count))),
        Operator::EnforceSingleRow => {
            add_one(pipeline, plan, move || Ok(SingleRow::new(null_rows(&layout, 1))));
        }
        other => {
            return Err(ErrorKind::GenericInternalError.because(format!("Cannot run {other:?}")));
        }
    }
    Ok(())
}

/// One for each worker.
fn add_one<'a, P: Processor + 'static>(
    pipeline: &mut Pipeline<'a>,
    plan: &Plan,
    make: impl Fn() -> Result<P> + 'a,
) {
    pipeline.keep_one_lane();
    pipeline.add(plan, Output, |_| Ok(Box::new(move |_| Ok(Box::new(make()?)))));
}

/// One for each worker, which gives nothing until its input has ended.
fn add_blocking(pipeline: &mut Pipeline<'_>, plan: &Plan, it: impl Processor + Clone + 'static) {
    pipeline.gather_lanes();
    pipeline.add_copies(plan, Output, it);
}

/// One for each driver if it is partial, and else one for each worker. `make` is told how many.
fn add_grouping<'a, P: Processor + 'static>(
    pipeline: &mut Pipeline<'a>,
    plan: &Plan,
    is_partial: bool,
    make: impl Fn(usize) -> Result<P> + 'a,
) {
    if !is_partial {
        pipeline.gather_lanes();
    }
    let drivers = if is_partial { pipeline.split_by_driver() } else { 1 };
    pipeline.add(plan, Output, move |Start { lanes, .. }| {
        Ok(Box::new(move |_| Ok(Box::new(PerDriver::new(drivers / lanes, || make(drivers))?))))
    });
}
