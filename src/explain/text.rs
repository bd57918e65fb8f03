//! EXPLAIN's text format.

use itertools::Itertools;

use super::analyze::RunAnnotations;
use super::fragments::{Fragment, PartEstimate, PrintedNode};
use super::heading::{layout, list, partitioning_name};
use crate::layout::on_one_line;
use crate::units::format_bytes;

/// The first line, which names the release whose plans these are.
pub const VERSION: &str = "Trino version: 481";

const INDENT: &str = "    ";

pub fn fragments(fragments: &[Fragment], measured: Option<&RunAnnotations>) -> String {
    let mut lines = Vec::new();
    for fragment @ Fragment { stage, root } in fragments {
        lines.push(format!("Fragment {} [{}]", stage.number, stage.partitioning));
        let figures = measured.into_iter().flat_map(|it| it.fragment_lines(fragment));
        lines.extend(figures.map(|line| format!("{INDENT}{line}")));
        lines.push(format!("{INDENT}Output layout: {}", list(stage.output_layout)));
        let to = &stage.output_partitioning;
        let (name, keys) = (partitioning_name(to), list(to.keys()));
        let lead = if to.replicates_nulls_and_any() {
            // Trino leaves out the line break here, so the first node follows on this line.
            format!("{INDENT}Output partitioning: {name} (replicate nulls and any) {keys}{INDENT}")
        } else {
            lines.push(format!("{INDENT}Output partitioning: {name} {keys}"));
            INDENT.to_owned()
        };
        draw(root, &lead, INDENT, measured, &mut lines);
        lines.push(String::new());
    }
    finish(&lines)
}

pub fn tree(root: &PrintedNode) -> String {
    let mut lines = Vec::new();
    draw(root, "", "", None, &mut lines);
    finish(&lines)
}

fn finish(lines: &[String]) -> String {
    lines.iter().map(|line| on_one_line(line)).join("\n").trim_end().to_owned()
}

/// `lead` comes before the node's title, and `margin` before every line below it.
fn draw(
    node: &PrintedNode,
    lead: &str,
    margin: &str,
    measured: Option<&RunAnnotations>,
    lines: &mut Vec<String>,
) {
    lines.push(format!("{lead}{}", node.heading));
    let mut body = vec![format!("Layout: {}", layout(&node.top().outputs))];
    if !node.estimates.is_empty() {
        body.push(format!("Estimates: {}", node.estimates.iter().map(estimate).join("/")));
    }
    body.extend(measured.into_iter().flat_map(|it| it.lines_before_details(node)));
    body.extend(node.heading.details.iter().cloned());
    body.extend(measured.into_iter().flat_map(|it| it.lines_after_details(node)));
    let stem = if node.children.is_empty() { INDENT } else { "│   " };
    lines.extend(body.iter().map(|line| format!("{margin}{stem}{line}")));
    for (index, child) in node.children.iter().enumerate() {
        let is_last = index + 1 == node.children.len();
        let (branch, rail) = if is_last { ("└─ ", "   ") } else { ("├─ ", "│  ") };
        draw(child, &format!("{margin}{branch}"), &format!("{margin}{rail}"), measured, lines);
    }
}

fn estimate(part: &PartEstimate) -> String {
    format!(
        "{{rows: {} ({}), cpu: {}, memory: {}, network: {}}}",
        whole(part.rows),
        format_bytes(part.bytes),
        format_work(part.cost.cpu),
        format_bytes(part.cost.memory),
        format_bytes(part.cost.network),
    )
}

/// A count as Trino prints it, with no marks between the thousands.
pub fn whole(count: f64) -> String {
    if count.is_finite() { format!("{:.0}", count.round().abs()) } else { "?".to_owned() }
}

/// Bytes of work print like a size without the `B`: `1.81k`.
pub fn format_work(bytes: f64) -> String {
    format_bytes(bytes).trim_end_matches('B').to_owned()
}
