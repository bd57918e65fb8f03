//! The client against a server that is slow, busy, broken or not Trino at all.

use std::io::Write;
use std::net::TcpListener;
use std::process::{Command, Stdio};
use std::thread;
use std::time::Duration;

use flate2::Compression;
use flate2::write::GzEncoder;
use serde_json::{Value as Json, json};

use super::loopback::{HERE, Loopback, Reply};
use crate::lab::{Ran, binary};

/// A page with these rows of one bigint column, and these fields changed.
pub fn page(data: Json, changes: Json) -> Reply {
    let mut page =
        json!({"id": "q", "stats": {}, "columns": [{"name": "n", "type": "bigint"}], "data": data});
    page.as_object_mut().unwrap().extend(changes.as_object().unwrap().clone());
    Reply::Http(200, Vec::new(), page.to_string())
}

pub fn first_page() -> Reply {
    page(json!([[1]]), json!({"nextUri": format!("{HERE}/next")}))
}

pub fn last_page() -> Reply {
    page(json!([[2]]), json!({}))
}

/// The reply to a statement that changes the session by these headers.
fn done(headers: &[&str]) -> Reply {
    let body = json!({"id": "q", "stats": {}, "updateType": "SET SESSION"});
    Reply::Http(200, headers.iter().map(|it| format!("X-Trino-{it}")).collect(), body.to_string())
}

pub fn status(code: u16, header: &str) -> Reply {
    Reply::Http(code, vec![header.to_owned()], String::new())
}

pub fn client(url: &str, sql: &str) -> Command {
    let mut command = binary();
    command.args(["--server", url, "--user", "ann", "--execute", sql]);
    command
}

pub fn finish(command: &mut Command) -> Ran {
    let output = command.output().unwrap();
    let text = |bytes| String::from_utf8(bytes).unwrap();
    Ran {
        status: output.status.code().unwrap(),
        stdout: text(output.stdout),
        stderr: text(output.stderr),
    }
}

pub fn run(server: &Loopback, sql: &str) -> Ran {
    finish(&mut client(&server.url, sql))
}

#[track_caller]
pub fn assert_succeeds(command: &mut Command) -> Ran {
    let ran = finish(command);
    assert_eq!(ran.status, 0, "{ran:?}");
    ran
}

#[track_caller]
pub fn assert_fails(ran: &Ran, cause: &str) {
    assert!(ran.status != 0 && ran.stderr.contains(cause), "{cause}: {ran:?}");
    assert!(!ran.stdout.contains(" row"), "a footer makes a result look whole: {ran:?}");
}

#[test]
fn a_busy_server_is_asked_again_and_no_row_is_lost_or_doubled() {
    let server = Loopback::replying([
        status(503, "X-Any: 1"),
        first_page(),
        status(429, "Retry-After: 0"),
        status(502, "X-Any: 1"),
        Reply::CutShort("{".to_owned()),
        last_page(),
    ]);
    let ran = finish(client(&server.url, "SELECT\u{a0}'\u{a0}'").args(["--output-format", "CSV"]));
    assert_eq!((ran.status, ran.stdout.as_str()), (0, "\"1\"\n\"2\"\n"), "{ran:?}");
    assert_eq!(server.lines()[1..3], ["POST /v1/statement", "GET /next"]);
    assert_eq!(server.requests()[1].body, "SELECT '\u{a0}'");
}

#[test]
fn a_result_that_breaks_off_is_a_failure() {
    let error = json!({"errorName": "EXCEEDED_TIME_LIMIT", "message": "too slow"});
    let body = |text: &str| Reply::Http(200, Vec::new(), text.to_owned());
    for (reply, cause) in [
        (page(Json::Null, json!({"error": error})), "(EXCEEDED_TIME_LIMIT): too slow"),
        (Reply::CutShort("{\"id\":".to_owned()), "The connection to"),
        (Reply::Silence, "did not answer within"),
        (status(503, "X-Any: 1"), "answered 503"),
        (status(429, "Retry-After: 3600"), "answered 429"),
        (status(410, "X-Any: 1"), "answered 410"),
        (body("<html>Sign in</html>"), "<html>Sign in"),
        (body(""), "not Trino's protocol"),
        (body("{}"), "not Trino's protocol"),
        (page(json!([[1, 2]]), json!({})), "does not match the result's columns"),
        (page(json!([["one"]]), json!({})), "is no bigint"),
        (page(json!({"segments": []}), json!({})), "not Trino's protocol"),
        (page(Json::Null, json!({"id": "other"})), "another query"),
        (page(Json::Null, json!({"stats": {"state": "FAILED"}})), "neither a result nor an error"),
    ] {
        let server = Loopback::replying([first_page(), reply]);
        assert_fails(
            &finish(client(&server.url, "SELECT 1").args(["--client-request-timeout", "1s"])),
            cause,
        );
    }
}

#[test]
fn an_outage_is_ridden_out_and_only_one_query_is_started() {
    let mut replies = vec![Reply::HangUp, Reply::CutShort(String::new()), first_page()];
    replies.extend([vec![Reply::HangUp; 5], vec![last_page()]].concat());
    let server = Loopback::replying(replies);
    let ran = assert_succeeds(client(&server.url, "SELECT 1").args(["--output-format", "TSV"]));
    assert_eq!(ran.stdout, "1\n2\n");
    assert_eq!(server.lines(), [["POST /v1/statement"; 3].as_slice(), &["GET /next"; 6]].concat());
}

#[test]
fn replies_are_compressed_unless_that_is_turned_off() {
    let Reply::Http(_, _, body) = last_page() else { unreachable!() };
    let mut packed = GzEncoder::new(Vec::new(), Compression::fast());
    packed.write_all(body.as_bytes()).unwrap();
    let packed = packed.finish().unwrap();
    let cut = packed[..packed.len() / 2].to_vec();
    let server = Loopback::replying([Reply::Packed(packed), last_page(), Reply::Packed(cut)]);
    assert!(run(&server, "SELECT 1").stdout.contains("(1 row)"));
    assert_succeeds(client(&server.url, "SELECT 1").arg("--disable-compression"));
    assert_eq!(server.sent("accept-encoding"), ["gzip", ""]);
    let mut impatient = client(&server.url, "SELECT 1");
    assert_fails(&finish(impatient.args(["--client-request-timeout", "1s"])), "The connection to");
}

#[test]
fn another_user_does_not_get_the_first_ones_roles() {
    let server = Loopback::replying([
        done(&["Set-Role: hive=ROLE%7Badmin%7D"]),
        done(&["Set-Authorization-User: bob", "Set-Original-Roles: ALL"]),
        done(&["Set-Role: hive=ALL"]),
        done(&["Reset-Authorization-User: true"]),
    ]);
    assert_succeeds(&mut client(&server.url, "a; b; c; d; e"));
    assert_eq!(server.sent("x-trino-user"), ["ann", "ann", "bob", "bob", "ann"]);
    assert_eq!(server.sent("x-trino-role"), ["", "hive=ROLE%7Badmin%7D", "", "hive=ALL", ""]);
    assert_eq!(server.sent("x-trino-original-roles"), ["", "", "ALL", "ALL", ""]);
}

#[test]
fn binary_keys_of_a_map_print_in_hex() {
    let binary = json!({"kind": "TYPE", "value": {"rawType": "varbinary"}});
    let signature = json!({"rawType": "map", "arguments": [binary, binary]});
    let column =
        json!({"name": "m", "type": "map(varbinary, varbinary)", "typeSignature": signature});
    let server =
        Loopback::replying([page(json!([[{"AP8=": "AQ=="}]]), json!({"columns": [column]}))]);
    assert!(run(&server, "SELECT m").stdout.contains("{00 ff=01}"));
}

#[test]
fn a_server_that_is_down_is_named() {
    let address = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().to_string();
    let mut command = client(&address, "SELECT 1");
    assert_fails(
        &finish(command.args(["--client-request-timeout", "1s"])),
        &format!("http://{address} failed"),
    );
}

#[test]
fn the_session_follows_the_servers_headers() {
    let server = Loopback::replying([
        done(&["Set-Session: b=x%2Cy%3Dz", "Set-Schema: web", "Started-Transaction-Id: t1"]),
        done(&["Clear-Session: a", "Clear-Transaction-Id: true", "Added-Prepare: p=SELECT+1"]),
        done(&[]),
    ]);
    let mut command = client(&format!("{}/hive/sales", server.url), "one; two; three");
    assert_eq!(finish(command.args(["--session", "a=1,\r\nb: я"])).status, 0);
    let sent = |name| server.sent(name);
    let a = "a=1%2C%0D%0Ab%3A+%D1%8F";
    assert_eq!(sent("x-trino-session"), [a, &format!("{a},b=x%2Cy%3Dz"), "b=x%2Cy%3Dz"]);
    assert_eq!(sent("x-trino-catalog"), ["hive"; 3]);
    assert_eq!(sent("x-trino-schema"), ["sales", "web", "web"]);
    assert_eq!(sent("x-trino-transaction-id"), ["NONE", "t1", "NONE"]);
    assert_eq!(sent("x-trino-prepared-statement"), ["", "", "p=SELECT+1"]);
    assert_eq!(sent("x-trino-user"), ["ann"; 3]);
}

#[test]
fn what_needs_the_simulator_says_so_and_sends_nothing() {
    let server = Loopback::replying([last_page()]);
    for sql in [
        "SET SESSION worker_count = 8",
        "COMPARE (worker_count IN (2, 8)) SELECT 1",
        "CALL system.set_stats(schema_name => 's', table_name => 't', row_count => 1)",
        "IMPORT TABLE t FROM 'saved.txt'",
    ] {
        assert_fails(&run(&server, sql), "needs the simulator");
    }
    assert_fails(&run(&server, "COMPARE DROP TABLE t"), "Query failed");
    assert!(server.lines().is_empty());
}

#[cfg(unix)]
#[test]
fn a_signal_cancels_on_the_server_while_it_is_silent() {
    for (prelude, signals, code) in [
        ("", &["INT"][..], 1),
        ("", &["TERM"], 143),
        ("", &["HUP"], 129),
        // As under nohup.
        ("trap '' HUP;", &["HUP", "TERM"], 143),
    ] {
        let server = Loopback::replying([first_page(), Reply::Silence, status(204, "X-Any: 1")]);
        let joinlab = client(&server.url, "SELECT 1; SELECT 2");
        let mut command = Command::new("sh");
        command.args(["-c", &format!("{prelude} exec \"$0\" \"$@\" --ignore-errors")]);
        command.arg(joinlab.get_program()).args(joinlab.get_args());
        let mut child = command.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
        while server.lines().len() < 2 && child.try_wait().unwrap().is_none() {
            thread::sleep(Duration::from_millis(20));
        }
        for signal in signals {
            let kill = format!("kill -{signal} {}", child.id());
            Command::new("sh").args(["-c", &kill]).status().unwrap();
        }
        assert_eq!(child.wait().unwrap().code(), Some(code), "{signals:?}");
        assert_eq!(server.lines(), ["POST /v1/statement", "GET /next", "DELETE /next"]);
    }
}
