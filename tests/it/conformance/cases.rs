//! The recorded cases, and the list of those on which joinlab is known to differ.

use std::collections::BTreeMap;
use std::fs;
use std::path::PathBuf;

use itertools::Itertools;
use serde::Deserialize;
use serde_json::Value;

use crate::lab::Lab;

#[derive(Deserialize)]
pub struct Case {
    pub id: String,
    pub group: String,
    kind: String,
    #[serde(default)]
    setup: Vec<String>,
    pub sql: String,
    #[serde(default)]
    pub ordered: bool,
    pub expect: Value,
}

impl Case {
    /// A session in which the case's setup has run.
    pub fn lab(&self) -> Lab {
        self.setup.iter().fold(Lab::tiny(), |lab, sql| lab.with(sql))
    }
}

fn directory() -> PathBuf {
    PathBuf::from(env!("CARGO_MANIFEST_DIR")).join("tests/conformance")
}

/// The cases of one kind, `plan` or `result`, from every file.
pub fn cases(kind: &str) -> Vec<Case> {
    let files = fs::read_dir(directory()).unwrap().map(|entry| entry.unwrap().path());
    let files = files.filter(|path| path.extension().is_some_and(|extension| extension == "jsonl"));
    let text = files.sorted().map(|path| fs::read_to_string(path).unwrap()).join("");
    let cases = text.lines().map(|line| serde_json::from_str::<Case>(line).expect(line));
    let cases = cases.filter(|case| case.kind == kind).collect_vec();
    assert!(cases.iter().map(|case| &case.id).all_unique(), "two cases have one id");
    assert!(!cases.is_empty(), "there is no case of the kind {kind}");
    cases
}

/// How an answer differs from Trino's.
pub struct Difference {
    /// `decisions`, `estimates` or `result`.
    pub aspect: &'static str,
    pub detail: String,
}

/// Fails unless the cases that differ are just those that `known-differences.tsv` lists.
pub fn assert_only_known_differences(outcomes: &[(&Case, Option<Difference>)]) {
    let list = fs::read_to_string(directory().join("known-differences.tsv")).unwrap();
    let rows = list.lines().skip(1).map(|line| line.split('\t').collect_tuple().expect(line));
    let known: BTreeMap<_, _> = rows.map(|(id, aspect, _cause)| (id, aspect)).collect();
    let surprises = outcomes.iter().filter_map(|(case, difference)| {
        match (known.get(case.id.as_str()), difference) {
            (None, None) => None,
            (Some(_), None) => Some(format!("{}: agrees now, so take it off the list", case.id)),
            (Some(aspect), Some(difference)) if *aspect == difference.aspect => None,
            (_, Some(Difference { aspect, detail })) => {
                Some(format!("{}: {aspect}: {detail:.600}\n    {:.600}", case.id, case.sql))
            }
        }
    });
    let surprises = surprises.collect_vec();
    assert!(
        surprises.is_empty(),
        "{} of {} cases:\n{}",
        surprises.len(),
        outcomes.len(),
        surprises.join("\n")
    );
}

pub fn is_close(expected: f64, actual: f64, tolerance: f64) -> bool {
    (expected - actual).abs() <= (tolerance * expected.abs().max(actual.abs())).max(1e-12)
}
