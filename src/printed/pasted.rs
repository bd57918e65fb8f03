//! Takes a client's framing off a plan: the borders of a table, or the quoting of CSV and TSV.

use itertools::Itertools;

pub fn unframed(text: &str) -> String {
    let begins_plan = |rest: &str| {
        ["Trino version", "Queued", "Fragment", "Output[", "{"]
            .iter()
            .any(|it| rest.starts_with(it))
    };
    let mut text = text.replace('\u{a0}', " ").replace("\r\n", "\n").replace('\r', "\n");
    if text.lines().any(|line| line.strip_prefix('"').is_some_and(begins_plan)) {
        let unquoted = |line: &str| {
            line.strip_prefix('"')
                .filter(|it| begins_plan(it))
                .unwrap_or(line)
                .replace("\"\"", "\"")
        };
        text = text.lines().map(unquoted).join("\n");
    }
    // TSV, and a value that a program has printed, have the whole plan on one line. JSON is left
    // to its own reader.
    let is_escaped =
        |line: &str| line.contains("\\n") && line.contains("Layout: [") && !line.starts_with('{');
    let mut lines = text.lines().map(|line| match is_escaped(line) {
        true => {
            line.replacen("Fragment ", "\nFragment ", 1).replace("\\n", "\n").replace("\\\"", "\"")
        }
        false => line.to_owned(),
    });
    lines.join("\n").lines().map(without_borders).join("\n")
}

/// The line keeps its columns, which show a plan's tree.
fn without_borders(line: &str) -> String {
    let line = line.trim_end_matches([' ', '\t', '|', '+', '>']);
    let label = if line.starts_with("Query Plan |") { "Query Plan".len() } else { 0 };
    let content = line[label..].trim_start_matches([' ', '|', '>']);
    " ".repeat(line.len() - content.len()) + content
}
