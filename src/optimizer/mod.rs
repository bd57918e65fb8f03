//! Turns a bound plan into the distributed plan that Trino 481 would make of it.
//!
//! [`passes`] is the outline: it lists every pass in order, and draws what each does. Most passes
//! are sets of small [`rules`], which [`pass`] applies until none has anything left to do.

mod cardinality;
mod dynamic_filters;
mod exchanges;
mod expression;
mod flip_points;
mod joins;
mod narrowed_joins;
mod optimize;
mod partition_count;
mod pass;
mod passes;
mod pushdown;
mod rules;
mod stage_limit;
mod subqueries;
mod unalias;
mod validate;

pub use expression::Domains;
pub use narrowed_joins::{NarrowedJoin, narrowed_joins};
pub use optimize::{Optimizer, PreparedPlan};
pub use partition_count::{fewer_partitions, takes_partition_count};
