//! What a connector notes of one column of a file as it writes it.

use std::{io, slice};

use arrow::array::{Array, ArrayRef, AsArray};
use flate2::Compression;
use flate2::bufread::DeflateEncoder;
use itertools::Itertools;

use crate::control::Control;
use crate::error::Result;
use crate::functions::{GroupIds, accumulator};
use crate::plan::{Type, Value};

#[derive(Clone)]
pub struct ColumnSummary {
    pub nulls: u64,
    /// By `approx_distinct`, as Hive counts them.
    pub distinct: u64,
    /// The total length of its text.
    pub bytes: u64,
    /// The size that its text would have in a Parquet file.
    pub stored_bytes: u64,
    /// The least and the greatest value. Nothing, if there is no value or one is NaN.
    pub bounds: Option<(Value, Value)>,
}

impl ColumnSummary {
    /// Nothing for arrays, maps and rows, of which neither connector keeps figures.
    pub fn of(arrays: &[&ArrayRef], ty: &Type, control: &Control) -> Result<Option<Self>> {
        if ty.is_nested() {
            return Ok(None);
        }
        let aggregate = |function| -> Result<Value> {
            let mut state = accumulator(function, slice::from_ref(ty))?;
            for &array in arrays {
                control.check()?;
                state.update(GroupIds::One(array.len()), 1, slice::from_ref(array))?;
            }
            Ok(Value::from_array(&state.finish(1)?, 0))
        };
        let nulls: usize = arrays.iter().map(|array| array.null_count()).sum();
        let values = arrays.iter().map(|array| array.len()).sum::<usize>() - nulls;
        let texts = arrays.iter().filter_map(|array| array.as_string_view_opt()).flatten();
        let binaries = arrays.iter().filter_map(|array| array.as_binary_view_opt()).flatten();
        let texts = texts.flatten().map(str::as_bytes).chain(binaries.flatten());
        let is_ordered =
            |value: &Value| !value.is_null() && !value.as_float().is_some_and(f64::is_nan);
        let bounds = (aggregate("min")?, aggregate("max")?);
        let distinct = aggregate("approx_distinct")?.as_integer().unwrap_or(0) as u64;
        let distinct = distinct.min(values as u64);
        let bytes = texts.clone().map(|text| text.len() as u64).sum();
        Ok(Some(Self {
            nulls: nulls as u64,
            distinct,
            bytes,
            stored_bytes: stored_bytes(texts, values as f64, distinct as f64, bytes as f64) as u64,
            bounds: Some(bounds).filter(|(low, high)| is_ordered(low) && is_ordered(high)),
        }))
    }
}

/// Parquet stores each distinct value once if that is shorter, and a row then takes only the bits of
/// its value's number. How well the text compresses is found by trying the start of it.
fn stored_bytes<'a>(
    texts: impl Iterator<Item = &'a [u8]>,
    count: f64,
    distinct: f64,
    bytes: f64,
) -> f64 {
    const PAGE_HEADERS: f64 = 60.0;
    const SAMPLE_VALUES: usize = 2000;
    const SAMPLE_BYTES: usize = 1 << 16;
    let sample = texts.take(SAMPLE_VALUES).unique();
    let sample =
        sample.flat_map(|text| text.iter().copied().chain([text.len() as u8])).take(SAMPLE_BYTES);
    let sample = sample.collect_vec();
    if sample.is_empty() {
        return PAGE_HEADERS;
    }
    let mut encoder = DeflateEncoder::new(&sample[..], Compression::default());
    let compressed = io::copy(&mut encoder, &mut io::sink()).unwrap_or(sample.len() as u64);
    let (ratio, plain) = (compressed as f64 / sample.len() as f64, bytes + count);
    let (dictionary, numbers) = (plain * distinct / count, count * distinct.log2().ceil() / 8.0);
    PAGE_HEADERS
        + if dictionary + numbers < plain { dictionary * ratio + numbers } else { plain * ratio }
}
