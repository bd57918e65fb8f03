//! The recorded cases, and the list of those on which joinlab is known to differ.
//!
//! Two environment variables narrow a run. `CASES` names a file or a directory to read in place of
//! `tests/conformance`, and `CASE` keeps the cases with that id or in that group. With `CASE`, every
//! difference is printed in full, known or not.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::{env, fs};

use itertools::Itertools;
use serde::Deserialize;
use serde_json::Value;

use crate::lab::{Lab, diff, files_under, map_in_parallel, project_path};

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

fn own_directory() -> PathBuf {
    project_path("tests/conformance")
}

fn read(path: &Path) -> Vec<Case> {
    let text =
        files_under(path, "jsonl").iter().map(|file| fs::read_to_string(file).unwrap()).join("");
    // A case has no "expect" until it is recorded.
    let recorded = text.lines().map(|line| line.parse::<Value>().expect(line)).filter(|case| {
        let is_recorded = case.get("expect").is_some();
        assert!(is_recorded || path != own_directory(), "{} is not recorded", case["id"]);
        is_recorded
    });
    let cases = recorded.map(|case| Case::deserialize(&case).unwrap()).collect_vec();
    assert!(cases.iter().map(|case| (&case.kind, &case.id)).all_unique(), "two cases have one id");
    cases
}

/// The project's cases of one kind: `plan`, `explain` or `result`.
pub fn cases(kind: &str) -> Vec<Case> {
    let cases = read(&own_directory()).into_iter().filter(|case| case.kind == kind).collect_vec();
    assert!(!cases.is_empty(), "there is no case of the kind {kind}");
    cases
}

/// One way in which an answer differs from Trino's.
pub struct Difference {
    pub aspect: &'static str,
    pub detail: String,
}

impl Difference {
    /// The lines that differ, if any do.
    pub fn of_text(aspect: &'static str, expected: &str, actual: &str) -> Option<Self> {
        let lines = diff(["Trino", "joinlab"], expected, actual)?;
        Some(Self { aspect, detail: format!("\n{lines}") })
    }
}

/// The id and the aspect of each row of the `known-differences.tsv` beside the cases of this kind.
fn known_differences(kind: &str) -> BTreeSet<(String, String)> {
    let list = fs::read_to_string(own_directory().join(kind).join("known-differences.tsv"));
    let list = list.unwrap_or_default();
    let rows = list.lines().skip(1).map(|line| line.split('\t').collect_tuple().expect(line));
    rows.map(|(id, aspect, _cause)| (id.to_owned(), aspect.to_owned())).collect()
}

/// Compares the cases of one kind, and prints how many agree in each aspect.
///
/// Fails unless the differences are just those that `known-differences.tsv` lists.
pub fn check(
    kind: &str,
    aspects: &[&'static str],
    compare: impl Fn(&Case) -> Vec<Difference> + Sync,
) {
    let path = env::var_os("CASES").map_or_else(own_directory, PathBuf::from);
    let wanted = env::var("CASE").ok();
    let mut cases = read(&path);
    cases.retain(|case| wanted.iter().all(|name| *name == case.id || *name == case.group));
    assert!(!cases.is_empty(), "no case is selected in {}", path.display());
    cases.retain(|case| case.kind == kind);

    // One case that is refused should not hide how the others fare.
    let compare = |case: &Case| {
        let outcome = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| compare(case)));
        outcome.unwrap_or_else(|panic| {
            let detail = panic.downcast_ref::<String>().cloned().unwrap_or_default();
            vec![Difference { aspect: FAILURE, detail }]
        })
    };
    let outcomes = map_in_parallel(&cases, compare);

    let known = if wanted.is_some() { BTreeSet::new() } else { known_differences(kind) };
    let lines_shown = if wanted.is_some() { usize::MAX } else { 12 };
    let mut surprises = Vec::new();
    for (case, differences) in cases.iter().zip(&outcomes) {
        for &aspect in aspects.iter().filter(|&&aspect| aspect != SUFFIXES).chain(&[FAILURE]) {
            let Case { id, setup, sql, .. } = case;
            let is_known = known.contains(&(id.clone(), aspect.to_owned()));
            match differences.iter().find(|difference| difference.aspect == aspect) {
                None if is_known => {
                    surprises.push(format!("{id}: {aspect}: agrees now, so take it off the list"))
                }
                Some(Difference { detail, .. }) if !is_known => {
                    let script = setup.iter().chain([sql]).join("; ");
                    let detail = detail.lines().take(lines_shown).join("\n");
                    surprises.push(format!("{id}: {aspect}: {detail}\n    {script}"));
                }
                None | Some(_) => {}
            }
        }
    }
    println!("{}", surprises.join("\n\n"));
    for aspect in aspects.iter().filter(|_| !cases.is_empty()) {
        let differs = |found: &Difference| [FAILURE, aspect].contains(&found.aspect);
        let agreeing = outcomes.iter().filter(|found| !found.iter().any(differs)).count();
        let percent = 100.0 * agreeing as f64 / cases.len() as f64;
        println!("{aspect}: {agreeing} of {} {kind} cases agree ({percent:.1}%)", cases.len());
    }
    assert!(surprises.is_empty(), "{} differences are not as listed", surprises.len());
}

/// The aspect of a case whose setup or EXPLAIN fails here.
const FAILURE: &str = "failure";

/// An aspect that is counted but not required: a plan's text with its symbols' numbers as printed.
pub const SUFFIXES: &str = "text and suffixes";

pub fn is_close(expected: f64, actual: f64, tolerance: f64) -> bool {
    (expected - actual).abs() <= (tolerance * expected.abs().max(actual.abs())).max(1e-12)
}

#[test]
fn every_known_difference_is_a_case_and_is_on_the_manuals_page() {
    let mut listed = BTreeSet::new();
    for (kind, cases) in read(&own_directory()).into_iter().into_group_map_by(|it| it.kind.clone())
    {
        for (id, _) in known_differences(&kind) {
            assert!(cases.iter().any(|case| case.id == id), "no {kind} case is called {id}");
            listed.insert(id);
        }
    }
    let tables = include_str!("../../../docs/differences.md").split("\n\n");
    let with_cases = tables.filter(|it| it.lines().next().is_some_and(|it| it.ends_with("Case |")));
    let cells =
        with_cases.flat_map(|it| it.lines().skip(2)).filter_map(|row| row.rsplit('|').nth(1));
    let named = cells.flat_map(|cell| cell.trim().split(' ')).map(|id| id.replace('`', ""));
    assert_eq!(named.collect::<BTreeSet<_>>(), listed);
}
