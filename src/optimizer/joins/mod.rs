//! The order, the sides and the distribution of joins.

mod choice;
mod cross_joins;
mod distribution;
mod graph;
mod reorder;
mod search;
mod sizes;

pub use cross_joins::eliminate_cross_joins;
pub use distribution::choose_distribution;
pub use reorder::reorder_joins;
pub use sizes::source_total;
