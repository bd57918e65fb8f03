//! What the workers hold, against the limit.

use super::bars::{LabelledBar, list};
use super::chart::Chart;
use super::markup::{Element, label};
use crate::profile::Profile;
use crate::say;
use crate::speech::word;
use crate::units::{format_bytes, format_count};

const SIZE: [f64; 2] = [520.0, 150.0];
const MOST_NAMED_WORKERS: usize = 16;

/// `tallest` is the highest peak of the runs that are shown together, which share one scale.
pub fn of_each_worker(profile: &Profile, tallest: f64) -> Element {
    let (limit, fullest) = (profile.settings.worker_limit, profile.held().most);
    let peaks = &profile.memory.by_worker;
    let chart = Chart::new(SIZE, peaks.len(), tallest, limit);
    let gap = if chart.slot_width() < 3.0 { 0.0 } else { 0.12 };
    let bars = peaks.iter().map(|peak| peak.min(fullest)).enumerate().map(|(worker, peak)| {
        let class = if peak > limit { "over" } else { "held" };
        let slots = worker as f64 + gap..worker as f64 + 1.0 - gap;
        chart.bar(class, slots, peak).tooltip(say!("Worker {}: {}", worker + 1, format_bytes(peak)))
    });
    let every = if peaks.len() <= MOST_NAMED_WORKERS { 1 } else { 5 * peaks.len().div_ceil(50) };
    let named = (1..=peaks.len()).filter(|number| *number == 1 || number % every == 0);
    let line = chart.reaches(limit).then(|| chart.rule("limit", 0.0..peaks.len() as f64, limit));
    // The label stands above the chart, where no bar reaches.
    let name = match (&line, fullest) {
        (Some(_), _) => say!("- - - limit {}", format_bytes(limit)),
        (None, 0.0) => say!("↑ limit {}", format_bytes(limit)),
        (None, _) => say!(
            "↑ limit {}, {}× the tallest bar",
            format_bytes(limit),
            format_count(limit / fullest)
        ),
    };
    chart
        .frame(word("Peak memory of each worker"))
        .children(bars)
        .children(named.map(|number| chart.name(number - 1, number)))
        .children(line)
        .child(label("limit end", [SIZE[0], 12.0], name))
}

/// A forecast knows the fullest worker, and not each.
pub fn of_the_fullest(profile: &Profile, tallest: f64) -> Element {
    let (held, limit) = (profile.known_held().most, profile.settings.worker_limit);
    let bar = |class: &str, name: &str, amount| LabelledBar {
        class: class.to_owned(),
        name: name.to_owned(),
        details: Vec::new(),
        amount,
        figure: format_bytes(amount),
    };
    let class = if held > limit { "over" } else { "held" };
    let bars = [
        bar(class, word("The fullest worker"), held),
        bar("other", "query_max_memory_per_node", limit),
    ];
    list(bars, tallest.max(limit))
}
