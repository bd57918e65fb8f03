//! The binary in batch: flags, exit statuses, the two streams, and scripts as people save them.

use std::io::{BufRead, BufReader, Read, Write};
use std::process::Stdio;

use crate::lab::{Ran, binary, joinlab};

fn run(script: impl AsRef<[u8]>) -> Ran {
    joinlab(&["--output-format", "TSV"], script)
}

/// Runs the bytes with `-f`.
fn run_file(script: &[u8]) -> Ran {
    let mut file = tempfile::NamedTempFile::new().unwrap();
    file.write_all(script).unwrap();
    joinlab(&["--output-format", "TSV", "-f", file.path().to_str().unwrap()], "")
}

#[test]
fn rows_go_to_standard_output_and_status_lines_to_standard_error() {
    let script = "CREATE TABLE t AS SELECT 7 AS x; SET SESSION worker_count = 2; TABLE t";
    let ran = joinlab(&["--output-format", "JSON", "--execute", script], "");
    assert_eq!(ran.stdout, "{\"rows\":1}\n{\"x\":7}\n");
    assert_eq!(ran.stderr, "CREATE TABLE: 1 row\nSET SESSION\n");
    assert_eq!(ran.status, 0);
}

#[test]
fn a_failure_shows_its_place_and_ends_the_script() {
    let script = "SELECT 1;\n-- a comment\nSELECT 'я',\n  'я', nme FROM nation; SELECT 2";
    let ran = run(script);
    assert_eq!((ran.status, ran.stdout.as_str()), (1, "1\n"));
    let expected = "Query failed (COLUMN_NOT_FOUND): line 2:8: Column 'nme' cannot be resolved. \
                    Did you mean 'name'?\nLINE 2:   'я', nme FROM nation\n               ^\n\n";
    assert_eq!(ran.stderr, expected);

    let ran = joinlab(&["--output-format", "TSV", "--ignore-errors"], script);
    assert_eq!((ran.status, ran.stdout.as_str()), (1, "1\n2\n"));
}

#[test]
fn a_failed_query_leaves_no_header_or_footer() {
    for format in ["ALIGNED", "CSV_HEADER"] {
        let ran = joinlab(&["--output-format", format], "SELECT 1 / (regionkey - 2) FROM region");
        assert_eq!(ran.status, 1);
        assert!(!ran.stdout.contains("rows)"), "{}", ran.stdout);
    }
}

#[test]
fn an_expected_error_must_happen_and_be_the_one_named() {
    let expecting = |sql| run(format!("-- expect-error DIVISION_BY_ZERO\n{sql};\nSELECT 2"));
    let ran = expecting("SELECT 1 / 0");
    assert_eq!((ran.status, ran.stdout.as_str()), (0, "2\n"));
    assert!(ran.stderr.contains("DIVISION_BY_ZERO"));

    let ran = expecting("SELECT 1");
    assert_eq!((ran.status, ran.stdout.as_str()), (1, "1\n"));
    assert!(ran.stderr.contains("but the statement succeeded"));
    assert_eq!(expecting("SELECT x").status, 1);
}

#[test]
fn flags_set_up_the_session() {
    let flags =
        ["--catalog", "TPCH", "--schema", "sf1", "--workers", "7", "--output-format", "tsv"];
    let flags = [&flags[..], &["--session", "join_distribution_type=BROADCAST"]].concat();
    let script = "SELECT current_catalog, current_schema; \
                  SHOW SESSION LIKE 'worker_count'; SHOW SESSION LIKE 'join_d%'";
    let ran = joinlab(&flags, script);
    let starts: Vec<_> =
        ran.stdout.lines().map(|l| l.split('\t').take(2).collect::<Vec<_>>()).collect();
    assert_eq!(
        starts,
        [["tpch", "sf1"], ["worker_count", "7"], ["join_distribution_type", "BROADCAST"]]
    );
    let scaled =
        joinlab(&["--scale", "0.01", "--output-format", "TSV"], "SELECT count(*) FROM part");
    assert_eq!(scaled.stdout, "2000\n");
}

#[test]
fn malformed_flags_exit_with_2_and_refused_settings_with_1() {
    for flags in [
        &["--output-format", "XML"][..],
        &["--workers", "0"],
        &["--session", "worker_count"],
        &["--max-memory", "lots"],
        &["--execute", "SELECT 1", "-f", "a.sql"],
    ] {
        assert_eq!(joinlab(flags, "").status, 2, "{flags:?}");
    }
    let ran = joinlab(&["--session", "worker_cont=2"], "SELECT 1");
    assert_eq!((ran.status, ran.stdout.as_str()), (1, ""));
    assert!(ran.stderr.contains("Did you mean 'worker_count'?"));
    assert!(joinlab(&["-f", "no-such.sql"], "").stderr.contains("Cannot read no-such.sql"));
}

#[test]
fn echo_prints_each_statement_as_the_prompt_would() {
    let ran = joinlab(&["--echo", "--output-format", "TSV"], "USE tpch.tiny; SELECT\n1");
    assert_eq!(
        ran.stdout,
        "joinlab:default> USE tpch.tiny;\njoinlab:tiny> SELECT\n           -> 1;\n1\n"
    );
}

#[test]
fn a_script_may_have_a_bom_crlf_cyrillic_and_non_breaking_spaces() {
    let script = "\u{feff}-- запрос; первый\r\nSELECT\u{a0}'а;б' /* ; */;\r\n\r\nSELECT 'x\r\ny'\r\n-- конец";
    for ran in [run(script), run_file(script.as_bytes())] {
        assert_eq!((ran.status, ran.stdout.as_str()), (0, "а;б\nx\\ny\n"), "{}", ran.stderr);
    }
}

#[test]
fn other_encodings_and_typographic_quotes_are_named() {
    let utf16: Vec<u8> = "SELECT 1;".encode_utf16().flat_map(u16::to_le_bytes).collect();
    for (script, cause) in [
        (&b"SELECT 1;\nSELECT '\xe4\xe0';"[..], "not UTF-8: line 2"),
        (&b"SELECT 1 -- \xd0"[..], "not UTF-8: line 1"),
        (&utf16, "UTF-16"),
        ("SELECT ‘a’".as_bytes(), "ypographic"),
    ] {
        for ran in [run(script), run_file(script)] {
            assert_eq!((ran.status, ran.stdout.as_str()), (1, ""));
            assert!(ran.stderr.contains(cause), "{}", ran.stderr);
        }
    }
}

#[test]
fn piped_statements_are_answered_as_they_arrive() {
    let mut command = binary();
    command.args(["--output-format", "TSV"]).stdin(Stdio::piped()).stdout(Stdio::piped());
    let mut child = command.spawn().unwrap();
    let mut answers = BufReader::new(child.stdout.take().unwrap()).lines();
    for number in ["1", "2"] {
        write!(child.stdin.as_mut().unwrap(), "SELECT {number};").unwrap();
        assert_eq!(answers.next().unwrap().unwrap(), number);
    }
    assert!(child.wait().unwrap().success());
}

#[test]
fn a_closed_pipe_stops_the_query_quietly() {
    let mut command = binary();
    command.args(["--execute", "SELECT orderkey FROM tpch.sf100000.orders"]);
    let mut child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    child.stdout.take().unwrap().read_exact(&mut [0; 100]).unwrap();
    let output = child.wait_with_output().unwrap();
    assert_eq!((output.status.code(), output.stderr.as_slice()), (Some(0), &b""[..]));
}

#[test]
fn a_runaway_write_meets_the_host_guard_and_the_session_lives() {
    let script = "CREATE TABLE big AS SELECT orderkey FROM tpch.sf100000.orders; \
                  SHOW TABLES LIKE 'big'; SELECT count(*) FROM nation";
    let flags = ["--max-memory", "30MB", "--ignore-errors", "--output-format", "TSV"];
    let ran = joinlab(&flags, script);
    assert!(ran.stderr.contains("EXCEEDED_HOST_MEMORY_LIMIT"), "{}", ran.stderr);
    assert_eq!(ran.stdout, "25\n");
}

#[test]
fn a_report_is_about_the_last_query_that_read_a_table() {
    let folder = tempfile::tempdir().unwrap();
    let page = folder.path().join("page.html");
    let flags = ["--catalog", "tpch", "--report", page.to_str().unwrap()];
    assert_eq!(joinlab(&flags, "SELECT 1").status, 1);
    assert!(!page.exists());
    let script = "SELECT count(*) AS pairs FROM nation JOIN region USING (regionkey); SELECT 1";
    assert_eq!(joinlab(&flags, script).status, 0);
    assert!(std::fs::read_to_string(page).unwrap().contains("AS pairs"));
}

#[test]
fn shell_completions_know_the_flags() {
    assert!(joinlab(&["completions", "bash"], "").stdout.contains("--output-format"));
}

#[test]
fn utf16_with_its_mark_is_read_as_windows_powershell_writes_it() {
    let units = || "\u{feff}SELECT 'я😀';\r\n".encode_utf16();
    for bytes in [u16::to_le_bytes, u16::to_be_bytes] {
        let text: Vec<u8> = units().flat_map(bytes).collect();
        assert_eq!(joinlab(&["--output-format", "TSV"], &text).stdout, "я😀\n");
        assert!(joinlab(&[], &text[..21]).stderr.contains("damaged UTF-16"));
    }
}
