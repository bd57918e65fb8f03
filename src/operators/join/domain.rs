//! What a join tells the scans on its probe side about one build column: a dynamic filter's domain.
//!
//! Each of Trino's drivers collects the distinct values that it sees. One that sees too many keeps
//! only the least and the greatest, and one that also sees too many rows gives up for them all.

use std::sync::Arc;

use arrow::array::{Array, ArrayRef};
use itertools::Itertools;

use super::{BuildTable, Matching};
use crate::batch::Batch;
use crate::error::Result;
use crate::operators::footprint;
use crate::operators::keys::{Groups, KeyIndex, as_bytes};
use crate::plan::{Distribution, Type, Value, in_utc};

/// A set that is larger than this on one worker, or than twice this on all, becomes a range.
const WORKER_BYTES: u64 = 5 << 20;

/// What each driver of a build may collect.
#[derive(Clone, Copy)]
pub struct DomainLimits {
    drivers: u64,
    values: u64,
    bytes: u64,
    rows_for_range: u64,
}

impl DomainLimits {
    /// Trino's defaults, `allowances` times over: a join's lone driver is allowed what all of the
    /// worker's drivers would be.
    pub fn new(distribution: Option<Distribution>, drivers: usize, allowances: usize) -> Self {
        let [values, bytes, rows_for_range] = match distribution {
            Some(Distribution::Replicated) => [50_000, 4 << 20, 100_000],
            Some(Distribution::Partitioned) | None => [20_000, 200 << 10, 30_000],
        }
        .map(|limit| limit * allowances as u64);
        Self { drivers: drivers as u64, values, bytes, rows_for_range }
    }

    /// Whether each driver can hold its share of a worker's distinct values and of their bytes.
    fn allow_set(self, ty: &Type, on_worker: [u64; 2]) -> bool {
        let [count, bytes] = on_worker.map(|all| all.div_ceil(self.drivers));
        count <= self.values && footprint::set_bytes(ty, count, bytes) <= self.bytes
    }

    /// Whether a filter stays an exact set, given its values and their bytes on the fullest worker
    /// and on all that collect.
    pub fn keep_a_set(self, ty: &Type, on_worker: [u64; 2], on_all: [u64; 2]) -> bool {
        let size = |[values, bytes]: [u64; 2]| footprint::domain_bytes(values, bytes);
        self.allow_set(ty, on_worker)
            && size(on_worker) <= WORKER_BYTES
            && size(on_all) <= 2 * WORKER_BYTES
    }

    /// Whether a worker with this many build rows still keeps their least and greatest value.
    pub fn keep_a_range(self, ty: &Type, rows: u64) -> bool {
        !ty.is_floating() && rows <= self.rows_for_range * self.drivers
    }
}

pub enum FilterDomain {
    Exact { values: ArrayRef, index: KeyIndex },
    Range { low: Value, high: Value },
    Everything { build_rows: usize },
}

impl FilterDomain {
    /// The domain of one column of the workers' tables.
    pub fn collect(
        tables: &[Arc<BuildTable>],
        column: usize,
        ty: &Type,
        limits: DomainLimits,
    ) -> Result<Self> {
        let everything = Self::Everything { build_rows: tables.iter().map(|it| it.len()).sum() };
        if ty.is_nested() {
            return Ok(everything);
        }
        let types = std::slice::from_ref(ty);
        let most_values = (limits.values * limits.drivers) as usize;
        let (mut parts, mut is_set, mut all_bytes) = (Vec::new(), true, 0);
        for table in tables {
            let distinct = distinct_values(table, column, ty, most_values)?;
            if let Some(values) = distinct
                .filter(|values| limits.allow_set(ty, [values.rows as u64, values.trino_bytes()]))
            {
                let bytes = footprint::domain_bytes(values.rows as u64, values.trino_bytes());
                all_bytes += bytes;
                is_set &= bytes <= WORKER_BYTES && all_bytes <= 2 * WORKER_BYTES;
                parts.push(values);
            } else if !limits.keep_a_range(ty, table.len() as u64) {
                return Ok(everything);
            } else {
                is_set = false;
                parts.push(Matching::Equal.matchable(table.column(column), types)?);
            }
        }
        let mut values = Batch::concat(&parts)?;
        if !is_set {
            let (low, high) = bounds(&values.columns[0])?;
            return Ok(Self::Range { low, high });
        }
        let (index, _) = KeyIndex::build(&values, types, 1)?;
        Ok(Self::Exact { values: values.columns.swap_remove(0), index })
    }

    /// The least and the greatest value, if they are known. They are NULL if there is no value.
    pub fn bounds(&self) -> Result<Option<(Value, Value)>> {
        match self {
            Self::Exact { values, .. } => bounds(values).map(Some),
            Self::Range { low, high } => Ok(Some((low.clone(), high.clone()))),
            Self::Everything { .. } => Ok(None),
        }
    }
}

/// The column's distinct values but for NULL and NaN, unless there are more than `most`.
fn distinct_values(
    table: &BuildTable,
    column: usize,
    ty: &Type,
    most: usize,
) -> Result<Option<Batch>> {
    let types = std::slice::from_ref(ty);
    if let Some(count) = table.distinct_count(column) {
        let values = || Matching::Equal.matchable(table.distinct_keys()?, types);
        return (count <= most).then(values).transpose();
    }
    let values = Matching::Equal.matchable(table.column(column), types)?;
    let mut groups = Groups::unnumbered(types.to_vec(), 8);
    let mut distinct = vec![values.slice(0, 0)];
    for chunk in values.chunks() {
        distinct.push(groups.insert(&chunk)?.1);
        if groups.len() > most {
            return Ok(None);
        }
    }
    Batch::concat(&distinct).map(Some)
}

fn bounds(values: &ArrayRef) -> Result<(Value, Value)> {
    let rows = as_bytes(&in_utc(values))?;
    Ok(match (0..values.len()).minmax_by_key(|row| rows.row(*row)).into_option() {
        Some((low, high)) => (Value::from_array(values, low), Value::from_array(values, high)),
        None => (Value::Null, Value::Null),
    })
}
