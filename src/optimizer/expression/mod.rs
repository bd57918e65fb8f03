//! Reasoning about expressions, apart from any plan.

mod case;
mod domains;
mod equalities;
mod fold;
mod logic;
mod unwrap;

pub use case::case_as_filter;
pub use domains::Domains;
pub use equalities::Equalities;
pub use fold::{fold, is_never_true, rejects_nulls};
pub use logic::{conjunction, simplify};
pub use unwrap::unwrap_in_utc;
