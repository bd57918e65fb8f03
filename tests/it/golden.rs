//! The scripts in `tests/golden`: SQL, with what each statement gives recorded under it.
//!
//! ```sql
//! -- A sentence that says what must hold.
//! SELECT count(*) AS n FROM region;
//! -->  n
//! --> ---
//! -->  5
//! ```
//!
//! Each paragraph is one test, and runs in a new session as [`Lab::new`] makes it. A statement ends
//! at a line that ends in `;`. `INSTA_UPDATE=always` records the output, and `GOLDEN=NAME` keeps
//! the run to one script.
//!
//! A script in `tests/golden/passes` is named after a pass of the optimizer. Under each SELECT it
//! records the plan before and after the first time that the pass changes it.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::{env, fs};

use itertools::Itertools;
use joinlab::Output;

use crate::lab::{Lab, diff, files_under, map_in_parallel, project_path, without_times};

const RECORDED: &str = "-->";

/// The result as the shell prints it, less what would only lengthen a script.
fn shown(output: &Output) -> String {
    let result = match output.columns().map(|(name, _)| name).collect_vec()[..] {
        [] if output.to_json_lines().is_empty() => String::new(),
        ["Query Plan"] => output.rows().flatten().flatten().collect(),
        _ => output.to_string(),
    };
    result.trim_end().lines().chain(output.notices()).join("\n")
}

/// The first change that the pass makes, with `-` before the lines that go and `+` before the new.
fn change_by(pass: &str, plans: &[(&str, String)]) -> String {
    let mut runs = plans.iter().tuple_windows().filter(|(_, (name, _))| *name == pass);
    let Some(((_, before), (_, after))) = runs.find(|(before, after)| before.1 != after.1) else {
        return "No change".to_owned();
    };
    let lines = similar::TextDiff::from_lines(before, after);
    lines.iter_all_changes().map(|line| format!("{} {line}", line.tag())).join("")
}

fn passes_directory() -> PathBuf {
    project_path("tests/golden/passes")
}

/// The name of the pass that a script is about, if it is about one.
fn pass_of(script: &Path) -> Option<String> {
    Some(script.strip_prefix(passes_directory()).ok()?.file_stem()?.to_str()?.replace('-', " "))
}

/// The paragraph with what its statements give today.
fn replayed(paragraph: &str, pass: Option<&str>) -> String {
    let (mut lab, mut sql, mut lines) = (Lab::new(), Vec::new(), Vec::new());
    for line in paragraph.lines().filter(|line| !line.starts_with(RECORDED)) {
        lines.push(line.to_owned());
        if line.starts_with("--") {
            continue;
        }
        let Some(last) = line.strip_suffix(';') else {
            sql.push(line);
            continue;
        };
        let sql = sql.drain(..).chain([last]).join("\n");
        let outcome = match pass.filter(|_| sql.starts_with("SELECT")) {
            Some(pass) => lab.session.trace(&sql).map(|plans| change_by(pass, &plans)),
            None => lab.session.execute(&sql).map(|output| shown(&output)),
        };
        let text = match outcome {
            Ok(text) => text,
            Err(error) if error.name() == "GENERIC_INTERNAL_ERROR" => panic!("{sql}\n{error}"),
            Err(error) => error.to_string(),
        };
        let text = without_times(&text);
        lines.extend(text.lines().map(|line| format!("{RECORDED} {line}").trim_end().to_owned()));
    }
    assert!(sql.is_empty(), "this statement has no `;`:\n{}", sql.join("\n"));
    lines.join("\n")
}

/// How the script differs from what is recorded, if it does.
fn check(script: &Path) -> Option<String> {
    let recorded = fs::read_to_string(script).unwrap().lines().join("\n");
    let paragraphs = recorded.split("\n\n").collect_vec();
    let pass = pass_of(script);
    let actual = map_in_parallel(&paragraphs, |it| replayed(it, pass.as_deref())).join("\n\n");
    let difference = diff([&script.display().to_string(), "today"], &recorded, &actual)?;
    if env::var("INSTA_UPDATE").is_ok_and(|mode| mode == "always") {
        fs::write(script, actual + "\n").unwrap();
        return None;
    }
    Some(difference)
}

#[test]
fn every_script_gives_what_is_recorded() {
    let mut scripts = files_under(&project_path("tests/golden"), "sql");
    if let Some(name) = env::var_os("GOLDEN") {
        scripts.retain(|script| script.file_stem() == Some(&name));
    }
    assert!(!scripts.is_empty(), "no script is selected");
    let differences = scripts.iter().filter_map(|script| check(script)).join("\n");
    assert!(differences.is_empty(), "{differences}\nIf that is right, set INSTA_UPDATE=always");
}

#[test]
fn every_pass_has_a_script_in_which_it_acts() {
    let plans = Lab::new().session.trace("SELECT 1").unwrap();
    let passes: BTreeSet<_> = plans[1..].iter().map(|(pass, _)| (*pass).to_owned()).collect();
    let acts = |script: &&PathBuf| {
        let text = fs::read_to_string(script).unwrap();
        ["--> +", "--> -", "--> Query failed"].iter().any(|mark| text.contains(mark))
    };
    let scripts = files_under(&passes_directory(), "sql");
    assert_eq!(passes, scripts.iter().filter(acts).filter_map(|it| pass_of(it)).collect());
}
