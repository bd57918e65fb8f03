//! A scan's use of one dynamic filter.
//!
//! Trino settles which filters a split is tested against when the split starts. Unless a connector
//! holds its splits back, they start while the build side is still being read, and get none.

use std::sync::Arc;

use arrow::array::Array;
use arrow::buffer::BooleanBuffer;

use super::keys::KeyIndex;
use super::{FilterDomain, positions};
use crate::batch::Batch;
use crate::control::Control;
use crate::error::Result;
use crate::functions::Evaluator;
use crate::plan::{Comparison, DynamicFilter, DynamicFilterId, Expr, Symbol, Value};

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
    /// Whether it may see rows that an earlier test has dropped. A computed value might fail on them.
    pub is_harmless: bool,
    /// None if every row passes.
    check: Option<Arc<DomainCheck>>,
    /// The share of rows that it may pass and still be kept.
    threshold: f64,
}

enum DomainCheck {
    Predicate(Evaluator),
    /// The expression's value is in a [`FilterDomain::Exact`].
    Member {
        value: Evaluator,
        index: Arc<KeyIndex>,
        admits_null: bool,
    },
}

impl DynamicTest {
    /// `stored` are the bounds of the values that it will be given, if they are known.
    pub fn new(
        filter: &DynamicFilter,
        domain: &FilterDomain,
        stored: Option<(i64, i64)>,
        (applied, threshold): (FilterUse, f64),
        layout: &[Symbol],
    ) -> Result<Self> {
        let form = match domain {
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
        let check = DomainCheck::new(filter, domain, stored, &symbols)?.map(Arc::new);
        let read = if check.is_some() { symbols.as_slice() } else { &[] };
        let is_harmless = matches!(filter.probe, Expr::Symbol(_));
        Ok(Self { columns: positions(layout, read)?, metrics, is_harmless, check, threshold })
    }

    pub fn is_active(&self) -> bool {
        matches!(self.metrics.applied, FilterUse::Applied | FilterUse::Late)
    }

    /// Which rows pass; none if all do.
    pub fn select(&self, rows: &Batch, control: &Control) -> Result<Option<BooleanBuffer>> {
        self.check.as_ref().map(|check| check.select(rows, control)).transpose()
    }

    /// Counts a trial of some rows, and says whether those that failed are to be dropped.
    pub fn record(&mut self, tested: usize, passed: usize) -> bool {
        let (metrics, failed) = (&mut self.metrics, (tested - passed) as u64);
        metrics.tested += tested as u64;
        if metrics.applied == FilterUse::Late {
            metrics.missed += failed;
            return false;
        }
        metrics.removed += failed;
        let passed = (metrics.tested - metrics.removed) as f64;
        if metrics.tested >= TRIAL_ROWS && passed > self.threshold * metrics.tested as f64 {
            metrics.applied = FilterUse::Abandoned;
        }
        true
    }
}

impl DomainCheck {
    fn new(
        filter: &DynamicFilter,
        domain: &FilterDomain,
        stored: Option<(i64, i64)>,
        layout: &[Symbol],
    ) -> Result<Option<Self>> {
        use Comparison::{Equal, Greater, GreaterOrEqual, Identical, Less, LessOrEqual, NotEqual};
        let (probe, op) = (&filter.probe, filter.comparison);
        // NaN is identical to itself, and no domain has it.
        if op == Identical && probe.ty().is_floating() {
            return Ok(None);
        }
        if let (Equal | Identical, FilterDomain::Exact { index, .. }) = (op, domain) {
            // A join to a whole dimension table has every key that its facts refer to.
            if stored.is_some_and(|bounds| index.covers(bounds)) {
                return Ok(None);
            }
            let (value, index) = (Evaluator::new(probe, layout)?, index.clone());
            return Ok(Some(Self::Member { value, index, admits_null: op == Identical }));
        }
        let Some((low, high)) = domain.bounds(&probe.ty())? else { return Ok(None) };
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
            NotEqual => return Ok(None),
        };
        Ok(Some(Self::Predicate(Evaluator::new(&predicate, layout)?)))
    }

    fn select(&self, rows: &Batch, control: &Control) -> Result<BooleanBuffer> {
        match self {
            Self::Predicate(predicate) => Ok(predicate.select(rows, control)?.into_parts().0),
            Self::Member { value, index, admits_null } => {
                let values = Batch::new(vec![value.evaluate(rows, control)?], rows.rows);
                let found = index.contains(&values)?;
                Ok(match values.columns[0].nulls().filter(|_| *admits_null) {
                    Some(nulls) => &found | &!nulls.inner(),
                    None => found,
                })
            }
        }
    }
}
