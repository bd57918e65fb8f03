//! EXPLAIN's Graphviz format.

use itertools::Itertools;

use super::fragments::{Fragment, Printed};
use crate::plan::Operator;

pub fn fragments(fragments: &[Fragment]) -> String {
    let clusters = fragments.iter().map(|it| cluster(&it.number.to_string(), &it.kind, &it.root));
    let edges = fragments.iter().flat_map(|fragment| edges(&fragment.root, fragments));
    format!("digraph distributed_plan {{\n{}\n}}", clusters.chain(edges).join("\n"))
}

pub fn tree(root: &Printed) -> String {
    let lines = [cluster("graphviz_plan", "SINGLE", root)].into_iter().chain(edges(root, &[]));
    format!("digraph logical_plan {{\n{}\n}}", lines.format("\n"))
}

fn cluster(name: &str, label: &str, root: &Printed) -> String {
    let records = root.nodes().into_iter().map(record).join("\n");
    format!("subgraph cluster_{name} {{\nlabel = \"{label}\"\n{records}\n}}")
}

fn record(node: &Printed) -> String {
    let cells = [node.heading.name.clone()].into_iter().chain(node.heading.fields());
    format!(
        "plannode_{}[label=\"{{{}}}\", style=\"rounded, filled\", shape=record, fillcolor={}];",
        node.id,
        cells.map(|cell| escape(&cell)).format("|"),
        colour(&node.parts[0].operator),
    )
}

fn edges(root: &Printed, fragments: &[Fragment]) -> Vec<String> {
    let from = |node: &Printed| {
        let inputs = node.children.iter().chain(node.sources.iter().map(|&it| &fragments[it].root));
        inputs.map(|input| format!("plannode_{} -> plannode_{};", node.id, input.id)).collect_vec()
    };
    root.nodes().into_iter().flat_map(from).collect()
}

/// Keeps text from being read as a record's structure or as an entity.
fn escape(text: &str) -> String {
    let escape = |c: char| match c {
        '\\' | '"' | '{' | '}' | '|' | '<' | '>' => format!("\\{c}"),
        '&' => "&amp;".to_owned(),
        _ => c.into(),
    };
    text.chars().map(escape).collect()
}

fn colour(operator: &Operator) -> &'static str {
    match operator {
        Operator::Scan(_) | Operator::Values { .. } => "deepskyblue",
        Operator::Filter { .. } => "yellow",
        Operator::Project(_) => "bisque",
        Operator::Join(_) | Operator::SemiJoin(_) => "orange",
        Operator::Aggregate(_) => "chartreuse3",
        Operator::Sort { .. } | Operator::TopN { .. } => "darksalmon",
        Operator::Exchange(_) => "gold",
        Operator::Output { .. } => "white",
        _ => "gray83",
    }
}
