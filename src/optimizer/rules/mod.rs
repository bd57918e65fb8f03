//! The rules, by the kind of node that they improve. Each names the rule of Trino's that it mirrors.

pub mod aggregations;
pub mod case_aggregations;
pub mod distinct;
pub mod filters;
pub mod joins;
pub mod limits;
pub mod outer_join_aggregation;
pub mod partial_aggregation;
pub mod pre_aggregate;
pub mod projections;
pub mod prune;
pub mod scans;
pub mod set_operations;
pub mod top_n;
pub mod windows;

pub use projections::count_uses;
pub use scans::known_domains;
