//! Reading a table bucket by bucket, so that a join or a grouping on its keys moves no rows.
//!
//! ```text
//! buckets of a   0 1 | 2 3 | 4 5 | 6 7
//! buckets of b   0 1 | 2 3 | 4 5 | 6 7
//! worker          0  |  1  |  2  |  3
//! ```

use std::any::Any;
use std::fmt;
use std::sync::Arc;

use arrow::array::{Array, ArrayRef, AsArray};
use arrow::datatypes::DataType;
use itertools::Itertools;

use super::layout::Layout;
use super::transform::{Transform, map_bytes};
use crate::batch::Batch;
use crate::error::Result;
use crate::plan::{BucketFunction, Column, Split, TableReader, Type, Value};

/// Where Iceberg's partitions have no fixed number, they are hashed into this many groups.
const HASHED_GROUPS: u32 = 1 << 16;
const HIVE_SEED: u32 = 104_729;

/// A rule that gives each key a group. Workers take equal runs of the groups.
#[derive(Clone, PartialEq)]
pub enum Bucketing {
    Hive {
        count: u32,
        version: u8,
        types: Vec<String>,
    },
    /// Each partition field that is used, with the place and the type of its key.
    Iceberg(Vec<(Transform, usize, Type)>),
}

impl Bucketing {
    /// How the layout keeps equal values of `keys` together, if it does.
    pub fn of(layout: &Layout, columns: &[Column], keys: &[usize]) -> Option<Self> {
        if let Some(buckets) = &layout.buckets {
            let types = keys.iter().map(|&key| hive_type(&columns[key].ty)).collect();
            let (count, version) = (buckets.count, buckets.version);
            return (buckets.columns == keys).then_some(Self::Hive { count, version, types });
        }
        let fields = layout.fields.iter().filter_map(|field| {
            let place = keys.iter().position(|key| *key == field.column)?;
            Some((field.transform, place, columns[field.column].ty.clone()))
        });
        let fields = fields.collect_vec();
        // Partitions by value may be few, or of very different sizes, so Trino wants a bucket.
        let has_bucket = fields.iter().any(|field| matches!(field.0, Transform::Bucket(_)));
        let has_all_keys = keys.iter().all(|key| layout.keys().contains(key));
        (has_bucket && has_all_keys).then_some(Self::Iceberg(fields))
    }

    /// A rule that suits both. Hive reads 32 buckets as 8 by taking every eighth one together.
    pub fn common(&self, other: &Self) -> Option<Self> {
        if let (Self::Hive { count, version, types }, Some(theirs)) = (self, other.count()) {
            let (fewer, more) = (theirs.min(*count), theirs.max(*count));
            let with = |count| Self::Hive { count, version: *version, types: types.clone() };
            let divides = more % fewer == 0 && (more / fewer).is_power_of_two();
            return (divides && with(theirs) == *other).then(|| with(fewer));
        }
        (self == other).then(|| self.clone())
    }

    fn groups(&self) -> u32 {
        self.count().unwrap_or(HASHED_GROUPS)
    }

    /// The group of a file's batch. `key` has the values of the fields that are used.
    pub fn group_of(&self, key: &[Value], hive_bucket: u32) -> u32 {
        match (self, self.count()) {
            (Self::Hive { count, .. }, _) => hive_bucket % count,
            (Self::Iceberg(_), Some(_)) => key[0].as_integer().unwrap_or(0) as u32,
            (Self::Iceberg(_), None) => {
                xxhash_rust::xxh64::xxh64(format!("{key:?}").as_bytes(), 0) as u32 % HASHED_GROUPS
            }
        }
    }

    pub fn reader(&self, mut batches: Vec<(u32, Batch)>) -> impl TableReader + use<> {
        batches.sort_by_key(|(group, _)| *group);
        GroupReader { batches: batches.into(), groups: self.groups() }
    }
}

impl BucketFunction for Bucketing {
    fn count(&self) -> Option<u32> {
        match self {
            Self::Hive { count, .. } => Some(*count),
            Self::Iceberg(fields) => match fields[..] {
                [(Transform::Bucket(count), ..)] => Some(count),
                _ => None,
            },
        }
    }

    fn divides(&self, other: &dyn BucketFunction) -> bool {
        let other = (other as &dyn Any).downcast_ref::<Self>();
        other.is_some_and(|other| self != other && self.common(other).as_ref() == Some(other))
    }

    fn workers_of(&self, keys: &Batch, workers: usize) -> Result<Vec<u16>> {
        let groups = match self {
            Self::Hive { count, version, .. } => hive_buckets(keys, *version, *count)?,
            Self::Iceberg(fields) => {
                let values: Vec<_> = (fields.iter())
                    .map(|(transform, place, ty)| transform.of_column(&keys.columns[*place], ty))
                    .try_collect()?;
                let key = |row| values.iter().map(|it| Value::from_array(it, row)).collect_vec();
                (0..keys.rows).map(|row| self.group_of(&key(row), 0)).collect()
            }
        };
        Ok(groups.into_iter().map(|group| share_of(group, self.groups(), workers) as u16).collect())
    }
}

fn share_of(group: u32, groups: u32, shares: usize) -> usize {
    (u64::from(group) * shares as u64 / u64::from(groups)) as usize
}

impl fmt::Display for Bucketing {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Hive { count, version, types } => write!(
                f,
                "HivePartitioningHandle{{buckets={count}, hiveTypes=[{}], version={version}}}",
                types.join(", ")
            ),
            Self::Iceberg(fields) => {
                let functions = fields.iter().map(|(transform, place, ty)| {
                    let size = match transform {
                        Transform::Bucket(size) | Transform::Truncate(size) => format!("[{size}]"),
                        _ => ".empty".to_owned(),
                    };
                    format!(
                        "IcebergPartitionFunction[transform={}, dataPath=[{place}], type={ty}, \
                         size=OptionalInt{size}]",
                        transform.to_string().to_uppercase()
                    )
                });
                let functions = functions.format(", ");
                write!(
                    f,
                    "IcebergPartitioningHandle[update=false, partitionFunctions=[{functions}]]"
                )
            }
        }
    }
}

struct GroupReader {
    /// In the order of their groups.
    batches: Arc<[(u32, Batch)]>,
    groups: u32,
}

impl TableReader for GroupReader {
    fn split(&self, index: usize, count: usize) -> Split {
        let batches = self.batches.clone();
        let start =
            |index| batches.partition_point(|it| share_of(it.0, self.groups, count) < index);
        Box::new((start(index)..start(index + 1)).map(move |at| Ok(batches[at].1.clone())))
    }
}

pub fn hive_type(ty: &Type) -> String {
    match ty {
        Type::Integer => "int".to_owned(),
        Type::Real => "float".to_owned(),
        Type::Varchar(None) => "string".to_owned(),
        Type::Timestamp(_) => "timestamp".to_owned(),
        Type::Array(element) => format!("array<{}>", hive_type(element)),
        Type::Varbinary => "binary".to_owned(),
        Type::Map(_) => format!("map<{}>", ty.parts().iter().map(hive_type).format(",")),
        Type::Row(row) => {
            let fields = row
                .fields()
                .map(|(name, ty)| format!("{}:{}", name.unwrap_or_default(), hive_type(ty)));
            format!("struct<{}>", fields.format(","))
        }
        other => other.to_string(),
    }
}

/// Each row's bucket.
pub fn hive_buckets(keys: &Batch, version: u8, count: u32) -> Result<Vec<u32>> {
    let mut hashes = vec![0i32; keys.rows];
    for column in &keys.columns {
        for (row, (hash, own)) in hashes.iter_mut().zip(hive_hashes(column, version)?).enumerate() {
            *hash = hash.wrapping_mul(31).wrapping_add(if column.is_valid(row) { own } else { 0 });
        }
    }
    Ok(hashes.into_iter().map(|hash| (hash & i32::MAX) as u32 % count).collect())
}

/// The first version is Java's `hashCode`, so an integer is its own hash. Keys that all end alike,
/// as TPC-H's order keys do, then fill the buckets unevenly.
fn hive_hashes(column: &ArrayRef, version: u8) -> Result<Vec<i32>> {
    let is_text = column.as_string_view_opt().is_some() || column.as_binary_view_opt().is_some();
    let is_number = !is_text && !matches!(column.data_type(), DataType::Decimal128(..));
    map_bytes(column, |bytes| {
        let mut word = [0; 8];
        if is_number {
            word[..bytes.len()].copy_from_slice(bytes);
        }
        let word = u64::from_le_bytes(word);
        match (version, is_number) {
            (1, true) => (word ^ (word >> 32)) as i32,
            (1, false) => bytes
                .iter()
                .fold(0i32, |hash, &byte| hash.wrapping_mul(31).wrapping_add((byte as i8).into())),
            (_, true) => {
                mur3::murmurhash3_x86_32(&word.to_be_bytes()[8 - bytes.len()..], HIVE_SEED) as i32
            }
            (_, false) => mur3::murmurhash3_x86_32(bytes, HIVE_SEED) as i32,
        }
    })
}
