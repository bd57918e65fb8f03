//! Readers of what Trino prints: plans, and the output of DESCRIBE and SHOW STATS. The text may
//! come from a server, from a file or from joinlab itself.

mod description;
mod plan;
mod saved;
mod saved_partitions;
mod saved_rows;
mod transcript;

pub use description::{StatisticsRow, TableDescription, parse_type};
pub use plan::{JsonPlan, PlannedJoin, planned_joins, table_in};
pub use saved::{SavedOutput, SavedTable};
pub use transcript::Transcript;
