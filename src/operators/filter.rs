//! Filters, static and dynamic. Each test sees only the rows that passed those before it, and the
//! output columns are gathered once, at the end.

use std::sync::Arc;

use arrow::array::{BooleanArray, UInt32Array};

use super::{Processor, PublishedKeys, positions};
use crate::batch::Batch;
use crate::control::Control;
use crate::error::Result;
use crate::functions::Evaluator;
use crate::plan::{Comparison, DynamicFilter, Expr, Symbol, Value};
use crate::wide;

/// What a dynamic filter has done.
#[derive(Clone, Copy, Debug, Default)]
pub struct Selectivity {
    pub tested: u64,
    pub removed: u64,
}

#[derive(Clone)]
pub struct Filter {
    tests: Arc<[Test]>,
    outputs: Arc<[usize]>,
    selectivities: Vec<Selectivity>,
}

struct Test {
    columns: Vec<usize>,
    check: Check,
    /// Its place among the dynamic filters, if it is one.
    dynamic: Option<usize>,
}

enum Check {
    Predicate(Evaluator),
    /// The expression's value is among the keys of a [`PublishedKeys::Exact`].
    Member(Evaluator, Arc<PublishedKeys>),
    Nothing,
}

impl Filter {
    pub fn new(
        predicate: &Expr,
        dynamic: &[(&DynamicFilter, Arc<PublishedKeys>)],
        layout: &[Symbol],
        outputs: &[Symbol],
    ) -> Result<Self> {
        let fixed = |conjuncts: &[Expr]| -> Result<Option<Test>> {
            let predicate = Expr::all(conjuncts.iter().cloned());
            (!conjuncts.is_empty())
                .then(|| Test::new(&predicate, layout, Check::Predicate))
                .transpose()
        };
        // A dynamic filter costs more per row than a comparison, and less than a function call.
        // One on an expression may fail, so it waits for the conditions that might guard it.
        let (cheap, costly): (Vec<_>, Vec<_>) =
            predicate.clone().into_conjuncts().into_iter().partition(is_cheap);
        let (mut tests, mut last) =
            (Vec::from_iter(fixed(&cheap)?), Vec::from_iter(fixed(&costly)?));
        for (place, (filter, keys)) in dynamic.iter().enumerate() {
            let test = Test { dynamic: Some(place), ..Test::dynamic(filter, keys, layout)? };
            if filter.probe.as_symbol().is_some() { &mut tests } else { &mut last }.push(test);
        }
        Ok(Self {
            tests: tests.into_iter().chain(last).collect(),
            outputs: positions(layout, outputs)?.into(),
            selectivities: vec![Selectivity::default(); dynamic.len()],
        })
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

impl Test {
    fn new(expr: &Expr, layout: &[Symbol], check: impl FnOnce(Evaluator) -> Check) -> Result<Self> {
        let symbols = Vec::from_iter(expr.symbols());
        let check = check(Evaluator::new(expr, &symbols)?);
        Ok(Self { columns: positions(layout, &symbols)?, check, dynamic: None })
    }

    fn dynamic(
        filter: &DynamicFilter,
        keys: &Arc<PublishedKeys>,
        layout: &[Symbol],
    ) -> Result<Self> {
        let nothing = Self { columns: Vec::new(), check: Check::Nothing, dynamic: None };
        let (low, high) = match &**keys {
            PublishedKeys::Exact { .. } if filter.comparison == Comparison::Equal => {
                return Self::new(&filter.probe, layout, |value| {
                    Check::Member(value, keys.clone())
                });
            }
            PublishedKeys::Exact { low, high, .. } | PublishedKeys::Range { low, high } => {
                (low, high)
            }
            PublishedKeys::Everything { .. } => return Ok(nothing),
        };
        let probe = filter.probe.clone();
        let literal = |value: &Value| Expr::Literal(value.clone(), filter.probe.ty());
        let predicate = match filter.comparison {
            Comparison::Equal => Expr::Between {
                value: probe.into(),
                low: literal(low).into(),
                high: literal(high).into(),
            },
            op @ (Comparison::Less | Comparison::LessOrEqual) => probe.compare(op, literal(high)),
            op @ (Comparison::Greater | Comparison::GreaterOrEqual) => {
                probe.compare(op, literal(low))
            }
            Comparison::NotEqual | Comparison::Identical => return Ok(nothing),
        };
        Self::new(&predicate, layout, Check::Predicate)
    }

    /// Which rows pass; none if all do.
    fn apply(&self, rows: &Batch, control: &Control) -> Result<Option<BooleanArray>> {
        let mask = match &self.check {
            Check::Predicate(predicate) => predicate.select(rows, control)?,
            Check::Member(value, published) => {
                let PublishedKeys::Exact { keys, .. } = &**published else { return Ok(None) };
                keys.contains(&Batch::new(vec![value.evaluate(rows, control)?], rows.rows))?.into()
            }
            Check::Nothing => return Ok(None),
        };
        Ok((mask.true_count() < rows.rows).then_some(mask))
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
        let passed = |mask: &BooleanArray| wide::positions(mask.values());
        let pick = |rows: &[u32]| {
            let mut kept = passed(&mask);
            kept.iter_mut().for_each(|row| *row = rows[*row as usize]);
            Self::Rows(kept.into())
        };
        match self {
            // Long runs of survivors are copied quicker under a mask than one by one.
            Self::All if mask.true_count() * 16 > mask.len() * 15 => Self::Mask(mask),
            Self::All => Self::Rows(passed(&mask).into()),
            Self::Mask(earlier) => pick(&passed(&earlier)),
            Self::Rows(rows) => pick(rows.values()),
        }
    }
}

impl Processor for Filter {
    fn push(&mut self, batch: Batch, control: &Control) -> Result<Option<Batch>> {
        let mut survivors = Survivors::All;
        for test in self.tests.iter() {
            let rows = survivors.of(batch.project(&test.columns))?;
            let mask = test.apply(&rows, control)?;
            let kept = mask.as_ref().map_or(rows.rows, BooleanArray::true_count);
            if let Some(place) = test.dynamic {
                self.selectivities[place].tested += rows.rows as u64;
                self.selectivities[place].removed += (rows.rows - kept) as u64;
            }
            if kept == 0 {
                return Ok(None);
            }
            if let Some(mask) = mask {
                survivors = survivors.narrow(mask);
            }
        }
        survivors.of(batch.project(&self.outputs)).map(Some)
    }

    fn selectivities(&self) -> &[Selectivity] {
        &self.selectivities
    }
}
