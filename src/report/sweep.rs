//! How the costs change with a swept property.

use super::chart::Chart;
use super::markup::{Element, label, legend, tag};
use super::run::ReportedRun;
use crate::say;
use crate::speech::word;

const SIZE: [f64; 2] = [350.0, 200.0];
/// About how wide a character of a label is.
const CHARACTER_WIDTH: f64 = 7.0;

/// One value of the property, and its runs.
pub struct SweptValue<'a> {
    pub value: &'a str,
    pub runs: &'a [ReportedRun],
}

struct SweptFigure {
    name: &'static str,
    /// NaN where it is not known.
    amount: fn(&ReportedRun) -> f64,
    /// NaN where there is none.
    limit: fn(&ReportedRun) -> f64,
    chart: fn(usize, f64, f64) -> Chart,
}

const OF_SIZES: fn(usize, f64, f64) -> Chart =
    |slots, most, limit| Chart::new(SIZE, slots, most, limit);

const FIGURES: [SweptFigure; 4] = [
    SweptFigure {
        name: "Time, by the model",
        amount: ReportedRun::seconds,
        limit: |_| f64::NAN,
        chart: |slots, most, _| Chart::of_seconds(SIZE, slots, most),
    },
    SweptFigure {
        name: "Network",
        amount: |run| run.profile().network_bytes(),
        limit: |_| f64::NAN,
        chart: OF_SIZES,
    },
    SweptFigure {
        name: "Memory of the fullest worker",
        amount: |run| run.profile().known_held().most,
        limit: |run| run.profile().settings.worker_limit,
        chart: OF_SIZES,
    },
    SweptFigure {
        name: "Memory of all workers",
        amount: |run| run.profile().known_held().total,
        limit: |run| run.profile().settings.total_limit,
        chart: OF_SIZES,
    },
];

pub fn section(property: &str, settings: &[SweptValue]) -> Element {
    let charts = FIGURES.iter().map(|measure| {
        tag("div")
            .child(tag("h3").text(word(measure.name)))
            .child(picture(measure, property, settings))
    });
    tag("section")
        .child(tag("h2").text(say!("As {property} changes", property)))
        .child(legend(settings[0].runs.iter().map(|run| (run.class(), run.setting()))))
        .child(tag("div").class("charts").children(charts))
        .child(tag("p").class("note").text(
            word("× marks a failure. The bar of a run that failed is what it had reached. A dashed line is a limit."),
        ))
}

fn picture(measure: &SweptFigure, property: &str, settings: &[SweptValue]) -> Element {
    let runs = || settings.iter().flat_map(|setting| setting.runs);
    let tallest = runs().map(measure.amount).fold(0.0, f64::max);
    let lowest_limit = runs().map(measure.limit).fold(f64::NAN, f64::min);
    let chart = (measure.chart)(settings.len(), tallest, lowest_limit);
    let longest = settings.iter().map(|setting| setting.value.len() + 1).max().unwrap_or(1);
    let name_every = (longest as f64 * CHARACTER_WIDTH / chart.slot_width()).ceil() as usize;
    let mut parts = Vec::new();
    for (slot, SweptValue { value, runs }) in settings.iter().enumerate() {
        let (start, width) = (slot as f64, 0.8 / runs.len() as f64);
        for (index, run) in runs.iter().enumerate() {
            let (left, amount) = (start + 0.1 + index as f64 * width, (measure.amount)(run));
            let tooltip =
                format!("{property} = {value}, {}: {}", run.setting(), (chart.format)(amount));
            let bar = amount
                .is_finite()
                .then(|| chart.bar(&run.class(), left..left + 0.92 * width, amount));
            parts.extend(bar.map(|bar| bar.tooltip(tooltip)));
            let above = [chart.x(left + 0.46 * width), chart.y(amount.max(0.0)) - 4.0];
            parts.extend(match run.error_name() {
                Some(name) => Some(label("failed middle", above, "×").tooltip(name)),
                None => amount.is_nan().then(|| label("middle", above, "?")),
            });
        }
        let limit = Some((measure.limit)(&runs[0])).filter(|limit| chart.reaches(*limit));
        parts.extend(limit.map(|limit| chart.rule("limit", start..start + 1.0, limit)));
        parts.extend((slot % name_every == 0).then(|| chart.name(slot, value)));
    }
    chart.frame(&say!("{} by {property}", word(measure.name), property)).children(parts)
}
