//! What a plan would move and hold, worked out from statistics alone.
//!
//! | File | Gives |
//! |---|---|
//! | `estimates` | The rows of each node, as the optimizer sees them, and the width of each column |
//! | `true_lengths` | The lengths of `tpch`'s strings, which its statistics understate |
//! | `flow` | The rows that really pass, on how many workers, and how evenly |
//! | `dynamic_filters` | The share of a scan's rows that comes through its dynamic filters |
//! | `holding` | What each operator holds, by the formulas that a run is charged by |
//! | `peak` | What is held at once, with the builds in the order in which a run makes them |

mod dynamic_filters;
mod estimates;
mod flow;
mod holding;
mod peak;
mod true_lengths;

pub use dynamic_filters::published_by;
pub use estimates::{Estimates, Unknowns};
pub use flow::{Flow, KeySpread};
use hashbrown::HashMap;

use crate::plan::{NodeId, Plan};
use crate::profile::{Load, MemoryUse};
use crate::stages::StageGraph;

/// A plan's figures on some number of workers.
pub struct Forecast<'a> {
    estimates: &'a Estimates<'a>,
    graph: &'a StageGraph<'a>,
    workers: usize,
    flows: HashMap<NodeId, Flow>,
    held: HashMap<NodeId, Load>,
}

impl<'a> Forecast<'a> {
    /// `workers` need not be the count that the plan was made for.
    pub fn new(estimates: &'a Estimates<'a>, graph: &'a StageGraph<'a>, workers: usize) -> Self {
        let (flows, held) = Default::default();
        let mut forecast = Self { estimates, graph, workers, flows, held };
        forecast.add(forecast.root());
        forecast
    }

    fn root(&self) -> &'a Plan {
        self.graph.stages[0].root
    }

    /// A build comes before its probe, whose dynamic filters depend on it.
    fn add(&mut self, node: &Plan) {
        node.inputs.iter().rev().for_each(|input| self.add(input));
        self.flows.insert(node.id, self.derive_flow(node));
        self.held.insert(node.id, self.derive_holding(node));
    }

    pub fn flow(&self, node: &Plan) -> &Flow {
        &self.flows[&node.id]
    }

    /// The size of the node's output, with every copy of a broadcast.
    pub fn bytes(&self, node: &Plan) -> f64 {
        match self.estimates.width(node, &node.outputs) {
            0.0 => 0.0,
            width => self.flow(node).load().total * width,
        }
    }

    /// The most that the node holds.
    pub fn held(&self, node: &Plan) -> Load {
        self.held[&node.id]
    }

    /// The holder is given by its position among the plan's nodes.
    pub fn memory(&self) -> MemoryUse {
        peak::memory_use(self)
    }
}
