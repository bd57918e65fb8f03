//! The types that a function takes and returns, as patterns.

use std::fmt;

use super::coercion::{as_decimal, coerces, common_type};
use crate::plan::Type;

/// A set of types. As a result, a shape that is not shared stands for the first argument's type.
#[derive(Clone, Debug)]
pub enum Shape {
    Exactly(Type),
    /// Any of the four integer types; one for all such arguments.
    Whole,
    Decimal,
    /// A varchar of any length.
    Text,
    /// A timestamp of any precision, with or without a zone; one for all such arguments.
    Timestamp,
    Any,
    /// Any type; one for all such arguments, and for the elements of [`Self::SharedArray`].
    Shared,
    SharedArray,
    /// A result that is worked out from the arguments' types, and how it is listed.
    Derived(&'static str, fn(&[Type]) -> Type),
    /// A type of Trino's that joinlab does not have, such as `json`.
    Lacking(&'static str),
}

pub const BOOLEAN: Shape = Shape::Exactly(Type::Boolean);
pub const INTEGER: Shape = Shape::Exactly(Type::Integer);
pub const BIGINT: Shape = Shape::Exactly(Type::BigInt);
pub const REAL: Shape = Shape::Exactly(Type::Real);
pub const DOUBLE: Shape = Shape::Exactly(Type::Double);
pub const VARCHAR: Shape = Shape::Exactly(Type::VARCHAR);
pub const DATE: Shape = Shape::Exactly(Type::Date);
pub const INTERVAL_DAY: Shape = Shape::Exactly(Type::IntervalDay);
pub const INTERVAL_YEAR: Shape = Shape::Exactly(Type::IntervalYear);

/// With the precision of the first argument, if that is a timestamp.
pub const ZONED_TIMESTAMP: Shape =
    Shape::Derived("timestamp(p) with time zone", |args| match args {
        [Type::Timestamp(digits) | Type::TimestampTz(digits), ..] => Type::TimestampTz(*digits),
        _ => Type::TimestampTz(3),
    });

impl Shape {
    pub fn array_of(element: Type) -> Self {
        Self::Exactly(Type::Array(element.into()))
    }

    /// The narrowest type of this shape that `ty` coerces to. For a shared array, its element.
    fn admit(&self, ty: &Type) -> Option<Type> {
        match (self, ty) {
            (Self::Exactly(wanted), _) => coerces(ty, wanted).then(|| wanted.clone()),
            (Self::Whole, Type::Unknown) => Some(Type::TinyInt),
            (Self::Whole, _) => ty.is_integer().then(|| ty.clone()),
            (Self::Decimal, _) => as_decimal(ty),
            (Self::Text, _) => common_type(ty, &Type::Varchar(Some(0))),
            (Self::Timestamp, _) => common_type(ty, &Type::Timestamp(0)),
            (Self::Any | Self::Shared, _) | (Self::SharedArray, Type::Unknown) => Some(ty.clone()),
            (Self::SharedArray, Type::Array(element)) => Some(Type::clone(element)),
            (Self::SharedArray | Self::Derived(..) | Self::Lacking(_), _) => None,
        }
    }

    fn is_shared(&self) -> bool {
        matches!(self, Self::Whole | Self::Timestamp | Self::Shared | Self::SharedArray)
    }
}

/// The types that the arguments must be cast to and the type of the result, if the arguments fit.
/// Arguments past the last parameter repeat it.
pub fn bind(params: &[Shape], result: &Shape, args: &[Type]) -> Option<(Vec<Type>, Type)> {
    let shape = |index: usize| &params[index.min(params.len() - 1)];
    let mut shared = Type::Unknown;
    let mut types = Vec::with_capacity(args.len());
    for (index, arg) in args.iter().enumerate() {
        types.push(shape(index).admit(arg)?);
        if shape(index).is_shared() {
            shared = common_type(&shared, &types[index])?;
        }
    }
    let shared_as = |shape: &Shape| match shape {
        Shape::SharedArray => Type::Array(shared.clone().into()),
        _ => shared.clone(),
    };
    for (index, ty) in types.iter_mut().enumerate() {
        if shape(index).is_shared() {
            *ty = shared_as(shape(index));
        }
    }
    let result = match result {
        Shape::Exactly(ty) => ty.clone(),
        Shape::Derived(_, derive) => derive(&types),
        Shape::Whole | Shape::Timestamp | Shape::Shared | Shape::SharedArray => shared_as(result),
        Shape::Decimal | Shape::Text | Shape::Any => types[0].clone(),
        Shape::Lacking(_) => Type::Unknown,
    };
    Some((types, result))
}

impl fmt::Display for Shape {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Exactly(ty) => return ty.fmt(f),
            Self::Whole => "bigint",
            Self::Decimal => "decimal(p,s)",
            Self::Text => "varchar(x)",
            Self::Timestamp => "timestamp(p)",
            Self::Any => "t",
            Self::Shared => "e",
            Self::SharedArray => "array(e)",
            Self::Derived(listed, _) | Self::Lacking(listed) => listed,
        })
    }
}
