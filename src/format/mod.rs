//! The output formats of the Trino CLI.

mod fold;
mod printer;
mod records;
mod tables;

pub use printer::{OutputFormat, Printer, write_row_count};
