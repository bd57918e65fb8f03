//! One TPC-H table at one scale. It is generated in units: rows, or for lineitem whole orders.

use std::ops::Range;

use joinlab_datagen::{ColumnType, Scale, Slice, Table, summaries};

use crate::batch::{BATCH_ROWS, Batch};
use crate::plan::{Column, Type};

#[derive(Clone, Copy)]
pub struct Generator {
    pub table: Table,
    pub scale: Scale,
}

impl Generator {
    pub fn columns(self) -> Vec<Column> {
        let column = |column: &joinlab_datagen::Column| Column {
            name: column.name.to_owned(),
            ty: match column.ty {
                ColumnType::BigInt => Type::BigInt,
                ColumnType::Integer => Type::Integer,
                ColumnType::Double => Type::Double,
                ColumnType::Date => Type::Date,
                ColumnType::Varchar(length) => Type::Varchar(Some(length)),
            },
        };
        self.table.columns().iter().map(column).collect()
    }

    pub fn units(self) -> u64 {
        self.table.units(self.scale)
    }

    pub fn units_per_batch(self) -> u64 {
        // An order has four lines on average. With this margin a batch hardly ever overflows.
        (if self.table == Table::LineItem { BATCH_ROWS / 4 - 128 } else { BATCH_ROWS }) as u64
    }

    /// Lines have to be counted, which has been done only for the scales that have statistics.
    pub fn rows(self) -> Option<u64> {
        match self.table {
            Table::LineItem => Some(summaries(self.table, self.scale, None).first()?.rows as u64),
            _ => Some(self.units()),
        }
    }

    pub fn approximate_rows(self) -> u64 {
        self.rows().unwrap_or(4 * self.units())
    }

    pub fn generate(self, units: Range<u64>, columns: &[usize]) -> Batch {
        let slice = Slice::new(self.table, self.scale, units);
        Batch::new(columns.iter().map(|&column| slice.column(column)).collect(), slice.rows())
    }
}
