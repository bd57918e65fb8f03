//! What each worker held, against the limit.

use super::chart::Chart;
use super::markup::{Element, label};
use super::run::ReportedRun;
use crate::units::{format_bytes, format_count};

const SIZE: [f64; 2] = [520.0, 150.0];
const MOST_NAMED_WORKERS: usize = 16;

/// `tallest` is the highest peak of the runs that are shown together, which share one scale.
pub fn picture(run: &ReportedRun, tallest: u64) -> Element {
    let (peaks, limit) = (&run.metrics.peak_memory, run.worker_limit());
    let chart = Chart::new(SIZE, peaks.len(), tallest, Some(limit));
    let gap = if chart.slot_width() < 3.0 { 0.0 } else { 0.12 };
    let bars = peaks.iter().enumerate().map(|(worker, peak)| {
        let class = if *peak > limit { "over" } else { "held" };
        let slots = worker as f64 + gap..worker as f64 + 1.0 - gap;
        let held = format!("Worker {}: {}", worker + 1, format_bytes(*peak as f64));
        chart.bar(class, slots, *peak).tooltip(held)
    });
    let every = if peaks.len() <= MOST_NAMED_WORKERS { 1 } else { 5 * peaks.len().div_ceil(50) };
    let named = (1..=peaks.len()).filter(|number| *number == 1 || number % every == 0);
    let picture = chart
        .frame("Peak memory of each worker")
        .children(bars)
        .children(named.map(|number| chart.name(number - 1, number)));

    let name = format!("limit {}", format_bytes(limit as f64));
    if chart.reaches(limit) {
        let line = chart.rule("limit", 0.0..peaks.len() as f64, limit as f64);
        let place = [SIZE[0], chart.y(limit as f64) - 4.0];
        return picture.child(line).child(label("limit end", place, name));
    }
    let distance = match run.peak_worker_bytes() {
        0 => String::new(),
        peak => format!(", {}× the tallest bar", format_count(limit as f64 / peak as f64)),
    };
    picture.child(label("limit end", [SIZE[0], 12.0], format!("↑ {name}{distance}")))
}
