//! The table that a scan holds, and what its connector answers about it.

use std::any::Any;
use std::collections::BTreeMap;
use std::fmt;
use std::hash::{Hash, Hasher};
use std::ops::{Deref, Range};
use std::sync::Arc;

use itertools::Itertools;

use super::{
    AbsorbedFilter, Column, ColumnStatistics, Domain, Expr, RowType, ScanFilter, ServerEstimates,
    TableDetails, TableStatistics, Type, Value,
};
use crate::batch::Batch;
use crate::control::Control;
use crate::error::{Error, ErrorKind, Result};

const ROW_ID: &str = "$merge_row_id";

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct TableName {
    pub catalog: String,
    pub schema: String,
    pub table: String,
}

impl TableName {
    pub fn parts(&self) -> [&String; 3] {
        [&self.catalog, &self.schema, &self.table]
    }
}

/// A name as SQL reads it, whatever its parts hold: `"hive"."web"."visits"`.
pub fn quoted_name(parts: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    parts.into_iter().map(|part| format!("\"{}\"", part.as_ref().replace('"', "\"\""))).join(".")
}

impl fmt::Display for TableName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{}.{}", self.catalog, self.schema, self.table)
    }
}

/// A table as it is at one moment. Writes make a new one, so a plan keeps what it was made with.
#[derive(Clone)]
pub struct Table {
    pub name: TableName,
    pub columns: Vec<Column>,
    pub details: Arc<TableDetails>,
    /// What ANALYZE, `set_stats` or an import has said.
    pub recorded_statistics: Option<TableStatistics>,
    /// Only for a table that stands for one on the server that the shell is connected to.
    pub server: Option<Arc<ServerEstimates>>,
    pub handle: Arc<dyn TableHandle>,
}

/// A connector's side of one table. Columns are named by their positions. The defaults are those
/// of plain files, of which the connector knows nothing.
pub trait TableHandle: Send + Sync {
    /// Columns that Trino gives symbols before the visible ones, though `*` leaves them out.
    fn hidden_columns(&self) -> &[&'static str] {
        &[]
    }

    fn is_nullable(&self, _column: usize) -> bool {
        true
    }

    /// The statistics of the rows that pass the absorbed filters, if there are any.
    fn estimate(
        &self,
        recorded: Option<&TableStatistics>,
        _absorbed: &[AbsorbedFilter],
    ) -> Option<TableStatistics> {
        recorded.cloned()
    }

    /// The true row count, where that is known without reading the table.
    fn actual_rows(&self) -> Option<u64>;

    /// The true row count or a close guess at it. The optimizer never sees either.
    fn approximate_rows(&self) -> Option<u64> {
        self.actual_rows()
    }

    /// Whether the scan applies comparisons and IN lists on this column itself.
    fn absorbs(&self, _column: usize) -> bool {
        false
    }

    /// Whether the rest of a filter over this table is rebuilt from per-column ranges.
    fn rebuilds_filters(&self) -> bool {
        false
    }

    /// Each column whose values the connector can list, with those that pass the absorbed filters.
    fn surviving_values(&self, _absorbed: &[AbsorbedFilter]) -> Vec<(usize, Vec<Value>)> {
        Vec::new()
    }

    /// The columns that decide which worker reads a row, and how they decide it.
    fn buckets(&self) -> Option<(Vec<usize>, Arc<dyn BucketFunction>)> {
        None
    }

    /// The table without the partitions and files that a filter rules out. Nothing, if the connector
    /// does not prune, or learns nothing new from this filter.
    fn pruned(&self, _filter: &OfferedFilter<'_>) -> Option<Arc<dyn TableHandle>> {
        None
    }

    /// What [`Self::pruned`] has done to it, if anything.
    fn pruning(&self, _recorded: Option<&TableStatistics>) -> Option<Pruning> {
        None
    }

    /// The values that every row is known to have in these columns, so that no filter need test it.
    fn guaranteed(&self, _recorded: Option<&TableStatistics>) -> Vec<(usize, Domain)> {
        Vec::new()
    }

    /// The columns whose values decide a row's partition.
    fn partition_keys(&self) -> Vec<usize> {
        Vec::new()
    }

    /// The table called `name$partitions`: its columns and its rows.
    fn partitions(&self) -> Option<(Vec<Column>, Vec<Vec<Value>>)> {
        None
    }

    /// The table read bucket by bucket, so that equal values of these columns are on one worker.
    /// With `like`, it must suit rows that are spread in that way already.
    fn bucketed_on(
        &self,
        _columns: &[usize],
        _like: Option<&dyn BucketFunction>,
    ) -> Option<Arc<dyn TableHandle>> {
        None
    }

    /// The columns that each worker's rows are sorted on, ascending with nulls first.
    fn sorted_by(&self) -> &[usize] {
        &[]
    }

    /// Whether reading the table once for each DISTINCT aggregate is cheap enough to be planned.
    fn may_be_read_again(&self) -> bool {
        true
    }

    /// The table as EXPLAIN prints it, after the catalog's name and a colon.
    fn printed_name(&self, name: &TableName) -> String {
        format!("{}.{}", name.schema, name.table)
    }

    /// A column as EXPLAIN prints it under a scan.
    fn printed_column(&self, column: &Column) -> String {
        format!("{}:{}", column.name, column.ty)
    }

    /// Whether its scan waits for dynamic filters, and applies them itself.
    fn waits_for_dynamic_filters(&self) -> bool {
        false
    }

    /// Whether Trino's connector makes up every column of each row, which is slower than reading it.
    fn is_generated(&self) -> bool {
        false
    }

    /// The least and the greatest value of a BIGINT column that has been read, if they are known
    /// and it has no NULL. The optimizer never sees them.
    fn bounds(&self, _column: usize) -> Option<(i64, i64)> {
        None
    }

    /// Whether a row that is there now may be NULL in this column.
    fn may_hold_null(&self, _column: usize) -> bool {
        true
    }

    /// Whether every timestamp in this column is in UTC, so that a day is one range of instants.
    fn is_in_utc(&self, _column: usize) -> bool {
        true
    }

    /// Readies these columns for reading. Nothing, for a table that has only statistics.
    fn reader(&self, columns: &[usize], control: &Control) -> Result<Option<Box<dyn TableReader>>>;

    /// The table with these rows added. Nothing, if it takes none.
    fn appended(&self, _rows: Vec<Batch>, _: &Control) -> Result<Option<Arc<dyn TableHandle>>> {
        Ok(None)
    }

    /// Whether a write brings the statistics up to date.
    fn keeps_statistics_up(&self) -> bool {
        false
    }

    /// The table with new statistics of these columns, if the connector gathers its own.
    fn analyzed(&self, _columns: &[usize], _: &Control) -> Result<Option<Arc<dyn TableHandle>>> {
        Ok(None)
    }
}

/// A filter as a connector sees it.
pub struct OfferedFilter<'a> {
    /// The values that it allows in some of the columns.
    pub domains: BTreeMap<usize, Domain>,
    /// The columns of the conditions that no domain stands for, such as LIKE.
    pub tested: Vec<usize>,
    pub may_pass: &'a RowTest<'a>,
}

/// Tells whether a row that has these values in these columns may pass those conditions.
pub type RowTest<'a> = dyn Fn(&[(usize, &Value)]) -> bool + 'a;

/// What filters have left of a partitioned table.
pub struct Pruning {
    /// The partition keys that they test.
    pub keys: Vec<usize>,
    /// The partitions that are left, and all of them. Unknown without a list of the partitions.
    pub partitions: Option<(usize, usize)>,
    /// Whether the rows that are left were worked out from the figures of the whole table.
    pub is_guess: bool,
}

/// The rows of one split, in batches of at most `BATCH_ROWS`.
pub type Split = Box<dyn Iterator<Item = Result<Batch>> + Send>;

pub trait TableReader: Send + Sync {
    /// One of `count` parts of the table. With buckets, the part that belongs to worker `index`.
    fn split(&self, index: usize, count: usize) -> Split;

    /// Several neighbouring parts as one, in batches of the usual size, and the rows of each.
    /// Nothing, if it cannot tell those before they are read.
    fn joined(&self, _indices: Range<usize>, _count: usize) -> Option<(Split, Vec<u64>)> {
        None
    }
}

/// Tells which worker holds the rows of a key. Functions that print alike route alike.
pub trait BucketFunction: Any + fmt::Display + Send + Sync {
    /// The number of buckets, if it is fixed.
    fn count(&self) -> Option<u32> {
        None
    }

    /// Whether each of the other's buckets is made of whole buckets of this one.
    fn divides(&self, _other: &dyn BucketFunction) -> bool {
        false
    }

    /// Whether one thread reads all the rows of a key.
    fn has_one_split_for_each_key(&self) -> bool {
        false
    }

    fn workers_of(&self, keys: &Batch, workers: usize) -> Result<Vec<u16>>;
}

/// A connector's own way to spread rows. Tables with equal handles are joined where they lie.
#[derive(Clone)]
pub struct PartitioningHandle {
    name: Arc<str>,
    catalog: String,
    function: Arc<dyn BucketFunction>,
}

pub struct TablePartitioning {
    pub handle: PartitioningHandle,
    pub columns: Vec<usize>,
}

impl Table {
    pub fn new(name: TableName, columns: Vec<Column>, handle: Arc<dyn TableHandle>) -> Self {
        Self {
            name,
            columns,
            details: Arc::default(),
            recorded_statistics: None,
            server: None,
            handle,
        }
    }

    /// The statistics of the rows that pass the absorbed filters.
    pub fn statistics(&self, absorbed: &[AbsorbedFilter]) -> TableStatistics {
        let known = match self.server.as_ref().map(|it| (it, self.pushed_filter(it, absorbed))) {
            None => self.estimate(self.recorded_statistics.as_ref(), absorbed),
            // The connector may prune by a filter that it cannot enforce.
            Some((server, filter)) if filter.pushed.is_empty() => {
                self.estimate(server.of(filter).as_ref(), absorbed)
            }
            Some((server, filter)) => server.of(filter),
        };
        let mut statistics = known.unwrap_or_else(|| TableStatistics::unknown(0));
        statistics.columns.resize(self.columns.len(), ColumnStatistics::UNKNOWN);
        statistics
    }

    /// What the connector has taken of the filters, in the symbols that `server` is asked in.
    pub fn pushed_filter(
        &self,
        server: &ServerEstimates,
        absorbed: &[AbsorbedFilter],
    ) -> ScanFilter {
        let absorbed = absorbed.iter().map(|filter| {
            filter
                .predicate
                .clone()
                .substitute(&|_| Some(Expr::from(&server.columns[filter.column])))
        });
        let pruned =
            self.what_is_pruned().map(|_| self.guaranteed(self.recorded_statistics.as_ref()));
        let pruned =
            pruned.into_iter().flatten().map(|(at, values)| values.predicate(&server.columns[at]));
        ScanFilter { pushed: absorbed.chain(pruned).collect(), tested: Vec::new() }
    }

    /// The table as MERGE, UPDATE and DELETE read it: with a last column that says where each row lies.
    pub fn with_row_id(&self) -> Self {
        let fields = [("_file", Type::VARCHAR), ("_pos", Type::BigInt)];
        let ty = Type::Row(RowType::named(fields.map(|(name, ty)| (Some(name.to_owned()), ty))));
        let mut table = self.clone();
        table.columns.push(Column { name: ROW_ID.to_owned(), ty });
        table
    }

    pub fn is_being_changed(&self) -> bool {
        self.columns.last().is_some_and(|column| column.name == ROW_ID)
    }

    /// Whether the absorbed filters admit no value that the table has, so that no scan is needed.
    pub fn rules_out(&self, absorbed: &[AbsorbedFilter]) -> bool {
        self.surviving_values(absorbed).iter().any(|(_, values)| values.is_empty())
    }

    /// The values that every row has, in the columns where the connector can tell.
    pub fn known_values(&self, absorbed: &[AbsorbedFilter]) -> Vec<(usize, Domain)> {
        let listed = self.surviving_values(absorbed).into_iter();
        let listed =
            listed.filter_map(|(column, values)| Some((column, Domain::of_values(&values)?)));
        listed.chain(self.guaranteed(self.recorded_statistics.as_ref())).collect()
    }

    /// What filters have left of its partitions, if any filter tests their keys.
    pub fn what_is_pruned(&self) -> Option<Pruning> {
        let pruning = self.pruning(self.recorded_statistics.as_ref())?;
        Some(Pruning { is_guess: pruning.is_guess && self.server.is_none(), ..pruning })
    }

    /// See [`TableHandle::bucketed_on`]. Another catalog's buckets never suit.
    pub fn in_buckets(&self, columns: &[usize], like: Option<&PartitioningHandle>) -> Option<Self> {
        if like.is_some_and(|like| like.catalog != self.name.catalog) {
            return None;
        }
        Some(self.with_handle(self.bucketed_on(columns, like.map(|like| &*like.function))?))
    }

    pub fn partitioning(&self) -> Option<TablePartitioning> {
        let (columns, function) = self.buckets()?;
        let name = format!("{}:{function}", self.name.catalog).into();
        let handle = PartitioningHandle { name, catalog: self.name.catalog.clone(), function };
        Some(TablePartitioning { handle, columns })
    }

    /// Fails for a table that has only statistics.
    pub fn open(&self, columns: &[usize], control: &Control) -> Result<Box<dyn TableReader>> {
        self.reader(columns, control)?.ok_or_else(|| self.has_no_rows())
    }

    /// The same table with more rows. Unless its connector keeps them up, its statistics go stale.
    pub fn with_rows(&self, rows: Vec<Batch>, control: &Control) -> Result<Self> {
        let added: usize = rows.iter().map(|batch| batch.rows).sum();
        let handle = self.appended(rows, control)?.ok_or_else(|| self.has_no_rows())?;
        let mut table = self.with_handle(handle);
        if let Some(recorded) = &mut table.recorded_statistics
            && self.keeps_statistics_up()
        {
            *recorded = recorded.with_rows(recorded.rows + added as f64);
        }
        Ok(table)
    }

    pub fn with_handle(&self, handle: Arc<dyn TableHandle>) -> Self {
        Self { handle, ..self.clone() }
    }

    pub fn allows_null(&self, column: usize) -> bool {
        self.is_nullable(column) && !self.details.column(column).not_null
    }

    /// The position of a column that a statement names; `kind` is the error if there is none.
    pub(crate) fn position_of(&self, column: &str, kind: ErrorKind) -> Result<usize> {
        let names = self.columns.iter().map(|column| &column.name);
        names.clone().position(|name| *name == column.to_lowercase()).ok_or_else(|| {
            let message = format!("Column '{column}' does not exist in table '{}'", self.name);
            kind.because(message).suggest(column, names)
        })
    }

    fn has_no_rows(&self) -> Error {
        ErrorKind::NotSupported.because(format!(
            "Table '{}' was imported with statistics and no rows, so it cannot be read or \
             written. EXPLAIN, EXPLAIN WHY, SHOW STATS and set_stats work on it",
            self.name
        ))
    }
}

impl Deref for Table {
    type Target = dyn TableHandle;

    fn deref(&self) -> &Self::Target {
        &*self.handle
    }
}

/// Within one query, a name stands for one table.
impl PartialEq for Table {
    fn eq(&self, other: &Self) -> bool {
        self.name == other.name
    }
}

impl Eq for Table {}

impl Hash for Table {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.name.hash(state);
    }
}

impl fmt::Display for Table {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.name.fmt(f)
    }
}

impl fmt::Debug for Table {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{self}")
    }
}

impl PartitioningHandle {
    pub fn function(&self) -> &dyn BucketFunction {
        &*self.function
    }

    /// Whether rows that lie by this rule can be read as if they lay by the other, coarser one.
    pub fn divides(&self, other: &Self) -> bool {
        self.catalog == other.catalog && self.function.divides(&*other.function)
    }

    /// The worker that holds each of these keys.
    pub fn workers_of(&self, keys: &Batch, workers: usize) -> Result<Vec<u16>> {
        self.function.workers_of(keys, workers)
    }
}

impl PartialEq for PartitioningHandle {
    fn eq(&self, other: &Self) -> bool {
        self.name == other.name
    }
}

impl Eq for PartitioningHandle {}

impl fmt::Display for PartitioningHandle {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.name)
    }
}

impl fmt::Debug for PartitioningHandle {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.name)
    }
}
