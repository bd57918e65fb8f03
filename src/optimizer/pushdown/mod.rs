//! Moves each condition as near to the tables as it can go: Trino's PredicatePushDown.

mod effective;
mod join;
mod nodes;

pub use self::effective::EffectivePredicates;
use super::dynamic_filters::Publisher;
use crate::plan::{Plan, SymbolAllocator};

struct Pushdown<'a> {
    symbols: &'a mut SymbolAllocator,
    effective: EffectivePredicates,
    publisher: Option<Publisher>,
}

/// With a publisher, joins also send dynamic filters down their probe sides.
pub fn push_down_predicates(
    plan: &Plan,
    symbols: &mut SymbolAllocator,
    publisher: Option<Publisher>,
) -> Plan {
    Pushdown { symbols, effective: EffectivePredicates::default(), publisher }
        .push(plan, Vec::new())
}
