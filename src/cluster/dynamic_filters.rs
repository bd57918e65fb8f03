//! Which dynamic filters a scan gets, and whether they come in time.

use std::cell::OnceCell;
use std::sync::Arc;

use crate::error::Result;
use crate::operators::{DomainLimits, FilterDomain, FilterUse, JoinBridge};
use crate::plan::{Expr, Operator, Plan, Symbol, Table};
use crate::properties::Properties;

/// One build column of a join. Its domain is collected when the first scan asks for it.
pub struct FilterSource {
    bridge: Arc<JoinBridge>,
    column: Symbol,
    limits: DomainLimits,
    domain: OnceCell<Arc<FilterDomain>>,
}

impl FilterSource {
    pub fn new(bridge: Arc<JoinBridge>, column: Symbol, limits: DomainLimits) -> Self {
        Self { bridge, column, limits, domain: OnceCell::new() }
    }

    pub fn domain(&self) -> Result<Arc<FilterDomain>> {
        if let Some(domain) = self.domain.get() {
            return Ok(domain.clone());
        }
        let domain = FilterDomain::collect(&self.bridge, &self.column, self.limits)?;
        Ok(self.domain.get_or_init(|| Arc::new(domain)).clone())
    }
}

/// What a table knows of the values that a filter over its scan will test.
pub fn stored_bounds(input: &Plan, tested: &Expr) -> Option<(i64, i64)> {
    let (Operator::Scan(scan), Expr::Symbol(tested)) = (&input.operator, tested) else {
        return None;
    };
    scan.table.bounds(scan.columns.iter().find(|(symbol, _)| symbol == tested)?.1)
}

/// What a scan of this table does with a filter, and the share of rows that the filter may pass
/// before the scan gives it up.
///
/// Trino starts a query's stages together, and a split keeps the filters that it started with. So a
/// scan gets a filter only if its connector waits for it.
pub fn use_at(table: &Table, properties: &Properties) -> (FilterUse, f64) {
    let threshold = properties.dynamic_row_filtering_selectivity_threshold;
    if table.waits_for_dynamic_filters() {
        // The connector tests the rows itself, and the engine's settings do not reach it.
        (FilterUse::Applied, 1.0)
    } else if !properties.enable_dynamic_row_filtering {
        (FilterUse::Disabled, threshold)
    } else if properties.scans_wait_for_dynamic_filters {
        (FilterUse::Applied, threshold)
    } else {
        (FilterUse::Late, threshold)
    }
}
