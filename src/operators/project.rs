//! Operators that compute columns, and leave the rows as they are.

use std::sync::Arc;

use arrow::array::{ArrayRef, Int64Array};

use super::Processor;
use crate::batch::Batch;
use crate::control::Control;
use crate::error::Result;
use crate::functions::Evaluator;
use crate::plan::{Expr, Symbol};

#[derive(Clone)]
pub struct Project(Arc<[Evaluator]>);

impl Project {
    pub fn new<'a>(exprs: impl Iterator<Item = &'a Expr>, layout: &[Symbol]) -> Result<Self> {
        exprs.map(|expr| Evaluator::new(expr, layout)).collect::<Result<_>>().map(Self)
    }

    pub fn selecting(symbols: &[Symbol], layout: &[Symbol]) -> Result<Self> {
        Self::new(symbols.iter().map(Expr::from).collect::<Vec<_>>().iter(), layout)
    }
}

impl Processor for Project {
    fn push(&mut self, batch: Batch, control: &Control) -> Result<Option<Batch>> {
        let columns = self.0.iter().map(|expr| expr.evaluate(&batch, control));
        Ok(Some(Batch::new(columns.collect::<Result<_>>()?, batch.rows)))
    }
}

/// Numbers rows so that no two instances give the same number.
pub struct UniqueIds {
    next: i64,
    step: i64,
}

impl UniqueIds {
    pub fn new(instance: usize, instances: usize) -> Self {
        Self { next: instance as i64, step: instances as i64 }
    }
}

impl Processor for UniqueIds {
    fn push(&mut self, batch: Batch, _: &Control) -> Result<Option<Batch>> {
        let rows = batch.rows as i64;
        let ids = Int64Array::from_iter_values((0..rows).map(|row| self.next + row * self.step));
        self.next += rows * self.step;
        Ok(Some(batch.with([Arc::new(ids) as ArrayRef])))
    }
}
