//! Which types turn into which, by themselves or by a cast.

use super::decimal::{self, MAX_PRECISION};
use crate::plan::Type;

/// The narrowest type that both coerce to.
pub fn common_type(a: &Type, b: &Type) -> Option<Type> {
    use Type::{Array, Date, Double, Real, Row, Timestamp, TimestampTz, Unknown, Varchar};
    Some(match (a, b) {
        _ if a == b => a.clone(),
        (Unknown, other) | (other, Unknown) => other.clone(),
        (Double, other) | (other, Double) if other.is_numeric() => Double,
        (Real, other) | (other, Real) if other.is_numeric() => Real,
        _ if a.is_integer() && b.is_integer() => {
            std::cmp::max_by_key(a, b, |ty| ty.fixed_width()).clone()
        }
        _ if a.is_numeric() && b.is_numeric() => {
            let ((p1, s1), (p2, s2)) = (decimal::layout(a), decimal::layout(b));
            let scale = s1.max(s2);
            Type::Decimal { precision: MAX_PRECISION.min((p1 - s1).max(p2 - s2) + scale), scale }
        }
        (Varchar(a), Varchar(b)) => Varchar(a.zip(*b).map(|(a, b)| a.max(b))),
        (Date, later @ (Timestamp(_) | TimestampTz(_)))
        | (later @ (Timestamp(_) | TimestampTz(_)), Date) => later.clone(),
        (Timestamp(a), Timestamp(b)) => Timestamp(*a.max(b)),
        (Timestamp(a) | TimestampTz(a), Timestamp(b) | TimestampTz(b)) => TimestampTz(*a.max(b)),
        (Array(a), Array(b)) => Array(common_type(a, b)?.into()),
        (Row(a), Row(b)) if a.len() == b.len() => {
            Row(a.iter().zip(b.iter()).map(|(a, b)| common_type(a, b)).collect::<Option<_>>()?)
        }
        _ => return None,
    })
}

/// Whether a value of one type may stand, without a written cast, where the other is wanted.
pub fn coerces(from: &Type, to: &Type) -> bool {
    common_type(from, to).as_ref() == Some(to)
}

/// The narrowest decimal that `ty` coerces to.
pub fn as_decimal(ty: &Type) -> Option<Type> {
    let fits = *ty == Type::Unknown || (ty.is_numeric() && !ty.is_floating());
    let (precision, scale) = fits.then(|| decimal::layout(ty))?;
    Some(Type::Decimal { precision, scale })
}

/// Dates and timestamps, which `calendar` treats alike as moments.
pub fn is_moment(ty: &Type) -> bool {
    matches!(ty, Type::Date | Type::Timestamp(_) | Type::TimestampTz(_))
}

pub fn is_nested(ty: &Type) -> bool {
    matches!(ty, Type::Array(_) | Type::Row(_))
}

/// Whether CAST accepts the types. It may still fail for a value.
pub fn can_cast(from: &Type, to: &Type) -> bool {
    let is_number = |ty: &Type| ty.is_numeric() || *ty == Type::Boolean;
    match (from, to) {
        (Type::Unknown, _) => true,
        (Type::Array(from), Type::Array(to)) => can_cast(from, to),
        (Type::Row(from), Type::Row(to)) => {
            from.len() == to.len() && from.iter().zip(to.iter()).all(|(a, b)| can_cast(a, b))
        }
        (_, Type::Varchar(_)) => !is_nested(from),
        (Type::Varchar(_), _) => is_number(to) || is_moment(to),
        _ => from == to || (is_number(from) && is_number(to)) || (is_moment(from) && is_moment(to)),
    }
}
