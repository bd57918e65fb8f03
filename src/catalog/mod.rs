//! The catalogs: which connector stands behind each, and what users have made in it.

mod analyze;
mod catalogs;
mod directory;
mod imports;
mod information_schema;
mod mirror;
mod names;
mod new_rows;
mod statistics;
mod system;
mod writes;

pub use directory::{Catalog, CatalogEntry, View};
pub use imports::ImportedTable;
pub use names::Namespace;
pub use new_rows::NewRows;
pub use statistics::StatisticsEdit;

pub use crate::plan::{ColumnStatistics, TableStatistics, has_range};
