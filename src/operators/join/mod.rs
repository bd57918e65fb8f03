//! The hash join: a table built from one input, the other streamed past it.

mod build;
mod probe;
mod published;
mod semi;

pub use build::{BuildMeter, BuildTable, Matching};
pub use probe::{JoinShape, Probe};
pub use published::PublishedKeys;
pub use semi::{SemiProbe, SetMeter};
