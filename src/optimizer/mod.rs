//! The passes that turn a bound plan into a distributed one. [`passes`] lists them in order.

mod aggregations;
mod cardinality;
mod dynamic_filters;
mod exchanges;
mod expression;
mod flip_points;
mod fragments;
mod joins;
mod limits;
mod local_exchanges;
mod passes;
mod projections;
mod prune;
mod pushdown;
mod redundancy;
mod simplify;
mod streams;
mod subqueries;
mod unalias;

pub use passes::Optimizer;
