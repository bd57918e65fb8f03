//! COMPARE: one query, run under each distribution.

mod driver;
mod simulated;

pub use driver::{Measurement, Variants};
