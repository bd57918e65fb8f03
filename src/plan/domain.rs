//! A set of one column's values, and the condition that stands for it: Trino's Domain.

use std::ops::Bound;

use itertools::Itertools;

use super::{Comparison, Expr, Symbol, Value};

/// With more ranges than this, Trino keeps only the one range around them all.
const MAX_RANGES: usize = 32;

/// A place between values.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Cut {
    Start,
    At(Value, Beside),
    End,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Beside {
    Before,
    After,
}

/// A set of one column's values.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Domain {
    /// Ascending. Each pair encloses a range.
    cuts: Vec<Cut>,
    has_null: bool,
}

impl Domain {
    pub const NONE: Self = Self { cuts: Vec::new(), has_null: false };

    /// Just these values, if they have an order.
    pub fn of_values<'a>(values: impl IntoIterator<Item = &'a Value>) -> Option<Self> {
        let (nulls, values): (Vec<_>, Vec<_>) =
            values.into_iter().partition(|value| value.is_null());
        let values: Vec<_> = values.into_iter().map(ordered).collect::<Option<_>>()?;
        let around =
            |value: Value| [Cut::At(value.clone(), Beside::Before), Cut::At(value, Beside::After)];
        let cuts = values.into_iter().sorted().dedup().flat_map(around).collect();
        Some(Self { cuts, has_null: !nulls.is_empty() })
    }

    pub fn of_comparison(op: Comparison, value: &Value) -> Option<Self> {
        let value = ordered(value)?;
        let (before, after) =
            (Cut::At(value.clone(), Beside::Before), Cut::At(value, Beside::After));
        let cuts = match op {
            Comparison::Equal | Comparison::Identical => vec![before, after],
            Comparison::NotEqual => vec![Cut::Start, before, after, Cut::End],
            Comparison::Less => vec![Cut::Start, before],
            Comparison::LessOrEqual => vec![Cut::Start, after],
            Comparison::Greater => vec![after, Cut::End],
            Comparison::GreaterOrEqual => vec![before, Cut::End],
        };
        Some(Self { cuts, has_null: false })
    }

    /// The values from `low` to `high`, where `op` says whether `high` is one of them.
    pub fn of_range(low: &Value, op: Comparison, high: &Value) -> Option<Self> {
        let above = Self::of_comparison(Comparison::GreaterOrEqual, low)?;
        Some(above.intersection(&Self::of_comparison(op, high)?))
    }

    pub fn is_empty(&self) -> bool {
        self.cuts.is_empty() && !self.has_null
    }

    pub fn has_null(&self) -> bool {
        self.has_null
    }

    pub fn with_null(self, has_null: bool) -> Self {
        Self { has_null, ..self }
    }

    pub fn contains(&self, other: &Self) -> bool {
        self.intersection(other) == *other
    }

    pub fn allows(&self, value: &Value) -> bool {
        let Some(value) = ordered(value) else { return self.has_null && value.is_null() };
        let before = Cut::At(value, Beside::Before);
        !self.cuts.partition_point(|cut| *cut <= before).is_multiple_of(2)
    }

    /// The low and the high end of each range, ascending.
    pub fn ranges(&self) -> impl Iterator<Item = (Bound<&Value>, Bound<&Value>)> {
        fn end(cut: &Cut, closed: Beside) -> Bound<&Value> {
            match cut {
                Cut::At(value, edge) if *edge == closed => Bound::Included(value),
                Cut::At(value, _) => Bound::Excluded(value),
                Cut::Start | Cut::End => Bound::Unbounded,
            }
        }
        self.cuts
            .iter()
            .tuples()
            .map(|(low, high)| (end(low, Beside::Before), end(high, Beside::After)))
    }

    pub fn only_value(&self) -> Option<Value> {
        match (&self.cuts[..], self.has_null) {
            ([], true) => Some(Value::Null),
            ([low, high], false) => point_between(low, high).cloned(),
            _ => None,
        }
    }

    /// The greatest value of a column of integers, if there is one.
    pub fn greatest_integer(&self) -> Option<i64> {
        match self.cuts.last()? {
            Cut::At(value, Beside::After) => value.as_integer(),
            Cut::At(value, Beside::Before) => value.as_integer()?.checked_sub(1),
            Cut::Start | Cut::End => None,
        }
    }

    /// A short condition that these values pass, though others may too.
    pub fn coarsened(mut self) -> Self {
        if self.cuts.len() > 2 * MAX_RANGES {
            self.cuts.drain(1..self.cuts.len() - 1);
        }
        self
    }

    pub fn intersection(&self, other: &Self) -> Self {
        self.combine(other, |a, b| a && b)
    }

    pub fn union(&self, other: &Self) -> Self {
        self.combine(other, |a, b| a || b)
    }

    /// The other values, without NULL.
    pub fn complement(&self) -> Self {
        let all = Self { cuts: vec![Cut::Start, Cut::End], has_null: false };
        all.combine(self, |all, own| all && !own)
    }

    fn combine(&self, other: &Self, keep: fn(bool, bool) -> bool) -> Self {
        let (mut in_self, mut in_other, mut cuts) = (false, false, Vec::new());
        for cut in self.cuts.iter().merge_join_by(&other.cuts, |a, b| a.cmp(b)) {
            in_self ^= cut.has_left();
            in_other ^= cut.has_right();
            if keep(in_self, in_other) == cuts.len().is_multiple_of(2) {
                cuts.push(cut.into_left().clone());
            }
        }
        Self { cuts, has_null: keep(self.has_null, other.has_null) }
    }

    /// The condition in Trino's words: points as IN, a closed range as BETWEEN, gaps as NOT IN.
    pub fn predicate(&self, symbol: &Symbol) -> Expr {
        let x = || Box::new(Expr::from(symbol));
        let literal = |value: &Value| Expr::Literal(value.clone(), symbol.ty().clone());
        if self.cuts == [Cut::Start, Cut::End] {
            return if self.has_null { Expr::TRUE } else { !Expr::IsNull(x()) };
        }
        let mut terms = Vec::from_iter(self.has_null.then(|| Expr::IsNull(x())));
        let (mut points, mut gaps) = (Vec::new(), Vec::new());
        let mut ranges = self.cuts.iter().tuples().peekable();
        while let Some((low, mut high)) = ranges.next() {
            if let Some(point) = point_between(low, high) {
                points.push(literal(point));
                continue;
            }
            // NaN would pass a `<>` that is not also bounded.
            while !symbol.ty().is_floating()
                && let Some(&(next_low, next_high)) = ranges.peek()
                && let Some(gap) = point_between(high, next_low)
            {
                gaps.push(literal(gap));
                high = next_high;
                ranges.next();
            }
            let mut bounds = range_predicate(symbol, low, high);
            match gaps.len() {
                0 => {}
                1 => bounds.push(x().compare(Comparison::NotEqual, gaps.remove(0))),
                _ => bounds.push(!Expr::In { value: x(), list: std::mem::take(&mut gaps) }),
            }
            terms.push(Expr::all(bounds));
        }
        match points.len() {
            0 => {}
            1 => terms.push(x().equals(points.remove(0))),
            _ => terms.push(Expr::In { value: x(), list: points }),
        }
        Expr::any(terms)
    }
}

/// The value, if its order as a [`Value`] is its order in SQL.
fn ordered(value: &Value) -> Option<Value> {
    match value {
        Value::Null | Value::List(_) => None,
        // Adding zero turns the negative zero positive.
        Value::Float(float) => (!float.is_nan()).then_some(Value::Float(float + 0.0)),
        Value::Zoned(instant, _) => Some(Value::Integer(*instant)),
        _ => Some(value.clone()),
    }
}

fn point_between<'a>(low: &'a Cut, high: &Cut) -> Option<&'a Value> {
    match (low, high) {
        (Cut::At(low, _), Cut::At(high, _)) if low == high => Some(low),
        _ => None,
    }
}

fn range_predicate(symbol: &Symbol, low: &Cut, high: &Cut) -> Vec<Expr> {
    let literal = |value: &Value| Expr::Literal(value.clone(), symbol.ty().clone());
    if let (Cut::At(low, Beside::Before), Cut::At(high, Beside::After)) = (low, high) {
        let [value, low, high] = [symbol.into(), literal(low), literal(high)].map(Box::new);
        return vec![Expr::Between { value, low, high }];
    }
    let bound = |cut: &Cut, before, after| match cut {
        Cut::At(value, side) => {
            let op = if *side == Beside::Before { before } else { after };
            Some(Expr::from(symbol).compare(op, literal(value)))
        }
        _ => None,
    };
    let low = bound(low, Comparison::GreaterOrEqual, Comparison::Greater);
    low.into_iter().chain(bound(high, Comparison::Less, Comparison::LessOrEqual)).collect()
}
