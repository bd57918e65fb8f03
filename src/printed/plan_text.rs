//! The text of EXPLAIN and EXPLAIN ANALYZE, from Trino 400 on.
//!
//! People paste it with prompts around it, cut off at an edge, or with its indentation gone. So a
//! line that is not understood is skipped, and a figure that is not whole stays unknown.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use regex::Regex;

use super::outline::{PrintedFragment, PrintedStep, bytes_in, movement_named, seconds_in};
use crate::profile::Size;

fn pattern(text: &str) -> Regex {
    Regex::new(text).expect("the pattern is valid")
}

static FRAGMENT: LazyLock<Regex> = LazyLock::new(|| pattern(r"^Fragment ([0-9]{1,6}) \[([A-Z_]*)"));
static TITLE: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"^([A-Z][a-z][A-Za-z]*)(?:\([A-Z]+\))*\[(.*)"));
static ESTIMATE: LazyLock<Regex> = LazyLock::new(|| pattern(r"\{rows: (\?|[0-9]+) \(([^)]*)\)"));
static AMOUNT: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(Input|Output): ([0-9]+) rows? (?:\(([^)]*)\))?"));
static CPU: LazyLock<Regex> = LazyLock::new(|| pattern(r"^CPU: ([^ ,]+)[ ,]"));
static PER_TASK: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"per task: avg\.: ([0-9.]+) std\.dev\.: ([0-9.]+),"));
static PEAK: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"Tasks count: ([0-9]{1,6}); per task: max: ([0-9.]+[A-Za-z]*B)"));
static EXECUTION: LazyLock<Regex> = LazyLock::new(|| pattern(r"Execution: ([0-9.]+[a-z]+)(,|$)"));

#[derive(Default)]
pub struct PlanText {
    pub fragments: Vec<PrintedFragment>,
    /// How long the query ran.
    pub seconds: Option<f64>,
    /// Whether another plan follows, which was not read.
    pub has_more: bool,
}

/// A step that may get more inputs.
struct OpenStep {
    position: usize,
    column: usize,
    inputs: usize,
}

pub fn read_plan_text(text: &str) -> PlanText {
    let is_set_in = |(margin, rest): (&str, &str)| margin.contains("    ") && TITLE.is_match(rest);
    let is_indented = text.lines().map(split_margin).any(is_set_in);
    // Trino leaves out the line break after this partitioning.
    let glued = pattern(r"(\(replicate nulls and any\) \[[^\]]*\])( +[A-Z])");
    let text = glued.replace_all(text, "$1\n$2");
    let (mut plan, mut open) = (PlanText::default(), Vec::<OpenStep>::new());
    for (margin, line) in text.lines().map(split_margin) {
        if let Some(heading) = FRAGMENT.captures(line) {
            let number = heading[1].parse().ok();
            // A plan's fragments come in order, so a lower number begins another plan.
            if plan.fragments.last().is_some_and(|last| last.number >= number) {
                plan.has_more = true;
                break;
            }
            let is_single_node = matches!(&heading[2], "SINGLE" | "COORDINATOR_ONLY");
            plan.fragments.push(PrintedFragment { number, is_single_node, ..Default::default() });
            open.clear();
        } else if let Some(title) = TITLE.captures(line) {
            let mut step = PrintedStep::new(&title[1], fields_in(&title[2]), None);
            step.is_title_whole = title[2].ends_with(']');
            add_step(&mut plan.fragments, &mut open, step, margin, is_indented);
        } else if let Some(fragment) = plan.fragments.last_mut() {
            match fragment.steps.last_mut() {
                Some(step) => read_step_line(step, line),
                None => read_fragment_line(fragment, line),
            }
        } else if let Some(time) = EXECUTION.captures(line) {
            plan.seconds = Some(seconds_in(&time[1])).filter(|it| it.is_finite());
        }
    }
    plan
}

/// The indentation and the branches of the tree, and what follows them.
fn split_margin(line: &str) -> (&str, &str) {
    line.split_at(
        line.find(|c: char| c.is_ascii_alphanumeric() || "([{'\"".contains(c))
            .unwrap_or(line.len()),
    )
}

/// A step's parent is the nearest step that is set in less. Without indentation, it is the nearest
/// that lacks an input: `└` marks the last one.
fn add_step(
    fragments: &mut Vec<PrintedFragment>,
    open: &mut Vec<OpenStep>,
    mut step: PrintedStep,
    margin: &str,
    is_indented: bool,
) {
    let column = margin.chars().count();
    while is_indented && open.pop_if(|above| above.column >= column).is_some() {}
    let has_branch = margin.contains(['├', '└']);
    let is_first = fragments.last().is_some_and(|fragment| fragment.steps.is_empty());
    if open.is_empty() && !is_first {
        // Outside a tree, only a line that is surely a plan's begins one.
        if !(has_branch || step.is_join() || step.is_scan() || step.field("columnNames").is_some())
        {
            return;
        }
        fragments.push(PrintedFragment::default());
    }
    let Some(steps) = fragments.last_mut().map(|fragment| &mut fragment.steps) else { return };
    if let Some(parent) = open.last_mut() {
        step.parent = Some(parent.position);
        parent.inputs += 1;
        let is_full = parent.inputs >= steps[parent.position].least_inputs();
        let is_last = if has_branch { margin.contains('└') } else { is_full };
        if !is_indented && is_last {
            open.pop();
        }
    }
    if step.least_inputs() > 0 {
        open.push(OpenStep { position: steps.len(), column, inputs: 0 });
    }
    steps.push(step);
}

/// The `name = value` pairs of a title, from after its opening bracket. One that is cut off is left out.
fn fields_in(title: &str) -> BTreeMap<String, String> {
    let mut fields = BTreeMap::new();
    let (mut start, mut depth, mut quote) = (0, 0usize, None);
    for (at, c) in title.char_indices() {
        match c {
            _ if quote.is_some() => quote = quote.filter(|open| *open != c),
            '\'' | '"' => quote = Some(c),
            '(' | '[' | '{' => depth += 1,
            ',' | ']' if depth == 0 => {
                let field = title[start..at].split_once(" = ");
                fields
                    .extend(field.map(|(name, value)| (name.trim().to_owned(), value.to_owned())));
                start = at + 1;
            }
            ')' | ']' | '}' => depth = depth.saturating_sub(1),
            _ => {}
        }
    }
    fields
}

fn read_fragment_line(fragment: &mut PrintedFragment, line: &str) {
    let number = |text: &str| text.parse().unwrap_or(f64::NAN);
    if let Some((name, _)) =
        line.strip_prefix("Output partitioning: ").and_then(|it| it.split_once(' '))
    {
        fragment.output = Some(movement_named(name));
    }
    if let Some(per_task) = PER_TASK.captures(line) {
        let mean = number(&per_task[1]);
        fragment.task_input = Some((mean, number(&per_task[2])));
        // Older releases do not count the tasks, but give their input and its mean.
        let tasks = AMOUNT.captures(line).map_or(f64::NAN, |input| number(&input[2]) / mean);
        fragment.tasks = (mean >= 100.0 && tasks.is_finite()).then(|| tasks.round() as usize);
    }
    if let Some(peak) = PEAK.captures(line) {
        (fragment.tasks, fragment.task_peak) = (peak[1].parse().ok(), Some(bytes_in(&peak[2])));
    }
}

fn read_step_line(step: &mut PrintedStep, line: &str) {
    let size = |rows: &str, bytes: &str| Size {
        rows: rows.parse().unwrap_or(f64::NAN),
        bytes: bytes_in(bytes),
    };
    let amount =
        || AMOUNT.captures(line).map(|it| size(&it[2], it.get(3).map_or("", |it| it.as_str())));
    if line.starts_with("Estimates: ") {
        step.estimates = ESTIMATE.captures_iter(line).map(|it| size(&it[1], &it[2])).collect();
    } else if let Some(cpu) = CPU.captures(line) {
        (step.cpu, step.output) = (seconds_in(&cpu[1]), amount().unwrap_or(Size::UNKNOWN));
    } else if line.starts_with("Input: ") {
        step.input = amount().unwrap_or(Size::UNKNOWN);
    } else {
        step.details.push(line.to_owned());
    }
}
