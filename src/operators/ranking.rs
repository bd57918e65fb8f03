//! `row_number()` and `rank()` without a window, for queries that need no sort or only the first
//! rows of each partition.

use std::mem;
use std::sync::Arc;

use arrow::array::{ArrayRef, BooleanArray, Int64Array};
use arrow::buffer::BooleanBuffer;

use super::{Groups, Order, PARTIAL_BYTES, Processor, footprint, positions, types_of};
use crate::batch::{BATCH_ROWS, Batch};
use crate::control::Control;
use crate::error::Result;
use crate::functions::differs_from_previous;
use crate::plan::{Ranking, RowNumber, Symbol, TopNRanking};

/// Counts the rows of each partition as they arrive.
struct PartitionCounter {
    keys: Vec<usize>,
    groups: Groups,
    counts: Vec<i64>,
}

impl PartitionCounter {
    fn new(partition: &[Symbol], layout: &[Symbol], siblings: usize) -> Result<Self> {
        let groups = Groups::new(types_of(partition), siblings);
        Ok(Self { keys: positions(layout, partition)?, groups, counts: Vec::new() })
    }

    /// Each row's number in its partition, from 1.
    fn number(&mut self, batch: &Batch) -> Result<Vec<i64>> {
        let (numbered, _) = self.groups.insert(&batch.project(&self.keys))?;
        self.counts.resize(self.groups.len(), 0);
        let next = |id: &u32| {
            self.counts[*id as usize] += 1;
            self.counts[*id as usize]
        };
        Ok(numbered.ids.iter().map(next).collect())
    }
}

/// The rows whose number is at most `limit`, with the numbers as a last column.
fn numbered_up_to(rows: Batch, numbers: Vec<i64>, limit: u64) -> Result<Batch> {
    let is_kept = BooleanBuffer::collect_bool(rows.rows, |row| numbers[row] as u64 <= limit);
    rows.with([Arc::new(Int64Array::from(numbers)) as ArrayRef])
        .filter(&BooleanArray::from(is_kept))
}

pub struct RowNumbering {
    counter: PartitionCounter,
    max_rows: u64,
}

impl RowNumbering {
    pub fn new(node: &RowNumber, layout: &[Symbol], siblings: usize) -> Result<Self> {
        let counter = PartitionCounter::new(&node.partition, layout, siblings)?;
        Ok(Self { counter, max_rows: node.max_rows.unwrap_or(u64::MAX) })
    }
}

impl Processor for RowNumbering {
    fn push(&mut self, batch: Batch, _: &Control) -> Result<Option<Batch>> {
        let numbers = self.counter.number(&batch)?;
        numbered_up_to(batch, numbers, self.max_rows).map(Some)
    }

    fn is_satisfied(&self) -> bool {
        let PartitionCounter { keys, counts, .. } = &self.counter;
        keys.is_empty() && counts.first().is_some_and(|count| *count as u64 >= self.max_rows)
    }

    fn peak_bytes(&self) -> u64 {
        self.counter.groups.trino_bytes() + 8 * self.counter.counts.len() as u64
    }
}

/// Keeps the first rows of each partition. Trino has a heap for each; here rows are collected, and
/// now and then sorted and thinned out, which suits columns better.
pub struct TopRanks {
    node: Arc<TopNRanking>,
    layout: Arc<[Symbol]>,
    siblings: usize,
    /// By partition, and then by the ranking's order.
    order: Order,
    counter: PartitionCounter,
    candidates: Vec<Batch>,
    candidate_rows: usize,
    /// How many of the candidates Trino's heaps would hold.
    held_rows: usize,
    input_rows: u64,
    input_bytes: u64,
    peak_bytes: u64,
}

impl TopRanks {
    pub fn new(node: Arc<TopNRanking>, layout: Arc<[Symbol]>, siblings: usize) -> Result<Self> {
        Ok(Self {
            order: Order::within_partitions(&node.partition, &node.order, &layout)?,
            counter: PartitionCounter::new(&node.partition, &layout, siblings)?,
            candidates: Vec::new(),
            candidate_rows: 0,
            held_rows: 0,
            input_rows: 0,
            input_bytes: 0,
            peak_bytes: 0,
            node,
            layout,
            siblings,
        })
    }

    /// Takes the candidates, and gives those that rank high enough, with their ranks.
    fn leaders(&mut self, control: &Control) -> Result<Batch> {
        let sorted = self.order.sort(mem::take(&mut self.candidates), usize::MAX, control)?;
        let changes = |columns: &[usize]| {
            columns.iter().try_fold(BooleanBuffer::new_unset(sorted.rows - 1), |any, column| {
                differs_from_previous(&sorted.columns[*column]).map(|changes| &any | &changes)
            })
        };
        let new_partition = changes(&self.counter.keys)?;
        let new_rank = match self.node.ranking {
            Ranking::RowNumber => BooleanBuffer::new_set(sorted.rows - 1),
            Ranking::Rank => {
                changes(&positions(&self.layout, self.node.order.iter().map(|key| &key.symbol))?)?
            }
        };
        let (mut number, mut rank) = (1, 1);
        let later = new_partition.iter().zip(&new_rank).map(|(new_partition, new_rank)| {
            number = if new_partition { 1 } else { number + 1 };
            rank = if new_partition || new_rank { number } else { rank };
            rank
        });
        let ranks = [1].into_iter().chain(later).collect();
        let leaders = numbered_up_to(sorted, ranks, self.node.max_rank)?;
        // Rows that tie for a rank come to light only here.
        self.held_rows = leaders.rows;
        self.measure();
        Ok(leaders)
    }

    fn measure(&mut self) -> u64 {
        let rows = self.held_rows as u64;
        let data_bytes = (self.input_bytes as f64 / self.input_rows as f64 * rows as f64) as u64;
        let groups = &self.counter.groups;
        let held =
            groups.trino_bytes() + footprint::ranked_bytes(groups.len() as u64, rows, data_bytes);
        self.peak_bytes = self.peak_bytes.max(held);
        held
    }
}

impl Processor for TopRanks {
    fn push(&mut self, batch: Batch, control: &Control) -> Result<Option<Batch>> {
        let numbers = self.counter.number(&batch)?;
        self.held_rows += numbers.iter().filter(|it| **it as u64 <= self.node.max_rank).count();
        self.input_rows += batch.rows as u64;
        self.input_bytes += batch.trino_bytes();
        self.candidate_rows += batch.rows;
        self.candidates.push(batch);
        if self.measure() > PARTIAL_BYTES && self.node.partial {
            let output = self.finish(control)?;
            let fresh = Self::new(self.node.clone(), self.layout.clone(), self.siblings)?;
            *self = Self { peak_bytes: self.peak_bytes, ..fresh };
            return Ok(output);
        }
        if self.candidate_rows > 2 * self.held_rows + 2 * BATCH_ROWS {
            let mut leaders = self.leaders(control)?;
            leaders.columns.pop();
            self.candidate_rows = leaders.rows;
            self.candidates.extend((leaders.rows > 0).then(|| leaders.compact()));
        }
        Ok(None)
    }

    fn finish(&mut self, control: &Control) -> Result<Option<Batch>> {
        if self.candidates.is_empty() {
            return Ok(None);
        }
        let mut leaders = self.leaders(control)?;
        if self.node.partial {
            leaders.columns.pop();
        }
        Ok(Some(leaders))
    }

    fn peak_bytes(&self) -> u64 {
        self.peak_bytes
    }
}
