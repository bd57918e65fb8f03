//! The binary on a computer that is short of memory or threads, or whose user interrupts it.
#![cfg(unix)]

use std::fs;
use std::io::{BufRead, BufReader, Read};
use std::path::Path;
use std::process::{Command, Stdio};

use itertools::Itertools;

use crate::lab::{Lab, Ran, binary, joinlab};

const JOIN: &str = "SELECT count(*) FROM nation JOIN region USING (regionkey)";

/// Runs the script as on 64 cores, after this command of the system's shell.
fn after(command: &str, flags: &[&str], script: &str) -> Ran {
    let output = Command::new("sh")
        .args(["-c", &format!("{command}; exec \"$0\" \"$@\"")])
        .arg(binary().get_program())
        .args(["--output-format", "TSV", "--ignore-errors", "--execute", script])
        .args(flags)
        .env("RAYON_NUM_THREADS", "64")
        .output()
        .unwrap();
    let [stdout, stderr] = [output.stdout, output.stderr].map(|it| String::from_utf8(it).unwrap());
    Ran { status: output.status.code().expect(&stderr), stdout, stderr }
}

fn names_in(folder: &Path) -> Vec<String> {
    let entries = fs::read_dir(folder).unwrap();
    entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect()
}

#[cfg(target_os = "linux")]
#[test]
fn a_low_ulimit_gets_fewer_threads_and_a_lower_guard() {
    let script =
        format!("CREATE TABLE big AS SELECT orderkey FROM tpch.sf100000.orders; {JOIN}; {JOIN}");
    for limit in ["ulimit -v 500000", "ulimit -v 2000000", "ulimit -d 200000"] {
        let ran = after(limit, &[], &script);
        assert!(ran.stderr.contains("limit that ulimit leaves"), "{limit}: {ran:?}");
        assert_eq!((ran.status, ran.stdout.as_str()), (1, "25\n25\n"), "{limit}");
    }
}

#[cfg(target_os = "linux")]
#[test]
fn a_statement_that_asks_for_too_much_at_once_fails_alone() {
    let script = "CREATE TABLE kept AS SELECT 1 a;
        SELECT cardinality(a || a) FROM tpch.tiny.orders,
            (SELECT array_agg(custkey) a FROM tpch.sf1.customer) WHERE a[orderkey] > 0;
        TABLE kept";
    let ran = after("ulimit -d 1000000", &[], script);
    assert!(ran.stderr.contains("(EXCEEDED_HOST_MEMORY_LIMIT)"), "{}", ran.stderr);
    assert!(!ran.stderr.contains("panicked"), "{}", ran.stderr);
    assert_eq!(ran.stdout.lines().last(), Some("1"));
}

#[test]
fn one_huge_cell_does_not_pad_every_row() {
    let sql = "SELECT lpad(clerk, if(orderkey = 1, 1000000, 20), 'x') FROM tpch.tiny.orders";
    let ran = joinlab(&["--max-memory", "100MB"], sql);
    assert!(ran.stdout.ends_with("(15000 rows)\n"), "{}", ran.stderr);
    assert!(ran.stdout.len() < 50 << 20);
}

#[test]
fn the_few_rows_that_pass_a_filter_or_a_join_do_not_hold_the_strings_of_the_rest() {
    let join = "JOIN tpch.tiny.region ON orderkey % 5000 = regionkey * 5000 + 1";
    for thinning in ["WHERE orderkey % 5000 = 1", join] {
        let sql = format!("SELECT o.comment FROM tpch.sf4.orders o {thinning} ORDER BY 1");
        let ran = joinlab(&["--max-memory", "160MB"], &sql);
        assert!(ran.stdout.ends_with("(1200 rows)\n"), "{}", ran.stderr);
    }
}

#[test]
fn a_row_too_large_to_print_is_refused() {
    let row = (0..12).map(|_| "a").join(", ");
    let script = format!("SELECT {row} FROM (SELECT lpad('', 1000000, 'x') a); SELECT 1");
    let ran = joinlab(&["--max-memory", "50MB", "--ignore-errors"], script);
    assert!(ran.stderr.contains("EXCEEDED_HOST_MEMORY_LIMIT"), "{}", ran.stderr);
    assert!(ran.stdout.len() < 100 && ran.stdout.ends_with("(1 row)\n"));
}

#[test]
fn endless_input_is_refused() {
    let ran = joinlab(&[], format!("SELECT '{}'", "x".repeat(1 << 10)).repeat(17 << 10));
    assert!(ran.status == 1 && ran.stderr.contains("16MB without a ;"), "{}", ran.stderr);
    let error = Lab::new().error("IMPORT TABLE t FROM '/dev/zero'");
    assert_eq!(error.message(), "Cannot read /dev/zero: it is over 16MB");
}

#[test]
fn ctrl_c_stops_a_script_of_statements_too_short_to_notice_it() {
    let script = tempfile::NamedTempFile::new().unwrap();
    // Their status lines are more than a pipe holds, so the script cannot end unread.
    fs::write(&script, "USE tpch.tiny;".repeat(100_000)).unwrap();
    let mut child = binary().arg("-f").arg(script.path()).stderr(Stdio::piped()).spawn().unwrap();
    let mut lines = BufReader::new(child.stderr.take().unwrap()).lines();
    assert_eq!(lines.next().unwrap().unwrap(), "USE");
    Command::new("sh").args(["-c", &format!("kill -INT {}", child.id())]).status().unwrap();
    assert!(lines.count() < 90_000);
    assert!(matches!(child.wait().unwrap().code(), Some(1 | 130)));
}

#[test]
fn a_closed_pipe_hides_neither_an_earlier_failure_nor_the_report() {
    let folder = tempfile::tempdir().unwrap();
    let script = "SELECT nope; SELECT orderkey FROM tpch.tiny.lineitem";
    let mut command = binary();
    command.args(["--ignore-errors", "--execute", script, "--report", "page.html"]);
    command.current_dir(&folder).stdout(Stdio::piped()).stderr(Stdio::null());
    let mut child = command.spawn().unwrap();
    child.stdout.take().unwrap().read_exact(&mut [0; 100]).unwrap();
    assert_eq!(child.wait().unwrap().code(), Some(1));
    assert_eq!(names_in(folder.path()), ["page.html"]);
}

#[test]
fn a_report_that_cannot_be_written_whole_leaves_the_old_one() {
    let folder = tempfile::tempdir().unwrap();
    let page = folder.path().join("page.html");
    fs::write(&page, "old").unwrap();
    let ran = after("trap '' XFSZ; ulimit -f 1", &["--report", page.to_str().unwrap()], JOIN);
    assert!(ran.status == 1 && ran.stderr.contains("Cannot write the report"), "{ran:?}");
    assert_eq!(fs::read_to_string(page).unwrap(), "old");
    assert_eq!(names_in(folder.path()), ["page.html"]);
}
