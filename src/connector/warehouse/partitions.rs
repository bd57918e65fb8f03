//! The table `name$partitions`: making it, and taking a real server's back in.

use std::sync::Arc;

use itertools::Itertools;

use super::Warehouse;
use super::estimate::bounds;
use super::files::{DataFile, MOST_PARTITIONS};
use super::table::{Origin, WarehouseTable};
use crate::error::{ErrorKind, Result};
use crate::functions::parse_value;
use crate::plan::{Column, RowType, Type, Value};

/// A list of partitions as it was printed.
#[derive(Default)]
pub struct SavedPartitions {
    /// The partition fields that `rows` has values of. Without names, they are all, in order.
    pub fields: Option<Vec<String>>,
    /// Each partition's values, and its row count where the list has that.
    pub rows: Vec<(Vec<Option<String>>, Option<u64>)>,
}

impl WarehouseTable {
    /// The partition fields, with the types of their values.
    fn fields(&self) -> Vec<Column> {
        let fields = self.layout.fields.iter().map(|field| Column {
            name: field.name(&self.columns),
            ty: field.transform.result(&self.columns[field.column].ty),
        });
        fields.collect()
    }

    pub(super) fn list_partitions(&self) -> Option<(Vec<Column>, Vec<Vec<Value>>)> {
        let (fields, partitions) = (self.fields(), self.by_partition());
        if self.origin == Origin::Imported && partitions.is_empty() {
            return None;
        }
        if self.warehouse == Warehouse::Hive {
            let rows = partitions.iter().map(|files| files[0].key.clone()).collect();
            return (!fields.is_empty()).then_some((fields, rows));
        }
        let column = |name: &str, ty| Column { name: name.to_owned(), ty };
        let row_of = |columns: Vec<Column>| {
            Type::Row(RowType::named(columns.into_iter().map(|it| (Some(it.name), it.ty))))
        };
        let is_key =
            |position: usize| fields.iter().any(|it| it.name == self.columns[position].name);
        let described = (0..self.columns.len())
            .filter(|&position| !is_key(position) && !self.columns[position].ty.is_nested())
            .collect_vec();
        let metrics = described.iter().map(|&position| {
            let Column { name, ty } = &self.columns[position];
            let [low, high] = ["min", "max"].map(|name| column(name, ty.clone()));
            let [nulls, nans] = ["null_count", "nan_count"].map(|name| column(name, Type::BigInt));
            column(name, row_of(vec![low, high, nulls, nans]))
        });
        let columns = (!fields.is_empty()).then(|| column("partition", row_of(fields.clone())));
        let columns = (columns.into_iter())
            .chain(["record_count", "file_count", "total_size"].map(|it| column(it, Type::BigInt)))
            .chain((!described.is_empty()).then(|| column("data", row_of(metrics.collect()))));
        let rows = partitions.iter().map(|files| {
            let key = (!fields.is_empty()).then(|| Value::List(files[0].key.clone().into()));
            let records = count(files.iter().map(|file| file.rows).sum());
            let file_count = count((self.origin != Origin::Imported).then_some(files.len() as u64));
            let data = described.iter().map(|&column| metrics_of(files, column));
            let data = (!described.is_empty()).then(|| Value::List(data.collect()));
            // No file is on a disk, so none has a size.
            key.into_iter().chain([records, file_count, Value::Null]).chain(data).collect()
        });
        Some((columns.collect(), rows.collect()))
    }

    pub(super) fn imported(mut self, saved: Option<&SavedPartitions>) -> Result<Self> {
        self.origin = Origin::Imported;
        let fields = self.fields();
        let Some(saved) = saved.filter(|_| !fields.is_empty()) else { return Ok(self) };
        let invalid = |message| ErrorKind::InvalidArguments.because(message);
        if saved.rows.len() > MOST_PARTITIONS {
            return Err(invalid(format!("At most {MOST_PARTITIONS} partitions can be imported")));
        }
        let place_of = |(place, field): (usize, &Column)| match &saved.fields {
            Some(names) => names.iter().position(|name| *name == field.name),
            None => Some(place),
        };
        let places = fields.iter().enumerate().map(place_of).collect_vec();
        let file = |(values, rows): &(Vec<Option<String>>, Option<u64>)| {
            let key = fields.iter().zip(&places).map(|(Column { name, ty }, place)| {
                match place.and_then(|place| values.get(place)) {
                    None => {
                        Err(invalid(format!("The list of partitions has no value of '{name}'")))
                    }
                    Some(None) => Ok(Value::Null),
                    Some(Some(text)) => parse_value(text, ty).map_err(|_| {
                        invalid(format!("The list of partitions has '{text}' for '{name}', a {ty}"))
                    }),
                }
            });
            let (batches, summaries) = Default::default();
            Ok(Arc::new(DataFile { key: key.try_collect()?, batches, rows: *rows, summaries }))
        };
        Ok(self.with_files(saved.rows.iter().unique().map(file).collect::<Result<Vec<_>>>()?))
    }
}

fn count(count: Option<u64>) -> Value {
    count.map_or(Value::Null, |count| Value::Integer(count as i64))
}

fn metrics_of(files: &[&DataFile], column: usize) -> Value {
    let summaries: Option<Vec<_>> = files.iter().map(|file| file.summary(column)).collect();
    let Some(summaries) = summaries else { return Value::Null };
    let (low, high) =
        bounds(&summaries).minmax().into_option().unwrap_or((&Value::Null, &Value::Null));
    let nulls = count(Some(summaries.iter().map(|summary| summary.nulls).sum()));
    Value::List([low.clone(), high.clone(), nulls, Value::Null].into())
}
