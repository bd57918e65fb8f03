//! Filters, static and dynamic. Each test counts only the rows that passed those before it, and the
//! output columns are gathered once, at the end.

use std::sync::Arc;

use arrow::array::UInt32Array;
use arrow::buffer::BooleanBuffer;

use super::{DynamicFilterMetrics, DynamicTest, FilterUse, Processor, positions};
use crate::batch::{Batch, picked_from};
use crate::control::Control;
use crate::error::Result;
use crate::functions::Evaluator;
use crate::plan::{Expr, Symbol};
use crate::simd;

#[derive(Clone)]
pub struct Filter {
    /// In the order in which they run.
    tests: Vec<RowTest>,
    outputs: Arc<[usize]>,
    /// Those of the last batch.
    survivors: Survivors,
}

#[derive(Clone)]
enum RowTest {
    /// A predicate, and the columns that it reads.
    Static(Arc<(Evaluator, Vec<usize>)>),
    Dynamic(DynamicTest),
}

impl Filter {
    pub fn new(
        predicate: &Expr,
        dynamic: Vec<DynamicTest>,
        layout: &[Symbol],
        outputs: &[Symbol],
    ) -> Result<Self> {
        let fixed = |conjuncts: Vec<Expr>| -> Result<Option<RowTest>> {
            if conjuncts.is_empty() {
                return Ok(None);
            }
            let predicate = Expr::all(conjuncts);
            let symbols = Vec::from_iter(predicate.symbols());
            let test = (Evaluator::new(&predicate, &symbols)?, positions(layout, &symbols)?);
            Ok(Some(RowTest::Static(test.into())))
        };
        // A dynamic filter costs more per row than a comparison, and less than a function call.
        // A late one comes last, to count only rows that nothing else drops.
        let (cheap, costly) = predicate.clone().into_conjuncts().into_iter().partition(is_cheap);
        let (late, timely): (Vec<_>, Vec<_>) =
            dynamic.into_iter().partition(|test| test.metrics.applied == FilterUse::Late);
        let tests = (fixed(cheap)?.into_iter())
            .chain(timely.into_iter().map(RowTest::Dynamic))
            .chain(fixed(costly)?)
            .chain(late.into_iter().map(RowTest::Dynamic));
        let outputs = positions(layout, outputs)?.into();
        Ok(Self { tests: tests.collect(), outputs, survivors: Survivors::All })
    }
}

/// Whether a condition only compares numbers and dates, which is quick and cannot fail.
fn is_cheap(condition: &Expr) -> bool {
    match condition {
        Expr::Symbol(symbol) => symbol.ty().fixed_width().is_some(),
        Expr::Literal(..) => true,
        Expr::Compare { .. }
        | Expr::Between { .. }
        | Expr::IsNull(_)
        | Expr::Not(_)
        | Expr::And(_)
        | Expr::Or(_) => condition.children().into_iter().all(is_cheap),
        _ => false,
    }
}

/// The rows of a batch that have passed so far.
#[derive(Clone)]
enum Survivors {
    All,
    Mask(BooleanBuffer),
    Rows(UInt32Array),
}

impl Survivors {
    fn of(&mut self, batch: Batch) -> Result<Batch> {
        match self {
            Self::All => Ok(batch),
            // Long runs of survivors are copied quicker under a mask than one by one.
            Self::Mask(mask)
                if batch.columns.is_empty() || simd::count(mask) * 16 > mask.len() * 15 =>
            {
                batch.filter(&mask.clone().into())
            }
            Self::Mask(mask) => {
                *self = Self::Rows(simd::positions(mask).into());
                self.of(batch)
            }
            Self::Rows(rows) => batch.take(rows),
        }
    }

    /// `mask` has an entry for each present survivor.
    fn narrowed(&self, mask: BooleanBuffer) -> Self {
        let pick = |rows: &[u32]| {
            let mut kept = simd::positions(&mask);
            kept.iter_mut().for_each(|row| *row = rows[*row as usize]);
            Self::Rows(kept.into())
        };
        match self {
            Self::Mask(earlier) => pick(&simd::positions(earlier)),
            Self::Rows(rows) => pick(rows.values()),
            Self::All => Self::Mask(mask),
        }
    }

    /// How many of the batch's first rows are among them.
    fn among(&self, first: usize) -> usize {
        match self {
            Self::All => first,
            Self::Mask(mask) => simd::count(&mask.slice(0, first)),
            Self::Rows(rows) => rows.values().partition_point(|row| (*row as usize) < first),
        }
    }

    /// Those that pass a dynamic filter, unless all must.
    fn passing(
        &mut self,
        test: &DynamicTest,
        batch: &Batch,
        control: &Control,
    ) -> Result<Option<Self>> {
        let tested = batch.project(&test.columns);
        Ok(match self {
            // Picking out this many rows would take longer than testing the others too.
            Self::Mask(mask) if test.is_harmless && simd::count(mask) * 4 > mask.len() => {
                test.select(&tested, control)?.map(|passed| Self::Mask(&passed & mask))
            }
            _ => test.select(&self.of(tested)?, control)?.map(|passed| self.narrowed(passed)),
        })
    }
}

impl Processor for Filter {
    fn push(&mut self, batch: Batch, control: &Control) -> Result<Option<Batch>> {
        let (survivors, mut count) = (&mut self.survivors, batch.rows);
        *survivors = Survivors::All;
        for test in &mut self.tests {
            let passing = match test {
                RowTest::Static(test) => {
                    let (predicate, columns) = &**test;
                    let passed =
                        predicate.select(&survivors.of(batch.project(columns))?, control)?;
                    Some(survivors.narrowed(passed.into_parts().0))
                }
                RowTest::Dynamic(test) if test.is_active() => {
                    let passing = survivors.passing(test, &batch, control)?;
                    let drops = test
                        .record(count, passing.as_ref().map_or(count, |it| it.among(batch.rows)));
                    passing.filter(|_| drops)
                }
                RowTest::Dynamic(_) => None,
            };
            let Some(passing) = passing else { continue };
            let kept = passing.among(batch.rows);
            if kept < count {
                (*survivors, count) = (passing, kept);
            }
            if kept == 0 {
                return Ok(None);
            }
        }
        let columns = survivors.of(batch.project(&self.outputs))?.columns.into_iter();
        Ok(Some(Batch::new(columns.map(|column| picked_from(batch.rows, column)).collect(), count)))
    }

    fn passed_among(&self, rows: usize) -> usize {
        self.survivors.among(rows)
    }

    fn dynamic_filters(&self) -> Vec<&DynamicFilterMetrics> {
        let dynamic = self.tests.iter().filter_map(|test| match test {
            RowTest::Static(_) => None,
            RowTest::Dynamic(test) => Some(&test.metrics),
        });
        dynamic.collect()
    }
}
