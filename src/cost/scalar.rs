//! The values that an expression takes: Trino's `ScalarStatsCalculator`.

use itertools::Itertools;

use super::column::ColumnEstimate;
use super::estimate::Estimate;
use super::range::{Range, greatest, least};
use crate::functions::evaluate_constant;
use crate::plan::{Arithmetic, Expr, Type, Value};

pub fn estimate(expr: &Expr, input: &Estimate) -> ColumnEstimate {
    match expr {
        Expr::Symbol(symbol) => input.column(symbol),
        Expr::Literal(Value::Null, _) => {
            ColumnEstimate::new(Range::UNKNOWN.with_distinct(0.0), 1.0, f64::NAN)
        }
        Expr::Literal(value, ty) => {
            ColumnEstimate::new(Range::point(position(value, ty)), 0.0, f64::NAN)
        }
        Expr::Cast { value, ty, safe: false } => cast(estimate(value, input), ty),
        Expr::Negate(value) => {
            let column = estimate(value, input);
            let Range { low, high, distinct } = column.range;
            ColumnEstimate { range: Range { low: -high, high: -low, distinct }, ..column }
        }
        Expr::Arithmetic { op, left, right, .. } => {
            arithmetic(*op, estimate(left, input), estimate(right, input), input.rows)
        }
        Expr::Coalesce(values) => values
            .iter()
            .map(|value| estimate(value, input))
            .reduce(|first, second| coalesce(first, second, input.rows))
            .unwrap_or(ColumnEstimate::UNKNOWN),
        _ => ColumnEstimate::UNKNOWN,
    }
}

/// Where a constant lies for the statistics, which give times, intervals and NaN no place.
pub fn position(value: &Value, ty: &Type) -> Option<f64> {
    let is_interval = matches!(ty, Type::IntervalDay | Type::IntervalYear);
    value.position(ty).filter(|at| !is_interval && !ty.is_time() && !at.is_nan())
}

/// One column of VALUES, exactly.
pub fn of_constants<'a>(cells: impl Iterator<Item = &'a Expr>, ty: &Type) -> ColumnEstimate {
    let evaluate = |cell: &Expr| match cell {
        Expr::Literal(value, _) => Ok(value.clone()),
        other => evaluate_constant(other),
    };
    // A cell that fails does so again when the query runs.
    let Ok(mut values) = cells.map(evaluate).collect::<Result<Vec<_>, _>>() else {
        return ColumnEstimate::UNKNOWN;
    };
    let rows = values.len() as f64;
    values.retain(|value| !value.is_null());
    if values.is_empty() {
        return ColumnEstimate::EMPTY;
    }
    let bounds = values.iter().filter_map(|value| position(value, ty)).minmax().into_option();
    let range = bounds.map_or(Range::UNKNOWN, |(low, high)| Range::between(low, high));
    let distinct = values.iter().unique().count() as f64;
    ColumnEstimate::new(
        range.with_distinct(distinct),
        (rows - values.len() as f64) / rows,
        f64::NAN,
    )
}

fn cast(column: ColumnEstimate, ty: &Type) -> ColumnEstimate {
    let mut range = column.range;
    if ty.is_integer() || matches!(ty, Type::Decimal { scale: 0, .. }) {
        range.low = (range.low + 0.5).floor();
        range.high = (range.high + 0.5).floor();
        let integers = range.high - range.low + 1.0;
        if range.distinct > integers {
            range.distinct = integers;
        }
    }
    ColumnEstimate::new(range, column.null_fraction, column.length)
}

fn arithmetic(op: Arithmetic, a: ColumnEstimate, b: ColumnEstimate, rows: f64) -> ColumnEstimate {
    if a.is_unknown() || b.is_unknown() {
        return ColumnEstimate::UNKNOWN;
    }
    let (x, y) = (a.range, b.range);
    let corners = |f: fn(f64, f64) -> f64| {
        let corners = [f(x.low, y.low), f(x.low, y.high), f(x.high, y.low), f(x.high, y.high)];
        Range::between(
            corners.into_iter().fold(f64::INFINITY, least),
            corners.into_iter().fold(f64::NEG_INFINITY, greatest),
        )
    };
    let range = match op {
        _ if x.is_empty() || y.is_empty() => Range::EMPTY,
        Arithmetic::Add => corners(|a, b| a + b),
        Arithmetic::Subtract => corners(|a, b| a - b),
        Arithmetic::Multiply => corners(|a, b| a * b),
        Arithmetic::Divide if y.low < 0.0 && y.high > 0.0 => Range::UNKNOWN,
        Arithmetic::Divide => corners(|a, b| a / b),
        Arithmetic::Modulus => {
            let divisor = y.low.abs().max(y.high.abs());
            Range::between(x.low.max(-divisor).min(0.0), x.high.min(divisor).max(0.0))
        }
    };
    ColumnEstimate::new(
        range.with_distinct(least(x.distinct * y.distinct, rows)),
        a.null_fraction + b.null_fraction - a.null_fraction * b.null_fraction,
        greatest(a.length, b.length),
    )
}

fn coalesce(a: ColumnEstimate, b: ColumnEstimate, rows: f64) -> ColumnEstimate {
    if a.null_fraction == 0.0 {
        return a;
    }
    if a.null_fraction == 1.0 {
        return b;
    }
    let range = Range {
        low: least(a.range.low, b.range.low),
        high: greatest(a.range.high, b.range.high),
        distinct: a.distinct() + least(b.distinct(), rows * a.null_fraction),
    };
    ColumnEstimate::new(range, a.null_fraction * b.null_fraction, greatest(a.length, b.length))
}
