//! A bar per worker.

use std::cmp::Reverse;

use itertools::Itertools;

use crate::layout::align;

const BAR_WIDTH: usize = 16;
/// With more workers than this, only some are drawn.
const MOST_WORKERS: usize = 12;
const BUSIEST_SHOWN: usize = 3;

/// One figure of every worker.
pub struct Series<'a> {
    pub title: &'a str,
    pub values: &'a [u64],
    pub format: fn(f64) -> String,
}

/// A line per worker, with a bar for each series. The first series ranks the workers.
pub fn chart(series: &[Series]) -> Vec<String> {
    let ranked_by = series[0].values;
    let titles = series.iter().flat_map(|it| [it.title.to_owned(), String::new()]);
    let mut rows =
        vec![["worker".to_owned()].into_iter().chain(titles).chain([String::new()]).collect()];
    for (worker, remark) in shown_workers(ranked_by) {
        let cells = series.iter().flat_map(|it| {
            let most = it.values.iter().copied().max().unwrap_or(0);
            [bar(it.values[worker], most), (it.format)(it.values[worker] as f64)]
        });
        rows.push([(worker + 1).to_string()].into_iter().chain(cells).chain([remark]).collect());
    }
    align(&rows, &format!(">{}<", "<>".repeat(series.len())))
}

/// All of a few workers. Of many, the busiest and then every quartile, each with its place.
fn shown_workers(values: &[u64]) -> Vec<(usize, String)> {
    let count = values.len();
    if count <= MOST_WORKERS {
        return (0..count).map(|worker| (worker, String::new())).collect();
    }
    let ranked = (0..count).sorted_by_key(|&worker| Reverse(values[worker])).collect_vec();
    let places = (1..=BUSIEST_SHOWN).chain((1..=4).map(|quarter| (count * quarter).div_ceil(4)));
    places.map(|place| (ranked[place - 1], format!("rank {place} of {count}"))).collect()
}

/// Anything above zero leaves a mark.
fn bar(value: u64, most: u64) -> String {
    const EIGHTHS: [&str; 8] = ["", "▏", "▎", "▍", "▌", "▋", "▊", "▉"];
    let eighths = (value as f64 / most.max(1) as f64 * (8 * BAR_WIDTH) as f64).round() as usize;
    let eighths = eighths.max(usize::from(value > 0));
    format!("{:BAR_WIDTH$}", "█".repeat(eighths / 8) + EIGHTHS[eighths % 8])
}
