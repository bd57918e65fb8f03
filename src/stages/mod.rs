//! The stage graph: an optimized plan, cut at its remote exchanges as Trino's PlanFragmenter cuts it.
//!
//! ```text
//! Output                           Stage 0 [SOURCE]   Output, Join, Scan orders
//!   Join                              ^ BROADCAST
//!     Scan orders            =>    Stage 1 [SOURCE]   Scan customer
//!     Exchange[Broadcast]
//!       Scan customer
//! ```
//!
//! EXPLAIN calls a stage's part of the plan a fragment.

mod partitioning;

use hashbrown::{HashMap, HashSet};
pub use partitioning::StagePartitioning;

use crate::error::{ErrorKind, Result};
use crate::plan::{ExchangeScope, NodeId, Operator, Partitioning, Plan, Symbol};

/// Trino's `query.max-stage-count`.
pub const MAX_STAGES: usize = 150;

pub struct StageGraph<'a> {
    /// By number. The root is 0, and the numbers go depth-first, probe before build.
    pub stages: Vec<Stage<'a>>,
    /// The stages that each remote exchange reads.
    sources: HashMap<NodeId, Vec<usize>>,
    on_one_worker: HashSet<NodeId>,
}

/// The part of a plan that runs between remote exchanges.
pub struct Stage<'a> {
    pub number: usize,
    /// Its top node. The remote exchanges below it belong to the stage, and their inputs do not.
    pub root: &'a Plan,
    pub partitioning: StagePartitioning,
    /// The exchange that takes its rows. The root stage has none.
    pub exchange: Option<&'a Plan>,
    /// The columns that it sends.
    pub output_layout: &'a [Symbol],
    /// Where it sends them, in its own symbols.
    pub output_partitioning: Partitioning,
}

impl<'a> StageGraph<'a> {
    /// Fails for a plan that has too many stages, or a node that the optimizer should have removed.
    pub fn of(plan: &'a Plan) -> Result<Self> {
        let exchanges = plan.nodes().filter(|node| node.remote_partitioning().is_some());
        check_stage_count(1 + exchanges.map(|node| node.inputs.len()).sum::<usize>(), "")?;
        let (sources, on_one_worker) = Default::default();
        let mut graph = Self { stages: Vec::new(), sources, on_one_worker };
        graph.add_stage(plan, None, &plan.outputs, Partitioning::Single)?;
        Ok(graph)
    }

    /// The numbers of the stages that a remote exchange reads, one for each of its inputs.
    pub fn sources(&self, exchange: &Plan) -> &[usize] {
        self.sources.get(&exchange.id).map_or(&[], Vec::as_slice)
    }

    /// Whether the node runs on one worker, and not on all. A remote exchange runs at its receivers.
    pub fn is_single_node(&self, node: &Plan) -> bool {
        self.on_one_worker.contains(&node.id)
    }

    fn add_stage(
        &mut self,
        root: &'a Plan,
        exchange: Option<&'a Plan>,
        output_layout: &'a [Symbol],
        output_partitioning: Partitioning,
    ) -> Result<usize> {
        let number = self.stages.len();
        let partitioning = StagePartitioning::needed_by(root).unwrap_or(StagePartitioning::Single);
        let is_single = partitioning == StagePartitioning::Single;
        let stage =
            Stage { number, root, partitioning, exchange, output_layout, output_partitioning };
        self.stages.push(stage);
        self.add_nodes(root, is_single).and(Ok(number))
    }

    fn add_nodes(&mut self, node: &'a Plan, is_single: bool) -> Result<()> {
        if is_single {
            self.on_one_worker.insert(node.id);
        }
        match &node.operator {
            Operator::Apply(_) | Operator::CorrelatedJoin(_) | Operator::SetOperation(_) => {
                let message = "The optimizer left a subquery or a set operation in the plan";
                return Err(ErrorKind::GenericInternalError.because(message));
            }
            Operator::Exchange(exchange) if exchange.scope == ExchangeScope::Remote => {
                let stages = node.inputs.iter().enumerate().map(|(index, input)| {
                    let partitioning = exchange.partitioning_of_input(index);
                    self.add_stage(input, Some(node), &exchange.sources[index], partitioning)
                });
                let stages = stages.collect::<Result<_>>()?;
                self.sources.insert(node.id, stages);
            }
            _ => {
                for input in &node.inputs {
                    // Only a union can have such an input while it runs on every worker itself.
                    let stands_apart = || {
                        node.inputs.len() > 1
                            && StagePartitioning::needed_by(input)
                                == Some(StagePartitioning::Single)
                    };
                    self.add_nodes(input, is_single || stands_apart())?;
                }
            }
        }
        Ok(())
    }
}

/// `qualifier` stands before the count in the message: "at least ", or nothing.
pub fn check_stage_count(count: usize, qualifier: &str) -> Result<()> {
    if count <= MAX_STAGES {
        return Ok(());
    }
    Err(ErrorKind::QueryHasTooManyStages.because(format!(
        "Number of stages in the query ({qualifier}{count}) exceeds the allowed maximum ({MAX_STAGES})"
    )))
}
