//! Every statement must give Trino's rows or Trino's error, however it is distributed.

use std::fmt;

use itertools::Itertools;
use serde::Deserializer;
use serde::de::{MapAccess, Visitor};
use serde_json::Value;

use super::cases::{Case, Difference, assert_only_known_differences, cases, is_close};

const TOLERANCE: f64 = 1e-9;

/// Reads a JSON object as its pairs, since two columns may share a name.
struct Pairs;

impl<'de> Visitor<'de> for Pairs {
    type Value = Vec<(String, Value)>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a row")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut row: A) -> Result<Self::Value, A::Error> {
        std::iter::from_fn(|| row.next_entry().transpose()).collect()
    }
}

fn is_same(expected: &Value, actual: &Value) -> bool {
    match (expected, actual) {
        (Value::Array(expected), Value::Array(actual)) => {
            expected.len() == actual.len()
                && expected.iter().zip(actual).all(|(a, b)| is_same(a, b))
        }
        _ if expected.is_f64() && actual.is_f64() => {
            is_close(expected.as_f64().unwrap(), actual.as_f64().unwrap(), TOLERANCE)
        }
        _ => expected == actual,
    }
}

/// Doubles are rounded, so that their last digits do not change the order.
fn sort_key(row: &Value) -> Vec<String> {
    let key = |cell: &Value| match cell.as_f64() {
        Some(double) if cell.is_f64() => format!("{double:.6e}"),
        _ => cell.to_string(),
    };
    row.as_array().unwrap().iter().map(key).collect()
}

fn mismatch(case: &Case, workers: usize, distribution: &str) -> Option<String> {
    let mut lab = case.lab().workers(workers).distribution(distribution);
    let output = match (lab.session.execute(&case.sql), case.expect["error"].as_str()) {
        (Ok(output), None) => output,
        (Ok(output), Some(name)) => return Some(format!("expected {name}, got\n{output}")),
        (Err(error), name) => {
            return (name != Some(error.name())).then(|| format!("expected {name:?}, got {error}"));
        }
    };
    let mut actual = Vec::new();
    for line in output.to_json_lines().lines() {
        let pairs = serde_json::Deserializer::from_str(line).deserialize_map(Pairs).expect(line);
        let (names, cells): (Vec<_>, Vec<_>) = pairs.into_iter().unzip();
        let names = Value::from(names);
        if names != case.expect["columns"] {
            return Some(format!("expected the columns {}, got {names}", case.expect["columns"]));
        }
        actual.push(Value::from(cells));
    }
    let mut expected = case.expect["rows"].as_array().expect(&case.id).clone();
    if !case.ordered {
        expected.sort_by_cached_key(sort_key);
        actual.sort_by_cached_key(sort_key);
    }
    if expected.len() != actual.len() {
        return Some(format!("expected {} rows, got {}", expected.len(), actual.len()));
    }
    let (expected, actual) = expected.iter().zip(&actual).find(|(a, b)| !is_same(a, b))?;
    Some(format!("expected the row {expected}, got {actual}"))
}

fn assert_results_agree(workers: usize) {
    let cases = cases("result");
    let outcomes = cases.iter().map(|case| {
        let difference =
            ["AUTOMATIC", "BROADCAST", "PARTITIONED"].into_iter().find_map(|distribution| {
                let detail =
                    format!("under {distribution}, {}", mismatch(case, workers, distribution)?);
                Some(Difference { aspect: "result", detail })
            });
        (case, difference)
    });
    assert_only_known_differences(&outcomes.collect_vec());
}

#[test]
fn results_agree_on_one_worker() {
    assert_results_agree(1);
}

#[test]
fn results_agree_on_four_workers() {
    assert_results_agree(4);
}

#[test]
fn results_agree_on_seven_workers() {
    assert_results_agree(7);
}
