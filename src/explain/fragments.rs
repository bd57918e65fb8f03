//! The plan as every format shows it: cut into fragments, with scans, filters and projections
//! merged, and numbered the same on every run.

use itertools::Itertools;

use super::Explainer;
use super::heading::{Heading, list, partitioning_name};
use crate::cost::{Cost, Estimator};
use crate::error::Result;
use crate::plan::{Operator, Partitioning, Plan, Symbol};
use crate::stages::StageGraph;

/// The part of a plan that runs between remote exchanges.
pub struct Fragment<'a> {
    pub number: usize,
    /// How its work is spread over the workers: `SOURCE`, `HASH` and so on.
    pub kind: String,
    /// The exchange that takes its rows. The root fragment has none.
    pub exchange: Option<&'a Plan>,
    /// Which of that exchange's inputs it is.
    pub input: usize,
    pub output_layout: &'a [Symbol],
    /// Where its rows go: `BROADCAST []`, `HASH [custkey]` and so on.
    pub output_partitioning: String,
    pub root: Printed<'a>,
}

/// One printed node.
pub struct Printed<'a> {
    pub id: usize,
    /// The plan nodes that it stands for, the lowest first.
    pub parts: Vec<&'a Plan>,
    pub heading: Heading,
    /// One for each part, or none if nothing is known.
    pub estimates: Vec<PartEstimate>,
    pub children: Vec<Printed<'a>>,
    /// The fragments that it reads.
    pub sources: Vec<usize>,
}

pub struct PartEstimate {
    pub rows: f64,
    /// The size that the printed node's outputs have at this many rows.
    pub bytes: f64,
    pub cost: Cost,
}

impl<'a> Printed<'a> {
    pub fn top(&self) -> &'a Plan {
        self.parts[self.parts.len() - 1]
    }

    /// This node and those below it in its fragment, parents first.
    pub fn nodes(&self) -> Vec<&Self> {
        [self].into_iter().chain(self.children.iter().flat_map(Self::nodes)).collect()
    }
}

impl<'a> Explainer<'a> {
    /// In order of their numbers, which go depth-first from the root.
    pub(super) fn fragments(self) -> Result<Vec<Fragment<'a>>> {
        let graph = StageGraph::of(self.plan)?;
        let mut builder = Builder::new(self, Some(&graph));
        builder.fragment(&graph, 0, 0);
        builder.fragments.sort_by_key(|fragment| fragment.number);
        Ok(builder.fragments)
    }

    /// The plan in one piece, with its exchanges as nodes.
    pub(super) fn whole_tree(self) -> Printed<'a> {
        Builder::new(self, None).node(self.plan)
    }
}

struct Builder<'a, 'g> {
    estimator: Estimator<'a>,
    /// None where the plan is printed in one piece.
    graph: Option<&'g StageGraph<'a>>,
    node_count: usize,
    fragments: Vec<Fragment<'a>>,
}

impl<'a, 'g> Builder<'a, 'g> {
    fn new(explainer: Explainer<'a>, graph: Option<&'g StageGraph<'a>>) -> Self {
        let estimator = Estimator::for_final_plan(explainer.properties);
        Self { estimator, graph, node_count: 0, fragments: Vec::new() }
    }

    fn fragment(&mut self, graph: &StageGraph<'a>, number: usize, input: usize) {
        let stage = &graph.stages[number];
        let (root, to) = (self.node(stage.root), &stage.output_partitioning);
        let replicates =
            if to.replicates_nulls_and_any() { "(replicate nulls and any) " } else { "" };
        self.fragments.push(Fragment {
            number: stage.number,
            kind: stage.partitioning.to_string(),
            exchange: stage.exchange,
            input,
            output_layout: stage.output_layout,
            output_partitioning: format!(
                "{} {replicates}{}",
                partitioning_name(to),
                list(to.keys())
            ),
            root,
        });
    }

    fn node(&mut self, plan: &'a Plan) -> Printed<'a> {
        let id = self.node_count;
        self.node_count += 1;
        let parts = merged_parts(plan);
        if let Some((partitioning, graph)) = plan.remote_partitioning().zip(self.graph) {
            let sources = graph.sources(plan).to_vec();
            for (input, number) in sources.iter().enumerate() {
                self.fragment(graph, *number, input);
            }
            let merges = matches!(partitioning, Partitioning::Merge(_));
            let heading = Heading::new(if merges { "RemoteMerge" } else { "RemoteSource" })
                .field("sourceFragmentIds", list(&sources));
            let (estimates, children) = (Vec::new(), Vec::new());
            return Printed { id, parts, heading, estimates, children, sources };
        }
        let children = parts[0].inputs.iter().map(|input| self.node(input)).collect();
        let (heading, estimates) = (self.heading(&parts), self.estimates(&parts, plan));
        Printed { id, parts, heading, estimates, children, sources: Vec::new() }
    }

    fn heading(&self, parts: &[&Plan]) -> Heading {
        let headings = parts.iter().map(|part| Heading::of(part));
        let merged = headings.reduce(|lower, upper| Heading {
            name: lower.name.trim_start_matches("Table").to_owned() + &upper.name,
            descriptor: [lower.descriptor, upper.descriptor].concat(),
            details: [upper.details, lower.details].concat(),
        });
        merged.expect("a printed node has a part")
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

/// A projection takes in the filter below it, and either of them the scan below that.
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
