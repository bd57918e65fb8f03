//! `--server`: against a loopback server, and against real Trino if `JOINLAB_TRINO` names one.

mod command_line;
mod diagnose;
mod gateway;
mod login;
mod loopback;
mod protocol;
mod recorded;
mod tls;

/// The URL of a Trino 481 with four workers and the `tpch` and `memory` catalogs.
fn real_trino() -> Option<String> {
    std::env::var("JOINLAB_TRINO").ok()
}
