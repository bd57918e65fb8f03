//! What a join tells the scans on its probe side about one build column: a dynamic filter's domain.
//!
//! Each of Trino's drivers collects the distinct values that it sees. One that sees too many keeps
//! only the least and the greatest, and one that also sees too many rows gives up for them all.

use std::sync::Arc;

use super::{BuildTable, JoinBridge, Matching};
use crate::batch::Batch;
use crate::error::Result;
use crate::functions::{GroupIds, accumulator};
use crate::operators::keys::{Groups, IndexUse, KeyIndex};
use crate::operators::{count_destinations, footprint, position, sort_by_destination, workers_of};
use crate::plan::{Distribution, Symbol, Type, Value, in_utc};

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
    /// The values are in parts, one from each worker.
    Exact {
        values: Vec<Batch>,
        index: Arc<KeyIndex>,
    },
    Range {
        low: Value,
        high: Value,
    },
    Everything {
        build_rows: usize,
    },
}

impl FilterDomain {
    /// The domain of one column of a join's finished build side.
    pub fn collect(bridge: &JoinBridge, column: &Symbol, limits: DomainLimits) -> Result<Self> {
        let (ty, column) = (column.ty(), position(&bridge.layout, column)?);
        let (tables, types) = (bridge.tables()?, std::slice::from_ref(ty));
        let everything = Self::Everything { build_rows: tables.iter().map(|it| it.len()).sum() };
        if ty.is_nested() {
            return Ok(everything);
        }
        // Where the workers share a table, its index may have done most of the work already.
        let shared = tables[0].index_of(column).filter(|_| tables.len() == 1);
        let is_unique = shared.is_some() && tables[0].has_unique_keys();
        let workers = bridge.sharers.unwrap_or(tables.len());
        let most_values = (limits.values * limits.drivers) as usize;
        let on_fullest = shared.map_or(0, |index| index.len() / workers);
        if on_fullest > most_values && !limits.keep_a_range(ty, on_fullest as u64) {
            return Ok(everything);
        }

        let shares = match bridge.sharers {
            Some(_) => shares_of(&tables[0], column, workers, is_unique)?,
            None => tables.iter().map(|table| table.column(column)).collect(),
        };
        let (mut values, mut is_set, mut all_bytes) = (Vec::new(), true, 0);
        for (worker, own) in shares.into_iter().enumerate() {
            let table = tables.get(worker).filter(|_| bridge.sharers.is_none());
            let distinct = match table.and_then(|it| Some((it, it.index_of(column)?))) {
                Some((_, index)) if index.len() > most_values => None,
                Some((table, _)) => Some(Matching::Equal.matchable(table.distinct_keys()?, types)?),
                None => distinct_values(own.clone(), ty, most_values, is_unique)?,
            };
            let sized = distinct.map(|it| ([it.rows as u64, it.trino_bytes()], it));
            if let Some(([count, bytes], distinct)) =
                sized.filter(|(size, _)| limits.allow_set(ty, *size))
            {
                let bytes = footprint::domain_bytes(count, bytes);
                all_bytes += bytes;
                is_set &= bytes <= WORKER_BYTES && all_bytes <= 2 * WORKER_BYTES;
                values.push(distinct);
            } else if !limits.keep_a_range(ty, own.rows as u64) {
                return Ok(everything);
            } else {
                is_set = false;
                values.push(Matching::Equal.matchable(own, types)?);
            }
        }
        if !is_set {
            let range = bounds(&values, ty)?.map(|(low, high)| Self::Range { low, high });
            return Ok(range.unwrap_or(everything));
        }
        // A semi join's index has NaN, which no domain does.
        let count: usize = values.iter().map(|part| part.rows).sum();
        let index = match shared.filter(|index| index.len() == count) {
            Some(index) => index.clone(),
            None => {
                let usage = IndexUse { siblings: 1, lookups: bridge.probe_rows };
                Arc::new(KeyIndex::build(&Batch::concat(&values)?, types, usage)?.0)
            }
        };
        Ok(Self::Exact { values, index })
    }

    /// The least and the greatest value, if they are known. They are NULL if there is no value.
    pub fn bounds(&self, ty: &Type) -> Result<Option<(Value, Value)>> {
        match self {
            Self::Exact { values, .. } => bounds(values, ty),
            Self::Range { low, high } => Ok(Some((low.clone(), high.clone()))),
            Self::Everything { .. } => Ok(None),
        }
    }
}

/// The values that each worker would have, of a table whose last column says whose each row is.
fn shares_of(
    table: &BuildTable,
    column: usize,
    workers: usize,
    is_unique: bool,
) -> Result<Vec<Batch>> {
    let (mut values, destinations) = (table.column(column), workers_of(&table.rows));
    let counts = count_destinations(destinations, workers);
    // Of integers that all differ, it matters only how many a worker has.
    let array = &values.columns[0];
    if !(is_unique && array.data_type().is_integer() && array.null_count() == 0) {
        values = values.take(&sort_by_destination(destinations, &counts).0.into())?;
    }
    let share = |start: &mut usize, count: u32| {
        *start += count as usize;
        Some(values.slice(*start - count as usize, count as usize))
    };
    Ok(counts.into_iter().scan(0, share).collect())
}

/// The column's distinct values but for NULL and NaN, unless there are more than `most`.
fn distinct_values(
    column: Batch,
    ty: &Type,
    most: usize,
    is_unique: bool,
) -> Result<Option<Batch>> {
    let types = std::slice::from_ref(ty);
    let values = Matching::Equal.matchable(column, types)?;
    if is_unique {
        return Ok((values.rows <= most).then_some(values));
    }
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

/// Nothing for a type without an order.
fn bounds(values: &[Batch], ty: &Type) -> Result<Option<(Value, Value)>> {
    if !ty.is_orderable() {
        return Ok(None);
    }
    let extreme = |function| -> Result<Value> {
        let mut best = accumulator(function, std::slice::from_ref(ty))?;
        for part in values {
            best.update(GroupIds::One(part.rows), 1, &[in_utc(&part.columns[0])])?;
        }
        Ok(Value::from_array(&best.finish(1)?, 0))
    };
    let (low, high) = rayon::join(|| extreme("min"), || extreme("max"));
    Ok(Some((low?, high?)))
}
