//! The types that a function takes and returns, as patterns.

use std::fmt;

use itertools::Itertools;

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
    /// A char of any length.
    Char,
    /// A timestamp of any precision, with or without a zone; one for all such arguments.
    Timestamp,
    /// The same for a time.
    Time,
    Any,
    /// Any type; one for all such arguments, and for the elements of [`Self::SharedArray`].
    Shared,
    SharedArray,
    /// Any type; one wherever the signature has this name.
    Variable(&'static str),
    /// An `array`, `map`, `row` or `function` whose parts have these shapes.
    Of(&'static str, Vec<Shape>),
    /// A result that is worked out from the arguments' types, and how it is listed.
    Derived(&'static str, fn(&[Type]) -> Type),
}

pub const BOOLEAN: Shape = Shape::Exactly(Type::Boolean);
pub const INTEGER: Shape = Shape::Exactly(Type::Integer);
pub const BIGINT: Shape = Shape::Exactly(Type::BigInt);
pub const REAL: Shape = Shape::Exactly(Type::Real);
pub const DOUBLE: Shape = Shape::Exactly(Type::Double);
pub const VARCHAR: Shape = Shape::Exactly(Type::VARCHAR);
pub const VARBINARY: Shape = Shape::Exactly(Type::Varbinary);
pub const JSON: Shape = Shape::Exactly(Type::Json);
pub const DATE: Shape = Shape::Exactly(Type::Date);
pub const INTERVAL_DAY: Shape = Shape::Exactly(Type::IntervalDay);
pub const INTERVAL_YEAR: Shape = Shape::Exactly(Type::IntervalYear);

/// With the precision of the first argument, if that is a time or a timestamp.
pub const WITH_ZONE: Shape = Shape::Derived("timestamp(p) with time zone", |args| match args {
    [Type::Timestamp(digits) | Type::TimestampTz(digits), ..] => Type::TimestampTz(*digits),
    [Type::Time(digits) | Type::TimeTz(digits), ..] => Type::TimeTz(*digits),
    _ => Type::TimestampTz(3),
});

/// The types that a signature can name in full.
const PLAIN: [Type; 17] = [
    Type::Unknown,
    Type::Boolean,
    Type::TinyInt,
    Type::SmallInt,
    Type::Integer,
    Type::BigInt,
    Type::Real,
    Type::Double,
    Type::VARCHAR,
    Type::Varbinary,
    Type::Json,
    Type::Uuid,
    Type::Date,
    Type::Timestamp(3),
    Type::TimestampTz(3),
    Type::IntervalDay,
    Type::IntervalYear,
];

/// The type that each variable has come to so far.
#[derive(Default)]
struct Variables(Vec<(&'static str, Type)>);

impl Variables {
    fn get(&self, name: &str) -> Type {
        self.0.iter().rfind(|it| it.0 == name).map_or(Type::Unknown, |it| it.1.clone())
    }

    fn widen(&mut self, name: &'static str, ty: &Type) -> Option<()> {
        self.0.push((name, common_type(&self.get(name), ty)?));
        Some(())
    }
}

impl Shape {
    pub fn array_of(element: Type) -> Self {
        Self::Exactly(Type::Array(element.into()))
    }

    /// Reads a type as SHOW FUNCTIONS prints it, such as `map(k,array(v))`.
    pub fn read(text: &'static str) -> Self {
        let (name, inside) = text.split_once('(').unwrap_or((text, ""));
        let inside = inside.strip_suffix(')').unwrap_or(inside);
        match (name, text) {
            ("array" | "map" | "row" | "function", _) => Self::Of(name, Self::read_list(inside)),
            ("varchar", _) if let Ok(length) = inside.parse() => {
                Self::Exactly(Type::Varchar(Some(length)))
            }
            _ if let Some(ty) = PLAIN.into_iter().find(|ty| ty.to_string() == text) => {
                Self::Exactly(ty)
            }
            ("varchar" | "joniregexp" | "jsonpath" | "codepoints", _) => Self::Text,
            ("char", _) => Self::Char,
            ("decimal", _) => Self::Decimal,
            ("timestamp", _) => Self::Timestamp,
            ("time", _) => Self::Time,
            _ if text.trim_end_matches(|c: char| c.is_ascii_digit()).len() == 1 => {
                Self::Variable(text)
            }
            _ => Self::Exactly(Type::Opaque(text.into())),
        }
    }

    /// Reads types with commas between them.
    pub fn read_list(text: &'static str) -> Vec<Self> {
        let mut depth = 0;
        let parts = text.split(|c| {
            depth += i32::from(c == '(') - i32::from(c == ')');
            c == ',' && depth == 0
        });
        parts.filter(|part| !part.is_empty()).map(|part| Self::read(part.trim())).collect()
    }

    /// The narrowest type of this shape that `ty` coerces to, for a shape without parts.
    fn admit(&self, ty: &Type) -> Option<Type> {
        match (self, ty) {
            (_, Type::Function(_)) => None,
            (Self::Exactly(wanted), _) => coerces(ty, wanted).then(|| wanted.clone()),
            (Self::Whole, Type::Unknown) => Some(Type::TinyInt),
            (Self::Whole, _) => ty.is_integer().then(|| ty.clone()),
            (Self::Decimal, _) => as_decimal(ty),
            (Self::Text, _) => common_type(ty, &Type::Varchar(Some(0))).filter(Type::is_varchar),
            (Self::Char, _) => common_type(ty, &Type::Char(0)),
            (Self::Timestamp, _) => common_type(ty, &Type::Timestamp(0)),
            (Self::Time, _) => common_type(ty, &Type::Time(0)),
            (Self::Any | Self::Shared | Self::Variable(_), _) => Some(ty.clone()),
            (Self::SharedArray | Self::Of(..) | Self::Derived(..), _) => None,
        }
    }

    fn variable(&self) -> Option<&'static str> {
        match self {
            Self::Whole | Self::Timestamp | Self::Time | Self::Shared => Some("e"),
            Self::Variable(name) => Some(name),
            _ => None,
        }
    }

    /// Widens the variables to take an argument of this type. Nothing, if it does not fit.
    fn learn(&self, ty: &Type, variables: &mut Variables) -> Option<()> {
        match (self, ty) {
            // A lambda's parameters take their types from the other arguments.
            (Self::Of("function", shapes), Type::Function(types))
                if shapes.len() == types.len() =>
            {
                shapes.last()?.learn(types.last()?, variables)
            }
            (Self::Of("function", _), _) => None,
            (Self::SharedArray | Self::Of(..), Type::Unknown) => Some(()),
            (Self::SharedArray, Type::Array(element)) => Self::Shared.learn(element, variables),
            (Self::Of("array", shapes), Type::Array(_))
            | (Self::Of("map", shapes), Type::Map(_))
            | (Self::Of("row", shapes), Type::Row(_))
                if shapes.len() == ty.parts().len() =>
            {
                shapes.iter().zip(ty.parts()).try_for_each(|(shape, ty)| shape.learn(ty, variables))
            }
            _ => {
                let admitted = self.admit(ty)?;
                self.variable().map_or(Some(()), |name| variables.widen(name, &admitted))
            }
        }
    }

    /// The type that this shape stands for. `own` is that of the value which it describes.
    fn fill(&self, own: &Type, variables: &Variables) -> Type {
        match self {
            _ if let Some(name) = self.variable() => variables.get(name),
            Self::Exactly(ty) => ty.clone(),
            Self::SharedArray => Type::Array(variables.get("e").into()),
            Self::Of(name, shapes) => {
                let part = |index| own.parts().get(index).unwrap_or(own);
                let parts = shapes.iter().enumerate().map(|(at, it)| it.fill(part(at), variables));
                match (*name, &parts.collect_vec()[..]) {
                    ("array", [element]) => Type::Array(element.clone().into()),
                    ("map", [key, value]) => Type::map(key.clone(), value.clone()),
                    ("row", fields) => Type::Row(fields.into()),
                    (_, types) => Type::Function(types.into()),
                }
            }
            Self::Text if let Type::Char(length) = own => Type::Varchar(Some(*length)),
            Self::Text => self.admit(own).unwrap_or(Type::VARCHAR),
            _ => self.admit(own).unwrap_or_else(|| own.clone()),
        }
    }
}

/// The types that the arguments must be cast to and the type of the result, if the arguments fit.
/// Arguments past the last parameter repeat it.
pub fn bind(params: &[Shape], result: &Shape, args: &[Type]) -> Option<(Vec<Type>, Type)> {
    let shapes = || params.iter().chain(params.last().into_iter().cycle()).zip(args);
    let mut variables = Variables::default();
    shapes().try_for_each(|(shape, arg)| shape.learn(arg, &mut variables))?;
    let types = shapes().map(|(shape, arg)| shape.fill(arg, &variables)).collect_vec();
    let result = match result {
        Shape::Derived(_, derive) => derive(&types),
        _ => result.fill(types.first().unwrap_or(&Type::Unknown), &variables),
    };
    Some((types, result))
}

impl fmt::Display for Shape {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Exactly(ty) => return ty.fmt(f),
            Self::Of(name, parts) => return write!(f, "{name}({})", parts.iter().format(",")),
            Self::Whole => "bigint",
            Self::Decimal => "decimal(p,s)",
            Self::Text => "varchar(x)",
            Self::Char => "char(x)",
            Self::Timestamp => "timestamp(p)",
            Self::Time => "time(p)",
            Self::Any => "t",
            Self::Shared => "e",
            Self::SharedArray => "array(e)",
            Self::Derived(listed, _) | Self::Variable(listed) => listed,
        })
    }
}
