//! Aggregates that give a map.

use std::collections::BTreeMap;

use arrow::array::{Array, ArrayRef};

use super::state::{Accumulator, AccumulatorState, GroupIds, StateTable, value_bytes};
use crate::error::Result;
use crate::functions::maps::{entry, parts};
use crate::functions::predicates::identity;
use crate::functions::registry::{Registry, Signature};
use crate::functions::shape::Shape;
use crate::plan::{Type, Value};

/// What a key keeps of the values that come with it.
const FIRST: u8 = 0;
const ALL: u8 = 1;
const COUNT: u8 = 2;

pub fn register(registry: &mut Registry) {
    let mut define = |names, description, params, result, start| {
        registry.define(names, description).aggregate(
            &Shape::read_list(params),
            Shape::read(result),
            start,
        );
    };
    define(
        &["histogram"],
        "A map from each value to its count",
        "t",
        "map(t,bigint)",
        start::<COUNT>,
    );
    define(
        &["map_agg"],
        "A map from each key to one of its values",
        "k, v",
        "map(k,v)",
        start::<FIRST>,
    );
    define(
        &["map_union"],
        "A map of every key of the maps",
        "map(k,v)",
        "map(k,v)",
        start::<FIRST>,
    );
    define(
        &["multimap_agg"],
        "A map from each key to all its values",
        "k, v",
        "map(k,array(v))",
        start::<ALL>,
    );
}

fn start<const KEPT: u8>(signature: Signature) -> Box<dyn Accumulator> {
    StateTable::<Entries<KEPT>>::start(signature, |maps, ty| Ok(Entries::save(maps, ty)))
}

#[derive(Clone, Default)]
struct Entries<const KEPT: u8> {
    /// By the key's identity: the key as it first came, and its values or their count.
    keys: BTreeMap<Value, (Value, Vec<Value>)>,
    bytes: u64,
}

impl<const KEPT: u8> Entries<KEPT> {
    fn add(&mut self, key: &Value, value: &Value) {
        let (_, values) = self.keys.entry(identity(key)).or_insert_with(|| {
            self.bytes += value_bytes(key);
            (key.clone(), Vec::new())
        });
        match (KEPT, values.first_mut()) {
            (COUNT, Some(Value::Integer(count))) => *count += value.as_integer().unwrap_or(0),
            (FIRST, Some(_)) => {}
            _ => {
                self.bytes += value_bytes(value);
                values.push(value.clone());
            }
        }
    }

    fn add_map(&mut self, map: &Value) {
        for (key, value) in map.as_list().unwrap_or_default().iter().map(parts) {
            match value.as_list().filter(|_| KEPT == ALL) {
                Some(values) => values.iter().for_each(|value| self.add(key, value)),
                None => self.add(key, value),
            }
        }
    }
}

impl<const KEPT: u8> AccumulatorState for Entries<KEPT> {
    const BYTES: u64 = 8;

    fn update(table: &mut StateTable<Self>, groups: GroupIds, args: &[ArrayRef]) -> Result<()> {
        table.each_row(groups, args[0].nulls(), |map, row| {
            let first = Value::from_array(&args[0], row);
            match args.get(1) {
                Some(values) => map.add(&first, &Value::from_array(values, row)),
                None if KEPT == COUNT => map.add(&first, &Value::Integer(1)),
                None => map.add_map(&first),
            }
            Ok(())
        })
    }

    fn combine(&mut self, later: &Self) -> Result<()> {
        for (key, values) in later.keys.values() {
            values.iter().for_each(|value| self.add(key, value));
        }
        Ok(())
    }

    fn saved_type(signature: &Signature) -> Option<Type> {
        Some(signature.result.clone())
    }

    fn save(maps: &[Self], ty: &Type) -> ArrayRef {
        let of_key = |(key, values): &(Value, Vec<Value>)| {
            entry(
                key.clone(),
                if KEPT == ALL { Value::List(values[..].into()) } else { values[0].clone() },
            )
        };
        let maps = maps.iter().map(|map| match map.keys.is_empty() {
            true => Value::Null,
            false => Value::List(map.keys.values().map(of_key).collect()),
        });
        Value::to_array(&maps.collect::<Vec<_>>(), ty)
    }

    fn load(saved: &ArrayRef) -> Vec<Self> {
        let mut maps = vec![Self::default(); saved.len()];
        maps.iter_mut()
            .enumerate()
            .for_each(|(row, it)| it.add_map(&Value::from_array(saved, row)));
        maps
    }

    fn heap_bytes(&self) -> u64 {
        self.bytes
    }
}
