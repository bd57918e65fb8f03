//! A partial aggregation without keys, for all workers at once. Each worker is a group.

use arrow::array::UInt32Array;
use rayon::prelude::*;

use super::running_call::RunningCall;
use crate::batch::Batch;
use crate::control::Control;
use crate::error::Result;
use crate::functions::{Accumulator, GroupIds, accumulator};
use crate::operators::{types_of, workers_of};
use crate::plan::{Aggregate, AggregateCall, Step, Symbol, Type};
use crate::simd;

pub struct WorkerTotals {
    calls: Vec<RunningCall>,
    workers: usize,
}

impl WorkerTotals {
    /// Whether the node is such an aggregation, and its states too small to matter to a limit.
    pub fn can_run(node: &Aggregate) -> bool {
        let is_small = |state: Box<dyn Accumulator>| {
            state.has_fixed_size() || matches!(state.state_type(), Some(Type::Varchar(_)))
        };
        node.step == Step::Partial
            && node.keys.is_empty()
            && node.calls.iter().all(|(_, call)| start(call).is_ok_and(is_small))
    }

    /// The last column of the layout has each row's worker.
    pub fn new(node: &Aggregate, layout: &[Symbol], workers: usize) -> Result<Self> {
        let calls = node.calls.iter().map(|(_, call)| RunningCall::new(call, node.step, layout, 1));
        Ok(Self { calls: calls.collect::<Result<_>>()?, workers })
    }

    pub fn push(&mut self, batch: &Batch) -> Result<()> {
        let workers = workers_of(batch);
        let mut ids = None;
        for call in &mut self.calls {
            let groups = groups_of(call, self.workers);
            let ids = (groups > 1).then(|| {
                &*ids.get_or_insert_with(|| UInt32Array::from(simd::map(workers, u32::from)))
            });
            call.update(batch, ids, groups)?;
        }
        Ok(())
    }

    /// Combines the parts that threads have made. `busy` says how many of each worker's drivers
    /// have had rows. Gives a row of states for each driver of each worker in turn, and what each
    /// worker holds.
    pub fn finish(
        node: &Aggregate,
        parts: Vec<Self>,
        drivers: usize,
        busy: &[usize],
        control: &Control,
    ) -> Result<(Batch, Vec<u64>)> {
        let workers = busy.len();
        let count = workers * drivers;
        let mut totals: Vec<_> =
            node.calls.iter().map(|(_, it)| start(it)).collect::<Result<_>>()?;
        let states_of = |part: Self| -> Result<Vec<_>> {
            let finish = |call| {
                let groups = groups_of(&call, workers);
                call.finish(groups, control)
            };
            part.calls.into_iter().map(finish).collect()
        };
        let parts: Vec<_> = parts.into_par_iter().map(states_of).collect();
        for (turn, states) in parts.into_iter().enumerate() {
            let driver = |worker: usize| (worker * drivers + turn % busy[worker].max(1)) as u32;
            let ids: Vec<u32> = (0..workers).map(driver).collect();
            for (total, states) in totals.iter_mut().zip(states?) {
                total.merge(GroupIds::Each(&ids[..states.len()]), count, &states)?;
            }
        }
        let held = |(worker, busy): (usize, &usize)| {
            let of_driver = |group| totals.iter().map(move |total| total.trino_bytes_of(group));
            (worker * drivers..).take(*busy).flat_map(of_driver).sum()
        };
        let memory = busy.iter().enumerate().map(held).collect();
        let states = totals.into_iter().map(|total| total.into_states(count));
        Ok((Batch::new(states.collect::<Result<_>>()?, count), memory))
    }
}

/// Neither the answer nor a figure can tell which worker's state of a fixed size has had a row. So
/// the first worker's gets them all, which is quicker.
fn groups_of(call: &RunningCall, workers: usize) -> usize {
    if call.accumulator.has_fixed_size() { 1 } else { workers }
}

fn start(call: &AggregateCall) -> Result<Box<dyn Accumulator>> {
    accumulator(call.function, &types_of(&call.args))
}
