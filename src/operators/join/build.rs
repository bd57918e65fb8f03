//! The operator that ends a build side: it takes a worker's rows, and makes its table of them.

use std::mem;
use std::sync::{Arc, OnceLock};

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
    /// With [`Indexing::Together`], the table of all builders' rows. Theirs then have no index.
    together: Option<OnceLock<Arc<BuildTable>>>,
}

/// What the host makes an index of.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Indexing {
    EachBuilder,
    /// The rows of all builders, for probe rows that are not moved to their worker.
    Together,
}

impl JoinBridge {
    pub fn new(
        layout: Vec<Symbol>,
        keys: Vec<Symbol>,
        matching: Matching,
        builders: usize,
        indexing: Indexing,
    ) -> Self {
        let together = (indexing == Indexing::Together).then(OnceLock::new);
        Self { layout, keys, matching, tables: vec![OnceLock::new(); builders], together }
    }

    /// One for each builder, once they have all finished.
    pub(super) fn parts(&self) -> Result<Vec<Arc<BuildTable>>> {
        let tables = self.tables.iter().map(|table| table.get().cloned());
        tables.collect::<Option<_>>().ok_or_else(|| {
            ErrorKind::GenericInternalError.because("A join's table is used before it is built")
        })
    }

    /// What is probed: a table for each worker, or one that they all share.
    pub fn tables(&self, control: &Control) -> Result<Vec<Arc<BuildTable>>> {
        let Some(together) = &self.together else { return self.parts() };
        if together.get().is_none() {
            let parts: Vec<_> = self.parts()?.iter().map(|part| part.rows.clone()).collect();
            let table = self.table(parts, &self.keys, 1, control)?;
            together.get_or_init(|| table);
        }
        Ok(together.get().cloned().into_iter().collect())
    }

    fn table(
        &self,
        batches: Vec<Batch>,
        keys: &[Symbol],
        siblings: usize,
        control: &Control,
    ) -> Result<Arc<BuildTable>> {
        control.check_room_for(batches.iter().map(Batch::host_bytes).sum())?;
        let rows = match batches.as_slice() {
            [] => null_rows(&self.layout, 0),
            batches => Batch::concat_large(batches)?,
        };
        drop(batches);
        let (columns, types) = (positions(&self.layout, keys)?, types_of(keys));
        BuildTable::new(rows, columns, &types, self.matching, siblings, control).map(Arc::new)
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
        let JoinBridge { keys, tables, together, .. } = &*self.bridge;
        let keys = if together.is_some() { &[] } else { keys.as_slice() };
        let table = self.bridge.table(mem::take(&mut self.batches), keys, tables.len(), control)?;
        tables[self.worker].get_or_init(|| table);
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
