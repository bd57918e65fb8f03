//! A scan's use of one dynamic filter.
//!
//! Trino settles which filters a split is tested against when the split starts. Unless a connector
//! holds its splits back, they start while the build side is still being read, and get none.

use std::sync::Arc;

use arrow::array::{Array, BooleanArray};

use super::{FilterDomain, positions};
use crate::batch::Batch;
use crate::control::Control;
use crate::error::Result;
use crate::functions::Evaluator;
use crate::plan::{Comparison, DynamicFilter, DynamicFilterId, Expr, Symbol, Value};
use crate::simd;

/// The rows that Trino tests before it judges whether a filter is worth its cost.
const TRIAL_ROWS: u64 = 2047;

/// What a dynamic filter was, and what it did at one scan.
#[derive(Clone, Debug)]
pub struct DynamicFilterMetrics {
    pub id: DynamicFilterId,
    pub form: DynamicFilterForm,
    pub applied: FilterUse,
    /// The rows that it was tried on, and those of them that it dropped.
    pub tested: u64,
    pub removed: u64,
    /// The rows that it would have dropped, had it not been late.
    pub missed: u64,
}

#[derive(Clone, Debug)]
pub enum DynamicFilterForm {
    /// With the number of distinct keys.
    Exact(usize),
    /// The bounds have the type of the filter's probe expression.
    Range(Value, Value),
    /// It accepts every row; the build side had this many.
    Everything(u64),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum FilterUse {
    Applied,
    /// It passed too many of its first rows, on some worker, and the rest went untested there.
    Abandoned,
    /// The scan had started without it.
    Late,
    /// `enable_dynamic_row_filtering` is off.
    Disabled,
}

#[derive(Clone)]
pub struct DynamicTest {
    pub columns: Vec<usize>,
    pub metrics: DynamicFilterMetrics,
    check: Arc<DomainCheck>,
    /// The share of rows that it may pass and still be kept.
    threshold: f64,
}

enum DomainCheck {
    Predicate(Evaluator),
    /// The expression's value is in a [`FilterDomain::Exact`].
    Member {
        value: Evaluator,
        domain: Arc<FilterDomain>,
        admits_null: bool,
    },
    Nothing,
}

impl DynamicTest {
    pub fn new(
        filter: &DynamicFilter,
        domain: Arc<FilterDomain>,
        (applied, threshold): (FilterUse, f64),
        layout: &[Symbol],
    ) -> Result<Self> {
        let form = match &*domain {
            FilterDomain::Exact { index, .. } => DynamicFilterForm::Exact(index.len()),
            FilterDomain::Range { low, high } => {
                DynamicFilterForm::Range(low.clone(), high.clone())
            }
            FilterDomain::Everything { build_rows } => {
                DynamicFilterForm::Everything(*build_rows as u64)
            }
        };
        let metrics =
            DynamicFilterMetrics { id: filter.id, form, applied, tested: 0, removed: 0, missed: 0 };
        let symbols = Vec::from_iter(filter.probe.symbols());
        let check = DomainCheck::new(filter, domain, &symbols)?.into();
        Ok(Self { columns: positions(layout, &symbols)?, metrics, check, threshold })
    }

    pub fn is_active(&self) -> bool {
        matches!(self.metrics.applied, FilterUse::Applied | FilterUse::Late)
    }

    /// Which rows go on; none if all do.
    pub fn apply(&mut self, rows: &Batch, control: &Control) -> Result<Option<BooleanArray>> {
        let mask = self.check.select(rows, control)?;
        let failed = mask.as_ref().map_or(0, |mask| rows.rows - simd::count(mask.values())) as u64;
        let metrics = &mut self.metrics;
        metrics.tested += rows.rows as u64;
        if metrics.applied == FilterUse::Late {
            metrics.missed += failed;
            return Ok(None);
        }
        metrics.removed += failed;
        let passed = (metrics.tested - metrics.removed) as f64;
        if metrics.tested >= TRIAL_ROWS && passed > self.threshold * metrics.tested as f64 {
            metrics.applied = FilterUse::Abandoned;
        }
        Ok(mask)
    }
}

impl DomainCheck {
    fn new(filter: &DynamicFilter, domain: Arc<FilterDomain>, layout: &[Symbol]) -> Result<Self> {
        use Comparison::{Equal, Greater, GreaterOrEqual, Identical, Less, LessOrEqual, NotEqual};
        let (probe, op) = (&filter.probe, filter.comparison);
        // NaN is identical to itself, and no domain has it.
        if op == Identical && probe.ty().is_floating() {
            return Ok(Self::Nothing);
        }
        if matches!((op, &*domain), (Equal | Identical, FilterDomain::Exact { .. })) {
            let value = Evaluator::new(probe, layout)?;
            return Ok(Self::Member { value, domain, admits_null: op == Identical });
        }
        let Some((low, high)) = domain.bounds(&probe.ty())? else { return Ok(Self::Nothing) };
        let [low, high] = [low, high].map(|bound| Expr::Literal(bound, probe.ty()));
        let within = |low: Expr, high: Expr| Expr::Between {
            value: probe.clone().into(),
            low: low.into(),
            high: high.into(),
        };
        let predicate = match op {
            Equal => within(low, high),
            Identical => Expr::any([within(low, high), Expr::IsNull(probe.clone().into())]),
            Less | LessOrEqual => probe.clone().compare(op, high),
            Greater | GreaterOrEqual => probe.clone().compare(op, low),
            NotEqual => return Ok(Self::Nothing),
        };
        Evaluator::new(&predicate, layout).map(Self::Predicate)
    }

    fn select(&self, rows: &Batch, control: &Control) -> Result<Option<BooleanArray>> {
        match self {
            Self::Predicate(predicate) => predicate.select(rows, control).map(Some),
            Self::Member { value, domain, admits_null } => {
                let FilterDomain::Exact { index, .. } = &**domain else { return Ok(None) };
                let values = Batch::new(vec![value.evaluate(rows, control)?], rows.rows);
                let found = index.contains(&values)?;
                Ok(Some(match values.columns[0].nulls().filter(|_| *admits_null) {
                    Some(nulls) => (&found | &!nulls.inner()).into(),
                    None => found.into(),
                }))
            }
            Self::Nothing => Ok(None),
        }
    }
}
