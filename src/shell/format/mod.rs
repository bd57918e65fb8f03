//! The output formats of the Trino CLI.

mod delimited;
mod fold;
mod printer;
mod tables;

pub use printer::{OutputFormat, Printer};
