//! The rows of CSV and Parquet files, for LOAD TABLE.
//!
//! A [`Source`] is first surveyed, which finds its columns and whatever is wrong with it, and then
//! read a batch at a time.

mod cells;
mod csv;
mod file;
mod parquet;
mod source;

pub use csv::CsvOptions;
pub use source::Source;
