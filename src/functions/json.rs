//! JSON as text: taking it apart, spelling it in one way, and casting to and from it.

use std::collections::BTreeMap;
use std::fmt;

use itertools::Itertools;
use serde::de::{Deserializer, MapAccess, Visitor};
use serde_json::value::RawValue;

use super::maps;
use crate::error::{ErrorKind, Result};
use crate::plan::{Type, Value};

/// Each level takes a frame of the stack.
const MOST_LEVELS: usize = 200;

/// The top level of a document. What lies inside is left as text, so a number keeps its digits.
pub enum Json<'a> {
    Null,
    Boolean(bool),
    Number(&'a str),
    Text(String),
    Array(Vec<&'a str>),
    Object(Vec<(String, &'a str)>),
}

impl<'a> Json<'a> {
    pub fn parse(text: &'a str) -> Option<Self> {
        let text = serde_json::from_str::<&RawValue>(text).ok()?.get();
        Some(match text.as_bytes()[0] {
            b'n' => Self::Null,
            b't' | b'f' => Self::Boolean(text == "true"),
            b'"' => Self::Text(serde_json::from_str(text).ok()?),
            b'[' => {
                let items: Vec<&RawValue> = serde_json::from_str(text).ok()?;
                Self::Array(items.into_iter().map(RawValue::get).collect())
            }
            b'{' => serde_json::Deserializer::from_str(text).deserialize_map(Members).ok()?,
            _ => Self::Number(text),
        })
    }
}

struct Members;

impl<'a> Visitor<'a> for Members {
    type Value = Json<'a>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: MapAccess<'a>>(self, mut object: A) -> Result<Json<'a>, A::Error> {
        let members = std::iter::from_fn(|| object.next_entry::<_, &RawValue>().transpose());
        members.map_ok(|(key, value)| (key, value.get())).try_collect().map(Json::Object)
    }
}

/// The document without spaces, and with each object's keys in order. Nothing, if it is no JSON.
pub fn canonical(text: &str) -> Option<String> {
    respelt(text, true, MOST_LEVELS)
}

/// The same, with the keys as they come and fractions as doubles, as `json_extract` gives them.
pub fn compact(text: &str) -> Option<String> {
    respelt(text, false, MOST_LEVELS)
}

fn respelt(text: &str, sorts: bool, levels: usize) -> Option<String> {
    let inner = |text| respelt(text, sorts, levels.checked_sub(1)?);
    Some(match Json::parse(text)? {
        Json::Null | Json::Boolean(_) => text.trim().to_owned(),
        Json::Number(digits) if sorts => java_decimal(digits)?,
        Json::Number(digits) if digits.contains(['.', 'e', 'E']) => {
            let mut out = String::new();
            write(&Value::Float(digits.parse().ok()?), &Type::Double, &mut out);
            out
        }
        Json::Number(digits) => digits.to_owned(),
        Json::Text(text) => quoted(&text),
        Json::Array(items) => {
            format!("[{}]", items.into_iter().map(inner).collect::<Option<Vec<_>>>()?.join(","))
        }
        Json::Object(mut members) => {
            if sorts {
                members = BTreeMap::from_iter(members).into_iter().collect();
            }
            let members = members.iter().map(|it| Some(quoted(&it.0) + ":" + &inner(it.1)?));
            format!("{{{}}}", members.collect::<Option<Vec<_>>>()?.join(","))
        }
    })
}

/// A number as Java's BigDecimal prints it: with every digit, and an exponent only where need be.
fn java_decimal(number: &str) -> Option<String> {
    let (mantissa, exponent) = number.split_once(['e', 'E']).unwrap_or((number, "0"));
    let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
    let scale = fraction.len() as i64 - i64::from(exponent.parse::<i32>().ok()?);
    let digits = [whole, fraction].concat();
    let digits = digits.trim_start_matches(['-', '0']);
    let sign = if whole.starts_with('-') && !digits.is_empty() { "-" } else { "" };
    let exponent = digits.len().max(1) as i64 - 1 - scale;
    let (point, suffix) = match scale >= 0 && exponent >= -6 {
        true => (scale as usize, String::new()),
        false => (digits.len().saturating_sub(1), format!("E{exponent:+}")),
    };
    let padded = "0".repeat((point + 1).saturating_sub(digits.len())) + digits;
    let (whole, fraction) = padded.split_at(padded.len() - point);
    Some(format!("{sign}{whole}{}{fraction}{suffix}", if point > 0 { "." } else { "" }))
}

fn quoted(text: &str) -> String {
    serde_json::Value::from(text).to_string()
}

/// CAST(value AS json).
pub fn write(value: &Value, ty: &Type, out: &mut String) {
    let (brackets, members): (_, Vec<(Option<String>, &Value, &Type)>) = match (value, ty) {
        (Value::List(elements), Type::Array(ty)) => {
            ("[]", elements.iter().map(|element| (None, element, &**ty)).collect())
        }
        (Value::List(fields), Type::Row(row)) => {
            let fields = fields.iter().zip(row.fields());
            (
                "{}",
                fields.map(|(it, (name, ty))| (Some(name.unwrap_or("").into()), it, ty)).collect(),
            )
        }
        (Value::List(entries), _) => {
            let entries = entries.iter().map(maps::parts);
            let named =
                entries.map(|(key, it)| (Some(key.to_text(&ty.parts()[0])), it, &ty.parts()[1]));
            ("{}", named.sorted_by(|a, b| a.0.cmp(&b.0)).collect())
        }
        (Value::Null, _) => return out.push_str("null"),
        _ => {
            let is_number = ty.is_numeric() && value.as_float().is_none_or(f64::is_finite);
            let (text, is_bare) = (value.to_text(ty), matches!(ty, Type::Json | Type::Boolean));
            return out.push_str(&if is_number || is_bare { text } else { quoted(&text) });
        }
    };
    out.push_str(&brackets[..1]);
    for (index, (name, value, ty)) in members.into_iter().enumerate() {
        out.extend((index > 0).then_some(','));
        out.extend(name.map(|name| quoted(&name) + ":"));
        write(value, ty, out);
    }
    out.push_str(&brackets[1..]);
}

/// Casts a value that is not nested from one type to another.
pub type Cast<'a> = &'a dyn Fn(&Value, &Type, &Type) -> Result<Value>;

/// CAST(json AS type).
pub fn read(text: &str, ty: &Type, cast: Cast<'_>) -> Result<Value> {
    let misfit = || ErrorKind::InvalidCastArgument.because(format!("Cannot cast '{text}' to {ty}"));
    let convert = |value, from: Type| cast(&value, &from, ty).map_err(|_| misfit());
    match (Json::parse(text).ok_or_else(misfit)?, ty) {
        (_, Type::Json) => Ok(Value::Text(text.into())),
        (Json::Null, _) => Ok(Value::Null),
        (Json::Array(items), Type::Array(element)) => items
            .iter()
            .map(|item| read(item, element, cast))
            .collect::<Result<_>>()
            .map(Value::List),
        (Json::Array(items), Type::Row(types)) if items.len() == types.len() => {
            let fields = items.iter().zip(types.iter()).map(|(item, ty)| read(item, ty, cast));
            fields.collect::<Result<_>>().map(Value::List)
        }
        (Json::Object(members), Type::Row(row)) if row.fields().all(|it| it.0.is_some()) => {
            let fields = row.fields().map(|(name, ty)| {
                let is_named = |key: &str| Some(key.to_lowercase()) == name.map(str::to_lowercase);
                let found = members.iter().filter(|it| is_named(&it.0)).at_most_one();
                found.map_err(|_| misfit())?.map_or(Ok(Value::Null), |it| read(it.1, ty, cast))
            });
            fields.collect::<Result<_>>().map(Value::List)
        }
        (Json::Object(members), Type::Map(_)) => {
            let entries = members.iter().map(|(key, value)| {
                let key = read(&quoted(key), &ty.parts()[0], cast)?;
                Ok(maps::entry(key, read(value, &ty.parts()[1], cast)?))
            });
            maps::of_entries(entries.collect::<Result<_>>()?, ty).map_err(|_| misfit())
        }
        (Json::Array(_) | Json::Object(_), _) => Err(misfit()),
        _ if ty.is_nested() => Err(misfit()),
        (Json::Boolean(value), _) => convert(Value::Boolean(value), Type::Boolean),
        (Json::Text(text), _) => convert(Value::Text(text.into()), Type::VARCHAR),
        (Json::Number(digits), _) => {
            let is_whole = !digits.contains(['.', 'e', 'E']);
            match matches!(ty, Type::Decimal { .. }) || is_whole && *ty != Type::Boolean {
                true => convert(Value::Text(digits.into()), Type::VARCHAR),
                false => convert(Value::Float(digits.parse().map_err(|_| misfit())?), Type::Double),
            }
        }
    }
}
