//! Aggregates that pick one of their inputs: the least, the greatest, or any.

use std::cmp::Ordering;
use std::sync::Arc;

use arrow::array::{Array, ArrayRef, AsArray, StringViewArray};

use super::state::{Accumulator, Groups, State, Table};
use crate::error::Result;
use crate::functions::coercion::is_nested;
use crate::functions::columns::{Input, Output, nullable};
use crate::functions::comparison::{INLINE_BYTES, Nan, order};
use crate::functions::registry::{Registry, Signature};
use crate::functions::shape::BOOLEAN;
use crate::functions::shape::Shape::Any;
use crate::plan::{Type, Value};

pub fn register(registry: &mut Registry) {
    registry.define(&["min"], "The least value").aggregate(&[Any], Any, extreme::<false>);
    registry.define(&["max"], "The greatest value").aggregate(&[Any], Any, extreme::<true>);
    registry.define(&["bool_and", "every"], "Whether every value is true").aggregate(
        &[BOOLEAN],
        BOOLEAN,
        extreme::<false>,
    );
    registry.define(&["bool_or"], "Whether any value is true").aggregate(
        &[BOOLEAN],
        BOOLEAN,
        extreme::<true>,
    );
    registry
        .define(&["min_by"], "The first argument, on the row where the second is least")
        .aggregate(&[Any, Any], Any, Keyed::<false>::start);
    registry
        .define(&["max_by"], "The first argument, on the row where the second is greatest")
        .aggregate(&[Any, Any], Any, Keyed::<true>::start);
    registry.define(&["any_value", "arbitrary"], "Some value that is not NULL").aggregate(
        &[Any],
        Any,
        saved_as_result::<First>,
    );
}

fn extreme<const MAX: bool>(signature: Signature) -> Box<dyn Accumulator> {
    match &signature.result {
        Type::Real | Type::Double => saved_as_result::<Number<f64, MAX>>(signature),
        Type::Decimal { .. } => saved_as_result::<Number<i128, MAX>>(signature),
        Type::Varchar(_) => saved_as_result::<Text<MAX>>(signature),
        ty if is_nested(ty) => Keyed::<MAX>::start(signature),
        _ => saved_as_result::<Number<i64, MAX>>(signature),
    }
}

fn saved_as_result<S: State>(signature: Signature) -> Box<dyn Accumulator> {
    Table::<S>::start(signature, |states, ty| Ok(S::save(states, ty)))
}

const fn wanted(max: bool) -> Ordering {
    if max { Ordering::Greater } else { Ordering::Less }
}

#[derive(Clone, Copy, Default)]
struct Number<N, const MAX: bool>(Option<N>);

impl<N: Copy + PartialOrd, const MAX: bool> Number<N, MAX> {
    /// NaN, which is not even equal to itself, gives way to anything.
    fn offer(&mut self, value: N) {
        let beats = |best: N| (if MAX { value > best } else { value < best }) || best.ne(&best);
        if self.0.is_none_or(beats) {
            self.0 = Some(value);
        }
    }
}

impl<N: Input + Output + PartialOrd + Send, const MAX: bool> State for Number<N, MAX> {
    const BYTES: u64 = size_of::<N>() as u64 + 1;

    fn update(table: &mut Table<Self>, groups: Groups, args: &[ArrayRef]) -> Result<()> {
        table.fold(groups, &N::read(&args[0]), args[0].nulls(), Self::offer)
    }

    fn combine(&mut self, later: &Self) -> Result<()> {
        later.0.into_iter().for_each(|value| self.offer(value));
        Ok(())
    }

    fn saved_type(signature: &Signature) -> Option<Type> {
        Some(signature.result.clone())
    }

    fn save(states: &[Self], ty: &Type) -> ArrayRef {
        nullable(states.iter().map(|best| best.0), ty)
    }

    fn load(saved: &ArrayRef) -> Vec<Self> {
        N::read(saved).iter().map(|value| Self(Some(*value))).collect()
    }
}

#[derive(Clone, Default)]
struct Text<const MAX: bool> {
    best: Option<String>,
    /// Its first 16 bytes as a number, which settles most comparisons.
    head: u128,
}

impl<const MAX: bool> Text<MAX> {
    fn offer(&mut self, head: u128, text: &str) {
        let beats =
            |best: &String| head.cmp(&self.head).then_with(|| text.cmp(best)) == wanted(MAX);
        if self.best.as_ref().is_none_or(beats) {
            text.clone_into(self.best.get_or_insert_default());
            self.head = head;
        }
    }
}

#[inline]
fn head(view: u128, text: &str) -> u128 {
    match text.as_bytes().first_chunk() {
        Some(bytes) => u128::from_be_bytes(*bytes),
        None if text.len() <= INLINE_BYTES => (view >> 32).swap_bytes(),
        None => {
            let mut bytes = [0; 16];
            bytes[..text.len()].copy_from_slice(text.as_bytes());
            u128::from_be_bytes(bytes)
        }
    }
}

impl<const MAX: bool> State for Text<MAX> {
    const BYTES: u64 = 5;

    fn update(table: &mut Table<Self>, groups: Groups, args: &[ArrayRef]) -> Result<()> {
        let texts = args[0].as_string_view();
        table.each_row(groups, texts.nulls(), |state, row| {
            let text = texts.value(row);
            state.offer(head(texts.views()[row], text), text);
            Ok(())
        })
    }

    fn combine(&mut self, later: &Self) -> Result<()> {
        later.best.iter().for_each(|text| self.offer(later.head, text));
        Ok(())
    }

    fn saved_type(signature: &Signature) -> Option<Type> {
        Some(signature.result.clone())
    }

    fn save(states: &[Self], _: &Type) -> ArrayRef {
        Arc::new(states.iter().map(|state| state.best.as_deref()).collect::<StringViewArray>())
    }

    fn load(saved: &ArrayRef) -> Vec<Self> {
        let texts = saved.as_string_view();
        let state = |(text, view): (Option<&str>, &u128)| Self {
            best: text.map(str::to_owned),
            head: text.map_or(0, |text| head(*view, text)),
        };
        texts.iter().zip(texts.views()).map(state).collect()
    }

    fn heap_bytes(&self) -> u64 {
        self.best.as_ref().map_or(0, |best| best.len() as u64)
    }
}

/// About what a value takes in a Trino block.
pub fn value_bytes(value: &Value) -> u64 {
    match value {
        Value::Text(text) => 5 + text.len() as u64,
        Value::List(values) => 5 + values.iter().map(value_bytes).sum::<u64>(),
        _ => 9,
    }
}

/// The first argument where the last is least or greatest.
#[derive(Clone, Default)]
struct Keyed<const MAX: bool> {
    key_and_value: Option<[Value; 2]>,
    bytes: u64,
}

impl<const MAX: bool> Keyed<MAX> {
    fn start(signature: Signature) -> Box<dyn Accumulator> {
        Table::<Self>::start(signature, |states, ty| {
            let value = |state: &Self| state.key_and_value.clone().map_or(Value::Null, |[_, v]| v);
            Ok(Value::to_array(&states.iter().map(value).collect::<Vec<_>>(), ty))
        })
    }

    fn new(key_and_value: [Value; 2]) -> Self {
        Self {
            bytes: key_and_value.iter().map(value_bytes).sum(),
            key_and_value: Some(key_and_value),
        }
    }

    fn yields_to(&self, key: &Value) -> Result<bool> {
        let Some([best, _]) = &self.key_and_value else { return Ok(true) };
        Ok(order(key, best, Nan::away_from(wanted(MAX)))? == wanted(MAX))
    }
}

impl<const MAX: bool> State for Keyed<MAX> {
    const BYTES: u64 = 1;

    fn update(table: &mut Table<Self>, groups: Groups, args: &[ArrayRef]) -> Result<()> {
        let keys = &args[args.len() - 1];
        table.each_row(groups, keys.nulls(), |state, row| {
            let key = Value::from_array(keys, row);
            if state.yields_to(&key)? {
                *state = Self::new([key, Value::from_array(&args[0], row)]);
            }
            Ok(())
        })
    }

    fn combine(&mut self, later: &Self) -> Result<()> {
        if let Some([key, _]) = &later.key_and_value
            && self.yields_to(key)?
        {
            self.clone_from(later);
        }
        Ok(())
    }

    fn saved_type(signature: &Signature) -> Option<Type> {
        Some(Type::Row([signature.args.last()?.clone(), signature.result.clone()].into()))
    }

    fn save(states: &[Self], ty: &Type) -> ArrayRef {
        let row = |state: &Self| {
            state.key_and_value.clone().map_or(Value::Null, |fields| Value::List(fields.into()))
        };
        Value::to_array(&states.iter().map(row).collect::<Vec<_>>(), ty)
    }

    fn load(saved: &ArrayRef) -> Vec<Self> {
        let fields = saved.as_struct().columns();
        let state = |row| Self::new([0, 1].map(|field| Value::from_array(&fields[field], row)));
        (0..saved.len()).map(state).collect()
    }

    fn heap_bytes(&self) -> u64 {
        self.bytes
    }
}

#[derive(Clone, Default)]
struct First {
    value: Option<Value>,
    bytes: u64,
}

impl First {
    fn of(array: &ArrayRef, row: usize) -> Self {
        let value = Value::from_array(array, row);
        Self { bytes: value_bytes(&value), value: Some(value) }
    }
}

impl State for First {
    const BYTES: u64 = 0;

    fn update(table: &mut Table<Self>, groups: Groups, args: &[ArrayRef]) -> Result<()> {
        table.each_row(groups, args[0].nulls(), |state, row| {
            if state.value.is_none() {
                *state = Self::of(&args[0], row);
            }
            Ok(())
        })
    }

    fn combine(&mut self, later: &Self) -> Result<()> {
        if self.value.is_none() {
            self.clone_from(later);
        }
        Ok(())
    }

    fn saved_type(signature: &Signature) -> Option<Type> {
        Some(signature.result.clone())
    }

    fn save(states: &[Self], ty: &Type) -> ArrayRef {
        let values = states.iter().map(|state| state.value.clone().unwrap_or(Value::Null));
        Value::to_array(&values.collect::<Vec<_>>(), ty)
    }

    fn load(saved: &ArrayRef) -> Vec<Self> {
        (0..saved.len()).map(|row| Self::of(saved, row)).collect()
    }

    fn heap_bytes(&self) -> u64 {
        self.bytes
    }
}
