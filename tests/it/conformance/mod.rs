//! Holds joinlab against the plans and results in `tests/conformance`, recorded from Trino 434.

mod cases;
mod plans;
mod results;

pub use cases::{Case, cases};
pub use plans::{PlannedJoin, planned_joins};
