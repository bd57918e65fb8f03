//! A node's estimated output, and the ways of combining two.

use itertools::Itertools;

use super::column::ColumnEstimate;
use super::range::{Overlap, Range, greatest, least, mean_of_known};
use crate::plan::Symbol;

/// The share of rows that a condition is taken to keep when a guess must be made.
pub(super) const UNKNOWN_FILTER_FACTOR: f64 = 0.9;

#[derive(Clone, Debug)]
pub struct Estimate {
    pub rows: f64,
    /// Nothing is known of a column that is absent.
    pub(super) columns: Vec<(Symbol, ColumnEstimate)>,
}

impl Estimate {
    pub(super) const UNKNOWN: Self = Self { rows: f64::NAN, columns: Vec::new() };

    pub(super) fn new(
        rows: f64,
        columns: impl IntoIterator<Item = (Symbol, ColumnEstimate)>,
    ) -> Self {
        Self { rows, columns: columns.into_iter().collect() }
    }

    pub fn is_unknown(&self) -> bool {
        self.rows.is_nan()
    }

    pub fn column(&self, symbol: &Symbol) -> ColumnEstimate {
        self.find(symbol).unwrap_or(ColumnEstimate::UNKNOWN)
    }

    pub(super) fn find(&self, symbol: &Symbol) -> Option<ColumnEstimate> {
        self.columns.iter().find(|(known, _)| known == symbol).map(|(_, column)| *column)
    }

    /// The size of these columns. None of them take no room, however many rows there are.
    pub fn bytes(&self, symbols: &[Symbol]) -> f64 {
        symbols.iter().fold(0.0, |sum, it| sum + self.column(it).bytes(it.ty(), self.rows))
    }

    pub(super) fn set(&mut self, symbol: &Symbol, column: ColumnEstimate) {
        match self.columns.iter_mut().find(|(known, _)| known == symbol) {
            Some((_, known)) => *known = column,
            None => self.columns.push((symbol.clone(), column)),
        }
    }

    pub(super) fn with(mut self, symbol: &Symbol, column: ColumnEstimate) -> Self {
        self.set(symbol, column);
        self
    }

    pub(super) fn with_rows(&self, rows: f64) -> Self {
        Self { rows, columns: self.columns.clone() }
    }

    /// What a condition that cannot be estimated is guessed to leave.
    pub(super) fn guessed(&self) -> Self {
        self.with_rows(self.rows * UNKNOWN_FILTER_FACTOR)
    }

    pub(super) fn normalized(mut self) -> Self {
        self.columns.retain_mut(|(symbol, column)| {
            *column = column.normalized(symbol.ty(), self.rows);
            !column.is_unknown()
        });
        self
    }

    fn map_columns(
        &self,
        rows: f64,
        f: impl Fn(&Symbol, ColumnEstimate) -> ColumnEstimate,
    ) -> Self {
        Self::new(rows, self.columns.iter().map(|(it, column)| (it.clone(), f(it, *column))))
    }

    /// These rows followed by the other's.
    pub(super) fn plus(&self, other: &Self, overlap: Overlap) -> Self {
        if self.is_unknown() || other.is_unknown() {
            return Self::UNKNOWN;
        }
        let add = |symbol: &Symbol| {
            let sum =
                self.column(symbol).plus(self.rows, other.column(symbol), other.rows, overlap);
            (symbol.clone(), sum)
        };
        Self::new(self.rows + other.rows, known_symbols([self, other]).map(add))
    }

    /// These rows without a part of them.
    pub(super) fn minus(&self, part: &Self) -> Self {
        if self.is_unknown() || part.is_unknown() {
            return Self::UNKNOWN;
        }
        if part.rows >= self.rows {
            return self.map_columns(0.0, |_, _| ColumnEstimate::EMPTY);
        }
        self.map_columns(self.rows - part.rows, |symbol, column| {
            column.minus(self.rows, part.column(symbol), part.rows)
        })
    }

    /// No more rows, values or NULLs than `cap` has.
    pub(super) fn capped(&self, cap: &Self) -> Self {
        let rows = least(self.rows, cap.rows);
        self.map_columns(rows, |symbol, column| {
            let limit = cap.column(symbol);
            let range = Range {
                low: greatest(column.range.low, limit.range.low),
                high: least(column.range.high, limit.range.high),
                distinct: least(column.distinct(), limit.distinct()),
            };
            let nulls = least(self.rows * column.null_fraction, cap.rows * limit.null_fraction);
            ColumnEstimate::new(range, if rows == 0.0 { 1.0 } else { nulls / rows }, column.length)
        })
    }

    /// The `rows` that pass every condition, given what each leaves alone.
    pub(super) fn intersection(rows: f64, parts: &[Self]) -> Self {
        let meet = |a: ColumnEstimate, b: ColumnEstimate| ColumnEstimate {
            range: a.range.meet(b.range),
            null_fraction: a.null_fraction.min(b.null_fraction),
            length: mean_of_known(a.length, b.length),
        };
        let columns = known_symbols(parts).filter_map(|symbol| {
            let column = parts.iter().map(|part| part.column(symbol)).reduce(meet)?;
            Some((symbol.clone(), column.with_nulls(column.null_fraction)))
        });
        Self::new(rows, columns)
    }
}

fn known_symbols<'a>(
    estimates: impl IntoIterator<Item = &'a Estimate>,
) -> impl Iterator<Item = &'a Symbol> {
    estimates.into_iter().flat_map(|it| &it.columns).map(|(symbol, _)| symbol).unique()
}

/// The rows of `input` that pass several conditions, given the rows that pass each alone.
///
/// Conditions tend to be correlated, so each counts for less than the more selective one before
/// it: with an `independence` of 1 they multiply, and with 0 only the first counts.
pub(super) fn conjunction_rows(input: f64, mut passing: Vec<f64>, independence: f64) -> f64 {
    if input.is_nan() || input == 0.0 {
        return input;
    }
    let conditions = passing.len();
    passing.retain(|rows| !rows.is_nan());
    if passing.is_empty() {
        return f64::NAN;
    }
    passing.sort_by(f64::total_cmp);
    let (mut selectivity, mut weight) = (1.0, 1.0);
    for rows in &passing {
        selectivity *= (rows / input).powf(weight);
        weight *= independence;
    }
    input * selectivity * if passing.len() < conditions { UNKNOWN_FILTER_FACTOR } else { 1.0 }
}
