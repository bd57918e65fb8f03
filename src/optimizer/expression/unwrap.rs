//! Turns a condition on `f(x)` into one on `x`, which has statistics: Trino's
//! UnwrapCastInComparison, UnwrapYearInComparison and UnwrapDateTruncInComparison.

use std::cmp::Ordering;

use chrono::{Datelike, Days, Months, NaiveDate};

use crate::functions::{evaluate_constant, is_deterministic};
use crate::plan::{Comparison, Expr, Type, Value};

const MICROS_PER_DAY: i64 = 86_400_000_000;

pub fn unwrap_comparison(op: Comparison, left: &Expr, right: &Expr) -> Option<Expr> {
    let value = right.as_literal()?;
    if let (Type::Varchar(Some(length)), Value::Text(text)) = (left.ty(), value)
        && let Some((end, _)) = text.char_indices().nth(length as usize)
    {
        let truncated = Expr::Literal(Value::Text(text[..end].into()), left.ty());
        return Some(compare_rounded(op, left, truncated, Ordering::Greater));
    }
    match left {
        Expr::Cast { value: x, ty, safe: false } if *ty != Type::Date => {
            unwrap_cast(op, x, ty, right)
        }
        // Which day an instant falls on depends on its zone, which the engine does not know.
        _ => Period::named_by(left, value).filter(|period| !period.is_zoned())?.compare(op),
    }
}

/// The same for a column of zoned timestamps, which connectors keep in UTC: Trino's
/// UtcConstraintExtractor.
pub fn unwrap_in_utc(predicate: &Expr) -> Option<Expr> {
    let Expr::Compare { op, left, right } = predicate else { return None };
    let period = Period::named_by(left, right.as_literal()?)?;
    (period.is_zoned() && period.x.as_symbol().is_some()).then(|| period.compare(*op))?
}

pub fn unwrap_in_list(value: &Expr, list: &[Expr]) -> Option<Expr> {
    let Expr::Call { function: "year", .. } = value else { return None };
    let years = list.iter().map(|year| unwrap_comparison(Comparison::Equal, value, year));
    years.collect::<Option<Vec<_>>>().map(Expr::any)
}

fn unwrap_cast(op: Comparison, x: &Expr, target: &Type, literal: &Expr) -> Option<Expr> {
    let (source, value) = (x.ty(), literal.as_literal()?);
    if !keeps_values_apart(&source, target, value) {
        return None;
    }
    if source.is_varchar() {
        return Some(x.clone().compare(op, literal.clone()));
    }
    let Ok(narrowed) = evaluate_constant(&literal.clone().cast(&source)) else {
        let is_above = value.position(target)? > 0.0;
        return source.is_integer().then(|| out_of_range(op, x, is_above));
    };
    let narrowed = Expr::Literal(narrowed, source);
    let restored = evaluate_constant(&narrowed.clone().cast(target)).ok()?;
    Some(compare_rounded(op, x, narrowed, value.cmp(&restored)))
}

/// Compares `x` with a value that its type lacks, given the nearest that it has and how the value
/// compares with that.
fn compare_rounded(op: Comparison, x: &Expr, nearest: Expr, order: Ordering) -> Expr {
    let op = match (order, op) {
        (Ordering::Equal, op) => op,
        (_, Comparison::Equal | Comparison::NotEqual | Comparison::Identical) => {
            return never_equal(op, x);
        }
        (Ordering::Greater, Comparison::Less | Comparison::LessOrEqual) => Comparison::LessOrEqual,
        (Ordering::Greater, _) => Comparison::Greater,
        (Ordering::Less, Comparison::Less | Comparison::LessOrEqual) => Comparison::Less,
        (Ordering::Less, _) => Comparison::GreaterOrEqual,
    };
    x.clone().compare(op, nearest)
}

/// Whether the cast never fails and keeps the order, merging no two values near `value`.
fn keeps_values_apart(source: &Type, target: &Type, value: &Value) -> bool {
    let digits = |ty: &Type| match ty {
        Type::TinyInt => Some((3, 0)),
        Type::SmallInt => Some((5, 0)),
        Type::Integer => Some((10, 0)),
        Type::BigInt => Some((19, 0)),
        Type::Decimal { precision, scale } => Some((precision - scale, *scale)),
        _ => None,
    };
    match (source, target, value) {
        // The two zeros are equal in SQL but not as values, and NaN has no order.
        (_, _, Value::Float(float)) if float.is_nan() || (-0f64).total_cmp(float).is_eq() => false,
        (Type::Real, Type::Double, _) | (Type::Date, Type::Timestamp(_), _) => true,
        (Type::Decimal { precision, .. }, Type::Double, _) => *precision <= 15,
        (_, Type::Double, Value::Float(float)) => {
            source.is_integer() && float.abs() < 2f64.powi(53)
        }
        (_, Type::Real, Value::Float(float)) => source.is_integer() && float.abs() < 2f64.powi(23),
        (Type::Timestamp(from), Type::Timestamp(to), _) => from <= to,
        (Type::Varchar(from), Type::Varchar(to), _) => {
            from.unwrap_or(u32::MAX) <= to.unwrap_or(u32::MAX)
        }
        (Type::Decimal { .. }, _, Value::Integer(_)) => false,
        _ => digits(source)
            .zip(digits(target))
            .is_some_and(|(from, to)| from.0 <= to.0 && from.1 <= to.1),
    }
}

/// Compares `x` with a value above or below all of its type.
fn out_of_range(op: Comparison, x: &Expr, is_above: bool) -> Expr {
    match op {
        Comparison::Less | Comparison::LessOrEqual => unless_null(x, is_above),
        Comparison::Greater | Comparison::GreaterOrEqual => unless_null(x, !is_above),
        _ => never_equal(op, x),
    }
}

fn never_equal(op: Comparison, x: &Expr) -> Expr {
    match op {
        Comparison::Identical => Expr::FALSE,
        _ => unless_null(x, op == Comparison::NotEqual),
    }
}

/// `answer`, or NULL where `x` is NULL.
fn unless_null(x: &Expr, answer: bool) -> Expr {
    let (is_null, null) = (Expr::IsNull(Box::new(x.clone())), Expr::null(Type::Boolean));
    if answer { Expr::Or(vec![!is_null, null]) } else { Expr::And(vec![is_null, null]) }
}

/// The day, month or year that a literal falls in, as values of `x`.
struct Period<'a> {
    x: &'a Expr,
    first: Expr,
    last: Expr,
    /// Whether the literal is the period's start, so that the truncated `x` can equal it.
    is_aligned: bool,
}

impl<'a> Period<'a> {
    /// The period in which `call` has this value.
    fn named_by(call: &'a Expr, value: &Value) -> Option<Self> {
        match call {
            Expr::Cast { value: x, ty: Type::Date, safe: false } => {
                Self::of(x, "day", value, &Type::Date)
            }
            Expr::Call { function: "year", args, .. } => Self::of_year(&args[0], value),
            Expr::Call { function: "date_trunc", args, ty } => {
                Self::of(&args[1], &args[0].as_literal()?.as_text()?.to_lowercase(), value, ty)
            }
            _ => None,
        }
    }

    fn is_zoned(&self) -> bool {
        matches!(self.x.ty(), Type::TimestampTz(_))
    }

    fn of_year(x: &'a Expr, year: &Value) -> Option<Self> {
        let Value::Integer(year) = year else { return None };
        let start = NaiveDate::from_yo_opt(i32::try_from(*year).ok()?, 1)?;
        Self::of(x, "year", &Value::Integer(start.to_epoch_days().into()), &Type::Date)
    }

    fn of(x: &'a Expr, unit: &str, literal: &Value, literal_type: &Type) -> Option<Self> {
        // How many of a type's units make a day, and how many lie between neighbouring values.
        let scale = |ty: &Type| match ty {
            Type::Date => Some((1, 1)),
            Type::Timestamp(digits) | Type::TimestampTz(digits) => {
                Some((MICROS_PER_DAY, 10i64.pow(6 - u32::from(*digits))))
            }
            _ => None,
        };
        let (instant, (per_day, _)) = (literal.as_integer()?, scale(literal_type)?);
        let day = NaiveDate::from_epoch_days(i32::try_from(instant.div_euclid(per_day)).ok()?)?;
        let start = match unit {
            "day" => day,
            "month" => day.with_day(1)?,
            "year" => day.with_ordinal(1)?,
            _ => return None,
        };
        let next = match unit {
            "day" => start.checked_add_days(Days::new(1))?,
            "month" => start.checked_add_months(Months::new(1))?,
            _ => start.checked_add_months(Months::new(12))?,
        };
        let is_aligned = start == day && instant % per_day == 0;
        let (per_day, step) = scale(&x.ty())?;
        let at = |day: NaiveDate, back: i64| {
            Expr::Literal(Value::Integer(i64::from(day.to_epoch_days()) * per_day - back), x.ty())
        };
        Some(Self { x, first: at(start, 0), last: at(next, step), is_aligned })
    }

    fn compare(self, op: Comparison) -> Option<Expr> {
        let Self { x, first, last, is_aligned } = self;
        let x = is_deterministic(x).then(|| x.clone())?;
        let within = |x, low, high| Expr::Between {
            value: Box::new(x),
            low: Box::new(low),
            high: Box::new(high),
        };
        Some(match (op, is_aligned) {
            (Comparison::Equal, true) => within(x, first, last),
            (Comparison::NotEqual, true) => !within(x, first, last),
            (Comparison::Identical, true) => {
                Expr::And(vec![!Expr::IsNull(Box::new(x.clone())), within(x, first, last)])
            }
            (Comparison::Less | Comparison::GreaterOrEqual, true) => x.compare(op, first),
            (Comparison::Less | Comparison::LessOrEqual, _) => {
                x.compare(Comparison::LessOrEqual, last)
            }
            (Comparison::Greater | Comparison::GreaterOrEqual, _) => {
                x.compare(Comparison::Greater, last)
            }
            (_, false) => never_equal(op, &x),
        })
    }
}
