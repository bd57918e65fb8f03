//! Filters, static and dynamic. Each test sees only the rows that passed those before it, and the
//! output columns are gathered once, at the end.

use std::sync::Arc;

use arrow::array::{BooleanArray, UInt32Array};

use super::{DynamicFilterMetrics, DynamicTest, FilterUse, Processor, positions};
use crate::batch::Batch;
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
        Ok(Self { tests: tests.collect(), outputs: positions(layout, outputs)?.into() })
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
enum Survivors {
    All,
    Mask(BooleanArray),
    Rows(UInt32Array),
}

impl Survivors {
    fn of(&self, batch: Batch) -> Result<Batch> {
        match self {
            Self::All => Ok(batch),
            Self::Mask(mask) => batch.filter(mask),
            Self::Rows(rows) => batch.take(rows),
        }
    }

    /// `mask` has an entry for each present survivor.
    fn narrow(self, mask: BooleanArray) -> Self {
        let passed = |mask: &BooleanArray| simd::positions(mask.values());
        let pick = |rows: &[u32]| {
            let mut kept = passed(&mask);
            kept.iter_mut().for_each(|row| *row = rows[*row as usize]);
            Self::Rows(kept.into())
        };
        match self {
            // Long runs of survivors are copied quicker under a mask than one by one.
            Self::All if simd::count(mask.values()) * 16 > mask.len() * 15 => Self::Mask(mask),
            Self::All => Self::Rows(passed(&mask).into()),
            Self::Mask(earlier) => pick(&passed(&earlier)),
            Self::Rows(rows) => pick(rows.values()),
        }
    }
}

impl Processor for Filter {
    fn push(&mut self, batch: Batch, control: &Control) -> Result<Option<Batch>> {
        let mut survivors = Survivors::All;
        for test in &mut self.tests {
            let mask = match test {
                RowTest::Static(test) => {
                    let (predicate, columns) = &**test;
                    Some(predicate.select(&survivors.of(batch.project(columns))?, control)?)
                }
                RowTest::Dynamic(test) if test.is_active() => {
                    test.apply(&survivors.of(batch.project(&test.columns))?, control)?
                }
                RowTest::Dynamic(_) => None,
            };
            let Some(mask) = mask else { continue };
            match simd::count(mask.values()) {
                0 => return Ok(None),
                kept if kept < mask.len() => survivors = survivors.narrow(mask),
                _ => {}
            }
        }
        survivors.of(batch.project(&self.outputs)).map(Some)
    }

    fn dynamic_filters(&self) -> Vec<&DynamicFilterMetrics> {
        let dynamic = self.tests.iter().filter_map(|test| match test {
            RowTest::Static(_) => None,
            RowTest::Dynamic(test) => Some(&test.metrics),
        });
        dynamic.collect()
    }
}
