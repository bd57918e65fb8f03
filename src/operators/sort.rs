//! The operators that need their rows in order.

use std::mem;
use std::sync::Arc;

use super::window::evaluate_windows;
use super::{Order, Processor, footprint};
use crate::batch::Batch;
use crate::control::Control;
use crate::error::Result;
use crate::plan::{Symbol, Window};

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
