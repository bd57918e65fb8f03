//! The operators of nodes that need nothing but their one input, and how many of each a worker has.

use std::sync::Arc;

use super::pipeline::{LinkRole::Output, Pipeline, Start};
use crate::error::{ErrorKind, Result};
use crate::operators::{
    Aggregation, DistinctLimit, ForDrivers, GroupingSets, Limit, MarkDistinct, Offset, Order,
    PerDriver, Processor, Project, RowNumbering, SingleRow, Sort, TopN, TopRanks, UniqueIds,
    Unnesting, Windowing, null_rows,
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

        // A partial step is run for each driver. For the rest, the lanes share the keys out.
        Operator::Aggregate(node) => {
            let (shared, drivers) = (Arc::new(node.clone()), pipeline.drivers);
            let make =
                move |copies| Aggregation::new(shared.clone(), layout.clone(), copies, drivers);
            match node.step {
                Step::Partial | Step::Intermediate => add_partial(pipeline, plan, make),
                // It alone can tell that there were no rows, and give the groups that exist even so.
                Step::Single if node.empty_sets.is_some() => add_keyed(pipeline, plan, &[], make)?,
                Step::Single | Step::Final => add_keyed(pipeline, plan, &node.keys, make)?,
            }
        }
        Operator::TopNRanking(node) => {
            let shared = Arc::new(node.clone());
            let make = move |copies| TopRanks::new(shared.clone(), layout.clone(), copies);
            match node.partial {
                true => add_partial(pipeline, plan, make),
                false => add_keyed(pipeline, plan, &node.partition, make)?,
            }
        }
        Operator::Window(node) => {
            let window = Windowing::new(node, &layout)?;
            add_keyed(pipeline, plan, &node.partition, move |_| Ok(window.clone()))?;
        }
        Operator::MarkDistinct { keys, .. } => {
            add_keyed(pipeline, plan, keys, move |copies| {
                MarkDistinct::new(keys, &layout, copies)
            })?;
        }
        Operator::RowNumber(node) => {
            let make = move |copies| RowNumbering::new(node, &layout, copies);
            add_keyed(pipeline, plan, &node.partition, make)?;
        }

        Operator::DistinctLimit { count, keys, .. } => {
            add_one(pipeline, plan, move || DistinctLimit::new(keys, *count, &layout, workers));
        }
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

/// One for each driver. `make` is told how many there are on all workers.
fn add_partial<'a, P: Processor + 'static>(
    pipeline: &mut Pipeline<'a>,
    plan: &Plan,
    make: impl Fn(usize) -> Result<P> + 'a,
) {
    let (workers, drivers) = (pipeline.workers, pipeline.split_by_driver());
    pipeline.add(plan, Output, move |Start { lanes, .. }| {
        let instances = move || PerDriver::new(drivers / lanes, || make(workers * drivers));
        Ok(Box::new(move |_| Ok(Box::new(instances()?))))
    });
}

/// One for each lane, with all the rows of its keys. `make` is told as above.
fn add_keyed<'a, P: Processor + 'static>(
    pipeline: &mut Pipeline<'a>,
    plan: &Plan,
    keys: &[Symbol],
    make: impl Fn(usize) -> Result<P> + 'a,
) -> Result<()> {
    pipeline.share_by_key(keys)?;
    pipeline.add(plan, Output, move |Start { tasks, drivers_per_lane, .. }| {
        Ok(Box::new(move |_| {
            Ok(Box::new(ForDrivers::new(drivers_per_lane, Box::new(make(tasks)?))))
        }))
    });
    Ok(())
}
