//! The plan as every format shows it: a fragment for each stage, with scans, filters and
//! projections merged into one node, and with ids that are the same on every run.

use itertools::Itertools;

use super::Explainer;
use super::heading::Heading;
use crate::cost::{Cost, Estimator};
use crate::error::Result;
use crate::plan::{Operator, Plan};
use crate::stages::{Stage, StageGraph};

/// A stage's part of the plan.
pub struct Fragment<'a> {
    pub stage: Stage<'a>,
    pub root: PrintedNode<'a>,
}

pub struct PrintedNode<'a> {
    pub id: usize,
    /// The plan nodes that it stands for, the lowest first.
    pub parts: Vec<&'a Plan>,
    pub heading: Heading,
    /// One for each part, or none if nothing is known.
    pub estimates: Vec<PartEstimate>,
    pub children: Vec<PrintedNode<'a>>,
    /// The numbers of the fragments that it reads.
    pub sources: Vec<usize>,
}

pub struct PartEstimate {
    pub rows: f64,
    /// The size that the printed node's outputs have at this many rows.
    pub bytes: f64,
    pub cost: Cost,
}

impl<'a> PrintedNode<'a> {
    pub fn top(&self) -> &'a Plan {
        self.parts[self.parts.len() - 1]
    }

    /// This node and those below it in its fragment, parents first.
    pub fn nodes(&self) -> Vec<&Self> {
        [self].into_iter().chain(self.children.iter().flat_map(Self::nodes)).collect()
    }
}

impl<'a> Explainer<'a> {
    /// In order of their numbers.
    pub(super) fn fragments(self) -> Result<Vec<Fragment<'a>>> {
        let graph = StageGraph::of(self.plan)?;
        let mut printer = NodePrinter::new(self, Some(&graph));
        let roots = graph.stages.iter().map(|stage| printer.node(stage.root)).collect_vec();
        let stages = graph.stages.into_iter();
        Ok(stages.zip(roots).map(|(stage, root)| Fragment { stage, root }).collect())
    }

    /// The plan in one piece, with its exchanges as nodes.
    pub(super) fn whole_tree(self) -> PrintedNode<'a> {
        NodePrinter::new(self, None).node(self.plan)
    }
}

struct NodePrinter<'a, 'g> {
    estimator: Estimator<'a>,
    /// None where the plan is printed in one piece.
    graph: Option<&'g StageGraph<'a>>,
    next_id: usize,
}

impl<'a, 'g> NodePrinter<'a, 'g> {
    fn new(explainer: Explainer<'a>, graph: Option<&'g StageGraph<'a>>) -> Self {
        Self { estimator: Estimator::new(explainer.properties), graph, next_id: 0 }
    }

    fn node(&mut self, plan: &'a Plan) -> PrintedNode<'a> {
        let id = self.next_id;
        self.next_id += 1;
        let parts = merged_parts(plan);
        if let Some((partitioning, graph)) = plan.remote_partitioning().zip(self.graph) {
            let sources = graph.sources(plan).to_vec();
            let heading = Heading::remote_source(partitioning, &sources);
            let (estimates, children) = (Vec::new(), Vec::new());
            return PrintedNode { id, parts, heading, estimates, children, sources };
        }
        let children = parts[0].inputs.iter().map(|input| self.node(input)).collect();
        let (heading, estimates) = (Heading::merged(&parts), self.estimates(&parts, plan));
        PrintedNode { id, parts, heading, estimates, children, sources: Vec::new() }
    }

    fn estimates(&self, parts: &[&Plan], top: &Plan) -> Vec<PartEstimate> {
        let estimates = parts.iter().map(|part| {
            let estimate = self.estimator.estimate(part);
            let (rows, bytes) = (estimate.rows, estimate.bytes(&top.outputs));
            PartEstimate { rows, bytes, cost: self.estimator.own_cost(part) }
        });
        let estimates = estimates.collect_vec();
        let is_blank = estimates.iter().all(|it| it.rows.is_nan() && it.cost.is_blank());
        if is_blank { Vec::new() } else { estimates }
    }
}

/// Trino runs a scan, the filter above it and the projection above that as one operator.
fn merged_parts(top: &Plan) -> Vec<&Plan> {
    let mut parts = vec![top];
    while let Some(below) = parts[0].inputs.first()
        && let (Operator::Project(_), Operator::Filter { .. } | Operator::Scan(_))
        | (Operator::Filter { .. }, Operator::Scan(_)) = (&parts[0].operator, &below.operator)
    {
        parts.insert(0, below);
    }
    parts
}
