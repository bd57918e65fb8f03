//! The operator that ends a build side: it takes a worker's rows, and makes its table of them.

use std::mem;
use std::sync::{Arc, OnceLock};

use super::{BuildTable, Matching};
use crate::batch::Batch;
use crate::control::Control;
use crate::error::{ErrorKind, Result};
use crate::operators::keys::{Groups, IndexUse};
use crate::operators::{Processor, footprint, null_rows, positions, types_of};
use crate::plan::{Symbol, Value};

/// Where a join's builders leave their tables for its probes and its dynamic filters.
pub struct JoinBridge {
    /// The columns of the tables.
    pub layout: Vec<Symbol>,
    pub keys: Vec<Symbol>,
    matching: Matching,
    tables: Vec<OnceLock<Arc<BuildTable>>>,
    /// About the most rows that the probe side has.
    pub(super) probe_rows: u64,
    /// If one table has the rows of several workers: how many. Its last column has each row's.
    pub(super) sharers: Option<usize>,
}

impl JoinBridge {
    pub fn new(
        layout: Vec<Symbol>,
        keys: Vec<Symbol>,
        matching: Matching,
        builders: usize,
        probe_rows: u64,
    ) -> Self {
        Self {
            layout,
            keys,
            matching,
            tables: vec![OnceLock::new(); builders],
            probe_rows,
            sharers: None,
        }
    }

    /// For a join whose rows are not moved to their workers.
    pub fn shared_by(
        workers: usize,
        layout: Vec<Symbol>,
        keys: Vec<Symbol>,
        probe_rows: u64,
    ) -> Self {
        Self { sharers: Some(workers), ..Self::new(layout, keys, Matching::Equal, 1, probe_rows) }
    }

    /// One for each builder, once they have all finished.
    pub fn tables(&self) -> Result<Vec<Arc<BuildTable>>> {
        let tables = self.tables.iter().map(|table| table.get().cloned());
        tables.collect::<Option<_>>().ok_or_else(|| {
            ErrorKind::GenericInternalError.because("A join's table is used before it is built")
        })
    }

    /// Makes the table of one builder's rows.
    pub fn build(&self, builder: usize, mut batches: Vec<Batch>, control: &Control) -> Result<()> {
        control.check_room_for(batches.iter().map(Batch::host_bytes).sum())?;
        let (keys, types) = (positions(&self.layout, &self.keys)?, types_of(&self.keys));
        // Lanes have shuffled the batches. If their table was in the key's order, this restores it,
        // and no row has to be moved.
        if let [key] = keys[..] {
            let first = |batch: &Batch| Value::from_array(&batch.columns[key], 0);
            batches.sort_by_cached_key(|batch| (batch.rows > 0).then(|| first(batch)));
        }
        let rows = match batches.as_slice() {
            [] => null_rows(&self.layout, 0),
            batches => Batch::concat_large(batches)?,
        };
        drop(batches);
        let usage = IndexUse { siblings: self.tables.len(), lookups: self.probe_rows };
        let table = BuildTable::new(rows, keys, &types, self.matching, usage, control)?;
        self.tables[builder].get_or_init(|| Arc::new(table));
        Ok(())
    }
}

pub struct HashBuilder {
    bridge: Arc<JoinBridge>,
    worker: usize,
    task_concurrency: usize,
    /// A semi join keeps each key once.
    seen: Option<Groups>,
    batches: Vec<Batch>,
    rows: u64,
    data_bytes: u64,
    is_finished: bool,
}

impl HashBuilder {
    pub fn new(bridge: Arc<JoinBridge>, worker: usize, task_concurrency: usize) -> Self {
        let seen = match bridge.matching {
            Matching::Equal => None,
            Matching::Member => {
                Some(Groups::unnumbered(types_of(&bridge.keys), bridge.tables.len()))
            }
        };
        let batches = Vec::new();
        Self {
            bridge,
            worker,
            task_concurrency,
            seen,
            batches,
            rows: 0,
            data_bytes: 0,
            is_finished: false,
        }
    }
}

impl Processor for HashBuilder {
    fn push(&mut self, batch: Batch, _: &Control) -> Result<Option<Batch>> {
        let batch = match &mut self.seen {
            Some(seen) => seen.insert(&batch)?.1,
            None => batch,
        };
        self.rows += batch.rows as u64;
        self.data_bytes += batch.trino_bytes();
        self.batches.push(batch);
        Ok(None)
    }

    fn finish(&mut self, control: &Control) -> Result<Option<Batch>> {
        (self.seen, self.is_finished) = (None, true);
        self.bridge.build(self.worker, mem::take(&mut self.batches), control)?;
        Ok(None)
    }

    fn peak_bytes(&self) -> u64 {
        let Self { rows, data_bytes, task_concurrency, .. } = *self;
        let keys = &self.bridge.keys;
        match self.bridge.matching {
            Matching::Member => footprint::set_bytes(keys[0].ty(), rows, data_bytes),
            Matching::Equal if self.is_finished => {
                footprint::build_bytes(keys, rows, data_bytes, task_concurrency)
            }
            Matching::Equal => footprint::unfinished_build_bytes(keys, rows, data_bytes),
        }
    }
}
