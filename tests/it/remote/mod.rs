//! `--server`: against a loopback server, and against real Trino if `JOINLAB_TRINO` names one.

mod command_line;
mod diagnose;
mod gateway;
mod login;
mod loopback;
mod protocol;
mod recorded;
mod tls;
mod why;

/// The URL of a Trino 481 as `tools/run_trino.py` starts it.
fn real_trino() -> Option<String> {
    std::env::var("JOINLAB_TRINO").ok()
}
