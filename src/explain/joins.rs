//! Joins and semi joins, seen alike.

use itertools::Itertools;

use super::Explainer;
use super::heading::join_name;
use super::skew::imbalance;
use super::sql_text::SqlWriter;
use super::tables::short_names;
use crate::cluster::Metrics;
use crate::plan::{Decision, Distribution, Expr, Operator, Partitioning, Plan, Symbol};

/// A join or semi join of an optimized plan.
#[derive(Clone)]
pub struct JoinView<'a> {
    pub node: &'a Plan,
    pub probe: &'a Plan,
    pub build: &'a Plan,
    /// As EXPLAIN prints it: `InnerJoin`, `CrossJoin`, `SemiJoin` and so on.
    pub name: String,
    pub distribution: Distribution,
    /// The probe's key and the build's.
    pub keys: Vec<(Symbol, Symbol)>,
    pub filter: Option<&'a Expr>,
    pub decision: Option<&'a Decision>,
}

impl<'a> JoinView<'a> {
    pub fn of(node: &'a Plan) -> Option<Self> {
        let (name, distribution, keys, filter, decision) = match &node.operator {
            Operator::Join(join) => {
                let keys = join.criteria.clone();
                (join_name(join), join.distribution?, keys, join.filter.as_ref(), &join.decision)
            }
            Operator::SemiJoin(join) => {
                let keys = vec![(join.probe_key.clone(), join.build_key.clone())];
                ("SemiJoin".to_owned(), join.distribution?, keys, None, &join.decision)
            }
            _ => return None,
        };
        let (probe, build, decision) = (node.probe(), node.build(), decision.as_deref());
        Some(Self { node, probe, build, name, distribution, keys, filter, decision })
    }

    /// Every join of the plan, top first.
    pub fn all(plan: &'a Plan) -> impl Iterator<Item = Self> {
        plan.nodes().filter_map(Self::of)
    }

    /// The probe's tables and the build's: `(orders, lineitem) x customer`.
    pub fn sides(&self) -> String {
        let side = |plan| match &short_names(plan)[..] {
            [only] => only.clone(),
            several => format!("({})", several.join(", ")),
        };
        format!("{} x {}", side(self.probe), side(self.build))
    }

    pub(super) fn condition(&self, sql: &SqlWriter) -> Option<String> {
        let keys = self.keys.iter().map(|(probe, build)| Expr::from(probe).equals(build.into()));
        let condition = Expr::all(keys.chain(self.filter.cloned()));
        (condition != Expr::TRUE).then(|| sql.expr(&condition))
    }

    /// The rows that each worker took in, from both sides.
    pub(super) fn input_rows(&self, metrics: &Metrics) -> Vec<u64> {
        let [probe, build] = [self.probe, self.build].map(|side| &metrics.nodes[&side.id].rows);
        probe.iter().zip(build).map(|(probe, build)| probe + build).collect()
    }
}

/// The exchange that brings this input to its join, unless it is there already.
fn arrival_node(input: &Plan) -> Option<&Plan> {
    match &input.operator {
        _ if input.remote_partitioning().is_some() => Some(input),
        Operator::Exchange(_) | Operator::Project(_) => arrival_node(input.input()),
        _ => None,
    }
}

/// How this input is sent to its join, if it is.
pub fn arrival(input: &Plan) -> Option<&Partitioning> {
    arrival_node(input)?.remote_partitioning()
}

impl Explainer<'_> {
    /// One short phrase per join, top first, such as `orders x customer: REPLICATED`.
    pub fn joins(self) -> Vec<String> {
        JoinView::all(self.plan).map(|it| format!("{}: {}", it.sides(), it.distribution)).collect()
    }

    /// The busiest worker's join input over the mean, if the plan has a join.
    pub fn skew(self, metrics: &Metrics) -> Option<f64> {
        let inputs = JoinView::all(self.plan).map(|join| join.input_rows(metrics));
        let sum = |a: Vec<u64>, b: Vec<u64>| a.iter().zip(b).map(|(a, b)| a + b).collect_vec();
        inputs.reduce(sum).map(|rows| imbalance(&rows))
    }
}
