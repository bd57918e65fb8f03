//! Every statement must give Trino's columns and rows or Trino's error, however it is distributed.

use std::fmt;

use itertools::{Itertools, iproduct};
use serde::Deserializer;
use serde::de::{MapAccess, Visitor};
use serde_json::Value;

use super::cases::{Case, Difference, check, is_close};

const TOLERANCE: f64 = 1e-9;

/// Reads a JSON object as the array of its values, since two columns may share a name.
struct Cells;

impl<'de> Visitor<'de> for Cells {
    type Value = Value;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a row")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut row: A) -> Result<Self::Value, A::Error> {
        let entries = std::iter::from_fn(|| row.next_entry::<String, Value>().transpose());
        entries.map_ok(|(_, cell)| cell).collect()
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

/// Doubles are rounded and a map's keys are sorted, so that neither changes the order.
fn sort_key(row: &Value) -> Vec<String> {
    let key = |cell: &Value| match cell.as_f64() {
        Some(double) if cell.is_f64() => format!("{double:.6e}"),
        _ => cell.to_string(),
    };
    let mut row = row.clone();
    row.sort_all_objects();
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
    let (mut names, mut types): (Vec<_>, Vec<_>) = output.columns().unzip();
    if names.is_empty() && !output.to_json_lines().is_empty() {
        // A client sees the count of the rows that a statement wrote as a result of its own.
        (names, types) = (vec!["rows"], vec!["bigint".to_owned()]);
    }
    for (part, actual) in [("columns", Value::from(names)), ("types", Value::from(types))] {
        // A server quotes the name of a row's field in `typeof`, but not here unless it must.
        let text = |names: &Value| match part {
            "types" => names.to_string().replace("\\\"", ""),
            _ => names.to_string(),
        };
        if case.expect.get(part).is_some_and(|expected| text(expected) != text(&actual)) {
            return Some(format!("expected the {part} {}, got {actual}", case.expect[part]));
        }
    }
    let cells = |line| serde_json::Deserializer::from_str(line).deserialize_map(Cells).expect(line);
    let json = output.to_json_lines();
    let mut actual = json.lines().map(cells).collect_vec();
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

#[test]
fn results_are_trinos_on_any_cluster() {
    check("result", &["result"], |case| {
        let mut clusters = iproduct!([4, 1, 7], ["AUTOMATIC", "BROADCAST", "PARTITIONED"]);
        Vec::from_iter(clusters.find_map(|(workers, distribution)| {
            let mismatch = mismatch(case, workers, distribution)?;
            let detail = format!("on {workers} workers under {distribution}, {mismatch}");
            Some(Difference { aspect: "result", detail })
        }))
    });
}
