//! EXPLAIN ANALYZE: what a run measured, written into Trino's text and summed up below it.

use std::time::Duration;

use itertools::Itertools;

use super::Explainer;
use super::bars::{Series, chart};
use super::fragments::{Fragment, PrintedNode};
use super::heading::filter_name;
use super::joins::JoinView;
use super::profile::{input_rows, movement_of};
use super::sql_text::sql_literal;
use super::tables::brief_names;
use super::text::{self, VERSION, whole};
use super::verdict::write_findings;
use crate::cluster::{DynamicFilterForm, DynamicFilterMetrics, FilterUse, Metrics, NodeMetrics};
use crate::error::Result;
use crate::findings::Assessment;
use crate::layout::{LabelledText, align, clip};
use crate::plan::{Aggregate, DynamicFilter, NodeId, Operator, Partitioning, Plan, Step};
use crate::profile::Profile;
use crate::stages::StagePartitioning;
use crate::units::{count_rows, count_workers, format_bytes, format_count};

/// The lines that a run adds to the text of its plan.
pub struct RunAnnotations<'a> {
    metrics: &'a Metrics,
    /// The warnings that stand at nodes.
    flags: Vec<(NodeId, &'a str)>,
    total_cpu: Duration,
}

impl Explainer<'_> {
    pub fn analyzed(self, metrics: &Metrics, assessment: &Assessment) -> Result<String> {
        let fragments = self.fragments()?;
        let nodes = self.plan.nodes().collect_vec();
        let findings = assessment.findings.iter();
        let measured = RunAnnotations {
            metrics,
            flags: findings
                .filter_map(|it| Some((nodes[it.operation].id, it.flag.as_deref()?)))
                .collect(),
            total_cpu: metrics.nodes.values().map(|node| node.cpu).sum(),
        };
        let mut summary = LabelledText::default();
        summary.line("Summary");
        measured.sum_up_network(&fragments, &mut summary);
        sum_up_memory(&assessment.profile, &mut summary);
        summary.field("Time", assessment.time_sentence());
        write_findings(&assessment.findings, &mut summary);
        Ok(format!(
            "{VERSION}\nExecution: {}, Workers: {}\n{}\n\n{}",
            duration(metrics.wall),
            metrics.workers,
            text::fragments(&fragments, Some(&measured)),
            summary.finish()
        ))
    }
}

fn sum_up_memory(profile: &Profile, text: &mut LabelledText) {
    let (held, settings, size) = (profile.held(), &profile.settings, format_bytes);
    let peaks = format!(
        "{} at most on one worker (limit {}), {} on all together (limit {})",
        size(held.most),
        size(settings.worker_limit),
        size(held.total),
        size(settings.total_limit),
    );
    let upper = profile.held_with_buffers();
    let mut buffered = format!("Up to {} on one worker with Trino's buffers", size(upper));
    let spilled = profile.spilled().total;
    if spilled > 0.0 {
        buffered = format!("{} more would be spilled to disk", size(spilled));
    } else if upper > settings.worker_limit {
        buffered += ". That is over the limit, so Trino may fail";
    }
    text.field("Memory", [peaks, buffered]);
    if held.most > 0.0 {
        let values =
            &profile.memory.by_worker.iter().map(|it| it.min(held.most) as u64).collect_vec();
        text.verbatim("", chart(&[Series { title: "peak memory", values, format: format_bytes }]));
    }
}

impl RunAnnotations<'_> {
    fn of(&self, node: &Plan) -> &NodeMetrics {
        &self.metrics.nodes[&node.id]
    }

    fn cpu(&self, node: &PrintedNode) -> Duration {
        node.parts.iter().map(|part| self.of(part).cpu).sum()
    }

    pub fn fragment_lines(&self, fragment: &Fragment) -> Vec<String> {
        let nodes = fragment.root.nodes();
        let cpu: Duration = nodes.iter().map(|node| self.cpu(node)).sum();
        let mut input = NodeMetrics { rows: vec![0; self.metrics.workers], ..Default::default() };
        for leaf in nodes.iter().filter(|node| node.children.is_empty()) {
            let leaf = self.of(leaf.parts[0]);
            input.rows.iter_mut().zip(&leaf.rows).for_each(|(sum, rows)| *sum += rows);
            input.bytes += leaf.bytes;
        }
        let root = fragment.stage.root;
        let (mean, deviation) = mean_and_deviation(&input.rows, root);
        let held_by = |worker: usize| -> u64 {
            let parts = nodes.iter().flat_map(|node| &node.parts);
            parts.map(|part| self.of(part).memory[worker]).sum()
        };
        let held = (0..self.metrics.workers).map(held_by).collect_vec();
        vec![
            format!(
                "CPU: {}, Input: {}; per task: avg.: {mean:.2} std.dev.: {deviation:.2}, Output: {}",
                duration(cpu),
                amount(&input),
                amount(self.of(root)),
            ),
            format!(
                "Peak Memory: {}, Tasks count: {}; per task: max: {}",
                format_bytes(held.iter().sum::<u64>() as f64),
                self.tasks(fragment),
                format_bytes(held.iter().copied().max().unwrap_or(0) as f64),
            ),
        ]
    }

    fn tasks(&self, fragment: &Fragment) -> usize {
        let is_single = fragment.stage.partitioning == StagePartitioning::Single;
        if is_single { 1 } else { self.metrics.workers }
    }

    pub fn lines_before_details(&self, node: &PrintedNode) -> Vec<String> {
        let (top, cpu) = (node.top(), self.cpu(node));
        let share = percent(cpu.as_secs_f64(), self.total_cpu.as_secs_f64());
        let mut work =
            format!("CPU: {} ({share}), Output: {}", duration(cpu), amount(self.of(top)));
        // An exchange's estimate is that of its input, which leaves out the copies it makes.
        if !matches!(top.operator, Operator::Exchange(_)) {
            let estimate = node.estimates.last().map_or(f64::NAN, |it| it.rows);
            work += &format!(", Estimated rows: {}", whole(estimate));
        }
        let mut lines = vec![work];
        let input_line = |side: &str, input: &Plan| {
            let (mean, deviation) = mean_and_deviation(&self.of(input).rows, top);
            format!(
                "{side}Input avg.: {mean:.2} rows, Input std.dev.: {}",
                percent(deviation, mean)
            )
        };
        match JoinView::of(top) {
            Some(join) => lines.extend([
                input_line("Left (probe) ", join.probe),
                input_line("Right (build) ", join.build),
            ]),
            None => {
                // A scan and an exchange are measured where they give their rows out.
                let lowest = node.parts[0];
                let is_source = node.children.len() != 1;
                lines.push(input_line("", if is_source { lowest } else { lowest.input() }));
            }
        }
        lines
    }

    pub fn lines_after_details(&self, node: &PrintedNode) -> Vec<String> {
        let (lowest, top) = (node.parts[0], node.top());
        let mut lines = Vec::new();
        if let Operator::Scan(_) | Operator::Filter { .. } = lowest.operator {
            let input = self.of(lowest.inputs.first().unwrap_or(lowest));
            let dropped = total_rows(input).saturating_sub(total_rows(self.of(top)));
            let is_scan = matches!(lowest.operator, Operator::Scan(_));
            let mut line = format!("Input: {}", amount(input));
            if node.parts.len() > 1 || !is_scan {
                line +=
                    &format!(", Filtered: {}", percent(dropped as f64, total_rows(input) as f64));
            }
            if is_scan {
                line += &format!(", Splits: {}", input.splits);
            }
            lines.push(line);
        }
        lines.extend(node.parts.iter().flat_map(|part| self.dynamic_filter_lines(part)));
        lines.extend(self.network_line(top));
        lines.extend(self.worker_chart(top));
        let flags = self.flags.iter().filter(|(id, _)| node.parts.iter().any(|it| it.id == *id));
        lines.extend(flags.map(|(_, flag)| format!("! {flag}")));
        lines
    }

    fn dynamic_filter_lines(&self, node: &Plan) -> Vec<String> {
        let Operator::Filter { dynamic_filters, .. } = &node.operator else { return Vec::new() };
        let mut unmatched = dynamic_filters.iter().collect_vec();
        let outcomes = self.of(node).dynamic_filters.iter().filter_map(|outcome| {
            let filter = unmatched.remove(unmatched.iter().position(|it| it.id == outcome.id)?);
            Some(format!("    - {}", self.dynamic_filter(filter, outcome)))
        });
        let outcomes = outcomes.collect_vec();
        (!outcomes.is_empty())
            .then(|| "Dynamic filters:".to_owned())
            .into_iter()
            .chain(outcomes)
            .collect()
    }

    fn dynamic_filter(&self, filter: &DynamicFilter, outcome: &DynamicFilterMetrics) -> String {
        let value = |value| clip(&sql_literal(value, &filter.probe.ty()), 24);
        let form = match &outcome.form {
            DynamicFilterForm::Exact(1) => "exact set of 1 key".to_owned(),
            DynamicFilterForm::Exact(keys) => {
                format!("exact set of {} keys", format_count(*keys as f64))
            }
            DynamicFilterForm::Range(low, high) => {
                format!("range {} to {}", value(low), value(high))
            }
            DynamicFilterForm::Everything(rows) => {
                let build = count_rows(*rows as f64);
                return format!(
                    "{}, accepts everything (a build of {build}), removed 0 rows",
                    filter_name(filter.id)
                );
            }
        };
        let of_tested = |rows: u64| {
            let (rows, tested) = (rows as f64, outcome.tested as f64);
            format!("{} of {} ({})", format_count(rows), count_rows(tested), percent(rows, tested))
        };
        let effect = match outcome.applied {
            FilterUse::Applied => format!("removed {}", of_tested(outcome.removed)),
            FilterUse::Abandoned => {
                format!("given up after it removed {}", of_tested(outcome.removed))
            }
            FilterUse::Late => format!("too late to remove {}", of_tested(outcome.missed)),
            FilterUse::Disabled => "not applied to rows".to_owned(),
        };
        format!("{}, {form}, {effect}", filter_name(filter.id))
    }

    fn network_line(&self, node: &Plan) -> Option<String> {
        let bytes = self.of(node).traffic.as_ref()?.bytes() as f64;
        let workers = self.metrics.workers;
        Some(match node.remote_partitioning() {
            Some(Partitioning::Broadcast) => {
                let each = format_bytes(bytes / workers as f64);
                format!("Network: {} ({} × {each})", format_bytes(bytes), count_workers(workers))
            }
            _ => format!("Network: {}", format_bytes(bytes)),
        })
    }

    /// Bars for a join, and for any other operator that gathers all of its input.
    fn worker_chart(&self, node: &Plan) -> Vec<String> {
        let memory = &self.of(node).memory;
        let most = memory.iter().copied().max().unwrap_or(0);
        let rows = match (JoinView::of(node), &node.operator) {
            _ if node.is_single_node() => None,
            (Some(_), _) => Some(input_rows(node, self.metrics)),
            (_, Operator::Aggregate(it)) if it.keys.is_empty() || it.step == Step::Partial => None,
            (_, Operator::Aggregate(_) | Operator::Sort { .. } | Operator::Window(_)) => {
                Some(self.of(node.input()).rows.clone())
            }
            _ => None,
        };
        match rows {
            Some(rows) => chart(&[
                Series { title: "input rows", values: &rows, format: format_count },
                Series { title: "memory", values: memory, format: format_bytes },
            ]),
            None if most > 0 => {
                vec![format!("Memory: {} at most on one worker", format_bytes(most as f64))]
            }
            None => Vec::new(),
        }
    }

    fn sum_up_network(&self, fragments: &[Fragment], text: &mut LabelledText) {
        let total = format_bytes(self.metrics.network_bytes() as f64);
        text.field("Network", [format!("{total} in all")]);
        let rows = fragments.iter().filter_map(|fragment| {
            let (number, exchange) = (fragment.stage.number, fragment.stage.exchange?);
            let input = exchange.inputs.iter().position(|it| it.id == fragment.stage.root.id)?;
            let verb = movement_of(exchange.remote_partitioning()?);
            let sent = self.of(exchange).traffic.as_ref()?.inputs[input];
            Some(vec![
                format!("fragment {number}"),
                verb.to_string(),
                format_bytes(sent.bytes as f64),
                count_rows(sent.rows as f64),
                clip(&contents(fragment.root.top()), 28),
            ])
        });
        text.verbatim("", align(&rows.collect_vec(), "<<>><"));
    }
}

/// What a fragment sends, in a word or two.
fn contents(root: &Plan) -> String {
    match root.operator {
        Operator::Aggregate(Aggregate { step: Step::Partial, .. }) => {
            "partial aggregates".to_owned()
        }
        _ => brief_names(root),
    }
}

fn total_rows(node: &NodeMetrics) -> u64 {
    node.rows.iter().sum()
}

fn amount(node: &NodeMetrics) -> String {
    let rows = total_rows(node);
    format!("{rows} row{} ({})", if rows == 1 { "" } else { "s" }, format_bytes(node.bytes as f64))
}

/// In the largest unit of which there is at least one, as Trino prints it: `1.93s`.
fn duration(time: Duration) -> String {
    let units = [("h", 3.6e12), ("m", 6e10), ("s", 1e9), ("ms", 1e6), ("us", 1e3)];
    let nanos = time.as_nanos() as f64;
    let (unit, size) = units.into_iter().find(|(_, size)| nanos >= *size).unwrap_or(("ns", 1.0));
    format!("{:.2}{unit}", nanos / size)
}

fn percent(part: f64, whole: f64) -> String {
    format!("{:.2}%", if whole == 0.0 { 0.0 } else { 100.0 * part / whole })
}

/// Over the workers that run `node`.
fn mean_and_deviation(rows: &[u64], node: &Plan) -> (f64, f64) {
    let total = rows.iter().sum::<u64>() as f64;
    if node.is_single_node() {
        return (total, 0.0);
    }
    let mean = total / rows.len() as f64;
    let squares: f64 = rows.iter().map(|&rows| (rows as f64 - mean).powi(2)).sum();
    (mean, (squares / rows.len() as f64).sqrt())
}
