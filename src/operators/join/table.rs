//! The build side: its rows, indexed by key.

use std::ops::Range;
use std::sync::{Arc, OnceLock};

use arrow::array::{Array, ArrayRef, AsArray, BooleanArray, UInt32Array};
use arrow::buffer::BooleanBuffer;
use arrow::compute::not;
use arrow::datatypes::{Float32Type, Float64Type};

use crate::batch::Batch;
use crate::control::Control;
use crate::error::Result;
use crate::operators::coded_texts::CodedColumn;
use crate::operators::keys::{Arrangement, Equality, IndexUse, KeyIndex, MISSING};
use crate::plan::Type;

/// Roughly what indexing a row takes on the host, at worst.
const HOST_BYTES_PER_ROW: u64 = 48;

pub struct BuildTable {
    /// In the order of their keys' numbers. Rows that no key can equal come last.
    pub(super) rows: Batch,
    keys: Vec<usize>,
    /// None for a join without keys, where every row has key 0.
    index: Option<Arc<KeyIndex>>,
    /// Where each key's rows start. None if every key has one row, which is then its number.
    starts: Option<Vec<u32>>,
    /// For each column, once a probe has asked for it.
    coded: Vec<OnceLock<CodedColumn>>,
}

impl BuildTable {
    pub fn new(
        rows: Batch,
        keys: Vec<usize>,
        types: &[Type],
        matching: Matching,
        usage: IndexUse,
        control: &Control,
    ) -> Result<Self> {
        let coded = vec![OnceLock::new(); rows.columns.len()];
        if keys.is_empty() {
            let starts = Some(vec![0, rows.rows as u32]);
            return Ok(Self { rows, keys, index: None, starts, coded });
        }
        control.check_room_for(rows.host_bytes() + HOST_BYTES_PER_ROW * rows.rows as u64)?;
        let matchable = matching.matchable_rows(&rows.project(&keys), types);
        let (keyed, keyless) = match matchable {
            None => (rows, None),
            Some(mask) => (rows.filter(&mask)?, Some(rows.filter(&not(&mask)?)?)),
        };
        let (index, ids) = KeyIndex::build(&keyed.project(&keys), types, usage)?;
        let Arrangement { order, starts } = Arrangement::new(&ids, index.len(), usage.siblings);
        let mut rows = match order {
            Some(order) => keyed.take_large(&order.into())?,
            None => keyed,
        };
        if let Some(keyless) = keyless {
            rows = Batch::concat(&[rows, keyless])?;
        }
        Ok(Self { rows, keys, index: Some(Arc::new(index)), starts, coded })
    }

    pub(super) fn len(&self) -> usize {
        self.rows.rows
    }

    pub(super) fn column(&self, position: usize) -> Batch {
        self.rows.project(&[position])
    }

    pub(super) fn coded(&self, column: usize) -> Result<&CodedColumn> {
        if let Some(coded) = self.coded[column].get() {
            return Ok(coded);
        }
        let coded = CodedColumn::new(&self.rows.columns[column])?;
        Ok(self.coded[column].get_or_init(|| coded))
    }

    /// The index of a column's values, which there is if the column is the table's only key.
    pub(super) fn index_of(&self, column: usize) -> Option<&Arc<KeyIndex>> {
        self.index.as_ref().filter(|_| self.keys == [column])
    }

    pub(super) fn distinct_keys(&self) -> Result<Batch> {
        let (keys, count) =
            (self.rows.project(&self.keys), self.index.as_ref().map_or(0, |index| index.len()));
        match &self.starts {
            None => Ok(keys.slice(0, count)),
            Some(starts) => keys.take(&UInt32Array::from(starts[..count].to_vec())),
        }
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

/// When two keys match.
#[derive(Clone, Copy)]
pub enum Matching {
    /// When `=` is true of them.
    Equal,
    /// As in Trino's semi join: when neither is NULL and they are not distinct. NaN matches NaN.
    Member,
}

impl Matching {
    /// The keys that can match at all.
    pub(super) fn matchable(self, keys: Batch, types: &[Type]) -> Result<Batch> {
        match self.matchable_rows(&keys, types) {
            Some(mask) => keys.filter(&mask),
            None => Ok(keys),
        }
    }

    /// Which keys can match at all; none if that is all of them.
    fn matchable_rows(self, keys: &Batch, types: &[Type]) -> Option<BooleanArray> {
        let matchable = |(column, ty)| match self {
            Self::Equal => equals_itself(column, ty),
            Self::Member => column.nulls().map(|nulls| nulls.inner().clone()),
        };
        let mask = keys.columns.iter().zip(types).filter_map(matchable).reduce(|a, b| &a & &b)?;
        (mask.count_set_bits() < keys.rows).then(|| mask.into())
    }
}

/// False for NULL, NaN and whatever holds one of them. None if there can be no such value.
fn equals_itself(column: &ArrayRef, ty: &Type) -> Option<BooleanBuffer> {
    let test =
        |is_equal: &dyn Fn(usize) -> bool| BooleanBuffer::collect_bool(column.len(), is_equal);
    let contents = match Equality::of(ty) {
        Equality::Bits | Equality::Instant => None,
        Equality::Real => {
            let values = column.as_primitive::<Float32Type>().values();
            Some(test(&|row| !values[row].is_nan()))
        }
        Equality::Double => {
            let values = column.as_primitive::<Float64Type>().values();
            Some(test(&|row| !values[row].is_nan()))
        }
        Equality::Elements(element) => {
            let lists = column.as_list::<i32>();
            let offsets = lists.value_offsets();
            equals_itself(lists.values(), element).map(|elements| {
                test(&|row| (offsets[row]..offsets[row + 1]).all(|at| elements.value(at as usize)))
            })
        }
        Equality::Fields(types) => {
            let fields = column.as_struct().columns().iter().zip(types);
            fields.filter_map(|(field, ty)| equals_itself(field, ty)).reduce(|a, b| &a & &b)
        }
    };
    contents
        .into_iter()
        .chain(column.nulls().map(|nulls| nulls.inner().clone()))
        .reduce(|a, b| &a & &b)
}
