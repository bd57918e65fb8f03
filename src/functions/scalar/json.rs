//! Values taken out of JSON that is held as text. Text that is not JSON gives NULL.

use std::fmt;

use arrow::array::ArrayRef;
use serde::de::{Deserializer, IgnoredAny, MapAccess, SeqAccess, Visitor};
use serde_json::value::RawValue;

use crate::error::Result;
use crate::functions::call::{KernelCall, invalid};
use crate::functions::registry::Registry;
use crate::functions::shape::BIGINT;
use crate::functions::shape::Shape::Text;
use crate::plan::Value;

pub fn register(registry: &mut Registry) {
    registry
        .define(&["json_extract_scalar"], "The string, number or boolean at a path such as $.a[0]")
        .scalar(&[Text, Text], Text, extract_scalar)
        .with_pattern("JsonPath")
        .nullable();
    registry
        .define(&["json_array_length"], "The number of elements of a JSON array")
        .scalar(&[Text], BIGINT, |call| {
            call.values(&mut |row| {
                let elements = serde_json::from_str::<Vec<IgnoredAny>>(call.text(0).at(row));
                Ok(elements.map_or(Value::Null, |all| Value::Integer(all.len() as i64)))
            })
        })
        .nullable();
}

fn extract_scalar(call: &KernelCall) -> Result<ArrayRef> {
    let mut path = call.pattern(1..2, |row| {
        let path = call.text(1).at(row);
        steps_of(path).ok_or_else(|| invalid(format!("Invalid JSON path: '{path}'")))
    });
    call.values(&mut |row| {
        let found =
            path.at(row)?.iter().try_fold(call.text(0).at(row), |json, step| member(json, step));
        Ok(found.and_then(scalar).unwrap_or(Value::Null))
    })
}

/// A number is given as it is written, so `1.50` keeps its zero.
fn scalar(json: &str) -> Option<Value> {
    use serde_json::Value as Json;
    match serde_json::from_str(json).ok()? {
        Json::String(text) => Some(Value::Text(text.into())),
        Json::Bool(_) | Json::Number(_) => Some(Value::Text(json.trim().into())),
        Json::Null | Json::Array(_) | Json::Object(_) => None,
    }
}

/// The keys and indexes of a path such as `$.a[0]["b c"]`.
fn steps_of(path: &str) -> Option<Vec<String>> {
    let is_word = |c: char| c.is_alphanumeric() || c == '_';
    let (mut rest, mut steps) = (path.strip_prefix('$')?, Vec::new());
    while !rest.is_empty() {
        let (step, after) = if let Some(quoted) = rest.strip_prefix("[\"") {
            let (step, after) = unquote(quoted)?;
            (step, after.strip_prefix(']')?)
        } else if let Some(subscript) = rest.strip_prefix('[') {
            let (step, after) = word(subscript, is_word)?;
            (step, after.strip_prefix(']')?)
        } else {
            word(rest.strip_prefix('.')?, |c| is_word(c) || c == ':')?
        };
        steps.push(step);
        rest = after;
    }
    Some(steps)
}

fn word(text: &str, is_allowed: impl Fn(char) -> bool) -> Option<(String, &str)> {
    let (word, rest) = text.split_at(text.find(|c| !is_allowed(c)).unwrap_or(text.len()));
    (!word.is_empty()).then(|| (word.to_owned(), rest))
}

/// The text up to the closing quote, and what follows that.
fn unquote(text: &str) -> Option<(String, &str)> {
    let (mut chars, mut key) = (text.chars(), String::new());
    loop {
        match chars.next()? {
            '"' => return Some((key, chars.as_str())),
            '\\' => key.push(chars.next().filter(|c| matches!(c, '"' | '\\'))?),
            c => key.push(c),
        }
    }
}

/// The text of an object's first member with this key, or of an array's element with this index.
fn member<'a>(json: &'a str, step: &str) -> Option<&'a str> {
    let mut found = None;
    let search = MemberSearch { step, found: &mut found };
    // The search stops at the member, as Trino's does. The parser then complains of the rest.
    let _ = serde_json::Deserializer::from_str(json).deserialize_any(search);
    found.map(RawValue::get)
}

struct MemberSearch<'a, 's> {
    step: &'s str,
    found: &'s mut Option<&'a RawValue>,
}

impl<'a> Visitor<'a> for MemberSearch<'a, '_> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an object or an array")
    }

    fn visit_map<A: MapAccess<'a>>(self, mut object: A) -> Result<(), A::Error> {
        while let Some((key, value)) = object.next_entry::<String, _>()? {
            if key == self.step {
                *self.found = Some(value);
                break;
            }
        }
        Ok(())
    }

    fn visit_seq<A: SeqAccess<'a>>(self, mut array: A) -> Result<(), A::Error> {
        let mut elements = std::iter::from_fn(|| array.next_element().ok()?);
        *self.found = self.step.parse().ok().and_then(|index| elements.nth(index));
        Ok(())
    }
}
