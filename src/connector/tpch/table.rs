//! A table of the `tpch` catalog, as the planner and the scan see it.

use std::fmt;
use std::sync::Arc;

use arrow::array::AsArray;
use arrow::datatypes::Int64Type;
use itertools::Itertools;
use joinlab_datagen::Table;

use super::Generator;
use crate::batch::Batch;
use crate::connector::part_of;
use crate::control::Control;
use crate::error::{ErrorKind, Result};
use crate::plan::{
    AbsorbedFilter, BucketFunction, Column, Split, TableHandle, TableName, TableReader,
    TableStatistics, Value,
};

const ORDER_KEY: usize = 0;
const LINE_NUMBER: usize = 3;

impl TableHandle for Generator {
    fn hidden_columns(&self) -> &[&'static str] {
        &["row_number"]
    }

    fn printed_name(&self, name: &TableName) -> String {
        format!("{}:{}", name.schema, name.table)
    }

    fn printed_column(&self, column: &Column) -> String {
        format!("tpch:{}", column.name)
    }

    fn is_nullable(&self, _: usize) -> bool {
        false
    }

    fn estimate(
        &self,
        recorded: Option<&TableStatistics>,
        absorbed: &[AbsorbedFilter],
    ) -> Option<TableStatistics> {
        Some(self.statistics(recorded, absorbed))
    }

    fn actual_rows(&self) -> Option<u64> {
        self.rows()
    }

    fn approximate_rows(&self) -> Option<u64> {
        Some(Self::approximate_rows(*self))
    }

    fn absorbs(&self, column: usize) -> bool {
        !self.table.vocabulary(column).is_empty()
    }

    fn rebuilds_filters(&self) -> bool {
        matches!(self.table, Table::Orders | Table::Part)
    }

    fn surviving_values(&self, absorbed: &[AbsorbedFilter]) -> Vec<(usize, Vec<Value>)> {
        let columns = self.table.columns();
        let listed = (0..columns.len()).filter(|&column| self.absorbs(column));
        let values = |column| self.survivors(column, absorbed).into_iter();
        listed
            .sorted_by_key(|&column| columns[column].name)
            .map(|column| (column, values(column).map(|it| Value::Text(it.into())).collect()))
            .collect()
    }

    fn buckets(&self) -> Option<(Vec<usize>, Arc<dyn BucketFunction>)> {
        matches!(self.table, Table::Orders | Table::LineItem)
            .then(|| (vec![ORDER_KEY], Arc::new(OrderRanges { orders: self.units() }) as _))
    }

    fn sorted_by(&self) -> &[usize] {
        match self.table {
            Table::Orders => &[ORDER_KEY],
            Table::LineItem => &[ORDER_KEY, LINE_NUMBER],
            _ => &[],
        }
    }

    fn is_generated(&self) -> bool {
        true
    }

    fn may_be_read_again(&self) -> bool {
        false
    }

    fn may_hold_null(&self, _: usize) -> bool {
        false
    }

    fn reader(&self, columns: &[usize], control: &Control) -> Result<Option<Box<dyn TableReader>>> {
        control.check_room_for(self.table.setup_bytes(columns))?;
        Ok(Some(Box::new(StreamingReader { generator: *self, columns: columns.into() })))
    }
}

/// Generates each batch when it is asked for, and keeps nothing.
struct StreamingReader {
    generator: Generator,
    columns: Arc<[usize]>,
}

impl TableReader for StreamingReader {
    fn split(&self, index: usize, count: usize) -> Split {
        let (generator, columns) = (self.generator, self.columns.clone());
        let (units, step) = (part_of(generator.units(), index, count), generator.units_per_batch());
        let end = units.end;
        let batches = move |at| generator.generate(at..end.min(at + step), &columns).chunks();
        Box::new(units.step_by(step as usize).flat_map(batches).map(Ok))
    }
}

/// Each worker has one range of orders, and the lines of those orders.
struct OrderRanges {
    orders: u64,
}

impl BucketFunction for OrderRanges {
    fn has_one_split_for_each_key(&self) -> bool {
        true
    }

    fn workers_of(&self, keys: &Batch, workers: usize) -> Result<Vec<u16>> {
        let keys = keys.columns[0].as_primitive_opt::<Int64Type>().ok_or_else(|| {
            ErrorKind::GenericInternalError.because("An order key must be a bigint")
        })?;
        let orders = self.orders.max(1);
        let worker = |key: Option<i64>| {
            // TPC-H uses eight of every 32 order keys.
            let key = key.unwrap_or(0).max(0) as u64;
            let order = (key / 32 * 8 + key % 8).clamp(1, orders);
            // The inverse of `part_of`.
            ((order * workers as u64 - 1) / orders) as u16
        };
        Ok(keys.iter().map(worker).collect())
    }
}

impl fmt::Display for OrderRanges {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "orders:{}", self.orders)
    }
}
