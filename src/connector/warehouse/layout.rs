//! How a table's properties divide its rows into partitions and buckets.

use itertools::Itertools;

use super::Warehouse;
use super::transform::Transform;
use crate::error::{ErrorKind, Result};
use crate::plan::{Column, TableDetails, Value};

const MOST_BUCKETS: i64 = 1_000_000;

#[derive(Clone, Debug)]
pub struct Layout {
    /// A partition has one value of each.
    pub fields: Vec<PartitionField>,
    /// Hive's, which divide each partition. Iceberg's buckets are partition fields.
    pub buckets: Option<HiveBuckets>,
}

#[derive(Clone, Debug)]
pub struct PartitionField {
    pub column: usize,
    pub transform: Transform,
}

#[derive(Clone, Debug)]
pub struct HiveBuckets {
    pub columns: Vec<usize>,
    pub count: u32,
    /// Which of Hive's two hash functions is used.
    pub version: u8,
}

impl Layout {
    pub fn of(warehouse: Warehouse, columns: &[Column], details: &TableDetails) -> Result<Self> {
        let layout = match warehouse {
            Warehouse::Hive => Self::of_hive(columns, details)?,
            Warehouse::Iceberg => {
                let fields = details.list("partitioning").into_iter();
                let fields = fields.map(|text| iceberg_field(text, columns)).try_collect()?;
                Self { fields, buckets: None }
            }
        };
        for PartitionField { column, transform } in &layout.fields {
            let Column { name, ty } = &columns[*column];
            if !transform.takes(ty) {
                return invalid(format!("Cannot partition by {transform} of '{name}', a {ty}"));
            }
        }
        let mut names = layout.fields.iter().map(|field| field.name(columns)).duplicates();
        match names.next() {
            Some(name) => invalid(format!("Cannot partition by '{name}' twice")),
            None => Ok(layout),
        }
    }

    fn of_hive(columns: &[Column], details: &TableDetails) -> Result<Self> {
        let positions = |property: &str, noun: &str| -> Result<Vec<usize>> {
            let find = |name: &str| match position_of(name, columns) {
                Some(position) => Ok(position),
                None => invalid(format!("{noun} columns [{name}] not present in schema")),
            };
            details.list(property).into_iter().map(find).collect()
        };
        let keys = positions("partitioned_by", "Partition")?;
        if keys.len() >= columns.len() {
            return invalid("Table contains only partition columns".to_owned());
        }
        if !keys.iter().copied().eq(columns.len() - keys.len()..columns.len()) {
            return Err(ErrorKind::HiveColumnOrderMismatch.because(format!(
                "Partition keys must be the last columns in the table and in the same order as the \
                 table properties: [{}]",
                details.list("partitioned_by").join(", ")
            )));
        }
        let bucketed = positions("bucketed_by", "Bucketing")?;
        if let Some(key) = bucketed.iter().find(|column| keys.contains(column)) {
            let name = &columns[*key].name;
            return invalid(format!(
                "Bucketing columns [{name}] are also used as partitioning columns"
            ));
        }
        let integer = |name| details.property(name).and_then(Value::as_integer);
        let version = integer("bucketing_version").unwrap_or(1);
        let buckets = match (bucketed.is_empty(), integer("bucket_count").unwrap_or(0)) {
            (true, 0) => None,
            (true, _) | (false, 0) => {
                return invalid("bucketed_by and bucket_count must be specified together".into());
            }
            (_, count) if !(1..=MOST_BUCKETS).contains(&count) => {
                return invalid(format!("bucket_count must be between 1 and {MOST_BUCKETS}"));
            }
            _ if !(1..=2).contains(&version) => {
                return invalid("bucketing_version must be between 1 and 2".to_owned());
            }
            (_, count) => {
                Some(HiveBuckets { columns: bucketed, count: count as u32, version: version as u8 })
            }
        };
        let field = |column| PartitionField { column, transform: Transform::Identity };
        Ok(Self { fields: keys.into_iter().map(field).collect(), buckets })
    }

    pub fn keys(&self) -> Vec<usize> {
        self.fields.iter().map(|field| field.column).unique().collect()
    }
}

impl PartitionField {
    /// As `$partitions` calls it.
    pub fn name(&self, columns: &[Column]) -> String {
        format!("{}{}", columns[self.column].name, self.transform.suffix())
    }
}

/// Reads `day`, `month(shipped)` or `bucket("order key", 16)`.
fn iceberg_field(text: &str, columns: &[Column]) -> Result<PartitionField> {
    let read = || {
        let call = text.strip_suffix(')').and_then(|call| call.split_once('('));
        let Some((function, arguments)) = call else { return Some((text, Transform::Identity)) };
        let sized = || {
            let (column, size) = arguments.rsplit_once(',')?;
            Some((column, size.trim().parse().ok().filter(|size| (1..=i32::MAX).contains(size))?))
        };
        Some(match function.trim().to_lowercase().as_str() {
            "year" => (arguments, Transform::Year),
            "month" => (arguments, Transform::Month),
            "day" => (arguments, Transform::Day),
            "hour" => (arguments, Transform::Hour),
            "void" => (arguments, Transform::Void),
            "bucket" => sized().map(|(column, size)| (column, Transform::Bucket(size as u32)))?,
            "truncate" => {
                sized().map(|(column, size)| (column, Transform::Truncate(size as u32)))?
            }
            _ => return None,
        })
    };
    let Some((name, transform)) = read() else {
        return invalid(format!("Invalid partition field declaration: {text}"));
    };
    let name = name.trim();
    let unquoted = name.strip_prefix('"').and_then(|name| name.strip_suffix('"'));
    match position_of(&unquoted.unwrap_or(name).replace("\"\"", "\""), columns) {
        Some(column) => Ok(PartitionField { column, transform }),
        None => invalid(format!("Cannot partition by {text}: there is no column {name}")),
    }
}

fn position_of(name: &str, columns: &[Column]) -> Option<usize> {
    columns.iter().position(|column| column.name == name.to_lowercase())
}

fn invalid<T>(message: String) -> Result<T> {
    Err(ErrorKind::InvalidTableProperty.because(message))
}
