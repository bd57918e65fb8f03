//! EXPLAIN's Graphviz format.

use itertools::Itertools;

use super::fragments::{Fragment, PrintedNode};
use crate::plan::Operator;

pub fn fragments(fragments: &[Fragment]) -> String {
    let lines = fragments.iter().flat_map(|Fragment { stage, root }| {
        let cluster = cluster(&stage.number.to_string(), &stage.partitioning.to_string(), root);
        [cluster].into_iter().chain(edges(root, fragments))
    });
    format!("digraph distributed_plan {{\n{}\n}}", lines.format("\n"))
}

pub fn tree(root: &PrintedNode) -> String {
    let lines = [cluster("graphviz_plan", "SINGLE", root)].into_iter().chain(edges(root, &[]));
    format!("digraph logical_plan {{\n{}\n}}", lines.format("\n"))
}

fn cluster(name: &str, label: &str, root: &PrintedNode) -> String {
    let records = root.nodes().into_iter().map(record).join("\n");
    format!("subgraph cluster_{name} {{\nlabel = \"{label}\"\n{records}\n}}")
}

fn record(node: &PrintedNode) -> String {
    let cells = [node.heading.name.clone()].into_iter().chain(node.heading.fields());
    format!(
        "plannode_{}[label=\"{{{}}}\", style=\"rounded, filled\", shape=record, fillcolor={}];",
        node.id,
        cells.map(|cell| escape(&cell)).format("|"),
        colour(&node.parts[0].operator),
    )
}

fn edges(root: &PrintedNode, fragments: &[Fragment]) -> Vec<String> {
    let from = |node: &PrintedNode| {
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
        Operator::Project(_) | Operator::EnforceSingleRow | Operator::AssignUniqueId(_) => "bisque",
        Operator::Join(_)
        | Operator::SemiJoin(_)
        | Operator::Apply(_)
        | Operator::CorrelatedJoin(_) => "orange",
        Operator::Aggregate(_) | Operator::GroupId(_) => "chartreuse3",
        Operator::Window(_) | Operator::RowNumber(_) | Operator::TopNRanking(_) => {
            "darkolivegreen4"
        }
        Operator::Sort { .. } => "aliceblue",
        Operator::TopN { .. } => "darksalmon",
        Operator::Limit { .. } | Operator::DistinctLimit { .. } | Operator::Offset(_) => "gray83",
        Operator::Union { .. } | Operator::SetOperation(_) => "turquoise4",
        Operator::MarkDistinct { .. } => "violet",
        Operator::Unnest(_) => "crimson",
        Operator::Exchange(_) => "gold",
        Operator::Output { .. } => "white",
    }
}
