//! The simulated cluster: exchanges, scheduling, and the network and memory ledgers.

mod metrics;

use std::ops::ControlFlow;

pub use metrics::*;

use crate::batch::Batch;
use crate::catalog::Catalog;
use crate::control::Control;
use crate::error::{Error, Result};
use crate::plan::Plan;
use crate::properties::Properties;

/// What a query runs with.
#[derive(Clone, Copy)]
pub struct Cluster<'a> {
    pub catalog: &'a Catalog,
    pub properties: &'a Properties,
    pub control: &'a Control,
    pub detail: Detail,
}

pub struct Run {
    /// Every node has an entry. A query that stopped early has what it had reached.
    pub metrics: Metrics,
    pub failure: Option<Failure>,
}

pub enum Failure {
    Memory(MemoryFailure),
    Other(Error),
}

impl Cluster<'_> {
    /// Runs an optimized plan, handing its rows to `sink` on the calling thread until that breaks.
    pub fn run(self, _plan: &Plan, _sink: &mut dyn FnMut(Batch) -> Result<ControlFlow<()>>) -> Run {
        todo!()
    }
}
