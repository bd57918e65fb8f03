//! What is estimated about one column.

use super::range::{Overlap, Range, greatest, least};
use crate::plan::{ColumnStatistics, Type};

/// The length assumed for a value of variable width when nothing is known.
const DEFAULT_LENGTH: f64 = 50.0;

#[derive(Clone, Copy, Debug)]
pub struct ColumnEstimate {
    pub range: Range,
    pub null_fraction: f64,
    /// The mean length of the values that are not NULL.
    pub length: f64,
}

impl ColumnEstimate {
    pub(super) const UNKNOWN: Self =
        Self { range: Range::UNKNOWN, null_fraction: f64::NAN, length: f64::NAN };
    pub(super) const EMPTY: Self = Self { range: Range::EMPTY, null_fraction: 1.0, length: 0.0 };

    pub(super) fn new(range: Range, null_fraction: f64, length: f64) -> Self {
        Self { range, null_fraction: if range.is_empty() { 1.0 } else { null_fraction }, length }
    }

    pub(super) fn of_table(column: &ColumnStatistics, ty: &Type, rows: f64) -> Self {
        let mut null_fraction = column.null_fraction;
        if null_fraction.is_nan() {
            null_fraction = greatest(least(0.1, (rows - column.distinct) / rows), 0.0);
        }
        let values = rows * (1.0 - null_fraction);
        let length = match ty.fixed_width() {
            _ if values == 0.0 => 0.0,
            Some(_) => f64::NAN,
            None => column.data_size / values,
        };
        let range = column.range.map_or(Range::UNKNOWN, |(low, high)| Range::between(low, high));
        Self::new(range.with_distinct(column.distinct), null_fraction, length)
    }

    pub fn distinct(self) -> f64 {
        self.range.distinct
    }

    /// The share of rows that are not NULL.
    pub fn value_fraction(self) -> f64 {
        1.0 - self.null_fraction
    }

    pub(super) fn is_unknown(self) -> bool {
        self.null_fraction.is_nan() && self.length.is_nan() && self.range.is_same(Range::UNKNOWN)
    }

    /// The column's value, if it is known to have just one.
    pub(super) fn only_value(self) -> Option<f64> {
        let Range { low, high, distinct } = self.range;
        (distinct == 1.0 && low == high && low.is_finite()).then_some(low)
    }

    /// How many groups the column makes, NULL being one.
    pub fn groups(self) -> f64 {
        self.distinct() + f64::from(self.null_fraction != 0.0)
    }

    pub(super) fn with_nulls(self, null_fraction: f64) -> Self {
        Self::new(self.range, null_fraction, self.length)
    }

    pub(super) fn with_distinct(self, distinct: f64) -> Self {
        Self { range: self.range.with_distinct(distinct), ..self }
    }

    /// The column once only the values in `range` are left, and no NULL.
    pub(super) fn narrowed(self, range: Range) -> Self {
        Self::new(range, 0.0, self.length)
    }

    /// Each row has a byte to mark NULL, and four for an offset if its width varies.
    pub(super) fn bytes(self, ty: &Type, rows: f64) -> f64 {
        let values = if self.null_fraction.is_nan() { rows } else { rows * self.value_fraction() };
        match ty.fixed_width() {
            Some(width) => rows + values * width as f64,
            None if self.length.is_nan() => 5.0 * rows + values * DEFAULT_LENGTH,
            None => 5.0 * rows + values * self.length,
        }
    }

    /// Caps the distinct count at what the range and the rows have room for.
    pub(super) fn normalized(self, ty: &Type, rows: f64) -> Self {
        let mut distinct = self.distinct();
        let mut null_fraction = self.null_fraction;
        if !distinct.is_nan() {
            distinct = distinct.min(self.room(ty)).min(rows);
            let values = rows * (1.0 - null_fraction);
            if distinct > values {
                let half_excess = (distinct - values) / 2.0;
                distinct -= half_excess;
                null_fraction = 1.0 - (values + half_excess) / rows;
            }
        }
        if rows == 0.0 || distinct == 0.0 {
            return Self::EMPTY;
        }
        self.with_distinct(distinct).with_nulls(null_fraction)
    }

    /// How many values fit in the range, where they can be counted.
    fn room(self, ty: &Type) -> f64 {
        let length = self.range.high - self.range.low;
        match ty {
            _ if length == 0.0 => 1.0,
            Type::Decimal { scale, .. } => (length * 10f64.powi(i32::from(*scale)) + 1.0).floor(),
            Type::Boolean | Type::Date => (length + 1.0).floor(),
            _ if ty.is_integer() => (length + 1.0).floor(),
            _ => f64::NAN,
        }
    }

    /// The column over this one's `rows` followed by the other's `other_rows`.
    pub(super) fn plus(self, rows: f64, other: Self, other_rows: f64, overlap: Overlap) -> Self {
        let total = rows + other_rows;
        if total == 0.0 {
            return Self::EMPTY;
        }
        let (nulls, other_nulls) = (self.null_fraction * rows, other.null_fraction * other_rows);
        let null_fraction = (nulls + other_nulls) / total;
        let values = total * (1.0 - null_fraction);
        let size = (rows - nulls) * self.length + (other_rows - other_nulls) * other.length;
        let length = if values == 0.0 { 0.0 } else { size / values };
        Self::new(self.range.hull(other.range, overlap), null_fraction, length)
    }

    /// The column over this one's `rows` without `part_rows` of them, which must leave some.
    pub(super) fn minus(self, rows: f64, part: Self, part_rows: f64) -> Self {
        let left = rows - part_rows;
        let (nulls, part_nulls) = (self.null_fraction * rows, part.null_fraction * part_rows);
        let null_fraction = least(greatest(nulls - part_nulls, 0.0), left) / left;
        // Values go only if the part took all of their rows.
        let takes_values = part.distinct() != 0.0
            && (rows - nulls) / self.distinct() <= (part_rows - part_nulls) / part.distinct();
        let distinct = if takes_values || part.distinct().is_nan() {
            greatest(self.distinct() - part.distinct(), 0.0)
        } else {
            self.distinct()
        };
        self.with_distinct(distinct).with_nulls(null_fraction)
    }
}
