//! The operator that ends a build side: it takes a worker's rows, and makes its table of them.

use std::mem;
use std::sync::{Arc, OnceLock};

use rayon::prelude::*;

use super::{BuildTable, Matching};
use crate::batch::Batch;
use crate::control::Control;
use crate::error::{ErrorKind, Result};
use crate::operators::keys::Groups;
use crate::operators::{Processor, footprint, null_rows, positions, types_of};
use crate::plan::Symbol;

/// Where a join's builders leave their tables for its probes and its dynamic filters.
pub struct JoinBridge {
    /// The columns of the tables.
    pub layout: Vec<Symbol>,
    keys: Vec<Symbol>,
    matching: Matching,
    tables: Vec<OnceLock<Arc<BuildTable>>>,
}

impl JoinBridge {
    pub fn new(
        layout: Vec<Symbol>,
        keys: Vec<Symbol>,
        matching: Matching,
        builders: usize,
    ) -> Self {
        Self { layout, keys, matching, tables: vec![OnceLock::new(); builders] }
    }

    /// One for each builder, once they have all finished.
    pub fn tables(&self) -> Result<Vec<Arc<BuildTable>>> {
        let tables = self.tables.iter().map(|table| table.get().cloned());
        tables.collect::<Option<_>>().ok_or_else(|| {
            ErrorKind::GenericInternalError.because("A join's table is used before it is built")
        })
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

    fn take_rows(&mut self, control: &Control) -> Result<Batch> {
        let (batches, layout) = (mem::take(&mut self.batches), &self.bridge.layout);
        if batches.is_empty() {
            return Ok(null_rows(layout, 0));
        }
        control.check_room_for(batches.iter().map(Batch::host_bytes).sum())?;
        let columns =
            (0..layout.len()).into_par_iter().map(|at| Batch::concat_column(&batches, at));
        Ok(Batch::new(columns.collect::<Result<_>>()?, self.rows as usize))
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
        let rows = self.take_rows(control)?;
        let JoinBridge { layout, keys, matching, tables } = &*self.bridge;
        let (columns, types) = (positions(layout, keys)?, types_of(keys));
        let table = BuildTable::new(rows, columns, &types, *matching, tables.len(), control)?;
        tables[self.worker].get_or_init(|| Arc::new(table));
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
