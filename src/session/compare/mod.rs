//! COMPARE and FORECAST: one query, run or forecast under each distribution.

mod driver;
mod fewest;
mod measurement;
mod reported;
mod simulated;

pub use driver::Variants;
pub use measurement::Measurement;
pub use reported::picture_of;
