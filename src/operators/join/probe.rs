//! The probe side: each batch is matched against the worker's table as it arrives.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use arrow::array::{ArrayRef, BooleanArray, UInt32Array};
use arrow::buffer::NullBuffer;

use super::{BuildTable, Summary};
use crate::batch::{BATCH_ROWS, Batch, picked_from, repeat};
use crate::control::Control;
use crate::error::Result;
use crate::functions::Evaluator;
use crate::operators::keys::MISSING;
use crate::operators::{Processor, null_rows, position, positions};
use crate::plan::{Join, JoinKind, Symbol};
use crate::simd;

/// What all workers' probes of one join have in common.
pub struct JoinShape {
    kind: JoinKind,
    probe_keys: Vec<usize>,
    /// The join's filter, and the columns that it reads.
    residual: Option<(Evaluator, Vec<Origin>)>,
    outputs: Vec<Origin>,
    /// Whether a probe row's first match is enough.
    stops_at_first_match: bool,
    /// A probe batch of no rows, from which null rows are taken.
    no_probe_rows: Batch,
}

/// The input column that an output column, or one that the filter reads, is taken from.
#[derive(Clone, Copy)]
enum Origin {
    Probe(usize),
    Build(usize),
    /// A build column that is not fetched.
    Summarized(usize, Summary),
}

impl JoinShape {
    pub fn new(
        join: &Join,
        probe: &[Symbol],
        build: &[Symbol],
        summaries: &[(Symbol, Summary)],
    ) -> Result<Self> {
        let origins = |symbols: &[Symbol]| -> Result<Vec<Origin>> {
            let origin = |symbol| match probe.iter().position(|candidate| candidate == symbol) {
                Some(column) => Ok(Origin::Probe(column)),
                None => position(build, symbol).map(Origin::Build),
            };
            symbols.iter().map(origin).collect()
        };
        let residual = join.filter.as_ref().map(|filter| -> Result<_> {
            let symbols = Vec::from_iter(filter.symbols());
            Ok((Evaluator::new(filter, &symbols)?, origins(&symbols)?))
        });
        // Further matches only repeat the first if no build column but the keys is output.
        let is_key = |symbol: &Symbol| join.criteria.iter().any(|(_, key)| key == symbol);
        let is_cross_join = join.criteria.is_empty() && join.filter.is_none();
        let stops_at_first_match = join.may_skip_output_duplicates
            && !join.kind.keeps_build()
            && !is_cross_join
            && join.outputs.iter().all(|symbol| probe.contains(symbol) || is_key(symbol));
        let mut outputs = origins(&join.outputs)?;
        for (symbol, summary) in summaries {
            let output = &mut outputs[position(&join.outputs, symbol)?];
            if let Origin::Build(column) = *output {
                *output = Origin::Summarized(column, *summary);
            }
        }
        Ok(Self {
            kind: join.kind,
            stops_at_first_match,
            probe_keys: positions(probe, join.criteria.iter().map(|(key, _)| key))?,
            residual: residual.transpose()?,
            outputs,
            no_probe_rows: null_rows(probe, 0),
        })
    }
}

/// Rows of the two origins, paired by position. A null stands for a row of nulls.
struct Pairs {
    /// None for every probe row, in order.
    probe: Option<UInt32Array>,
    build: UInt32Array,
}

impl Pairs {
    /// Keeps a pair only if it is its probe row's first, and marks that row as matched.
    fn first_matches(self, matched: &mut [bool]) -> Self {
        let Some(probe) = &self.probe else { return self };
        let pairs = probe.values().iter().zip(self.build.values());
        let (probe, build): (Vec<u32>, Vec<u32>) =
            pairs.filter(|(row, _)| !std::mem::replace(&mut matched[**row as usize], true)).unzip();
        Self { probe: Some(probe.into()), build: build.into() }
    }
}

/// A probe batch whose pairs are being listed.
struct PendingPairs {
    batch: Batch,
    ids: Vec<u32>,
    row: usize,
    /// How many of that row's pairs are done.
    listed: u32,
    matched: Vec<bool>,
}

/// Which of a worker's build rows have found a match, in any of its lanes.
#[derive(Clone)]
pub struct BuildMatches(Arc<[AtomicBool]>);

impl BuildMatches {
    pub fn new(table: &BuildTable) -> Self {
        Self((0..table.len()).map(|_| AtomicBool::new(false)).collect())
    }

    fn mark(&self, rows: &UInt32Array) {
        for flag in rows.iter().flatten().map(|row| &self.0[row as usize]) {
            // A write would take the flag's cache line away from the other cores.
            if !flag.load(Relaxed) {
                flag.store(true, Relaxed);
            }
        }
    }
}

pub struct Probe {
    shape: Arc<JoinShape>,
    table: Arc<BuildTable>,
    listing: Option<PendingPairs>,
    /// None unless unmatched build rows are returned.
    build_matches: Option<BuildMatches>,
    returns_unmatched: bool,
}

impl Probe {
    pub fn new(shape: Arc<JoinShape>, table: Arc<BuildTable>) -> Result<Self> {
        // Coded now, a column is coded once and by all threads.
        for origin in &shape.outputs {
            if let Origin::Summarized(column, Summary::Extreme) = *origin {
                table.coded(column)?;
            }
        }
        Ok(Self { shape, table, listing: None, build_matches: None, returns_unmatched: false })
    }

    /// For a RIGHT or FULL join. The probe that ends last returns the rows that none has matched.
    pub fn marking(self, matches: BuildMatches, ends_last: bool) -> Self {
        Self { build_matches: Some(matches), returns_unmatched: ends_last, ..self }
    }

    /// Pairs each probe row with at most one build row, `ids`. Where all probe rows stay, their
    /// columns pass through uncopied.
    fn only_pairs(&self, mut ids: Vec<u32>) -> Pairs {
        if !simd::any(&ids, |id| id == MISSING) {
            return Pairs { probe: None, build: ids.into() };
        }
        let found = simd::bits(&ids, |id| id != MISSING);
        if self.shape.kind.keeps_probe() {
            // An index within the table spares `take` a mispredicted branch for each null.
            ids.iter_mut().for_each(|id| *id = if *id == MISSING { 0 } else { *id });
            return Pairs {
                probe: None,
                build: UInt32Array::new(ids.into(), Some(NullBuffer::new(found))),
            };
        }
        let rows = simd::positions(&found);
        let build: Vec<u32> = rows.iter().map(|row| ids[*row as usize]).collect();
        Pairs { probe: Some(rows.into()), build: build.into() }
    }

    fn next_pairs(&self, listing: &mut PendingPairs) -> (Vec<u32>, Vec<u32>) {
        let (mut probe, mut build) =
            (Vec::with_capacity(BATCH_ROWS), Vec::with_capacity(BATCH_ROWS));
        while listing.row < listing.ids.len() && build.len() < BATCH_ROWS {
            if listing.listed > 0 && self.shape.stops_at_first_match && listing.matched[listing.row]
            {
                (listing.row, listing.listed) = (listing.row + 1, 0);
                continue;
            }
            let rows = self.table.rows_of(listing.ids[listing.row]);
            let start = rows.start + listing.listed;
            let end = rows.end.min(start + (BATCH_ROWS - build.len()) as u32);
            if end - start == 1 {
                build.push(start);
                probe.push(listing.row as u32);
            } else {
                build.extend(start..end);
                probe.resize(build.len(), listing.row as u32);
            }
            if end == rows.end {
                (listing.row, listing.listed) = (listing.row + 1, 0);
            } else {
                listing.listed = end - rows.start;
            }
        }
        (probe, build)
    }

    fn apply_residual(&self, batch: &Batch, pairs: Pairs, control: &Control) -> Result<Pairs> {
        let (Some((filter, columns)), Some(probe)) = (&self.shape.residual, &pairs.probe) else {
            return Ok(pairs);
        };
        let passed: BooleanArray =
            filter.select(&self.gather(columns, batch, &pairs, control)?, control)?;
        let keep = |rows: &UInt32Array| {
            UInt32Array::from_iter_values(
                passed.values().set_indices().map(|pair| rows.value(pair)),
            )
        };
        Ok(Pairs { probe: Some(keep(probe)), build: keep(&pairs.build) })
    }

    fn output(&self, batch: &Batch, pairs: &Pairs, control: &Control) -> Result<Option<Batch>> {
        if let Some(matches) = &self.build_matches {
            matches.mark(&pairs.build);
        }
        self.gather(&self.shape.outputs, batch, pairs, control).map(Some)
    }

    fn gather(
        &self,
        columns: &[Origin],
        batch: &Batch,
        pairs: &Pairs,
        control: &Control,
    ) -> Result<Batch> {
        let column = |origin: &Origin| -> Result<ArrayRef> {
            Ok(match (*origin, &pairs.probe) {
                (Origin::Probe(column), None) => batch.columns[column].clone(),
                (Origin::Probe(column), Some(rows)) => {
                    picked_from(batch.rows, repeat(&batch.columns[column], rows, control)?)
                }
                (Origin::Build(column), _) => {
                    repeat(&self.table.rows.columns[column], &pairs.build, control)?
                }
                (Origin::Summarized(column, summary), _) => {
                    summary.stand_in(&self.table, column, &pairs.build)?
                }
            })
        };
        Ok(Batch::new(columns.iter().map(column).collect::<Result<_>>()?, pairs.build.len()))
    }
}

fn unmatched(matched: impl Iterator<Item = bool>) -> UInt32Array {
    UInt32Array::from_iter_values(
        (0..).zip(matched).filter(|(_, matched)| !matched).map(|(row, _)| row),
    )
}

impl Processor for Probe {
    fn push(&mut self, batch: Batch, control: &Control) -> Result<Option<Batch>> {
        let mut ids = self.table.find(&batch.project(&self.shape.probe_keys))?;
        let JoinShape { kind, ref residual, stops_at_first_match, .. } = *self.shape;
        if residual.is_none() && (self.table.has_unique_keys() || stops_at_first_match) {
            // Where keys are unique, a key's number is that of its row.
            if !self.table.has_unique_keys() {
                ids.iter_mut()
                    .for_each(|id| *id = self.table.rows_of(*id).next().unwrap_or(MISSING));
            }
            let pairs = self.only_pairs(ids);
            return self.output(&batch, &pairs, control);
        }
        let tracked = if kind.keeps_probe() || stops_at_first_match { batch.rows } else { 0 };
        self.listing =
            Some(PendingPairs { batch, ids, row: 0, listed: 0, matched: vec![false; tracked] });
        self.more(control)
    }

    fn more(&mut self, control: &Control) -> Result<Option<Batch>> {
        let Some(mut listing) = self.listing.take() else { return Ok(None) };
        if listing.row == listing.ids.len() {
            // Only a join that keeps its unmatched probe rows gets here.
            let rows = unmatched(listing.matched.into_iter());
            let pairs = Pairs { build: UInt32Array::new_null(rows.len()), probe: Some(rows) };
            return self.gather(&self.shape.outputs, &listing.batch, &pairs, control).map(Some);
        }
        let (probe, build) = self.next_pairs(&mut listing);
        let pairs = Pairs { probe: Some(probe.into()), build: build.into() };
        let mut pairs = self.apply_residual(&listing.batch, pairs, control)?;
        if self.shape.stops_at_first_match {
            pairs = pairs.first_matches(&mut listing.matched);
        }
        if let Some(rows) = pairs.probe.as_ref().filter(|_| self.shape.kind.keeps_probe()) {
            rows.values().iter().for_each(|row| listing.matched[*row as usize] = true);
        }
        let output = self.output(&listing.batch, &pairs, control);
        if listing.row < listing.ids.len() || self.shape.kind.keeps_probe() {
            self.listing = Some(listing);
        }
        output
    }

    fn finish(&mut self, control: &Control) -> Result<Option<Batch>> {
        let Some(BuildMatches(flags)) =
            self.build_matches.take().filter(|_| self.returns_unmatched)
        else {
            return Ok(None);
        };
        let rows = unmatched(flags.iter().map(|flag| flag.load(Relaxed)));
        if rows.is_empty() {
            return Ok(None);
        }
        let pairs = Pairs { probe: Some(UInt32Array::new_null(rows.len())), build: rows };
        self.gather(&self.shape.outputs, &self.shape.no_probe_rows, &pairs, control).map(Some)
    }
}
