//! TPC-H rows that are generated a column at a time, and kept.

use std::sync::OnceLock;

use arrow::array::{ArrayRef, AsArray};
use arrow::datatypes::Int64Type;
use itertools::Itertools;
use joinlab_datagen::ColumnType;
use rayon::prelude::*;

use crate::batch::Batch;
use crate::connector::tpch::Generator;
use crate::control::Control;
use crate::error::Result;
use crate::simd;

/// A TPC-H table whose columns are generated on first use, and then kept.
pub struct Generated {
    tpch: Generator,
    batch_rows: OnceLock<Vec<usize>>,
    /// For each column, an array for each batch.
    columns: Vec<OnceLock<Vec<ArrayRef>>>,
    bounds: Vec<OnceLock<Option<(i64, i64)>>>,
}

impl Generated {
    pub fn new(tpch: Generator) -> Self {
        let columns = tpch.table.columns().iter().map(|_| OnceLock::new()).collect();
        let bounds = vec![OnceLock::new(); tpch.table.columns().len()];
        Self { tpch, batch_rows: OnceLock::new(), columns, bounds }
    }

    pub fn approximate_rows(&self) -> u64 {
        self.rows().unwrap_or_else(|| self.tpch.approximate_rows())
    }

    pub fn rows(&self) -> Option<u64> {
        let counted = self.batch_rows.get().map(|rows| rows.iter().sum::<usize>() as u64);
        counted.or_else(|| self.tpch.rows())
    }

    pub fn bounds(&self, column: usize) -> Option<(i64, i64)> {
        let arrays = self.columns[column].get()?;
        *self.bounds[column].get_or_init(|| {
            let of =
                |array: &ArrayRef| simd::bounds(array.as_primitive_opt::<Int64Type>()?.values());
            arrays.par_iter().filter_map(of).reduce_with(|a, b| (a.0.min(b.0), a.1.max(b.1)))
        })
    }

    pub fn batches(&self, columns: &[usize], control: &Control) -> Result<Vec<Batch>> {
        let is_missing = |column: &usize| self.columns[*column].get().is_none();
        let missing = columns.iter().copied().filter(is_missing).unique().collect_vec();
        if !missing.is_empty() || self.batch_rows.get().is_none() {
            self.generate(&missing, control)?;
        }
        let batch = |(index, &rows): (usize, &usize)| {
            let arrays = columns.iter().map(|&column| self.columns[column].wait()[index].clone());
            Batch::new(arrays.collect(), rows)
        };
        Ok(self.batch_rows.wait().iter().enumerate().map(batch).collect())
    }

    /// Keeps all of the columns or, if it is stopped, none.
    fn generate(&self, columns: &[usize], control: &Control) -> Result<()> {
        let (units, step) = (self.tpch.units(), self.tpch.units_per_batch());
        let batch_count = units.div_ceil(step);
        let setup = self.tpch.table.setup_bytes(columns);
        let arrays = self.tpch.approximate_rows() * self.row_width(columns);
        control.check_room_for(setup + arrays + batch_count * size_of::<Batch>() as u64)?;

        control.expect_work(units);
        let batches: Vec<Batch> = (0..batch_count)
            .into_par_iter()
            .map(|index| {
                control.check()?;
                let range = index * step..units.min((index + 1) * step);
                let batch = self.tpch.generate(range.clone(), columns);
                control.finish_work(range.end - range.start);
                Ok(batch)
            })
            .collect::<Result<_>>()?;

        for (position, &column) in columns.iter().enumerate() {
            let arrays = || batches.iter().map(|batch| batch.columns[position].clone()).collect();
            self.columns[column].get_or_init(arrays);
        }
        self.batch_rows.get_or_init(|| batches.iter().map(|batch| batch.rows).collect());
        Ok(())
    }

    /// The least bytes that a row of these columns takes.
    fn row_width(&self, columns: &[usize]) -> u64 {
        let width = |&column: &usize| match self.tpch.table.columns()[column].ty {
            ColumnType::Integer | ColumnType::Date => 4,
            ColumnType::BigInt | ColumnType::Double => 8,
            ColumnType::Varchar(length) if self.tpch.table.is_in_text_pool(column) => {
                16 + u64::from(length) / 2
            }
            ColumnType::Varchar(_) => 16,
        };
        columns.iter().map(width).sum()
    }
}
