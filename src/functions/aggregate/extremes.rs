//! Aggregates that pick one of their inputs: the least, the greatest, or any.

use std::cmp::Ordering;
use std::sync::Arc;

use arrow::array::{Array, ArrayRef, AsArray, StringViewArray};
use arrow::buffer::Buffer;

use super::state::{Accumulator, AccumulatorState, GroupIds, StateTable, value_bytes};
use super::top::{best, several_best, wanted};
use crate::error::Result;
use crate::functions::columns::{FromColumn, IntoColumn, nullable};
use crate::functions::predicates::INLINE_BYTES;
use crate::functions::registry::{Registry, Signature};
use crate::functions::shape::Shape::{Any, Shared, SharedArray};
use crate::functions::shape::{BIGINT, BOOLEAN};
use crate::plan::{Type, Value};
use crate::simd;

pub fn register(registry: &mut Registry) {
    registry
        .define(&["min"], "The least value, or an array of the least few")
        .aggregate(&[Any], Any, extreme::<false>)
        .aggregate(&[Shared, BIGINT], SharedArray, several_best::<false>)
        .ordering();
    registry
        .define(&["max"], "The greatest value, or an array of the greatest few")
        .aggregate(&[Any], Any, extreme::<true>)
        .aggregate(&[Shared, BIGINT], SharedArray, several_best::<true>)
        .ordering();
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
        Type::Varchar(_) | Type::Char(_) | Type::Json => saved_as_result::<Text<MAX>>(signature),
        Type::Varbinary
        | Type::Uuid
        | Type::TimeTz(_)
        | Type::TimestampTz(_)
        | Type::Array(_)
        | Type::Map(_)
        | Type::Row(_)
        | Type::Function(_)
        | Type::Opaque(_) => best::<MAX>(signature),
        Type::Unknown
        | Type::Boolean
        | Type::TinyInt
        | Type::SmallInt
        | Type::Integer
        | Type::BigInt
        | Type::Date
        | Type::Time(_)
        | Type::Timestamp(_)
        | Type::IntervalDay
        | Type::IntervalYear => saved_as_result::<Number<i64, MAX>>(signature),
    }
}

fn saved_as_result<S: AccumulatorState>(signature: Signature) -> Box<dyn Accumulator> {
    StateTable::<S>::start(signature, |states, ty| Ok(S::save(states, ty)))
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

impl<N: FromColumn + IntoColumn + PartialOrd + Send, const MAX: bool> AccumulatorState
    for Number<N, MAX>
{
    const BYTES: u64 = size_of::<N>() as u64 + 1;

    fn update(table: &mut StateTable<Self>, groups: GroupIds, args: &[ArrayRef]) -> Result<()> {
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
    /// Its first 16 bytes, which settle most comparisons.
    head: u128,
}

impl<const MAX: bool> Text<MAX> {
    /// False where the head alone shows that a string is not the best.
    #[inline(always)]
    fn may_take(&self, head: u128) -> bool {
        order_of_heads(head, self.head) != wanted(!MAX) || self.best.is_none()
    }

    fn offer(&mut self, head: u128, text: &str) {
        let beats = |best: &String| {
            order_of_heads(head, self.head).then_with(|| text.cmp(best)) == wanted(MAX)
        };
        if self.best.as_ref().is_none_or(beats) {
            text.clone_into(self.best.get_or_insert_default());
            self.head = head;
        }
    }
}

/// By the first byte that differs. Reversing the bytes would do too, but WebAssembly has no
/// instruction for that.
#[inline(always)]
fn order_of_heads(a: u128, b: u128) -> Ordering {
    let (a, b) = match a as u64 == b as u64 {
        true => ((a >> 64) as u64, (b >> 64) as u64),
        false => (a as u64, b as u64),
    };
    let shift = (a ^ b).trailing_zeros() & 56;
    ((a >> shift) as u8).cmp(&((b >> shift) as u8))
}

/// The view must not be that of a null.
#[inline(always)]
fn head(view: u128, buffers: &[Buffer]) -> u128 {
    let length = view as u32 as usize;
    if length <= INLINE_BYTES {
        return view >> 32;
    }
    let text = &buffers[(view >> 64) as u32 as usize][(view >> 96) as usize..][..length];
    text.first_chunk().map_or_else(|| padded(text), |bytes| u128::from_le_bytes(*bytes))
}

/// For 13 to 15 bytes: the first eight, and the last eight without those that overlap them.
#[inline(never)]
fn padded(text: &[u8]) -> u128 {
    let word = |bytes: Option<&[u8; 8]>| bytes.map_or(0, |bytes| u64::from_le_bytes(*bytes));
    let rest = word(text.last_chunk()) >> (8 * (16 - text.len()));
    u128::from(rest) << 64 | u128::from(word(text.first_chunk()))
}

/// A loop of its own, which is short enough for the processor to wait on many strings at once.
fn heads(texts: &StringViewArray) -> Vec<u128> {
    let (views, buffers) = (texts.views(), &**texts.data_buffers());
    match texts.nulls() {
        None => simd::look_up(views, |view| head(view, buffers)),
        Some(nulls) => {
            let valid = views.iter().zip(nulls).map(|(view, valid)| if valid { *view } else { 0 });
            valid.map(|view| head(view, buffers)).collect()
        }
    }
}

/// The row of the least or greatest string.
fn best_row<const MAX: bool>(texts: &StringViewArray, heads: &[u128]) -> usize {
    let views = texts.views();
    let (mut best, mut best_head) = (0, heads[0]);
    for (row, (view, &head)) in views.iter().zip(heads).enumerate() {
        if order_of_heads(head, best_head) != wanted(!MAX)
            && *view != views[best]
            && texts.value(row).cmp(texts.value(best)) == wanted(MAX)
        {
            (best, best_head) = (row, head);
        }
    }
    best
}

impl<const MAX: bool> AccumulatorState for Text<MAX> {
    const BYTES: u64 = 5;

    fn update(table: &mut StateTable<Self>, groups: GroupIds, args: &[ArrayRef]) -> Result<()> {
        let texts = args[0].as_string_view();
        let heads = heads(texts);
        let offer = |state: &mut Self, row: usize| {
            state.offer(heads[row], texts.value(row));
            Ok(())
        };
        match groups {
            GroupIds::One(_) if texts.null_count() == 0 => {
                table.each_row(GroupIds::One(1), None, |state, _| {
                    offer(state, best_row::<MAX>(texts, &heads))
                })
            }
            _ => {
                let matters = |state: &Self, row: usize| state.may_take(heads[row]);
                table.each_row_where(groups, texts.nulls(), matters, offer)
            }
        }
    }

    fn merge(table: &mut StateTable<Self>, groups: GroupIds, saved: &ArrayRef) -> Result<()> {
        Self::update(table, groups, std::slice::from_ref(saved))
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
        let state = |(text, head): (Option<&str>, _)| Self { best: text.map(str::to_owned), head };
        texts.iter().zip(heads(texts)).map(state).collect()
    }

    fn heap_bytes(&self) -> u64 {
        self.best.as_ref().map_or(0, |best| best.len() as u64)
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

impl AccumulatorState for First {
    const BYTES: u64 = 0;

    fn update(table: &mut StateTable<Self>, groups: GroupIds, args: &[ArrayRef]) -> Result<()> {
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
