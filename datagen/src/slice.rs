//! A range of one table's rows, and the random draws that belong to it.

use std::ops::{Range, RangeInclusive};

use arrow::array::ArrayRef;
use tpchgen::distribution::Distribution;

use crate::random::Draws;
use crate::table::Table;
use crate::{arrays, text};

/// Every order takes this many draws from each stream of its lines, however many lines it has.
pub(crate) const MAX_LINES: usize = 7;

/// A scale factor. At 1, `orders` has 1,500,000 rows.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Scale(f64);

impl Scale {
    /// Below this range there would be no supplier for a line to name.
    pub const RANGE: RangeInclusive<f64> = 0.0001..=1_000_000.0;

    /// `None` outside [`Self::RANGE`].
    pub fn new(factor: f64) -> Option<Self> {
        Self::RANGE.contains(&factor).then_some(Self(factor))
    }

    /// The number that this was made from.
    pub fn factor(self) -> f64 {
        self.0
    }

    pub(crate) fn times(self, count: u32) -> u64 {
        (f64::from(count) * self.0) as u64
    }
}

/// Some consecutive rows of a table. It is meant to be a batch: a column's text must fit in 2GB.
pub struct Slice {
    table: Table,
    pub(crate) scale: Scale,
    pub(crate) units: Range<u64>,
    /// For `lineitem`, how many rows each order has.
    line_counts: Option<Vec<u32>>,
    rows: usize,
}

impl Slice {
    /// The rows of these [units](Table::units), as far as the table has them.
    pub fn new(table: Table, scale: Scale, units: Range<u64>) -> Self {
        let end = units.end.min(table.units(scale));
        let units = units.start.min(end)..end;
        let rows = (units.end - units.start) as usize;
        let mut slice = Self { table, scale, units, line_counts: None, rows };
        if table == Table::LineItem {
            let counts = slice.per_unit(1_434_868_289, 1).within(1..=MAX_LINES as u32);
            slice.rows = counts.iter().map(|&count| count as usize).sum();
            slice.line_counts = Some(counts);
        }
        slice
    }

    /// The length of each column.
    pub fn rows(&self) -> usize {
        self.rows
    }

    /// Generates the column at this position of [`Table::columns`].
    pub fn column(&self, index: usize) -> ArrayRef {
        (self.table.columns()[index].generate)(self)
    }

    /// The units' numbers, counted from 1.
    pub(crate) fn numbers(&self) -> impl Iterator<Item = i64> {
        let first = self.units.start as i64 + 1;
        (0..(self.units.end - self.units.start) as usize).map(move |i| first.wrapping_add(i as i64))
    }

    /// The same orders' rows in `lineitem`.
    pub(crate) fn lines(&self) -> Self {
        Self::new(Table::LineItem, self.scale, self.units.clone())
    }

    /// All draws of a stream from which each unit takes `draws`.
    pub(crate) fn per_unit(&self, seed: u32, draws: usize) -> Draws {
        let count = (self.units.end - self.units.start) as usize * draws;
        Draws { seed, skipped: self.units.start * draws as u64, stride: 1, count }
    }

    /// A random number for each row.
    pub(crate) fn uniform(&self, seed: u32, bounds: RangeInclusive<u32>) -> Vec<u32> {
        self.keep_used(self.per_row(seed).within(bounds))
    }

    /// A random key of `table` for each row.
    pub(crate) fn keys_of(&self, table: Table, seed: u32) -> Vec<i64> {
        let greatest = table.units(self.scale);
        if self.has_narrow_keys(table) {
            self.uniform(seed, 1..=greatest as u32).into_iter().map(i64::from).collect()
        } else {
            self.keep_used(self.per_row(seed).wide_keys(greatest))
        }
    }

    /// Whether keys of `table` come from the 31-bit stream.
    pub(crate) fn has_narrow_keys(&self, table: Table) -> bool {
        table.units(self.scale) <= i32::MAX as u64
    }

    /// A random word for each row, from a list whose words are equally likely.
    pub(crate) fn words(&self, seed: u32, list: &Distribution) -> ArrayRef {
        arrays::words(list.get_values(), self.uniform(seed, 0..=list.size() as u32 - 1))
    }

    pub(crate) fn comments(&self, seed: u32, average_length: u32) -> ArrayRef {
        arrays::comments(self.comment_ranges(seed, average_length))
    }

    /// Where in the text pool each row's comment lies.
    pub(crate) fn comment_ranges(&self, seed: u32, average_length: u32) -> Vec<Range<usize>> {
        let (shortest, longest) = (average_length * 2 / 5, average_length * 8 / 5);
        let rows = self.per_row(seed);
        let alternate = |turn, bounds| {
            self.keep_used(
                Draws { skipped: 2 * rows.skipped + turn, stride: 2, ..rows }.within(bounds),
            )
        };
        let starts = alternate(0, 0..=text::POOL_BYTES as u32 - longest);
        let lengths = alternate(1, shortest..=longest);
        let range = |(start, length): (u32, u32)| start as usize..(start + length) as usize;
        starts.into_iter().zip(lengths).map(range).collect()
    }

    /// Repeats each order's value for each of its lines.
    pub(crate) fn spread<T: Copy + Default>(&self, values: impl IntoIterator<Item = T>) -> Vec<T> {
        self.first_of_each(values.into_iter().map(|value| [value; MAX_LINES]))
    }

    /// Of each order's candidates, as many as it has lines.
    pub(crate) fn first_of_each<T: Copy + Default>(
        &self,
        orders: impl IntoIterator<Item = [T; MAX_LINES]>,
    ) -> Vec<T> {
        // Writing all seven and stepping back is faster than a copy of unpredictable length.
        let mut values = vec![T::default(); self.rows + MAX_LINES];
        let mut filled = 0;
        for (candidates, &count) in orders.into_iter().zip(self.counts()) {
            values[filled..filled + MAX_LINES].copy_from_slice(&candidates);
            filled += count as usize;
        }
        values.truncate(self.rows);
        values
    }

    /// Splits a value for each line into those of each order.
    pub(crate) fn by_order<'a, T>(&'a self, mut values: &'a [T]) -> impl Iterator<Item = &'a [T]> {
        self.counts().iter().map_while(move |&count| values.split_off(..count as usize))
    }

    /// Adds up a value for each line into one for each order.
    pub(crate) fn sum_by_order(
        &self,
        values: impl Iterator<Item = u32>,
    ) -> impl Iterator<Item = u32> {
        // Differences of running totals need no loop of unpredictable length.
        let mut totals = vec![0u32];
        totals.extend(values);
        let mut total = 0u32;
        for value in &mut totals {
            total = total.wrapping_add(*value);
            *value = total;
        }
        let mut end = 0;
        self.counts().iter().map(move |&count| {
            let start = end;
            end += count as usize;
            totals[end].wrapping_sub(totals[start])
        })
    }

    fn counts(&self) -> &[u32] {
        self.line_counts.as_deref().unwrap_or_default()
    }

    fn per_row(&self, seed: u32) -> Draws {
        self.per_unit(seed, if self.line_counts.is_some() { MAX_LINES } else { 1 })
    }

    /// Drops the draws of the lines that an order does not have.
    fn keep_used<T: Copy + Default>(&self, draws: Vec<T>) -> Vec<T> {
        match self.line_counts {
            Some(_) => self.first_of_each(draws.as_chunks().0.iter().copied()),
            None => draws,
        }
    }
}
