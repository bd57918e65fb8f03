//! Which types turn into which, by themselves or by a cast.

use super::decimal::{self, MAX_PRECISION};
use crate::plan::{RowType, Type};

/// The length of the longest `char`.
pub const MAX_CHAR: u32 = 65_536;

/// The narrowest type that both coerce to.
pub fn common_type(a: &Type, b: &Type) -> Option<Type> {
    use Type::{
        Array, Char, Date, Double, Map, Real, Row, Time, TimeTz, Timestamp, TimestampTz, Unknown,
        Varchar,
    };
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
        (Char(a), Char(b)) => Char(*a.max(b)),
        (Char(a), Varchar(b)) | (Varchar(b), Char(a)) => {
            Char(b.unwrap_or(MAX_CHAR).clamp(*a, MAX_CHAR))
        }
        (Time(a), Time(b)) => Time(*a.max(b)),
        (Time(a) | TimeTz(a), Time(b) | TimeTz(b)) => TimeTz(*a.max(b)),
        (Date, later @ (Timestamp(_) | TimestampTz(_)))
        | (later @ (Timestamp(_) | TimestampTz(_)), Date) => later.clone(),
        (Timestamp(a), Timestamp(b)) => Timestamp(*a.max(b)),
        (Timestamp(a) | TimestampTz(a), Timestamp(b) | TimestampTz(b)) => TimestampTz(*a.max(b)),
        (Array(a), Array(b)) => Array(common_type(a, b)?.into()),
        (Map(a), Map(b)) => Map(common_type(a, b)?.into()),
        (Row(a), Row(b)) if a.len() == b.len() => {
            let fields = a.fields().zip(b.fields()).map(|((name, a), (other, b))| {
                Some((name.filter(|_| name == other).map(str::to_owned), common_type(a, b)?))
            });
            Row(RowType::named(fields.collect::<Option<Vec<_>>>()?))
        }
        _ => return None,
    })
}

/// Whether a value of one type may stand, without a written cast, where the other is wanted.
pub fn coerces(from: &Type, to: &Type) -> bool {
    match from.is_nested() {
        true => each_part(from, to, coerces),
        false => common_type(from, to).as_ref() == Some(to),
    }
}

/// Whether both are arrays, maps or rows of one length, whose parts pass the test.
fn each_part(from: &Type, to: &Type, test: fn(&Type, &Type) -> bool) -> bool {
    std::mem::discriminant(from) == std::mem::discriminant(to)
        && from.parts().len() == to.parts().len()
        && from.parts().iter().zip(to.parts()).all(|(from, to)| test(from, to))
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

/// Whether CAST accepts the types. It may still fail for a value.
pub fn can_cast(from: &Type, to: &Type) -> bool {
    use Type::{
        Char, Json, Opaque, TimeTz, Timestamp, TimestampTz, Unknown, Uuid, Varbinary, Varchar,
    };
    let is_number = |ty: &Type| ty.is_numeric() || *ty == Type::Boolean;
    match (from, to) {
        _ if from == to => true,
        (Unknown, _) => true,
        (Json, _) => has_json_form(to, false),
        (_, Json) => has_json_form(from, true),
        _ if from.is_nested() || to.is_nested() => each_part(from, to, can_cast),
        (Opaque(_), _) | (_, Opaque(_)) => true,
        (Varbinary, _) => *to == Uuid,
        (_, Varchar(_)) | (Varchar(_) | Char(_), Char(_)) | (Uuid, Varbinary) => true,
        (Varchar(_), _) => {
            is_number(to) || is_moment(to) || to.is_time() || matches!(to, Varbinary | Uuid)
        }
        (Timestamp(_) | TimestampTz(_) | Type::Time(_) | TimeTz(_), _) if to.is_time() => true,
        (_, Timestamp(_) | TimestampTz(_)) if from.is_time() => true,
        _ => (is_number(from) && is_number(to)) || (is_moment(from) && is_moment(to)),
    }
}

/// Whether the type can be written as JSON, or else read from it.
fn has_json_form(ty: &Type, is_written: bool) -> bool {
    let is_plain = |ty: &Type| ty.is_numeric() || ty.is_varchar() || *ty == Type::Boolean;
    match ty {
        Type::Unknown | Type::Json => true,
        Type::Date | Type::Timestamp(_) => is_written,
        Type::Map(_) if !is_plain(&ty.parts()[0]) && ty.parts()[0] != Type::Unknown => false,
        _ if ty.is_nested() => ty.parts().iter().all(|part| has_json_form(part, is_written)),
        _ => is_plain(ty),
    }
}
