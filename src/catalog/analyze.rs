//! ANALYZE: a table's statistics from one pass over its rows, in memory that does not grow with it.
//!
//! Every figure is a sum, a bound or a set, so none depends on how the rows are shared out.

use arrow::array::{Array, ArrowPrimitiveType, AsArray, PrimitiveArray};
use arrow::compute::{filter, is_not_null};
use arrow::datatypes::{ArrowNativeType, DataType, Decimal128Type, Float32Type, Float64Type};
use bytemuck::NoUninit;
use hashbrown::HashTable;
use hyperloglockless::HyperLogLog;
use rayon::prelude::*;
use xxhash_rust::xxh64::Xxh64Builder;

use crate::batch::trino_bytes;
use crate::control::Control;
use crate::error::Result;
use crate::operators::{hash_bytes, hash_view, mix};
use crate::plan::{
    ColumnStatistics, Table, TableStatistics, Type, ZONED, Zone, ZonedType, has_range,
};

/// Distinct values are counted exactly up to here, and estimated beyond.
const MOST_EXACT: usize = 10_000;

/// 2^16 registers give a standard error of 0.4%.
const SKETCH_PRECISION: u8 = 16;

/// The statistics of these columns, in their order.
pub fn analyze(table: &Table, columns: &[usize], control: &Control) -> Result<TableStatistics> {
    let reader = table.open(columns, control)?;
    control.expect_work(table.approximate_rows().unwrap_or(0));
    let shares = 2 * rayon::current_num_threads();
    let empty = || (0, columns.iter().map(|_| Summary::default()).collect::<Vec<_>>());
    let summarize = |share: usize| -> Result<_> {
        let (mut rows, mut summaries) = empty();
        let mut hashes = Vec::new();
        for batch in reader.split(share, shares) {
            control.check()?;
            let batch = batch?;
            rows += batch.rows as u64;
            for (summary, array) in summaries.iter_mut().zip(&batch.columns) {
                summary.add(array, &mut hashes)?;
            }
            control.finish_work(batch.rows as u64);
        }
        Ok((rows, summaries))
    };
    let (rows, summaries) =
        (0..shares).into_par_iter().map(summarize).try_reduce(empty, |a, b| {
            Ok((a.0 + b.0, a.1.into_iter().zip(b.1).map(|(a, b)| a.merge(b)).collect()))
        })?;
    let types = columns.iter().map(|&column| &table.columns[column].ty);
    let columns = summaries.iter().zip(types).map(|(summary, ty)| summary.finish(rows, ty));
    Ok(TableStatistics { rows: rows as f64, columns: columns.collect() })
}

/// What has been seen of one column's non-null values.
#[derive(Default)]
struct Summary {
    values: u64,
    content_bytes: u64,
    range: Option<(f64, f64)>,
    distinct: DistinctCounter,
}

impl Summary {
    /// `hashes` is scratch space.
    fn add(&mut self, array: &dyn Array, hashes: &mut Vec<u64>) -> Result<()> {
        if array.null_count() > 0 {
            return self.add(&filter(array, &is_not_null(array)?)?, hashes);
        }
        self.values += array.len() as u64;
        hashes.clear();
        match array.data_type() {
            DataType::Boolean => hashes.extend(array.as_boolean().values().iter().map(hash)),
            DataType::Float32 => self.add_floats(array.as_primitive::<Float32Type>(), hashes),
            DataType::Float64 => self.add_floats(array.as_primitive::<Float64Type>(), hashes),
            DataType::Decimal128(_, scale) => {
                let digits = array.as_primitive::<Decimal128Type>().values();
                self.add_integers(digits, hashes, |d| d as f64 / 10f64.powi(i32::from(*scale)));
            }
            DataType::Utf8View => {
                let strings = array.as_string_view();
                hashes.extend(
                    strings.views().iter().map(|it| hash_view(*it, strings.data_buffers())),
                );
            }
            DataType::BinaryView => {
                hashes.extend(array.as_binary_view().bytes_iter().map(|it| hash_bytes(0, it)))
            }
            DataType::FixedSizeBinary(_) => {
                hashes.extend(
                    array.as_fixed_size_binary().iter().flatten().map(|it| hash_bytes(0, it)),
                );
            }
            &ZONED => {
                let zoned = array.as_primitive::<ZonedType>().values().iter();
                let instants: Vec<_> = zoned.map(|value| Zone::unpack(*value).0).collect();
                self.add_integers(&instants, hashes, |v| v as f64);
            }
            // Dates, timestamps and intervals are integers too.
            other => match (other.primitive_width(), &array.to_data()) {
                (Some(1), data) => {
                    self.add_integers(&data.buffer::<i8>(0)[..data.len()], hashes, f64::from)
                }
                (Some(2), data) => {
                    self.add_integers(&data.buffer::<i16>(0)[..data.len()], hashes, f64::from)
                }
                (Some(4), data) => {
                    self.add_integers(&data.buffer::<i32>(0)[..data.len()], hashes, f64::from)
                }
                (Some(8), data) => {
                    self.add_integers(&data.buffer::<i64>(0)[..data.len()], hashes, |v| v as f64)
                }
                _ => {}
            },
        }
        // Less the null flags, and the offsets of all but a row.
        let overhead = if matches!(array.data_type(), DataType::Struct(_)) { 1 } else { 5 };
        self.content_bytes += trino_bytes(array).saturating_sub(overhead * array.len() as u64);
        // The sketch reads a hash's lowest bits, which are its weakest until it is mixed once more.
        hashes.iter_mut().for_each(|hash| *hash = mix(1, *hash).rotate_left(24));
        self.distinct.extend(hashes);
        Ok(())
    }

    fn add_integers<T: ArrowNativeType + Ord + NoUninit>(
        &mut self,
        values: &[T],
        hashes: &mut Vec<u64>,
        position: impl Fn(T) -> f64,
    ) {
        let Some(&first) = values.first() else { return };
        let (low, high) = values.iter().fold((first, first), |(lo, hi), &v| (lo.min(v), hi.max(v)));
        self.widen(Some((position(low), position(high))));
        hashes.extend(values.iter().copied().map(hash));
    }

    fn add_floats<T: ArrowPrimitiveType<Native: Into<f64>>>(
        &mut self,
        array: &PrimitiveArray<T>,
        hashes: &mut Vec<u64>,
    ) {
        // Adding zero turns -0.0 into 0.0. NaN is one value, and has no place in a range.
        let values = array.values().iter().map(|&value| value.into() + 0.0);
        let (low, high) = values.clone().fold((f64::INFINITY, f64::NEG_INFINITY), |(lo, hi), v| {
            (if v < lo { v } else { lo }, if v > hi { v } else { hi })
        });
        self.widen((low <= high).then_some((low, high)));
        hashes.extend(values.map(|v| hash(if v.is_nan() { f64::NAN } else { v }.to_bits())));
    }

    fn widen(&mut self, range: Option<(f64, f64)>) {
        self.range =
            self.range.into_iter().chain(range).reduce(|a, b| (a.0.min(b.0), a.1.max(b.1)));
    }

    fn merge(mut self, other: Self) -> Self {
        self.values += other.values;
        self.content_bytes += other.content_bytes;
        self.widen(other.range);
        Self { distinct: self.distinct.merge(other.distinct), ..self }
    }

    fn finish(&self, rows: u64, ty: &Type) -> ColumnStatistics {
        ColumnStatistics {
            distinct: if ty.is_nested() {
                f64::NAN
            } else {
                self.distinct.count().min(self.values as f64)
            },
            null_fraction: (rows - self.values) as f64 / rows.max(1) as f64,
            data_size: if ty.fixed_width().is_none() {
                self.content_bytes as f64
            } else {
                f64::NAN
            },
            range: self.range.filter(|_| has_range(ty)),
        }
    }
}

/// For a value of up to 16 bytes.
#[inline]
fn hash<T: NoUninit>(value: T) -> u64 {
    let mut bytes = [0; 16];
    bytes[..size_of::<T>()].copy_from_slice(bytemuck::bytes_of(&value));
    let words = u128::from_le_bytes(bytes);
    mix(mix(0, (words >> 64) as u64), words as u64)
}

/// Counts distinct hashes.
enum DistinctCounter {
    Exact(HashTable<u64>),
    Sketch(HyperLogLog<Xxh64Builder>),
}

impl Default for DistinctCounter {
    fn default() -> Self {
        Self::Exact(HashTable::new())
    }
}

impl DistinctCounter {
    fn extend(&mut self, hashes: &[u64]) {
        match self {
            Self::Sketch(sketch) => hashes.iter().for_each(|&hash| sketch.insert_hash(hash)),
            Self::Exact(seen) => {
                for &hash in hashes {
                    if seen.find(hash, |&other| other == hash).is_none() {
                        seen.insert_unique(hash, hash, |&other| other);
                    }
                }
                if seen.len() > MOST_EXACT {
                    let mut sketch =
                        HyperLogLog::with_hasher(SKETCH_PRECISION, Xxh64Builder::new(0));
                    seen.iter().for_each(|&hash| sketch.insert_hash(hash));
                    *self = Self::Sketch(sketch);
                }
            }
        }
    }

    fn merge(self, other: Self) -> Self {
        match (self, other) {
            (Self::Sketch(mut sketch), Self::Sketch(other)) => {
                sketch.union(&other).expect("sketches have one precision");
                Self::Sketch(sketch)
            }
            (Self::Exact(seen), mut other) | (mut other, Self::Exact(seen)) => {
                other.extend(&Vec::from_iter(seen));
                other
            }
        }
    }

    fn count(&self) -> f64 {
        match self {
            Self::Exact(seen) => seen.len() as f64,
            Self::Sketch(sketch) => match sketch.parts() {
                // With no empty register, the crate's product overflows a browser's 32-bit usize.
                // This is HyperLogLog's own formula, which needs no correction by then.
                (registers, _, 0, sum) => {
                    let count = registers.len() as f64;
                    (0.7213 / (1.0 + 1.079 / count) * count * count / sum).round()
                }
                _ => sketch.raw_count().round(),
            },
        }
    }
}
