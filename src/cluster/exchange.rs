//! Remote exchanges: rows leave in pages, and each receiver picks its own part out of every page.
//!
//! ```text
//! sender 0 ── page [ w0 | w1 | w2 ] ──┬─> worker 0 reads its part of both
//!                                     ├─> worker 1
//! sender 1 ── page [ w0 | w1 | w2 ] ──┴─> worker 2
//! ```

use std::mem;
use std::ops::Range;
use std::sync::Arc;

use arrow::array::{Array, BooleanArray};
use arrow::compute::not;

use super::hot_keys::HotKeys;
use super::ledger::Ledger;
use super::routing::{destinations, sort_by_destination};
use super::task::{Feed, feed_of};
use super::{Detail, Sent, Traffic, parts};
use crate::batch::{BATCH_ROWS, Batch, trino_bytes_in};
use crate::error::Result;
use crate::operators::{positions, types_of};
use crate::plan::{Exchange, NodeId, Partitioning, PartitioningHandle, Type};

/// Senders pool their rows until a page has about this many for each receiver.
const ROWS_PER_RECEIVER: usize = 512;

/// A receiver joins parts smaller than this into one batch.
const SMALL_PART_ROWS: usize = 256;

/// Counting keys is slow, so it is done only in pages of which one receiver gets this many times its
/// share. The others hold no key that loads a worker.
const UNEVEN: f64 = 1.2;

/// Where the workers of one job put their output.
pub trait OutputBuffer: Send {
    fn accept(&mut self, worker: usize, batch: Batch) -> Result<()>;

    /// The wave is over.
    fn flush(&mut self) -> Result<()> {
        Ok(())
    }
}

impl OutputBuffer for Vec<(usize, Batch)> {
    fn accept(&mut self, worker: usize, batch: Batch) -> Result<()> {
        self.push((worker, batch));
        Ok(())
    }
}

struct Page {
    batch: Batch,
    address: Address,
}

enum Address {
    Everyone,
    FirstWorker,
    /// Where each worker's rows start.
    Sorted(Vec<u32>),
}

impl Page {
    fn rows_for(&self, worker: usize) -> Range<usize> {
        match &self.address {
            Address::FirstWorker if worker > 0 => 0..0,
            Address::Everyone | Address::FirstWorker => 0..self.batch.rows,
            Address::Sorted(starts) => starts[worker] as usize..starts[worker + 1] as usize,
        }
    }
}

#[derive(Clone)]
enum Route {
    Gather,
    Broadcast,
    RoundRobin,
    Keyed {
        keys: Vec<usize>,
        types: Vec<Type>,
        handle: Option<PartitioningHandle>,
        replicate_nulls_and_any: bool,
    },
}

/// One job's end of an exchange.
pub struct Sender {
    route: Route,
    pooled: Vec<Batch>,
    pooled_rows: usize,
    pages: Vec<Page>,
    /// How many workers receive.
    workers: usize,
    /// The bytes sent to each worker.
    sent: Vec<u64>,
    rows_sent: u64,
    next_in_turn: usize,
    has_sent_any: bool,
    hot_keys: Option<HotKeys>,
}

impl OutputBuffer for Sender {
    fn accept(&mut self, _: usize, batch: Batch) -> Result<()> {
        let workers = self.workers;
        match self.route {
            Route::Gather => self.send(batch, Address::FirstWorker),
            Route::Broadcast => self.send(batch, Address::Everyone),
            Route::RoundRobin => {
                // Each worker gets a run of as many rows as dealing them one by one would give it.
                let turn = self.next_in_turn;
                let dealt = |worker| {
                    (batch.rows + workers - 1 - (worker + workers - turn) % workers) / workers
                };
                let mut starts = vec![0; workers + 1];
                (0..workers)
                    .for_each(|worker| starts[worker + 1] = starts[worker] + dealt(worker) as u32);
                self.next_in_turn = (turn + batch.rows) % workers;
                self.send(batch, Address::Sorted(starts));
            }
            Route::Keyed { .. } => {
                self.pooled_rows += batch.rows;
                self.pooled.push(batch);
                if self.pooled_rows >= ROWS_PER_RECEIVER * workers {
                    self.flush()?;
                }
            }
        }
        Ok(())
    }

    fn flush(&mut self) -> Result<()> {
        let Route::Keyed { keys, types, handle, replicate_nulls_and_any } = self.route.clone()
        else {
            return Ok(());
        };
        if mem::take(&mut self.pooled_rows) == 0 {
            return Ok(());
        }
        let mut batch = Batch::concat(&mem::take(&mut self.pooled))?;
        if replicate_nulls_and_any {
            batch = self.replicate_nulls_and_any(batch, &keys)?;
        }
        let keys = batch.project(&keys);
        let workers = self.workers;
        if workers == 1 {
            self.send(batch, Address::FirstWorker);
        } else {
            let (order, starts) = sort_by_destination(
                &destinations(handle.as_ref(), &keys, &types, workers)?,
                workers,
            );
            let largest = starts.windows(2).map(|part| part[1] - part[0]).max().unwrap_or(0);
            if let Some(hot_keys) = &mut self.hot_keys
                && f64::from(largest) * workers as f64 >= UNEVEN * batch.rows as f64
            {
                hot_keys.count(&keys, &types)?;
            }
            self.send(batch.take(&order.into())?, Address::Sorted(starts));
        }
        Ok(())
    }
}

impl Sender {
    /// Tells every worker whether the build side of a NOT IN has a NULL, and whether it has rows at
    /// all. Returns the rows that are left to route.
    fn replicate_nulls_and_any(&mut self, batch: Batch, keys: &[usize]) -> Result<Batch> {
        let any = (!mem::replace(&mut self.has_sent_any, true)).then_some(0);
        // Beside the join's key there may be constants, or they may be all there is.
        let key = keys.iter().map(|&key| &batch.columns[key]).find(|key| key.null_count() > 0);
        if any.is_none() && key.is_none() {
            return Ok(batch);
        }
        let is_null = |row| key.is_some_and(|key| key.is_null(row));
        let replicated = (0..batch.rows).map(|row| Some(row) == any || is_null(row));
        let replicated: BooleanArray = replicated.collect();
        self.send(batch.filter(&replicated)?, Address::Everyone);
        batch.filter(&not(&replicated)?)
    }

    fn send(&mut self, batch: Batch, address: Address) {
        match &address {
            Address::Everyone => {
                let bytes = batch.trino_bytes();
                self.sent[..self.workers].iter_mut().for_each(|sent| *sent += bytes);
            }
            Address::FirstWorker => self.sent[0] += batch.trino_bytes(),
            Address::Sorted(starts) => {
                for column in &batch.columns {
                    for (sent, part) in self.sent.iter_mut().zip(starts.windows(2)) {
                        *sent +=
                            trino_bytes_in(column.as_ref(), part[0] as usize..part[1] as usize);
                    }
                }
            }
        }
        let copies = if matches!(address, Address::Everyone) { self.workers } else { 1 };
        self.rows_sent += (batch.rows * copies) as u64;
        self.pages.push(Page { batch, address });
    }
}

/// A running exchange.
pub struct Shuffle {
    node: NodeId,
    jobs: Vec<Range<usize>>,
    senders: Vec<Sender>,
    receivers: usize,
    /// What each input has sent, and which of them is sending now.
    inputs: Vec<Sent>,
    current: usize,
}

impl Shuffle {
    pub fn new(
        node: NodeId,
        exchange: &Exchange,
        workers: usize,
        jobs: Vec<Range<usize>>,
        ledger: &mut Ledger<'_>,
    ) -> Result<Self> {
        let keyed = |handle| -> Result<_> {
            let keys = positions(&exchange.outputs, exchange.partitioning.keys())?;
            let types = types_of(exchange.partitioning.keys());
            let replicate_nulls_and_any = exchange.partitioning.replicates_nulls_and_any();
            Ok(Route::Keyed { keys, types, handle, replicate_nulls_and_any })
        };
        let (route, receivers) = match &exchange.partitioning {
            Partitioning::Single | Partitioning::Merge(_) => (Route::Gather, 1),
            // One task receives a broadcast, and stands for all.
            Partitioning::Broadcast => (Route::Broadcast, 1),
            Partitioning::RoundRobin => (Route::RoundRobin, workers),
            Partitioning::Hash { .. } => (keyed(None)?, workers),
            Partitioning::Connector { handle, .. } => (keyed(Some(handle.clone()))?, workers),
        };
        let counts_keys = ledger.detail == Detail::Full && matches!(route, Route::Keyed { .. });
        let sender = |job: &Range<usize>| Sender {
            route: route.clone(),
            pooled: Vec::new(),
            pooled_rows: 0,
            pages: Vec::new(),
            sent: vec![0; ledger.workers()],
            workers,
            rows_sent: 0,
            next_in_turn: job.start,
            has_sent_any: false,
            hot_keys: counts_keys.then(HotKeys::default),
        };
        let mut shuffle = Self {
            node,
            senders: jobs.iter().map(sender).collect(),
            jobs,
            receivers,
            inputs: vec![Sent::default(); exchange.sources.len()],
            current: 0,
        };
        shuffle.report(ledger);
        Ok(shuffle)
    }

    pub fn buffers(&mut self) -> &mut [Sender] {
        &mut self.senders
    }

    /// A feed for each receiver of what was sent since the last delivery, if anything was.
    pub fn deliver(&mut self, ledger: &mut Ledger<'_>) -> Option<Vec<Feed>> {
        let pages: Arc<[Page]> =
            self.senders.iter_mut().flat_map(|sender| mem::take(&mut sender.pages)).collect();
        if pages.is_empty() {
            return None;
        }
        self.report(ledger);
        let feed = |worker| feed_of(Receiver { pages: pages.clone(), next: 0, worker });
        Some((0..self.receivers).map(feed).collect())
    }

    /// What is sent from now on comes from the next input.
    pub fn next_input(&mut self) {
        self.current += 1;
    }

    fn report(&mut self, ledger: &mut Ledger<'_>) {
        let flows: Vec<_> = self.senders.iter().map(|sender| sender.sent.clone()).collect();
        let earlier = &self.inputs[..self.current];
        self.inputs[self.current] = Sent {
            rows: self.senders.iter().map(|sender| sender.rows_sent).sum::<u64>()
                - earlier.iter().map(|sent| sent.rows).sum::<u64>(),
            bytes: flows.iter().flatten().sum::<u64>()
                - earlier.iter().map(|sent| sent.bytes).sum::<u64>(),
        };
        let traffic = Traffic { senders: self.jobs.clone(), flows, inputs: self.inputs.clone() };
        let node = ledger.node(self.node);
        node.traffic = Some(traffic);
        node.hot_keys =
            HotKeys::hottest(self.senders.iter().filter_map(|sender| sender.hot_keys.as_ref()));
    }
}

/// One worker's rows in a delivery.
struct Receiver {
    pages: Arc<[Page]>,
    next: usize,
    worker: usize,
}

impl Iterator for Receiver {
    type Item = Result<Batch>;

    fn next(&mut self) -> Option<Result<Batch>> {
        let (mut parts, mut rows) = (Vec::new(), 0);
        while let Some(page) = self.pages.get(self.next).filter(|_| rows < BATCH_ROWS) {
            let part = page.rows_for(self.worker);
            let stands_alone = part.len() >= SMALL_PART_ROWS;
            if stands_alone && rows > 0 {
                break;
            }
            self.next += 1;
            if !part.is_empty() {
                rows += part.len();
                parts.push((&page.batch, part));
            }
            if stands_alone {
                break;
            }
        }
        (rows > 0).then(|| parts::join(&parts))
    }
}
