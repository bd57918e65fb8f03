//! Joins whose rows fall unevenly on the workers, and the keys that are to blame.

use itertools::Itertools;

use super::analyze::total_rows;
use super::layout::{align, clip};
use super::sql_text::{SqlWriter, sql_literal};
use super::tables::count_rows;
use crate::cluster::{HotKey, Metrics};
use crate::plan::{Operator, Plan, Symbol};

/// Work is called skewed when the busiest worker has this many times the mean.
pub const SKEWED: f64 = 1.5;
const HOT_KEYS_SHOWN: usize = 3;

/// The largest figure over the mean. Equal figures give 1, even when they are all zero.
pub fn imbalance(per_worker: &[u64]) -> f64 {
    let (most, total) = (per_worker.iter().max().unwrap_or(&0), per_worker.iter().sum::<u64>());
    if total == 0 { 1.0 } else { *most as f64 * per_worker.len() as f64 / total as f64 }
}

/// A sentence and a table of the keys of these inputs that each make up a tenth of what an average
/// worker takes in. Nothing, if there are none.
pub fn hot_keys(inputs: &[&Plan], metrics: &Metrics, sql: &SqlWriter) -> Vec<String> {
    let rows_of = |node: &Plan| total_rows(&metrics.nodes[&node.id]) as f64;
    let mean = inputs.iter().map(|input| rows_of(input)).sum::<f64>() / metrics.workers as f64;
    let mut table = Vec::new();
    for (exchange, keys) in inputs.iter().filter_map(|input| last_hash_exchange(input)) {
        let hottest = metrics.nodes[&exchange.id].hot_keys.iter().take(HOT_KEYS_SHOWN);
        table.extend(hottest.filter(|hot| hot.rows as f64 >= mean / 10.0).map(|hot| {
            let share = format!("{:.1}%", 100.0 * hot.rows as f64 / rows_of(exchange));
            vec![clip(&condition(keys, hot, sql), 52), count_rows(hot.rows as f64), share]
        }));
    }
    if table.is_empty() {
        return Vec::new();
    }
    let rule = "All rows with one key go to one worker, however many workers there are. Hottest:";
    [rule.to_owned()].into_iter().chain(align(&table, "<>>")).collect()
}

fn condition(keys: &[Symbol], hot: &HotKey, sql: &SqlWriter) -> String {
    let mut equalities = keys.iter().zip(&hot.key).map(|(key, value)| {
        let verb = if value.is_null() { "IS" } else { "=" };
        format!("{} {verb} {}", sql.symbol(key), sql_literal(value, key.ty()))
    });
    equalities.join(", ")
}

/// The hash exchange that put these rows on their workers, with its keys. Above an aggregation,
/// the rows that an exchange counted are gone.
fn last_hash_exchange(plan: &Plan) -> Option<(&Plan, &[Symbol])> {
    match plan.remote_partitioning() {
        Some(to) => (!to.keys().is_empty()).then(|| (plan, to.keys())),
        None if matches!(plan.operator, Operator::Aggregate(_)) => None,
        None => last_hash_exchange(plan.inputs.first()?),
    }
}
