//! A SQL shell that plans joins as Trino does and runs them on a simulated cluster.
#![allow(dead_code, unused_imports)]

mod backend;
mod batch;
mod binder;
mod catalog;
mod cluster;
mod comparison;
mod control;
mod cost;
mod error;
mod explain;
mod format;
mod functions;
mod operators;
mod optimizer;
mod plan;
mod properties;
mod remote;
mod report;
mod session;
mod shell;
mod sql;
mod units;
mod wide;

pub use error::Error;
pub use session::{Output, Session};
#[doc(hidden)]
pub use shell::run_shell;
