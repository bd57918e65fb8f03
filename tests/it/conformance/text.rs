//! EXPLAIN must print Trino's text, line for line.
//!
//! Ids count the nodes that the optimizer has ever made, and the suffixes of symbols count the
//! symbols, so both depend on its discarded attempts. They are numbered afresh before comparing.
//!
//! Trino lists a scan's columns in the order of a hash table, whose hashes change with each start of
//! its JVM. Those lines are sorted before comparing.

use std::collections::HashMap;

use itertools::Itertools;
use regex::{Captures, Regex};

use super::cases::{Difference, SUFFIXES, check};

/// Numbers the pattern's matches in order of first appearance, separately for each stem.
fn renumbered(text: &str, stem_and_number: &Regex) -> String {
    let mut seen: HashMap<String, Vec<String>> = HashMap::new();
    let renumber = |found: &Captures| {
        let (_, [stem, number]) = found.extract();
        let numbers = seen.entry(stem.to_owned()).or_default();
        let position = numbers.iter().position(|known| known == number).unwrap_or_else(|| {
            numbers.push(number.to_owned());
            numbers.len() - 1
        });
        format!("{stem}{position}")
    };
    stem_and_number.replace_all(text, renumber).into_owned()
}

fn with_sorted_columns(text: &str) -> String {
    let column = r"[ │]+\w+ := tpch:(\w+)\n(?:.* :: .*\n)?";
    let [one, all] = [column, &format!("(?:{column})+")].map(|it| Regex::new(it).unwrap());
    let sort = |all: &Captures| {
        let columns = one.captures_iter(&all[0]).map(|found| found.extract());
        columns.sorted_by_key(|&(_, [name])| name).map(|(lines, _)| lines).join("")
    };
    all.replace_all(&format!("{text}\n"), sort).into_owned()
}

#[test]
fn explain_prints_trinos_text() {
    let ids = Regex::new(r"(#df_|\bid = )(\d+)").unwrap();
    let suffixes = Regex::new(r"\b([a-z]\w*_)(\d+)\b").unwrap();
    check("explain", &["text", SUFFIXES], |case| {
        let actual = case.lab().row(&format!("EXPLAIN {}", case.sql));
        let expected = case.expect["text"].as_str().expect(&case.id);
        let [expected, actual] =
            [expected, &actual].map(|text| renumbered(&with_sorted_columns(text), &ids));
        let as_printed = Difference::of_text(SUFFIXES, &expected, &actual);
        let [expected, actual] = [expected, actual].map(|text| renumbered(&text, &suffixes));
        Difference::of_text("text", &expected, &actual).into_iter().chain(as_printed).collect()
    });
}
