//! A Hive or Iceberg table, as the planner and the scan see it.

use std::any::Any;
use std::collections::BTreeMap;
use std::sync::Arc;

use itertools::Itertools;
use rayon::prelude::*;

use super::Warehouse;
use super::buckets::{Bucketing, hive_type};
use super::files::{DataFile, divide};
use super::layout::Layout;
use super::theta::ThetaSketch;
use crate::batch::Batch;
use crate::connector::batches::Batches;
use crate::control::Control;
use crate::error::Result;
use crate::plan::{
    AbsorbedFilter, BucketFunction, Column, Domain, OfferedFilter, Pruning, TableDetails,
    TableHandle, TableName, TableReader, TableStatistics, Value, in_utc,
};

#[derive(Clone)]
pub struct WarehouseTable {
    pub(super) warehouse: Warehouse,
    pub(super) columns: Arc<[Column]>,
    pub(super) layout: Arc<Layout>,
    pub(super) origin: Origin,
    is_columnar: bool,
    pub(super) all_files: Arc<[Arc<DataFile>]>,
    /// Iceberg counts each column's distinct values over the whole table.
    pub(super) sketches: Arc<[ThetaSketch]>,

    // The rest is what one scan has asked of it.
    /// The files that the filters have not ruled out.
    pub(super) files: Arc<[Arc<DataFile>]>,
    /// The filters that whole partitions pass or fail, so that no row need be tested.
    pub(super) enforced: BTreeMap<usize, Domain>,
    /// The other filters, by which Iceberg drops files too.
    pub(super) unenforced: BTreeMap<usize, Domain>,
    /// The columns of the other conditions, on which Hive tries its partitions' values.
    pub(super) tested: Vec<usize>,
    bucketing: Option<(Vec<usize>, Bucketing)>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Origin {
    /// Written through the connector, which gathers statistics as it writes.
    Written,
    /// Written from outside Trino.
    External,
    /// It has no rows. Its files, if any, are the partitions that were listed.
    Imported,
}

impl WarehouseTable {
    pub fn new(warehouse: Warehouse, columns: &[Column], details: &TableDetails) -> Result<Self> {
        let format = details.property("format").and_then(Value::as_text);
        Ok(Self {
            warehouse,
            columns: columns.into(),
            layout: Layout::of(warehouse, columns, details)?.into(),
            origin: Origin::Written,
            is_columnar: matches!(format, None | Some("ORC" | "PARQUET")),
            all_files: Arc::default(),
            sketches: vec![ThetaSketch::default(); columns.len()].into(),
            files: Arc::default(),
            enforced: BTreeMap::new(),
            unenforced: BTreeMap::new(),
            tested: Vec::new(),
            bucketing: None,
        })
    }

    pub fn external(self) -> Self {
        Self { origin: Origin::External, ..self }
    }

    pub(super) fn with_files(&self, files: impl IntoIterator<Item = Arc<DataFile>>) -> Self {
        let files: Arc<[_]> = files.into_iter().collect();
        Self { all_files: files.clone(), files, ..self.clone() }
    }

    /// Whether its partitions are known. Those of an empty table that was given statistics are not.
    pub(super) fn is_listed(&self, recorded: Option<&TableStatistics>) -> bool {
        !self.all_files.is_empty() || self.origin != Origin::Imported && recorded.is_none()
    }

    fn add_to_sketches(&self, files: &[DataFile], control: &Control) -> Result<Arc<[ThetaSketch]>> {
        let grown = self.sketches.par_iter().enumerate().map(|(column, sketch)| {
            let mut sketch = sketch.clone();
            if self.warehouse == Warehouse::Iceberg && !self.columns[column].ty.is_nested() {
                for array in files.iter().flat_map(|file| file.arrays(column)) {
                    control.check()?;
                    sketch.add(array)?;
                }
            }
            Ok(sketch)
        });
        Ok(grown.collect::<Result<Vec<_>>>()?.into())
    }
}

impl TableHandle for WarehouseTable {
    fn estimate(
        &self,
        recorded: Option<&TableStatistics>,
        _: &[AbsorbedFilter],
    ) -> Option<TableStatistics> {
        match recorded {
            Some(whole) => Some(self.share_of(whole)),
            None => self.gathered_statistics(),
        }
    }

    fn actual_rows(&self) -> Option<u64> {
        let rows = || self.files.iter().filter_map(|file| file.rows).sum();
        (self.origin != Origin::Imported).then(rows)
    }

    fn pruned(&self, filter: &OfferedFilter<'_>) -> Option<Arc<dyn TableHandle>> {
        Some(Arc::new(self.narrowed_by(filter)?))
    }

    fn pruning(&self, recorded: Option<&TableStatistics>) -> Option<Pruning> {
        self.describe_pruning(recorded)
    }

    fn guaranteed(&self, recorded: Option<&TableStatistics>) -> Vec<(usize, Domain)> {
        self.known_values(recorded)
    }

    fn partition_keys(&self) -> Vec<usize> {
        if self.warehouse == Warehouse::Hive { self.layout.keys() } else { Vec::new() }
    }

    fn partitions(&self) -> Option<(Vec<Column>, Vec<Vec<Value>>)> {
        self.list_partitions()
    }

    fn buckets(&self) -> Option<(Vec<usize>, Arc<dyn BucketFunction>)> {
        let (keys, bucketing) = self.bucketing.clone()?;
        Some((keys, Arc::new(bucketing)))
    }

    fn bucketed_on(
        &self,
        columns: &[usize],
        like: Option<&dyn BucketFunction>,
    ) -> Option<Arc<dyn TableHandle>> {
        let mut bucketing = Bucketing::of(&self.layout, &self.columns, columns)?;
        if let Some(like) = like {
            bucketing = bucketing.common((like as &dyn Any).downcast_ref()?)?;
        }
        Some(Arc::new(Self { bucketing: Some((columns.to_vec(), bucketing)), ..self.clone() }))
    }

    fn may_be_read_again(&self) -> bool {
        self.is_columnar
    }

    fn printed_name(&self, TableName { schema, table, .. }: &TableName) -> String {
        let on = |columns: Vec<usize>| match columns.is_empty() {
            true => String::new(),
            false => {
                let names = columns.iter().map(|&column| &self.columns[column].name);
                format!(" constraint on [{}]", names.format(", "))
            }
        };
        match self.warehouse {
            Warehouse::Hive => {
                let buckets = self.bucketing.as_ref().and_then(|(_, it)| it.count());
                let buckets = buckets.map(|count| format!(" buckets={count}")).unwrap_or_default();
                format!("{schema}:{table}{}{buckets}", on(self.tested.clone()))
            }
            Warehouse::Iceberg => {
                format!("{schema}.{table}$data{}", on(self.enforced.keys().copied().collect()))
            }
        }
    }

    fn printed_column(&self, column: &Column) -> String {
        let position = self.columns.iter().position(|own| own == column).unwrap_or(0);
        let Column { name, ty } = column;
        match self.warehouse {
            Warehouse::Hive if self.layout.keys().contains(&position) => {
                format!("{name}:{}:PARTITION_KEY", hive_type(ty))
            }
            Warehouse::Hive => format!("{name}:{}:REGULAR", hive_type(ty)),
            Warehouse::Iceberg => format!("{}:{name}:{ty}", position + 1),
        }
    }

    fn may_hold_null(&self, column: usize) -> bool {
        self.files.iter().flat_map(|file| file.arrays(column)).any(|array| array.null_count() > 0)
    }

    fn reader(&self, columns: &[usize], _: &Control) -> Result<Option<Box<dyn TableReader>>> {
        if self.origin == Origin::Imported {
            return Ok(None);
        }
        let Some((keys, bucketing)) = &self.bucketing else {
            let batches = self.files.iter().flat_map(|file| &file.batches);
            return Ok(Some(Box::new(Batches::from_iter(batches.map(|it| it.1.project(columns))))));
        };
        let grouped = self.files.iter().flat_map(|file| {
            let used = self.layout.fields.iter().zip(&file.key);
            let key = used.filter(|it| keys.contains(&it.0.column)).map(|it| it.1.clone());
            let key = key.collect_vec();
            file.batches.iter().map(move |(bucket, batch)| {
                (bucketing.group_of(&key, *bucket), batch.project(columns))
            })
        });
        Ok(Some(Box::new(bucketing.reader(grouped.collect()))))
    }

    fn appended(
        &self,
        rows: Vec<Batch>,
        control: &Control,
    ) -> Result<Option<Arc<dyn TableHandle>>> {
        if self.origin == Origin::Imported {
            return Ok(None);
        }
        // Neither format stores a zone.
        let without_zones =
            |it: &Batch| Batch::new(it.columns.iter().map(in_utc).collect(), it.rows);
        let rows = rows.iter().map(without_zones).collect();
        let mut files = divide(rows, &self.columns, &self.layout, control)?;
        if self.origin == Origin::Written {
            control.expect_work(files.iter().filter_map(|file| file.rows).sum());
            let summarized = |file: DataFile| file.summarized(&self.columns, |_| true, control);
            files = files.into_par_iter().map(summarized).collect::<Result<_>>()?;
        }
        let sketches = self.add_to_sketches(&files, control)?;
        let files = self.all_files.iter().cloned().chain(files.into_iter().map(Arc::new));
        Ok(Some(Arc::new(Self { sketches, ..self.with_files(files) })))
    }

    fn keeps_statistics_up(&self) -> bool {
        self.origin == Origin::Written
    }

    /// Over several writes, Hive keeps only the greatest distinct count. ANALYZE counts again.
    fn analyzed(
        &self,
        columns: &[usize],
        control: &Control,
    ) -> Result<Option<Arc<dyn TableHandle>>> {
        match (self.origin, self.warehouse) {
            (Origin::Imported, _) => return Ok(None),
            (_, Warehouse::Iceberg) => return Ok(Some(Arc::new(self.clone()))),
            (_, Warehouse::Hive) => control.expect_work(self.actual_rows().unwrap_or(0)),
        }
        let analyzed = self.by_partition().into_par_iter().map(|files| {
            let is_wanted =
                |column| columns.contains(&column) || files[0].summary(column).is_some();
            DataFile::merged(&files).summarized(&self.columns, is_wanted, control).map(Arc::new)
        });
        Ok(Some(Arc::new(self.with_files(analyzed.collect::<Result<Vec<_>>>()?))))
    }
}
