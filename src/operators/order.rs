//! An order of rows, and the sort that puts them in it.

use std::sync::Arc;

use arrow::array::{Array, BooleanArray};
use arrow::compute::SortOptions;
use arrow::row::{RowConverter, Rows, SortField};
use itertools::Itertools;
use rayon::prelude::*;

use super::keys::canonical;
use super::{positions, types_of};
use crate::batch::Batch;
use crate::control::Control;
use crate::error::Result;
use crate::functions::rows_that_are;
use crate::plan::{Comparison, SortKey, Symbol, Type};

/// Rows are sorted in runs of this many and then merged, so that the threads can share a long sort,
/// and it can be cancelled.
const RUN_ROWS: usize = 1 << 16;

/// Sort keys, resolved for one layout.
#[derive(Clone)]
pub struct Order {
    columns: Vec<usize>,
    types: Vec<Type>,
    first_descends: bool,
    converter: Arc<RowConverter>,
}

impl Order {
    pub fn new(keys: &[SortKey], layout: &[Symbol]) -> Result<Self> {
        let field = |key: &SortKey| {
            let options = SortOptions { descending: key.descending, nulls_first: key.nulls_first };
            SortField::new_with_options(key.symbol.ty().arrow(), options)
        };
        Ok(Self {
            columns: positions(layout, keys.iter().map(|key| &key.symbol))?,
            types: types_of(keys.iter().map(|key| &key.symbol)),
            first_descends: keys.first().is_some_and(|key| key.descending),
            converter: Arc::new(RowConverter::new(keys.iter().map(field).collect())?),
        })
    }

    /// Brings each partition's rows together, in this order.
    pub(super) fn within_partitions(
        partition: &[Symbol],
        order: &[SortKey],
        layout: &[Symbol],
    ) -> Result<Self> {
        let together = |symbol: &Symbol| SortKey {
            symbol: symbol.clone(),
            descending: false,
            nulls_first: false,
        };
        Self::new(&partition.iter().map(together).chain(order.to_vec()).collect_vec(), layout)
    }

    /// Byte strings that compare as the rows do.
    pub(super) fn keys(&self, batch: &Batch) -> Result<Rows> {
        let columns =
            self.columns.iter().zip(&self.types).map(|(at, ty)| canonical(&batch.columns[*at], ty));
        Ok(self.converter.convert_columns(&columns.collect_vec())?)
    }

    /// The first `limit` rows in order. Equal rows keep the order that they had.
    pub(super) fn sort(
        &self,
        batches: Vec<Batch>,
        limit: usize,
        control: &Control,
    ) -> Result<Batch> {
        control.check_room_for(
            batches.iter().map(|batch| 2 * batch.host_bytes() + 64 * batch.rows as u64).sum(),
        )?;
        let batch = Batch::concat_large(&batches)?;
        drop(batches);
        if self.columns.is_empty() {
            return Ok(batch.slice(0, limit.min(batch.rows)));
        }
        let keys = in_pieces(batch.rows.div_ceil(RUN_ROWS), control, &|run| {
            let start = run * RUN_ROWS;
            self.keys(&batch.slice(start, RUN_ROWS.min(batch.rows - start)))
        })?;
        let runs = in_pieces(keys.len(), control, &|run| {
            Ok(sorted_run(&keys[run], run * RUN_ROWS, limit))
        })?;
        let mut order = merge(&runs, control)?;
        order.truncate(limit);
        batch.take_large(&order.into())
    }

    /// Drops the rows that the first key alone puts after `cutoff`, a batch of one row.
    pub(super) fn drop_after(&self, batch: Batch, cutoff: &Batch) -> Result<Batch> {
        let Some(&first) = self.columns.first() else { return Ok(batch) };
        let [values, cutoff] =
            [&batch, cutoff].map(|rows| canonical(&rows.columns[first], &self.types[0]));
        if cutoff.is_null(0) || cutoff.data_type().is_nested() {
            return Ok(batch);
        }
        let after = if self.first_descends { Comparison::Less } else { Comparison::Greater };
        batch.filter(&BooleanArray::from(!&rows_that_are(after, values, cutoff)?))
    }
}

/// A row in a sort: the first bytes of its key, the rest, and its number. Most comparisons are
/// settled by the first, without following a pointer. No two entries are equal, so their order is
/// the same however the work is shared out.
type SortEntry<'a> = (u128, &'a [u8], u32);

/// The first `limit` of some rows, which are numbered from `first`.
fn sorted_run(keys: &Rows, first: usize, limit: usize) -> Vec<SortEntry<'_>> {
    let entry = |row: usize| {
        let key = keys.row(row).data();
        let mut prefix = [0; 16];
        let length = key.len().min(prefix.len());
        prefix[..length].copy_from_slice(&key[..length]);
        (u128::from_be_bytes(prefix), &key[length..], (first + row) as u32)
    };
    let mut run = (0..keys.num_rows()).map(entry).collect_vec();
    if limit < run.len() {
        run.select_nth_unstable(limit);
        run.truncate(limit);
    }
    // The stable sort is the one that profits from rows that arrive partly in order.
    run.sort();
    run
}

/// The numbers of all runs' rows, in order. A sample of the keys cuts them into ranges of about a
/// run's length, and each range is merged on its own.
fn merge(runs: &[Vec<SortEntry<'_>>], control: &Control) -> Result<Vec<u32>> {
    const SAMPLED: usize = 256;
    let rows = |entries: &[SortEntry<'_>]| entries.iter().map(|(.., row)| *row).collect_vec();
    if let [run] = runs {
        return Ok(rows(run));
    }
    let sample = runs.iter().flat_map(|run| run.iter().step_by(SAMPLED).copied()).sorted();
    let cuts = sample.step_by(RUN_ROWS / SAMPLED).collect_vec();
    let ranges = in_pieces(cuts.len(), control, &|range| {
        let mut entries = Vec::new();
        for run in runs {
            let at =
                |cut| cuts.get(cut).map_or(run.len(), |cut| run.partition_point(|it| it < cut));
            entries.extend_from_slice(&run[at(range)..at(range + 1)]);
        }
        entries.sort();
        Ok(rows(&entries))
    })?;
    Ok(ranges.concat())
}

/// What `work` makes of each piece's number, on all threads.
fn in_pieces<T: Send>(
    pieces: usize,
    control: &Control,
    work: &(dyn Fn(usize) -> Result<T> + Sync),
) -> Result<Vec<T>> {
    let checked = |piece| control.check().and_then(|()| work(piece));
    (0..pieces).into_par_iter().map(checked).collect::<Vec<_>>().into_iter().collect()
}
