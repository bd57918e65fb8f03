#![doc = include_str!("../README.md")]

mod arrays;
mod random;
mod slice;
mod statistics;
mod table;
mod tables;
mod text;

pub use slice::{Scale, Slice};
pub use statistics::{ColumnSummary, summaries};
pub use table::{Column, ColumnType, Table};
