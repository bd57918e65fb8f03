//! Readers of what Trino prints: plans, query records, memory errors, and the output of DESCRIBE
//! and SHOW STATS. The text may come from a server, from a file or from joinlab itself.

mod description;
mod json;
mod memory_error;
mod operations;
mod outline;
mod pasted;
mod plan;
mod plan_text;
mod profile;
mod record;
mod saved;
mod saved_partitions;
mod saved_rows;
mod transcript;

pub use description::{STATISTICS_HEADER, StatisticsRow, TableDescription, parse_type};
pub use plan::{JsonPlan, PlannedJoin, planned_joins, table_in};
pub use profile::read_profile;
pub use saved::{SavedOutput, SavedTable};
pub use transcript::{EXPORT_VERSION, Transcript};
