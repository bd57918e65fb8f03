//! The plan, with each node's estimated and actual rows.

use itertools::Itertools;

use super::flows::ExchangeRole;
use super::markup::{Element, rect, svg, tag};
use super::run::ReportedRun;
use crate::cluster::NodeMetrics;
use crate::cost::Estimator;
use crate::explain::{Heading, JoinView};
use crate::plan::{Operator, Partitioning, Plan};
use crate::units::{format_bytes, format_count};

const BARS: [f64; 2] = [70.0, 13.0];

pub struct PlanTable(Vec<PlanRow>);

struct PlanRow {
    /// The branches that lead to the node.
    indent: String,
    name: String,
    detail: String,
    /// As EXPLAIN prints it.
    title: String,
    role: Option<ExchangeRole>,
    estimated: f64,
    actual: f64,
}

/// A node that is yet to be listed, with the branches before its own line and before those below.
struct PendingNode<'a> {
    node: &'a Plan,
    role: ExchangeRole,
    first: String,
    rest: String,
}

impl PlanTable {
    /// Leaves out projections and local exchanges, which change no row count.
    pub fn of(run: &ReportedRun) -> Self {
        let estimator = Estimator::new(run.explainer.properties);
        let (first, rest) = Default::default();
        let mut pending =
            vec![PendingNode { node: run.explainer.plan, role: ExchangeRole::Other, first, rest }];
        let mut lines = Vec::new();
        while let Some(PendingNode { node, role, mut first, rest }) = pending.pop() {
            if !matches!(node.operator, Operator::Project(_))
                && (node.local_partitioning().is_none() || node.inputs.len() > 1)
            {
                let indent = std::mem::replace(&mut first, rest.clone());
                lines.push(PlanRow::new(run, node, role, indent, estimator.estimate(node).rows));
            }
            for (index, input) in node.inputs.iter().enumerate().rev() {
                let (first, rest) = match node.inputs.len() {
                    1 => (first.clone(), rest.clone()),
                    count if index + 1 == count => (format!("{rest}└ "), format!("{rest}  ")),
                    _ => (format!("{rest}├ "), format!("{rest}│ ")),
                };
                pending.push(PendingNode {
                    node: input,
                    role: role.of_input(node, index),
                    first,
                    rest,
                });
            }
        }
        Self(lines)
    }

    pub fn most_rows(&self) -> f64 {
        self.0.iter().map(|line| line.actual.max(line.estimated)).fold(1.0, f64::max)
    }

    /// `most_rows` is the greatest of the runs that are shown together, which share one scale.
    pub fn table(&self, most_rows: f64) -> Element {
        let header =
            [("node", "Node"), ("estimated", "Estimated"), ("actual", "Actual"), ("bars", "")];
        let header = header.map(|(class, name)| tag("th").class(class).text(name));
        let lines = self.0.iter().map(|line| line.row(most_rows));
        tag("table").class("plan").child(tag("tr").children(header)).children(lines)
    }
}

impl PlanRow {
    fn new(
        run: &ReportedRun,
        node: &Plan,
        role: ExchangeRole,
        indent: String,
        estimated: f64,
    ) -> Self {
        let heading = Heading::of(node);
        let measured = &run.metrics.nodes[&node.id];
        // Each worker gets a broadcast whole, and the estimate is for one copy.
        let rows = match node.remote_partitioning() {
            Some(Partitioning::Broadcast) => measured.rows.iter().max().copied().unwrap_or(0),
            _ => measured.rows.iter().sum(),
        };
        Self {
            indent,
            detail: detail(node, &heading, measured),
            title: heading.to_string(),
            name: match node.remote_partitioning() {
                Some(Partitioning::Merge(_)) => "Merge".to_owned(),
                Some(_) => "Exchange".to_owned(),
                None => heading.name,
            },
            role: node.remote_partitioning().map(|_| role),
            estimated,
            actual: rows as f64,
        }
    }

    fn row(&self, most_rows: f64) -> Element {
        let node = tag("td")
            .set("title", format!("{}\n{}", self.title, self.detail))
            .child(tag("span").class("indent").text(&self.indent))
            .children(self.role.map(|role| tag("i").class(role)))
            .child(tag("b").text(&self.name))
            .text(format!(" {}", self.detail));
        let figures = [("estimated", self.estimated), ("actual", self.actual)];
        let bars = figures.into_iter().zip([0.0, 7.0]).filter(|((_, rows), _)| rows.is_finite());
        let bars =
            bars.map(|((class, rows), y)| rect(class, [0.0, y], [BARS[0] * rows / most_rows, 6.0]));
        tag("tr")
            .child(node)
            .children(figures.map(|(class, rows)| tag("td").class(class).text(format_count(rows))))
            .child(
                tag("td").child(svg(BARS[0], BARS[1], "Estimated and actual rows").children(bars)),
            )
    }
}

fn detail(node: &Plan, heading: &Heading, measured: &NodeMetrics) -> String {
    if let Some(join) = JoinView::of(node) {
        return format!("{}, {}", join.distribution, join.sides());
    }
    let removed: u64 = measured.dynamic_filters.iter().map(|filter| filter.removed).sum();
    let mut fields = heading.filled_fields().map(|(_, value)| value.clone());
    match (&node.operator, &measured.traffic) {
        (Operator::Scan(scan), _) => scan.table.to_string(),
        (_, Some(traffic)) => fields.chain([format_bytes(traffic.bytes() as f64)]).join(", "),
        _ if removed > 0 => {
            format!(
                "dynamic filters removed {}; {}",
                format_count(removed as f64),
                fields.join(", ")
            )
        }
        _ => fields.join(", "),
    }
}
