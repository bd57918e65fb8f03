//! Estimates and costs, by the rules of Trino's `io.trino.cost`.
//!
//! An unknown figure is NaN: it spreads through arithmetic and fails every comparison.

mod column;
mod comparison;
mod estimate;
mod estimator;
mod filter;
mod join;
mod model;
mod nodes;
mod range;
mod scalar;
mod unknown;

pub use estimate::Estimate;
pub use estimator::Estimator;
pub use model::Cost;
pub use unknown::Unknown;
