//! A lesson's tasks: marking answers with `joinlab check`, and handing a lesson out.

use std::fs;

use joinlab::frontend::{LESSONS, Lesson};

use crate::lab::{Ran, joinlab};

const JOIN: &str =
    "SELECT count(*), sum(o.totalprice) FROM orders o JOIN customer c ON o.custkey = c.custkey";

fn lesson(directives: &str) -> String {
    format!(
        "-- A title\n\nUSE tpch.tiny; SET SESSION join_distribution_type = 'PARTITIONED';\n\
         -- task-hint\n-- A hint.\n\n-- task-query light\n{directives}\n\
         -- expect-that network_bytes < 100kB\n{JOIN};\n\
         -- task-solution\n-- The secret.\nRESET SESSION join_distribution_type;\n\
         -- task-solution\n{JOIN};"
    )
}

/// Runs `joinlab check` on a lesson's text or name, and on one file for each answer.
fn check<T: AsRef<[u8]>>(lesson: &str, answers: &[T], flags: &[&str]) -> Ran {
    let folder = tempfile::tempdir().unwrap();
    let save = |name: String, text: &[u8]| {
        let path = folder.path().join(name).display().to_string();
        fs::write(&path, text).unwrap();
        path
    };
    let is_text = lesson.contains(' ');
    let lesson = if is_text { save("lesson.sql".into(), lesson.as_bytes()) } else { lesson.into() };
    let files = answers.iter().enumerate().map(|(at, it)| save(format!("{at}.sql"), it.as_ref()));
    let files: Vec<_> = files.collect();
    let files = files.iter().map(String::as_str);
    let args: Vec<_> =
        ["check", &lesson, "--output-format", "TSV"].into_iter().chain(files).collect();
    joinlab(&[&args, flags].concat(), "")
}

/// Each answer's reason, which is empty if it passes.
fn reasons<T: AsRef<[u8]>>(lesson: &str, answers: &[T], flags: &[&str]) -> Vec<String> {
    let ran = check(lesson, answers, flags);
    assert_eq!(ran.status, 0, "{ran:?}");
    let reason = |line: &str| {
        let cells: Vec<_> = line.split('\t').collect();
        assert_eq!(cells[2] == "true", cells[3].is_empty(), "{line}");
        cells[3].to_owned()
    };
    ran.stdout.lines().map(reason).collect()
}

#[test]
fn every_built_in_lesson_ends_with_a_task_that_its_own_query_fails() {
    for (name, script) in LESSONS {
        let lesson = Lesson::parse(script).unwrap();
        let task = lesson.steps.last().and_then(|step| step.task.as_ref()).expect(name);
        assert!(
            !task.hints().is_empty() && !task.solution.is_empty() && lesson.warnings.is_empty()
        );
        let reason = &reasons(name, &[&task.query], &[])[0];
        assert!(
            reason.starts_with("Expected that") || reason.contains("MEMORY_LIMIT"),
            "{name}: {reason}"
        );
    }
}

#[test]
fn an_answer_must_meet_the_conditions_with_the_same_rows_on_the_same_cluster() {
    let broadcast = "SET SESSION join_distribution_type = 'BROADCAST';";
    let cases = [
        (format!("SELECT nope; {broadcast} EXPLAIN {JOIN}; {JOIN}"), ""),
        (format!("WITH SESSION join_distribution_type = 'BROADCAST' {JOIN}"), ""),
        (JOIN.to_owned(), "Expected that network_bytes < 100kB, but network_bytes is 2"),
        (format!("{broadcast} {JOIN} WHERE o.orderkey > 1"), "The rows are not those"),
        (
            format!("{broadcast} {JOIN} GROUP BY c.nationkey"),
            "The number of rows is 25, and should be 1",
        ),
        (
            "SELECT count(*), sum(totalprice) FROM orders".into(),
            "The query does not read tiny.customer",
        ),
        (
            format!("SET SESSION worker_count = 1; {JOIN}"),
            "This task does not let you change worker_count",
        ),
        (
            format!("WITH SESSION worker_count = 1 {JOIN}"),
            "This task does not let you change worker_count",
        ),
        (
            format!("CREATE TABLE memory.default.t AS {JOIN}; TABLE memory.default.t"),
            "This task does not let you make",
        ),
        (format!("DIAGNOSE 'Cargo.toml'; {JOIN}"), "An answer may not use files"),
        ("SELECT nope FROM orders".into(), "A statement failed (COLUMN_NOT_FOUND)"),
        (broadcast.into(), "The answer has no query"),
        (format!("-- task-answer other\n{JOIN}"), "The file has no '-- task-answer light'"),
        (format!("-- joinlab work, version 2\n{JOIN}"), "The work is of version 2"),
    ];
    let (answers, expected): (Vec<_>, Vec<_>) = cases.into_iter().unzip();
    let reasons = reasons(&lesson(""), &answers, &[]);
    assert_eq!(reasons.len(), expected.len());
    for (reason, expected) in reasons.iter().zip(expected) {
        assert!(
            reason.starts_with(expected) && reason.is_empty() == expected.is_empty(),
            "{reason}"
        );
    }
}

#[test]
fn a_task_may_allow_or_lock_more() {
    let answers = [
        format!("SET SESSION worker_count = 2; RESET SESSION join_distribution_type; {JOIN}"),
        "CREATE TABLE memory.default.t AS SELECT count(*) n, sum(totalprice) s FROM orders; TABLE memory.default.t".into(),
    ];
    assert_eq!(reasons(&lesson("-- task-allows worker_count, tables"), &answers, &[]), ["", ""]);
    let locked = lesson("-- task-allows worker_count\n-- task-locks join_distribution_type");
    assert!(reasons(&locked, &answers[..1], &[])[0].ends_with("change join_distribution_type"));
    let ran = check(&lesson("-- task-allows workers"), &answers, &[]);
    assert!(ran.status == 1 && ran.stderr.contains("workers"), "{ran:?}");
}

#[test]
fn an_answer_that_runs_too_long_is_stopped_and_the_next_is_marked() {
    let good = format!("RESET SESSION join_distribution_type; {JOIN}");
    let answers = ["SELECT sum(orderkey) FROM tpch.sf100000.orders", &good];
    assert_eq!(
        reasons(&lesson(""), &answers, &["--time-limit", "3"]),
        ["It ran for longer than 3 s", ""]
    );
}

#[test]
fn work_of_version_1_is_read_as_windows_saves_it() {
    let work = format!(
        "\u{feff}-- joinlab work, version 1\r\n\r\n-- Task-Answer LIGHT\r\n\
         RESET SESSION join_distribution_type;\r\n{JOIN};\r\n"
    );
    let wide = work.encode_utf16().flat_map(u16::to_le_bytes).collect();
    assert_eq!(reasons(&lesson(""), &[work.into_bytes(), wide], &[]), ["", ""]);
}

#[test]
fn a_handout_has_the_hints_and_marks_alike_but_has_no_solution() {
    let handout = joinlab(&["lesson", "skew", "--handout"], "").stdout;
    assert!(
        handout.contains("task-hint")
            && !handout.contains("coalesce")
            && !handout.contains("task-solution")
    );
    let whole = Lesson::parse(LESSONS[5].1).unwrap();
    let solution = &whole.tasks().next().unwrap().1.solution[0].sql;
    assert_eq!(reasons(&handout, &[solution], &[]), [""]);
    assert_eq!(Lesson::parse(&handout).unwrap().steps.len(), whole.steps.len());
}

#[test]
fn a_mistyped_directive_is_pointed_out_and_a_newer_format_is_refused() {
    let warnings = |text| Lesson::parse(text).unwrap().warnings;
    assert_eq!(
        warnings(
            "-- expect_error X\n-- predcit build\n-- Predict what happens.\n-- task: go on\nSELECT 1"
        ),
        [
            "'-- expect_error' is shown as prose. Did you mean '-- expect-error'?",
            "'-- predcit' is shown as prose. Did you mean '-- predict'?"
        ]
    );
    let refusal = Lesson::parse("-- lesson-format 3\nSELECT 1").err().unwrap();
    assert!(refusal.message().contains("needs a newer joinlab"));
}
