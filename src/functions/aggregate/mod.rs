//! Aggregate functions. Each is a [`state::State`] for one group, and a way to finish it.

mod collect;
mod distinct;
mod extremes;
mod leaders;
mod moments;
mod state;
mod sums;
mod xxhash;

pub use state::{Accumulator, Aggregate, Groups};

use super::registry::Registry;

pub fn register(registry: &mut Registry) {
    collect::register(registry);
    distinct::register(registry);
    extremes::register(registry);
    leaders::register(registry);
    moments::register(registry);
    sums::register(registry);
}
