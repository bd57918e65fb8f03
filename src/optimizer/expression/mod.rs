//! Reasoning about expressions, apart from any plan.

mod domain;
mod equalities;
mod fold;
mod logic;
mod unwrap;

pub use domain::{Domain, Domains};
pub use equalities::Equalities;
pub use fold::{fold, rejects_nulls};
pub use logic::{conjunction, simplify, simplify_filter};

/// `$dynamic_filter(probe, id, comparison)` stands for a dynamic filter while it is pushed down.
pub const DYNAMIC_FILTER: &str = "$dynamic_filter";
