//! The passes that turn a bound plan into a distributed one.

use crate::catalog::Catalog;
use crate::error::Result;
use crate::plan::{Plan, SymbolAllocator};
use crate::properties::Properties;

/// The plan that runs, with its exchanges. The root is an `Output`.
pub fn optimize(
    _plan: Plan,
    _catalog: &Catalog,
    _properties: &Properties,
    _symbols: &mut SymbolAllocator,
) -> Result<Plan> {
    todo!()
}

/// Like [`optimize`], and plans again under other settings to find where each join flips.
pub fn optimize_with_flip_points(
    _plan: Plan,
    _catalog: &Catalog,
    _properties: &Properties,
    _symbols: &mut SymbolAllocator,
) -> Result<Plan> {
    todo!()
}
