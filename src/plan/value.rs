//! One value outside any column: a literal, a bound of a range, a cell about to be printed.

use std::cmp::Ordering;
use std::hash::{Hash, Hasher};
use std::sync::Arc;

use arrow::array::{Array, ArrayRef};

use super::Type;

/// A value whose [`Type`] is kept beside it.
#[derive(Clone, Debug)]
pub enum Value {
    Null,
    Boolean(bool),
    /// Any integer; a date in days, a timestamp in microseconds, an interval in milliseconds or
    /// months.
    Integer(i64),
    /// A real or a double.
    Float(f64),
    /// A decimal's digits, without the point.
    Decimal(i128),
    Text(Arc<str>),
    /// An array's elements or a row's fields.
    List(Arc<[Value]>),
}

impl Value {
    pub fn from_array(_array: &dyn Array, _row: usize) -> Self {
        todo!()
    }

    pub fn to_array(_values: &[Self], _ty: &Type) -> ArrayRef {
        todo!()
    }

    /// The value as the Trino CLI prints it: `1.5E7`, `1995-03-01`, `[a, b]`, `NULL`.
    pub fn to_text(&self, _ty: &Type) -> String {
        todo!()
    }

    /// Where the value lies on the axis that statistics use. Text has no place there.
    pub fn position(&self, ty: &Type) -> Option<f64> {
        match (self, ty) {
            (Self::Boolean(value), _) => Some(f64::from(*value)),
            (Self::Integer(value), _) => Some(*value as f64),
            (Self::Float(value), _) => Some(*value),
            (Self::Decimal(digits), Type::Decimal { scale, .. }) => {
                Some(*digits as f64 / 10f64.powi(i32::from(*scale)))
            }
            _ => None,
        }
    }

    pub fn is_null(&self) -> bool {
        matches!(self, Self::Null)
    }
}

/// A total order on values of one type, NULL first. It is not SQL's comparison: here NaN equals
/// itself and the two zeros differ.
impl Ord for Value {
    fn cmp(&self, other: &Self) -> Ordering {
        match (self, other) {
            (Self::Boolean(a), Self::Boolean(b)) => a.cmp(b),
            (Self::Integer(a), Self::Integer(b)) => a.cmp(b),
            (Self::Float(a), Self::Float(b)) => a.total_cmp(b),
            (Self::Decimal(a), Self::Decimal(b)) => a.cmp(b),
            (Self::Text(a), Self::Text(b)) => a.cmp(b),
            (Self::List(a), Self::List(b)) => a.cmp(b),
            _ => other.is_null().cmp(&self.is_null()),
        }
    }
}

impl PartialOrd for Value {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Value {
    fn eq(&self, other: &Self) -> bool {
        std::mem::discriminant(self) == std::mem::discriminant(other) && self.cmp(other).is_eq()
    }
}

impl Eq for Value {}

impl Hash for Value {
    fn hash<H: Hasher>(&self, state: &mut H) {
        match self {
            Self::Null => {}
            Self::Boolean(value) => value.hash(state),
            Self::Integer(value) => value.hash(state),
            Self::Float(value) => value.to_bits().hash(state),
            Self::Decimal(digits) => digits.hash(state),
            Self::Text(text) => text.hash(state),
            Self::List(values) => values.hash(state),
        }
    }
}
