//! Trino's messages for a query that ran out of memory.

use std::sync::LazyLock;

use itertools::Itertools;
use regex::Regex;

use super::outline::bytes_in;
use crate::profile::MemoryLimit;

const SIZE: &str = r"[0-9.]+[kMGTP]?B";

/// The words may be broken over lines.
static MESSAGE: LazyLock<Regex> = LazyLock::new(|| {
    let limit = format!(
        r"exceeded\s+(per-node|distributed)\s+(?:user\s+|total\s+)?memory\s+limit(?:\s+of\s+({SIZE}))?"
    );
    let killed = r"cluster\s+is\s+out\s+of\s+memory";
    Regex::new(&format!(r"(?:{limit}|{killed})(?:\s+\[([^\]]*))?")).expect("the pattern is valid")
});
static FIGURE: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(&format!(r"([A-Za-z]+)(=|:\s+)({SIZE})")).expect("the pattern is valid")
});

pub struct MemoryError {
    pub limit: MemoryLimit,
    /// NaN where the message does not give it.
    pub limit_bytes: f64,
    /// What the worker held when it asked for more.
    pub allocated: f64,
    /// The largest first.
    pub consumers: Vec<(String, f64)>,
}

/// The first such message in the text.
pub fn find_memory_error(text: &str) -> Option<MemoryError> {
    let message = MESSAGE.captures(text)?;
    let part = |index| message.get(index).map_or("", |it| it.as_str());
    let figures = FIGURE.captures_iter(part(3)).map(|it| it.extract().1);
    let (consumers, totals): (Vec<_>, Vec<_>) = figures.partition(|[_, sign, _]| *sign == "=");
    let consumers = consumers.into_iter().map(|[name, _, size]| (name.to_owned(), bytes_in(size)));
    Some(MemoryError {
        limit: match part(1) {
            "per-node" => MemoryLimit::PerWorker,
            "distributed" => MemoryLimit::Total,
            _ => MemoryLimit::Pool,
        },
        limit_bytes: bytes_in(part(2)),
        allocated: totals
            .iter()
            .find(|[name, ..]| *name == "Allocated")
            .map_or(f64::NAN, |it| bytes_in(it[2])),
        consumers: consumers.sorted_by(|a, b| b.1.total_cmp(&a.1)).collect(),
    })
}
