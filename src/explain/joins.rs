//! Joins and semi joins, seen alike.

use super::Explainer;
use super::heading::join_name;
use super::tables::short_names;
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
            [only] => (*only).to_owned(),
            several => format!("({})", several.join(", ")),
        };
        format!("{} x {}", side(self.probe), side(self.build))
    }
}

/// The exchange that brings this input to its join, unless it is there already.
pub fn arrival_node(input: &Plan) -> Option<&Plan> {
    match &input.operator {
        _ if input.remote_partitioning().is_some() => Some(input),
        Operator::Exchange(_) | Operator::Project(_) | Operator::AssignUniqueId(_) => {
            arrival_node(input.input())
        }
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
}
