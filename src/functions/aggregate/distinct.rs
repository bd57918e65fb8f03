//! `approx_distinct`: a HyperLogLog sketch with Trino's hash, size and estimator, so that it errs
//! as Trino does.

use std::sync::Arc;

use arrow::array::{Array, ArrayRef, AsArray, ListArray};
use arrow::buffer::NullBuffer;
use arrow::datatypes::Int32Type;
use xxhash_rust::xxh64::xxh64;

use super::state::{AccumulatorState, GroupIds, StateTable};
use crate::error::Result;
use crate::functions::call::invalid;
use crate::functions::columns::{FromColumn, IntoColumn};
use crate::functions::registry::{Registry, Signature};
use crate::functions::shape::Shape::Any;
use crate::functions::shape::{BIGINT, DOUBLE};
use crate::plan::{Type, Value};

const DEFAULT_ERROR: f64 = 0.023;
const ALLOWED_ERRORS: std::ops::RangeInclusive<f64> = 0.004_062_5..=0.26;

/// An entry is this many of a hash's first bits, and then the count of the zeros that follow.
const PREFIX_BITS: u32 = 26;
const ZEROS_BITS: u32 = u32::BITS - PREFIX_BITS;

pub fn register(registry: &mut Registry) {
    registry
        .define(
            &["approx_distinct"],
            "The number of distinct values, with a standard error of 2.3%",
        )
        .aggregate(&[Any, DOUBLE], BIGINT, |signature| {
            StateTable::start(signature, |sketches, ty| {
                Ok(i64::column(sketches.iter().map(Sketch::estimate).collect(), None, ty))
            })
        })
        .optional(1);
}

/// Among many distinct values, some hash will begin with a long run of zeros. Each register keeps
/// the longest run among its share of the hashes, and the lengths tell how many values there were.
#[derive(Clone, Default)]
struct Sketch {
    /// How many of a hash's first bits choose its register.
    index_bits: u32,
    /// Sorted, while they are few. Then they give way to the registers.
    entries: Vec<u32>,
    registers: Vec<u8>,
}

impl Sketch {
    fn insert(&mut self, entry: u32) {
        if !self.registers.is_empty() {
            let spare_bits = PREFIX_BITS - self.index_bits;
            let zeros = match (entry << self.index_bits).leading_zeros() {
                zeros if zeros < spare_bits => zeros,
                _ => spare_bits + entry % (1 << ZEROS_BITS),
            };
            let register = &mut self.registers[(entry >> (u32::BITS - self.index_bits)) as usize];
            *register = (*register).max(zeros as u8 + 1);
            return;
        }
        match self.entries.binary_search_by_key(&(entry >> ZEROS_BITS), |known| known >> ZEROS_BITS)
        {
            Ok(place) => self.entries[place] = self.entries[place].max(entry),
            Err(place) => self.entries.insert(place, entry),
        }
        // Trino switches when the entries outgrow its registers, which take four bits each.
        if self.entries.len() > (1 << self.index_bits) / 8 {
            self.use_registers();
        }
    }

    fn use_registers(&mut self) {
        self.registers.resize(1 << self.index_bits, 0);
        std::mem::take(&mut self.entries).into_iter().for_each(|entry| self.insert(entry));
    }

    fn estimate(&self) -> i64 {
        let by_empty_places = |places: f64, empty: f64| places * (places / empty).ln();
        let size = self.registers.len() as f64;
        let empty = memchr::memchr_iter(0, &self.registers).count() as f64;
        let estimate = if self.registers.is_empty() {
            let places = f64::from(1 << PREFIX_BITS);
            by_empty_places(places, places - self.entries.len() as f64)
        } else if empty > 0.4 * size {
            by_empty_places(size, empty)
        } else {
            let sum: f64 = self.registers.iter().map(|value| 0.5f64.powi((*value).into())).sum();
            without_bias(raw_estimate(size, sum / size), size)
        };
        estimate.round() as i64
    }
}

fn raw_estimate(size: f64, mean_inverse_power: f64) -> f64 {
    let alpha = match size as u32 {
        16 => 0.673,
        32 => 0.697,
        64 => 0.709,
        _ => 0.7213 / (1.0 + 1.079 / size),
    };
    alpha * size / mean_inverse_power
}

/// The raw estimate runs high for up to five values a register. Trino looks the excess up in a
/// table of measurements; this works out its expected value.
fn without_bias(raw: f64, size: f64) -> f64 {
    let expected_raw = |count: f64| {
        let at_most = |value: i32| (-count / size * 0.5f64.powi(value)).exp();
        let chance =
            |value: i32| at_most(value) - if value == 0 { 0.0 } else { at_most(value - 1) };
        raw_estimate(size, (0..40).map(|value| chance(value) * 0.5f64.powi(value)).sum())
    };
    if raw > 5.0 * size {
        return raw;
    }
    // Each step leaves less than half of the error.
    (0..20).fold(raw, |count, _| count + raw - expected_raw(count))
}

impl AccumulatorState for Sketch {
    const BYTES: u64 = 8;

    fn update(table: &mut StateTable<Self>, groups: GroupIds, args: &[ArrayRef]) -> Result<()> {
        let hashes = hashes(&args[0], &table.signature.args[0]);
        let errors = args.get(1).map(|errors| f64::read(errors));
        let nulls = args.get(1).and_then(|errors| errors.nulls());
        let nulls = NullBuffer::union(args[0].nulls(), nulls);
        table.each_row(groups, nulls.as_ref(), |sketch, row| {
            if sketch.index_bits == 0 {
                sketch.index_bits = index_bits(errors.as_ref().map_or(DEFAULT_ERROR, |e| e[row]))?;
            }
            let hash = hashes[row];
            let zeros = ((hash << PREFIX_BITS) | (1 << (PREFIX_BITS - 1))).leading_zeros();
            sketch.insert((((hash >> (u64::BITS - PREFIX_BITS)) as u32) << ZEROS_BITS) | zeros);
            Ok(())
        })
    }

    fn combine(&mut self, later: &Self) -> Result<()> {
        if self.index_bits == 0 {
            self.index_bits = later.index_bits;
        } else if ![0, self.index_bits].contains(&later.index_bits) {
            return Err(invalid("Max standard error must be the same for all rows of a group"));
        }
        if !later.registers.is_empty() {
            self.use_registers();
            self.registers.iter_mut().zip(&later.registers).for_each(|(a, b)| *a = (*a).max(*b));
        }
        later.entries.iter().for_each(|entry| self.insert(*entry));
        Ok(())
    }

    fn saved_type(_: &Signature) -> Option<Type> {
        Some(Type::Array(Type::Integer.into()))
    }

    /// The index bits, the number of entries, the entries, and the registers in fours.
    fn save(sketches: &[Self], _: &Type) -> ArrayRef {
        let lists = sketches.iter().map(|sketch| {
            let registers = sketch.registers.as_chunks().0.iter().copied().map(u32::from_le_bytes);
            let header = [sketch.index_bits, sketch.entries.len() as u32];
            let words = header.into_iter().chain(sketch.entries.iter().copied()).chain(registers);
            Some(words.map(|word| Some(word as i32)))
        });
        Arc::new(ListArray::from_iter_primitive::<Int32Type, _, _>(lists))
    }

    fn load(saved: &ArrayRef) -> Vec<Self> {
        let sketch = |list: ArrayRef| {
            let words: Vec<u32> = i32::read(&list).iter().map(|word| *word as u32).collect();
            let (entries, registers) = words[2..].split_at(words[1] as usize);
            let registers = registers.iter().flat_map(|four| four.to_le_bytes()).collect();
            Self { index_bits: words[0], entries: entries.to_vec(), registers }
        };
        saved.as_list::<i32>().iter().map(|list| list.map(sketch).unwrap_or_default()).collect()
    }

    fn heap_bytes(&self) -> u64 {
        (4 * self.entries.len() + self.registers.len() / 2) as u64
    }
}

fn index_bits(error: f64) -> Result<u32> {
    if !ALLOWED_ERRORS.contains(&error) {
        let (least, most) = ALLOWED_ERRORS.into_inner();
        return Err(invalid(format!("Max standard error must be in [{least}, {most}]: {error}")));
    }
    Ok(((1.0816 / (error * error)).ceil() as u32).next_power_of_two().ilog2().min(16))
}

pub fn hashes(array: &ArrayRef, ty: &Type) -> Vec<u64> {
    match ty {
        Type::Varchar(_) => {
            array.as_string_view().bytes_iter().map(|text| xxh64(text, 0)).collect()
        }
        _ if ty.is_integer() => i64::read(array).iter().copied().map(word).collect(),
        _ => (0..array.len()).map(|row| hash(&Value::from_array(array, row), ty)).collect(),
    }
}

fn word(word: i64) -> u64 {
    xxh64(&word.to_le_bytes(), 0)
}

/// Trino hashes the machine words that it keeps a value in, which are not always ours.
fn hash(value: &Value, ty: &Type) -> u64 {
    match (value, ty) {
        (Value::Null, _) => 0,
        (Value::Boolean(value), _) => word((*value).into()),
        (Value::Integer(micros) | Value::Zoned(micros, _), Type::TimestampTz(digits)) => {
            let (millis, picos) = (micros.div_euclid(1000), micros.rem_euclid(1000) * 1_000_000);
            if *digits <= 3 { word(millis) } else { word(millis) ^ word(picos) }
        }
        (Value::Integer(value) | Value::Zoned(value, _), _) => word(*value),
        (Value::Bytes(bytes), Type::Uuid) => {
            bytes.as_chunks().0.iter().fold(0, |hash, half| hash ^ word(i64::from_le_bytes(*half)))
        }
        (Value::Bytes(bytes), _) => xxh64(bytes, 0),
        (Value::List(entries), Type::Map(_)) => {
            let of_entry =
                |entry: &[Value]| hash(&entry[0], &ty.parts()[0]) ^ hash(&entry[1], &ty.parts()[1]);
            entries.iter().filter_map(Value::as_list).map(of_entry).fold(0, u64::wrapping_add)
        }
        (Value::Float(value), _) if value.is_nan() => word(f64::NAN.to_bits() as i64),
        (Value::Float(value), Type::Real) => word((((value + 0.0) as f32).to_bits() as i32).into()),
        (Value::Float(value), _) => word((value + 0.0).to_bits() as i64),
        (Value::Decimal(digits), Type::Decimal { precision: ..=18, .. }) => word(*digits as i64),
        (Value::Decimal(digits), _) => word(*digits as i64) ^ word((*digits >> 64) as i64),
        (Value::Text(text), _) => xxh64(text.as_bytes(), 0),
        (Value::List(fields), Type::Row(types)) => fields
            .iter()
            .zip(types.iter())
            .map(|(field, ty)| field_hash(field, ty))
            .fold(1, combine),
        (Value::List(elements), _) => {
            let ty = if let Type::Array(element) = ty { element } else { ty };
            elements.iter().map(|element| hash(element, ty)).fold(0, combine)
        }
    }
}

/// Inside a row, Trino takes a cheaper hash of a number.
fn field_hash(value: &Value, ty: &Type) -> u64 {
    let bits = match value {
        Value::Integer(value) if ty.is_integer() || *ty == Type::Date => *value as u64,
        Value::Float(value) if *ty == Type::Double && !value.is_nan() => (value + 0.0).to_bits(),
        _ => return hash(value, ty),
    };
    bits.wrapping_mul(0xC2B2_AE3D_27D4_EB4F).rotate_left(31).wrapping_mul(0x9E37_79B1_85EB_CA87)
}

fn combine(earlier: u64, next: u64) -> u64 {
    earlier.wrapping_mul(31).wrapping_add(next)
}
