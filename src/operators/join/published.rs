//! What a join tells the scans on its probe side about its build keys: a dynamic filter.

use arrow::array::{Array, ArrayRef};
use arrow::row::{RowConverter, SortField};
use itertools::Itertools;

use super::Matching;
use crate::batch::Batch;
use crate::error::Result;
use crate::operators::keys::{Groups, KeyIndex};
use crate::plan::Value;

/// The most distinct keys that are published as a set.
const EXACT_KEYS: usize = 50_000;

/// The most build rows that are published as a range.
const RANGE_ROWS: usize = 100_000;

pub enum PublishedKeys {
    /// With the least and the greatest key, which are NULL if there is none.
    Exact {
        keys: KeyIndex,
        low: Value,
        high: Value,
    },
    Range {
        low: Value,
        high: Value,
    },
    Everything {
        build_rows: usize,
    },
}

impl PublishedKeys {
    /// `parts` are one column of each worker's build rows, at least `known_distinct` of them
    /// distinct.
    pub fn collect(parts: Vec<Batch>, known_distinct: usize) -> Result<Self> {
        let build_rows = parts.iter().map(|part| part.rows).sum();
        let is_nested = parts[0].columns[0].data_type().is_nested();
        if is_nested || (known_distinct > EXACT_KEYS && build_rows > RANGE_ROWS) {
            return Ok(Self::Everything { build_rows });
        }
        let matchable = |part: Batch| match Matching::Equal.matchable_rows(&part) {
            Some(mask) => part.filter(&mask),
            None => Ok(part),
        };
        let parts: Vec<_> = parts.into_iter().map(matchable).collect::<Result<_>>()?;
        if let Some(distinct) = few_distinct(&parts)? {
            let (low, high) = bounds(&distinct.columns[0])?;
            return Ok(Self::Exact { keys: KeyIndex::build(&distinct, 1)?.0, low, high });
        }
        if build_rows > RANGE_ROWS {
            return Ok(Self::Everything { build_rows });
        }
        let (low, high) = bounds(&Batch::concat(&parts)?.columns[0])?;
        Ok(Self::Range { low, high })
    }
}

/// The distinct values, unless they are too many for a set.
fn few_distinct(parts: &[Batch]) -> Result<Option<Batch>> {
    let mut groups = Groups::unnumbered(1, 8);
    let mut distinct = vec![parts[0].slice(0, 0)];
    for chunk in parts.iter().cloned().flat_map(Batch::chunks) {
        distinct.push(groups.insert(&chunk)?.1);
        if groups.len() > EXACT_KEYS {
            return Ok(None);
        }
    }
    Batch::concat(&distinct).map(Some)
}

fn bounds(values: &ArrayRef) -> Result<(Value, Value)> {
    let converter = RowConverter::new(vec![SortField::new(values.data_type().clone())])?;
    let rows = converter.convert_columns(std::slice::from_ref(values))?;
    Ok(match (0..values.len()).minmax_by_key(|row| rows.row(*row)).into_option() {
        Some((low, high)) => (Value::from_array(values, low), Value::from_array(values, high)),
        None => (Value::Null, Value::Null),
    })
}
