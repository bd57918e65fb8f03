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

use std::path::Path;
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

/// The paragraph with what its statements give today.
fn replayed(paragraph: &str) -> String {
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
        let text = match lab.session.execute(&sql) {
            Ok(output) => shown(&output),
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
    let actual = map_in_parallel(&paragraphs, |paragraph| replayed(paragraph)).join("\n\n");
    let difference = diff([&script.display().to_string(), "today"], &recorded, &actual)?;
    if env::var("INSTA_UPDATE").is_ok_and(|mode| mode == "always") {
        fs::write(script, actual + "\n").unwrap();
        return None;
    }
    Some(difference)
}

#[test]
fn every_script_gives_what_is_recorded() {
    let directory = project_path("tests/golden");
    let mut scripts = files_under(&directory, "sql");
    // The scripts in `passes` show the plan between two passes, so the crate itself runs them.
    scripts.retain(|script| !script.starts_with(directory.join("passes")));
    if let Some(name) = env::var_os("GOLDEN") {
        scripts.retain(|script| script.file_stem() == Some(&name));
    }
    assert!(!scripts.is_empty(), "no script is selected");
    let differences = scripts.iter().filter_map(|script| check(script)).join("\n");
    assert!(differences.is_empty(), "{differences}\nIf that is right, set INSTA_UPDATE=always");
}
