//! Aggregate functions. Each is an [`state::AccumulatorState`] for one group, and a way to finish it.
//!
//! Most run in two steps. Each worker aggregates its own rows and sends on one state for each
//! group, and the final step combines the states. This is why `avg` carries a sum and a count.

mod bits;
mod collect;
mod distinct;
mod extremes;
mod float_sum;
mod maps;
mod moments;
mod percentile;
mod state;
mod sums;
mod top;

pub use state::{Accumulator, GroupIds, NewAccumulator};

use super::registry::Registry;

pub fn register(registry: &mut Registry) {
    bits::register(registry);
    maps::register(registry);
    collect::register(registry);
    distinct::register(registry);
    extremes::register(registry);
    top::register(registry);
    moments::register(registry);
    percentile::register(registry);
    sums::register(registry);
}
