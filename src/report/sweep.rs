//! How the costs change with a swept property.

use super::chart::Chart;
use super::markup::{Element, label, legend, tag};
use super::run::ReportedRun;
use crate::units::format_bytes;

const SIZE: [f64; 2] = [350.0, 200.0];
/// About how wide a character of a label is.
const CHARACTER_WIDTH: f64 = 7.0;

/// One value of the property, and its runs.
pub struct SweptValue<'a> {
    pub value: &'a str,
    pub runs: &'a [ReportedRun<'a>],
}

struct SweptFigure {
    name: &'static str,
    bytes: fn(&ReportedRun) -> u64,
    limit: fn(&ReportedRun) -> Option<u64>,
}

const FIGURES: [SweptFigure; 3] = [
    SweptFigure { name: "Network", bytes: |run| run.metrics.network_bytes(), limit: |_| None },
    SweptFigure {
        name: "Memory of the fullest worker",
        bytes: |run| run.peak_worker_bytes(),
        limit: |run| Some(run.worker_limit()),
    },
    SweptFigure {
        name: "Memory of all workers",
        bytes: |run| run.metrics.peak_total_memory,
        limit: |run| Some(run.explainer.properties.query_max_memory),
    },
];

pub fn section(property: &str, settings: &[SweptValue]) -> Element {
    let charts = FIGURES.iter().map(|measure| {
        tag("div").child(tag("h3").text(measure.name)).child(picture(measure, property, settings))
    });
    tag("section")
        .child(tag("h2").text(format!("As {property} changes")))
        .child(legend(settings[0].runs.iter().map(|run| (run.class(), run.setting()))))
        .child(tag("div").class("charts").children(charts))
        .child(tag("p").class("note").text(
            "A run marked × failed, and its bar is what it had reached. A dashed line is a limit.",
        ))
}

fn picture(measure: &SweptFigure, property: &str, settings: &[SweptValue]) -> Element {
    let runs = || settings.iter().flat_map(|setting| setting.runs);
    let tallest = runs().map(measure.bytes).max().unwrap_or(0);
    let chart = Chart::new(SIZE, settings.len(), tallest, runs().filter_map(measure.limit).min());
    let longest = settings.iter().map(|setting| setting.value.len() + 1).max().unwrap_or(1);
    let name_every = (longest as f64 * CHARACTER_WIDTH / chart.slot_width()).ceil() as usize;
    let mut parts = Vec::new();
    for (slot, SweptValue { value, runs }) in settings.iter().enumerate() {
        let (start, width) = (slot as f64, 0.8 / runs.len() as f64);
        for (index, run) in runs.iter().enumerate() {
            let (left, bytes) = (start + 0.1 + index as f64 * width, (measure.bytes)(run));
            let size = format_bytes(bytes as f64);
            let tooltip = format!("{property} = {value}, {}: {size}", run.setting());
            parts.push(chart.bar(&run.class(), left..left + 0.92 * width, bytes).tooltip(tooltip));
            let above = [chart.x(left + 0.46 * width), chart.y(bytes as f64) - 4.0];
            parts.extend(
                run.failure
                    .as_ref()
                    .map(|error| label("failed middle", above, "×").tooltip(error.name())),
            );
        }
        let limit = (measure.limit)(&runs[0]).filter(|limit| chart.reaches(*limit));
        parts.extend(limit.map(|limit| chart.rule("limit", start..start + 1.0, limit as f64)));
        parts.extend((slot % name_every == 0).then(|| chart.name(slot, value)));
    }
    chart.frame(&format!("{} by {property}", measure.name)).children(parts)
}
