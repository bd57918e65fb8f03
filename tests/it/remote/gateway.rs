//! Gateways and proxies between the client and the server.

use std::io::{self, BufRead, BufReader, Write};
use std::net::{Shutdown, TcpListener, TcpStream};
use std::thread;

use serde_json::{Value as Json, json};

use super::loopback::{Loopback, Reply};
use super::protocol::{
    assert_fails, assert_succeeds, client, finish, first_page, last_page, page, run, status,
};

/// The two ways in which a gateway sends a client on to a cluster.
fn ways_to(cluster: &Loopback) -> [Reply; 2] {
    [
        status(307, &format!("Location: {}/v1/statement", cluster.url)),
        page(Json::Null, json!({"nextUri": format!("{}/next", cluster.url)})),
    ]
}

#[test]
fn another_host_is_reached_only_with_the_flag_and_gets_secrets_only_by_name() {
    for way in 0..2 {
        let cluster = Loopback::replying_over_tls([last_page()]);
        let gateway = Loopback::replying_over_tls([ways_to(&cluster)[way].clone()]);
        let command = || {
            let mut command = client(&gateway.url, "SELECT 1");
            command.args(["--insecure", "--access-token=t", "--extra-credential=k=v"]);
            command.arg("--extra-header=X-Key=v");
            command
        };
        assert_fails(&finish(&mut command()), "give --follow-gateway");
        assert!(cluster.lines().is_empty());

        assert_succeeds(command().arg("--follow-gateway"));
        assert_succeeds(command().arg(format!("--follow-gateway={}", cluster.address())));
        assert_eq!(cluster.sent("authorization"), ["", "Bearer t"]);
        assert_eq!(cluster.sent("x-trino-extra-credential"), ["", "k=v"]);
        assert_eq!(cluster.sent("x-key"), ["", "v"]);
        assert_eq!(cluster.requests()[0].body, ["SELECT 1", ""][way]);
    }
}

#[test]
fn a_cluster_that_wants_the_secrets_is_named_in_the_refusal() {
    let cluster = Loopback::replying_over_tls([status(401, "X-Any: 1")]);
    let gateway = Loopback::replying_over_tls([ways_to(&cluster)[0].clone()]);
    let ran = finish(client(&gateway.url, "a").args(["--insecure", "--follow-gateway"]));
    assert_fails(&ran, &format!("--follow-gateway={}", cluster.address()));
}

#[test]
fn no_gateway_leads_out_of_tls() {
    let cluster = Loopback::replying([last_page()]);
    for way in ways_to(&cluster) {
        let gateway = Loopback::replying_over_tls([way]);
        let follow = format!("--follow-gateway={}", cluster.url);
        let ran = finish(client(&gateway.url, "a").args(["--insecure", &follow]));
        assert_fails(&ran, "does not leave TLS");
    }
    assert!(cluster.lines().is_empty());
}

#[test]
fn a_redirect_on_the_same_server_is_followed_but_not_for_ever() {
    let server = Loopback::replying([status(308, "Location: /etl/v1/statement"), last_page()]);
    assert_succeeds(&mut client(&server.url, "SELECT 1"));
    assert_eq!(server.lines(), ["POST /v1/statement", "POST /etl/v1/statement"]);
    let circle = Loopback::replying([status(307, "Location: /v1/statement")]);
    assert_fails(&run(&circle, "SELECT 1"), "lead nowhere");
}

#[test]
fn a_sticky_cookie_is_returned() {
    let Reply::Http(_, _, body) = first_page() else { unreachable!() };
    let sticky = Reply::Http(200, vec!["Set-Cookie: cluster=b; Path=/".to_owned()], body);
    let server = Loopback::replying([sticky, last_page()]);
    assert_succeeds(&mut client(&server.url, "a; b"));
    assert_eq!(server.sent("cookie"), ["", "cluster=b", "cluster=b"]);
}

#[test]
fn a_proxy_gets_a_tunnel_and_no_secret() {
    let server = Loopback::replying_over_tls([last_page()]);
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let (address, target) = (listener.local_addr().unwrap(), server.address().to_owned());
    let proxy = thread::spawn(move || {
        let (near, _) = listener.accept().unwrap();
        let lines = BufReader::new(&near).lines().map(Result::unwrap);
        let head: Vec<_> = lines.take_while(|line| !line.is_empty()).collect();
        (&near).write_all(b"HTTP/1.1 200 OK\r\n\r\n").unwrap();
        let far = TcpStream::connect(target).unwrap();
        thread::scope(|scope| {
            scope.spawn(|| io::copy(&mut &near, &mut &far));
            _ = io::copy(&mut &far, &mut &near);
            _ = near.shutdown(Shutdown::Write);
        });
        head.join("\n")
    });
    let mut command = client(&server.url, "SELECT 1");
    assert_succeeds(command.args([
        "--insecure",
        "--access-token=t",
        &format!("--http-proxy={address}"),
    ]));
    let head = proxy.join().unwrap();
    assert!(head.starts_with(&format!("CONNECT {}", server.address())) && !head.contains("Bearer"));
}
