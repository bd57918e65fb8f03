//! The plan as every format shows it: cut into fragments, with scans, filters and projections
//! merged, and numbered the same on every run.

use itertools::Itertools;

use super::Explainer;
use super::heading::{Heading, list};
use crate::catalog::Catalog;
use crate::cost::{Cost, Estimator};
use crate::plan::{Bucketing, Exchange, Operator, Plan};

/// The part of a plan that runs between remote exchanges.
pub struct Fragment<'a> {
    pub number: usize,
    /// How its work is spread over the workers: `SOURCE`, `HASH` and so on.
    pub kind: String,
    /// The exchange that takes its rows. The root fragment has none.
    pub exchange: Option<&'a Plan>,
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
    /// The fragment that it reads.
    pub source: Option<usize>,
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

impl Fragment<'_> {
    /// Where its rows go: `BROADCAST []`, `HASH [custkey]` and so on.
    pub fn output_partitioning(&self) -> String {
        let spread = |name: &str, replicates: bool, keys: String| {
            format!("{name} {}{keys}", if replicates { "(replicate nulls and any) " } else { "" })
        };
        match self.exchange.map(|exchange| &exchange.operator) {
            Some(Operator::Exchange(Exchange::Broadcast)) => "BROADCAST []".to_owned(),
            Some(Operator::Exchange(Exchange::RoundRobin)) => "ROUND_ROBIN []".to_owned(),
            Some(Operator::Exchange(Exchange::Hash { keys, replicate_nulls_and_any })) => {
                spread("HASH", *replicate_nulls_and_any, list(keys))
            }
            Some(Operator::Exchange(Exchange::Buckets {
                key,
                bucketing,
                replicate_nulls_and_any,
            })) => spread(&bucket_name(*bucketing), *replicate_nulls_and_any, list([key])),
            _ => "SINGLE []".to_owned(),
        }
    }
}

impl<'a> Explainer<'a> {
    /// In order of their numbers, which go depth-first from the root.
    pub(super) fn fragments(self) -> Vec<Fragment<'a>> {
        let mut builder = Builder::new(self, true);
        builder.fragment(self.plan, None);
        builder.fragments.sort_by_key(|fragment| fragment.number);
        builder.fragments
    }

    /// The plan in one piece, with its exchanges as nodes.
    pub(super) fn whole_tree(self) -> Printed<'a> {
        Builder::new(self, false).node(self.plan)
    }
}

struct Builder<'a> {
    catalog: &'a Catalog,
    estimator: Estimator<'a>,
    cuts_at_exchanges: bool,
    node_count: usize,
    fragment_count: usize,
    fragments: Vec<Fragment<'a>>,
}

impl<'a> Builder<'a> {
    fn new(explainer: Explainer<'a>, cuts_at_exchanges: bool) -> Self {
        Self {
            catalog: explainer.catalog,
            estimator: Estimator::for_final_plan(explainer.catalog, explainer.properties),
            cuts_at_exchanges,
            node_count: 0,
            fragment_count: 0,
            fragments: Vec::new(),
        }
    }

    fn fragment(&mut self, plan: &'a Plan, exchange: Option<&'a Plan>) -> usize {
        let number = self.fragment_count;
        self.fragment_count += 1;
        let root = self.node(plan);
        self.fragments.push(Fragment { number, kind: self.kind(&root), exchange, root });
        number
    }

    /// A fragment runs where its first table or its first partitioned input puts it.
    fn kind(&self, root: &Printed) -> String {
        let kind = root.nodes().into_iter().find_map(|node| match &node.parts[0].operator {
            Operator::Scan(scan) => {
                let bucketing = self.catalog.table(&scan.table).ok().and_then(|it| it.bucketing());
                Some(bucketing.map_or("SOURCE".to_owned(), |(_, it)| bucket_name(it)))
            }
            Operator::Exchange(Exchange::Buckets { bucketing, .. }) => {
                Some(bucket_name(*bucketing))
            }
            Operator::Exchange(Exchange::Hash { .. }) => Some("HASH".to_owned()),
            Operator::Exchange(Exchange::RoundRobin) => Some("ROUND_ROBIN".to_owned()),
            _ => None,
        });
        kind.unwrap_or_else(|| "SINGLE".to_owned())
    }

    fn node(&mut self, plan: &'a Plan) -> Printed<'a> {
        let id = self.node_count;
        self.node_count += 1;
        let parts = merged_parts(plan);
        if let Operator::Exchange(exchange) = &plan.operator
            && self.cuts_at_exchanges
        {
            let source = self.fragment(plan.input(), Some(plan));
            let name =
                if matches!(exchange, Exchange::Merge(_)) { "RemoteMerge" } else { "RemoteSource" };
            let heading = Heading::new(name).field("sourceFragmentIds", list([source]));
            let (estimates, children) = (Vec::new(), Vec::new());
            return Printed { id, parts, heading, estimates, children, source: Some(source) };
        }
        let children = parts[0].inputs.iter().map(|input| self.node(input)).collect();
        let (heading, estimates) = (self.heading(&parts), self.estimates(&parts, plan));
        Printed { id, parts, heading, estimates, children, source: None }
    }

    fn heading(&self, parts: &[&Plan]) -> Heading {
        let headings = parts.iter().map(|part| Heading::of(part, self.catalog));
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

fn bucket_name(bucketing: Bucketing) -> String {
    format!("tpch:orders:{}", bucketing.orders)
}
