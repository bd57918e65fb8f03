//! The simulated cluster: exchanges, scheduling, and the network and memory ledgers.
//!
//! The [`scheduler`] turns the stages into pipelines. A [`pipeline`] has a [`task`] for each of
//! a worker's [`lanes`].
//! The tasks advance together in waves, each a fixed amount of work, and between waves the
//! [`ledger`] is checked and [`exchange`]s deliver. Nothing depends on how the host's threads happen
//! to interleave, so every figure, and every sum of doubles, is the same on every run.

mod buffers;
mod chain;
mod dynamic_filters;
mod exchange;
mod fused;
mod hot_keys;
mod lanes;
mod ledger;
mod local_exchange;
mod metrics;
mod parts;
mod pipeline;
mod routing;
mod scheduler;
mod sender;
mod shares;
mod source;
mod spill;
mod summaries;
mod task;

use std::ops::ControlFlow;

pub use buffers::{WorkerUse, are_buffers_full, buffered_bytes, while_growing};
pub use dynamic_filters::use_at;
#[cfg(test)]
pub use fused::FusedNodes;
pub use ledger::Failure;
pub use metrics::*;
pub use scheduler::drivers;
pub use spill::can_spill;
#[cfg(test)]
pub use summaries::summaries_under;

use crate::batch::Batch;
use crate::control::Control;
use crate::error::Result;
use crate::plan::Plan;
use crate::properties::Properties;
use crate::stages::StageGraph;
use buffers::peaks_with_buffers;
use ledger::Ledger;
use scheduler::Scheduler;

/// What a query runs with.
#[derive(Clone, Copy)]
pub struct Cluster<'a> {
    pub properties: &'a Properties,
    pub control: &'a Control,
    pub detail: Detail,
    pub stop_when: Option<StopWhen<'a>>,
}

/// Asked between waves. Once it says true, the run ends without a failure.
pub type StopWhen<'a> = &'a (dyn Fn(&Metrics) -> bool + Sync);

pub struct Run {
    /// Every node has an entry. A query that stopped early has what it had reached.
    pub metrics: Metrics,
    pub failure: Option<Failure>,
}

impl Cluster<'_> {
    /// Runs an optimized plan, handing its rows to `sink` on the calling thread until that breaks.
    pub fn run(self, plan: &Plan, sink: &mut dyn FnMut(Batch) -> Result<ControlFlow<()>>) -> Run {
        let start = self.control.clock();
        let mut ledger = Ledger::new(plan, self);
        let outcome = StageGraph::of(plan).map_err(Failure::from).and_then(|graph| {
            let outcome = self.drive(&graph, &mut ledger, sink);
            let drivers = drivers(self.properties);
            ledger.metrics.peak_with_buffers = peaks_with_buffers(&graph, drivers, &ledger.metrics);
            outcome
        });
        let failure = outcome.err().filter(|_| !ledger.was_stopped);
        let wall = self.control.clock() - start;
        Run { metrics: Metrics { wall, ..ledger.metrics }, failure }
    }

    fn drive(
        self,
        graph: &StageGraph<'_>,
        ledger: &mut Ledger<'_>,
        sink: &mut dyn FnMut(Batch) -> Result<ControlFlow<()>>,
    ) -> Result<(), Failure> {
        // A fused join gives all the pairs of a page in one step, and could not be stopped in time.
        // Such a run shares no tasks either, so that tests have one way with no short cut at all.
        let takes_short_cuts = self.stop_when.is_none();
        let mut root = Scheduler::new(graph, self.properties, self.detail, takes_short_cuts)
            .open(graph.stages[0].root)?;
        root.start(ledger)?;
        while let Some(outputs) = root.next_outputs(ledger)? {
            for (_, batch) in outputs {
                if sink(batch)?.is_break() {
                    return Ok(());
                }
            }
        }
        Ok(())
    }
}
