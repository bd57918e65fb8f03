//! Maps: building them, and taking them apart.

use arrow::array::ArrayRef;

use super::arrays::{SUBSCRIPT, cardinality, elements};
use crate::error::Result;
use crate::functions::call::{KernelCall, invalid};
use crate::functions::maps::{combined, entry, look_up, of_entries, parts};
use crate::functions::registry::Registry;
use crate::plan::Value;

pub fn register(registry: &mut Registry) {
    registry
        .define(&["map"], "A map from an array of keys and an array of values")
        .spelt("array(k), array(v)", "map(k,v)", construct)
        .spelt("", "map(unknown,unknown)", |call| call.values(&mut |_| Ok(Value::List([].into()))));
    registry.extend(SUBSCRIPT).spelt("map(k,v), k", "v", |call| {
        call.values(&mut |row| {
            let key = call.args[1].value(row);
            look_up(&elements(&call.args[0], row), &key).cloned().ok_or_else(|| {
                invalid(format!("Key not present in map: {}", key.to_text(&call.types[1])))
            })
        })
    });
    registry.extend("element_at").spelt("map(k,v), k", "v", |call| {
        call.values(&mut |row| {
            let (entries, key) = (elements(&call.args[0], row), call.args[1].value(row));
            Ok(look_up(&entries, &key).cloned().unwrap_or(Value::Null))
        })
    });
    registry.extend("cardinality").spelt("map(k,v)", "bigint", cardinality);
    registry.define(&["map_keys"], "The keys, in ascending order").spelt(
        "map(k,v)",
        "array(k)",
        |call| each_entry(call, |entry| parts(entry).0),
    );
    registry.define(&["map_values"], "The values, in the order of their keys").spelt(
        "map(k,v)",
        "array(v)",
        |call| each_entry(call, |entry| parts(entry).1),
    );
    registry.define(&["map_entries"], "A row for each key and its value").spelt(
        "map(k,v)",
        "array(row(k,v))",
        |call| Ok(call.args[0].array.clone()),
    );
    registry.define(&["map_from_entries"], "A map from rows of a key and a value").spelt(
        "array(row(k,v))",
        "map(k,v)",
        |call| call.values(&mut |row| of_entries(all_entries(call, row), call.result)),
    );
    registry.define(&["multimap_from_entries"], "A map from each key to all its values").spelt(
        "array(row(k,v))",
        "map(k,array(v))",
        |call| {
            call.values(&mut |row| combined(all_entries(call, row), |all| Value::List(all.into())))
        },
    );
    registry
        .define(&["map_concat"], "Joins maps; a key keeps its last value")
        .spelt("map(k,v), map(k,v)", "map(k,v)", |call| {
            call.values(&mut |row| {
                combined(all_entries(call, row), |all| all[all.len() - 1].clone())
            })
        })
        .variadic();
    registry.define(&["array_histogram"], "A map from each element to its count").spelt(
        "array(t)",
        "map(t,bigint)",
        |call| {
            call.values(&mut |row| {
                let known = all_entries(call, row).into_iter().filter(|it| !it.is_null());
                let entries = known.map(|element| entry(element, Value::Null)).collect();
                combined(entries, |all| Value::Integer(all.len() as i64))
            })
        },
    );
    registry
        .define(&["split_to_map"], "Splits text into entries, and each into key and value")
        .spelt("varchar, varchar, varchar", "map(varchar,varchar)", |call| {
            call.values(&mut |row| of_entries(split(call, row)?, call.result))
        });
    registry
        .define(&["split_to_multimap"], "Like split_to_map, with all the values of a key")
        .spelt("varchar, varchar, varchar", "map(varchar,array(varchar))", |call| {
            call.values(&mut |row| combined(split(call, row)?, |all| Value::List(all.into())))
        });
}

fn construct(call: &KernelCall) -> Result<ArrayRef> {
    call.values(&mut |row| {
        let [keys, values] = [0, 1].map(|arg| elements(&call.args[arg], row));
        if keys.len() != values.len() {
            return Err(invalid("Key and value arrays must be the same length"));
        }
        let entries = keys.iter().zip(values.iter()).map(|(k, v)| entry(k.clone(), v.clone()));
        of_entries(entries.collect(), call.result)
    })
}

fn all_entries(call: &KernelCall, row: usize) -> Vec<Value> {
    call.args.iter().flat_map(|arg| elements(arg, row).to_vec()).collect()
}

fn each_entry(call: &KernelCall, pick: fn(&Value) -> &Value) -> Result<ArrayRef> {
    call.values(&mut |row| {
        Ok(Value::List(elements(&call.args[0], row).iter().map(pick).cloned().collect()))
    })
}

fn split(call: &KernelCall, row: usize) -> Result<Vec<Value>> {
    let [text, between, within] = [0, 1, 2].map(|arg| call.text(arg).at(row));
    if between.is_empty() || within.is_empty() || between == within {
        return Err(invalid("The two delimiters must differ, and neither may be empty"));
    }
    let entries = text.split_terminator(between).map(|pair| match pair.split_once(within) {
        Some((key, value)) if !value.contains(within) => {
            Ok(entry(Value::Text(key.into()), Value::Text(value.into())))
        }
        _ => Err(invalid(format!(
            "Key-value delimiter must appear exactly once in each entry. Bad input: '{pair}'"
        ))),
    });
    entries.collect()
}
