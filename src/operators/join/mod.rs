//! The hash join: a table built from one input, the other streamed past it.

mod build;
mod domain;
mod probe;
mod semi;
mod summary;
mod table;

pub use build::{HashBuilder, JoinBridge};
pub use domain::{DomainLimits, FilterDomain};
pub use probe::{BuildMatches, JoinShape, Probe};
pub use semi::SemiProbe;
pub use summary::Summary;
use table::BuildTable;
pub use table::Matching;
