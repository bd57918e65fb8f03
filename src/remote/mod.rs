//! The Trino client: running statements on a real cluster, and explaining and comparing its plans.

mod address;
mod client;
mod compare;
mod diagnose;
mod export;
mod headers;
mod http;
mod login;
mod mirror;
mod options;
mod query;
mod record;
mod server;
mod simulator_only;
mod tables;
mod tls;
mod values;
mod why;

pub use address::parse_address;
pub use options::{ServerOptions, assignment};
pub use server::{Server, StartingSession};
pub use simulator_only::check_runs_on_server;
