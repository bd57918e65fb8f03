//! The receiving end of a fused join's exchange: rows stay with the job that sent
//! them, and each is counted for the worker that it would have gone to.

use std::mem;
use std::sync::Arc;
use std::time::Duration;

use arrow::array::{ArrayRef, Int16Array};
use arrow::buffer::{Buffer, ScalarBuffer};

use crate::batch::{Batch, trino_bytes};
use crate::cluster::Detail;
use crate::cluster::ledger::Ledger;
use crate::control::Control;
use crate::error::Result;
use crate::operators::{Processor, WorkerTotals, count_destinations, workers_of};
use crate::plan::NodeId;

/// Does for one job's rows what their receivers would.
pub struct InPlace {
    steps: Vec<CountedStep>,
    pub end: End,
    /// The node that the end works for, and the time that it has taken.
    node: NodeId,
    cpu: Duration,
    detail: Detail,
}

/// A node, and its output since the ledger last took it.
struct CountedStep {
    node: NodeId,
    /// None for an exchange.
    processor: Option<Box<dyn Processor>>,
    rows: Vec<u64>,
    bytes: u64,
    cpu: Duration,
}

/// Where the rows go after the last step.
pub enum End {
    Kept(Vec<Batch>),
    Totalled(WorkerTotals),
}

impl InPlace {
    pub fn new(
        steps: Vec<(NodeId, Option<Box<dyn Processor>>)>,
        (node, end): (NodeId, End),
        ledger: &Ledger<'_>,
    ) -> Self {
        let cpu = Duration::ZERO;
        let counted = |(node, processor)| CountedStep {
            node,
            processor,
            rows: vec![0; ledger.workers()],
            bytes: 0,
            cpu,
        };
        Self {
            steps: steps.into_iter().map(counted).collect(),
            end,
            node,
            cpu,
            detail: ledger.detail,
        }
    }

    /// `counts` says how many of the rows go to each worker.
    pub fn push(
        &mut self,
        batch: Batch,
        workers: Vec<u16>,
        counts: &[u32],
        control: &Control,
    ) -> Result<()> {
        let workers = Int16Array::new(ScalarBuffer::from(Buffer::from_vec(workers)), None);
        self.pass_on(0, batch.with([Arc::new(workers) as _]), counts, control)
    }

    pub fn report(&mut self, ledger: &mut Ledger<'_>) {
        for step in &mut self.steps {
            let node = ledger.node(step.node);
            node.rows.iter_mut().zip(&mut step.rows).for_each(|(all, new)| *all += mem::take(new));
            node.bytes += mem::take(&mut step.bytes);
            node.cpu += mem::take(&mut step.cpu);
        }
        ledger.node(self.node).cpu += mem::take(&mut self.cpu);
    }

    /// Runs a batch through the steps from this one on, and into the end.
    fn pass_on(
        &mut self,
        level: usize,
        batch: Batch,
        counts: &[u32],
        control: &Control,
    ) -> Result<()> {
        let detail = self.detail;
        if level == self.steps.len() {
            return detail.timed(&mut self.cpu, control, || self.end.push(batch));
        }
        let (workers, mut input) = (worker_column(&batch).clone(), Some(batch));
        while let Some(output) = self.steps[level].next(input.take(), detail, control)? {
            control.check()?;
            // Where all rows have passed, so has their column of workers, and it is counted already.
            let has_changed = !Arc::ptr_eq(&workers, worker_column(&output));
            let recounted =
                has_changed.then(|| count_destinations(workers_of(&output), counts.len()));
            let (counts, step) = (recounted.as_deref().unwrap_or(counts), &mut self.steps[level]);
            step.rows.iter_mut().zip(counts).for_each(|(rows, count)| *rows += u64::from(*count));
            if detail == Detail::Full {
                step.bytes += output.trino_bytes() - trino_bytes(worker_column(&output));
            }
            if output.rows > 0 {
                self.pass_on(level + 1, output, counts, control)?;
            }
        }
        Ok(())
    }
}

impl CountedStep {
    /// Without input, more of what the last has led to.
    fn next(
        &mut self,
        input: Option<Batch>,
        detail: Detail,
        control: &Control,
    ) -> Result<Option<Batch>> {
        detail.timed(&mut self.cpu, control, || match (&mut self.processor, input) {
            (None, input) => Ok(input),
            (Some(processor), Some(batch)) => processor.push(batch, control),
            (Some(processor), None) => processor.more(control),
        })
    }
}

impl End {
    fn push(&mut self, batch: Batch) -> Result<()> {
        match self {
            Self::Kept(batches) => batches.push(batch),
            Self::Totalled(totals) => totals.push(&batch)?,
        }
        Ok(())
    }
}

fn worker_column(batch: &Batch) -> &ArrayRef {
    &batch.columns[batch.columns.len() - 1]
}
