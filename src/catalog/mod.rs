//! The catalogs, their tables and their statistics.
//!
//! `memory` is writable, and starts with TPC-H tables that are generated on first use and kept.
//! `tpch` is read-only and streams from the generator, with the oddities of Trino's connector.

mod analyze;
mod directory;
mod information_schema;
mod memory;
mod mirror;
mod names;
mod new_rows;
mod source;
mod statistics;
mod table;
mod tpch;
mod writes;

pub use directory::{Catalog, Relation, View};
pub use names::Namespace;
pub use new_rows::NewRows;
pub use statistics::{ColumnStatistics, StatisticsEdit, TableStatistics, has_range};
pub use table::Table;
