//! Maps as values: lists of entries, each a key and a value, in the order of the keys.

use itertools::Itertools;

use super::call::invalid;
use super::predicates::{has_null, identity, is_equal};
use crate::error::Result;
use crate::plan::{Type, Value};

pub fn entry(key: Value, value: Value) -> Value {
    Value::List([key, value].into())
}

/// The key and the value.
pub fn parts(entry: &Value) -> (&Value, &Value) {
    match entry.as_list() {
        Some([key, value]) => (key, value),
        _ => (&Value::Null, &Value::Null),
    }
}

fn key_of(entry: &Value) -> Value {
    identity(parts(entry).0)
}

/// The entries of each key, as they came, in the order of the keys.
pub fn by_key(mut entries: Vec<Value>) -> Result<Vec<Vec<Value>>> {
    match entries.iter().find(|entry| has_null(parts(entry).0)) {
        Some(Value::Null) => return Err(invalid("map entry cannot be null")),
        Some(_) => return Err(invalid("map key cannot be null or contain nulls")),
        None => entries.sort_by_cached_key(key_of),
    }
    Ok(entries.into_iter().chunk_by(key_of).into_iter().map(|(_, same)| same.collect()).collect())
}

/// A map of this type. Fails if a key is NULL or repeated.
pub fn of_entries(entries: Vec<Value>, ty: &Type) -> Result<Value> {
    let only = |mut same: Vec<Value>| match same.len() {
        1 => Ok(same.remove(0)),
        _ => {
            let key = parts(&same[0]).0.to_text(&ty.parts()[0]);
            Err(invalid(format!("Duplicate map keys ({key}) are not allowed")))
        }
    };
    by_key(entries)?.into_iter().map(only).collect::<Result<_>>().map(Value::List)
}

/// A map from each key to what `combine` makes of its values.
pub fn combined(entries: Vec<Value>, combine: fn(Vec<Value>) -> Value) -> Result<Value> {
    let one = |same: Vec<Value>| {
        entry(
            parts(&same[0]).0.clone(),
            combine(same.iter().map(|it| parts(it).1.clone()).collect()),
        )
    };
    Ok(Value::List(by_key(entries)?.into_iter().map(one).collect()))
}

/// The value of a key, if the map has it.
pub fn look_up<'a>(entries: &'a [Value], key: &Value) -> Option<&'a Value> {
    let wanted = identity(key);
    let place = entries.binary_search_by(|entry| key_of(entry).cmp(&wanted)).ok()?;
    let (found, value) = parts(&entries[place]);
    (is_equal(found, key) == Some(true)).then_some(value)
}
