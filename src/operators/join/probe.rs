//! The probe side: each batch is matched against the worker's table as it arrives.

use std::sync::Arc;

use arrow::array::{ArrayRef, BooleanArray, UInt32Array};
use arrow::buffer::NullBuffer;
use arrow::compute::take;

use super::BuildTable;
use crate::batch::{BATCH_ROWS, Batch};
use crate::control::Control;
use crate::error::Result;
use crate::functions::Evaluator;
use crate::operators::keys::MISSING;
use crate::operators::{Processor, null_rows, position, positions};
use crate::plan::{Join, JoinKind, Symbol};
use crate::wide;

/// What all workers' probes of one join have in common.
pub struct JoinShape {
    kind: JoinKind,
    probe_keys: Vec<usize>,
    /// The join's filter, and the columns that it reads.
    residual: Option<(Evaluator, Vec<Side>)>,
    outputs: Vec<Side>,
    /// A probe batch of no rows, from which null rows are taken.
    no_probe_rows: Batch,
}

#[derive(Clone, Copy)]
enum Side {
    Probe(usize),
    Build(usize),
}

impl JoinShape {
    pub fn new(join: &Join, probe: &[Symbol], build: &[Symbol]) -> Result<Self> {
        let sides = |symbols: &[Symbol]| -> Result<Vec<Side>> {
            let side = |symbol| match probe.iter().position(|candidate| candidate == symbol) {
                Some(column) => Ok(Side::Probe(column)),
                None => position(build, symbol).map(Side::Build),
            };
            symbols.iter().map(side).collect()
        };
        let residual = join.filter.as_ref().map(|filter| -> Result<_> {
            let symbols = Vec::from_iter(filter.symbols());
            Ok((Evaluator::new(filter, &symbols)?, sides(&symbols)?))
        });
        Ok(Self {
            kind: join.kind,
            probe_keys: positions(probe, join.criteria.iter().map(|(key, _)| key))?,
            residual: residual.transpose()?,
            outputs: sides(&join.outputs)?,
            no_probe_rows: null_rows(probe, 0),
        })
    }
}

/// Rows of the two sides, paired by position. A null stands for a row of nulls.
struct Pairs {
    /// None for every probe row, in order.
    probe: Option<UInt32Array>,
    build: UInt32Array,
}

/// A probe batch whose pairs are being listed.
struct Cursor {
    batch: Batch,
    ids: Vec<u32>,
    row: usize,
    /// How many of that row's pairs are done.
    listed: u32,
    matched: Vec<bool>,
}

pub struct Probe {
    shape: Arc<JoinShape>,
    table: Arc<BuildTable>,
    cursor: Option<Cursor>,
    /// Empty unless unmatched build rows are returned.
    build_matched: Vec<bool>,
}

impl Probe {
    pub fn new(shape: Arc<JoinShape>, table: Arc<BuildTable>) -> Self {
        let tracked = if shape.kind.keeps_build() { table.rows.rows } else { 0 };
        Self { shape, table, cursor: None, build_matched: vec![false; tracked] }
    }

    /// With unique keys and no filter a probe row has at most one pair, and where all rows stay
    /// their columns pass through uncopied.
    fn only_pairs(&self, mut ids: Vec<u32>) -> Pairs {
        if !wide::any(&ids, |id| id == MISSING) {
            return Pairs { probe: None, build: ids.into() };
        }
        let found = wide::bits(&ids, |id| id != MISSING);
        if self.shape.kind.keeps_probe() {
            // An index within the table spares `take` a mispredicted branch for each null.
            ids.iter_mut().for_each(|id| *id = if *id == MISSING { 0 } else { *id });
            return Pairs {
                probe: None,
                build: UInt32Array::new(ids.into(), Some(NullBuffer::new(found))),
            };
        }
        let rows = wide::positions(&found);
        let build: Vec<u32> = rows.iter().map(|row| ids[*row as usize]).collect();
        Pairs { probe: Some(rows.into()), build: build.into() }
    }

    fn next_pairs(&self, cursor: &mut Cursor) -> (Vec<u32>, Vec<u32>) {
        let (mut probe, mut build) =
            (Vec::with_capacity(BATCH_ROWS), Vec::with_capacity(BATCH_ROWS));
        while cursor.row < cursor.ids.len() && build.len() < BATCH_ROWS {
            let rows = self.table.rows_of(cursor.ids[cursor.row]);
            let start = rows.start + cursor.listed;
            let end = rows.end.min(start + (BATCH_ROWS - build.len()) as u32);
            build.extend(start..end);
            probe.resize(build.len(), cursor.row as u32);
            if end == rows.end {
                (cursor.row, cursor.listed) = (cursor.row + 1, 0);
            } else {
                cursor.listed = end - rows.start;
            }
        }
        (probe, build)
    }

    fn apply_residual(&self, batch: &Batch, pairs: Pairs, control: &Control) -> Result<Pairs> {
        let (Some((filter, columns)), Some(probe)) = (&self.shape.residual, &pairs.probe) else {
            return Ok(pairs);
        };
        let passed: BooleanArray = filter.select(&self.gather(columns, batch, &pairs)?, control)?;
        let keep = |rows: &UInt32Array| {
            UInt32Array::from_iter_values(
                passed.values().set_indices().map(|pair| rows.value(pair)),
            )
        };
        Ok(Pairs { probe: Some(keep(probe)), build: keep(&pairs.build) })
    }

    fn output(&mut self, batch: &Batch, pairs: &Pairs) -> Result<Option<Batch>> {
        if self.shape.kind.keeps_build() {
            pairs.build.iter().flatten().for_each(|row| self.build_matched[row as usize] = true);
        }
        self.gather(&self.shape.outputs, batch, pairs).map(Some)
    }

    fn gather(&self, columns: &[Side], batch: &Batch, pairs: &Pairs) -> Result<Batch> {
        let column = |side: &Side| -> Result<ArrayRef> {
            Ok(match (*side, &pairs.probe) {
                (Side::Probe(column), None) => batch.columns[column].clone(),
                (Side::Probe(column), Some(rows)) => take(&batch.columns[column], rows, None)?,
                (Side::Build(column), _) => {
                    take(&self.table.rows.columns[column], &pairs.build, None)?
                }
            })
        };
        Ok(Batch::new(columns.iter().map(column).collect::<Result<_>>()?, pairs.build.len()))
    }
}

fn unmatched(matched: &[bool]) -> UInt32Array {
    UInt32Array::from_iter_values(
        (0..).zip(matched).filter(|(_, matched)| !**matched).map(|(row, _)| row),
    )
}

impl Processor for Probe {
    fn push(&mut self, batch: Batch, control: &Control) -> Result<Option<Batch>> {
        let ids = self.table.find(&batch.project(&self.shape.probe_keys))?;
        if self.table.has_unique_keys() && self.shape.residual.is_none() {
            let pairs = self.only_pairs(ids);
            return self.output(&batch, &pairs);
        }
        let tracked = if self.shape.kind.keeps_probe() { batch.rows } else { 0 };
        self.cursor = Some(Cursor { batch, ids, row: 0, listed: 0, matched: vec![false; tracked] });
        self.more(control)
    }

    fn more(&mut self, control: &Control) -> Result<Option<Batch>> {
        let Some(mut cursor) = self.cursor.take() else { return Ok(None) };
        if cursor.row == cursor.ids.len() {
            let rows = unmatched(&cursor.matched);
            let pairs = Pairs { build: UInt32Array::new_null(rows.len()), probe: Some(rows) };
            return self.gather(&self.shape.outputs, &cursor.batch, &pairs).map(Some);
        }
        let (probe, build) = self.next_pairs(&mut cursor);
        let pairs = Pairs { probe: Some(probe.into()), build: build.into() };
        let pairs = self.apply_residual(&cursor.batch, pairs, control)?;
        if let Some(rows) = pairs.probe.as_ref().filter(|_| self.shape.kind.keeps_probe()) {
            rows.values().iter().for_each(|row| cursor.matched[*row as usize] = true);
        }
        let output = self.output(&cursor.batch, &pairs);
        if cursor.row < cursor.ids.len() || self.shape.kind.keeps_probe() {
            self.cursor = Some(cursor);
        }
        output
    }

    fn finish(&mut self, _: &Control) -> Result<Option<Batch>> {
        let rows = unmatched(&self.build_matched);
        if rows.is_empty() {
            return Ok(None);
        }
        let pairs = Pairs { probe: Some(UInt32Array::new_null(rows.len())), build: rows };
        self.gather(&self.shape.outputs, &self.shape.no_probe_rows, &pairs).map(Some)
    }
}
