//! A plan's outline: the tree of its joins, aggregation steps, windows, remote exchanges and scans.
//!
//! It is read from the text of EXPLAIN, the only format that says how a fragment's rows leave it.
//! `tools/plan_summary.py` reads Trino's plans in the same way.

use std::collections::HashMap;
use std::sync::LazyLock;

use regex::Regex;

static NODE: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"^( {4}|[ │]*[├└]─ )(\w+)\[(.*)").unwrap());

struct PrintedNode<'a> {
    name: &'a str,
    descriptor: &'a str,
    column: usize,
    distribution: &'a str,
}

impl PrintedNode<'_> {
    /// The node's line in an outline, if it has one.
    fn label(&self) -> Option<String> {
        let Self { name, descriptor, distribution, .. } = *self;
        if let Some(handle) = descriptor.strip_prefix("table = ") {
            let parts: Vec<_> = handle.split([':', '.', ',', ' ', ']', '$']).collect();
            return Some(format!("Scan {}.{}", parts[1], parts[2]));
        }
        match name {
            "Aggregate" => {
                let step = descriptor.strip_prefix("type = ").unwrap_or("SINGLE");
                let step = step.trim_start().split([' ', ',', ']']).next()?;
                Some(format!("Aggregate {}", if step.starts_with('(') { "SINGLE" } else { step }))
            }
            "TopNRanking" | "RowNumber" | "Window" | "MarkDistinct" | "GroupId" | "Values" => {
                Some(name.to_owned())
            }
            _ => name.ends_with("Join").then(|| format!("{name} {distribution}")),
        }
    }
}

#[derive(Default)]
struct PrintedFragment<'a> {
    partitioning: &'a str,
    /// In the order printed: each node comes before its inputs, which are indented further.
    nodes: Vec<PrintedNode<'a>>,
}

fn fragments(text: &str) -> HashMap<&str, PrintedFragment<'_>> {
    let fragment = |text| {
        let mut fragment = PrintedFragment::default();
        for line in str::lines(text) {
            let detail = line.trim_start_matches([' ', '│']);
            if let Some(partitioning) = detail.strip_prefix("Output partitioning: ") {
                fragment.partitioning = partitioning.split(' ').next()?;
            } else if let Some(distribution) = detail.strip_prefix("Distribution: ") {
                fragment.nodes.last_mut()?.distribution = distribution;
            } else if let Some(found) = NODE.captures(line) {
                let (_, [indent, name, descriptor]) = found.extract();
                let column = indent.chars().count();
                fragment.nodes.push(PrintedNode { name, descriptor, column, distribution: "" });
            }
        }
        Some((text.strip_prefix("Fragment ")?.split(' ').next()?, fragment))
    };
    let body = &text[text.find("Fragment 0").expect("a plan has fragments")..];
    body.split("\n\n").filter_map(fragment).collect()
}

fn write(
    number: &str,
    depth: usize,
    plan: &HashMap<&str, PrintedFragment>,
    lines: &mut Vec<String>,
) {
    let mut labelled_ancestors = Vec::new();
    for node in &plan[number].nodes {
        labelled_ancestors.retain(|&column| column < node.column);
        let depth = depth + labelled_ancestors.len();
        if let Some(sources) = node.descriptor.strip_prefix("sourceFragmentIds = [") {
            for source in sources.trim_end_matches(']').split(", ") {
                lines.push(format!("{:depth$}Exchange {}", "", plan[source].partitioning));
                write(source, depth + 1, plan, lines);
            }
        } else if let Some(label) = node.label() {
            lines.push(format!("{:depth$}{label}", ""));
            labelled_ancestors.push(node.column);
        }
    }
}

/// A node a line, with each input indented one space further.
pub fn outline(explain: &str) -> String {
    let mut lines = Vec::new();
    write("0", 0, &fragments(explain), &mut lines);
    lines.join("\n")
}
