//! The Trino client: running statements on a real cluster, and explaining and comparing its plans.

mod client;
mod compare;
mod diagnose;
mod headers;
mod http;
mod mirror;
mod query;
mod record;
mod server;
mod simulator_only;
mod values;
mod why;

pub use server::{Server, ServerOptions};
pub use simulator_only::check_runs_on_server;
