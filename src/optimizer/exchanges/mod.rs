//! Moves rows to where an operator needs them: between workers ([`remote`]), and between the
//! threads of one worker ([`local`]).
//!
//! Both walks go down the plan with what the nodes above would like, and come back up with what the
//! rows are known to be like. An exchange is added only where the two differ.

mod buckets;
mod grouping_sets;
mod layout;
mod local;
mod order;
mod preference;
mod remote;
mod threads;
mod union;

pub use grouping_sets::shuffle_before_grouping_sets;
pub use local::add_local_exchanges;
pub use remote::{add_exchanges, number_rows_after_exchange};
