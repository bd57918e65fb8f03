//! Operators that make several rows of one.

use std::sync::Arc;

use arrow::array::{Array, ArrayRef, AsArray, Int64Array, ListArray, UInt32Array, new_null_array};
use arrow::compute::take;

use super::{Processor, position, positions};
use crate::batch::{BATCH_ROWS, Batch, repeat};
use crate::control::Control;
use crate::error::Result;
use crate::plan::{GroupId, Symbol, Unnest};

/// Repeats each batch once per grouping set.
#[derive(Clone)]
pub struct GroupingSets {
    /// For each set, every output's input column, and whether the set has it.
    sets: Arc<[Vec<(usize, bool)>]>,
    batch: Batch,
    next_set: usize,
}

impl GroupingSets {
    pub fn new(node: &GroupId, layout: &[Symbol]) -> Result<Self> {
        let columns = |set: &Vec<Symbol>| {
            let keys = node.keys.iter().map(|(key, source)| (source, set.contains(key)));
            let outputs = keys.chain(node.passed.iter().map(|symbol| (symbol, true)));
            outputs.map(|(symbol, present)| Ok((position(layout, symbol)?, present))).collect()
        };
        let sets = node.sets.iter().map(columns).collect::<Result<_>>()?;
        Ok(Self { sets, batch: Batch::default(), next_set: node.sets.len() })
    }
}

impl Processor for GroupingSets {
    fn push(&mut self, batch: Batch, control: &Control) -> Result<Option<Batch>> {
        (self.batch, self.next_set) = (batch, 0);
        self.more(control)
    }

    fn more(&mut self, _: &Control) -> Result<Option<Batch>> {
        let Some(set) = self.sets.get(self.next_set) else { return Ok(None) };
        let rows = self.batch.rows;
        let columns = set.iter().map(|&(column, present)| {
            let column = &self.batch.columns[column];
            if present { column.clone() } else { new_null_array(column.data_type(), rows) }
        });
        let id: ArrayRef = Arc::new(Int64Array::from_value(self.next_set as i64, rows));
        self.next_set += 1;
        Ok(Some(Batch::new(columns.chain([id]).collect(), rows)))
    }
}

#[derive(Clone)]
pub struct Unnesting {
    passed: Vec<usize>,
    arrays: Vec<usize>,
    with_ordinality: bool,
    outer: bool,
    batch: Batch,
    next_row: usize,
}

impl Unnesting {
    pub fn new(node: &Unnest, layout: &[Symbol]) -> Result<Self> {
        Ok(Self {
            passed: positions(layout, &node.passed)?,
            arrays: positions(layout, node.arrays.iter().map(|(array, _)| array))?,
            with_ordinality: node.ordinality.is_some(),
            outer: node.outer,
            batch: Batch::default(),
            next_row: 0,
        })
    }
}

fn length(lists: &ListArray, row: usize) -> u32 {
    if lists.is_null(row) { 0 } else { lists.value_length(row) as u32 }
}

impl Processor for Unnesting {
    fn push(&mut self, batch: Batch, control: &Control) -> Result<Option<Batch>> {
        (self.batch, self.next_row) = (batch, 0);
        self.more(control)
    }

    fn more(&mut self, control: &Control) -> Result<Option<Batch>> {
        if self.next_row == self.batch.rows {
            return Ok(None);
        }
        let arrays: Vec<&ListArray> =
            self.arrays.iter().map(|column| self.batch.columns[*column].as_list()).collect();
        // Each output row's input row, and its place in that row's arrays.
        let mut places: Vec<(usize, Option<u32>)> = Vec::new();
        while self.next_row < self.batch.rows && places.len() < BATCH_ROWS {
            let row = self.next_row;
            match arrays.iter().map(|lists| length(lists, row)).max().unwrap_or(0) {
                0 if self.outer => places.push((row, None)),
                longest => places.extend((0..longest).map(|place| (row, Some(place)))),
            }
            self.next_row += 1;
        }
        let rows = UInt32Array::from_iter_values(places.iter().map(|(row, _)| *row as u32));
        let passed = self.passed.iter().map(|at| repeat(&self.batch.columns[*at], &rows, control));
        let mut output = Batch::new(passed.collect::<Result<_>>()?, rows.len());
        for lists in arrays {
            let element = |&(row, place): &(usize, Option<u32>)| {
                let place = place.filter(|place| *place < length(lists, row))?;
                Some(lists.value_offsets()[row] as u32 + place)
            };
            output.columns.push(take(
                lists.values(),
                &UInt32Array::from_iter(places.iter().map(element)),
                None,
            )?);
        }
        if self.with_ordinality {
            let ordinals = places.iter().map(|(_, place)| place.map(|place| i64::from(place) + 1));
            output.columns.push(Arc::new(Int64Array::from_iter(ordinals)));
        }
        Ok(Some(output))
    }
}
