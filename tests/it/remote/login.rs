//! Passwords, tokens and the login through the browser.

use std::process::Command;

use serde_json::{Value as Json, json};

use super::loopback::{HERE, Loopback, Reply, certificate_file};
use super::protocol::{
    assert_fails, assert_succeeds, client, finish, first_page, last_page, status,
};
use crate::lab::binary;

fn challenge(has_page: bool) -> Reply {
    let page =
        if has_page { format!("x_redirect_server=\"{HERE}/page\", ") } else { String::new() };
    status(401, &format!("WWW-Authenticate: Bearer {page}x_token_server=\"{HERE}/token\""))
}

fn poll(reply: Json) -> Reply {
    Reply::Http(200, Vec::new(), reply.to_string())
}

fn through_browser(server: &Loopback) -> Command {
    let mut command = binary();
    command.args([&server.url, "--insecure", "--execute", "a; b", "--external-authentication"]);
    command.arg("--external-authentication-redirect-handler=SYSTEM_OUT");
    command
}

#[test]
fn secrets_go_only_over_tls_that_is_trusted() {
    let (basic, bearer) = ("Basic YW5uOnNlY3JldA==", "Bearer secret");
    for (variable, flags, header, sent) in [
        ("TRINO_PASSWORD", &[][..], "authorization", basic),
        ("TRINO_PASSWORD", &["--password"], "authorization", basic),
        ("TRINO_ACCESS_TOKEN", &[], "authorization", bearer),
        ("TRINO_PASSWORD", &["--access-token", "secret"], "authorization", bearer),
        ("UNUSED", &["--extra-header", "Authorization=Key secret"], "authorization", "Key secret"),
        (
            "UNUSED",
            &["--extra-credential", "S3=secret,"],
            "x-trino-extra-credential",
            "S3=secret%2C",
        ),
    ] {
        let command = |server: &Loopback| {
            let mut command = client(&server.url, "SELECT 1");
            command.env(variable, "secret").args(flags);
            command
        };
        let plain = Loopback::replying([last_page()]);
        assert_fails(&finish(&mut command(&plain)), "only over TLS");
        let secure = Loopback::replying_over_tls([first_page(), last_page()]);
        assert_fails(&finish(&mut command(&secure)), "certificate");
        assert!(plain.lines().is_empty() && secure.lines().is_empty());

        let certificate = certificate_file();
        assert_succeeds(command(&secure).arg("--truststore-path").arg(certificate.path()));
        assert_eq!(secure.sent(header), [sent; 2]);
    }
}

#[test]
fn a_refused_login_is_not_tried_again() {
    for (refusal, advice) in [
        (status(401, "WWW-Authenticate: Basic realm=\"Trino\""), "Check --user"),
        (challenge(true), "give --external-authentication"),
    ] {
        let server = Loopback::replying_over_tls([refusal]);
        let mut command = client(&server.url, "SELECT 1");
        assert_fails(&finish(command.args(["--insecure", "--access-token", "old"])), advice);
        assert_eq!(server.lines().len(), 1);
    }
}

#[test]
fn the_browser_login_gets_a_token_and_later_renews_it() {
    let server = Loopback::replying_over_tls([
        challenge(true),
        poll(json!({"nextUri": format!("{HERE}/token2")})),
        poll(json!({"token": "first"})),
        status(204, "X-Any: 1"),
        last_page(),
        challenge(false),
        poll(json!({"token": "second"})),
        status(204, "X-Any: 1"),
        last_page(),
    ]);
    let ran = assert_succeeds(&mut through_browser(&server));
    assert_eq!(ran.stderr, format!("To log in, open {}/page\n", server.url));
    assert_eq!(server.lines()[1..4], ["GET /token", "GET /token2", "DELETE /token2"]);
    let sent = server.sent("authorization");
    assert_eq!([&sent[0], &sent[4], &sent[8]], ["", "Bearer first", "Bearer second"]);
    assert_eq!(server.sent("x-trino-user")[4], "", "the token says who the user is");
}

#[test]
fn a_browser_login_that_fails_says_why() {
    let waiting = poll(json!({"nextUri": format!("{HERE}/token")}));
    for (replies, cause) in [
        (vec![poll(json!({"error": "access_denied"}))], "Cannot log in: access_denied"),
        (vec![poll(json!({"token": "t"})), challenge(true)], "answered 401"),
        (vec![waiting], "nobody did so in the browser"),
    ] {
        let server = Loopback::replying_over_tls([vec![challenge(true)], replies].concat());
        let mut command = through_browser(&server);
        assert_fails(&finish(command.arg("--external-authentication-timeout=500ms")), cause);
    }
}
