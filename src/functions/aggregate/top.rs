//! The values of the rows with the least or greatest keys, for keys of any type.

use std::cmp::Ordering;

use arrow::array::{Array, ArrayRef};

use super::state::{Accumulator, AccumulatorState, GroupIds, StateTable, value_bytes};
use crate::error::Result;
use crate::functions::call::invalid;
use crate::functions::predicates::{Nan, order};
use crate::functions::registry::{Registry, Signature, check_orderable};
use crate::functions::shape::BIGINT;
use crate::functions::shape::Shape::{Any, Shared, SharedArray};
use crate::plan::{Type, Value};

const MOST_ENTRIES: i64 = 10_000;

pub fn register(registry: &mut Registry) {
    registry
        .define(&["min_by"], "The first argument, on the row or rows where the second is least")
        .aggregate(&[Any, Any], Any, best::<false>)
        .aggregate(&[Shared, Any, BIGINT], SharedArray, several_best::<false>)
        .checked_by(|args| check_orderable(args.get(1..).unwrap_or_default()));
    registry
        .define(&["max_by"], "The first argument, on the row or rows where the second is greatest")
        .aggregate(&[Any, Any], Any, best::<true>)
        .aggregate(&[Shared, Any, BIGINT], SharedArray, several_best::<true>)
        .checked_by(|args| check_orderable(args.get(1..).unwrap_or_default()));
}

pub const fn wanted(max: bool) -> Ordering {
    if max { Ordering::Greater } else { Ordering::Less }
}

/// The first argument is the value and the last is the key.
pub fn best<const MAX: bool>(signature: Signature) -> Box<dyn Accumulator> {
    StateTable::<TopEntries<MAX>>::start(signature, |states, ty| {
        Ok(column(states, ty, |entries| entries[0][1].clone()))
    })
}

/// Like [`best`], with one more argument that says how many.
pub fn several_best<const MAX: bool>(signature: Signature) -> Box<dyn Accumulator> {
    StateTable::<TopEntries<MAX>>::start(signature, |states, ty| {
        let values = |entries: &[Entry]| entries.iter().map(|[_, value]| value.clone()).collect();
        Ok(column(states, ty, |entries| Value::List(values(entries))))
    })
}

fn takes_count(signature: &Signature) -> bool {
    signature.result != signature.args[0]
}

/// NULL for a group without entries.
fn column<const MAX: bool>(
    states: &[TopEntries<MAX>],
    ty: &Type,
    value: impl Fn(&[Entry]) -> Value,
) -> ArrayRef {
    let values = states.iter().map(|state| match state.entries.as_slice() {
        [] => Value::Null,
        entries => value(entries),
    });
    Value::to_array(&values.collect::<Vec<_>>(), ty)
}

/// A key and its value.
type Entry = [Value; 2];

#[derive(Clone, Default)]
struct TopEntries<const MAX: bool> {
    /// The best first.
    entries: Vec<Entry>,
    /// How many entries are wanted.
    room: usize,
    bytes: u64,
}

impl<const MAX: bool> TopEntries<MAX> {
    fn offer(&mut self, key: Value, value: impl FnOnce() -> Value) -> Result<()> {
        let mut place = self.entries.len();
        while place > 0
            && order(&key, &self.entries[place - 1][0], Nan::away_from(wanted(MAX)))? == wanted(MAX)
        {
            place -= 1;
        }
        if place < self.room {
            let bytes = |entry: &Entry| entry.iter().map(value_bytes).sum::<u64>();
            if self.entries.len() == self.room {
                self.bytes -= self.entries.pop().as_ref().map_or(0, bytes);
            }
            self.entries.reserve_exact(1);
            self.bytes += bytes(self.entries.insert_mut(place, [key, value()]));
        }
        Ok(())
    }
}

impl<const MAX: bool> AccumulatorState for TopEntries<MAX> {
    const BYTES: u64 = 1;

    fn update(table: &mut StateTable<Self>, groups: GroupIds, args: &[ArrayRef]) -> Result<()> {
        let (args, count) = args.split_at(args.len() - usize::from(takes_count(&table.signature)));
        let (values, keys) = (&args[0], &args[args.len() - 1]);
        table.each_row(groups, keys.nulls(), |state, row| {
            state.room = match count.first().map(|count| Value::from_array(count, row)) {
                None => 1,
                Some(Value::Integer(count @ 1..=MOST_ENTRIES)) => state.room.max(count as usize),
                Some(_) => {
                    return Err(invalid(format!("The count must be from 1 to {MOST_ENTRIES}")));
                }
            };
            state.offer(Value::from_array(keys, row), || Value::from_array(values, row))
        })
    }

    fn combine(&mut self, later: &Self) -> Result<()> {
        self.room = self.room.max(later.room);
        later.entries.iter().try_for_each(|[key, value]| self.offer(key.clone(), || value.clone()))
    }

    /// The key and the value. With a count: the count, the keys and the values.
    fn saved_type(signature: &Signature) -> Option<Type> {
        let (args, result) = (&signature.args, signature.result.clone());
        Some(Type::Row(if takes_count(signature) {
            [Type::BigInt, Type::Array(args[args.len() - 2].clone().into()), result].into()
        } else {
            [args.last()?.clone(), result].into()
        }))
    }

    fn save(states: &[Self], ty: &Type) -> ArrayRef {
        let has_count = matches!(ty, Type::Row(fields) if fields.len() == 3);
        let saved = |state: &Self| {
            let all = |part: usize| {
                Value::List(state.entries.iter().map(|it| it[part].clone()).collect())
            };
            match state.entries.first() {
                None => Value::Null,
                Some(_) if has_count => {
                    Value::List([Value::Integer(state.room as i64), all(0), all(1)].into())
                }
                Some(entry) => Value::List(entry.clone().into()),
            }
        };
        Value::to_array(&states.iter().map(saved).collect::<Vec<_>>(), ty)
    }

    fn load(saved: &ArrayRef) -> Vec<Self> {
        let state = |row| {
            let (room, entries): (_, Vec<Entry>) = match Value::from_array(saved, row).as_list() {
                Some([Value::Integer(count), Value::List(keys), Value::List(values)]) => {
                    let pairs = keys.iter().cloned().zip(values.iter().cloned());
                    (*count as usize, pairs.map(Entry::from).collect())
                }
                Some([key, value]) => (1, vec![[key.clone(), value.clone()]]),
                _ => (0, Vec::new()),
            };
            Self { bytes: entries.iter().flatten().map(value_bytes).sum(), entries, room }
        };
        (0..saved.len()).map(state).collect()
    }

    fn heap_bytes(&self) -> u64 {
        self.bytes
    }
}
