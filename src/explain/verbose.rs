//! What EXPLAIN ANALYZE VERBOSE adds: how each operator's rows and memory fell to the workers.

use std::fmt::Write;

use itertools::Itertools;

use super::Explainer;
use crate::cluster::Metrics;
use crate::error::Result;
use crate::units::{format_bytes, format_count};

impl Explainer<'_> {
    pub fn by_worker(self, metrics: &Metrics) -> Result<String> {
        let mut text = String::new();
        // Writing to a string cannot fail.
        for fragment in self.fragments()? {
            let _ = writeln!(text, "\nFragment {}, by worker", fragment.stage.number);
            for node in fragment.root.nodes() {
                let Some(own) = metrics.nodes.get(&node.top().id) else { continue };
                let _ = writeln!(text, "    {}", node.heading.name);
                let _ = writeln!(text, "        Output rows: {}", shares(&own.rows, format_count));
                if own.memory.iter().any(|bytes| *bytes > 0) {
                    let _ = writeln!(
                        text,
                        "        Peak memory: {}",
                        shares(&own.memory, format_bytes)
                    );
                }
            }
        }
        Ok(text)
    }
}

/// The figures of a few workers one by one, and those of many as a distribution.
fn shares(figures: &[u64], format: fn(f64) -> String) -> String {
    const FEW: usize = 8;
    if figures.len() <= FEW {
        return figures.iter().map(|figure| format(*figure as f64)).join(" | ");
    }
    let sorted = figures.iter().sorted().collect_vec();
    let at = |percent: usize| format(*sorted[(sorted.len() - 1) * percent / 100] as f64);
    format!("min {}, p25 {}, p50 {}, p75 {}, max {}", at(0), at(25), at(50), at(75), at(100))
}
