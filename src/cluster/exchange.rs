//! Remote exchanges: rows leave in pages, and each receiver picks its own part out of every page.
//!
//! ```text
//! sender 0 ── page [ w0 | w1 | w2 ] ──┬─> worker 0 reads its part of both
//!                                     ├─> worker 1
//! sender 1 ── page [ w0 | w1 | w2 ] ──┴─> worker 2
//! ```

use std::collections::VecDeque;
use std::sync::Arc;
use std::{iter, mem};

use super::fused::Fusion;
use super::hot_keys::HotKeys;
use super::ledger::{Failure, Ledger};
use super::pipeline::{Pipeline, Placement, part_of, runs_of};
use super::sender::{Page, Sender};
use super::task::split_of;
use super::{Detail, Sent, Traffic, parts};
use crate::batch::BATCH_ROWS;
use crate::plan::{Exchange, NodeId, Partitioning, Split, Symbol};

/// A receiver joins parts smaller than this into one batch.
const SMALL_PART_ROWS: usize = 256;

pub struct Shuffle<'a> {
    node: NodeId,
    exchange: &'a Exchange,
    /// The stages that have yet to end. They send in turn.
    pub inputs: VecDeque<Pipeline<'a>>,
    /// One for each job, once the exchange has started.
    senders: Vec<Sender>,
    traffic: Traffic,
    pub fusion: Option<Fusion<'a>>,
}

impl<'a> Shuffle<'a> {
    pub fn new(node: NodeId, exchange: &'a Exchange, inputs: VecDeque<Pipeline<'a>>) -> Self {
        let traffic = Traffic { inputs: vec![Sent::default(); inputs.len()], ..Traffic::default() };
        Self { node, exchange, inputs, senders: Vec::new(), traffic, fusion: None }
    }

    /// Whether rows that are equal in these columns would meet in one lane, if it sent to lanes.
    pub fn routes_within(&self, columns: &[usize]) -> bool {
        let Exchange { partitioning, outputs, .. } = self.exchange;
        let is_among = |key: &Symbol| columns.iter().any(|column| outputs[*column] == *key);
        self.fusion.is_none()
            && matches!(partitioning, Partitioning::Hash { replicate_nulls_and_any: false, .. })
            && partitioning.keys().iter().all(is_among)
    }

    /// Readies the senders for workers that are placed so, each with this many receivers.
    pub fn start(
        &mut self,
        placement: Placement,
        lanes: usize,
        ledger: &mut Ledger<'_>,
    ) -> Result<(), Failure> {
        let most = |of: fn(&Pipeline<'a>) -> usize| self.inputs.iter().map(of).max().unwrap_or(0);
        // One task receives a broadcast, and stands for all.
        let is_to_all = self.exchange.partitioning == Partitioning::Broadcast
            && placement == Placement::Replicated;
        let receivers =
            if is_to_all { ledger.workers() } else { placement.tasks(ledger.workers()) };
        for _ in 0..most(Pipeline::jobs) {
            let mut sender =
                Sender::new(self.exchange, receivers, lanes, ledger.detail == Detail::Full)?;
            sender.fused = self.fusion.as_ref().map(|it| it.receiver(ledger)).transpose()?;
            self.senders.push(sender);
        }
        self.traffic.senders = runs_of(most(|input| input.workers));
        self.traffic.flows = vec![vec![0; ledger.workers()]; self.traffic.senders.len()];
        ledger.node(self.node).traffic = Some(self.traffic.clone());
        Ok(())
    }

    /// Runs the senders until there is something for so many receivers. Nothing, at the end.
    pub fn next_splits(
        &mut self,
        receivers: usize,
        ledger: &mut Ledger<'_>,
    ) -> Result<Option<Vec<Vec<Split>>>, Failure> {
        while let Some(input) = self.inputs.front_mut() {
            let advanced = input.advance(&mut self.senders, ledger);
            self.report(ledger);
            if let (Ok(true), Some(Fusion::Build(build))) = (&advanced, &self.fusion) {
                build.charge_so_far(&self.traffic, ledger)?;
            }
            if !advanced? {
                self.inputs.pop_front();
            }
            let pages: Arc<[Page]> =
                self.senders.iter_mut().flat_map(|sender| mem::take(&mut sender.pages)).collect();
            if !pages.is_empty() {
                return Ok(Some((0..receivers).map(|worker| splits_for(worker, &pages)).collect()));
            }
        }
        let Some(fusion) = self.fusion.take() else { return Ok(None) };
        let each = fusion.rows_per_worker();
        let parts = self.senders.iter_mut().filter_map(|sender| sender.fused.take());
        let Some(states) = fusion.finish(parts.collect(), &self.traffic, ledger)? else {
            return Ok(None);
        };
        let own = |receiver| {
            let workers = part_of(ledger.workers(), receiver, receivers);
            vec![split_of(states.slice(workers.start * each, workers.len() * each))]
        };
        Ok(Some((0..receivers).map(own).collect()))
    }

    /// Moves what the senders have counted into the ledger.
    fn report(&mut self, ledger: &mut Ledger<'_>) {
        let Traffic { senders: runs, flows, inputs } = &mut self.traffic;
        let current = inputs.len() - self.inputs.len();
        for sender in self.senders.iter_mut().filter(|sender| sender.rows > 0) {
            inputs[current].rows += mem::take(&mut sender.rows);
            inputs[current].bytes += sender.bytes.iter().sum::<u64>();
            let flows = &mut flows[runs.partition_point(|run| run.end <= sender.worker)];
            flows.iter_mut().zip(&mut sender.bytes).for_each(|(all, new)| *all += mem::take(new));
            sender.fused.iter_mut().for_each(|receiver| receiver.report(ledger));
        }
        let node = ledger.node(self.node);
        node.traffic = Some(self.traffic.clone());
        node.hot_keys =
            HotKeys::hottest(self.senders.iter().filter_map(|sender| sender.hot_keys.as_ref()));
    }
}

/// One receiver's rows in these pages, a batch to a split.
pub fn splits_for(receiver: usize, pages: &Arc<[Page]>) -> Vec<Split> {
    let (mut splits, mut next) = (Vec::new(), 0);
    while next < pages.len() {
        let (first, mut rows) = (next, 0);
        while let Some(page) = pages.get(next).filter(|_| rows < BATCH_ROWS) {
            let part = page.rows_for(receiver).len();
            let stands_alone = part >= SMALL_PART_ROWS;
            if stands_alone && rows > 0 {
                break;
            }
            (next, rows) = (next + 1, rows + part);
            if stands_alone {
                break;
            }
        }
        let pages = pages.clone();
        let batch = move || {
            let all = pages[first..next].iter().map(|page| (&page.batch, page.rows_for(receiver)));
            parts::join(&all.filter(|(_, rows)| !rows.is_empty()).collect::<Vec<_>>())
        };
        splits.extend((rows > 0).then(|| Box::new(iter::once_with(batch)) as Split));
    }
    splits
}
