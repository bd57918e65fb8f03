//! Sorting, and the operators that need their rows in order.

use std::mem;
use std::sync::Arc;

use arrow::array::{Array, BooleanArray, UInt32Array};
use arrow::compute::SortOptions;
use arrow::row::{RowConverter, Rows, SortField};
use itertools::Itertools;

use super::keys::canonical;
use super::window::evaluate_windows;
use super::{Processor, footprint, positions, types_of};
use crate::batch::{BATCH_ROWS, Batch};
use crate::control::Control;
use crate::error::Result;
use crate::functions::rows_that_are;
use crate::plan::{Comparison, SortKey, Symbol, Type, Window};

/// Rows are sorted in runs of this many and then merged, so that a long sort can be cancelled.
const RUN_ROWS: usize = 1 << 18;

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
        let batch = Batch::concat(&batches)?;
        drop(batches);
        if self.columns.is_empty() {
            return Ok(batch.slice(0, limit.min(batch.rows)));
        }
        let keys = self.keys(&batch)?;
        // Most comparisons are settled by a key's first bytes, without following a pointer.
        let entry = |row: usize| {
            let key = keys.row(row).data();
            let mut prefix = [0; 16];
            let length = key.len().min(prefix.len());
            prefix[..length].copy_from_slice(&key[..length]);
            (u128::from_be_bytes(prefix), &key[length..], row as u32)
        };
        let mut runs = Vec::new();
        for start in (0..batch.rows).step_by(RUN_ROWS) {
            control.check()?;
            let mut run = (start..batch.rows.min(start + RUN_ROWS)).map(entry).collect_vec();
            if limit < run.len() {
                run.select_nth_unstable(limit);
                run.truncate(limit);
            }
            // The stable sort is the one that profits from rows that arrive partly in order.
            run.sort();
            runs.push(run);
        }
        let mut order = Vec::with_capacity(limit.min(batch.rows));
        for (_, _, row) in runs.into_iter().kmerge().take(limit) {
            if order.len() % BATCH_ROWS == 0 {
                control.check()?;
            }
            order.push(row);
        }
        batch.take(&UInt32Array::from(order))
    }

    /// Drops the rows that the first key alone puts after `cutoff`, a batch of one row.
    fn drop_after(&self, batch: Batch, cutoff: &Batch) -> Result<Batch> {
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

fn sorted_bytes(batch: &Batch) -> u64 {
    footprint::sorted_bytes(batch.rows as u64, batch.trino_bytes())
}

fn ranked_bytes(batch: &Batch) -> u64 {
    footprint::ranked_bytes(0, batch.rows as u64, batch.trino_bytes())
}

#[derive(Clone)]
pub struct Sort {
    order: Order,
    batches: Vec<Batch>,
    /// None for a merge of sorted streams, which in Trino holds nothing.
    held_bytes: Option<u64>,
}

impl Sort {
    pub fn new(order: Order) -> Self {
        Self { order, batches: Vec::new(), held_bytes: Some(0) }
    }

    pub fn merging(order: Order) -> Self {
        Self { held_bytes: None, ..Self::new(order) }
    }
}

impl Processor for Sort {
    fn push(&mut self, batch: Batch, _: &Control) -> Result<Option<Batch>> {
        self.held_bytes = self.held_bytes.map(|held| held + sorted_bytes(&batch));
        self.batches.push(batch);
        Ok(None)
    }

    fn finish(&mut self, control: &Control) -> Result<Option<Batch>> {
        let batches = mem::take(&mut self.batches);
        (!batches.is_empty()).then(|| self.order.sort(batches, usize::MAX, control)).transpose()
    }

    fn peak_bytes(&self) -> u64 {
        self.held_bytes.unwrap_or(0)
    }
}

#[derive(Clone)]
pub struct TopN {
    order: Order,
    count: usize,
    candidates: Vec<Batch>,
    candidate_rows: usize,
    /// The last of the best rows so far, once there are enough of them.
    cutoff: Option<Batch>,
    peak_bytes: u64,
}

impl TopN {
    pub fn new(order: Order, count: u64) -> Self {
        let count = usize::try_from(count).unwrap_or(usize::MAX);
        Self {
            order,
            count,
            candidates: Vec::new(),
            candidate_rows: 0,
            cutoff: None,
            peak_bytes: 0,
        }
    }

    fn best(&mut self, control: &Control) -> Result<Batch> {
        let best = self.order.sort(mem::take(&mut self.candidates), self.count, control)?;
        self.peak_bytes = self.peak_bytes.max(ranked_bytes(&best));
        Ok(best)
    }
}

impl Processor for TopN {
    fn push(&mut self, batch: Batch, control: &Control) -> Result<Option<Batch>> {
        let batch = match &self.cutoff {
            Some(cutoff) => self.order.drop_after(batch, cutoff)?,
            None => batch,
        };
        let room = self.count.saturating_sub(self.candidate_rows);
        self.peak_bytes += ranked_bytes(&batch.slice(0, room.min(batch.rows)));
        self.candidate_rows += batch.rows;
        self.candidates.extend((batch.rows > 0).then_some(batch));
        if self.candidate_rows > self.count.saturating_mul(2).max(1024) {
            let best = self.best(control)?.compact();
            self.cutoff = Some(best.slice(best.rows - 1, 1));
            self.candidate_rows = best.rows;
            self.candidates.push(best);
        }
        Ok(None)
    }

    fn finish(&mut self, control: &Control) -> Result<Option<Batch>> {
        (!self.candidates.is_empty()).then(|| self.best(control)).transpose()
    }

    fn is_satisfied(&self) -> bool {
        self.count == 0
    }

    fn peak_bytes(&self) -> u64 {
        self.peak_bytes
    }
}

/// Sorts a worker's rows into partitions, and adds the window functions' columns.
#[derive(Clone)]
pub struct Windowing {
    window: Arc<Window>,
    layout: Arc<[Symbol]>,
    sort: Sort,
}

impl Windowing {
    pub fn new(window: &Window, layout: &[Symbol]) -> Result<Self> {
        let sort = Sort::new(Order::within_partitions(&window.partition, &window.order, layout)?);
        Ok(Self { window: Arc::new(window.clone()), layout: layout.into(), sort })
    }
}

impl Processor for Windowing {
    fn push(&mut self, batch: Batch, control: &Control) -> Result<Option<Batch>> {
        self.sort.push(batch, control)
    }

    fn finish(&mut self, control: &Control) -> Result<Option<Batch>> {
        let Some(sorted) = self.sort.finish(control)? else { return Ok(None) };
        let columns = evaluate_windows(&self.window, &self.layout, &sorted, control)?;
        Ok(Some(sorted.with(columns)))
    }

    fn peak_bytes(&self) -> u64 {
        self.sort.peak_bytes()
    }
}
