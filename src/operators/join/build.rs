//! The build side: its rows, indexed by key, and what they would occupy in Trino.

use std::ops::Range;

use arrow::array::{Array, ArrayRef, AsArray, BooleanArray};
use arrow::buffer::BooleanBuffer;
use arrow::compute::not;
use arrow::datatypes::{DataType, Float32Type, Float64Type};

use crate::batch::Batch;
use crate::control::Control;
use crate::error::Result;
use crate::operators::Processor;
use crate::operators::keys::{KeyIndex, MISSING};
use crate::plan::{Symbol, Type};

/// Roughly what indexing a row takes on the host, at worst.
const HOST_BYTES_PER_ROW: u64 = 48;

pub struct BuildTable {
    /// In the order of their keys' numbers. Rows that no key can equal come last.
    pub(super) rows: Batch,
    /// None for a join without keys, where every row has key 0.
    index: Option<KeyIndex>,
    /// Where each key's rows start. None if every key has one row, which is then its number.
    starts: Option<Vec<u32>>,
}

impl BuildTable {
    /// `siblings` is the number of tables that the host holds for this join.
    pub fn new(
        rows: Batch,
        keys: &[usize],
        matching: Matching,
        siblings: usize,
        control: &Control,
    ) -> Result<Self> {
        if keys.is_empty() {
            return Ok(Self { starts: Some(vec![0, rows.rows as u32]), rows, index: None });
        }
        control.check_room_for(rows.host_bytes() + HOST_BYTES_PER_ROW * rows.rows as u64)?;
        let matchable = matching.matchable_rows(&rows.project(keys));
        let (keyed, keyless) = match matchable {
            None => (rows, None),
            Some(mask) => (rows.filter(&mask)?, Some(rows.filter(&not(&mask)?)?)),
        };
        let (index, ids) = KeyIndex::build(&keyed.project(keys), siblings)?;
        let (order, starts) = order_by_id(&ids, index.len());
        let mut rows = match order {
            Some(order) => keyed.take(&order.into())?,
            None => keyed,
        };
        if let Some(keyless) = keyless {
            rows = Batch::concat(&[rows, keyless])?;
        }
        Ok(Self { rows, index: Some(index), starts })
    }

    pub fn column(&self, position: usize) -> Batch {
        self.rows.project(&[position])
    }

    pub fn distinct_keys(&self) -> usize {
        self.index.as_ref().map_or(0, KeyIndex::len)
    }

    pub(super) fn has_unique_keys(&self) -> bool {
        self.starts.is_none()
    }

    /// The number of each probe row's key, or [`MISSING`].
    pub(super) fn find(&self, keys: &Batch) -> Result<Vec<u32>> {
        match &self.index {
            Some(index) => index.find(keys),
            None => Ok(vec![0; keys.rows]),
        }
    }

    #[inline]
    pub(super) fn rows_of(&self, id: u32) -> Range<u32> {
        match &self.starts {
            _ if id == MISSING => 0..0,
            None => id..id + 1,
            Some(starts) => starts[id as usize]..starts[id as usize + 1],
        }
    }
}

/// A counting sort: the order of the rows unless they are in it, and where each key starts unless
/// all are unique.
fn order_by_id(ids: &[u32], keys: usize) -> (Option<Vec<u32>>, Option<Vec<u32>>) {
    let starts = (keys < ids.len()).then(|| {
        let mut starts = vec![0u32; keys + 1];
        ids.iter().for_each(|id| starts[*id as usize + 1] += 1);
        (0..keys).for_each(|key| starts[key + 1] += starts[key]);
        starts
    });
    if ids.is_sorted() {
        return (None, starts);
    }
    let mut order = vec![0; ids.len()];
    match starts.clone() {
        None => ids.iter().zip(0..).for_each(|(id, row)| order[*id as usize] = row),
        Some(mut next) => ids.iter().zip(0..).for_each(|(id, row)| {
            order[next[*id as usize] as usize] = row;
            next[*id as usize] += 1;
        }),
    }
    (Some(order), starts)
}

/// When two keys match.
#[derive(Clone, Copy)]
pub enum Matching {
    /// When `=` is true of them.
    Equal,
    /// As in Trino's semi join: when neither is NULL and they are not distinct. NaN matches NaN.
    Member,
}

impl Matching {
    /// The rows whose key can match at all; none if that is all of them.
    pub(super) fn matchable_rows(self, keys: &Batch) -> Option<BooleanArray> {
        let matchable = |column| match self {
            Self::Equal => equals_itself(column),
            Self::Member => column.nulls().map(|nulls| nulls.inner().clone()),
        };
        let mask = keys.columns.iter().filter_map(matchable).reduce(|a, b| &a & &b)?;
        (mask.count_set_bits() < keys.rows).then(|| mask.into())
    }
}

/// False for NULL, NaN and whatever holds one of them. None if there can be no such value.
fn equals_itself(column: &ArrayRef) -> Option<BooleanBuffer> {
    let test =
        |is_equal: &dyn Fn(usize) -> bool| BooleanBuffer::collect_bool(column.len(), is_equal);
    let contents = match column.data_type() {
        DataType::Float32 => {
            let values = column.as_primitive::<Float32Type>().values();
            Some(test(&|row| !values[row].is_nan()))
        }
        DataType::Float64 => {
            let values = column.as_primitive::<Float64Type>().values();
            Some(test(&|row| !values[row].is_nan()))
        }
        DataType::List(_) => {
            let lists = column.as_list::<i32>();
            let offsets = lists.value_offsets();
            equals_itself(lists.values()).map(|elements| {
                test(&|row| (offsets[row]..offsets[row + 1]).all(|at| elements.value(at as usize)))
            })
        }
        DataType::Struct(_) => {
            column.as_struct().columns().iter().filter_map(equals_itself).reduce(|a, b| &a & &b)
        }
        _ => None,
    };
    contents
        .into_iter()
        .chain(column.nulls().map(|nulls| nulls.inner().clone()))
        .reduce(|a, b| &a & &b)
}

/// Passes the build rows on, reckoning what Trino's table of them would occupy.
#[derive(Clone)]
pub struct BuildMeter {
    has_keys: bool,
    has_one_bigint_key: bool,
    rows: u64,
    data_bytes: u64,
    is_complete: bool,
}

impl BuildMeter {
    pub fn new(keys: &[Symbol]) -> Self {
        Self {
            has_keys: !keys.is_empty(),
            has_one_bigint_key: matches!(keys, [key] if *key.ty() == Type::BigInt),
            rows: 0,
            data_bytes: 0,
            is_complete: false,
        }
    }
}

impl Processor for BuildMeter {
    fn push(&mut self, batch: Batch, _: &Control) -> Result<Option<Batch>> {
        self.rows += batch.rows as u64;
        self.data_bytes += batch.trino_bytes();
        Ok(Some(batch))
    }

    fn finish(&mut self, _: &Control) -> Result<Option<Batch>> {
        self.is_complete = true;
        Ok(None)
    }

    fn peak_bytes(&self) -> u64 {
        const ADDRESS_AND_CHAIN: u64 = 12;
        const SLOT: u64 = 4;
        let rows = self.rows;
        if !self.has_keys || rows == 0 {
            return self.data_bytes;
        }
        // Smaller tables spend more per row. Until the row count is known, charge the least that
        // it can come to, so that the peak is the finished table's size.
        let (wanted_slots, is_small) = match rows {
            ..=0x1_0000 if self.is_complete => (rows * 4, true),
            ..=0x10_0000 if self.is_complete => (rows * 2, true),
            _ => ((rows * 4).div_ceil(3), false),
        };
        let key_copy = if is_small && self.has_one_bigint_key { 8 } else { 1 };
        self.data_bytes
            + rows * (ADDRESS_AND_CHAIN + key_copy)
            + SLOT * wanted_slots.next_power_of_two()
    }
}
