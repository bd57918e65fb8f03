//! Values taken out of JSON, which may be given as a varchar. Text that is not JSON gives NULL.

use std::fmt;

use arrow::array::ArrayRef;
use serde::de::{Deserializer, MapAccess, SeqAccess, Visitor};
use serde_json::value::RawValue;

use crate::error::Result;
use crate::functions::call::{Kernel, KernelCall, invalid};
use crate::functions::json::{Json, canonical, compact};
use crate::functions::registry::{Function, Registry};
use crate::functions::shape::Shape::{self, Text};
use crate::functions::shape::{BIGINT, BOOLEAN, DOUBLE, JSON, VARCHAR};
use crate::plan::Value;

/// The type of a compiled path in Trino.
const PATH: &str = "JsonPath";

pub fn register(registry: &mut Registry) {
    registry.define(&["json_parse"], "Reads text as JSON").scalar(&[Text], JSON, |call| {
        call.values(&mut |row| {
            let text = call.text(0).at(row);
            let json = canonical(text)
                .ok_or_else(|| invalid(format!("Cannot convert value to JSON: '{text}'")))?;
            Ok(Value::Text(json.into()))
        })
    });
    registry.define(&["json_format"], "The text of a JSON value").scalar(
        &[JSON],
        VARCHAR,
        |call| call.substrings(|_, json| Ok(Some(json))),
    );
    registry
        .define(&["json_extract_scalar"], "The string, number or boolean at a path such as $.a[0]")
        .scalar(&[Text, Text], Text, |call| at_path(call, scalar))
        .scalar(&[JSON, Text], VARCHAR, |call| at_path(call, scalar))
        .with_pattern(PATH)
        .nullable();
    registry
        .define(&["json_extract"], "The JSON value at a path")
        .of_json(&[Text], JSON, |call| {
            at_path(call, |json| Some(Value::Text(compact(json)?.into())))
        })
        .with_pattern(PATH);
    registry
        .define(&["json_size"], "The number of members or elements at a path, or 0 for a scalar")
        .of_json(&[Text], BIGINT, |call| {
            at_path(call, |json| {
                Some(Value::Integer(match Json::parse(json)? {
                    Json::Array(items) => items.len() as i64,
                    Json::Object(members) => members.len() as i64,
                    _ => 0,
                }))
            })
        })
        .with_pattern(PATH);
    registry.define(&["json_array_length"], "The number of elements of a JSON array").of_json(
        &[],
        BIGINT,
        |call| of_array(call, |_, all| Some(Value::Integer(all.len() as i64))),
    );
    registry
        .define(&["json_array_get"], "The element at an index from 0; negative counts from the end")
        .of_json(&[BIGINT], JSON, array_get);
    let contains = registry.define(&["json_array_contains"], "Whether a JSON array has a value");
    for wanted in [BIGINT, DOUBLE, BOOLEAN, Text] {
        contains.of_json(&[wanted], BOOLEAN, array_contains);
    }
    registry.define(&["is_json_scalar"], "Whether JSON is neither an array nor an object").of_json(
        &[],
        BOOLEAN,
        |call| {
            call.numbers(|row| match Json::parse(call.text(0).at(row)) {
                Some(json) => Ok(!matches!(json, Json::Array(_) | Json::Object(_))),
                None => Err(invalid(format!("Invalid JSON value: {}", call.text(0).at(row)))),
            })
        },
    );
}

impl Function {
    /// The overloads whose first argument is JSON, as a varchar or as a json.
    fn of_json(&mut self, others: &[Shape], result: Shape, kernel: Kernel) -> &mut Self {
        for first in [Text, JSON] {
            self.scalar(&[&[first], others].concat(), result.clone(), kernel);
        }
        self.nullable()
    }
}

fn at_path(call: &KernelCall, read: fn(&str) -> Option<Value>) -> Result<ArrayRef> {
    let mut path = call.pattern(1..2, |row| {
        let path = call.text(1).at(row);
        steps_of(path).ok_or_else(|| invalid(format!("Invalid JSON path: '{path}'")))
    });
    call.values(&mut |row| {
        let found =
            path.at(row)?.iter().try_fold(call.text(0).at(row), |json, step| member(json, step));
        Ok(found.and_then(read).unwrap_or(Value::Null))
    })
}

fn of_array(call: &KernelCall, read: impl Fn(usize, &[&str]) -> Option<Value>) -> Result<ArrayRef> {
    call.values(&mut |row| match Json::parse(call.text(0).at(row)) {
        Some(Json::Array(items)) => Ok(read(row, &items).unwrap_or(Value::Null)),
        _ => Ok(Value::Null),
    })
}

/// As in Trino, a string comes back without its quotes, and so is no longer JSON.
fn array_get(call: &KernelCall) -> Result<ArrayRef> {
    let indices = call.read::<i64>(1);
    of_array(call, |row, items| {
        let index = indices.at(row) + if indices.at(row) < 0 { items.len() as i64 } else { 0 };
        let item = items.get(usize::try_from(index).ok()?)?;
        match Json::parse(item)? {
            Json::Array(_) | Json::Object(_) => Some(Value::Text(compact(item)?.into())),
            _ => scalar(item),
        }
    })
}

/// A number with a fraction equals only a double, and one without only an integer.
fn array_contains(call: &KernelCall) -> Result<ArrayRef> {
    of_array(call, |row, items| {
        let wanted = call.args[1].value(row);
        let is_wanted = |item| match (item, &wanted) {
            (Json::Boolean(value), Value::Boolean(wanted)) => value == *wanted,
            (Json::Text(text), Value::Text(wanted)) => text == **wanted,
            (Json::Number(digits), Value::Integer(wanted)) => digits.parse() == Ok(*wanted),
            (Json::Number(digits), Value::Float(wanted)) => {
                digits.contains(['.', 'e', 'E']) && digits.parse() == Ok(*wanted)
            }
            _ => false,
        };
        Some(Value::Boolean(items.iter().filter_map(|item| Json::parse(item)).any(is_wanted)))
    })
}

/// A number is given as it is written, so `1.50` keeps its zero.
fn scalar(json: &str) -> Option<Value> {
    match Json::parse(json)? {
        Json::Text(text) => Some(Value::Text(text.into())),
        Json::Boolean(_) | Json::Number(_) => Some(Value::Text(json.trim().into())),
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
