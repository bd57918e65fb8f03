//! The sending end of a remote exchange: it routes rows into pages, and counts their bytes.

use std::mem;
use std::ops::Range;

use arrow::array::{Array, BooleanArray};
use arrow::compute::not;

use super::fused::InPlace;
use super::hot_keys::HotKeys;
use super::routing::{add_bytes_by_destination, destinations};
use crate::batch::{BATCH_ROWS, Batch, trino_bytes_in};
use crate::control::Control;
use crate::error::Result;
use crate::operators::{count_destinations, positions, sort_by_destination, types_of};
use crate::plan::{Exchange, Partitioning, PartitioningHandle, Type};

/// Senders pool their rows until a page has about this many for each receiver.
pub const ROWS_PER_RECEIVER: usize = 512;

/// A lane with its own keys keeps a table of them, which has left the cache by its next turn. So it
/// is sent more at a time, in a page and in a wave.
const ROWS_PER_LANE: usize = 4 * ROWS_PER_RECEIVER;
const WAVE_BYTES_FOR_LANES: u64 = 1536 << 10;

/// Where the tasks of one job put their output.
pub trait OutputBuffer: Send {
    fn accept(&mut self, worker: usize, batch: Batch, control: &Control) -> Result<()>;

    /// The wave is over.
    fn flush(&mut self, _control: &Control) -> Result<()> {
        Ok(())
    }

    /// A wave should be long enough to put this many bytes in it.
    fn wanted_bytes(&self) -> u64 {
        0
    }
}

impl OutputBuffer for Vec<(usize, Batch)> {
    fn accept(&mut self, worker: usize, batch: Batch, _: &Control) -> Result<()> {
        self.push((worker, batch));
        Ok(())
    }
}

pub struct Page {
    pub batch: Batch,
    address: Address,
}

enum Address {
    Everyone,
    FirstWorker,
    /// Where the rows of each receiver start, from the `first` on.
    Sorted {
        first: usize,
        starts: Vec<u32>,
    },
}

impl Page {
    pub fn sorted(batch: Batch, first: usize, starts: Vec<u32>) -> Self {
        Self { batch, address: Address::Sorted { first, starts } }
    }

    pub fn rows_for(&self, receiver: usize) -> Range<usize> {
        match &self.address {
            Address::FirstWorker if receiver > 0 => 0..0,
            Address::Everyone | Address::FirstWorker => 0..self.batch.rows,
            Address::Sorted { first, starts } => {
                match receiver.checked_sub(*first).and_then(|at| starts.get(at..at + 2)) {
                    Some(&[start, end]) => start as usize..end as usize,
                    _ => 0..0,
                }
            }
        }
    }
}

#[derive(Clone)]
enum Route {
    Gather,
    Broadcast,
    /// With the worker whose turn is next, once a row has been sent.
    RoundRobin(Option<usize>),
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
    /// The receivers on each worker: one, or one for each lane that has its own keys.
    lanes: usize,
    pooled: Vec<Batch>,
    pooled_rows: usize,
    has_sent_any: bool,
    /// What has been sent since it was last taken: the pages, their rows, the bytes for each
    /// worker, and a worker that they came from.
    pub pages: Vec<Page>,
    pub rows: u64,
    pub bytes: Vec<u64>,
    pub worker: usize,
    pub hot_keys: Option<HotKeys>,
    /// Takes the rows where they are, in place of pages.
    pub fused: Option<InPlace>,
}

impl OutputBuffer for Sender {
    fn accept(&mut self, worker: usize, batch: Batch, control: &Control) -> Result<()> {
        let workers = self.bytes.len();
        self.worker = worker;
        match &mut self.route {
            Route::Gather => self.send(batch, Address::FirstWorker),
            Route::Broadcast => self.send(batch, Address::Everyone),
            Route::RoundRobin(next) => {
                // Each worker gets a run of as many rows as dealing them one by one would give it.
                let turn = next.unwrap_or(worker) % workers;
                let dealt = |worker| {
                    (batch.rows + workers - 1 - (worker + workers - turn) % workers) / workers
                };
                let mut starts = vec![0; workers + 1];
                (0..workers)
                    .for_each(|worker| starts[worker + 1] = starts[worker] + dealt(worker) as u32);
                *next = Some(turn + batch.rows);
                self.send(batch, Address::Sorted { first: 0, starts });
            }
            Route::Keyed { .. } => {
                self.pooled_rows += batch.rows;
                self.pooled.push(batch);
                // A fused receiver takes a page whole, so it need not have many rows for each worker.
                let most = if self.fused.is_some() { BATCH_ROWS } else { usize::MAX };
                let each =
                    if self.lanes > 1 { ROWS_PER_LANE * self.lanes } else { ROWS_PER_RECEIVER };
                if self.pooled_rows >= most.min(each * workers) {
                    self.flush(control)?;
                }
            }
        }
        Ok(())
    }

    fn flush(&mut self, control: &Control) -> Result<()> {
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
        let (keys, receivers) = (batch.project(&keys), self.bytes.len() * self.lanes);
        if receivers == 1 {
            self.send(batch, Address::FirstWorker);
            return Ok(());
        }
        let destinations = destinations(handle.as_ref(), &keys, &types, receivers)?;
        let counts = count_destinations(&destinations, receivers);
        if let Some(hot_keys) = &mut self.hot_keys {
            let by_worker: Vec<_> = counts.chunks(self.lanes).map(|it| it.iter().sum()).collect();
            hot_keys.count(&keys, &types, &by_worker)?;
        }
        if let Some(fused) = &mut self.fused {
            self.rows += batch.rows as u64;
            add_bytes_by_destination(&mut self.bytes, &batch, &destinations, &counts);
            return fused.push(batch, destinations, &counts, control);
        }
        let (order, starts) = sort_by_destination(&destinations, &counts);
        self.send(batch.take(&order.into())?, Address::Sorted { first: 0, starts });
        Ok(())
    }

    fn wanted_bytes(&self) -> u64 {
        if self.lanes > 1 { WAVE_BYTES_FOR_LANES } else { 0 }
    }
}

impl Sender {
    /// A sender to so many lanes of so many workers. A hash is cut into equal ranges, so a row's
    /// worker is the same with any number of lanes.
    pub fn new(
        exchange: &Exchange,
        workers: usize,
        lanes: usize,
        counts_keys: bool,
    ) -> Result<Self> {
        let keyed = |handle| -> Result<_> {
            let keys = positions(&exchange.outputs, exchange.partitioning.keys())?;
            let types = types_of(exchange.partitioning.keys());
            let replicate_nulls_and_any = exchange.partitioning.replicates_nulls_and_any();
            Ok(Route::Keyed { keys, types, handle, replicate_nulls_and_any })
        };
        let route = match &exchange.partitioning {
            Partitioning::Single | Partitioning::Merge(_) => Route::Gather,
            Partitioning::Broadcast => Route::Broadcast,
            Partitioning::RoundRobin => Route::RoundRobin(None),
            Partitioning::Hash { .. } => keyed(None)?,
            Partitioning::Connector { handle, .. } => keyed(Some(handle.clone()))?,
        };
        Ok(Self {
            route,
            lanes,
            pooled: Vec::new(),
            pooled_rows: 0,
            has_sent_any: false,
            pages: Vec::new(),
            rows: 0,
            bytes: vec![0; workers],
            worker: 0,
            hot_keys: counts_keys.then(HotKeys::default),
            fused: None,
        })
    }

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
                self.bytes.iter_mut().for_each(|sent| *sent += bytes);
            }
            Address::FirstWorker => self.bytes[0] += batch.trino_bytes(),
            Address::Sorted { starts, .. } => {
                let start = |worker: usize| starts[worker * self.lanes] as usize;
                for column in &batch.columns {
                    for (worker, sent) in self.bytes.iter_mut().enumerate() {
                        *sent += trino_bytes_in(column.as_ref(), start(worker)..start(worker + 1));
                    }
                }
            }
        }
        let copies = if matches!(address, Address::Everyone) { self.bytes.len() } else { 1 };
        self.rows += (batch.rows * copies) as u64;
        self.pages.push(Page { batch, address });
    }
}
