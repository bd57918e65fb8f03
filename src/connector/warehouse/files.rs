//! Dividing the rows of a write into files, one for each partition.

use std::collections::BTreeMap;

use arrow::array::{Array, ArrayRef};
use arrow::compute::interleave;
use arrow::row::{RowConverter, SortField};
use hashbrown::HashMap;
use itertools::Itertools;
use rayon::prelude::*;

use super::buckets::hive_buckets;
use super::layout::Layout;
use super::summary::ColumnSummary;
use crate::batch::{BATCH_ROWS, Batch};
use crate::control::Control;
use crate::error::{ErrorKind, Result};
use crate::plan::{Column, Value};

/// As many as Hive lists for one query.
pub const MOST_PARTITIONS: usize = 100_000;

/// The rows that one write gave one partition.
#[derive(Clone)]
pub struct DataFile {
    /// A value for each partition field.
    pub key: Vec<Value>,
    /// Each batch, with its Hive bucket or else 0.
    pub batches: Vec<(u32, Batch)>,
    /// Unknown where only the names of the partitions were imported.
    pub rows: Option<u64>,
    /// One for each column, or none before the file is analyzed.
    pub summaries: Vec<Option<ColumnSummary>>,
}

impl DataFile {
    fn new(key: Vec<Value>, batches: Vec<(u32, Batch)>) -> Self {
        let rows = batches.iter().map(|(_, batch)| batch.rows as u64).sum();
        Self { key, batches, rows: Some(rows), summaries: Vec::new() }
    }

    /// The files of one partition as one.
    pub fn merged(files: &[&Self]) -> Self {
        let batches = files.iter().flat_map(|file| file.batches.clone()).collect();
        Self::new(files[0].key.clone(), batches)
    }

    pub fn arrays(&self, column: usize) -> Vec<&ArrayRef> {
        self.batches.iter().map(|(_, batch)| &batch.columns[column]).collect()
    }

    pub fn summary(&self, column: usize) -> Option<&ColumnSummary> {
        self.summaries.get(column)?.as_ref()
    }

    /// With summaries of the columns that are `wanted`.
    pub fn summarized(
        self,
        columns: &[Column],
        wanted: impl Fn(usize) -> bool + Sync,
        control: &Control,
    ) -> Result<Self> {
        let summary = |(position, column): (usize, &Column)| match wanted(position) {
            true => ColumnSummary::of(&self.arrays(position), &column.ty, control),
            false => Ok(None),
        };
        let summaries = columns.par_iter().enumerate().map(summary).collect::<Result<_>>()?;
        control.finish_work(self.rows.unwrap_or(0));
        Ok(Self { summaries, ..self })
    }
}

/// A row's batch, and its place there.
type Place = (usize, usize);

pub fn divide(
    rows: Vec<Batch>,
    columns: &[Column],
    layout: &Layout,
    control: &Control,
) -> Result<Vec<DataFile>> {
    if layout.fields.is_empty() && layout.buckets.is_none() {
        let batches = rows.into_iter().map(|batch| (0, batch)).collect_vec();
        return Ok(Vec::from_iter((!batches.is_empty()).then(|| DataFile::new(vec![], batches))));
    }
    let copy = |batch: &Batch| batch.trino_bytes() + (batch.rows * size_of::<Place>()) as u64;
    control.check_room_for(rows.iter().map(copy).sum())?;

    let types = layout.fields.iter().map(|it| it.transform.result(&columns[it.column].ty));
    let converter = RowConverter::new(types.map(|ty| SortField::new(ty.arrow())).collect())?;
    let mut partitions = HashMap::<Vec<u8>, (Vec<Value>, BTreeMap<u32, Vec<Place>>)>::new();
    for (index, batch) in rows.iter().enumerate() {
        control.check()?;
        let keys: Vec<_> = (layout.fields.iter())
            .map(|it| it.transform.of_column(&batch.columns[it.column], &columns[it.column].ty))
            .try_collect()?;
        let encoded = converter.convert_columns(&keys)?;
        let buckets = match &layout.buckets {
            Some(it) => hive_buckets(&batch.project(&it.columns), it.version, it.count)?,
            None => vec![0; batch.rows],
        };
        for (row, bucket) in buckets.into_iter().enumerate() {
            let name = if keys.is_empty() { &[] } else { encoded.row(row).data() };
            let (_, places) = partitions.entry_ref(name).or_insert_with(|| {
                (keys.iter().map(|key| Value::from_array(key, row)).collect(), BTreeMap::new())
            });
            places.entry(bucket).or_default().push((index, row));
        }
        if partitions.len() > MOST_PARTITIONS {
            let message = format!("A write may make at most {MOST_PARTITIONS} partitions");
            return Err(ErrorKind::NotSupported.because(message));
        }
    }
    let file = |(key, buckets): (Vec<Value>, BTreeMap<u32, Vec<Place>>)| {
        let chunks = buckets.iter().flat_map(|(bucket, places)| {
            places.chunks(BATCH_ROWS).map(|places| {
                control.check()?;
                Ok((*bucket, gather(&rows, places)?))
            })
        });
        Ok(DataFile::new(key, chunks.collect::<Result<_>>()?))
    };
    let partitions = partitions.into_values().sorted_by(|a, b| a.0.cmp(&b.0)).collect_vec();
    partitions.into_par_iter().map(file).collect()
}

/// `places` is in the order of the batches.
fn gather(batches: &[Batch], places: &[Place]) -> Result<Batch> {
    let mut used: Vec<usize> = Vec::new();
    let renumber = |&(batch, row): &Place| {
        if used.last() != Some(&batch) {
            used.push(batch);
        }
        (used.len() - 1, row)
    };
    let places = places.iter().map(renumber).collect_vec();
    let columns = (0..batches[0].columns.len()).map(|column| {
        let arrays = used.iter().map(|&batch| batches[batch].columns[column].as_ref());
        interleave(&arrays.collect::<Vec<&dyn Array>>(), &places)
    });
    Ok(Batch::new(columns.try_collect()?, places.len()).compact())
}
