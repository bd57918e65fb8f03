//! DIAGNOSE with `--server`, which answers with a record that a real Trino gave.

use serde_json::{Value as Json, json};

use super::loopback::{Loopback, Reply};
use crate::lab::{Ran, joinlab, unwrapped};

const ID: &str = "20240501_101500_00042_abcde";
const RECORD: &str = include_str!("../../data/printed/broadcast-record.json");

fn ok(body: impl ToString) -> Reply {
    Reply::Http(200, Vec::new(), body.to_string())
}

fn withheld() -> Reply {
    Reply::Http(410, Vec::new(), String::new())
}

/// The reply to a statement that fails with the record's message.
fn failure(name: &str) -> Reply {
    let message = &RECORD.parse::<Json>().unwrap()["failureInfo"]["message"];
    ok(json!({"id": ID, "stats": {}, "error": {"errorName": name, "message": message}}))
}

fn run(server: &Loopback, args: &[&str]) -> Ran {
    joinlab(&[&["--server", &server.url], args].concat(), "")
}

#[test]
fn a_query_is_diagnosed_by_its_id() {
    let (quoted, bare) = (format!("DIAGNOSE '{ID}'"), format!("diagnose {ID};"));
    for args in [["diagnose", ID], ["--execute", &quoted], ["--execute", &bare]] {
        let server = Loopback::replying([ok(RECORD)]);
        let ran = run(&server, &args);
        assert!(unwrapped(&ran.stdout).contains("the build side of join 1, customer"), "{ran:?}");
        assert_eq!(server.lines(), [format!("GET /v1/query/{ID}")]);
    }
    let forgotten = run(&Loopback::replying([withheld()]), &["diagnose", ID]);
    assert!(forgotten.status == 1 && forgotten.stderr.contains("recent queries"), "{forgotten:?}");
    assert!(joinlab(&["diagnose", ID], "").stderr.contains("connect with --server"));
}

#[test]
fn a_query_that_runs_out_of_memory_is_diagnosed_at_once() {
    for (record, said) in [
        (ok(RECORD), "the build side of join 1, customer"),
        (withheld(), "does not tell which join"),
    ] {
        let server = Loopback::replying([failure("EXCEEDED_LOCAL_MEMORY_LIMIT"), record]);
        let ran = run(&server, &["--execute", "SELECT 1"]);
        assert!(ran.status == 1 && ran.stderr.contains("EXCEEDED_LOCAL_MEMORY_LIMIT"), "{ran:?}");
        assert!(unwrapped(&ran.stderr).contains(said), "{ran:?}");
    }
    let server = Loopback::replying([failure("DIVISION_BY_ZERO")]);
    assert!(!run(&server, &["--execute", "SELECT 1"]).stderr.contains("Verdict"));
    assert_eq!(server.lines().len(), 1);
}
