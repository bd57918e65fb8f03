//! What one comparison keeps: Trino's `ComparisonStatsCalculator`.

use super::column::ColumnEstimate;
use super::range::{Range, greatest, least, mean_of_known};
use crate::plan::Comparison;

/// The rows that pass, and the operands as they are afterwards.
#[derive(Clone, Copy)]
pub struct Passed {
    pub rows: f64,
    pub left: ColumnEstimate,
    /// None when it was taken as a constant.
    pub right: Option<ColumnEstimate>,
}

/// Compares with a constant, which may have no position. None when no rule applies.
pub fn with_constant(
    rows: f64,
    column: ColumnEstimate,
    op: Comparison,
    constant: Option<f64>,
) -> Option<Passed> {
    if op == Comparison::Equal && constant.is_none() && column.range.is_same(Range::UNKNOWN) {
        return None;
    }
    let Range { low, high, .. } = Range::point(constant);
    let accepted = match op {
        Comparison::Equal | Comparison::NotEqual => Range::point(constant),
        Comparison::Less | Comparison::LessOrEqual => Range::between(f64::NEG_INFINITY, high),
        Comparison::Greater | Comparison::GreaterOrEqual => Range::between(low, f64::INFINITY),
        Comparison::Identical => return None,
    };
    let common = column.range.meet(accepted);
    let share = column.range.share(common);
    let (share, range) = match op {
        Comparison::NotEqual => {
            (1.0 - share, column.range.with_distinct(greatest(column.distinct() - 1.0, 0.0)))
        }
        _ => (share, common),
    };
    let rows = share * column.value_fraction() * rows;
    Some(Passed { rows, left: column.narrowed(range), right: None })
}

/// Compares two columns or expressions. None when no rule applies.
pub fn of_columns(
    rows: f64,
    left: ColumnEstimate,
    op: Comparison,
    right: ColumnEstimate,
) -> Option<Passed> {
    if let Some(constant) = right.only_value() {
        return with_constant(rows, left, op, Some(constant));
    }
    let (rows, left, right) = match op {
        Comparison::Equal => equal(rows, left, right)?,
        Comparison::NotEqual => not_equal(rows, left, right)?,
        Comparison::Less | Comparison::LessOrEqual => less(rows, left, right)?,
        Comparison::Greater | Comparison::GreaterOrEqual => {
            let (rows, right, left) = less(rows, right, left)?;
            (rows, left, right)
        }
        Comparison::Identical => return None,
    };
    Some(Passed { rows, left, right: Some(right) })
}

/// The rows that pass, and the two operands in them.
type Compared = Option<(f64, ColumnEstimate, ColumnEstimate)>;

/// The chance that two values are equal. The ranges play no part in it.
fn match_chance(x: ColumnEstimate, y: ColumnEstimate) -> Option<f64> {
    let most = greatest(x.distinct(), y.distinct());
    (!most.is_nan()).then(|| 1.0 / most.max(1.0))
}

fn equal(rows: f64, x: ColumnEstimate, y: ColumnEstimate) -> Compared {
    let rows = rows * (x.value_fraction() * y.value_fraction()) * match_chance(x, y)?;
    let range = x.range.meet(y.range).with_distinct(least(x.distinct(), y.distinct()));
    let both = ColumnEstimate::new(range, 0.0, mean_of_known(x.length, y.length));
    Some((rows, both, both))
}

fn not_equal(rows: f64, x: ColumnEstimate, y: ColumnEstimate) -> Compared {
    let rows = rows * (x.value_fraction() * y.value_fraction()) * (1.0 - match_chance(x, y)?);
    (!rows.is_nan()).then(|| (rows, x.with_nulls(0.0), y.with_nulls(0.0)))
}

fn less(rows: f64, x: ColumnEstimate, y: ColumnEstimate) -> Compared {
    let null_fraction = x.null_fraction.max(y.null_fraction);
    if x.is_unknown() || y.is_unknown() || null_fraction.is_nan() {
        return None;
    }
    let (a, b) = (x.range, y.range);
    if a.is_empty() || b.is_empty() || a.low > b.high {
        return Some((0.0, x, y));
    }
    let rows = rows * (1.0 - null_fraction);
    if a.high < b.low {
        return Some((rows, x.with_nulls(0.0), y.with_nulls(0.0)));
    }
    let (x_inside, y_inside) = (a.share(b), b.share(a));
    let share_of = |range: Range, low: f64, high: f64, inside: f64| {
        if low < high { least(range.share(Range::between(low, high)), 1.0 - inside) } else { 0.0 }
    };
    let x_below = share_of(a, a.low, b.low, x_inside);
    let y_above = share_of(b, a.high, b.high, y_inside);
    // Where the ranges overlap, half of the pairs are in order.
    let share = x_below + x_inside * y_inside * 0.5 + x_inside * y_above;
    let x_left =
        Range { high: a.high.min(b.high), distinct: a.distinct * (x_below + x_inside), ..a };
    let y_left = Range { low: a.low.max(b.low), distinct: b.distinct * (y_inside + y_above), ..b };
    Some((rows * share, x.narrowed(x_left), y.narrowed(y_left)))
}
