//! `-- expect-that`, and scripts in several files.

use crate::lab::{Q, Ran, joinlab};

fn run(script: &str) -> Ran {
    joinlab(&["--scale", "0.01", "--catalog", "tpch"], script)
}

#[test]
fn a_guard_holds_or_fails_before_a_query_a_plan_or_a_forecast() {
    for statement in ["", "EXPLAIN", "EXPLAIN WHY", "EXPLAIN ANALYZE", "FORECAST", "COMPARE"] {
        let guards = "-- expect-that peak_worker_bytes < 2MB\n-- expect-that distribution = REPLICATED\n\
                      -- expect-that status = OK\n-- expect-that cluster_ms<=1000\n";
        let held = run(&format!("{guards}{statement} {Q}; SELECT 'went on'"));
        assert_eq!(held.status, 0, "{statement}: {}", held.stderr);

        let broken = run(&format!(
            "-- expect-that network_bytes < 100kB\n{statement} {Q}; SELECT 'went on'"
        ));
        assert!(broken.status == 1 && !broken.stdout.contains("went on"), "{statement}");
        assert!(
            broken.stderr.contains("network_bytes < 100kB, but network_bytes is 18"),
            "{}",
            broken.stderr
        );
    }
}

#[test]
fn it_is_about_the_sessions_own_distribution_under_every_swept_value() {
    let guarded = |before: &str, sweep: &str| {
        run(&format!("{before}\n-- expect-that distribution = REPLICATED\nFORECAST {sweep} {Q}"))
            .status
    };
    assert_eq!(guarded("SET SESSION join_distribution_type = 'partitioned';", ""), 1);
    assert_eq!(guarded("", "(worker_count IN (2, 4))"), 0);
    assert_eq!(guarded("", "(worker_count IN (2, 64))"), 1);
}

#[test]
fn what_is_unknown_fails() {
    for script in [
        format!("USE memory.default;\n-- expect-that peak_worker_bytes < 2GB\nEXPLAIN {Q}"),
        "-- expect-that distribution <> PARTITIONED\nSELECT count(*) FROM nation".to_owned(),
        "-- expect-that rows > 0\nSHOW TABLES".to_owned(),
    ] {
        let ran = run(&script);
        assert!(ran.status == 1 && ran.stderr.contains("is not known"), "{script}\n{}", ran.stderr);
    }
}

#[test]
fn a_guard_that_cannot_be_read_is_never_skipped() {
    for (guard, complaint) in [
        ("expect-that peak_bytes < 2GB", "The figures are peak_worker_bytes"),
        ("expect-that peak_worker_bytes under 2GB", "a figure, a sign and a value"),
        ("expect-that peak_worker_bytes < 2gigs", "Unknown unit"),
        ("expect-that cluster_ms < NaN", "plain number"),
        ("expect-that distribution < REPLICATED", "= or <>"),
        ("expect-that distribution <> HASH", "REPLICATED or PARTITIONED"),
        ("EXPECT_THAT: rows = 2", "but rows is 1"),
    ] {
        let ran = run(&format!("-- {guard}\r\n{Q}"));
        assert!(ran.status == 1 && ran.stderr.contains(complaint), "{guard}\n{}", ran.stderr);
    }
    let trailing = run(&format!("{Q}; -- expect-that rows = 1\n"));
    assert!(
        trailing.status == 1 && trailing.stderr.contains("none follows"),
        "{}",
        trailing.stderr
    );
}

#[test]
fn files_run_in_turn_in_one_session() {
    let folder = tempfile::tempdir().unwrap();
    let file = |name: &str, text: &str| {
        let path = folder.path().join(name);
        std::fs::write(&path, text).unwrap();
        path.display().to_string()
    };
    let (setup, wrong) =
        (file("setup", "USE tpch.tiny -- no semicolon"), file("wrong", "SELECT nope"));
    let query = file("query", "SELECT count(*) FROM orders");
    let run = |args: &[&str]| {
        let ran = joinlab(args, "");
        (ran.status, ran.stdout.contains("15000\n") || ran.stdout.contains("15000 "))
    };
    assert_eq!(run(&["-f", &setup, "-f", &query]), (0, true));
    assert_eq!(run(&["-f", &setup, "-f", &wrong, "-f", &query]), (1, false));
    assert_eq!(run(&["--ignore-errors", "-f", &setup, "-f", &wrong, "-f", &query]), (1, true));
    assert_eq!(run(&["-f", &setup, "-f", &query, "-f", "missing.sql"]), (1, false));
}
