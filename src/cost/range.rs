//! The span of a column's values, and how two spans overlap. Values are taken to be spread evenly.

/// The lesser, or unknown if either is. `f64::min` would skip an unknown operand.
pub fn least(a: f64, b: f64) -> f64 {
    if a.is_nan() || b.is_nan() { f64::NAN } else { std::cmp::min_by(a, b, f64::total_cmp) }
}

/// The greater, or unknown if either is.
pub fn greatest(a: f64, b: f64) -> f64 {
    -least(-a, -b)
}

/// The mean of those that are known.
pub fn mean_of_known(a: f64, b: f64) -> f64 {
    f64::midpoint(a.min(b), a.max(b))
}

/// With fewer values than this to a unit of its length, a range says little of where they lie.
const SPARSE: f64 = 0.001;

/// The bounds are infinite where they are not known, and NaN where there are no values.
#[derive(Clone, Copy, Debug)]
pub struct Range {
    pub low: f64,
    pub high: f64,
    pub distinct: f64,
}

impl Range {
    pub const EMPTY: Self = Self { low: f64::NAN, high: f64::NAN, distinct: 0.0 };
    pub const UNKNOWN: Self = Self::between(f64::NEG_INFINITY, f64::INFINITY);

    pub const fn between(low: f64, high: f64) -> Self {
        Self { low, high, distinct: f64::NAN }
    }

    /// One value, which may have no position, as text has none.
    pub fn point(position: Option<f64>) -> Self {
        position.map_or(Self::UNKNOWN, |at| Self::between(at, at)).with_distinct(1.0)
    }

    pub fn with_distinct(self, distinct: f64) -> Self {
        Self { distinct, ..self }
    }

    pub fn is_empty(self) -> bool {
        self.low.is_nan() && self.high.is_nan()
    }

    /// Equality in which an unknown figure equals another.
    pub fn is_same(self, other: Self) -> bool {
        let same = |a: f64, b: f64| a == b || (a.is_nan() && b.is_nan());
        same(self.low, other.low)
            && same(self.high, other.high)
            && same(self.distinct, other.distinct)
    }

    pub fn is_sparse(self) -> bool {
        self.distinct / (self.high - self.low) < SPARSE
    }

    /// The part of this range that lies inside `other`.
    pub fn share(self, other: Self) -> f64 {
        if self.is_empty() || other.is_empty() || self.distinct == 0.0 || other.distinct == 0.0 {
            return 0.0;
        }
        if self.is_same(other) {
            return 1.0;
        }
        let common = least(self.high, other.high) - greatest(self.low, other.low);
        let length = self.high - self.low;
        if common.is_infinite() {
            let counted = self.distinct.is_finite() && other.distinct.is_finite();
            if counted { (other.distinct / self.distinct).min(1.0) } else { 0.5 }
        } else if common == 0.0 {
            1.0 / greatest(self.distinct, 1.0)
        } else if common < 0.0 {
            0.0
        } else if length.is_infinite() && common.is_finite() {
            0.25
        } else if common != length && self.is_sparse() {
            (other.distinct / self.distinct).min(1.0)
        } else {
            common / length
        }
    }

    /// The values in both.
    pub fn meet(self, other: Self) -> Self {
        let (low, high) = (greatest(self.low, other.low), least(self.high, other.high));
        if low <= high {
            let common =
                (self.share(other) * self.distinct).max(other.share(self) * other.distinct);
            Self { low, high, distinct: self.distinct.min(other.distinct).min(common) }
        } else {
            Self::EMPTY
        }
    }

    /// The values in either.
    pub fn hull(self, other: Self, overlap: Overlap) -> Self {
        let (a, b) = (self.distinct, other.distinct);
        let distinct = match overlap {
            Overlap::None => a + b,
            Overlap::Whole => greatest(a, b),
            Overlap::ByRange => {
                let (share_a, share_b) = (self.share(other), other.share(self));
                greatest(share_a * a, share_b * b) + (1.0 - share_a) * a + (1.0 - share_b) * b
            }
        };
        Self { low: self.low.min(other.low), high: self.high.max(other.high), distinct }
    }
}

/// How many values two sets of rows are taken to have in common.
#[derive(Clone, Copy)]
pub enum Overlap {
    None,
    /// As many as their ranges suggest.
    ByRange,
    /// All of the smaller set's.
    Whole,
}
