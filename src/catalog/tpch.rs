//! The tables of the `tpch` catalog, with the oddities of Trino's connector.

use std::ops::Range;
use std::sync::Arc;

use itertools::Itertools;
use joinlab_datagen::{ColumnSummary, ColumnType, Scale, Slice, Table, summaries};

use super::source::Source;
use super::statistics::{ColumnStatistics, TableStatistics};
use crate::batch::{BATCH_ROWS, Batch};
use crate::functions::evaluate_constant;
use crate::plan::{AbsorbedFilter, Bucketing, Column, Expr, Type, Value};

/// The schemas that are listed. Any other `sf<number>` exists too.
pub const LISTED_SCHEMAS: [&str; 9] =
    ["sf1", "sf100", "sf1000", "sf10000", "sf100000", "sf300", "sf3000", "sf30000", "tiny"];

const ORDER_KEY: usize = 0;
const ORDER_STATUS: usize = 2;

pub fn scale_of_schema(schema: &str) -> Option<Scale> {
    Scale::new(if schema == "tiny" { 0.01 } else { schema.strip_prefix("sf")?.parse().ok()? })
}

#[derive(Clone, Copy)]
pub struct TpchTable {
    pub table: Table,
    pub scale: Scale,
}

impl TpchTable {
    pub fn find(schema: &str, name: &str) -> Option<Self> {
        let table = Table::ALL.into_iter().find(|table| table.name() == name)?;
        Some(Self { table, scale: scale_of_schema(schema)? })
    }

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

    pub fn stream(self, columns: &[usize]) -> impl Source + use<> {
        Stream { tpch: self, columns: columns.into() }
    }

    pub fn absorbs(self, column: usize) -> bool {
        !self.table.vocabulary(column).is_empty()
    }

    pub fn rebuilds_filters(self) -> bool {
        matches!(self.table, Table::Orders | Table::Part)
    }

    pub fn bucketing(self) -> Option<(usize, Bucketing)> {
        let is_bucketed = matches!(self.table, Table::Orders | Table::LineItem);
        is_bucketed.then(|| (ORDER_KEY, Bucketing { orders: self.units() }))
    }

    /// Each column that absorbs filters, by name, with the values that pass them, sorted.
    pub fn surviving_values(self, absorbed: &[AbsorbedFilter]) -> Vec<(&str, Vec<&str>)> {
        let columns = self.table.columns().iter().enumerate();
        columns
            .filter(|(index, _)| self.absorbs(*index))
            .map(|(index, column)| (column.name, self.survivors(index, absorbed)))
            .sorted()
            .collect()
    }

    fn survivors(self, column: usize, absorbed: &[AbsorbedFilter]) -> Vec<&'static str> {
        let passes = |value: &str, filter: &AbsorbedFilter| {
            let literal = Expr::Literal(Value::Text(value.into()), filter.symbol.ty().clone());
            let verdict =
                evaluate_constant(&filter.predicate.clone().substitute(&|_| Some(literal.clone())));
            !matches!(verdict, Ok(Value::Boolean(false) | Value::Null))
        };
        let filters = absorbed.iter().filter(|filter| filter.column == column);
        let values = self.table.vocabulary(column).iter().copied();
        values
            .filter(|value| filters.clone().all(|filter| passes(value, filter)))
            .sorted()
            .collect()
    }

    /// Trino's statistics, unless ANALYZE or `set_stats` has `replaced` them. Of the absorbed
    /// filters, only those on the order status change anything.
    pub fn statistics(
        self,
        replaced: Option<&TableStatistics>,
        absorbed: &[AbsorbedFilter],
    ) -> TableStatistics {
        let statuses = (self.table == Table::Orders)
            .then(|| self.survivors(ORDER_STATUS, absorbed))
            .filter(|statuses| statuses.len() < self.table.vocabulary(ORDER_STATUS).len());
        let Some(statuses) = statuses else {
            return replaced.cloned().unwrap_or_else(|| self.counted(self.scale, None));
        };
        let mut statistics = match replaced {
            Some(whole) => whole.with_rows(whole.rows * self.share_of(&statuses)),
            None => {
                let parts = statuses.iter().map(|status| self.counted(self.scale, Some(status)));
                parts.reduce(add).unwrap_or_else(|| self.unknown().with_rows(0.0))
            }
        };
        statistics.columns.iter_mut().for_each(|column| column.distinct = f64::NAN);
        if !statistics.rows.is_nan() {
            statistics.columns[ORDER_STATUS].distinct = statuses.len() as f64;
        }
        statistics
    }

    /// The part of all orders that has one of these statuses, which hardly varies with the scale.
    fn share_of(self, statuses: &[&str]) -> f64 {
        let rows = |status| Scale::new(1.0).map_or(f64::NAN, |one| self.counted(one, status).rows);
        statuses.iter().map(|&status| rows(Some(status))).sum::<f64>() / rows(None)
    }

    fn counted(self, scale: Scale, order_status: Option<&str>) -> TableStatistics {
        let summaries = summaries(self.table, scale, order_status);
        let Some(first) = summaries.first() else { return self.unknown() };
        let column = |summary: &ColumnSummary| ColumnStatistics {
            distinct: summary.distinct,
            null_fraction: 0.0,
            // Trino's files count each distinct string once, so such columns seem almost free.
            data_size: summary.distinct_bytes.unwrap_or(f64::NAN),
            range: summary.range,
        };
        TableStatistics { rows: first.rows, columns: summaries.iter().map(column).collect() }
    }

    fn unknown(self) -> TableStatistics {
        TableStatistics::unknown(self.table.columns().len())
    }
}

/// Sums the rows and the sizes of two sets of orders, and joins their ranges.
fn add(mut total: TableStatistics, part: TableStatistics) -> TableStatistics {
    total.rows += part.rows;
    for (total, part) in total.columns.iter_mut().zip(part.columns) {
        total.data_size += part.data_size;
        total.range = total.range.zip(part.range).map(|(a, b)| (a.0.min(b.0), a.1.max(b.1)));
    }
    total
}

/// Generates each batch when it is asked for, and keeps nothing.
struct Stream {
    tpch: TpchTable,
    columns: Arc<[usize]>,
}

impl Source for Stream {
    fn units(&self) -> u64 {
        self.tpch.units()
    }

    fn read(&self, units: Range<u64>) -> Box<dyn Iterator<Item = Batch> + Send> {
        let (tpch, columns, end) = (self.tpch, self.columns.clone(), units.end);
        let step = tpch.units_per_batch();
        let starts = units.step_by(step as usize);
        Box::new(
            starts.flat_map(move |at| tpch.generate(at..end.min(at + step), &columns).chunks()),
        )
    }
}
