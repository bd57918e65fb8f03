//! A local exchange: it shares each worker's rows out among that worker's lanes by key, so that
//! every lane can group its own keys. Nothing crosses the network, and nothing is charged.

use std::collections::VecDeque;
use std::mem;
use std::sync::Arc;

use super::exchange::splits_for;
use super::ledger::{Failure, Ledger};
use super::pipeline::Pipeline;
use super::routing::lanes_of;
use super::sender::{OutputBuffer, Page};
use crate::batch::{BATCH_ROWS, Batch};
use crate::control::Control;
use crate::error::Result;
use crate::operators::{count_destinations, sort_by_destination};
use crate::plan::{Split, Type};

pub struct LocalExchange<'a> {
    /// One pipeline, until it has ended.
    pub inputs: VecDeque<Pipeline<'a>>,
    /// The columns that decide a row's lane.
    keys: Vec<usize>,
    types: Vec<Type>,
}

impl<'a> LocalExchange<'a> {
    pub fn new(input: Pipeline<'a>, keys: Vec<usize>, types: Vec<Type>) -> Self {
        Self { inputs: [input].into(), keys, types }
    }

    /// Runs the input until there is something for these lanes. Nothing, at the end.
    pub fn next_splits(
        &mut self,
        lanes: usize,
        ledger: &mut Ledger<'_>,
    ) -> Result<Option<Vec<Vec<Split>>>, Failure> {
        while let Some(input) = self.inputs.front_mut() {
            let workers = input.workers;
            let sender = |_| LocalSender {
                keys: &self.keys,
                types: &self.types,
                lanes,
                worker: 0,
                pooled: Vec::new(),
                pooled_rows: 0,
                pages: Vec::new(),
            };
            let mut senders: Vec<_> = (0..input.jobs()).map(sender).collect();
            if !input.advance(&mut senders, ledger)? {
                self.inputs.pop_front();
            }
            let pages: Arc<[Page]> = senders.into_iter().flat_map(|it| it.pages).collect();
            if !pages.is_empty() {
                return Ok(Some((0..workers * lanes).map(|it| splits_for(it, &pages)).collect()));
            }
        }
        Ok(None)
    }
}

/// One job's end of the exchange, for one wave.
struct LocalSender<'k> {
    keys: &'k [usize],
    types: &'k [Type],
    lanes: usize,
    /// Whose rows are pooled.
    worker: usize,
    pooled: Vec<Batch>,
    pooled_rows: usize,
    pages: Vec<Page>,
}

impl OutputBuffer for LocalSender<'_> {
    fn accept(&mut self, worker: usize, batch: Batch, control: &Control) -> Result<()> {
        if worker != self.worker || self.pooled_rows + batch.rows > BATCH_ROWS {
            self.flush(control)?;
        }
        self.worker = worker;
        self.pooled_rows += batch.rows;
        self.pooled.push(batch);
        Ok(())
    }

    fn flush(&mut self, _: &Control) -> Result<()> {
        if mem::take(&mut self.pooled_rows) == 0 {
            return Ok(());
        }
        let batch = Batch::concat(&mem::take(&mut self.pooled))?;
        let lanes = lanes_of(&batch.project(self.keys), self.types, self.lanes)?;
        let (order, starts) = sort_by_destination(&lanes, &count_destinations(&lanes, self.lanes));
        self.pages.push(Page::sorted(batch.take(&order.into())?, self.worker * self.lanes, starts));
        Ok(())
    }
}
