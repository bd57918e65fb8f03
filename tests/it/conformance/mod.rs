//! Holds joinlab against the plans and results in `tests/conformance`, recorded from Trino 481.

mod cases;
mod outline;
mod plans;
mod results;
mod text;

pub use cases::{Case, cases};
pub use plans::{PlannedJoin, planned_joins};
