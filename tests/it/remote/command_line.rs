//! The Trino CLI's flags, URLs and file of defaults.

use super::loopback::{Loopback, file_with};
use super::protocol::{assert_fails, assert_succeeds, client, finish, last_page};
use crate::lab::binary;

#[test]
fn a_setting_reaches_the_server_from_a_flag_the_url_or_the_file() {
    let settings = [
        ("timezone", "timezone", "Europe/Moscow", "x-trino-time-zone", "Europe/Moscow"),
        ("source", "source", "nightly", "x-trino-source", "nightly"),
        ("client-tags", "clientTags", "etl,big", "x-trino-client-tags", "etl,big"),
        ("client-info", "clientInfo", "job-7", "x-trino-client-info", "job-7"),
        ("trace-token", "traceToken", "t7", "x-trino-trace-token", "t7"),
        ("session-user", "sessionUser", "bob", "x-trino-user", "bob"),
        ("path", "path", "a.b", "x-trino-path", "a.b"),
        ("catalog", "catalog", "hive", "x-trino-catalog", "hive"),
        ("session", "sessionProperties", "a=1", "x-trino-session", "a=1"),
        ("role", "roles", "hive=admin", "x-trino-role", "hive=ROLE%7Badmin%7D"),
        ("extra-header", "extraHeaders", "X-Group=etl", "x-group", "etl"),
        (
            "resource-estimate",
            "resourceEstimates",
            "CPU_TIME=1h",
            "x-trino-resource-estimate",
            "CPU_TIME=1h",
        ),
    ];
    let server = Loopback::replying([last_page()]);
    let flags = settings.map(|(flag, _, value, ..)| format!("--{flag}={value}"));
    assert_succeeds(client(&server.url, "a").args(flags));
    let parameters =
        settings.map(|(_, name, value, ..)| format!("{name}={}", value.replace('=', ":")));
    let url = format!("jdbc:trino://{}?{}", server.address(), parameters.join("&"));
    assert_succeeds(&mut client(&url, "a"));
    let file = file_with(settings.map(|(flag, _, value, ..)| format!("{flag}={value}\n")).concat());
    assert_succeeds(
        client(&server.url, "a").env("TRINO_CONFIG", file.path()).arg("--use-trino-config"),
    );
    for (.., header, sent) in settings {
        assert_eq!(server.sent(header), [sent; 3], "{header}");
    }
}

#[test]
fn the_file_of_defaults_is_named_but_used_only_when_asked_for() {
    let server = Loopback::replying([last_page()]);
    let escaped = server.url.replace(':', "\\:");
    let file = file_with(format!(
        "\u{feff}# At work\r\n\r\nserver = {escaped}\r\nuser: kim\r\nsource=a\r\nsource=b\r\ninsecure=false\r\n"
    ));
    let command = || {
        let mut command = binary();
        command.env("TRINO_CONFIG", file.path()).args(["--execute", "SELECT 77"]);
        command
    };
    let ran = assert_succeeds(&mut command());
    assert!(ran.stdout.contains("77") && server.lines().is_empty());
    assert!(ran.stderr.contains("this is the simulation. --use-trino-config"), "{ran:?}");

    assert_succeeds(command().arg("--use-trino-config"));
    assert_succeeds(command().args(["--use-trino-config", "--user", "ann"]));
    assert_eq!(server.sent("x-trino-user"), ["kim", "ann"]);
    assert_eq!(server.sent("x-trino-source"), ["b", "b"]);

    std::fs::write(&file, "sever=x").unwrap();
    assert_fails(&finish(command().arg("--use-trino-config")), "lacks the setting 'sever'");
}

#[test]
fn what_we_lack_is_refused_by_name_and_what_does_not_matter_is_taken() {
    let server = Loopback::replying([last_page()]);
    let with = |flag| finish(client(&server.url, "a").arg(flag));
    assert_fails(&with("--krb5-remote-service-name=trino"), "lacks Kerberos");
    assert_fails(&with("--use-system-keystore"), "lacks the system's keystore");
    assert_fails(&with("--source=a\r\nX-Trino-User: root"), "only printable ASCII");
    for (parameter, cause) in [
        ("KerberosPrincipal=ann", "lacks Kerberos"),
        ("password=secret", "Give --password"),
        ("dnsResolver=secret", "lacks the URL parameter 'dnsResolver'"),
    ] {
        let ran = finish(&mut client(&format!("{}?{parameter}", server.url), "a"));
        assert_fails(&ran, cause);
        assert!(!ran.stderr.contains("secret"));
    }
    assert!(server.lines().is_empty());
    for flag in ["--debug", "--network-logging=BASIC", "--history-file=", "--encoding=json+zstd"] {
        assert_eq!(with(flag).status, 0, "{flag}");
    }
}

#[test]
fn a_flag_of_a_connection_does_not_quietly_run_the_simulation() {
    for flag in ["--password", "--timezone=Asia/Tokyo"] {
        let ran = finish(binary().args([flag, "--execute", "SELECT 1"]));
        assert!(ran.status == 2 && ran.stderr.contains("needs --server"), "{ran:?}");
    }
    assert_succeeds(binary().args(["--user", "ann", "--execute", "SELECT 1"]));
}

#[test]
fn the_user_is_the_systems_on_windows_too() {
    let server = Loopback::replying([last_page()]);
    let mut command = binary();
    command.env_remove("USER").env("USERNAME", "olga");
    assert_succeeds(command.args([server.address(), "--execute", "a"]));
    assert_eq!(server.sent("x-trino-user"), ["olga"]);
}
