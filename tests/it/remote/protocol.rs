//! The client against a server that is slow, busy, broken or not Trino at all.

use std::net::TcpListener;
use std::process::{Command, Stdio};
use std::thread;
use std::time::Duration;

use serde_json::{Value as Json, json};

use super::loopback::{HERE, Loopback, Reply, certificate_file};
use crate::lab::{Ran, binary};

/// A page with these rows of one bigint column, and these fields changed.
fn page(data: Json, changes: Json) -> Reply {
    let mut page =
        json!({"id": "q", "stats": {}, "columns": [{"name": "n", "type": "bigint"}], "data": data});
    page.as_object_mut().unwrap().extend(changes.as_object().unwrap().clone());
    Reply::Http(200, Vec::new(), page.to_string())
}

fn first_page() -> Reply {
    page(json!([[1]]), json!({"nextUri": format!("{HERE}/next")}))
}

fn last_page() -> Reply {
    page(json!([[2]]), json!({}))
}

fn status(code: u16, header: &str) -> Reply {
    Reply::Http(code, vec![header.to_owned()], String::new())
}

fn client(url: &str, sql: &str) -> Command {
    let mut command = binary();
    command.env_remove("TRINO_PASSWORD").env_remove("TRINO_ACCESS_TOKEN");
    command.args(["--server", url, "--user", "ann", "--execute", sql]);
    command
}

fn finish(command: &mut Command) -> Ran {
    let output = command.output().unwrap();
    let text = |bytes| String::from_utf8(bytes).unwrap();
    Ran {
        status: output.status.code().unwrap(),
        stdout: text(output.stdout),
        stderr: text(output.stderr),
    }
}

fn run(server: &Loopback, sql: &str) -> Ran {
    finish(&mut client(&server.url, sql))
}

#[track_caller]
fn assert_fails(ran: &Ran, cause: &str) {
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
fn a_statement_is_not_posted_twice_after_a_broken_connection() {
    let server = Loopback::replying([Reply::CutShort(String::new()), last_page()]);
    assert_fails(&run(&server, "INSERT INTO t VALUES 1"), "The connection to");
    assert_eq!(server.lines().len(), 1);
}

#[test]
fn a_server_that_is_down_is_named() {
    let address = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().to_string();
    assert_fails(&finish(&mut client(&address, "SELECT 1")), &format!("http://{address} failed"));
}

#[test]
fn the_session_follows_the_servers_headers() {
    let done = |headers: &[&str]| {
        let body = json!({"id": "q", "stats": {}, "updateType": "SET SESSION"});
        Reply::Http(
            200,
            headers.iter().map(|line| format!("X-Trino-{line}")).collect(),
            body.to_string(),
        )
    };
    let server = Loopback::replying([
        done(&["Set-Session: b=x%2Cy%3Dz", "Set-Schema: web", "Started-Transaction-Id: t1"]),
        done(&["Clear-Session: a", "Clear-Transaction-Id: true", "Added-Prepare: p=SELECT+1"]),
        done(&[]),
    ]);
    let mut command = client(&format!("{}/hive/sales", server.url), "one; two; three");
    assert_eq!(finish(command.args(["--session", "a=1,\r\nb: я"])).status, 0);
    let sent = |name| Vec::from_iter(server.requests().iter().map(|r| r.header(name).to_owned()));
    let a = "a=1%2C%0D%0Ab%3A+%D1%8F";
    assert_eq!(sent("x-trino-session"), [a, &format!("{a},b=x%2Cy%3Dz"), "b=x%2Cy%3Dz"]);
    assert_eq!(sent("x-trino-catalog"), ["hive"; 3]);
    assert_eq!(sent("x-trino-schema"), ["sales", "web", "web"]);
    assert_eq!(sent("x-trino-transaction-id"), ["NONE", "t1", "NONE"]);
    assert_eq!(sent("x-trino-prepared-statement"), ["", "", "p=SELECT+1"]);
    assert_eq!(sent("x-trino-user"), ["ann"; 3]);
}

#[test]
fn credentials_go_only_over_tls_that_is_trusted() {
    for (variable, sent) in
        [("TRINO_PASSWORD", "Basic YW5uOnNlY3JldA=="), ("TRINO_ACCESS_TOKEN", "Bearer secret")]
    {
        let plain = Loopback::replying([last_page()]);
        assert_fails(
            &finish(client(&plain.url, "SELECT 1").env(variable, "secret")),
            "only over TLS",
        );
        let secure = Loopback::replying_over_tls([first_page(), last_page()]);
        assert_fails(
            &finish(client(&secure.url, "SELECT 1").env(variable, "secret")),
            "certificate",
        );
        assert!(plain.lines().is_empty() && secure.lines().is_empty());

        let mut trusting = client(&secure.url, "SELECT 1");
        let certificate = certificate_file();
        let ran = finish(
            trusting.env(variable, "secret").arg("--truststore-path").arg(certificate.path()),
        );
        assert_eq!(ran.status, 0, "{ran:?}");
        assert_eq!(
            Vec::from_iter(secure.requests().iter().map(|r| r.header("authorization"))),
            [sent; 2]
        );
    }
}

#[test]
fn nothing_goes_to_a_server_that_was_not_named() {
    let other = Loopback::replying([last_page()]);
    let redirecting =
        Loopback::replying([status(307, &format!("Location: {}/v1/statement", other.url))]);
    assert_fails(&run(&redirecting, "SELECT 1"), "follows no redirect");
    let forwarding =
        Loopback::replying([page(Json::Null, json!({"nextUri": format!("{}/next", other.url)}))]);
    assert_fails(&run(&forwarding, "SELECT 1"), "only to the server named");
    assert!(other.lines().is_empty());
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
fn ctrl_c_cancels_on_the_server_while_it_is_silent() {
    let server = Loopback::replying([first_page(), Reply::Silence, status(204, "X-Any: 1")]);
    let mut command = client(&server.url, "SELECT 1");
    let mut child = command.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
    while server.lines().len() < 2 && child.try_wait().unwrap().is_none() {
        thread::sleep(Duration::from_millis(20));
    }
    Command::new("sh").args(["-c", &format!("kill -INT {}", child.id())]).status().unwrap();
    assert!(!child.wait().unwrap().success());
    assert_eq!(server.lines(), ["POST /v1/statement", "GET /next", "DELETE /next"]);
}
